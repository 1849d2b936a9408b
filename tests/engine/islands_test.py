"""Sleep and threads change no result, and heaps and stacks stay sound."""

import math
import random

import pytest
from harness import simstage
from program_scenes import command
from pytest import approx
from scenes import at, ball, box, gravity, joint, place, prim, run, slab, speed, write

G = 9.81
FLOOR = slab("Floor", (0, 0, -0.5), (40, 40, 1))
SIZE = (0.1, 0.1, 0.1)


def test_a_sleeping_stack_keeps_its_contact_forces(tmp_path):
    stack = [box(f"B{i}", (0, 0, 0.05 + 0.1 * i), SIZE, mass=i + 1) for i in range(3)]
    result = run(tmp_path, 5, FLOOR, *stack, options=["--watch", "/Floor.contact_force"])
    assert result["ports"]["/Floor.contact_force"] == approx(6 * G, rel=1e-6)
    assert [speed(result, f"B{i}") for i in range(3)] == [0, 0, 0]


def test_a_body_that_has_slept_is_hit_as_one_that_has_not(tmp_path):
    def hit_after(seconds):
        lines = "vector3f physics:velocity = (2, 0, 0)", "bool physxRigidBody:disableGravity = true"
        shot = ball("Shot", (-0.15 - 2 * seconds, 0, 0.12), *lines)
        return place(
            run(tmp_path, seconds + 0.5, FLOOR, box("A", (0, 0, 0.1), (0.1, 0.3, 0.2)), shot), "A"
        )

    assert hit_after(3) == approx(hit_after(0.008), abs=1e-4) and hit_after(3)[0] > 0.05


def test_slow_motion_never_sleeps(tmp_path):
    drifting = ball("A", (0, 0, 0), "vector3f physics:velocity = (1e-8, 0, 0)")
    assert place(run(tmp_path, 100, gravity(0), drifting), "A")[0] == approx(1e-6, rel=1e-6)

    # A pendulum that stands a billionth of a radian off its top falls all the same.
    hinge = joint("Revolute", "J", None, "A", [(0, 0, 0), (0, -1e-9, -1)])
    assert abs(run(tmp_path, 8, ball("A", (0, 1e-9, 1)), hinge)["joints"]["/J"]["position"]) > 1


def test_a_lift_that_starts_late_wakes_its_load(tmp_path):
    path = "double3 xformOp:translate.timeSamples = {48: (0, 0, -1), 72: (0, 0, -1.5)}"
    order = 'uniform token[] xformOpOrder = ["xformOp:translate"]'
    kinematic = "bool physics:kinematicEnabled = true"
    lift = prim(
        "Cube", "Lift", ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"], path, order, kinematic
    )
    head = 'upAxis = "Z"; metersPerUnit = 1; startTimeCode = 0'
    result = run(tmp_path, 4, lift, box("A", (0, 0, 0.05), SIZE), head=head)
    assert place(result, "A") == approx([0, 0, -0.45], abs=1e-6)


@pytest.mark.parametrize(("moved", "height"), [("Far", 0.15), ("Base", 0.05)])
def test_a_command_wakes_what_it_disturbs_and_keeps_the_forces_of_the_rest(tmp_path, moved, height):
    scene = (
        box("Base", (0, 0, 0.05), SIZE),
        box("Top", (0, 0, 0.15), SIZE),
        box("Far", (2, 0, 0.05), SIZE),
    )
    move = command("MoveEntity", 1, entity_id=f"/{moved}", translation=[5, 0, 0.05])
    result = run(tmp_path, 2, FLOOR, *scene, options=[*move, "--watch", "/Floor.contact_force"])
    assert place(result, "Top") == approx([0, 0, height], abs=1e-5)
    assert result["ports"]["/Floor.contact_force"] == approx(3 * G, rel=1e-6)


def heap(count, seed=1):
    rng = random.Random(seed)
    walls = [
        slab(f"W{i}", (0.32 * x, 0.32 * y, 1), (0.1 if x else 0.8, 0.1 if y else 0.8, 2))
        for i, (x, y) in enumerate([(1, 0), (-1, 0), (0, 1), (0, -1)])
    ]
    places = [
        (0.18 * (i % 3 - 1), 0.18 * (i // 3 % 3 - 1), 0.1 + 0.18 * (i // 9)) for i in range(count)
    ]
    boxes = [
        box(f"B{i}", it, SIZE, turn=[rng.uniform(0, 90) for _ in "xyz"])
        for i, it in enumerate(places)
    ]
    return [FLOOR, *walls, *boxes]


def test_a_heap_comes_to_rest_on_its_floor_and_walls(tmp_path):
    watched = [f"--watch=/{name}.contact_force" for name in ["Floor"]]
    result = run(tmp_path, 3, *heap(36), options=watched)
    assert not result["findings"] and all(speed(result, f"B{i}") < 1e-3 for i in range(36))
    assert all(0.0499 < place(result, f"B{i}")[2] < 0.4 for i in range(36))
    assert result["ports"]["/Floor.contact_force"] == approx(36 * G, rel=0.15)


def test_a_pyramid_stands(tmp_path):
    places = [
        (0.105 * (k + row / 2), 0, 0.05 + 0.1 * row) for row in range(10) for k in range(10 - row)
    ]
    boxes = [box(f"B{i}", it, SIZE) for i, it in enumerate(places)]
    result = run(tmp_path, 3, FLOOR, *boxes, options=["--watch", "/Floor.contact_force"])
    assert max(math.dist(place(result, f"B{i}"), it) for i, it in enumerate(places)) < 1e-5
    assert result["ports"]["/Floor.contact_force"] == approx(55 * G, rel=1e-3)


def pendulums(count):
    for i in range(count):
        yield prim("Xform", f"P{i}", (), at((3 + i % 8, i // 8, 0.3)), ball("Bob", (0, 0.4, 0)))
        yield joint(
            "Spherical", f"J{i}", None, f"P{i}/Bob", [(3 + i % 8, i // 8, 0.3), (0, -0.4, 0)]
        )


@pytest.mark.parametrize("swinging", [0, 60])
def test_threads_change_no_byte(tmp_path, swinging):
    scene = write(tmp_path, *heap(54), *pendulums(swinging))
    outputs = {
        simstage("run", scene, "--seconds", 0.4, "--threads", threads, "--json").stdout
        for threads in (1, 2, 5)
    }
    assert len(outputs) == 1 and '"/B53"' in outputs.pop()


def test_looking_at_a_run_changes_nothing(tmp_path):
    recording = ("-o", tmp_path / "all.csv", "--rate", 500)
    assert (
        run(tmp_path, 0.5, *heap(18))["bodies"]
        == run(tmp_path, 0.5, *heap(18), options=recording)["bodies"]
    )
