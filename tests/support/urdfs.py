"""Small URDFs and mesh files, written as text, and OpenUSD's view of what they become."""

import math
import struct

import numpy as np
import pytest
from harness import PROJECT, report

pytest.importorskip("pxr", reason="OpenUSD is absent")
from pxr import Usd, UsdGeom, UsdShade  # noqa: E402

ROBOTS = PROJECT / ".env/test/share/example-robot-data/robots"
needs_robots = pytest.mark.skipif(not ROBOTS.is_dir(), reason="example-robot-data is absent")

# A tetrahedron with no symmetry, whose faces are anticlockwise from outside.
POINTS = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)], float)
FACES = [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]


def words(numbers):
    return " ".join(map(str, numbers))


def origin(xyz=(0, 0, 0), rpy=(0, 0, 0)):
    return f'<origin xyz="{words(xyz)}" rpy="{words(rpy)}"/>'


def inertial(mass=1, tensor=(0.1, 0, 0, 0.1, 0, 0.1), place=""):
    names = ["ixx", "ixy", "ixz", "iyy", "iyz", "izz"]
    entries = " ".join(f'{name}="{value}"' for name, value in zip(names, tensor, strict=True))
    return f'<inertial>{place}\n<mass value="{mass}"/>\n<inertia {entries}/>\n</inertial>'


def link(name, *parts):
    """It weighs 1 kg, unless it is given parts."""
    return "\n".join([f'<link name="{name}">', *(parts or [inertial()]), "</link>"])


def shape(tag, geometry, *parts):
    return "\n".join([f"<{tag}>", *parts, f"<geometry>{geometry}</geometry>", f"</{tag}>"])


def mesh_link(filename, *parts, scale="1 1 1", tag="visual", name="a"):
    mesh = f'<mesh filename="{filename}" scale="{scale}"/>'
    return link(name, inertial(), shape(tag, mesh, *parts))


def joint(name, kind, parent, child, *parts):
    ends = [f'<parent link="{parent}"/>', f'<child link="{child}"/>']
    return "\n".join([f'<joint name="{name}" type="{kind}">', *ends, *parts, "</joint>"])


def robot(*parts):
    return "\n".join(['<?xml version="1.0"?>', '<robot name="r">', *parts, "</robot>\n"])


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write(folder, *parts):
    return save(folder / "r.urdf", robot(*parts))


def stl(size=1):
    facets = [struct.pack("<12fH", 0, 0, 0, *(size * POINTS[list(it)]).flat, 0) for it in FACES]
    return bytes(80) + struct.pack("<I", len(facets)) + b"".join(facets)


def obj(*head):
    points = [f"v {words(it)}\nvt {it[0]} {it[1] / 2}" for it in POINTS]
    faces = ["f " + words(f"{i + 1}/{i + 1}" for i in face) for face in FACES]
    return "\n".join([*head, *points, *faces, ""])


def rotation(rpy):
    """Rz(yaw) Ry(pitch) Rx(roll), for columns."""
    (a, b, c), (x, y, z) = map(math.cos, rpy), map(math.sin, rpy)
    roll = np.array([[1, 0, 0], [0, a, -x], [0, x, a]])
    pitch = np.array([[b, 0, y], [0, 1, 0], [-y, 0, b]])
    return np.array([[c, -z, 0], [z, c, 0], [0, 0, 1]]) @ pitch @ roll


def converted(file, *options):
    """The stage as OpenUSD opens it, and what `convert` reports."""
    output = file.parent / "out/r.usda"
    output.parent.mkdir(exist_ok=True)
    result = report("convert", file, "-o", output, *options)
    stage = Usd.Stage.Open(str(output))
    stage.Reload()
    return stage, result


def shapes_of(stage):
    prims = stage.Traverse(Usd.TraverseInstanceProxies())
    return [it for it in prims if it.IsA(UsdGeom.Gprim)]


def world_matrix(prim):
    """For rows, as USD has it."""
    return np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(0))


def triangles_of(prim):
    """The corners of a mesh in the world, anticlockwise from what USD takes for outside."""
    mesh, matrix = UsdGeom.Mesh(prim), world_matrix(prim)
    points = np.array(mesh.GetPointsAttr().Get()) @ matrix[:3, :3] + matrix[3, :3]
    corners = points[np.array(mesh.GetFaceVertexIndicesAttr().Get())].reshape(-1, 3, 3)
    return corners if np.linalg.det(matrix) > 0 else corners[:, ::-1]


def assert_tetrahedron(prim, points):
    """Require a mesh to have these corners in the world, and its faces to look outwards."""
    corners = triangles_of(prim)
    distances = np.linalg.norm(corners.reshape(-1, 1, 3) - points, axis=2)
    assert distances.min(axis=0).max() < 1e-5 and distances.min(axis=1).max() < 1e-5
    volume = abs(np.linalg.det(points[1:] - points[0]))
    assert np.linalg.det(corners).sum() == pytest.approx(volume, rel=1e-4)


def surface_of(prim):
    material, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()
    return material.ComputeSurfaceSource()[0]


def texture_of(prim):
    (source,), _ = surface_of(prim).GetInput("diffuseColor").GetConnectedSources()
    return source.source.GetInput("file").Get()
