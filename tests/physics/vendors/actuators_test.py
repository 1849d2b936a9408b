"""Actuators, tendons and keyframes, against closed forms."""

import json
import math

import pytest
from pytest import approx
from rotors import INERTIA, MASS, ORIGIN, body, command, drive_for, rotor, site, slider, warnings
from scenes import gravity, joint, place, prim

G = 9.81
DEGREE = math.pi / 180
DELAY, LOOKUP = "NewtonActuatorDelayAPI", "NewtonPositionBasedClampingAPI"


def mjc(kind, name, *lines, **values):
    """Keywords are attributes of `mjc:`, with _ for a colon."""
    types = {str: "uniform token", list: "uniform double[]"}
    own = [
        f"{types.get(type(it), 'uniform double')} mjc:{key.replace('_', ':')} = {json.dumps(it)}"
        for key, it in values.items()
    ]
    return prim(kind, name, (), *lines, *own)


def actuator(name, target, **values):
    return mjc("MjcActuator", name, f"rel mjc:target = </{target}>", **values)


def servo(name, target, kp, kv, **values):
    return actuator(name, target, biasType="affine", gainPrm=[kp], biasPrm=[0, -kp, kv], **values)


def newton(target, schemas=(), **values):
    lines = [
        f"float{'[]' * isinstance(value, list)} newton:{key} = {value}"
        for key, value in values.items()
    ]
    return prim(
        "NewtonActuator",
        "M",
        ["NewtonPDControlAPI", *schemas],
        f"rel newton:targets = </{target}>",
        *lines,
    )


@pytest.mark.parametrize("kind", ["filter", "filterexact"])
def test_a_filter_delays_the_force(tmp_path, kind):
    scene = rotor("A") + actuator("M", "A", dynType=kind, dynPrm=[0.25], gear=[3])
    result = drive_for(tmp_path, 1, scene, inputs=["M.ctrl=2"], watch=["M.activation", "M.length"])
    assert result["v"]["A"] == approx(6 * (1 - 0.25 * (1 - math.exp(-4))) / INERTIA, rel=1e-4)
    assert result["watched"] == approx([2 * (1 - math.exp(-4)), 3 * result["q"]["A"]], rel=1e-9)


def test_an_integrator_stops_at_its_range_and_goes_on_against_friction(tmp_path):
    scene = rotor("A", "float newton:friction = 1") + actuator(
        "M", "A", dynType="integrator", actRange_min=0, actRange_max=2
    )
    assert drive_for(tmp_path, 3, scene, inputs=["M.ctrl=1"])["v"]["A"] == approx(
        1.5 / INERTIA, rel=1e-3
    )


def test_a_force_range_need_not_be_symmetric(tmp_path):
    scene = rotor("A") + servo("M", "A", 1e4, -10, forceRange_min=-1, forceRange_max=3)
    assert drive_for(tmp_path, 1, scene, inputs=["M.ctrl=100"])["v"]["A"] == approx(3 / INERTIA)
    assert drive_for(tmp_path, 1, scene, inputs=["M.ctrl=-100"])["v"]["A"] == approx(-1 / INERTIA)


def test_a_joint_bounds_the_sum_of_its_actuators(tmp_path):
    scene = rotor("A", "double mjc:actuatorfrcrange:min = -1; double mjc:actuatorfrcrange:max = 2")
    scene += actuator("M", "A") + actuator("N", "A", gear=[-2])
    assert drive_for(tmp_path, 1, scene, inputs=["M.ctrl=1.5", "N.ctrl=-1"])["v"]["A"] == approx(
        2 / INERTIA, rel=5e-3
    )


def test_two_stiff_servos_never_exceed_their_joints_range(tmp_path):
    scene = rotor("A", "double mjc:actuatorfrcrange:min = -1; double mjc:actuatorfrcrange:max = 1")
    scene += servo("M", "A", 100, -5) + servo("N", "A", 50, 0, gear=[2])
    inputs, watch = ["M.ctrl=3", "N.ctrl=-1"], ["M.force", "N.force"]
    early = drive_for(tmp_path, 0.1, scene, inputs=inputs, watch=watch)
    assert early["v"]["A"] == approx(0.1 / INERTIA, rel=1e-6)
    assert early["watched"] == approx([300 - 1 - 1, -51], rel=2e-3)

    # At rest 100 (3 - q) + 2 × 50 (-1 - 2 q) = 0.
    late = drive_for(tmp_path, 60, scene, inputs=inputs, watch=watch)
    assert late["q"]["A"] == approx(2 / 3, abs=1e-3)


