#!/usr/bin/env bash
# The same five programs in Rhai, Python and Lua: the least processor time of five runs of each.
set -euo pipefail

python=${PYTHON:-$(command -v python3.11 || command -v python3)}
lua=$(command -v lua || echo .env/test/bin/lua)
TIMEFORMAT='%U %S'

seconds() {
    for _ in 1 2 3 4 5; do { time "$@" >/dev/null; } 2>&1; done | awk '{print $1 + $2}' | sort -g | sed -n 1p
}

echo "== Rhai, beside $("$python" --version) and $("$lua" -v | cut -d' ' -f1,2)"
printf '%-10s %8s %8s %8s %12s %10s\n' program Rhai Python Lua Python/Rhai Lua/Rhai
for name in recursion loops arrays maps strings; do
    program=bench/rhai/$name
    answer=$(build/bench_rhai "$program.rhai")
    if [ "$answer" != "$("$python" "$program.py")" ] || [ "$answer" != "$("$lua" "$program.lua")" ]; then
        echo "bench: the three programs for $name disagree" >&2
        exit 1
    fi
    echo "$name $(seconds build/bench_rhai "$program.rhai") $(seconds "$python" "$program.py")" \
        "$(seconds "$lua" "$program.lua")" |
        awk '{printf "%-10s %6.3f s %6.3f s %6.3f s %12.2f %10.2f\n", $1, $2, $3, $4, $3 / $2, $4 / $2}'
done
