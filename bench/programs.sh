#!/usr/bin/env bash
# What programs and wheels cost, in processor time: the least of three runs of each scene.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cat >"$work/hover.rhai" <<'END'
fn on_tick(me) {
    output("thrust", 9.81 + 9.0 * (input("goal") - input("height")) - 6.0 * input("climb"));
}
END

begin() {
    printf '#usda 1.0\n(metersPerUnit = 1; upAxis = "Y")\n'
}

place() {
    printf 'double3 xformOp:translate = (%s)\nuniform token[] xformOpOrder = ["xformOp:translate"]\n' "$1"
}

# Without its script a body is weightless, so that in both scenes it is in the air. It drifts, so as not to sleep.
drones() {
    begin
    for i in $(seq 1000); do
        echo "def Sphere \"B$i\" (apiSchemas = [\"PhysicsRigidBodyAPI\", \"PhysicsCollisionAPI\", \"PhysicsMassAPI\"]) {"
        place "$((3 * (i % 32))), 0, $((3 * (i / 32)))"
        echo "float physics:mass = 1"
        if [ "$1" = scripted ]; then
            echo "float inputs:force_y.connect = </B$i/Pilot.outputs:thrust>
                def Scope \"Pilot\" (apiSchemas = [\"LunCoProgramAPI\"]) {
                    asset info:sourceAsset = @hover.rhai@
                    float inputs:goal = 1
                    float inputs:height.connect = </B$i.outputs:position_y>
                    float inputs:climb.connect = </B$i.outputs:velocity_y>
                    float outputs:thrust
                }"
        else
            echo "bool physxRigidBody:disableGravity = true"
            echo "vector3f physics:velocity = (0, 0.01, 0)"
        fi
        echo "}"
    done
}

rovers() {
    begin
    printf 'def Plane "Ground" (apiSchemas = ["PhysicsCollisionAPI"]) {\nuniform token axis = "Y"\n}\n'
    for i in $(seq "$1"); do
        echo "def \"R$i\" (references = @lunco://vessels/rovers/rover.usda@) {"
        place "$((20 * i)), 0.55, 0"
        printf 'float inputs:throttle = 1\nfloat inputs:steer = 0.4\n}\n'
    done
}

# Seconds of processor time for each simulated second.
cost() {
    local TIMEFORMAT='%U %S'
    for _ in 1 2 3; do
        { time build/simstage run "$work/$1.usda" --seconds "$2" --threads 1 "${@:3}" >/dev/null; } 2>&1
    done | awk -v s="$2" 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { print least / s }'
}

drones plain >"$work/plain.usda"
drones scripted >"$work/scripted.usda"
rovers 1 >"$work/one.usda"
rovers 50 >"$work/fifty.usda"

# The scene with no programs is given the step that ticks give the other: a fifth of a tick.
echo "== 1,000 bodies, each with a script and three wires"
awk -v a="$(cost plain 2 --dt 0.00333333333)" -v b="$(cost scripted 2)" 'BEGIN {
    printf "physics alone %.3f s, with programs %.3f s for each simulated second: %.2f times (at most 2)\n", a, b, b / a
    exit b > 2 * a }'
echo "== Rovers driving in circles"
awk -v a="$(cost one 100)" -v b="$(cost fifty 10)" 'BEGIN {
    printf "one runs %.0f times as fast as real time; fifty cost %.1f times as much (at most 60)\n", 1 / a, b / a
    exit b > 60 * a }'
echo "== The showcase"
cp examples/showcase/* "$work"
awk -v a="$(cost showcase 56)" 'BEGIN {
    printf "%.0f times as fast as real time (at least 20)\n", 1 / a
    exit 1 / a < 20 }'
