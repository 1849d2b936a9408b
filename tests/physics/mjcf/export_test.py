"""What `convert` says and leaves behind when it writes MJCF. model_test.c has the motion."""

import math
from xml.etree import ElementTree

import pytest
from harness import report
from provoking import assert_finding
from pytest import approx
from scenes import at, ball, joint, mesh, prim, slab, write

ORIGIN = (0, 0, 0)
CHANGED = "physics/changed-for-mujoco"


def export(folder, *prims, status=0):
    result = report("convert", write(folder, *prims), "-o", "out.xml", cwd=folder, status=status)
    assert {it.name for it in folder.iterdir()} == {"scene.usda", *([] if status else ["out.xml"])}
    return result, None if status else ElementTree.parse(folder / "out.xml")


def test_a_drive_that_is_too_stiff_keeps_its_target_and_its_time_constant(tmp_path):
    values = {"stiffness": 6e4, "damping": 6e3, "maxForce": 100, "targetPosition": 30}
    lines = [f"float drive:angular:physics:{name} = {value}" for name, value in values.items()]
    hinge = joint("Revolute", "J", None, "A", [], *lines, schemas=["PhysicsDriveAPI:angular"])
    result, model = export(tmp_path, ball("A", ORIGIN), hinge)
    assert_finding(result, CHANGED, "stiffness from 3.44e+06 to 5e+03", "scene.usda", '"J"', "/J")
    servo = model.find("actuator/position")
    assert float(servo.get("kv")) / float(servo.get("kp")) == approx(0.1)
    assert float(model.find("keyframe/key").get("ctrl")) == approx(math.radians(30))


LINE = "point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]"
QUAD = "int[] faceVertexCounts = [4]; int[] faceVertexIndices = [0, 1, 2, 3]"
SHEET = [(0, 0, 1), (1, 0, 1), (0, 1, 1), (0.3, 0.3, 1 + 2e-7)]
FACES = [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]
HULL = 'uniform token physics:approximation = "convexHull"'
SPECK = [(1e-7 * x, 1e-7 * y, 1e-7 * (x + y == 0 and z)) for x, y, z in SHEET[:3]] + [ORIGIN]


@pytest.mark.parametrize(
    ("thing", "words"),
    [
        (ball("A", ORIGIN, radius=1e-4, mass=1e-9), "raised to (1e-14, 1e-14, 1e-14)"),
        (ball("A", ORIGIN, "float3 physics:diagonalInertia = (1, 1, 3)"), "to (1.5, 1.5, 3)"),
        (prim("Mesh", "A", (), LINE, QUAD), "this visual is left out"),
        (mesh("A", SPECK, FACES, HULL, 'uniform token purpose = "guide"'), "thickened"),
    ],
)
def test_what_mujoco_would_refuse_is_mended_and_named(tmp_path, thing, words):
    result, _ = export(tmp_path, thing, ball("B", (5, 0, 0)))
    changes = [it for it in result["findings"] if it["rule"] == CHANGED]
    assert {it["path"] for it in changes} == {"/A"}
    assert any(words in it["message"] for it in changes), changes


def test_what_every_body_has_is_said_once(tmp_path):
    damping = "float physxRigidBody:angularDamping = 0.05"
    balls = [ball(f"B{i}", (i, 0, 0), damping, schemas=["PhysxRigidBodyAPI"]) for i in range(5)]
    result, _ = export(tmp_path, *balls)
    (finding,) = [it for it in result["findings"] if "own damping" in it["message"]]
    assert "here and on 4 more" in finding["message"]


def test_an_unstable_model_is_not_written_and_leaves_no_log(tmp_path):
    bullet = ball("A", ORIGIN, "vector3f physics:velocity = (1e11, 0, 0)")
    result, _ = export(tmp_path, ball("B", (0, 5, 0)), bullet, status=1)
    assert_finding(result, "physics/unstable-in-mujoco", "QVEL", "scene.usda", '"A"', "/A")


def triangle(last_point, *lines):
    points = f"point3f[] points = [(0, 0, 0), (1, 0, 0), {last_point}]"
    faces = "int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0, 1, 2]"
    return prim("Mesh", "T", (), points, faces, *lines)


def test_a_subnormal_coordinate_becomes_zero(tmp_path):
    _, model = export(tmp_path, triangle((1e-42, 1, 0)))
    assert model.find("asset/mesh").get("vertex").startswith("0 0 0 1 0 0 0 1 0")


def test_the_back_of_an_open_mesh_is_lost(tmp_path):
    result, _ = export(tmp_path, triangle((0, 1, 0), "uniform bool doubleSided = true"))
    assert_finding(result, "physics/no-mjcf-form", "the back of", "scene.usda", '"T"', "/T")


def test_a_model_that_mujoco_refuses_is_not_written(tmp_path):
    result, _ = export(tmp_path, triangle((0, 1, 0), at(ORIGIN, [1e40] * 3)), status=1)
    assert_finding(result, "physics/mujoco-refuses", "does not load", "scene.usda", "#usda")


def test_a_scene_of_many_parts_says_how_it_was_tried(tmp_path):
    result, model = export(tmp_path, *(slab(f"S{i}", (i, 0, 0), (1, 1, 1)) for i in range(1001)))
    assert_finding(result, "physics/tried-in-parts", "5 parts", "scene.usda", "#usda")
    assert len(model.findall("worldbody/body")) == 1001


def test_a_chain_too_deep_for_mujocos_parser_is_cut(tmp_path):
    links = [ball(f"L{i}", (i, 0, 0)) for i in range(510)]
    welds = [joint("Fixed", f"J{i}", f"L{i}", f"L{i + 1}", [(1, 0, 0)]) for i in range(509)]
    result, model = export(tmp_path, *links, *welds)
    assert_finding(result, CHANGED, "cut after every 40", "scene.usda", '"L400"', "/L400")
    assert len(model.findall("equality/weld")) == 510 // 40
