#!/usr/bin/env bash
# Usage: run.sh SECONDS [FORMAT...]. Crashes land in build-fuzz/FORMAT/; once one is mended, move it
# to tests/fuzz/crashes/ with its format as the extension, and the tests will replay it.
set -euo pipefail
seconds=$1
shift
project=$PWD
for format in ${@:-$(cd build-fuzz && printf '%s\n' fuzz_* | cut -c6-)}; do
    work=$project/build-fuzz/$format
    mkdir -p "$work/corpus"
    find tests/fuzz/seeds -name "*.$format" -exec cp {} "$work/corpus" \;
    for seed in tests/usd/layer/samples/*.usda; do
        build/simstage convert "$seed" --keep-going -o "$work/corpus/$(basename "$seed" .usda).$format" 2>/dev/null || true
    done
    if [ -d ../shared/corpus ]; then
        find ../shared/corpus -name "*.$format" -size -6k -print0 |
            while IFS= read -r -d '' seed; do cat "$seed" >"$work/corpus/$(cksum <"$seed" | tr ' ' -)"; done
    fi
    (cd "$work" && "../fuzz_$format" corpus -max_total_time="$seconds" -max_len=16384 -timeout=25 \
        -rss_limit_mb=2048 -print_final_stats=1)
done
