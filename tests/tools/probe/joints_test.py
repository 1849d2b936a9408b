"""`probe joints` passes sound joints, and gives each seeded fault its own verdict."""

import csv
import math

import pytest
from harness import report, simstage
from provoking import assert_finding
from pytest import approx
from scenes import at, ball, joint, prim, slab, write

# A ball of 1 kg, half a metre from a level hinge. Its weight has a torque of 4.9 N m.
BOB = ball("A", (0.5, 0, 0), radius=0.05)
INERTIA = 0.5**2 + 0.4 * 0.05**2
TORQUE = 0.5 * 9.81
LIMITS = "float physics:lowerLimit = -60; float physics:upperLimit = 60"


def gains(instance, stiffness, damping, most=1e6):
    values = {"stiffness": math.radians(stiffness), "damping": math.radians(damping)}
    values["maxForce"] = most
    return "; ".join(f"float drive:{instance}:physics:{k} = {v}" for k, v in values.items())


def hinge(*law, axis="Y", base=None):
    lines = [
        f'uniform token physics:axis = "{axis}"',
        LIMITS,
        *([gains("angular", *law)] if law else []),
    ]
    schemas = ["PhysicsDriveAPI:angular"] if law else []
    return joint("Revolute", "J", base, "A", [(0, 0, 0), (-0.5, 0, 0)], *lines, schemas=schemas)


def actuator(gain, bias, *lines, target="J"):
    return prim(
        "MjcActuator",
        "Motor",
        (),
        f'rel mjc:target = </{target}>; uniform token mjc:biasType = "affine"',
        f"uniform double[] mjc:gainPrm = [{gain}]; uniform double[] mjc:biasPrm = {list(bias)}",
        *lines,
    )


def control_range(low, high):
    return f"uniform double mjc:ctrlRange:min = {low}; uniform double mjc:ctrlRange:max = {high}"


