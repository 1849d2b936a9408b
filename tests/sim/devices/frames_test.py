"""The ports of any prim that has a place: its pose, an IMU and a scanner."""

import math

import pytest
from harness import rules
from program_scenes import program
from pytest import approx
from rotors import ORIGIN, body, drive_for
from scenes import at, ball, joint, prim, run, slab

G = 9.81
WALL = slab("Wall", (2.5, 0, 0), (1, 20, 20))


def watched(folder, seconds, *prims, watch, **more):
    return drive_for(folder, seconds, *prims, watch=watch, **more)["watched"]


def xyz(port):
    return [f"{port}_{axis}" for axis in "xyz"]


def test_a_frame_on_a_turntable(tmp_path):
    """The frame is 0.5 m out, and its y axis points at the centre."""
    mark = prim("Xform", "Mark", (), at((0.5, 0, 0), turn=(0, 0, 90)))
    spin = f"vector3f physics:angularVelocity = (0, 0, {math.degrees(2)})"
    hinge = joint(
        "Revolute", "J", None, "Table", [ORIGIN, ORIGIN], 'uniform token physics:axis = "Z"'
    )
    names = ["position", "velocity", "angvel", "imu_accel", "imu_gyro"]
    ports = [port for name in names for port in xyz(f"Table/Mark.{name}")] + ["Table/Mark.quat_w"]
    found = watched(tmp_path, 0.2, body("Table", ORIGIN, spin, mark), hinge, watch=ports)
    c, s = math.cos(0.4), math.sin(0.4)
    expected = [c / 2, s / 2, 0, -s, c, 0, 0, 0, 2, 0, 2, G, 0, 0, 2, math.cos(0.2 + math.pi / 4)]
    assert found == approx(expected, abs=1e-4)


def test_an_accelerometer_reads_nothing_in_free_fall_and_gravity_at_rest(tmp_path):
    post = prim("Xform", "Post", (), at((5, 0, 0), turn=(90, 0, 0)))
    ports = xyz("Ball.imu_accel") + xyz("Post.imu_accel")
    assert watched(tmp_path, 0.2, ball("Ball", ORIGIN), post, watch=ports) == approx(
        [0, 0, 0, 0, G, 0], abs=1e-5
    )


def test_a_port_that_the_prim_gives_a_source_is_its_own(tmp_path):
    place = at((1, 2, 3))
    scene = (
        prim("Xform", "Given", (), place, "double inputs:position_x = 7")
        + prim("Xform", "Held", (), place, "double outputs:position_x = 8")
        + prim("Xform", "Plain", (), place, "double outputs:position_x")
        + program(
            "Reader", "fn on_tick(me) {}", "double inputs:u.connect = </Plain.outputs:position_x>"
        )
    )
    ports = ["Given.position_x", "Held.position_x", "Reader.u"]
    assert watched(tmp_path, 0.1, scene, watch=ports)[:3] == [7, 8, 1]


def scanner(*settings, place=ORIGIN):
    lines = ["custom " + it.replace(" ", " simstage:scan:", 1) for it in settings]
    return prim("Xform", "Eye", (), at(place), *lines)


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_fan_meets_a_wall(tmp_path, metres):
    eye = scanner("int columns = 5", "float2 azimuth = (-30, 90)", "float reach = 6")
    ports = [f"Eye.scan_distance_{i}" for i in range(5)] + [
        "Eye.scan_nearest",
        "Eye.scan_nearest_ray",
    ]
    head = f'upAxis = "Z"; metersPerUnit = {metres}'
    *distances, ray = watched(tmp_path, 0.01, WALL, eye, watch=ports, head=head)
    slant = 4 / math.sqrt(3)
    assert distances == approx([metres * it for it in (slant, 2, slant, 4, 6, 2)])
    assert ray == 1


def test_a_grid_on_a_body_scans_heights_through_that_body(tmp_path):
    eye = scanner(
        "int columns = 2",
        "int rows = 2",
        "float3 forward = (0, 0, -1)",
        "float3 up = (1, 0, 0)",
        "float2 across = (0, 1)",
        "float2 along = (0, 2)",
    )
    ground = slab("Floor", (0, 0, -0.5), (20, 20, 1)) + slab("Step", (2, 0, 0), (0.5, 0.5, 0.6))
    ports = [f"Ball/Eye.scan_distance_{i}" for i in range(4)]
    height = 3 - G / 8
    found = watched(tmp_path, 0.5, ground, ball("Ball", (0, 0, 3), eye), watch=ports)
    assert found == approx([height, height, height - 0.3, height])


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("int rows = 0", "whole number above zero"),
        ("float3 up = (2, 0, 0)", "not parallel"),
        ("float reach = -1", "reach must be above zero"),
        ("float range = 3", "no setting simstage:scan:range"),
    ],
)
def test_a_bad_setting_is_reported(tmp_path, setting, words):
    result = drive_for(
        tmp_path, 0.01, ball("B", ORIGIN), scanner("int columns = 3", setting), status=1
    )
    assert words in result["findings"][0]["message"]


def test_a_ray_that_the_scanner_lacks_is_no_port(tmp_path):
    scene = ball("B", ORIGIN) + scanner("int columns = 3")
    result = run(tmp_path, 0.01, scene, options=["--watch", "/Eye.scan_distance_3"], status=2)
    assert "world/port" in rules(result)
