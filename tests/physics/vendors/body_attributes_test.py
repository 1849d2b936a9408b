"""What the vendors say of bodies, colliders and materials, against closed forms."""

import itertools
import math
import random

import pytest
from harness import report, rules
from pytest import approx
from rotors import ORIGIN, body, warnings
from scenes import (
    at,
    ball,
    box,
    gravity,
    made_of,
    material,
    mesh,
    place,
    prim,
    rotate,
    run,
    slab,
    speed,
    write,
)

G = 9.81
CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def weigh(folder, *children):
    scene = prim("Xform", "Part", ["PhysicsRigidBodyAPI"], *children)
    return report("inspect", write(folder, scene), "--physics")["bodies"]["/Part"]


def test_speed_is_capped_in_a_fall_and_spin_by_the_schemas_fallback(tmp_path):
    lines = "float physxRigidBody:maxLinearVelocity = 3; float physxRigidBody:angularDamping = 0"
    result = run(
        tmp_path,
        2,
        ball("Ball", ORIGIN, lines, schemas=["PhysxRigidBodyAPI"]),
        options=["--set", "/Ball.torque_x=1"],
    )
    assert speed(result, "Ball") == approx(3, rel=1e-5)
    assert place(result, "Ball")[2] == approx(-6 + 4.5 / G, abs=1e-3)
    assert result["bodies"]["/Ball"]["angular_velocity"][0] == approx(100, rel=1e-4)


def test_locked_axes_hold_and_the_others_do_not(tmp_path):
    lines = "int physxRigidBody:lockedPosAxis = 4; int physxRigidBody:lockedRotAxis = 3"
    pushes = [
        word for port in ("force_x", "torque_y", "torque_z") for word in ("--set", f"/A.{port}=1")
    ]
    state = run(tmp_path, 1, body("A", ORIGIN, lines), options=pushes)["bodies"]["/A"]
    assert state["velocity"] + state["angular_velocity"] == approx([0.5, 0, 0, 0, 0, 2], abs=1e-6)


def test_gravity_is_compensated(tmp_path):
    assert speed(
        run(tmp_path, 1, ball("Ball", ORIGIN, "double mjc:gravcomp = 0.75")), "Ball"
    ) == approx(G / 4)


def belt(*lines, turn=ORIGIN, schemas=()):
    shape = slab("Shape", (0, 0, -0.5), (10, 10, 1))
    return prim(
        "Xform",
        "Belt",
        ["PhysicsRigidBodyAPI", *schemas],
        at(ORIGIN, turn=turn),
        "bool physics:kinematicEnabled = 1",
        shape,
        *lines,
    )


@pytest.mark.parametrize(
    ("scene", "velocity"),
    [
        (
            belt("vector3f physxSurfaceVelocity:surfaceVelocity = (1, 0, 0)", turn=(0, 0, 90)),
            [0, 1, 0],
        ),
        (
            belt(
                (
                    "vector3f physxSurfaceVelocity:surfaceVelocity = (1, 0, 0); "
                    "bool physxSurfaceVelocity:surfaceVelocityLocalSpace = 0"
                ),
                turn=(0, 0, 90),
            ),
            [1, 0, 0],
        ),
        (
            belt(
                "vector3f physxSurfaceVelocity:surfaceVelocity = (1, 0, 0); "
                "bool physxSurfaceVelocity:surfaceVelocityEnabled = 0"
            ),
            [0, 0, 0],
        ),
        (belt("vector3f physics:velocity = (1, 0, 0)", schemas=["PhysxRigidBodyAPI"]), [1, 0, 0]),
    ],
)
def test_a_conveyor_drags_a_box_by_friction(tmp_path, scene, velocity):
    result = run(tmp_path, 1, scene, box("Box", (0, 0, 0.05), (0.2, 0.2, 0.1)))
    assert result["bodies"]["/Box"]["velocity"] == approx(velocity, abs=1e-4)
    assert math.hypot(*place(result, "Box")[:2]) == approx(max(velocity) * (1 - 1 / G), abs=3e-3)
    assert not warnings(result)


def test_a_turntable_carries_a_box_around(tmp_path):
    scene = belt("vector3f physxSurfaceVelocity:surfaceAngularVelocity = (0, 0, 30)")
    result = run(tmp_path, 3, scene, box("Box", (1, 0, 0.05), (0.2, 0.2, 0.1)))
    assert math.hypot(*place(result, "Box")[:2]) == approx(1, abs=0.01)
    assert result["bodies"]["/Box"]["angular_velocity"][2] == approx(math.radians(30), rel=1e-3)


@pytest.mark.parametrize(
    ("lines", "friction"),
    [
        ("", 0.6),
        ("int mjc:priority = 1", 0.2),
        ("int mjc:condim = 1", 0.6),
        ("int mjc:condim = 1; int mjc:priority = 1", 0),
    ],
)
def test_mujocos_colliders_combine_friction_by_its_rules(tmp_path, lines, friction):
    floor = (
        slab("Floor", (0, 0, -0.5), (20, 20, 1), made_of("Rough"))
        + material("Rough", 0, 0.6)
        + material("Smooth", 0, 0.2)
    )
    puck = box(
        "Puck",
        (0, 0, 0.01),
        (0.2, 0.2, 0.02),
        made_of("Smooth"),
        "vector3f physics:velocity = (4, 0, 0)",
        lines,
        schemas=["MjcCollisionAPI"],
    )
    assert speed(run(tmp_path, 0.5, floor, puck), "Puck") == approx(4 - friction * G / 2, abs=1e-3)


