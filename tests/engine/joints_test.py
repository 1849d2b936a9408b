"""Free motion, joints and drives against closed forms."""

import math

import pytest
from harness import rules
from pytest import approx
from scenes import at, ball, box, gravity, joint, place, prim, rotate, run, speed

G = 9.81
ORIGIN = (0, 0, 0)
AXES = ["transX", "transY", "transZ", "rotX", "rotY", "rotZ"]
ABOUT_Y = 'uniform token physics:axis = "Y"'
ALONG_Z = 'uniform token physics:axis = "Z"'

# The same joint as part of a tree, and as a constraint between free bodies.
both_ways = pytest.mark.parametrize(
    "cut", [f"uniform bool physics:excludeFromArticulation = {flag}" for flag in (0, 1)]
)


def generic(name, first, second, anchors, limits, *lines, drives=()):
    """A generic joint, locked on every axis that `limits` does not name; None frees one."""
    ranges = {axis: limits.get(axis, (1, -1)) for axis in AXES}
    limited = [axis for axis in AXES if ranges[axis]]
    values = [
        f"float limit:{axis}:physics:{end} = {value}"
        for axis in limited
        for end, value in zip(("low", "high"), ranges[axis], strict=True)
    ]
    schemas = [f"PhysicsLimitAPI:{a}" for a in limited] + [f"PhysicsDriveAPI:{a}" for a in drives]
    return joint("", name, first, second, anchors, *values, *lines, schemas=schemas)


def drive(axis, **values):
    return "; ".join(f"float drive:{axis}:physics:{key} = {v}" for key, v in values.items())


def energy(result):
    """Of balls, whose inertia is the same about every axis."""
    return sum(
        it["mass"] * (G * it["position"][2] + math.hypot(*it["velocity"]) ** 2 / 2)
        + it["inertia"][0] * math.hypot(*it["angular_velocity"]) ** 2 / 2
        for it in result["bodies"].values()
    )


def test_free_fall_is_exact_even_with_a_short_last_step(tmp_path):
    result = run(tmp_path, 1.00037, ball("Ball", ORIGIN))
    assert result["time"] == 1.00037
    assert place(result, "Ball")[2] == approx(-G * 1.00037**2 / 2, rel=1e-9)
    assert speed(result, "Ball") == approx(G * 1.00037, rel=1e-9)


def test_a_tumbling_box_keeps_its_angular_momentum(tmp_path):
    spin = "vector3f physics:angularVelocity = (20, 400, 20)"
    body = run(tmp_path, 10, gravity(0), box("Box", ORIGIN, (0.3, 0.2, 0.1), spin))["bodies"][
        "/Box"
    ]
    w, x, y, z = body["orientation"]
    local = rotate((w, -x, -y, -z), body["angular_velocity"])
    moments = [0.05 / 12, 0.1 / 12, 0.13 / 12]
    momentum = rotate((w, x, y, z), [i * v for i, v in zip(moments, local, strict=True)])
    start = [i * math.radians(v) for i, v in zip(moments, (20, 400, 20), strict=True)]
    assert momentum == approx(start, abs=2e-3 * start[1])


@both_ways
def test_a_double_pendulum_keeps_its_energy(tmp_path, cut):
    links = ball("A", (0.5, 0, 0)), ball("B", (1, 0, 0))
    top = joint("Revolute", "Top", None, "A", [ORIGIN, (-0.5, 0, 0)], ABOUT_Y, cut)
    knee = joint("Spherical", "Knee", "B", "A", [(-0.5, 0, 0), ORIGIN], cut)
    result = run(tmp_path, 5, *links, top, knee)
    assert abs(energy(result)) < 0.01 * 1.5 * G
    assert all(it["gap"] < 1e-5 for it in result["joints"].values())


@both_ways
def test_an_undamped_spring_keeps_its_period_and_swing(tmp_path, cut):
    spring = drive("linear", stiffness=4 * math.pi**2)
    rail = joint(
        "Prismatic", "Rail", None, "A", [], ALONG_Z, spring, cut, schemas=["PhysicsDriveAPI:linear"]
    )
    result = run(tmp_path, 5.25, gravity(0), ball("A", (0, 0, 0.1)), rail)
    assert result["joints"]["/Rail"]["position"] == approx(0, abs=1e-4)
    assert result["joints"]["/Rail"]["velocity"] == approx(-0.2 * math.pi, rel=2e-3)


