"""What the reader makes of units, and what it says about all that it cannot honour."""

import math
import random
import xml.etree.ElementTree as ElementTree

import pytest
from harness import PROJECT, report, simstage
from pytest import approx
from scenes import BODY, at, ball, joint, mesh, place, prim, run, slab, write

ORIGIN = (0, 0, 0)


def random_scene(seed, metres, kilograms, tilt):
    """One mechanism for each seed, written in any units under a root that is tilted about x."""
    rng = random.Random(seed)
    m, kg = 1 / metres, 1 / kilograms

    def vector(low, high, unit=1):
        return tuple(rng.uniform(low, high) * unit for _ in range(3))

    parts = [slab("Floor", (0, 0, -1.1 * m), (20 * m, 20 * m, m))]
    for i in range(4):
        weight = rng.choice([f"mass = {2 * kg}", f"density = {500 * kg / m**3}"])
        lines = [
            at((0.5 * i * m, 0, 0), vector(0.05, 0.1, m), vector(-90, 90)),
            f"float physics:{weight}",
            f"vector3f physics:velocity = {vector(-0.3, 0.3, m)}",
            f"vector3f physics:angularVelocity = {vector(-90, 90)}",
        ]
        parts.append(prim(rng.choice(["Cube", "Sphere"]), f"B{i}", BODY, *lines))
    for i in range(1, 4):
        turns = rng.random() < 0.6
        way, unit, effort = ("angular", 100, kg * m * m) if turns else ("linear", m, kg * m)
        lines = [
            f"float physics:lowerLimit = {-0.2 * unit}; float physics:upperLimit = {0.3 * unit}",
            f"float drive:{way}:physics:stiffness = {30 * effort / unit}",
            f"float drive:{way}:physics:damping = {2 * effort / unit}",
            f"float drive:{way}:physics:maxForce = {4 * effort}",
            f"float drive:{way}:physics:targetPosition = {0.25 * unit}",
            f"float physxJoint:armature = {0.01 * (effort if turns else kg)}",
        ]
        ends = rng.sample([f"W/B{i - 1}", f"W/B{i}"], 2)
        anchors = [vector(-2, 2), vector(-2, 2)]
        kind = "Revolute" if turns else "Prismatic"
        parts.append(
            joint(kind, f"J{i}", *ends, anchors, *lines, schemas=[f"PhysicsDriveAPI:{way}"])
        )
    return prim("Xform", "W", (), at(ORIGIN, turn=(tilt, 0, 0)), *parts)


@pytest.mark.parametrize("seed", range(12))
def test_a_scene_moves_the_same_in_other_units_and_with_the_other_up_axis(tmp_path, seed):
    metres, kilograms = [(0.01, 1), (0.001, 0.001), (0.3048, 14.6)][seed % 3]
    head = f'upAxis = "Y"; metersPerUnit = {metres}; kilogramsPerUnit = {kilograms}'
    first = run(tmp_path, 0.5, random_scene(seed, 1, 1, 0))
    second = run(tmp_path, 0.5, random_scene(seed, metres, kilograms, -90), head=head)
    for path, body in first["bodies"].items():
        x, y, z = second["bodies"][path]["position"]
        assert [x, -z, y] == approx(body["position"], abs=2e-4)
        assert second["bodies"][path]["inertia"] == approx(body["inertia"], rel=1e-5)


def test_instanced_bodies_move_each_on_their_own(tmp_path):
    arm = ball("Bob", (1, 0, 0)), joint("Spherical", "J", "Arm", "Arm/Bob", [ORIGIN, (-1, 0, 0)])
    copies = [
        f'def "A{i}" (instanceable = true; references = </Arm>) {{\n{at((0, i, i))}\n}}\n'
        for i in range(2)
    ]
    result = run(tmp_path, 0.4, prim("Xform", "Arm", (), *arm).replace("def", "class", 1), *copies)
    x, y, z = place(result, "A0/Bob")
    assert math.hypot(x, z) == approx(1) and z < -0.5
    assert place(result, "A1/Bob") == approx([x, y + 1, z + 1])


def hinge(*lines, second="A"):
    return joint("Revolute", "J", None, second, [], *lines)


TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
FAULTS = [
    (ball("B", (1, 0, 0), mass=-2), "physics/invalid-value", "is -2"),
    (ball("B", (1, 0, 0), mass="nan"), "physics/invalid-value", "nan"),
    (ball("B", (1, 0, 0), radius=0), "geometry/shape-size", "left out"),
    (ball("B", ("inf", 0, 0)).replace("'", ""), "geometry/xform-op", "not finite"),
    (ball("B", (1, 0, 0), "float physics:friction = 1"), "physics/unread-attribute", "friction"),
    (
        ball("B", (1, 0, 0), "float3 physics:diagonalInertia = (1, 1, 9)"),
        "physics/impossible-inertia",
        "9",
    ),
    (
        ball("B", (1, 0, 0), "float physics:density.timeSamples = {0: 1, 9: 2}"),
        "physics/animation-ignored",
        "density",
    ),
    (
        ball("B", (1, 0, 0), "rel material:binding:physics = </Gone>"),
        "geometry/material-binding",
        "Gone",
    ),
    (
        ball("B", (1, 0, 0), "rel physics:simulationOwner = </Gone>"),
        "physics/unread-attribute",
        "Owner",
    ),
    (ball("B", (1, 0, 0), "float physxVehicleWheel:radius = 1"), "physics/unsupported", "Wheel"),
    (ball("B", (1, 0, 0), ball("C", (1, 0, 0))), "usd/nested-body-no-joint", "falls free"),
    (ball("B", (1, 0, 0), schemas=["PhysicsColisionAPI"]), "physics/unsupported", "Colision"),
    (prim("Xform", "B", BODY[:1]), "physics/no-mass", "1 kg"),
    (
        prim("Cube", "B", BODY[:2], "float physics:mass = 1"),
        "physics/schema-not-applied",
        "MassAPI",
    ),
    (prim("Xform", "B", BODY[1:2], prim("Cube", "C")), "physics/schema-not-applied", "under it"),
    (prim("Points", "B", BODY[1:2]), "physics/unsupported", "Points"),
    (prim("PointInstancer", "P", (), ball("B", ORIGIN)), "physics/unsupported", "PointInstancer"),
    (mesh("M", TRIANGLE, [(0, 1, 7)]), "geometry/mesh-topology", "faceVertexIndices"),
    (mesh("M", TRIANGLE[:2], [(0, 1, 1)], schemas=BODY[:1]), "physics/invalid-value", "no area"),
    (hinge(second="Gone"), "physics/missing-target", "Gone"),
    (hinge('uniform token physics:axis = "W"'), "physics/invalid-value", '"W"'),
    (hinge("float drive:angular:physics:stiffness = 1"), "physics/unread-attribute", "stiffness"),
    (
        hinge("float physics:lowerLimit = 9; float physics:upperLimit = 1"),
        "physics/invalid-value",
        "locks",
    ),
    (hinge("point3f physics:localPos0 = (0, 0, 1)"), "physics/joint-frames-apart", "1 m"),
]


@pytest.mark.parametrize(("text", "rule", "word"), FAULTS, ids=[word for *_, word in FAULTS])
def test_a_fault_is_a_located_warning_and_the_rest_runs(tmp_path, text, rule, word):
    result = run(tmp_path, 0.01, ball("A", ORIGIN), text)
    (finding,) = (found for found in result["findings"] if found["rule"] == rule)
    assert word in finding["message"] and finding["line"] > 2 and finding["hint"]
    assert finding["severity"] == "warning" and "/A" in result["bodies"]


def test_inspect_prints_the_description_or_a_part_of_it(tmp_path):
    path = write(tmp_path, ball("A", ORIGIN), hinge("float physics:upperLimit = 90"))
    assert "high 1.5708" in simstage("inspect", path, "--physics").stdout
    part = report("inspect", path, "/A", "--physics")
    assert (list(part["bodies"]), part["joints"]) == (["/A"], {})
    simstage("inspect", path, "/Gone", "--physics", status=2)


def test_mjcf_names_what_it_cannot_hold(tmp_path):
    path = write(tmp_path, ball("A", ORIGIN), hinge("float physics:breakForce = 5"))
    (finding,) = report("convert", path, "-o", tmp_path / "out.xml")["findings"]
    assert (finding["rule"], finding["path"]) == ("physics/no-mjcf-form", "/J") and finding["line"]
    assert ElementTree.parse(tmp_path / "out.xml").find(".//body/joint").get("type") == "hinge"
    simstage("convert", path, "--physics", "-o", path, status=2)


@pytest.mark.parametrize("options", [["-o", "out.xml"], ["--physics", "-o", "out.usda"]])
def test_an_export_names_the_behaviour_that_it_leaves_out(tmp_path, options):
    result = report("convert", PROJECT / "examples/hover/hover.usda", *options, cwd=tmp_path)
    lost = {found["path"] for found in result["findings"] if "leaves out" in found["message"]}
    assert lost == {"/World/Drone", "/World/Drone/Pilot", "/World/Test"}