def test_each_face_has_the_material_of_its_subset(tmp_path):
    points = [(x, y, 0) for x in (-1, 1, 5) for y in (-1, 1)]
    ice = prim("GeomSubset", "Ice", (), "int[] indices = [0]", made_of("Ice"))
    floor = (
        mesh("Floor", points, [(0, 2, 3, 1), (2, 4, 5, 3)], ice, made_of("Rough"))
        + material("Ice")
        + material("Rough", 0.4, 0.4)
    )
    puck = box(
        "Puck",
        (0, 0, 0.002),
        (0.01, 0.01, 0.004),
        made_of("Ice"),
        "vector3f physics:velocity = (2, 0, 0)",
    )
    result = run(tmp_path, 2, floor, puck, options=["--watch", "/Floor.contact_force"])
    assert place(result, "Puck")[0] == approx(1 + 4 / (2 * 0.2 * G), abs=0.01)
    assert list(result["ports"].values()) == approx([G], rel=1e-3)


@pytest.mark.parametrize(
    ("lines", "mass", "moment"),
    [
        ("bool mjc:shellinertia = 1", 1000 * math.pi, 2 / 3 * 0.25),
        (
            'token newton:massModel = "shell"; float newton:shellThickness = 0.1',
            4000 / 3 * math.pi * (0.5**3 - 0.4**3),
            0.4 * (0.5**5 - 0.4**5) / (0.5**3 - 0.4**3),
        ),
    ],
)
def test_a_hollow_ball(tmp_path, lines, mass, moment):
    part = weigh(
        tmp_path, prim("Sphere", "Shape", ["NewtonCollisionAPI"], "double radius = 0.5", lines)
    )
    assert part["mass"] == approx(mass, rel=1e-5)
    assert part["inertia"] == approx([mass * moment] * 3, rel=1e-5)


def test_a_shells_density_is_for_each_of_the_stages_units_of_area(tmp_path):
    lines = "double radius = 10; bool mjc:shellinertia = 1; float physics:density = 0.001"
    schemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]
    path = write(tmp_path, prim("Sphere", "Part", schemas, lines), head="metersPerUnit = 0.01")
    mass = report("inspect", path, "--physics")["bodies"]["/Part"]["mass"]
    assert mass == approx(0.4 * math.pi, rel=1e-5)


def test_a_hollow_mesh(tmp_path):
    shell = (
        'token newton:massModel = "shell"; '
        "float newton:shellThickness = 0.001; "
        'token physics:approximation = "convexHull"'
    )
    part = weigh(
        tmp_path, mesh("Shape", list(itertools.product((0, 1), repeat=3)), CUBE_FACES, shell)
    )
    assert [part["mass"], *part["inertia"], *part["centre_of_mass"]] == approx(
        [6, *[6 * 5 / 18] * 3, 0.5, 0.5, 0.5], rel=1e-6
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_bounding_cube_of_a_turned_box_is_that_box(tmp_path, seed):
    rng = random.Random(seed)
    turn = [rng.gauss(0, 1) for _ in range(4)]
    turn = [v / math.hypot(*turn) for v in turn]
    size = [rng.uniform(0.1, 1) for _ in range(3)]
    points = [rotate(turn, corner) for corner in itertools.product(*((0, side) for side in size))]
    part = weigh(
        tmp_path, mesh("Shape", points, CUBE_FACES, 'token physics:approximation = "boundingCube"')
    )
    assert part["mass"] == approx(1000 * math.prod(size), rel=1e-4)


def test_a_mounted_part_states_its_mass_centre_and_inertia_above_its_colliders(tmp_path):
    stated = (
        "float physics:mass = 5; "
        "point3f physics:centerOfMass = (0, 0, 1); "
        "float3 physics:diagonalInertia = (1, 2, 2.5)"
    )
    inner = prim(
        "Xform",
        "Inner",
        ["PhysicsMassAPI"],
        "float physics:mass = 99",
        slab("B", (1, 0, 0), (2, 1, 1)),
    )
    part = weigh(
        tmp_path,
        prim(
            "Xform",
            "Pack",
            ["PhysicsMassAPI"],
            at((1, 0, 0)),
            stated,
            slab("A", ORIGIN, (1, 1, 1)),
            inner,
        ),
    )
    assert [part["mass"], *part["centre_of_mass"], *part["inertia"]] == approx(
        [5, 1, 0, 1, 1, 2, 2.5], abs=1e-6
    )


def test_the_compiler_scales_to_a_total_mass(tmp_path):
    settings = prim(
        "PhysicsScene",
        "Scene",
        (),
        "double mjc:compiler:setTotalMass = 12; double mjc:compiler:boundMass = 2",
    )
    bodies = run(tmp_path, 0.01, settings, ball("A", ORIGIN), ball("B", (1, 0, 0), mass=4))[
        "bodies"
    ]
    assert [it["mass"] for it in bodies.values()] == approx([4, 8])


@pytest.mark.parametrize(
    ("flag", "velocity", "found"),
    [(None, [0, 2, 0], ["physics/velocity-frame"]), (0, [1, 0, 0], []), (1, [-2, 0, 0], [])],
)
def test_a_velocity_is_in_the_parents_space_unless_physxs_flag_says_otherwise(
    tmp_path, flag, velocity, found
):
    child = box("A", ORIGIN, (1, 1, 1), "vector3f physics:velocity = (1, 0, 0)", turn=(0, 0, 90))
    if flag is not None:
        child = child.replace(
            "])",
            f"]; customData = {{dictionary physics = {{bool localSpaceVelocities = {flag}}}}})",
            1,
        )
    result = run(
        tmp_path,
        0.1,
        gravity(0),
        prim("Xform", "Top", (), at(ORIGIN, (2, 2, 2), (0, 0, 90)), child),
    )
    assert result["bodies"]["/Top/A"]["velocity"] == approx(velocity, abs=1e-6)
    assert rules(result) == found
