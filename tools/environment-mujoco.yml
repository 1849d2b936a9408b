# MuJoCo's Python module, the peer in bench/physics.sh and bench/importing.sh. `make bench` creates it in .env/mujoco.
name: simstage-mujoco
channels: [conda-forge, nodefaults]
dependencies:
  - python =3.12
  - mujoco-python =3.12
