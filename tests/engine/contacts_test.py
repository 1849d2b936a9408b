"""Contacts against closed forms."""

import math

import pytest
from harness import rules
from pytest import approx
from scenes import (
    BODY,
    at,
    ball,
    box,
    gravity,
    made_of,
    material,
    mesh,
    place,
    prim,
    run,
    slab,
    speed,
    terrain,
)

G = 9.81
CUBE = [(x, y, z) for x in (-0.1, 0.1) for y in (-0.1, 0.1) for z in (-0.1, 0.1)]
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
HULL = 'uniform token physics:approximation = "convexHull"'


def floor(kind, *lines):
    return {
        "box": slab("Floor", (0, 0, -0.5), (20, 20, 1), *lines),
        "plane": prim("Plane", "Floor", ["PhysicsCollisionAPI"], *lines),
        "triangles": terrain("Floor", 40, 12, lambda x, y: 0, *lines),
        "flat hull": terrain("Floor", 1, 12, lambda x, y: 0, HULL, *lines),
    }[kind]


def shapes(height, *lines):
    """Bodies that each rest with their origin at 0.1 m."""
    round_ones = [("Sphere", "Z", 0), ("Capsule", "Y", 0.2), ("Cylinder", "Z", 0.2)]
    round_ones += [("Cylinder", "Y", 0.3), ("Cone", "Z", 0.2)]
    found = {
        f"{kind}{axis}": prim(
            kind,
            f"{kind}{axis}",
            BODY,
            at((0, i - 3, height)),
            "double radius = 0.1",
            *([f'double height = {length}; uniform token axis = "{axis}"'] if length else []),
            *lines,
        )
        for i, (kind, axis, length) in enumerate(round_ones)
    }
    found["Box"] = box("Box", (0, 2, height), (0.2, 0.2, 0.2), *lines)
    found["Hull"] = mesh("Hull", CUBE, SIDES, at((0, 3, height)), HULL, *lines, schemas=BODY[:1])
    found["Egg"] = prim("Sphere", "Egg", BODY, at((0, 4, height), (0.2, 0.15, 0.1)), *lines)
    return found


FLOORS = ["box", "plane", "triangles", "flat hull"]


@pytest.mark.parametrize("kind", FLOORS)
def test_every_shape_lands_from_a_height_and_rests(tmp_path, kind):
    bodies = shapes(5)
    result = run(tmp_path, 2, floor(kind), *bodies.values())
    for name in bodies:
        assert place(result, name)[2] == approx(0.1, abs=1e-4), name
        assert speed(result, name) < 0.01, name


@pytest.mark.parametrize("kind", FLOORS)
def test_a_sliding_box_stops_where_coulomb_says(tmp_path, kind):
    thrown = box("Box", (-2, 0, 0.05), (0.2, 0.2, 0.1), "vector3f physics:velocity = (3, 1, 0)")
    result = run(tmp_path, 1, floor(kind), thrown)
    share = math.hypot(3, 1) / (2 * 0.5 * G)
    assert place(result, "Box") == approx([-2 + 3 * share, share, 0.05], abs=3e-3)


def test_nothing_catches_on_the_seams_of_a_mesh(tmp_path):
    bodies = shapes(0.1, made_of("Ice"), "vector3f physics:velocity = (2, 0.3, 0)")
    result = run(tmp_path, 1, material("Ice"), floor("triangles", made_of("Ice")), *bodies.values())
    for name in bodies:
        assert result["bodies"][f"/{name}"]["velocity"] == approx([2, 0.3, 0], abs=1e-3), name


def test_a_skidding_ball_rolls_on_at_five_sevenths(tmp_path):
    thrown = ball("Ball", (0, 0, 0.1), "vector3f physics:velocity = (3.5, 0, 0)")
    assert speed(run(tmp_path, 1, floor("box"), thrown), "Ball") == approx(2.5, rel=1e-3)


