# Short names for the usual jobs. CMake does the building.
#
#   make            build build/simstage        make lint       check formatting, lints and types
#   make demo       run and draw the example    make format     apply the formatters
#   make test       run the tests               make bench      measure against the peers
#   make sanitize   the tests under sanitizers  make fuzz       fuzz each reader for FUZZ_SECONDS
#   make package    an archive and a wheel      make mpi        also build simstage-mpi
#   make test-package   try those two, and the installed library

CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
ENV := $(CURDIR)/.env
JOBS := $(shell getconf _NPROCESSORS_ONLN)
FUZZ_SECONDS ?= 600
export PATH := $(ENV)/test/bin:$(ENV)/build/bin:$(PATH)
LINT_PATH := PATH="$(ENV)/lint/bin:$$PATH"
C_FILES = $$(git ls-files -co --exclude-standard '*.c' '*.h' | grep -v generated)
WEB_TOOLS := web/node_modules/.tools

.PHONY: environments test-build sanitize-build sanitize-threads-build
.PHONY: all demo test sanitize sanitize-threads lint format bench fuzz clean chromium mpi tree package test-package
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,CMAKE_OPTIONS[,TARGET])
define build
@command -v cmake >/dev/null || { echo "simstage: install micromamba, mamba or conda; or else CMake" >&2; exit 1; }
@mkdir -p $(1) && rm -f $(1)/missing.txt
@cmake -S . -B $(1) $$(test -f $(1)/Makefile || { command -v ninja >/dev/null && echo -GNinja; }) \
    -DCMAKE_PREFIX_PATH="$(ENV)/build;$(ENV)/test;$(ENV)/mpi" $(2) $(CMAKE_OPTIONS) >$(1)/configure.log 2>&1 \
    || { cat $(1)/missing.txt 2>/dev/null || cat $(1)/configure.log; exit 1; } >&2
@cmake --build $(1) --parallel $(JOBS) $(if $(3),--target $(3))
endef

# $(call run_tests,FOLDER)
define run_tests
ctest --test-dir $(1) --output-on-failure --no-tests=error --parallel $(JOBS)
SIMSTAGE=$(1)/simstage python3 -m pytest -q -rs -n $(JOBS) --dist loadfile --durations 5 tests
endef

all: .env/build/.ready
	$(call build,build)

demo: all
	build/simstage run examples/showcase/showcase.usda --seconds 56 --rate 30 -o build/demo-motion.usda \
	    --watch /World/Rover/Power.charge --watch /World/Rover/Power.battery_power -o build/demo-charge.svg
	build/simstage render build/demo-motion.usda --camera /World/Camera --time 56s --samples 16 \
	    --background 05060a -o build/demo.png
	@echo "To see it live: build/simstage serve examples/showcase/showcase.usda"

environments: $(foreach name,build test modelica mpi lint wheel,.env/$(name)/.ready) $(WEB_TOOLS) chromium

test-build: .env/build/.ready .env/test/.ready .env/mpi/.ready $(WEB_TOOLS)
	$(call build,build,-DSIMSTAGE_TESTS=ON)

test: .env/modelica/.ready chromium test-build
	$(call run_tests,build)
	cd web && npm run --silent test

# This is also the only build of the scanners' portable forms.
sanitize-build: .env/build/.ready .env/test/.ready
	$(call build,build-sanitize,-DSIMSTAGE_TESTS=ON -DSIMSTAGE_PORTABLE=ON -DSIMSTAGE_SANITIZE=address$(,)undefined)

# The leak checker of gcc 12 crashes, now and then, on the thread-locals of a dlopened library.
sanitize: export ASAN_OPTIONS := intercept_tls_get_addr=0:$(ASAN_OPTIONS)
sanitize: .env/modelica/.ready sanitize-build
	$(call run_tests,build-sanitize)

sanitize-threads-build: .env/build/.ready .env/test/.ready
	$(call build,build-sanitize-threads,-DSIMSTAGE_TESTS=ON -DSIMSTAGE_SANITIZE=thread,simstage_cli test_api_task test_world_many test_world_state)