@both_ways
def test_an_acceleration_drive_feels_the_whole_arm(tmp_path, cut):
    gains = drive("angular", stiffness=math.radians(400), damping=math.radians(40))
    kind = 'uniform token drive:angular:physics:type = "acceleration"'
    anchors = [ORIGIN, (-0.5, 0, 0)]
    hinge = joint(
        "Revolute",
        "J",
        None,
        "A",
        anchors,
        ABOUT_Y,
        gains,
        kind,
        cut,
        schemas=["PhysicsDriveAPI:angular"],
    )
    angle = run(tmp_path, 2, ball("A", (0.5, 0, 0), mass=7), hinge)["joints"]["/J"]["position"]
    assert 400 * angle * (0.25 + 0.004) == approx(G * 0.5 * math.cos(angle), rel=1e-3)


@both_ways
@pytest.mark.parametrize("swapped", [False, True])
def test_a_generic_joint_mixes_locked_limited_free_and_driven_axes(tmp_path, cut, swapped):
    limits = {"transX": None, "transZ": (-0.2, 0.2), "rotX": None, "rotY": (-25, 25)}
    gains = [
        drive("transX", stiffness=400, damping=40, targetPosition=0.3),
        drive("rotX", stiffness=1, damping=0.1, targetPosition=70),
        drive("rotY", stiffness=1, damping=0.1, targetPosition=60),
    ]
    ends = ("A", None) if swapped else (None, "A")
    made = generic("J", *ends, [], limits, cut, *gains, drives=["transX", "rotX", "rotY"])
    push = 0 if swapped else G
    body = run(tmp_path, 2, gravity(push), ball("A", ORIGIN), made)["bodies"]["/A"]
    w, x, y, z = body["orientation"]
    turn = (w, -x, -y, -z) if swapped else (w, x, y, z)
    lean, twist = math.radians(25), math.radians(70)
    assert rotate(turn, (1, 0, 0)) == approx([math.cos(lean), 0, -math.sin(lean)], abs=1e-3)
    assert rotate(turn, (0, 1, 0))[1] == approx(math.cos(twist), abs=1e-3)
    if swapped:
        assert rotate(turn, body["position"])[:2] == approx([-0.3, 0], abs=1e-3)
    else:
        assert body["position"] == approx([0.3, 0, -0.2], abs=1e-4)


@pytest.mark.parametrize(("axis", "lean"), [("X", 50), ("Z", 20)])
def test_each_cone_angle_limits_its_own_direction(tmp_path, axis, lean):
    # Gravity pulls along -z from X, which is the last axis; and along x from Z, the next.
    arm = (0.5, 0, 0) if axis == "X" else (0, 0, 0.5)
    pull = (0, 0, -1) if axis == "X" else (1, 0, 0)
    scene = prim("PhysicsScene", "S", (), f"vector3f physics:gravityDirection = {pull}")
    cone = "float physics:coneAngle0Limit = 20; float physics:coneAngle1Limit = 50"
    anchors = [ORIGIN, [-v for v in arm]]
    made = joint(
        "Spherical", "J", None, "A", anchors, f'uniform token physics:axis = "{axis}"', cone
    )
    fallen = place(run(tmp_path, 1, scene, ball("A", arm), made), "A")
    along = sum(p * d for p, d in zip(fallen, pull, strict=True))
    assert along == approx(0.5 * math.sin(math.radians(lean)), abs=1e-4)


def test_distance_joints_are_struts_and_springs(tmp_path):
    strut = joint("Distance", "Strut", None, "A", [], "float physics:minDistance = 0.5")
    gains = drive("linear", stiffness=100, damping=20, targetPosition=1)
    anchors = [(5, 0, 0), ORIGIN]
    spring = joint(
        "Distance", "Spring", None, "B", anchors, gains, schemas=["PhysicsDriveAPI:linear"]
    )
    result = run(tmp_path, 2, ball("A", (0, 0, 1)), ball("B", (5, 0, -0.5)), strut, spring)
    assert place(result, "A")[2] == approx(0.5, abs=1e-5)
    assert result["joints"]["/Spring"]["position"] == approx(1 + G / 100, abs=1e-5)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 1, 0, 2), (1, 2, 3, 0)])
