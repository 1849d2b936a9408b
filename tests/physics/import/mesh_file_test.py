"""Mesh files of each format, as a URDF names them."""

import base64
import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import PROJECT, report, rules
from provoking import assert_finding, report_without
from pytest import approx
from urdfs import (
    FACES,
    POINTS,
    UsdGeom,
    assert_tetrahedron,
    converted,
    inertial,
    link,
    mesh_link,
    obj,
    origin,
    rotation,
    save,
    shape,
    shapes_of,
    stl,
    surface_of,
    texture_of,
    words,
    write,
)

IMAGE = (PROJECT / "tests/fuzz/seeds/png.image").read_bytes()
CORNERS = [index for face in FACES for index in face]
RED = '<material name="red"><color rgba="1 0 0 1"/></material>'


def text_stl():
    loops = ["".join(f"vertex {words(POINTS[i])}\n" for i in face) for face in FACES]
    facets = [f"facet normal 0 0 0\nouter loop\n{it}endloop\nendfacet\n" for it in loops]
    return f"solid m\n{''.join(facets)}endsolid m\n"


def ply():
    head = "ply\nformat ascii 1.0\nelement vertex 4\n"
    head += "".join(f"property float {axis}\n" for axis in "xyz")
    head += "element face 4\nproperty list uchar int vertex_indices\nend_header\n"
    return head + "".join(f"{words(it)}\n" for it in [*POINTS, *((3, *face) for face in FACES)])


def collada(up):
    """In centimetres, on a node that is 100 along x."""
    axes = "".join(f'<param name="{axis}" type="float"/>' for axis in "XYZ")
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>{up}_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array id="a" count="12">{words(POINTS.flat)}</float_array>
<technique_common><accessor source="#a" count="4" stride="3">{axes}</accessor></technique_common>
</source><vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="4"><input semantic="VERTEX" source="#v" offset="0"/><p>{words(CORNERS)}</p>
</triangles></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><translate>100 0 0</translate>
<instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


def gltf():
    data = struct.pack("<36f", *POINTS[CORNERS].flat)
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
            "buffers": [{"uri": uri, "byteLength": len(data)}],
        }
    )


# As people and other programs spell it.
LOOSE_OBJ = """v .0 0 0 # the origin
  v 1. +0 -.0
V 0 .2e1 0 1 0 0 .5\rv 0 0 \\\r
\t3
v 9 9 9
vt .5
f 01 +3 002
\tF 1 2 4 # a side
f -04 -3 -2
f 3 1 4"""

# The content, its points in the link, and the findings.
FILES = {
    "binary.stl": (stl(), POINTS, []),
    "solid.stl": (b"solid" + stl()[5:], POINTS, []),
    "text.STL": ("\ufeff" + text_stl().replace("\n", "\r\n"), POINTS, []),
    "m.obj": ("\ufeff" + obj(), POINTS, []),
    "loose.obj": (LOOSE_OBJ, POINTS, ["import/mesh-detail-left-out"]),
    "m.ply": (ply(), POINTS, []),
    "z.dae": (collada("Z"), POINTS / 100 + (1, 0, 0), []),
    "y.dae": (collada("Y"), POINTS / 100 + (1, 0, 0), ["urdf/up-axis-ignored"]),
    "m.gltf": (gltf(), POINTS[:, [0, 2, 1]] * (1, -1, 1), []),
}


@pytest.mark.parametrize("name", FILES)
def test_units_and_up_axes_are_treated_as_ros_treats_them(tmp_path, name):
    content, points, findings = FILES[name]
    save(tmp_path / name, content)
    stage, result = converted(write(tmp_path, mesh_link(name)))
    assert_tetrahedron(shapes_of(stage)[0], points)
    assert rules(result) == findings


@pytest.mark.parametrize("tag", ["visual", "collision"])
@pytest.mark.parametrize("scale", [(0.5, 2, 3), (1, -1, 1), (-1, -2, 1)])
def test_a_scaled_or_mirrored_mesh_still_faces_outwards(tmp_path, scale, tag):
    save(tmp_path / "m.stl", stl())
    turn = (0.2, 1, -2)
    part = mesh_link("m.stl", origin((1, 2, 3), turn), scale=words(scale), tag=tag)
    stage, _ = converted(write(tmp_path, part))
    assert_tetrahedron(shapes_of(stage)[0], POINTS * scale @ rotation(turn).T + (1, 2, 3))