def test_an_affine_gain_makes_a_damper(tmp_path):
    scene = rotor("A") + actuator("M", "A", gainType="affine", gainPrm=[0, 0, -1])
    result = drive_for(tmp_path, 1, scene, inputs=["M.ctrl=0.5", "A.force=1"])
    assert result["v"]["A"] == approx(2 * (1 - math.exp(-1)), rel=1e-4)


def test_a_stiff_servo_on_a_light_rotor_is_stable_and_inherits_its_range(tmp_path):
    scene = rotor("A", "float physics:lowerLimit = 0; float physics:upperLimit = 90", inertia=1e-7)
    result = drive_for(
        tmp_path, 1, scene, servo("M", "A", 1e4, -10, inheritRange=0.5), inputs=["M.ctrl=9"]
    )
    assert result["q"]["A"] == approx(67.5 * DEGREE, abs=1e-6)


def test_a_bias_above_zero_is_a_damping_ratio(tmp_path):
    # The joint moves 0.5 + 2 * 0.5^2 + 1 = 2 kg m2, so the servo is critically damped at 10 rad/s.
    scene = rotor("A", "double mjc:armature = 1", centre=(0.5, 0, 0)) + servo("M", "A", 200, 1)
    assert drive_for(tmp_path, 0.2, scene, inputs=["M.ctrl=1"])["q"]["A"] == approx(
        1 - 3 * math.exp(-2), abs=1e-3
    )


def test_a_thruster_pushes_and_turns_at_its_site(tmp_path):
    scene = body("Drone", ORIGIN, site("Rotor", (0, 0, 0.1))) + actuator(
        "M", "Drone/Rotor", gear=[0, 0, 1, 0, 0, 0.01]
    )
    drone = drive_for(tmp_path, 1, scene, inputs=["M.ctrl=30"])["bodies"]["/Drone"]
    assert drone["velocity"] == approx([0, 0, 30 / MASS - G], abs=1e-6)
    assert drone["angular_velocity"] == approx([0, 0, 0.3 / INERTIA], abs=1e-6)


def test_an_actuator_works_in_the_stages_own_units(tmp_path):
    # 500 g cm/s2 on 2 g.
    head = 'upAxis = "Z"; metersPerUnit = 0.01; kilogramsPerUnit = 0.001'
    result = drive_for(
        tmp_path, 1, slider("A"), actuator("M", "A", gear=[5]), inputs=["M.ctrl=100"], head=head
    )
    assert result["v"]["A"] == approx(2.5)


@pytest.mark.parametrize(
    ("scene", "word"),
    [
        (actuator("M", "A", gainType="muscle"), "muscle"),
        (actuator("M", "ABody"), "adhesion"),
        (actuator("M", "A", ctrlRange_min=1, ctrlRange_max=-1), "ctrlRange"),
        (newton("A", ["NewtonNeuralControlAPI"]), "Neural"),
        (newton("ABody"), "names no revolute"),
        (newton("A", [LOOKUP], lookupPositions=[1, 0], lookupEfforts=[1, 1]), "ascend"),
        (newton("A", [DELAY], delaySteps=-1), "delay is negative"),
        (newton("A", ki=1), "only with NewtonPIDControlAPI"),
        (newton("A", ["NewtonPIDControlAPI"]), "exactly one"),
        (actuator("M", "A", biasPrm=[0, -5]), "-5 in mjc:biasPrm has no effect"),
        (actuator("M", "A", gainPrm=[1, 0, 2]), "2 in mjc:gainPrm has no effect"),
        (actuator("M", "A", gear=[0, 1]), "does nothing"),
        (actuator("M", "A", actRange_min=0, actRange_max=1), "no mjc:dynType"),
        (actuator("M", "A", dynType="filter", dynPrm=[-1]), "time constant"),
        (
            body("B", ORIGIN) + joint("Fixed", "J", None, "B", [ORIGIN] * 2) + actuator("M", "J"),
            "fixed joint",
        ),
        (rotor("B", "bool physics:jointEnabled = 0") + actuator("M", "B"), "disabled"),
        (mjc("MjcTendon", "T", "rel mjc:path = </A>"), "fixed"),
        (mjc("MjcTendon", "T", "rel mjc:path = </A>", type="fixed", path_indices=[3]), "only 1"),
        (mjc("MjcTendon", "T", "rel mjc:path = </A>", path_divisors=[0]), "divisors"),
        (
            rotor("B", "float physics:lowerLimit = 0; float physics:upperLimit = 0")
            + mjc("MjcKeyframe", "K", qpos=[0, 0.5]),
            "/B 0.5 rad beyond",
        ),
        (mjc("MjcKeyframe", "K", qpos=[1, 2]), "needs 1"),
    ],
)
def test_what_is_left_out_is_one_warning_with_its_cause(tmp_path, scene, word):
    [finding] = warnings(drive_for(tmp_path, 0.01, rotor("A"), scene))
    assert word in finding["message"]


