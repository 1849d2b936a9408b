"""The archive, the installed library and the Python package, as their users meet them.

These build the project several times over, so only `make test-package` runs them.
"""

import os
import re
import shutil
import subprocess
import sys
import urllib.request
import venv
from pathlib import Path

import numpy
import pytest
from harness import PROJECT

FUNCTION = r"^(?!static |typedef )\w.*?\b(sst_\w+)\("
ENVIRONMENT = PROJECT / ".env/build"
DEMO = PROJECT / "examples/demo.usda"
PIP = [sys.executable, "-m", "pip"]
CONSUMER = """cmake_minimum_required(VERSION 3.22)
project(consumer C)
%s
add_executable(consumer simulate.c)
target_link_libraries(consumer PRIVATE simstage::simstage)
"""


def run(*command, cwd=None, **variables):
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=os.environ | variables
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an archive")
    [archive] = (PROJECT / "build-package").glob("*.tar.gz")
    run("tar", "-xf", archive, cwd=folder)
    return folder / "simstage"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as a commit, so that what is being tried need not be one yet."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=PROJECT).split("\0")[:-1]:
        if (PROJECT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, folder / name)
    run("git", "init", "-qb", "main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "Try", cwd=folder)
    return f"file://{folder}"


def test_the_archive_uses_nothing_of_the_checkout(tree, tmp_path):
    def simstage(*arguments):
        printed = run(
            tree / "bin/simstage",
            *arguments,
            cwd=tmp_path,
            LD_DEBUG="files",
            LD_DEBUG_OUTPUT="loaded",
        )
        assert str(PROJECT) not in printed
        return printed

    examples = tree / "share/simstage/examples"
    for scene in examples.rglob("*.usda"):
        simstage("check", scene)
        simstage("run", scene, "--seconds=0.5", "-o", "motion.usda")
    simstage("render", examples / "demo.usda", "--size=64x48", "-o", "picture.png")
    simstage("convert", examples / "demo.usda", "-o", "model.xml")
    (tmp_path / "mesh.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    simstage("convert", "mesh.obj", "-o", "mesh.usda")
    assert "Qhull 2020.2" in simstage("--version")
    loaded = {
        it
        for log in tmp_path.glob("loaded.*")
        for it in re.findall("calling init: (.*)", log.read_text())
    }
    assert all(any(name in it for it in loaded) for name in ("assimp", "embree", "mujoco"))
    assert {it for it in loaded if not it.startswith((str(tree), "/lib", "/usr/lib"))} == set()


def test_the_archive_serves_the_workbench(tree, tmp_path):
    scene = shutil.copy(tree / "share/simstage/examples/demo.usda", tmp_path)
    command = [tree / "bin/simstage", "serve", scene, "--port=0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            address = next(
                found[0]
                for line in server.stdout
                if (found := re.search(r"http://127\.0\.0\.1:\d+", line))
            )
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<script" in opener.open(address, timeout=10).read()
        finally:
            server.terminate()


def test_it_has_licences_a_man_page_and_completions(tree):
    index = (tree / "share/doc/simstage/licences/INDEX.txt").read_text()
    assert "qhull 2020.2" in index and list(tree.glob("share/doc/simstage/licences/qhull/*"))
    assert "\\-\\-sweep" in (tree / "share/man/man1/simstage.1").read_text()
    complete = 'source "$1"; COMP_WORDS=(simstage run --sec); COMP_CWORD=2; '
    complete += '_simstage "$2"; echo $COMPREPLY'
    assert (
        run(
            "bash",
            "-c",
            complete,
            "-",
            tree / "share/bash-completion/completions/simstage",
            tree / "bin/simstage",
        )
        == "--seconds\n"
    )


def test_the_shared_library_exports_the_public_functions_alone(tree):
    symbols = run(
        "nm", "-D", "--defined-only", "--format=just-symbols", tree / "lib/libsimstage.so"
    ).split()
    headers = "".join(
        re.sub("//.*", "", it.read_text()) for it in tree.glob("include/simstage/*.h")
    )
    declared = {f"{it}@@SIMSTAGE_0" for it in re.findall(FUNCTION, headers, re.M)}
    assert set(symbols) - {"SIMSTAGE_0"} == declared

    version = (PROJECT / "cmake/abi.txt").read_text().splitlines()[-1].split()[0]
    assert f"[libsimstage.so.{version}]" in run("readelf", "-d", tree / "lib/libsimstage.so")


def consumer_output(folder, finding, *options):
    folder.mkdir(exist_ok=True)
    (folder / "CMakeLists.txt").write_text(CONSUMER % finding)
    shutil.copy(PROJECT / "examples/simulate.c", folder)
    run("cmake", "-GNinja", "-Bbuild", *options, cwd=folder)
    run("cmake", "--build", "build", "--target", "consumer", cwd=folder)
    return run(folder / "build/consumer", DEMO)


def test_cmake_and_pkg_config_find_the_installed_library(tree, tmp_path):
    found = consumer_output(
        tmp_path, "find_package(simstage 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={tree}"
    )
    assert "/World/Crank" in found
    (tmp_path / "plain").symlink_to(tree)
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "simstage",
        PKG_CONFIG_PATH=f"{tmp_path}/plain/lib/pkgconfig",
    )
    run("cc", "simulate.c", *flags.split(), "-o", "by_hand", cwd=tmp_path)
    assert run(tmp_path / "by_hand", DEMO) == found

    [code] = re.findall("```c\n(.*?)```", (PROJECT / "docs/installing.md").read_text(), re.S)
    (tmp_path / "spheres.c").write_text(code)
    run("cc", "-Wall", "-Werror", "spheres.c", *flags.split(), "-o", "spheres", cwd=tmp_path)
    assert "/World/Ball 0." in run(tmp_path / "spheres", DEMO)


def test_fetch_content_builds_it(repository, tmp_path):
    finding = f"""include(FetchContent)
FetchContent_Declare(simstage GIT_REPOSITORY {repository} GIT_TAG main)
FetchContent_MakeAvailable(simstage)"""
    options = [f"-DCMAKE_PREFIX_PATH={ENVIRONMENT}", "-DCMAKE_BUILD_TYPE=Debug"]
    assert "/World/Crank" in consumer_output(tmp_path, finding, *options)


def test_pip_builds_the_module_from_source(repository, tmp_path):
    install = [*PIP, "install", "--no-build-isolation", "--no-deps", "--no-index"]
    run(
        *install,
        "--target",
        tmp_path,
        f"git+{repository}",
        CMAKE_OPTIONS="-DCMAKE_BUILD_TYPE=Debug",
    )
    script = f"import simstage; print(simstage.open({str(DEMO)!r}).simulate().bodies)"
    assert "/World/Crank" in run(sys.executable, "-c", script, PYTHONPATH=str(tmp_path))


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """An environment with NumPy and the wheel alone, installed with no compiler in reach."""
    folder = tmp_path_factory.mktemp("a fresh environment")
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for part in Path(numpy.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    [wheel] = (PROJECT / "build-package").glob("*.whl")
    run(*PIP, "--python", folder / "bin/python", "install", "--no-index", wheel, PATH="")
    return folder / "bin/python", packages


def run_example(fresh, tree, name, folder, before=""):
    """The numbers that it prints, and the files that it has loaded."""
    script = f"{before}\nimport runpy, sys; runpy.run_path(sys.argv[1]); print('maps:')\n"
    script += "print(open('/proc/self/maps').read())"
    example = tree / "share/simstage/examples" / name
    printed, maps = run(fresh[0], "-Ic", script, example, cwd=folder, PATH="").split("maps:")
    numbers = [float(it) for it in re.findall(r"-?\d+\.\d*", printed)]
    return numbers, set(re.findall(" (/.*)", maps))


def test_the_wheel_lifts_a_cube_beside_the_systems_cxx_runtime(fresh, tree, tmp_path):
    # PyPI's NumPy loads the system's runtime, as this does.
    runtime = run("cc", "-print-file-name=libstdc++.so.6").strip()
    before = f"import ctypes; ctypes.CDLL({runtime!r})\n"
    before += f"import simstage; simstage.convert({str(DEMO)!r}, 'a.xml'); simstage.open('a.xml')"
    numbers, loaded = run_example(fresh, tree, "pick/pick.py", tmp_path, before)
    assert numbers == pytest.approx([0.4, 0.12, 0.04, 0.185, 0.2], abs=0.004)
    assert [it for it in loaded if "embree" in it and it.startswith(str(fresh[1]))]
    assert not [
        it for it in loaded if it.startswith((str(ENVIRONMENT.resolve()), f"{PROJECT}/build"))
    ]


def test_the_wheel_swings_a_pole_up(fresh, tree, tmp_path):
    (_, lean, cart), _ = run_example(fresh, tree, "cartpole/swing_up.py", tmp_path)
    assert lean < 10 and abs(cart) < 1


def test_the_wheel_passes_the_tests_of_the_package(fresh, tmp_path):
    # Some of these import OpenUSD, which loads a TBB that is too old for Embree.
    (tmp_path / "simstage").symlink_to(fresh[1] / "simstage")
    cases = sorted((PROJECT / "tests/package").glob("*_cases.py"))
    assert " passed" in run(sys.executable, "-m", "pytest", "-q", *cases, PYTHONPATH=str(tmp_path))