def test_a_mesh_is_stored_once(tmp_path):
    save(tmp_path / "m.stl", stl())
    save(tmp_path / "copy.stl", stl())
    shapes = [
        shape(tag, f'<mesh filename="{name}"/>')
        for tag in ("visual", "collision")
        for name in ("m.stl", "copy.stl")
    ]
    stage, _ = converted(write(tmp_path, link("a", inertial(), *shapes)))
    assert len(shapes_of(stage)) == 4
    assert (tmp_path / "out/r.usda").read_text().count("point3f[] points") == 1


def test_a_files_own_material_beats_that_of_the_urdf(tmp_path):
    save(tmp_path / "m.mtl", "newmtl blue\nKd 0 0 1\n")
    for text, colour in ((obj("mtllib m.mtl", "usemtl blue"), (0, 0, 1)), (obj(), (1, 0, 0))):
        save(tmp_path / "m.obj", text)
        stage, _ = converted(write(tmp_path, mesh_link("m.obj", RED)))
        surface = surface_of(shapes_of(stage)[0])
        assert tuple(surface.GetInput("diffuseColor").Get()) == approx(colour)


@pytest.mark.parametrize("named_by", ["the mesh", "the urdf"])
def test_a_texture_is_copied_beside_the_output(tmp_path, named_by):
    save(tmp_path / "art/wood.png", IMAGE)
    save(tmp_path / "m.mtl", "newmtl wood\nmap_Kd art\\Wood.PNG\n")
    own = ["mtllib m.mtl", "usemtl wood"] if named_by == "the mesh" else []
    save(tmp_path / "m.obj", obj(*own))
    material = "" if own else '<material><texture filename="art/wood.png"/></material>'
    stage, _ = converted(write(tmp_path, mesh_link("m.obj", material)))

    (mesh,) = shapes_of(stage)
    texture = texture_of(mesh)
    assert texture.path.startswith("./textures/")
    assert Path(texture.resolvedPath).read_bytes() == IMAGE
    points = np.array(mesh.GetAttribute("points").Get())
    uvs = UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st")
    assert uvs.GetInterpolation() == "vertex"
    assert np.array(uvs.ComputeFlattened()) == approx(points[:, :2] / (1, 2))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.stl", "", "it is empty"),
        ("m.stl", stl()[:-20], "cannot be read"),
        ("m.stl", stl(float("nan")), "cannot be read"),
        ("m.stl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("m.obj", "v 0 0 0\nf 1 2 3\n", "cannot be read"),
        ("m.dae", collada("Z")[:400], "cannot be read"),
        ("m.ply", ply().replace("vertex 4", "vertex 4000000000"), "cannot be read"),
    ],
    ids=range(7),
)
def test_an_unreadable_mesh_is_an_error_at_its_line(tmp_path, name, content, cause):
    save(tmp_path / name, content)
    result = report("check", write(tmp_path, mesh_link(name)), status=1)
    assert_finding(result, "import/unreadable-mesh", cause, "r.urdf", name)


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "m.stl")
    result = report("check", write(tmp_path, mesh_link("m.stl")), status=1)
    assert rules(result) == ["import/unreadable-mesh"]


def test_a_machine_without_assimp_is_told_so(tmp_path):
    save(tmp_path / "m.stl", stl())
    result = report_without("libassimp", tmp_path, "check", write(tmp_path, mesh_link("m.stl")))
    assert_finding(result, "import/unavailable", "assimp", "r.urdf", "m.stl")


@pytest.mark.parametrize("vertex", ["v 1 2", "v 1 2 z", "v 1 2 3 4 5", "vn 0 1"])
def test_a_vertex_is_never_dropped(tmp_path, vertex):
    save(tmp_path / "m.obj", obj("# a title", vertex))
    result = report("check", tmp_path / "m.obj", status=1)
    assert_finding(result, "import/unreadable-mesh", "line 2", "m.obj")


def test_a_binary_stl_that_is_cut_short_says_so(tmp_path):
    save(tmp_path / "m.stl", b"solid" + stl()[5:-20])
    result = report("check", tmp_path / "m.stl", status=1)
    assert_finding(result, "import/unreadable-mesh", "ends before its last triangle", "m.stl")