TENDON = prim(
    "MjcTendon",
    "T",
    (),
    'uniform token mjc:type = "fixed"; rel mjc:path = [</J>]',
    "uniform int[] mjc:path:indices = [0]; uniform double[] mjc:path:coef = [2]",
)
SOUND = {
    "position drive": [hinge(500, 30)],
    "velocity drive": [hinge(0, 200)],
    "effort drive": [hinge(0, 0, 6)],
    "slow to brake": [hinge(0, 0, 0.03, axis="Z")],
    "servo": [hinge(), actuator(500, (0, -500, -30))],
    "motor": [hinge(), actuator(1, (0, 0, 0), control_range(-6, 6))],
    "floating base": [
        ball("B", (0, 0, 0)),
        hinge(500, 30, base="B"),
        slab("Floor", (0, 0, -0.2), (9, 9, 0.2)),
    ],
    "loose prop": [
        hinge(500, 30),
        ball("B", (0.4, 0, -0.3), mass=1e3),
        slab("Post", (0.4, 0, -0.9), (0.01, 0.01, 0.8)),
    ],
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_joint_passes_through_its_range(tmp_path, name):
    result = report("probe", "joints", write(tmp_path, BOB, *SOUND[name]))
    (sweep,) = result["sweeps"]
    assert sweep["pass"] and (sweep["low"], sweep["high"]) == approx((-math.pi / 3, math.pi / 3))
    assert [it["value"] for it in result["checks"].values()] == [0] * 4


def failure(folder, check, *prims):
    result = report("probe", "joints", write(folder, BOB, *prims), status=1)
    assert {name for name, it in result["checks"].items() if not it["pass"]} == {check}
    (sweep,) = result["sweeps"]
    assert sweep["faults"] == [check]
    return result, sweep


def test_a_soft_drive_sags_by_its_load_over_its_stiffness(tmp_path):
    result, sweep = failure(tmp_path, "follow", hinge(25, 5))
    assert sweep["error"] == approx(TORQUE / 25, rel=0.05)
    assert_finding(result, "probe/does-not-follow", "is sent to", "scene.usda", '"J"', "/J")


def test_the_overshoot_is_that_of_the_damping_ratio(tmp_path):
    ratio = 0.1
    damping = 2 * ratio * math.sqrt(500 * INERTIA)
    result, sweep = failure(tmp_path, "overshoot", hinge(500, damping, axis="Z"))
    assert sweep["overshoot"] == approx(math.exp(-math.pi * ratio / math.sqrt(0.99)), rel=0.02)
    assert_finding(result, "probe/overshoot", "by 73 %", "scene.usda", '"J"', "/J")


@pytest.mark.parametrize("stiffness", range(300, 400, 20))
def test_an_undamped_drive_overshoots_whatever_the_phase_of_its_swing(tmp_path, stiffness):
    result = report("probe", "joints", write(tmp_path, BOB, hinge(stiffness, 0)), status=1)
    assert result["sweeps"][0]["overshoot"] == approx(1, abs=0.15)


def test_a_joint_that_breaks_says_so(tmp_path):
    weak = hinge(500, 30).replace(LIMITS, LIMITS + "; float physics:breakForce = 1")
    result = report("probe", "joints", write(tmp_path, BOB, weak), status=1)
    assert any("since it has broken" in it["message"] for it in result["findings"])


def test_a_mimic_at_its_limit_is_named(tmp_path):
    lines = ["float physics:lowerLimit = -5; float physics:upperLimit = 5"]
    lines += ["rel newton:mimicJoint = </J>"]
    origin = [(0, 2, 0), (0, 0, 0)]
    follower = joint("Revolute", "K", None, "B", origin, *lines, schemas=["NewtonMimicAPI"])
    result, _ = failure(tmp_path, "saturation", hinge(500, 30, 20), ball("B", origin[0]), follower)
    assert_finding(
        result, "probe/saturated", "/K, which is at its limit", "scene.usda", '"J"', "/J"
    )


@pytest.mark.parametrize(
    ("prims", "path"),
    [
        ([hinge(500, 30, 4)], "J"),
        ([hinge(0, 0, 4)], "J"),
        ([hinge(), actuator(1, (0, 0, 0), control_range(-4, 4))], "Motor"),
    ],
)
def test_a_force_below_the_weight_saturates(tmp_path, prims, path):
    result, _ = failure(tmp_path, "saturation", *prims)
    assert_finding(result, "probe/saturated", "force, 4 N m", "scene.usda", f'"{path}"', f"/{path}")


def test_a_joint_that_is_stopped_names_what_stops_it(tmp_path):
    table = slab("Table", (0.5, 0, -0.35), (1, 1, 0.1))
    result, sweep = failure(tmp_path, "collision", hinge(500, 30, 20), table)
    assert sweep["colliders"] == ["/A", "/Table"]
    assert sweep["error"] == approx(math.pi / 3 - math.asin(0.25 / 0.5), abs=1e-3)
    assert_finding(result, "probe/collision", "/A collides with /Table", "scene.usda", '"J"', "/J")


def test_a_tendon_is_moved_as_far_as_its_control_reaches(tmp_path):
    servo = actuator(500, (0, -500, -30), control_range(-1, 9), target="T")
    (sweep,) = report("probe", "joints", write(tmp_path, BOB, hinge(), TENDON, servo))["sweeps"]
    assert (sweep["path"], sweep["low"], sweep["high"]) == ("/Motor", -1, approx(2 * math.pi / 3))


def test_each_axis_of_a_generic_joint_has_its_own_verdict(tmp_path):
    ranges = {"transX": (1, -1), "transY": (1, -1), "transZ": (1, -1), "rotX": (1, -1)}
    ranges |= {"rotY": (-40, 40), "rotZ": (-40, 40)}
    lines = [
        f"float limit:{k}:physics:low = {a}; float limit:{k}:physics:high = {b}"
        for k, (a, b) in ranges.items()
    ]
    schemas = [
        *(f"PhysicsLimitAPI:{it}" for it in ranges),
        "PhysicsDriveAPI:rotY",
        "PhysicsDriveAPI:rotZ",
    ]
    lines += [gains("rotY", 25, 5), gains("rotZ", 500, 30)]
    generic = joint("", "J", None, "A", [(0, 0, 0), (-0.5, 0, 0)], *lines, schemas=schemas)
    path = write(tmp_path, BOB, generic)
    sweeps = report("probe", "joints", path, status=1)["sweeps"]
    assert {it["axis"]: it["faults"] for it in sweeps} == {"rotY": ["follow"], "rotZ": []}
    lines = simstage("probe", "joints", path, status=1).stdout.splitlines()
    assert lines[0].startswith("FAIL") and lines[0].endswith("/J.rotY") and lines[-1] == "FAIL"


def test_there_is_no_verdict_without_a_driven_joint(tmp_path):
    site = prim("Sphere", "Nozzle", ["MjcSiteAPI"], at((0, 0, 0)))
    body = BOB.replace("\n}\n", f"\n{site}}}\n")
    thruster = actuator(1, (0, 0, 0), target="A/Nozzle")
    result = report("probe", "joints", write(tmp_path, body, hinge(), thruster), status=2)
    assert_finding(result, "probe/no-driven-joint", "no joint", "scene.usda", "#usda")
    assert_finding(result, "probe/not-tried", "sets no position", "scene.usda", "Motor", "/Motor")


def test_a_batch_counts_the_failures_of_each_robot(tmp_path):
    (tmp_path / "robots").mkdir()
    write(tmp_path / "robots", BOB, hinge(500, 30), name="sound.usda")
    write(tmp_path / "robots", BOB, hinge(500, 30, 4), name="weak.usda")
    simstage("batch", "probe", "joints", "robots", "-o", "out", cwd=tmp_path, status=1)
    rows = csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines())
    assert [float(it["saturation"]) for it in rows] == [0, 1]
