"""Motion that is known to be wrong is reported, and motion that is right is not."""

import random

from harness import rules
from program_scenes import only
from scenes import box, gravity, joint, made_of, material, run, slab

FLOOR = slab("Floor", (0, 0, -0.5), (40, 40, 1))
SIZE = (0.1, 0.1, 0.1)


def test_a_falling_heap_converges(tmp_path):
    rng = random.Random(1)
    places = [
        (rng.uniform(-0.12, 0.12), rng.uniform(-0.12, 0.12), 0.1 + 0.13 * i) for i in range(24)
    ]
    boxes = [box(f"B{i}", place, SIZE) for i, place in enumerate(places)]
    assert not run(tmp_path, 1, FLOOR, *boxes)["findings"]


def test_a_solve_that_is_far_from_converged_ends_the_run(tmp_path):
    lines = made_of("Glue"), "vector3f physics:velocity = (3, 0, 0)"
    boxes = [box(f"B{i}", (0, 0, 0.1 + 0.2 * i), SIZE, *lines, turn=(10, 20, 30)) for i in range(4)]
    floor = slab("Floor", (0, 0, -0.5), (40, 40, 1), made_of("Glue"))
    result = run(tmp_path, 2, material("Glue", 1000, 1000), floor, *boxes, status=1)
    finding = only(result, "engine/unsolved")
    assert f"at {result['time']:g} s" in finding["message"] and "residual of" in finding["message"]
    assert finding["path"].startswith("/B") and "contact with /" in finding["message"]
    assert finding["line"] and result["time"] < 2


def test_a_body_that_is_pushed_through_another_is_reported(tmp_path):
    options = ("--set", "/A.force_z=-1e9")
    result = run(tmp_path, 0.004, FLOOR, box("A", (0, 0, 0.05), SIZE), options=options)
    assert only(result, "engine/crushed")["path"] == "/A"


def test_a_spring_too_fast_to_follow_is_reported(tmp_path):
    for stiffness, expected in [(1e9, ["engine/spring-damped"]), (1e5, [])]:
        lines = [f"float drive:linear:physics:stiffness = {stiffness}"]
        lines += ["float drive:linear:physics:targetPosition = 0.1"]
        spring = joint(
            "Prismatic", "J", None, "A", [(0, 0, 0)] * 2, *lines, schemas=["PhysicsDriveAPI:linear"]
        )
        assert rules(run(tmp_path, 2, gravity(0), box("A", (0, 0, 0), SIZE), spring)) == expected


def test_a_spin_that_outruns_the_substeps_is_reported(tmp_path):
    hinge = joint("Revolute", "J", None, "A", [(0, 0, 0)] * 2)
    for rate, expected in [(4e5, ["engine/fast-spin"]), (2000, [])]:
        options = ("--set", f"/J.velocity={rate}")
        assert (
            rules(run(tmp_path, 0.2, box("A", (0, 0, 0), SIZE), hinge, options=options)) == expected
        )


def test_friction_converges_in_a_heap_of_unequal_masses(tmp_path):
    rng = random.Random(3)
    boxes = []
    for i in range(108):
        x, y = (0.13 * (cell % 3) + rng.uniform(-0.03, 0.03) for cell in (i, i // 3))
        turn, mass = [rng.uniform(0, 90) for _ in "xyz"], 10 ** rng.uniform(-1, 1)
        place = (x, y, 0.1 + 0.19 * (i // 9))
        boxes.append(box(f"B{i}", place, (0.07, 0.07, 0.07), turn=turn, mass=mass))
    assert not run(tmp_path, 0.32, *boxes, options=["--ground"])["findings"]
