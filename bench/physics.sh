#!/usr/bin/env bash
# The race with MuJoCo at its own defaults; a second thread; many bodies; and a long cable.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# The least wall time of five runs of the hundred walkers, on so many threads.
walk() {
    local TIMEFORMAT=%R
    for _ in 1 2 3 4 5; do
        { time build/simstage run "$work/hundred-walkers/scene.usda" --seconds 2 --threads "$1" >/dev/null; } 2>&1
    done | sort -n | head -1
}

race=../shared/tools/race_mujoco.py
echo "== The race with MuJoCo"
if [ -f "$race" ]; then
    .env/mujoco/bin/python "$race" --keep "$work" || echo "a job missed its target"
    echo "$(walk 1) $(walk 2)" | awk '{printf "two threads walk %.2f times as fast as one\n", $1 / $2}'
else
    echo "skipped: ../shared is absent"
fi
echo "== Many bodies"
PYTHONPATH=tests/support python3 bench/bodies.py
echo "== A cable on the ground"
build/bench_cable
