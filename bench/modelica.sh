#!/usr/bin/env bash
# Modelica beside OpenModelica: the processor time of whole processes, the least of several runs.
set -euo pipefail

omc=${OMC:-$(command -v omc || echo "$PWD/.env/modelica/bin/omc")}
simstage=$PWD/build/simstage
models=$PWD/tests/lang/modelica/models
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
PATH=$(dirname "$omc"):$PATH
TIMEFORMAT='%3U %3S'

# seconds RUNS REPEATS COMMAND...: short commands are repeated, since the clock counts milliseconds.
seconds() {
    local runs=$1 repeats=$2
    shift 2
    for _ in $(seq "$runs"); do
        { time for _ in $(seq "$repeats"); do "$@" >log 2>&1 || exit 1; done; } 2>&1
    done | awk -v n="$repeats" '{print ($1 + $2) / n}' | sort -g | sed -n 1p
}

echo "== Modelica, beside OpenModelica $("$omc" --version)"
printf '%-34s %10s %14s %8s\n' "source to first step" simstage OpenModelica ratio
for name in Ball Pendulum Rectifier HeatRod; do
    cat >build.mos <<END
loadFile("$models/Parts.mo"); loadFile("$models/Samples.mo");
setCompiler("cc"); setCFlags("-DOM_HAVE_PTHREADS");
buildModel(Samples.$name, stopTime=20, tolerance=1e-8, outputFormat="empty", fileNamePrefix="$name");
END
    theirs=$(seconds 1 1 "$omc" build.mos)
    test -x "$name"
    ours=$(seconds 3 20 "$simstage" run "$models/Samples.mo" --class "$name" --seconds 1e-6 --rate 1)
    echo "$name $ours $theirs" | awk '{printf "  %-32s %7.1f ms %11.0f ms %8.0f\n", $1, 1e3 * $2, 1e3 * $3, $3 / $2}'
done

echo "20 s of the heat rod at 1e-8; ours includes compiling"
ours=$(seconds 3 3 "$simstage" run "$models/Samples.mo" --class HeatRod --seconds 20 --tolerance 1e-8)
for solver in dassl ida cvode; do
    echo "$solver $ours $(seconds 2 1 ./HeatRod -s="$solver")" |
        awk '{printf "  beside %-25s %7.1f ms %11.0f ms %8.1f\n", $1, 1e3 * $2, 1e3 * $3, $3 / $2}'
done

printf '%-34s %10s %14s %8s\n' "compiling, by size" "n" "10 n" ratio
for case in "HeatRod 5000" "Ladder 500"; do
    read -r name size <<<"$case"
    for scale in 1 10; do
        echo "model Sized extends Samples.$name(n = $((size * scale))); end Sized;" >Sized.mo
        times[scale]=$(MODELICAPATH=$models seconds 5 $((10 / scale)) "$simstage" check Sized.mo)
    done
    echo "$name $size ${times[1]} ${times[10]}" |
        awk '{printf "  %-32s %7.1f ms %11.0f ms %8.1f\n", $1 ", n = " $2, 1e3 * $3, 1e3 * $4, $4 / $3}'
done
