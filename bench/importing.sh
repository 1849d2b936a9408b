#!/usr/bin/env bash
# Converting the URDFs of humanoids, with their meshes, beside MuJoCo's loading of them.
set -euo pipefail
echo "== Importing"
.env/mujoco/bin/python bench/importing.py build/simstage .env/test/share/example-robot-data/robots
