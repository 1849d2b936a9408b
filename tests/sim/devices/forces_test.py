"""The forces of joints and contacts, and their means in recordings, against closed forms."""

import csv
import math

import pytest
from harness import SHARED, needs_shared, shared_tool
from pytest import approx
from rotors import MASS, ORIGIN, body, command, drive_for, rotor, site, slider
from scenes import ball, box, joint, made_of, material, prim, slab

G = 9.81
LAG = 0.002  # The forces of a step act around its start, so a recording lags by half a step.
FLOOR = slab("Floor", (0, 0, -0.5), (20, 20, 1))
EXCLUDED = "uniform bool physics:excludeFromArticulation = true"
HINGE = 'uniform token physics:axis = "Y"'
ASLEEP = "uniform bool physics:startsAsleep = true"
HOLDERS = pytest.mark.parametrize("holder", ["", EXCLUDED], ids=["tree", "rows"])


def xyz(port):
    return [f"{port}_{axis}" for axis in "xyz"]


def reaction(name):
    return xyz(f"{name}.reaction_force") + xyz(f"{name}.reaction_torque")


def watched(folder, seconds, *prims, watch, **more):
    return drive_for(folder, seconds, *prims, watch=watch, **more)["watched"]


def impulses(folder, seconds, *prims, watch, options=()):
    """The integral over time of each port, as a recording has it; and the run's result."""
    table = folder / "table.csv"
    result = drive_for(folder, seconds, *prims, watch=watch, options=["-o", table, *options])
    rows = [[float(it) for it in row] for row in list(csv.reader(table.open()))[1:]]
    spans = [(row, row[0] - before[0]) for before, row in zip(rows, rows[1:], strict=False)]
    return [sum(row[i + 1] * span for row, span in spans) for i in range(len(watch))], result


@needs_shared
def test_the_shared_cases():
    assert shared_tool("run_cases.py", SHARED / "cases/sensors") == "2 passed, 0 failed"


# ---- Joints ----


@HOLDERS
@pytest.mark.parametrize("reversed_", [False, True])
def test_a_cantilever_is_held_by_its_first_body(tmp_path, holder, reversed_):
    ends = [(None, "Beam"), [ORIGIN, (-0.5, 0, 0)]]
    (first, second), anchors = (it[::-1] for it in ends) if reversed_ else ends
    scene = body("Beam", (0.5, 0, 0)) + joint("Fixed", "J", first, second, anchors, holder)
    weight = -MASS * G if reversed_ else MASS * G
    expected = [0, 0, weight, 0, -weight / 2, 0]
    assert watched(tmp_path, 1, scene, watch=reaction("J")) == approx(expected, abs=1e-3)


@HOLDERS
def test_a_pendulum_from_the_level_pulls_three_weights_at_the_bottom(tmp_path, holder):
    bob = body("Bob", (1, 0, 0), inertia=1e-6)
    scene = bob + joint("Revolute", "J", None, "Bob", [ORIGIN, (-1, 0, 0)], HINGE, holder)
    quarter = 1.8540746773 / math.sqrt(G)
    force = watched(tmp_path, quarter + 0.002, scene, watch=reaction("J"))
    assert math.hypot(*force[:3]) == approx(3 * MASS * G, rel=2e-3)
    assert force[3:] == approx([0, 0, 0], abs=1e-3)


def test_a_bridge_on_two_hinges_shares_its_weight_by_the_lever_rule(tmp_path):
    """The hanger makes the loop statically determinate."""
    scene = (
        body("Deck", (1, 0, 0))
        + body("Hanger", (4, 0, 0.5))
        + joint("Revolute", "Left", None, "Deck", [ORIGIN, (-1, 0, 0)], HINGE)
        + joint("Revolute", "Top", None, "Hanger", [(4, 0, 1), (0, 0, 0.5)], HINGE)
        + joint("Revolute", "Right", "Hanger", "Deck", [(0, 0, -0.5), (3, 0, 0)], HINGE)
    )
    ports = [f"{name}.reaction_force_z" for name in ("Left", "Right", "Top")]
    expected = [share * MASS * G for share in (0.75, 0.25, 1.25)]
    assert watched(tmp_path, 0.02, scene, watch=ports) == approx(expected, rel=2e-2)
    assert watched(tmp_path, 2, scene, watch=ports) == approx(expected, rel=1e-4)


