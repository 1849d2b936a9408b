#!/usr/bin/env bash
# A pack of cables on one worker and on two, and the batch's own memory at two sizes.
set -euo pipefail

run() { # JOBS WORKERS: prints seconds and kilobytes
    rm -rf build/bench-batch
    command time -f '%e %M' build/simstage batch generate cable --seeds "1..$1" --jobs "$2" \
        -o build/bench-batch -- --preset usb_c 2>&1 >/dev/null
}

echo "== A batch of cables"
read -r one few < <(run 200 1)
read -r two _ < <(run 200 2)
read -r _ many < <(run 1000 2)
rm -rf build/bench-batch
awk "BEGIN { printf \"200 jobs: one worker $one s, two $two s; ratio %.2f\\n\", $one / $two }"
echo "peak memory of any one process: $few kB at 200 jobs, $many kB at 1,000"
