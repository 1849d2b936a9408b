"""`probe mujoco` passes what MJCF holds, and names where something that it cannot hold acts."""

import pytest
from harness import SHARED, needs_shared, report
from provoking import assert_finding
from scenes import ball, gravity, joint, slab, write

CORPUS = SHARED / "corpus/robots"
PARTS = "probe/engines-part"


def link(kind, name, first, second, *lines, schemas=()):
    anchors = [(0, 0, 0), (-0.5, 0, 0)]
    return joint(
        kind,
        name,
        first,
        second,
        anchors,
        'uniform token physics:axis = "Y"',
        *lines,
        schemas=schemas,
    )


def driven(kind, name, first, second, *lines, schemas=()):
    instance = "angular" if kind == "Revolute" else "linear"
    values = {"stiffness": 6e4, "damping": 6e3, "maxForce": 100}
    gains = [f"float drive:{instance}:physics:{k} = {v}" for k, v in values.items()]
    return link(
        kind, name, first, second, *gains, *lines, schemas=[f"PhysicsDriveAPI:{instance}", *schemas]
    )


def arm(kind, *lines):
    slow = driven(kind, "K", "A", "B", *lines, schemas=["PhysxJointAPI"])
    bodies = [ball(name, (0.5 + 0.5 * i, 0, 0)) for i, name in enumerate("ABC")]
    return [*bodies, driven("Revolute", "J", None, "A"), slow, driven("Revolute", "L", "B", "C")]


@pytest.mark.parametrize("kind", ["Revolute", "Prismatic"])
def test_an_arm_with_stiff_drives_moves_alike(tmp_path, kind):
    checks = report("probe", "mujoco", write(tmp_path, *arm(kind)))["checks"]
    assert list(checks) == ["hinge", "slider", "position", "orientation"]

    # The shoulder carries 29 N m, with a stiffness that is lowered to no less than 5,000.
    assert checks["hinge"]["path"] == "/J" and 1e-3 < checks["hinge"]["value"] < 1.1 * 29.4 / 5e3


@pytest.mark.parametrize(
    ("kind", "check", "speed"), [("Revolute", "hinge", 1), ("Prismatic", "slider", 1e-3)]
)
def test_a_joint_that_parts_is_named_and_what_it_carries_is_not(tmp_path, kind, check, speed):
    slow = f"float physxJoint:maxJointVelocity = {speed}"
    result = report("probe", "mujoco", write(tmp_path, gravity(0), *arm(kind, slow)), status=1)
    assert (result["checks"][check]["pass"], result["checks"][check]["path"]) == (False, "/K")
    assert_finding(result, PARTS, "parts between the engines", "scene.usda", '"K"', "/K")


@pytest.mark.parametrize(
    ("check", "motion", "loss"),
    [
        ("position", "velocity = (1, 0, 0)", "linear"),
        ("orientation", "angularVelocity = (30, 0, 0)", "angular"),
    ],
)
def test_a_body_that_parts_is_named(tmp_path, check, motion, loss):
    lines = [f"vector3f physics:{motion}", f"float physxRigidBody:{loss}Damping = 1"]
    damped = ball("A", (0, 0, 1), *lines, schemas=["PhysxRigidBodyAPI"])
    others = gravity(0), ball("B", (0, 5, 0), lines[0])
    result = report("probe", "mujoco", write(tmp_path, damped, *others), status=1)
    assert {name for name, it in result["checks"].items() if not it["pass"]} == {check}
    assert_finding(result, PARTS, f"its {check} parts", "scene.usda", '"A"', "/A")


def test_chaos_is_no_failure_and_is_named(tmp_path):
    bodies = [ball(name, (0.5 + 0.5 * i, 0, 0), radius=0.01) for i, name in enumerate("AB")]
    pendulum = link("Revolute", "J", None, "A"), link("Revolute", "K", "A", "B")
    result = report("probe", "mujoco", write(tmp_path, *bodies, *pendulum), "--seconds=10")
    assert_finding(result, "probe/too-sensitive", "only for the first", "scene.usda", '"J"', "/J")


def test_a_joint_beyond_its_limit_starts_within_it(tmp_path):
    bent = link(
        "Revolute", "J", None, "A", "float physics:lowerLimit = 30; float physics:upperLimit = 31"
    )
    result = report("probe", "mujoco", write(tmp_path, ball("A", (0.5, 0, 0)), bent))
    assert_finding(result, "probe/starts-beyond-limit", "at 0.524", "scene.usda", '"J"', "/J")


def test_there_is_no_verdict_without_a_body(tmp_path):
    result = report(
        "probe", "mujoco", write(tmp_path, slab("Wall", (0, 0, 0), (1, 1, 1))), status=2
    )
    assert "checks" not in result


@needs_shared
def test_the_robots_of_the_corpus_move_alike():
    for entry in (CORPUS / "entries.txt").read_text().split():
        if "multi" not in entry:
            assert report("probe", "mujoco", CORPUS / entry)["ok"]
