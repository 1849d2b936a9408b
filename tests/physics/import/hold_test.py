"""--drives hold."""

import math

import pytest
from harness import report
from provoking import assert_finding
from pytest import approx
from urdfs import ROBOTS, converted, inertial, joint, link, needs_robots, origin, write

HOLD = ["--drives", "hold"]


def arm(folder, limit='<limit lower="-1" upper="1"/>'):
    """A level arm with 2 kg at half a metre from its hinge, and 1 kg at a metre."""
    bob = link("b", inertial(2, place=origin((0.5, 0, 0))))
    hinge = joint("j", "revolute", "a", "b", '<axis xyz="0 1 0"/>', limit)
    load = joint("k", "fixed", "b", "c", origin((1, 0, 0)))
    return write(folder, link("a"), bob, link("c"), hinge, load)


def positions(file, seconds):
    joints = report("run", file, *HOLD, "--seconds", seconds)["joints"]
    return {path: it["position"] for path, it in joints.items()}


def test_the_gains_are_critical_for_all_that_the_joint_moves(tmp_path):
    stage, _ = converted(arm(tmp_path), *HOLD)
    hinge = stage.GetPrimAtPath("/r/Joints/j")
    stiffness, damping = (
        math.degrees(hinge.GetAttribute(f"drive:angular:physics:{it}").Get())
        for it in ("stiffness", "damping")
    )
    assert damping**2 == approx(4 * stiffness * (0.1 + 2 * 0.5**2 + 0.1 + 1), rel=1e-5)

    sag = positions(arm(tmp_path), 1)["/r/Joints/j"]
    assert sag == approx(2 * 9.81 / stiffness, rel=1e-2) and sag < 0.002


def test_a_joint_starts_at_the_nearest_position_that_its_limits_allow(tmp_path):
    file = arm(tmp_path, '<limit lower="-2" upper="-0.5"/>')
    result = report("run", file, *HOLD, "--seconds", 0.5)
    assert result["findings"] == []
    tip = result["bodies"]["/r/c"]["position"]
    assert tip == approx((math.cos(0.5), 0, math.sin(0.5)), abs=2e-3)


def test_an_effort_that_cannot_hold_the_joint_is_raised_and_reported(tmp_path):
    file = arm(tmp_path, '<limit lower="-1" upper="1" effort="5"/>')
    result = report("run", file, *HOLD, "--seconds", 0.5)
    assert_finding(result, "import/weak-joint", "19.6", "r.urdf", '"j"', "j")
    assert abs(result["joints"]["/r/Joints/j"]["position"]) < 0.002


@needs_robots
@pytest.mark.parametrize(
    "name", ["ur_description/urdf/ur10_robot", "panda_description/urdf/panda_collision"]
)
def test_a_real_arm_holds_its_pose(name):
    file = ROBOTS / f"{name}.urdf"
    assert positions(file, 1) == approx(positions(file, 1e-6), abs=0.01)