# An FMU runs in a forked child, with threads of its own. The sanitizer holds a signal back while its
# thread is blocked, so the test of that case is left out.
sanitize-threads: export TSAN_OPTIONS := die_after_fork=0:suppressions=$(CURDIR)/tests/thread_sanitizer.supp:$(TSAN_OPTIONS)
sanitize-threads: sanitize-threads-build
	build-sanitize-threads/tests/test_api_task
	build-sanitize-threads/tests/test_world_many
	build-sanitize-threads/tests/test_world_state
	SIMSTAGE=build-sanitize-threads/simstage python3 -m pytest -q -rs -n $(JOBS) --durations 5 tests \
	    -k '(threads or serve or verdict_test or files_test) and not server_while_it_loads'

lint: .env/lint/.ready test-build
	$(LINT_PATH) clang-format --dry-run --Werror $(C_FILES)
	$(LINT_PATH) ruff format --check . && $(LINT_PATH) ruff check . && $(LINT_PATH) mypy
	cd web && npm run --silent lint
	echo $(C_FILES) | tr ' ' '\n' | grep '\.c$$' | $(LINT_PATH) xargs -n 4 -P $(JOBS) clang-tidy --quiet -p build

format: .env/lint/.ready $(WEB_TOOLS)
	$(LINT_PATH) clang-format -i $(C_FILES)
	$(LINT_PATH) ruff format .
	cd web && npm run --silent format

# A build with the tests has assertions, which must not be timed.
bench: .env/build/.ready .env/test/.ready .env/modelica/.ready .env/mujoco/.ready
	$(call build,build,-DSIMSTAGE_TESTS=OFF,simstage_cli benchmarks)
	@set -e; for script in bench/*.sh; do bash $$script; done

fuzz: .env/build/.ready .env/test/.ready .env/lint/.ready all
	$(call build,build-fuzz,-DSIMSTAGE_FUZZ=ON -DSIMSTAGE_SANITIZE=address$(,)undefined \
	    -DCMAKE_C_COMPILER="$$($(LINT_PATH) command -v clang)",fuzzers)
	bash tests/fuzz/run.sh $(FUZZ_SECONDS) $(FORMATS)

mpi: .env/build/.ready .env/mpi/.ready
	$(call build,build)

tree: .env/build/.ready
	$(call build,build-package,-DSIMSTAGE_BUNDLED=ON -DCMAKE_INSTALL_LIBDIR=lib,simstage_cli simstage_shared)
	rm -rf build-package/tree/simstage
	cmake --install build-package --strip --prefix "$(CURDIR)/build-package/tree/simstage" >/dev/null
	python3 tools/bundle.py build-package "$(ENV)/build" build-package/tree/simstage

# setup.py makes the tree, and builds the Python module against it.
package: .env/build/.ready .env/wheel/.ready
	rm -f build-package/*.whl
	PATH="$(ENV)/wheel/bin:$$PATH" python3 -m pip wheel --verbose --no-build-isolation --no-deps \
	    --no-index --wheel-dir build-package .
	tar -C build-package/tree --owner=0 --group=0 -czf build-package/simstage-linux-$$(uname -m).tar.gz simstage

test-package: package .env/test/.ready
	python3 -m pytest -q -rs tests/package/*_trial.py

clean:
	rm -rf build build-*

, := ,

# The build installs only what the page needs. This adds the linters and the browser's driver.
$(WEB_TOOLS): web/package-lock.json | .env/build/.ready
	@cmp -s $< $@ || { cd web && npm ci --loglevel=error; }
	@cp $< $@ && cp $< $(@D)/.installed

chromium:
	@bash tools/install_chromium.sh

# With no package manager, the system's libraries and programs serve.
.env/build/.ready: environment.yml
.env/test/.ready: tools/environment-test.yml
.env/modelica/.ready: tools/environment-modelica.yml
.env/mpi/.ready: tools/environment-mpi.yml
.env/lint/.ready: tools/environment-lint.yml
.env/wheel/.ready: tools/environment-wheel.yml
.env/%/.ready:
ifneq ($(CONDA),)
	@cmp -s $< $@ || { echo "Creating $(@D) from $<" && rm -rf $(@D) && \
	    "$(CONDA)" $(if $(filter micromamba,$(notdir $(CONDA))),,env) create --quiet --yes \
	    --prefix "$(CURDIR)/$(@D)" --file $<; }
	@cp $< $@
else
	@:
endif