def test_a_rope_pulls_along_itself(tmp_path):
    rope = joint("Distance", "J", None, "Bob", [ORIGIN, ORIGIN], "float physics:maxDistance = 1")
    force = watched(tmp_path, 1, body("Bob", (0, 0, -1)), rope, watch=reaction("J"))
    assert force == approx([0, 0, MASS * G, 0, 0, 0], abs=1e-3)


@HOLDERS
def test_a_reaction_has_the_drive_and_the_pushes_in_it(tmp_path, holder):
    scene = rotor("J", holder)
    inputs = ["J.force=3", "JBody.force_x=5", "JBody.torque_y=7"]
    force = watched(tmp_path, 0.3, scene, watch=reaction("J"), inputs=inputs)
    assert force == approx([-5, 0, MASS * G, 0, -7, 3], abs=1e-3)


@HOLDERS
def test_a_tendon_takes_its_share_of_the_load(tmp_path, holder):
    """A spring of 50 N/m is stretched by 0.2 m, and lifts a body that a joint holds."""
    spring = prim(
        "MjcTendon",
        "T",
        (),
        "rel mjc:path = [</Hook>, </B/S>]",
        "uniform double mjc:stiffness = 50",
        "uniform double[] mjc:springlength = [0.8]",
    )
    held = joint("Prismatic", "J", None, "B", [ORIGIN, ORIGIN], holder)
    scene = body("B", ORIGIN, site("S", ORIGIN)) + site("Hook", (0, 0, 1)) + spring + held
    assert watched(tmp_path, 1, scene, watch=["J.reaction_force_z"]) == approx(
        [MASS * G - 10], rel=1e-4
    )


def swinging_arm(holder, elbow=(), forearm=(), elbow_schemas=(), schemas=()):
    """Two level links that fall, with their joints /A and /B."""
    return (
        body("Upper", (0.5, 0, 0))
        + body("Fore", (1.5, 0.2, 0), site("S", (0.3, 0, 0)), *forearm, schemas=schemas)
        + joint("Revolute", "A", None, "Upper", [ORIGIN, (-0.5, 0, 0)], HINGE, holder)
        + joint(
            "Revolute",
            "B",
            "Upper",
            "Fore",
            [(0.5, 0, 0), (-0.5, -0.2, 0)],
            HINGE,
            holder,
            *elbow,
            schemas=elbow_schemas,
        )
    )


def motor(target, *lines):
    return prim(
        "MjcActuator", "M", (), f"rel mjc:target = </{target}>", "double inputs:ctrl = 6", *lines
    )


PHYSX = ["PhysxRigidBodyAPI"]
MIMIC = [
    "rel physxMimicJoint:rotX:referenceJoint = </A>",
    "float physxMimicJoint:rotX:gearing = -2",
]
LOADS = {
    "damping": (
        {
            "forearm": [
                "float physxRigidBody:linearDamping = 3; float physxRigidBody:angularDamping = 2"
            ],
            "schemas": PHYSX,
        },
        "",
    ),
    "locked axis": ({"forearm": ["int physxRigidBody:lockedRotAxis = 2"], "schemas": PHYSX}, ""),
    "top speed": (
        {"forearm": ["float physxRigidBody:maxLinearVelocity = 0.5"], "schemas": PHYSX},
        "",
    ),
    "mimic": ({"elbow": MIMIC, "elbow_schemas": ["PhysxMimicJointAPI:rotX"]}, ""),
    "motor": ({}, motor("B")),
    "thruster": ({}, motor("Fore/S", "uniform double[] mjc:gear = [0, 1, 2, 0.3, 0, 0]")),
    "floor": (
        {"forearm": [prim("Sphere", "Pad", ["PhysicsCollisionAPI"], "double radius = 0.1")]},
        slab("F", (0, 0, -0.7), (9, 9, 1)),
    ),
}


