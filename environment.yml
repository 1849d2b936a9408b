# What simstage needs to build and run. `make` creates it in .env/build.
name: simstage
channels: [conda-forge, nodefaults]
dependencies:
  - cmake >=3.22
  - ninja
  - nodejs =24
  - libmujoco =3.12
  - qhull =2020.2
  - jansson =2.15
  - lz4-c =1.10
  - zlib =1.3
  - embree =4.4
  - assimp =6
  - libpng =1.6
  - libjpeg-turbo =3
  - expat =2
  - libmicrohttpd =1.0
  - sundials =7