# ---- Newton's actuators


def test_pd_control_has_a_bias_and_a_feedforward(tmp_path):
    scene = slider("A", axis="Z") + newton("A", kp=500, kd=60, constEffort=5)
    result = drive_for(tmp_path, 3, scene, inputs=["M.ctrl=0.2", "M.feedforward=3"])
    assert result["q"]["A"] == approx(0.2 + (8 - MASS * G) / 500, abs=1e-6)


@pytest.mark.parametrize(("limit", "sag"), [(10, 0), (0.005, (MASS * G - 10) / 500)])
def test_an_integral_takes_out_the_sag_up_to_its_limit(tmp_path, limit, sag):
    scene = slider("A", axis="Z") + newton("A", kp=500, kd=60, ki=2000, integralMax=limit)
    assert drive_for(tmp_path, 5, scene, inputs=["M.ctrl=0.2"])["q"]["A"] == approx(
        0.2 - sag, abs=1e-5
    )


def test_a_dc_motor_nears_its_no_load_speed(tmp_path):
    motor = newton("A", kd=1e4, saturationEffort=5, velocityLimit=10)
    assert drive_for(tmp_path, 1, rotor("A"), motor, inputs=["M.ctrl=99"])["v"]["A"] == approx(
        10 * (1 - math.exp(-1)), rel=1e-4
    )
    assert drive_for(tmp_path, 1, rotor("A", inertia=1e-6), motor, inputs=["M.ctrl=-99"])["v"][
        "A"
    ] == approx(-10, rel=1e-6)


def test_effort_is_clamped_by_a_constant_and_by_position(tmp_path):
    assert drive_for(
        tmp_path, 1, rotor("A"), newton("A", kp=100, maxEffort=2), inputs=["M.ctrl=9"]
    )["v"]["A"] == approx(2 / INERTIA)

    # Against a spring of 10, the table's 4 - 2 q holds at q = 1/3.
    scene = rotor("A", "double mjc:stiffness = 10; double mjc:damping = 5") + newton(
        "A", kp=100, lookupPositions=[0, 1], lookupEfforts=[4, 2]
    )
    assert drive_for(tmp_path, 5, scene, inputs=["M.ctrl=9"])["q"]["A"] == approx(1 / 3, abs=1e-5)


@pytest.mark.parametrize("meanwhile", [[], command(0.51, "DeleteEntity", {"target": "/Other"})])
def test_a_command_is_delayed_by_newtons_steps(tmp_path, meanwhile):
    settings = prim("PhysicsScene", "Scene", (), "int newton:timeStepsPerSecond = 200")
    scene = rotor("A") + newton("A", [DELAY], delaySteps=7) + body("Other", (5, 0, 0))
    later = command(0.5, "SetPort", {"api_id": "/M", "name": "feedforward", "value": 1})
    result = drive_for(tmp_path, 1, settings, scene, options=later + meanwhile)
    assert result["v"]["A"] == approx((0.5 - 0.035) / INERTIA, abs=2e-3)


# ---- Tendons


def fixed(**values):
    return (
        rotor("A")
        + rotor("B")
        + mjc(
            "MjcTendon",
            "T",
            "rel mjc:path = [</A>, </B>]",
            type="fixed",
            path_coef=[1, -2],
            **values,
        )
    )


