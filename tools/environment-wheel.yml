# The oldest Python that the wheel serves. `make package` creates it in .env/wheel.
name: simstage-wheel
channels: [conda-forge, nodefaults]
dependencies:
  - pip
  - python =3.11
  - setuptools >=77
