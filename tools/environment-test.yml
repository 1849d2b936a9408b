# The test framework, and OpenUSD as an independent judge. `make test` creates it in .env/test.
name: simstage-test
channels: [conda-forge, nodefaults]
dependencies:
  - cmocka =2.0
  - example-robot-data =4.4
  - gymnasium =1.2
  - lua =5
  - numpy
  - openusd =25.11
  - pillow
  - pip
  - pkg-config
  - python =3.11
  - pytest
  - pytest-xdist
  - setuptools
  - time