def test_a_fixed_tendon_has_armature_friction_and_limits(tmp_path):
    # The length l obeys l'' = 2 f + 10 F, for the torque f on A and the tendon's force F.
    rate = drive_for(
        tmp_path,
        1,
        fixed(armature=0.1, frictionloss=0.05),
        inputs=["A.force=1"],
        watch=["T.velocity"],
    )["watched"]
    assert rate == approx([(2 - 0.5) / 2], rel=1e-3)
    held = drive_for(
        tmp_path,
        1,
        fixed(range_min=-1, range_max=0.1),
        inputs=["A.force=1"],
        watch=["T.length", "T.force"],
    )["watched"]
    assert held == approx([0.1, -0.2], abs=1e-5)


def test_a_tendons_spring_keeps_its_swing(tmp_path):
    result = drive_for(tmp_path, 1, fixed(stiffness=250, springlength=[0.1]), watch=["T.length"])
    assert result["watched"] == approx([0.1 * (1 - math.cos(50))], abs=2e-3)


def cord(*sites, **values):
    return mjc(
        "MjcTendon", "T", f"rel mjc:path = [{', '.join(f'</{name}>' for name in sites)}]", **values
    )


def test_a_cord_over_two_points_is_atwoods_machine(tmp_path):
    weights = body("A", (0, 0, -1), site("S", ORIGIN)) + body(
        "B", (1, 0, -1), site("S", ORIGIN)
    ).replace("mass = 2", "mass = 1")
    scene = (
        weights
        + site("P", ORIGIN)
        + site("Q", (1, 0, 0))
        + cord("A/S", "P", "Q", "B/S", range_min=0, range_max=3)
    )
    result = drive_for(tmp_path, 0.5, scene, watch=["T.force"])
    assert [place(result, name)[2] for name in "AB"] == approx([-1 - G / 24, -1 + G / 24], abs=1e-4)
    assert result["watched"] == approx([-4 * G / 3], rel=1e-4)


def test_a_cords_spring_rests_where_the_joints_springs_do(tmp_path):
    scene = slider("A", "double mjc:springref = 0.25", schemas=["MjcJointAPI"]).replace(
        "float physics:mass", site("S", ORIGIN) + "float physics:mass"
    )
    scene += site("P", (-1, 0, 0)) + cord("P", "ABody/S", stiffness=200, damping=40)
    assert drive_for(tmp_path, 3, scene)["q"]["A"] == approx(0.25, abs=1e-4)


def test_a_cord_goes_with_one_of_its_sites(tmp_path):
    scene = body("A", (0, 0, -1), site("S", ORIGIN)) + site("P", ORIGIN)
    scene += cord("A/S", "P", range_min=0, range_max=1)
    result = drive_for(tmp_path, 1, scene, options=command(0.5, "DeleteEntity", {"target": "/P"}))
    assert place(result, "A")[2] == approx(-1 - G / 8, abs=1e-3)


def test_a_pulley_divides_and_a_slack_spring_only_pulls(tmp_path):
    scene = (
        body("A", (0, 0, -0.5), site("S", ORIGIN), site("U", ORIGIN))
        + site("P", ORIGIN)
        + site("Q", ORIGIN)
    )
    scene += cord(
        "P",
        "A/S",
        "Q",
        "A/U",
        path_segments=[0, 0, 1, 1],
        path_divisors=[1, 2],
        stiffness=200,
        damping=20,
        springlength=[0, 1.5],
    )
    assert place(drive_for(tmp_path, 5, scene), "A")[2] == approx(
        -1 - MASS * G / (200 * 1.5**2), abs=1e-5
    )