def test_a_slanting_bounce_keeps_its_restitution(tmp_path):
    rubber = made_of("Rubber")
    thrown = ball("Ball", (0, 0, 0.2), rubber, "vector3f physics:velocity = (2, 0, -2)")
    scene = [gravity(0), material("Rubber", 0.5, 0.5, 0.7), floor("box", rubber), thrown]
    result = run(tmp_path, 0.2, *scene)
    assert result["bodies"]["/Ball"]["velocity"] == approx([2 * 5 / 7, 0, 1.4], abs=0.01)


def test_an_elastic_collision_swaps_velocities(tmp_path):
    steel = made_of("Steel")
    first = ball("A", (0, 0, 0), steel, "vector3f physics:velocity = (1, 0, 0)")
    scene = [gravity(0), material("Steel", 0, 0, 1), first, ball("B", (0.5, 0, 0), steel)]
    result = run(tmp_path, 1, *scene)
    assert (speed(result, "A"), speed(result, "B")) == approx((0, 1), abs=1e-3)


@pytest.mark.parametrize(
    ("rule", "friction"), [("average", 0.4), ("min", 0.2), ("multiply", 0.12), ("max", 0.6)]
)
def test_combine_rules(tmp_path, rule, friction):
    mode = f'uniform token physxMaterial:frictionCombineMode = "{rule}"'
    pushed = "vector3f physics:velocity = (5, 0, 0)"
    thrown = box("Box", (0, 0, 0.05), (0.4, 0.4, 0.1), made_of("B"), pushed)
    materials = material("A", 0.2, 0.2, 0, mode), material("B", 0.6, 0.6)
    result = run(tmp_path, 0.5, *materials, floor("plane", made_of("A")), thrown)
    assert speed(result, "Box") == approx(5 - 0.5 * friction * G, rel=1e-3)


@pytest.mark.parametrize("kind", FLOORS)
def test_a_bullet_does_not_tunnel(tmp_path, kind):
    bodies = shapes(1, "vector3f physics:velocity = (0, 0, -300)")
    result = run(tmp_path, 0.05, floor(kind), *bodies.values())
    assert all(0.09 < place(result, name)[2] < 0.5 for name in bodies)


def test_a_heavy_box_rests_on_a_stack_of_light_ones(tmp_path):
    stack = [box(f"B{i}", (0, 0, 0.1 + 0.2 * i), (0.2, 0.2, 0.2)) for i in range(5)]
    top = box("Top", (0, 0, 1.1), (0.2, 0.2, 0.2), mass=1000)
    result = run(
        tmp_path, 2, floor("box"), *stack, top, options=["--watch", "/Floor.contact_force"]
    )
    assert place(result, "Top") == approx([0, 0, 1.1], abs=2e-4)
    assert result["ports"]["/Floor.contact_force"] == approx(1005 * G, rel=1e-4)


def test_a_plank_lies_across_two_ridges_and_a_box_slides_off_a_table(tmp_path):
    ridges = terrain("Ridges", 4, 4, lambda x, y: 0.5 if abs(x) == 1 else 0)
    table = mesh("Table", CUBE, SIDES, at((0, 9, 0), (5, 5, 5)), made_of("Ice"))
    pushed = "vector3f physics:velocity = (1, 0, 0)"
    slider = box("Box", (0, 9, 0.55), (0.1, 0.1, 0.1), made_of("Ice"), pushed)
    plank = box("Plank", (0, 0.3, 0.6), (3, 0.4, 0.1))
    result = run(tmp_path, 1, material("Ice"), ridges, table, slider, plank)
    assert place(result, "Plank") == approx([0, 0.3, 0.55], abs=1e-3)
    assert place(result, "Box")[0] == approx(1, abs=0.1) and place(result, "Box")[2] < 0


