"""What the vendors say of joints, against closed forms."""

import math

import pytest
from harness import rules
from pytest import approx
from rotors import INERTIA, MASS, ORIGIN, body, command, drive_for, rotor, slider, warnings
from scenes import ball, gravity, joint, place, prim

G = 9.81
DEGREE = math.pi / 180
DRIVE = ["PhysicsDriveAPI:angular"]
ROOT = ["PhysicsArticulationRootAPI"]


def test_static_friction_holds_and_dynamic_friction_slows(tmp_path):
    friction = (
        "float physxJointAxis:angular:staticFrictionEffort = 1; "
        "float physxJointAxis:angular:dynamicFrictionEffort = 0.5"
    )
    result = drive_for(
        tmp_path,
        1,
        rotor("A", friction),
        rotor("B", friction),
        inputs=["A.force=0.9", "B.force=1.5"],
    )
    assert abs(result["q"]["A"]) < 1e-5
    assert result["v"]["B"] == approx((1.5 - 0.5) / INERTIA, rel=5e-3)


@pytest.mark.parametrize("cut", [0, 1])
def test_joint_friction_is_a_share_of_the_load(tmp_path, cut):
    # The slider bears the weight, and that weight's torque at 0.5 m.
    lines = (
        "float physxJoint:jointFriction = 0.1",
        f"uniform bool physics:excludeFromArticulation = {cut}",
    )
    scene = rotor("A", *lines, kind="Prismatic", axis="X", centre=(0, 0.5, 0))
    result = drive_for(tmp_path, 1, scene, inputs=["A.force=5"])
    acceleration = result["v"]["A"]
    torque = math.hypot(0.5 * MASS * G, 0.5 * MASS * acceleration)
    force = math.hypot(MASS * G, MASS * acceleration)
    assert MASS * acceleration == approx(5 - 0.1 * (force + torque), abs=0.03)