def test_a_slider_crank_closes_whichever_joint_is_cut(tmp_path, order):
    motor = [ABOUT_Y, drive("angular", damping=100, targetVelocity=100)]
    joints = [
        joint(
            "Revolute",
            "J0",
            None,
            "Crank",
            [ORIGIN, (-0.2, 0, 0)],
            *motor,
            schemas=["PhysicsDriveAPI:angular"],
        ),
        joint("Spherical", "J1", "Crank", "Rod", [ORIGIN, (-0.3, 0, 0)]),
        joint("Revolute", "J2", "Ram", "Rod", [ORIGIN, (0.3, 0, 0)], ABOUT_Y),
        joint("Prismatic", "J3", None, "Ram", []),
    ]
    parts = [
        ball(n, (x, 0, 0), radius=0.02) for n, x in [("Crank", 0.2), ("Rod", 0.5), ("Ram", 0.8)]
    ]
    result = run(tmp_path, 1, *parts, *(joints[i] for i in order))
    angle = result["joints"]["/J0"]["position"]
    reach = 0.2 * math.cos(angle) + math.sqrt(0.36 - (0.2 * math.sin(angle)) ** 2)
    assert angle == approx(math.radians(100), abs=0.01)
    assert place(result, "Ram") == approx([reach, 0, 0], abs=1e-5)
    assert [(it["rule"], it["path"]) for it in result["findings"]] == [
        ("physics/loop-cut", f"/J{order[-1]}")
    ]


@pytest.mark.parametrize(("share", "breaks"), [(0.98, True), (1.02, False)])
def test_break_torque(tmp_path, share, breaks):
    strength = f"float physics:breakTorque = {share * G * 0.5}"
    weld = joint("Fixed", "J", None, "A", [ORIGIN, (-0.5, 0, 0)], strength)
    result = run(tmp_path, 0.5, ball("A", (0.5, 0, 0)), weld)
    assert result["joints"]["/J"]["broken"] == breaks == (place(result, "A")[2] < -1)


@pytest.mark.parametrize(
    ("flag", "height"), [("collisionEnabled = 1", 0.2), ("collisionEnabled = 0", -1)]
)
def test_jointed_bodies_collide_only_when_asked(tmp_path, flag, height):
    rail = joint(
        "Prismatic",
        "J",
        "A",
        "B",
        [],
        ALONG_Z,
        "float physics:lowerLimit = -1",
        f"bool physics:{flag}",
    )
    scene = ball("A", ORIGIN), ball("B", (0, 0, 0.5)), joint("Fixed", "Base", None, "A", []), rail
    assert place(run(tmp_path, 1, *scene), "B")[2] == approx(height, abs=1e-4)


@pytest.mark.parametrize("enabled", [0, 1])
def test_welded_bodies_report_contact_only_when_asked(tmp_path, enabled):
    weld = joint(
        "Fixed", "J", "A", "B", [(0.15, 0, 0), ORIGIN], f"bool physics:collisionEnabled = {enabled}"
    )
    scene = ball("A", ORIGIN, schemas=["PhysxContactReportAPI"]), ball("B", (0.15, 0, 0)), weld
    assert len(run(tmp_path, 0.1, *scene)["events"]) == enabled


def test_a_disabled_joint_holds_nothing(tmp_path):
    weld = joint("Fixed", "J", None, "A", [], "bool physics:jointEnabled = false")
    assert place(run(tmp_path, 1, ball("A", ORIGIN), weld), "A")[2] == approx(-G / 2)


@both_ways
def test_joint_state_armature_and_damping(tmp_path, cut):
    lines = [
        "float state:angular:physics:position = 400; float state:angular:physics:velocity = 90",
        "float physxJoint:armature = 0.096",
        f"float physxJointAxis:angular:viscousFrictionCoefficient = {math.radians(0.1)}",
    ]
    hinge = joint(
        "Revolute", "J", None, "A", [], cut, *lines, schemas=["PhysicsJointStateAPI:angular"]
    )
    state = run(tmp_path, 1, ball("A", ORIGIN), hinge)["joints"]["/J"]
    assert state["velocity"] == approx(math.pi / 2 / math.e, rel=2e-3)
    assert state["position"] == approx(math.radians(400 + 90 * (1 - 1 / math.e)), abs=2e-3)