@pytest.mark.parametrize("load", LOADS)
def test_the_balance_of_a_tree_finds_what_rows_measure(tmp_path, load):
    settings, more = LOADS[load]
    tolerance = 2e-2 if load == "floor" else 2e-3  # After an impact the two motions differ more.
    ports = reaction("A") + reaction("B")
    tree, rows = (
        drive_for(
            tmp_path,
            0.3,
            swinging_arm(holder, **settings),
            more,
            watch=ports,
            options=["--dt", 0.001],
        )
        for holder in ("", EXCLUDED)
    )
    assert tree["means"] == approx(rows["means"], abs=tolerance)
    assert tree["ports"] == approx(rows["ports"], abs=tolerance)


def test_each_link_of_a_long_chain_bears_those_below_it(tmp_path):
    links = [body(f"L{i}", (0, 0, -0.5 - i)) for i in range(20)]
    for i in range(20):
        anchors = [(0, 0, -0.5) if i else ORIGIN, (0, 0, 0.5)]
        links.append(joint("Spherical", f"J{i}", f"L{i - 1}" if i else None, f"L{i}", anchors))
    found = watched(tmp_path, 1, *links, watch=[f"J{i}.reaction_force_z" for i in range(20)])
    assert found == approx([(20 - i) * MASS * G for i in range(20)], rel=1e-4)


def test_forces_go_on_after_the_scene_has_changed(tmp_path):
    """The load has fallen asleep by the time that the spare is deleted."""
    scene = (
        box("Tray", ORIGIN, (1, 1, 0.1), mass=2)
        + box("Load", (0, 0, 0.1), (0.1, 0.1, 0.1), mass=3)
        + joint("Fixed", "J", None, "Tray", [ORIGIN, ORIGIN])
        + ball("Spare", (5, 0, 0))
    )
    options = command(1, "DeleteEntity", "{'target': '/Spare'}")
    ports = ["J.reaction_force_z", "Load.contact_force", "Load.imu_accel_z"]
    result = drive_for(tmp_path, 2, scene, watch=ports, options=options)
    assert result["watched"] == approx([5 * G, 3 * G, G], rel=1e-3)
    assert list(result["means"].values()) == approx([5 * G, 3 * G, G], rel=3e-3)


def test_a_wrist_feels_what_lies_on_its_tray_also_when_all_sleeps(tmp_path):
    scene = (
        box("Tray", (0, 0, 0), (1, 1, 0.1), mass=2)
        + box("Load", (0.3, 0.1, 0.1), (0.1, 0.1, 0.1), mass=3)
        + joint("Fixed", "J", None, "Tray", [ORIGIN, ORIGIN])
    )
    expected = [0, 0, 5 * G, 0.1 * 3 * G, -0.3 * 3 * G, 0]
    assert watched(tmp_path, 3, scene, watch=reaction("J")) == approx(expected, abs=2e-3)


def test_a_broken_joint_bears_nothing(tmp_path):
    scene = rotor("J", "float physics:breakForce = 10")
    assert watched(tmp_path, 0.1, scene, watch=reaction("J")) == [0] * 6


@HOLDERS
def test_a_stop_takes_all_the_momentum_of_a_slider(tmp_path, holder):
    limits = "float physics:lowerLimit = -0.5; float physics:upperLimit = 0"
    scene = slider("J", limits, holder, axis="Z")
    (impulse,), _ = impulses(tmp_path, 1, scene, watch=["J.reaction_force_z"])
    assert impulse == approx((1 - LAG) * MASS * G, rel=1e-6)