@pytest.mark.parametrize(
    "lines",
    [
        f"float newton:limitStiffness = {100 * DEGREE}; float newton:limitDamping = {10 * DEGREE}",
        (
            f"float physxLimit:angular:stiffness = {100 * DEGREE}; "
            f"float physxLimit:angular:damping = {10 * DEGREE}"
        ),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_soft_limit_yields_by_force_over_stiffness(tmp_path, lines, sign):
    limits = "float physics:lowerLimit = -10; float physics:upperLimit = 10"
    result = drive_for(tmp_path, 3, rotor("A", limits, lines), inputs=[f"A.force={5 * sign}"])
    assert result["q"]["A"] == approx(sign * (10 * DEGREE + 0.05), abs=1e-4)
    assert not warnings(result)


def test_an_undamped_soft_limit_gives_back_the_speed(tmp_path):
    lines = (
        "float physics:upperLimit = 10; "
        f"float newton:limitStiffness = {5000 * DEGREE}; "
        "float state:angular:physics:velocity = 90"
    )
    result = drive_for(tmp_path, 0.5, rotor("A", lines, schemas=["PhysicsJointStateAPI:angular"]))
    assert result["v"]["A"] == approx(-math.pi / 2, rel=0.01)


def test_physx_keeps_the_limits_of_an_articulation_hard(tmp_path):
    lines = "float physics:upperLimit = 10; float physxLimit:angular:damping = 0.1"
    result = drive_for(tmp_path, 2, rotor("A", lines, schemas=ROOT), inputs=["A.force=5"])
    assert result["q"]["A"] == approx(10 * DEGREE, abs=1e-5)
    assert not warnings(result)


def test_a_distance_joint_may_be_a_spring(tmp_path):
    spring = [
        f"float physxPhysicsDistanceJoint:spring{name}"
        for name in ("Stiffness = 100", "Damping = 20")
    ]
    rope = joint(
        "Distance",
        "Rope",
        None,
        "Bob",
        [ORIGIN, ORIGIN],
        "float physics:maxDistance = 1",
        "bool physxPhysicsDistanceJoint:springEnabled = 1",
        *spring,
    )
    result = drive_for(tmp_path, 3, ball("Bob", (0, 0, -0.9)), rope)
    assert place(result, "Bob")[2] == approx(-1 - G / 100, abs=1e-4)


@pytest.mark.parametrize("inertia", [0.5, 1e-5])
@pytest.mark.parametrize(
    ("envelope", "speed"),
    [
        ({"velocityDependentResistance": 2 * DEGREE}, (10 - 2) / 2),
        ({"maxActuatorVelocity": 5 / DEGREE, "speedEffortGradient": 0.5 / DEGREE}, 5 - 0.5 * 2),
        ({"maxActuatorVelocity": 5 / DEGREE}, 5),
    ],
)
def test_a_drive_keeps_to_its_envelope(tmp_path, inertia, envelope, speed):
    lines = [
        f"float physxDrivePerformanceEnvelope:angular:{key} = {value}"
        for key, value in envelope.items()
    ]
    lines += [
        "float drive:angular:physics:damping = 100; float drive:angular:physics:maxForce = 10",
        "float drive:angular:physics:targetVelocity = -1e4; float newton:friction = 2",
    ]
    result = drive_for(tmp_path, 3, rotor("A", *lines, schemas=DRIVE, inertia=inertia))
    assert result["v"]["A"] == approx(-speed, rel=1e-3)


def test_a_spring_rests_at_springref_in_the_scenes_unit_of_angle(tmp_path):
    scene = rotor(
        "A", "double mjc:stiffness = 50; double mjc:damping = 10; double mjc:springref = 0.5"
    )
    assert drive_for(tmp_path, 3, scene)["q"]["A"] == approx(0.5, abs=1e-6)
    settings = prim("PhysicsScene", "Scene", ["MjcSceneAPI"])
    assert drive_for(tmp_path, 3, settings, scene)["q"]["A"] == approx(0.5 * DEGREE, abs=1e-6)


def test_springdamper_is_a_time_constant_and_a_ratio(tmp_path):
    scene = rotor(
        "A",
        "double[] mjc:springdamper = [0.2, 1]; double mjc:springref = 1; double mjc:armature = 3",
    )
    assert drive_for(tmp_path, 0.3, scene)["q"]["A"] == approx(
        1 - (1 + 1.5) * math.exp(-1.5), abs=1e-3
    )


def test_positions_and_limits_count_from_the_reference(tmp_path):
    scene = slider(
        "A", "double mjc:ref = 2; float physics:lowerLimit = 1; float physics:upperLimit = 2.5"
    )
    result = drive_for(tmp_path, 2, scene, inputs=["A.force=5"])
    assert result["q"]["A"] == approx(2.5, abs=1e-5)
    assert place(result, "ABody")[0] == approx(0.5, abs=1e-5)


def test_newton_wins_where_vendors_disagree(tmp_path):
    lines = "float physxJoint:armature = 7; double mjc:armature = 7; float newton:armature = 1.5"
    result = drive_for(tmp_path, 1, rotor("A", lines), inputs=["A.force=1"])
    assert result["v"]["A"] == approx(0.5, rel=1e-6)
    assert rules(result) == ["physics/engines-disagree"]


def test_the_scenes_flags_switch_features_off(tmp_path):
    flags = [
        f"bool mjc:flag:{name} = 0"
        for name in ("gravity", "limit", "frictionloss", "spring", "damper")
    ]
    lines = (
        "double mjc:frictionloss = 9; "
        "double mjc:stiffness = 9; "
        "double mjc:damping = 9; "
        "float physics:upperLimit = 0.1"
    )
    result = drive_for(
        tmp_path,
        1,
        prim("PhysicsScene", "Scene", (), *flags),
        slider("A", lines, axis="Z"),
        inputs=["A.force=2"],
    )
    assert result["q"]["A"] == approx(0.5, rel=1e-6)


# ---- Couplings


def spinning_ball(spin, *lines):
    spin = tuple(it / DEGREE for it in spin)
    own = body("Ball", ORIGIN, f"vector3f physics:angularVelocity = {spin}")
    return own + joint("Spherical", "J", None, "Ball", [ORIGIN, ORIGIN], *lines)


@pytest.mark.parametrize("spin", [(6, 0, 0), (0, 6, 0), (3, 0, 5), (0.01, 4, 4)])
def test_a_balls_losses_are_the_same_about_any_axis_and_through_any_turn(tmp_path, spin):
    scene = spinning_ball(spin, "double mjc:damping = 0.1; double mjc:armature = 0.5")
    result = drive_for(tmp_path, 3, scene)
    kept = math.exp(-0.1 * 3 / (INERTIA + 0.5))
    assert result["bodies"]["/Ball"]["angular_velocity"] == approx(
        [kept * it for it in spin], abs=2e-3
    )


def test_a_balls_spring_swings_about_one_axis(tmp_path):
    result = drive_for(tmp_path, 1, spinning_ball((3, 0, 4), "double mjc:stiffness = 2"))
    assert result["bodies"]["/Ball"]["angular_velocity"] == approx(
        [3 * math.cos(2), 0, 4 * math.cos(2)], abs=2e-3
    )


@pytest.mark.parametrize("axis", "XYZ")
def test_one_axis_of_a_ball_can_be_driven_round_and_round(tmp_path, axis):
    port = f"J.rot{axis}:velocity"
    result = drive_for(tmp_path, 5, spinning_ball((0, 0, 0)), inputs=[f"{port}=3"], watch=[port])
    assert result["bodies"]["/Ball"]["angular_velocity"] == approx(
        [3 * (it == axis) for it in "XYZ"], abs=1e-6
    )
    assert result["watched"] == approx([3])


def mimic(leader, *lines):
    return [
        f"rel physxMimicJoint:rotX:referenceJoint = </{leader}>",
        *(f"float physxMimicJoint:rotX:{line}" for line in lines),
    ]


def test_a_compliant_mimic_swings_at_its_frequency(tmp_path):
    # Its error e obeys e'' + 2 zeta omega e' + omega^2 e = 0, for any two inertias.
    lines = mimic(
        "A", "gearing = -2", "offset = -10", "naturalFrequency = 20", "dampingRatio = 0.1"
    )
    result = drive_for(
        tmp_path,
        0.4,
        rotor("A", inertia=3),
        rotor("B", *lines, schemas=["PhysxMimicJointAPI:rotX"]),
    )
    rate = 20 * math.sqrt(0.99)
    error = -10 * DEGREE * math.exp(-0.8) * (math.cos(0.4 * rate) + 2 / rate * math.sin(0.4 * rate))
    assert result["q"]["B"] - 2 * result["q"]["A"] - 10 * DEGREE == approx(error, abs=1e-3)


def test_an_equality_of_joints_is_a_polynomial_about_the_references(tmp_path):
    servo = (
        "float drive:angular:physics:stiffness = 100; "
        "float drive:angular:physics:damping = 10; "
        "float drive:angular:physics:targetPosition = 40"
    )
    lines = (
        "rel mjc:target = </A>; double mjc:ref = 0.3",
        *(f"double mjc:coef{i} = {c}" for i, c in enumerate((0.1, 0.5, 1, -2, 0.5))),
    )
    scene = rotor("A", servo, "double mjc:ref = -0.2", schemas=DRIVE) + slider(
        "B", *lines, schemas=["MjcEqualityJointAPI"]
    )
    q = drive_for(tmp_path, 3, scene)["q"]
    y = q["A"] + 0.2
    assert y == approx(40 * DEGREE, abs=1e-4)
    assert q["B"] - 0.3 == approx(0.1 + 0.5 * y + y**2 - 2 * y**3 + 0.5 * y**4, abs=1e-5)


def test_a_mimic_follows_one_axis_of_a_spherical_joint(tmp_path):
    lines = (
        mimic("A", "gearing = -2"),
        'uniform token physxMimicJoint:rotX:referenceJointAxis = "rotY"',
    )
    scene = rotor("A", kind="Spherical", axis="X") + rotor(
        "B", *lines[0], lines[1], schemas=["PhysxMimicJointAPI:rotX"]
    )
    assert drive_for(tmp_path, 6, scene, inputs=["A.rotY:angle=-0.3"])["q"]["B"] == approx(
        -0.6, abs=1e-3
    )


@pytest.mark.parametrize("flipped", [False, True])
def test_gears_couple_the_spins_of_their_bodies(tmp_path, flipped):
    ends = ("B", None) if flipped else (None, "B")
    hinge = joint("Revolute", "HB", *ends, [ORIGIN, ORIGIN], 'uniform token physics:axis = "Z"')
    gear = prim(
        "PhysxPhysicsGearJoint",
        "Gear",
        (),
        "rel physics:body0 = </ABody>; rel physics:body1 = </B>",
        "rel physics:hinge0 = </A>; rel physics:hinge1 = </HB>; float physics:gearRatio = 2",
    )
    result = drive_for(
        tmp_path, 2, rotor("A"), body("B", ORIGIN), hinge, gear, inputs=["A.velocity=1"]
    )
    assert result["bodies"]["/B"]["angular_velocity"][2] == approx(-2, abs=1e-3)


@pytest.mark.parametrize("side", [1, -1])
def test_a_rack_goes_with_the_rim_of_its_pinion(tmp_path, side):
    rail = joint("Prismatic", "Rail", None, "Rack", [(0, 0.1 * side, 0), ORIGIN])
    teeth = prim(
        "PhysxPhysicsRackAndPinionJoint",
        "Teeth",
        (),
        (
            "rel physics:hinge = </A>; "
            "rel physics:prismatic = </Rail>; "
            f"float physics:ratio = {10 / DEGREE}"
        ),
    )
    result = drive_for(
        tmp_path,
        2,
        rotor("A"),
        body("Rack", (0, 0.1 * side, 0)),
        rail,
        teeth,
        inputs=["A.velocity=1"],
    )
    assert result["v"]["Rail"] == approx(-0.1 * side, abs=1e-4)


# ---- Stacked joints


def stack(*joints, turn=(0, 0, 0), position=ORIGIN, schemas=("MjcJointAPI",), base=()):
    """A ball on joints such as ("Revolute", "X"), which are /J0, /J1..."""
    bob = ball("Bob", position).replace("rotateXYZ = (0, 0, 0)", f"rotateXYZ = {turn}")
    return bob + "".join(
        joint(
            kind,
            f"J{i}",
            None,
            "Bob",
            [ORIGIN, ORIGIN],
            f'uniform token physics:axis = "{axis}"',
            *(() if i else base),
            schemas=[*schemas, *(ROOT if base and not i else ())],
        )
        for i, (kind, axis) in enumerate(joints)
    )


def test_stacked_joints_start_from_the_pose_in_the_order_of_their_prims(tmp_path):
    joints = (
        ("Prismatic", "X"),
        ("Prismatic", "Z"),
        ("Revolute", "Z"),
        ("Revolute", "Y"),
        ("Revolute", "X"),
    )
    result = drive_for(tmp_path, 0.5, stack(*joints, turn=(10, 20, 30), position=(1, 0, 2)))
    assert list(result["q"].values()) == approx(
        [1, 2 - G / 8, 30 * DEGREE, 20 * DEGREE, 10 * DEGREE], abs=1e-5
    )
    assert list(result["bodies"]) == ["/Bob"]
    assert not warnings(result)


def test_deleting_what_stacked_joints_carry_frees_what_they_hang_from(tmp_path):
    hinges = [
        joint("Revolute", axis, "Top", "Bob", [ORIGIN, ORIGIN], line, schemas=["MjcJointAPI"])
        for axis in "XY"
        for line in [f'uniform token physics:axis = "{axis}"']
    ]
    delete = command(0.5, "DeleteEntity", {"target": "/Bob"})
    result = drive_for(
        tmp_path, 1, body("Top", ORIGIN), body("Bob", ORIGIN), *hinges, options=delete
    )
    assert place(result, "Top")[2] == approx(-G / 2, abs=1e-3)


def test_stacked_hinges_go_through_gimbal_lock(tmp_path):
    scene = stack(("Revolute", "Z"), ("Revolute", "Y"), ("Revolute", "X"))
    result = drive_for(tmp_path, 1, gravity(0), scene, inputs=["J1.force=0.032"])
    assert result["bodies"]["/Bob"]["angular_velocity"] == approx([0, 8, 0], abs=0.01)


def test_stacked_hinges_lock_and_say_so_unless_the_scene_says_which_is_meant(tmp_path):
    hinges = ("Revolute", "Z"), ("Revolute", "Y")
    unsaid = drive_for(tmp_path, 0.2, stack(*hinges, schemas=()), inputs=["J1.force=1"])
    assert abs(unsaid["q"]["J1"]) < 1e-3
    assert [it["rule"] for it in warnings(unsaid)] == ["physics/stacked-joints"]

    said = stack(*hinges, schemas=(), base=["uniform bool newton:jointsAddMobility = 0"])
    assert not warnings(drive_for(tmp_path, 0.2, said))
    assert not warnings(drive_for(tmp_path, 0.2, stack(hinges[0], hinges[0], schemas=())))