def test_joint_friction_and_greatest_speed(tmp_path):
    rough = joint(
        "Prismatic",
        "J",
        None,
        "A",
        [],
        ALONG_Z,
        "float physxJointAxis:linear:dynamicFrictionEffort = 4",
    )
    slow = joint(
        "Prismatic", "K", None, "B", [(1, 0, 0)], ALONG_Z, "float physxJoint:maxJointVelocity = 2"
    )
    result = run(tmp_path, 1, ball("A", ORIGIN), ball("B", (1, 0, 0)), rough, slow)
    assert (speed(result, "A"), speed(result, "B")) == approx((G - 4, 2), rel=1e-4)


def test_body_damping_and_disabled_gravity(tmp_path):
    lines = [
        "vector3f physics:velocity = (1, 0, 0); vector3f physics:angularVelocity = (0, 0, 90)",
        "float physxRigidBody:linearDamping = 2; float physxRigidBody:angularDamping = 1",
        "bool physxRigidBody:disableGravity = true",
    ]
    body = run(tmp_path, 1, ball("A", ORIGIN, *lines))["bodies"]["/A"]
    assert body["velocity"] == approx([math.exp(-2), 0, 0], abs=1e-5)
    assert body["angular_velocity"][2] == approx(math.pi / 2 / math.e, rel=1e-4)


def test_gears_racks_and_mimics_follow_and_pass_on_their_load(tmp_path):
    mimic = [
        "rel physxMimicJoint:rotX:referenceJoint = </J0>",
        "float physxMimicJoint:rotX:gearing = 0.5; float physxMimicJoint:rotX:offset = 10",
    ]
    gear = "rel physics:hinge0 = </J0>; rel physics:hinge1 = </J1>; float physics:gearRatio = 3"
    rack = "rel physics:hinge = </J0>; rel physics:prismatic = </J3>; float physics:ratio = 90"
    gains = drive("angular", stiffness=1, damping=0.2)
    scene = [
        *(ball(f"B{i}", (i, 0, 0)) for i in range(4)),
        joint("Revolute", "J0", None, "B0", [], gains, schemas=["PhysicsDriveAPI:angular"]),
        joint("Revolute", "J1", None, "B1", [(1, 0, 0)]),
        joint(
            "Revolute", "J2", None, "B2", [(2, 0, 0)], *mimic, schemas=["PhysxMimicJointAPI:rotX"]
        ),
        joint("Prismatic", "J3", None, "B3", [(3, 0, 0)], ALONG_Z),
        prim("PhysxPhysicsGearJoint", "Gear", (), gear),
        prim("PhysxPhysicsRackAndPinionJoint", "Rack", (), rack),
    ]
    result = run(tmp_path, 3, *scene)
    found = [result["joints"][f"/J{i}"]["position"] for i in range(4)]
    angle = math.radians(-G / (math.pi / 2))
    assert found == approx(
        [angle, -3 * angle, -angle / 2 - math.radians(10), angle / (math.pi / 2)], abs=1e-4
    )
    assert rules(result) == []


def test_a_kinematic_turntable_carries_a_joint_through_many_turns(tmp_path):
    spin = (
        "float xformOp:rotateZ.timeSamples = {0: 0, 48: 720};"
        ' uniform token[] xformOpOrder = ["xformOp:rotateZ"]'
    )
    table = prim(
        "Xform", "Table", ["PhysicsRigidBodyAPI"], "bool physics:kinematicEnabled = true", spin
    )
    weld = joint("Fixed", "J", "Table", "A", [(1, 0, 0), ORIGIN])
    result = run(tmp_path, 1.25, table, ball("A", (1, 0, 0)), weld)
    assert place(result, "A") == approx([0, 1, 0], abs=1e-4)
    assert speed(result, "A") == approx(2 * math.pi, rel=1e-3)