@HOLDERS
def test_a_joint_passes_on_the_blow_of_a_ball(tmp_path, holder):
    bouncy = material("M", restitution=0.8)
    scene = (
        box("Anvil", ORIGIN, (1, 1, 0.2), made_of("M"), mass=5)
        + joint("Prismatic", "J", None, "Anvil", [ORIGIN, ORIGIN], holder)
        + ball("Ball", (0, 0.2, 1), made_of("M"))
    )
    ports = ["J.reaction_force_z", "J.reaction_torque_x"]
    (force, torque), result = impulses(tmp_path, 1, bouncy, scene, watch=ports)
    blows = G + result["bodies"]["/Ball"]["velocity"][2]
    assert [force, torque] == approx([5 * G + blows, 0.2 * blows], rel=1e-3)


# ---- Contacts ----


@pytest.mark.parametrize("rate", [7, 100, 1000])
@pytest.mark.parametrize("restitution", [0, 0.7, 1])
def test_a_bouncing_ball_averages_its_weight(tmp_path, rate, restitution):
    bouncy = material("M", restitution=restitution)
    scene = slab("Floor", (0, 0, -0.5), (4, 4, 1), made_of("M")) + ball(
        "Ball", (0, 0, 1), made_of("M")
    )
    ports = ["Ball.contact_force", "Floor.contact_force_z", "Ball.imu_accel_z"]
    found, result = impulses(tmp_path, 5, bouncy, scene, watch=ports, options=["--rate", rate])
    pressing = 5 if restitution == 1 else 5 - LAG
    impulse = pressing * G + result["bodies"]["/Ball"]["velocity"][2]
    assert found == approx([impulse, -impulse, impulse], rel=1e-6)
    assert [5 * it for it in result["means"].values()] == approx(found, rel=1e-9)


def test_only_forces_are_averaged(tmp_path):
    table = tmp_path / "table.csv"
    options = [
        "-o",
        table,
        "--rate",
        1,
        *command(0.5, "SetPort", "{'api_id': '/J', 'name': 'force', 'value': 4, 'hold_secs': 9}"),
    ]
    result = drive_for(tmp_path, 1, slider("J"), watch=["J.force", "J.velocity"], options=options)
    last = [float(it) for it in table.read_text().splitlines()[-1].split(",")]
    assert last == approx([1, 2, 1], rel=1e-2)
    assert result["ports"]["/J.force"] == approx(4)
    assert result["means"] == approx({"/J.force": 2}, rel=1e-2)


def test_friction_is_in_the_force_of_a_contact(tmp_path):
    rough = material("M", 0.5, 0.5)
    floor = slab("Floor", (0, 0, -0.5), (20, 20, 1), made_of("M"))
    sliding = box(
        "Box", (0, 0, 0.05), (0.4, 0.4, 0.1), made_of("M"), "vector3f physics:velocity = (3, 0, 0)"
    )
    ports = [*xyz("Box.contact_force"), "Box.contact_force"]
    assert watched(tmp_path, 0.3, rough, floor, sliding, watch=ports) == approx(
        [-G / 2, 0, G, G], abs=2e-2
    )


def test_a_stack_that_starts_asleep_presses_and_one_in_the_air_stays_there(tmp_path):
    stack = "".join(box(f"B{i}", (0, 0, 0.1 + 0.2 * i), (0.2, 0.2, 0.2), ASLEEP) for i in range(3))
    scene = FLOOR + stack + box("Hanging", (2, 0, 1), (0.2, 0.2, 0.2), ASLEEP)
    ports = ["Floor.contact_force", "B0.contact_force_z", "Hanging.position_z"]
    assert watched(tmp_path, 1, scene, watch=ports) == approx([3 * G, G, 1], rel=1e-3)


def test_measuring_changes_nothing(tmp_path):
    arm = box("Arm", (0.5, 0, 0.4), (1, 0.1, 0.1))
    scene = FLOOR + arm + joint("Revolute", "J", None, "Arm", [(0, 0, 0.4), (-0.5, 0, 0)], HINGE)
    scene += ball("Ball", (0.7, 0.02, 1))
    ports = [*reaction("J"), "Ball.contact_force", "Arm.imu_accel_z", "Arm.imu_gyro_y"]
    assert (
        impulses(tmp_path, 1, scene, watch=ports)[1]["bodies"]
        == drive_for(tmp_path, 1, scene)["bodies"]
    )
