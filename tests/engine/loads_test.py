"""Limits, contacts and chains under loads far beyond their weight, and energy through impacts."""

import math
import random

import pytest
from pytest import approx
from scenes import (
    BODY,
    at,
    ball,
    box,
    gravity,
    joint,
    made_of,
    material,
    place,
    prim,
    rotate,
    run,
    slab,
    speed,
)

G = 9.81
ORIGIN = (0, 0, 0)
ABOUT_Y = 'uniform token physics:axis = "Y"'


def energy(result):
    """Of bodies whose moments are equal, or ascend along x, y and z."""
    total = 0
    for it in result["bodies"].values():
        w, x, y, z = it["orientation"]
        spin = rotate((w, -x, -y, -z), it["angular_velocity"])
        total += it["mass"] * (G * it["position"][2] + math.hypot(*it["velocity"]) ** 2 / 2)
        total += sum(moment * rate**2 for moment, rate in zip(it["inertia"], spin, strict=True)) / 2
    return total


@pytest.mark.parametrize(("mass", "stiffness"), [(1, 1e7), (1, 1e5), (0.02, 1e3)])
def test_no_drive_pushes_through_a_limit(tmp_path, mass, stiffness):
    gains = {"stiffness": stiffness, "damping": stiffness / 100, "targetPosition": 90}
    lines = [f"float drive:angular:physics:{name} = {value}" for name, value in gains.items()]
    lines += ["float physics:lowerLimit = -30; float physics:upperLimit = 30"]
    hinge = joint("Revolute", "J", None, "A", [], *lines, schemas=["PhysicsDriveAPI:angular"])
    result = run(tmp_path, 5, ball("A", ORIGIN, mass=mass), hinge)
    assert result["joints"]["/J"]["position"] == approx(math.radians(30), abs=1e-5)


@pytest.mark.parametrize(("force", "mass"), [(100, 0.01), (40, 0.001), (200, 1)])
def test_fingers_do_not_sink_into_what_they_squeeze(tmp_path, force, mass):
    scene, options = [ball("Part", ORIGIN, radius=0.02, mass=mass)], []
    for i, side in enumerate((-1, 1)):
        scene += [box(f"F{i}", (0.025 * side, 0, 0), (0.01, 0.04, 0.04), mass=0.02)]
        scene += [joint("Prismatic", f"J{i}", None, f"F{i}", [(0.025 * side, 0, 0)])]
        options += ["--set", f"/J{i}.force={-side * force}"]
    result = run(tmp_path, 5, *scene, options=options)
    assert place(result, "F1")[0] - place(result, "F0")[0] == approx(0.05, abs=1e-5)
    assert place(result, "Part")[2] == approx(0, abs=1e-4) and not result["findings"]


def test_a_box_keeps_its_radius_on_a_round_table(tmp_path):
    spin = "vector3f physics:angularVelocity = (0, 0, 171.8873)"
    size = "double radius = 0.5; double height = 0.1; float physics:mass = 1000"
    table = prim(
        "Cylinder",
        "T",
        BODY,
        at((0, 0, -0.05)),
        size,
        spin,
    )
    moving = f"vector3f physics:velocity = (0, 0.9, 0); {spin}"
    axle = joint("Revolute", "J", None, "T", [(0, 0, -0.05)], 'uniform token physics:axis = "Z"')
    result = run(tmp_path, 10, table, axle, box("A", (0.3, 0, 0.02), (0.04, 0.04, 0.04), moving))
    assert math.hypot(*place(result, "A")[:2]) == approx(0.3, abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "count", "load"), [("Revolute", 10, 100), ("Spherical", 30, 1000)]
)
def test_a_heavy_load_on_a_light_chain_swings_with_its_energy(tmp_path, kind, count, load):
    length = 1 / count
    scene = [ball("Load", (1, 0, 0), radius=length / 2, mass=load)]
    for i in range(count):
        scene += [ball(f"L{i}", ((i + 0.5) * length, 0, 0), radius=length / 4, mass=0.01)]
        anchors = [(length / 2 if i else 0, 0, 0), (-length / 2, 0, 0)]
        scene += [joint(kind, f"J{i}", f"L{i - 1}" if i else None, f"L{i}", anchors, ABOUT_Y)]
    scene += [joint(kind, "Hook", f"L{count - 1}", "Load", [(length / 2, 0, 0), ORIGIN], ABOUT_Y)]
    result = run(tmp_path, 3, *scene)
    assert energy(result) == approx(0, abs=0.01 * load * G) and not result["findings"]


def test_a_staggered_tower_comes_to_rest(tmp_path):
    places = [(0.003 * (i % 2), 0, 0.0505 + 0.1005 * i) for i in range(20)]
    boxes = [box(f"B{i}", it, (0.1, 0.1, 0.1)) for i, it in enumerate(places)]
    result = run(tmp_path, 5, slab("Floor", (0, 0, -0.5), (4, 4, 1)), *boxes)
    assert speed(result, "B19") == 0 and place(result, "B19")[2] == approx(1.95, abs=1e-4)


@pytest.mark.parametrize("count", [1, 18])
def test_elastic_boxes_keep_their_energy_in_a_room(tmp_path, count):
    rng = random.Random(count)
    steel = made_of("Steel")
    scene = [gravity(G), material("Steel", 0, 0, 1)]
    for i in range(6):
        centre = [(0.3 if i % 2 else -0.3) * (k == i // 2) + 0.25 * (k == 2) for k in range(3)]
        scene += [slab(f"W{i}", centre, [0.1 if k == i // 2 else 0.8 for k in range(3)], steel)]
    for i in range(count):
        thrown = f"vector3f physics:velocity = {tuple(rng.uniform(-1, 1) for _ in 'xyz')}"
        position = (0.15 * (i % 3 - 1), 0.15 * (i // 3 % 3 - 1), 0.2 + 0.15 * (i // 9))
        turn = [rng.uniform(0, 90) for _ in "xyz"]
        scene += [box(f"B{i}", position, (0.05, 0.05, 0.05), steel, thrown, turn=turn)]
    assert energy(run(tmp_path, 2, *scene)) == approx(energy(run(tmp_path, 1e-4, *scene)), rel=0.01)
