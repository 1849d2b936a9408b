#!/usr/bin/env bash
# Converting and flattening, beside usdcat. SCALE=10 makes every stage ten times as large.
set -euo pipefail

race=../shared/tools/race_openusd.py
echo "== Against OpenUSD"
if [ -f "$race" ]; then
    python3 "$race" "build/race-${SCALE:-1}" --scale "${SCALE:-1}" "$@"
else
    echo "skipped: ../shared is absent"
fi