@pytest.mark.parametrize("lever", [-2, -1])
def test_physxs_fixed_tendon_pulls_by_its_force_coefficients(tmp_path, lever):
    def axis(gearing, coefficient):
        return (
            f"float[] physxTendon:t:gearing = [{gearing * DEGREE}]; "
            f"float[] physxTendon:t:forceCoefficient = [{coefficient}]"
        )

    springs = "double mjc:stiffness = 10; double mjc:damping = 8"
    root = (
        "float physxTendon:t:stiffness = 5; "
        "float physxTendon:t:restLength = 0.5; "
        "float physxTendon:t:offset = 0.1"
    )
    scene = rotor("A", axis(1, 1), root, springs, schemas=["PhysxTendonAxisRootAPI:t"]) + body(
        "Tip", ORIGIN
    )
    scene += joint(
        "Revolute",
        "B",
        "ABody",
        "Tip",
        [ORIGIN, ORIGIN],
        axis(-2, lever),
        springs,
        schemas=["PhysxTendonAxisAPI:t"],
    )
    result = drive_for(tmp_path, 10, scene)
    force = 5 * 0.4 / (1 + 0.5 * (1 - 2 * lever))
    assert [result["q"][name] for name in "AB"] == approx(
        [force / 10, lever * force / 10], abs=1e-5
    )
    assert not warnings(result)


def test_physxs_spatial_tendon_rests_at_its_starting_length(tmp_path):
    top = prim(
        "Xform",
        "Top",
        ["PhysxTendonAttachmentRootAPI:r"],
        "float physxTendon:r:stiffness = 200; float physxTendon:r:damping = 40",
    )
    leaf = (
        "rel physxTendon:l:parentLink = </Top>; "
        'token physxTendon:l:parentAttachment = "r"; '
        "point3f physxTendon:l:localPos = (0, 0, 0.2)"
    )
    result = drive_for(
        tmp_path, 3, top, body("A", (0, 0, -1), leaf, schemas=["PhysxTendonAttachmentLeafAPI:l"])
    )
    assert place(result, "A")[2] == approx(-1 - MASS * G / 200, abs=1e-5)
    assert not warnings(result)


# ---- Keyframes, and edits of a running scene


def test_a_keyframe_is_in_mujocos_order(tmp_path):
    # Depth first: the free Base, then Arm and its Hand, and then Leg.
    def hinge(name, parent, child):
        return joint(
            "Revolute", name, parent, child, [ORIGIN, ORIGIN], 'uniform token physics:axis = "Z"'
        )

    scene = "".join(body(name, ORIGIN) for name in ("Base", "Arm", "Leg", "Hand"))
    scene += (
        hinge("Hip", "Base", "Leg")
        + hinge("Wrist", "Arm", "Hand")
        + hinge("Shoulder", "Base", "Arm")
    )
    scene += servo("M", "Wrist", 100, -10) + mjc(
        "MjcKeyframe",
        "home",
        qpos=[1, 2, 3, 0, 0, 0, 1, 0.1, 0.2, 0.3],
        qvel=[1, 0, 0, 0, 0, 0, 0, 0, 0],
        ctrl=[0.2],
    )
    result = drive_for(tmp_path, 1, gravity(0), scene, options=["--keyframe", "home"])
    assert result["q"] == approx({"Shoulder": 0.1, "Wrist": 0.2, "Hip": 0.3}, abs=1e-6)
    assert place(result, "Hand") == approx([2, 2, 3], abs=1e-6)
    assert not warnings(result)

    missing = drive_for(
        tmp_path,
        1,
        gravity(0),
        scene,
        options=command(0, "LoadKeyframe", {"name": "away"}),
        status=1,
    )
    assert "it has home" in missing["findings"][0]["message"]


def test_a_keyframe_follows_joints_whose_child_is_their_first_body(tmp_path):
    scene = body("Base", ORIGIN) + body("Arm", ORIGIN) + mjc("MjcKeyframe", "K", qpos=[0.5])
    scene += joint("Fixed", "F", "Base", None, [ORIGIN] * 2)
    scene += joint("Revolute", "J", "Arm", "Base", [ORIGIN] * 2)
    result = drive_for(tmp_path, 0.01, scene, options=["--keyframe", "K"])
    assert result["q"]["J"] == approx(0.5) and not warnings(result)


def test_an_actuator_keeps_its_state_through_a_change_and_stops_when_deleted(tmp_path):
    scene = rotor("A") + actuator("M", "A", dynType="integrator") + body("Other", (5, 0, 0))
    changes = command(0.5, "DeleteEntity", {"target": "/Other"}) + command(
        1, "DeleteEntity", {"target": "/M"}
    )
    assert drive_for(tmp_path, 2, scene, inputs=["M.ctrl=1"], options=changes)["v"]["A"] == approx(
        0.5 / INERTIA, rel=1e-4
    )
