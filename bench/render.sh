#!/usr/bin/env bash
# Primary rays beside bare Embree, the time of a default picture, and the memory of instances.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A torus of 20,000 triangles; then one of it, and 10,000 in each of USD's two ways.
python3 - "$work" <<'END'
import math, pathlib, sys

def write(name, text):
    pathlib.Path(sys.argv[1], name).write_text("#usda 1.0\n" + text)

grid = [(i, j) for i in range(100) for j in range(100)]
turns = [(math.pi * i / 50, math.pi * j / 50) for i, j in grid]
points = [((2 + math.cos(v)) * math.cos(u), (2 + math.cos(v)) * math.sin(u), math.sin(v)) for u, v in turns]
corners = [(i + a) % 100 * 100 + (j + b) % 100 for i, j in grid for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]
write("one.usda", f'''def Xform "Ring" {{
def Mesh "Mesh" {{
    uniform token subdivisionScheme = "none"
    point3f[] points = {points}
    int[] faceVertexCounts = {[4] * len(grid)}
    int[] faceVertexIndices = {corners}
}}
}}''')
places = [(7 * (i % 25), 7 * (i // 25 % 20), 7 * (i // 500)) for i in range(10000)]
for name, some in ("instancer.usda", places), ("rings.usda", [p for p in places if max(p) < 28]):
    write(name, f'''def PointInstancer "Rings" {{
    rel prototypes = </Rings/Ring>
    int[] protoIndices = {[0] * len(some)}
    point3f[] positions = {some}
    def "Ring" (references = @one.usda@</Ring>) {{}}
}}''')
write("instanceable.usda", "\n".join(f'''def "Ring{i}" (instanceable = true; references = @one.usda@</Ring>) {{
    double3 xformOp:translate = {place}
    uniform token[] xformOpOrder = ["xformOp:translate"]
}}''' for i, place in enumerate(places)))
END

assets=("$work/rings.usda")
if [ -d ../shared/corpus ]; then
    assets+=(../shared/corpus/usd-wg/full_assets/Teapot/Teapot.usd
        ../shared/corpus/robots/fiveages/manipulators/ARX/R5/R5.usd)
else
    echo "skipped the teapot and the arm: ../shared is absent"
fi

echo "== Primary rays on one core"
for asset in "${assets[@]}"; do
    build/bench_rays "$asset"
done

echo "== A camera in the loop, 128 by 128, on one core"
build/bench_camera examples/pick/pick.usda /World/Camera
if [ -d ../shared/corpus ]; then
    build/bench_camera "${assets[-1]}"
fi

measure() {
    command time -o "$work/used" -f "$1" build/simstage render "${@:2}" -o "$work/out.png" 2>/dev/null
    cat "$work/used"
}

echo "== A picture with no options"
for asset in "${assets[@]}"; do
    printf '%-16s %s\n' "$(basename "$asset")" "$(measure '%e s, with %U + %S s of processor time' "$asset")"
done

echo "== Peak memory with 10,000 instances of 20,000 triangles, beside one"
for size in 160x120 800x600; do
    one=$(measure %M "$work/one.usda" --size $size)
    for kind in instancer instanceable; do
        awk -v kind="$kind" -v size=$size -v one="$one" -v many="$(measure %M "$work/$kind.usda" --size $size)" \
            'BEGIN { printf "%-12s at %s: %3.0f MB, one %3.0f MB, ratio %.2f\n", kind, size, many / 1024, one / 1024, many / one }'
    done
done
