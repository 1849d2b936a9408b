"""The mode of a joint, the ports of its axes, and moving what it anchors."""

import math

import pytest
from pytest import approx
from rotors import INERTIA, ORIGIN, body, command, drive_for, rotor, warnings
from scenes import joint, place

DEGREE = math.pi / 180
SERVO = (
    f"float drive:angular:physics:stiffness = {200 * DEGREE}; "
    f"float drive:angular:physics:damping = {20 * DEGREE}"
)
PASSIVE = rotor("A")
DRIVEN = rotor(
    "A",
    SERVO,
    "float drive:angular:physics:targetPosition = 10",
    schemas=["PhysicsDriveAPI:angular"],
)


def write(time, name, value):
    return command(time, "SetPort", {"api_id": "/A", "name": name, "value": value, "hold_secs": 99})


def release(time, name):
    return command(time, "ReleasePort", {"api_id": "/A", "name": name})


@pytest.mark.parametrize("scene", [PASSIVE, DRIVEN])
def test_an_angle_ends_a_velocity_and_a_velocity_an_angle(tmp_path, scene):
    there = write(0, "angle", 0) + write(0.5, "velocity", 2)
    assert drive_for(tmp_path, 2, scene, options=there)["v"]["A"] == approx(2, abs=1e-6)
    assert drive_for(tmp_path, 6, scene, options=there + write(1, "angle", 0))["q"]["A"] == approx(
        0, abs=1e-6
    )


def test_the_later_of_two_commands_in_one_tick_decides_on_a_passive_joint(tmp_path):
    assert drive_for(tmp_path, 3, PASSIVE, inputs=["A.velocity=2", "A.angle=0"])["q"][
        "A"
    ] == approx(0, abs=1e-9)


def test_an_authored_drive_takes_both_targets_in_one_tick_and_a_force_on_top(tmp_path):
    result = drive_for(
        tmp_path, 3, DRIVEN, inputs=["A.angle=1", "A.velocity=2"], options=write(1, "force", 10)
    )
    assert result["q"]["A"] == approx(1 + (20 * 2 + 10) / 200, abs=1e-6)


@pytest.mark.parametrize("first", [write(0, "angle", 0), write(0, "velocity", 0)])
def test_no_hidden_servo_fights_a_force(tmp_path, first):
    assert drive_for(tmp_path, 2, PASSIVE, options=first + write(1, "force", 1))["v"][
        "A"
    ] == approx(1 / INERTIA, rel=1e-6)


def test_a_release_brings_back_what_is_authored(tmp_path):
    commands = write(0, "angle", 1) + write(0.5, "velocity", 2) + release(2, "velocity")
    assert drive_for(tmp_path, 5, DRIVEN, options=commands)["q"]["A"] == approx(
        10 * DEGREE, abs=1e-6
    )
    pushed = drive_for(tmp_path, 3, PASSIVE, inputs=["ABody.torque_z=1"], options=commands)
    assert pushed["v"]["A"] == approx(2 + 1 / INERTIA, abs=0.03)


def test_each_free_axis_has_signed_ports_and_a_locked_one_has_none(tmp_path):
    ball_joint = rotor("A", kind="Spherical", axis="X")
    inputs = ["A.rotX:angle=0.2", "A.rotY:angle=-0.4", "A.rotZ:angle=0"]
    watched = drive_for(
        tmp_path,
        5,
        ball_joint,
        inputs=inputs,
        watch=["A.rotX:angle", "A.rotY:angle", "A.rotY:velocity"],
    )["watched"]
    assert watched == approx([0.2, -0.4, 0], abs=1e-5)

    listed = drive_for(
        tmp_path, 0.01, ball_joint, options=command(0, "ListPorts", {"api_id": "/A"})
    )["replies"][0]["data"]["ports"]
    assert {it["name"].split(":")[0] for it in listed if ":" in it["name"]} == {
        "rotX",
        "rotY",
        "rotZ",
    }


@pytest.mark.parametrize("schemas", [(), ["PhysicsArticulationRootAPI"]])
def test_a_fixed_base_takes_its_anchor_along(tmp_path, schemas):
    scene = (
        body("Base", ORIGIN)
        + body("Arm", (1, 0, 0))
        + joint("Fixed", "Bolt", None, "Base", [ORIGIN, ORIGIN], schemas=schemas)
    )
    scene += joint(
        "Revolute", "Hinge", "Base", "Arm", [ORIGIN, (-1, 0, 0)], 'uniform token physics:axis = "Z"'
    )
    result = drive_for(
        tmp_path,
        1,
        scene,
        options=command(0.5, "MoveEntity", {"entity_id": "/Base", "translation": [2, 3, 4]}),
    )
    assert place(result, "Base") + place(result, "Arm") == approx([2, 3, 4, 3, 3, 4], abs=1e-6)
    assert not warnings(result)


def test_a_body_is_moved_along_its_joint_where_that_allows(tmp_path):
    move = command(0.5, "MoveEntity", {"entity_id": "/ABody", "translation": [2, 0, 0]})
    assert drive_for(tmp_path, 1, rotor("A", kind="Prismatic", axis="X"), options=move)["q"][
        "A"
    ] == approx(2)
