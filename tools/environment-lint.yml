# Linters, and the compiler for the fuzzers. `make lint` and `make fuzz` create it in .env/lint.
name: simstage-lint
channels: [conda-forge, nodefaults]
dependencies:
  - clang =22.1
  - clang-tools =22.1
  - compiler-rt =22.1
  - gymnasium
  - mypy
  - ruff
  - numpy