def test_things_rest_on_a_terrain_of_200000_triangles(tmp_path):
    def height(x, y):
        return 0.2 * math.sin(x) * math.cos(y)

    crates = [box(f"B{i}", (7 * i - 14, 3 * i, 0.6), (0.5, 0.5, 0.3)) for i in range(5)]
    result = run(tmp_path, 1.5, terrain("Hills", 317, 60, height), *crates)
    for i in range(5):
        x, y, z = place(result, f"B{i}")
        assert z - height(x, y) == approx(0.15, abs=0.015) and speed(result, f"B{i}") < 0.01


@pytest.mark.parametrize(
    ("approximation", "height", "mass"),
    [
        ("boundingCube", 0.1, 8),
        ("boundingSphere", 0.1732, 21.766),
        ("sdf", 0.1, 8),
        ("none", 0.1, 8),
    ],
)
def test_approximations(tmp_path, approximation, height, mass):
    chosen = f'uniform token physics:approximation = "{approximation}"'
    body = mesh("Body", CUBE, SIDES, at((0, 0, 0.3), (-1, 1, 1)), chosen, schemas=BODY[:1])
    result = run(tmp_path, 1, floor("box"), body)
    assert place(result, "Body")[2] == approx(height, abs=1e-4)
    assert result["bodies"]["/Body"]["mass"] == approx(mass, rel=1e-4)
    said = {"sdf": ["physics/approximated"], "none": ["physics/dynamic-triangle-mesh"]}
    assert rules(result) == said.get(approximation, [])


def test_a_stretched_cylinder_keeps_its_oval_section(tmp_path):
    oval = prim("Cylinder", "Oval", BODY, at((0, 0, 0.3), (0.3, 0.1, 0.5), (90, 0, 0)))
    result = run(tmp_path, 1, floor("plane"), oval)
    assert place(result, "Oval")[2] == approx(0.1, abs=2e-4)
    assert result["bodies"]["/Oval"]["mass"] == approx(1000 * math.pi * 0.03, rel=2e-3)


def test_a_trigger_and_a_contact_report_give_events(tmp_path):
    zone = slab("Zone", (0, 0, 1.5), (1, 1, 1), schemas=["PhysxTriggerAPI"])
    dropped = ball("Ball", (0, 0, 3), schemas=["PhysxContactReportAPI"])
    events = run(tmp_path, 1, floor("plane"), zone, dropped)["events"]
    assert [(it["kind"], it["path"], it["other"]) for it in events] == [
        ("enter", "/Zone", "/Ball"),
        ("leave", "/Zone", "/Ball"),
        ("touch", "/Ball", "/Floor"),
    ]
    falls = [math.sqrt(2 * drop / G) for drop in (0.9, 2.1, 2.9)]
    assert [it["time"] for it in events] == approx(falls, abs=1.5e-3)


def test_inverted_and_merged_groups(tmp_path):
    def group(name, member, *lines):
        members = f"rel collection:colliders:includes = </{member}>"
        return prim("PhysicsCollisionGroup", name, (), members, *lines)

    merged = 'string physics:mergeGroup = "picky"'
    only = "bool physics:invertFilteredGroups = true; rel physics:filteredGroups = </Floors>"
    groups = group("Floors", "Floor"), group("One", "A", merged, only), group("Two", "B", merged)
    balls = [ball(name, (i, 0, 1)) for i, name in enumerate("ABC")]
    result = run(
        tmp_path, 1, floor("box"), slab("Shelf", (0, 0, 0.5), (9, 1, 0.1)), *balls, *groups
    )
    assert [place(result, name)[2] for name in "ABC"] == approx([0.1, 0.1, 0.65], abs=1e-4)


def test_a_sleeping_body_waits_to_be_hit(tmp_path):
    scene = (
        ball("Sleeper", (0, 0, 0), "uniform bool physics:startsAsleep = true"),
        ball("B", (0, 0, 2)),
    )
    assert place(run(tmp_path, 0.5, *scene), "Sleeper")[2] == approx(0, abs=1e-9)
    assert speed(run(tmp_path, 1, *scene), "Sleeper") > 5
