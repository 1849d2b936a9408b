# OpenModelica, the judge of the Modelica compiler. It brings a C compiler of its own, so it stays
# off the PATH of the build. `make test` creates it in .env/modelica.
name: simstage-modelica
channels: [conda-forge, nodefaults]
dependencies:
  - omcompiler =1.26
