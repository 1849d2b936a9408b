#!/usr/bin/env bash
# 256 walkers with actions at 50 Hz, beside mujoco.rollout, on one thread and on two.
set -euo pipefail

echo "== Many worlds"
if [ -f ../shared/tools/race_mujoco.py ]; then
    .env/mujoco/bin/python bench/worlds.py build/bench_worlds ../shared/tools 1 2
else
    echo "skipped: ../shared is absent"
fi
