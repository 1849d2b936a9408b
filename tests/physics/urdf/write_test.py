"""URDF out: random mechanisms survive the way there and back, and what cannot is reported."""

import math
import random
from xml.etree import ElementTree

import numpy as np
import pytest
import scenes
import urdfs
from harness import PROJECT, report, rules, simstage
from provoking import assert_finding
from pytest import approx
from scenes import ball, joint, prim
from urdfs import POINTS, Usd, assert_tetrahedron, converted, save, shapes_of, world_matrix

LOST = "physics/no-urdf-form"
HULL = 'uniform token physics:approximation = "convexHull"'


class Author:
    """A tree whose joints have any axis, frames and order of bodies, in metres or centimetres."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.unit = self.random.choice([1, 0.01])
        self.poses = {None: (np.zeros(3), np.array([1.0, 0, 0, 0]))}
        self.prims = []
        for number in range(self.random.randint(2, 7)):
            parent = self.random.choice(list(self.poses))
            self.add_body(f"B{number}")
            if parent or self.random.random() < 0.8:
                self.add_joint(f"J{number}", parent, f"B{number}")

    def vector(self, low, high):
        return np.array([self.random.uniform(low, high) for _ in range(3)])

    def pose(self):
        turn = np.array([self.random.gauss(0, 1) for _ in range(4)])
        return self.vector(-0.5, 0.5) / self.unit, turn / np.linalg.norm(turn)

    def placement(self, pose):
        order = 'uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient"]'
        values = [f"double3 xformOp:translate = {text(pose[0])}"]
        return [*values, f"quatd xformOp:orient = {text(pose[1])}", order]

    def add_body(self, name):
        self.poses[name] = self.pose()
        place, size = self.placement(self.pose()), self.random.uniform(0.05, 0.1) / self.unit
        points = [tuple(it) for it in (size * POINTS).tolist()]
        collider = self.random.choice(
            [
                prim("Cube", "C", ["PhysicsCollisionAPI"], *place, f"double size = {size}"),
                prim("Sphere", "C", ["PhysicsCollisionAPI"], *place, f"double radius = {size}"),
                scenes.mesh("C", points, urdfs.FACES, HULL, *place),
            ]
        )
        centre, axes = self.pose()
        mass = [
            f"float physics:mass = {self.random.uniform(0.5, 3)}",
            f"point3f physics:centerOfMass = {text(centre)}",
            f"float3 physics:diagonalInertia = {text(self.vector(0.1, 0.2) / self.unit**2)}",
            f"quatf physics:principalAxes = {text(axes)}",
        ]
        schemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]
        lines = [*self.placement(self.poses[name]), *mass, collider]
        self.prims.append(prim("Xform", name, schemas, *lines))

    def add_joint(self, name, *ends):
        kind = self.random.choice(["Revolute", "Revolute", "Prismatic", "Fixed"])
        ends = self.random.sample(ends, 2)
        position, turn = self.pose()
        anchors, lines = [], []
        for side, end in enumerate(ends):
            inverse = self.poses[end][1] * (1, -1, -1, -1)
            anchors.append(np.array(scenes.rotate(inverse, position - self.poses[end][0])).tolist())
            lines.append(f"quatf physics:localRot{side} = {text(product(inverse, turn))}")
        if kind != "Fixed":
            lines.append(f'uniform token physics:axis = "{self.random.choice("XYZ")}"')
        if kind != "Fixed" and self.random.random() < 0.5:
            reach = 5 if kind == "Revolute" else 0.05 / self.unit
            lines.append(f"float physics:lowerLimit = {-reach * self.random.uniform(0.1, 1)}")
            lines.append(f"float physics:upperLimit = {reach * self.random.uniform(0.1, 1)}")
        self.prims.append(joint(kind, name, *ends, anchors, *lines))

    def write(self, folder):
        return scenes.write(folder, *self.prims, head=f'upAxis = "Z"; metersPerUnit = {self.unit}')


def text(numbers):
    return tuple(numbers.tolist())


def product(a, b):
    return np.array(
        [a[0] * b[0] - a[1:] @ b[1:], *(a[0] * b[1:] + b[0] * a[1:] + np.cross(a[1:], b[1:]))]
    )


def without_contacts(file, unit):
    stage = Usd.Stage.Open(str(file))
    roots = [it.GetPath() for it in stage.GetPseudoRoot().GetChildren()]
    members = f"rel collection:colliders:includes = [{', '.join(f'<{it}>' for it in roots)}]"
    group = prim("PhysicsCollisionGroup", "G", (), members, "rel physics:filteredGroups = </G>")
    head = f'subLayers = [@{file.name}@]; upAxis = "Z"; metersPerUnit = {unit}'
    return scenes.write(file.parent, group, head=head, name=f"apart_{file.name}")


def motion(file, unit):
    """Each body's mass, moments and spin, and each moving joint's position, by name."""
    result = report("run", without_contacts(file, unit), "--seconds", 0.2, "--dt", 1e-3)
    facts = {
        path.split("/")[-1]: [it["mass"], *it["inertia"], *it["angular_velocity"]]
        for path, it in result["bodies"].items()
    }
    joints = {path.split("/")[-1]: [it["position"]] for path, it in result["joints"].items()}
    return facts | {name: it for name, it in joints.items() if name.startswith("J")}


def colliders(file, unit):
    """A sphere's centre and radius; or else the sum of a shape's corners and of their squares."""
    stage, found = Usd.Stage.Open(str(file)), []
    for shape in shapes_of(stage):
        if not shape.HasAPI("PhysicsCollisionAPI"):
            continue
        matrix = world_matrix(shape)
        if shape.GetTypeName() == "Sphere":
            found.append(unit * np.array([*matrix[3, :3], shape.GetAttribute("radius").Get()]))
            continue
        if shape.GetTypeName() == "Cube":
            points = (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * shape.GetAttribute("size").Get()
        else:
            points = np.array(shape.GetAttribute("points").Get())
        points = unit * (points @ matrix[:3, :3] + matrix[3, :3])
        found.append([*points.sum(axis=0), *(points.T @ points).flat])
    return sorted(map(list, found))


@pytest.mark.parametrize("seed", range(25))
def test_a_random_mechanism_survives_the_way_to_urdf_and_back(tmp_path, seed):
    author = Author(seed)
    original, back = author.write(tmp_path), tmp_path / "back.usda"
    assert rules(report("convert", original, "-o", tmp_path / "r.urdf")) == []
    assert rules(report("convert", tmp_path / "r.urdf", "-o", back)) == []

    before, after = motion(original, author.unit), motion(back, 1)
    assert len(after) > 1 and set(after) <= set(before)
    for name, facts in before.items():
        assert after.get(name, [0]) == approx(facts, rel=1e-3, abs=1e-4), name
    for old, new in zip(colliders(original, author.unit), colliders(back, 1), strict=True):
        assert new == approx(old, abs=1e-4)


def test_a_urdf_keeps_its_joints_through_usd(tmp_path):
    def joints(file):
        found = {}
        for element in ElementTree.parse(file).findall("joint"):
            found[element.get("name")] = element.get("type")
            for part in element:
                for key, value in part.attrib.items():
                    name = f"{element.get('name')} {part.tag} {key}"
                    is_name = key in ("link", "joint")
                    found[name] = value if is_name else [float(it) for it in value.split()]
        return found

    arm = PROJECT / "examples/arm/arm.urdf"
    simstage("convert", arm, "-o", tmp_path / "arm.usda")
    assert rules(report("convert", tmp_path / "arm.usda", "-o", tmp_path / "arm.urdf")) == []
    written = joints(tmp_path / "arm.urdf")
    for name, value in joints(arm).items():
        if not name.startswith("tool"):
            assert written[name] == approx(value, abs=1e-5), name


@pytest.mark.parametrize(
    ("locked", "types"),
    [
        ("transZ rotX rotY", ["planar"]),
        ("transX transY rotX rotY", ["prismatic", "continuous"]),
        ("transX transY transZ", 3 * ["continuous"]),
    ],
)
def test_a_joint_of_several_freedoms_moves_as_before(tmp_path, locked, types):
    ends = [(axis, end) for axis in locked.split() for end in ("low = 1", "high = -1")]
    lines = [f"float limit:{axis}:physics:{end}" for axis, end in ends]
    lines += [f"quatf physics:localRot{side} = (0.8, 0.36, 0.48, 0)" for side in (0, 1)]
    schemas = [f"PhysicsLimitAPI:{axis}" for axis in locked.split()]
    generic = joint("", "K", None, "A", [(0, 0, 0), (-0.3, 0.2, -0.1)], *lines, schemas=schemas)
    original = scenes.write(tmp_path, ball("A", (0.3, -0.2, 0.1)), generic)
    simstage("convert", original, "-o", tmp_path / "r.urdf")
    simstage("convert", tmp_path / "r.urdf", "-o", tmp_path / "back.usda")

    assert [it.get("type") for it in ElementTree.parse(tmp_path / "r.urdf").iter("joint")] == types
    before, after = (
        report("run", it, "--seconds", 0.2) for it in (original, tmp_path / "back.usda")
    )
    old = before["bodies"]["/A"]
    (new,) = [it for path, it in after["bodies"].items() if path.endswith("/A")]
    assert new["angular_velocity"] == approx(old["angular_velocity"], abs=0.01)

    # The link's origin has moved to its joint.
    anchor = np.add(old["position"], scenes.rotate(old["orientation"], (-0.3, 0.2, -0.1)))
    assert new["position"] == approx(anchor, abs=1e-3)
    assert math.dist(old["position"], (0.3, -0.2, 0.1)) > 0.01


def test_y_up_becomes_z_up(tmp_path):
    scene = scenes.write(tmp_path, ball("A", (1, 2, 3)), head='upAxis = "Y"; metersPerUnit = 1')
    simstage("convert", scene, "-o", tmp_path / "r.urdf")
    place = ElementTree.parse(tmp_path / "r.urdf").find("joint[@type='floating']/origin")
    numbers = [float(it) for it in f"{place.get('xyz')} {place.get('rpy')}".split()]
    assert numbers == approx([1, -3, 2, math.pi / 2, 0, 0])


def test_strict_readers_get_possible_moments_and_different_names(tmp_path):
    moments = "float3 physics:diagonalInertia = (0.1, 0.2, 0.3)"
    capsule = prim(
        "Capsule", "A", scenes.BODY, moments, "quatf physics:principalAxes = (1, 0, 0, 0)"
    )
    simstage("convert", scenes.write(tmp_path, capsule), "-o", tmp_path / "r.urdf")
    link = ElementTree.parse(tmp_path / "r.urdf").find("link[@name='A']")
    x, y, z = (float(link.find("inertial/inertia").get(it)) for it in ("ixx", "iyy", "izz"))
    assert x + y > z + 1e-7 and (x, y, z) == approx((0.1, 0.2, 0.3), rel=1e-5)
    assert len({it.get("name") for it in link if it.tag != "inertial"}) == 6


def test_a_loop_and_a_drive_are_reported(tmp_path):
    gains = "float drive:angular:physics:stiffness = 1"
    first = joint("Revolute", "J", None, "A", [], gains, schemas=["PhysicsDriveAPI:angular"])
    closing = joint("Revolute", "K", None, "A", [], "bool physics:excludeFromArticulation = 1")
    scene = scenes.write(tmp_path, ball("A", (0, 0, 0)), first, closing)
    findings = report("convert", scene, "-o", tmp_path / "r.urdf")["findings"]
    for path, words in (("/J", "gains"), ("/K", "closes a loop")):
        result = {"findings": [it for it in findings if it["path"] == path]}
        assert_finding(result, LOST, words, "scene.usda", f'"{path[1:]}"', path)
    assert len(ElementTree.parse(tmp_path / "r.urdf").findall("joint")) == 1


def test_meshes_and_textures_are_named_through_the_package_and_replace_nothing(tmp_path):
    image = save(tmp_path / "t.png", (PROJECT / "tests/fuzz/seeds/png.image").read_bytes())
    save(tmp_path / "m.obj", urdfs.obj())
    material = '<material name="wood"><texture filename="t.png"/></material>'
    source = urdfs.write(tmp_path, urdfs.mesh_link("m.obj", material, scale="1 -2 1"))
    save(tmp_path / "ros/package.xml", "<package><name>mine</name></package>")
    older = save(tmp_path / "ros/urdf/meshes/a_m.obj", "an older file")
    output = tmp_path / "ros/urdf/r.urdf"
    simstage("convert", source, "-o", output)

    name = ElementTree.parse(output).find(".//mesh").get("filename")
    assert name.startswith("package://mine/urdf/meshes/a_m")
    assert older.read_text() == "an older file"
    stage, result = converted(output)
    (mesh,) = shapes_of(stage)
    assert_tetrahedron(mesh, POINTS * (1, -2, 1))
    with open(urdfs.texture_of(mesh).resolvedPath, "rb") as copy:
        assert copy.read() == image.read_bytes() and rules(result) == []
