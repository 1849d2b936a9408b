# For simstage-mpi, on a machine that has no MPI of its own. `make mpi` creates it in .env/mpi.
name: simstage-mpi
channels: [conda-forge, nodefaults]
dependencies:
  - openmpi =5