def test_a_drive_follows_an_animated_target(tmp_path):
    target = "float drive:linear:physics:targetPosition.timeSamples = {0: 0, 24: 0.4, 48: 0}"
    gains = drive("linear", stiffness=1e7, damping=1e3)
    rail = joint("Prismatic", "J", None, "A", [], target, gains, schemas=["PhysicsDriveAPI:linear"])
    assert place(run(tmp_path, 1.5, ball("A", ORIGIN), rail), "A")[0] == approx(0.2, abs=1e-3)


def test_a_mirrored_mechanism_moves_as_its_mirror_image(tmp_path):
    def end(mirror):
        slide = drive("linear", stiffness=500, damping=50, targetPosition=0.4)
        swing = drive("angular", stiffness=5, damping=1, targetPosition=30)
        inside = [
            ball("Base", ORIGIN, "bool physics:kinematicEnabled = true"),
            ball("A", (1, 0, 0)),
            ball("B", (1, 1, 0)),
            joint(
                "Prismatic",
                "J",
                "M/Base",
                "M/A",
                [(1, 0, 0)],
                slide,
                schemas=["PhysicsDriveAPI:linear"],
            ),
            joint(
                "Revolute",
                "K",
                "M/A",
                "M/B",
                [ORIGIN, (0, -1, 0)],
                ALONG_Z,
                swing,
                schemas=["PhysicsDriveAPI:angular"],
            ),
        ]
        return place(
            run(tmp_path, 3, prim("Xform", "M", (), at(ORIGIN, (mirror, 1, 1)), *inside)), "M/B"
        )

    assert end(1) == approx([0.9, math.sqrt(0.75), 0], abs=1e-3)
    assert end(-1) == approx([-0.9, math.sqrt(0.75), 0], abs=1e-3)


def chain(count, length, link_joint):
    """Light links along x, the first held at the origin."""
    for i in range(count):
        yield ball(f"L{i}", ((i + 0.5) * length, 0, 0), radius=length / 3, mass=1e-4)
        anchors = [(length / 2 if i else 0, 0, 0), (-length / 2, 0, 0)]
        yield link_joint(f"J{i}", f"L{i - 1}" if i else None, f"L{i}", anchors)


def test_a_cantilever_of_200_links_sags_as_its_springs_say(tmp_path):
    count, length, stiffness = 200, 0.005, 400

    def sprung(*ends):
        gains = [
            drive(a, stiffness=math.radians(stiffness), damping=math.radians(stiffness) / 20)
            for a in AXES[3:]
        ]
        return generic(*ends, dict.fromkeys(AXES[3:]), *gains, drives=AXES[3:])

    tip = place(run(tmp_path, 0.5, *chain(count, length, sprung)), f"L{count - 1}")
    moments = [(n * n / 2) * length * 1e-4 * G for n in range(1, count + 1)]
    sag = sum(m / stiffness * (n + 0.5) * length for n, m in enumerate(moments))
    assert -tip[2] == approx(sag, rel=5e-3)


def test_a_light_rope_holds_a_weight_ten_thousand_times_a_link(tmp_path):
    along = prim("PhysicsScene", "S", (), "vector3f physics:gravityDirection = (1, 0, 0)")
    weight = ball("W", (0.6, 0, 0), "vector3f physics:velocity = (0, 0.5, 0)", radius=0.002)
    hook = joint("Spherical", "Hook", "L59", "W", [(0.005, 0, 0), ORIGIN])
    rope = chain(60, 0.01, lambda *ends: joint("Spherical", *ends))
    result = run(tmp_path, math.pi * math.sqrt(0.6 / G) / 2, along, *rope, weight, hook)
    assert max(it["gap"] for it in result["joints"].values()) < 1e-6
    assert place(result, "W")[0] == approx(0.6 - 0.25 / (2 * G), abs=1e-3)


def test_a_runaway_names_its_body_and_time(tmp_path):
    gains = drive("linear", damping=1, targetVelocity=1e12)
    rail = joint("Prismatic", "J", None, "A", [], gains, schemas=["PhysicsDriveAPI:linear"])
    result = run(tmp_path, 1, ball("Calm", (0, 5, 0)), ball("A", ORIGIN), rail, status=1)
    (finding,) = result["findings"]
    assert (finding["rule"], finding["path"]) == ("engine/diverged", "/A") and finding["line"]
    assert f"at {result['time']:g} s" in finding["message"]
