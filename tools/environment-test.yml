# The test framework, and OpenUSD as an independent judge. `make test` creates it in .env/test.
name: simstage-test
channels: [conda-forge, nodefaults]
dependencies:
  - cmocka =2.0
  - openusd =25.11
  - python =3.11
  - pytest
  - time
