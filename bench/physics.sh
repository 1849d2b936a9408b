#!/usr/bin/env bash
# Stepping many robots, and a long cable, each beside bare MuJoCo.
set -euo pipefail

ants=../shared/corpus/robots/newton/newton/tests/assets/ant_multi.usda
echo "== 64 ants on the ground"
if [ -f "$ants" ]; then
    build/bench_step "$ants"
else
    echo "skipped: ../shared is absent"
fi
echo "== A cable on the ground"
build/bench_cable
