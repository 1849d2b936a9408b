"""The routes that give the workbench its page, and a stage's triangles, materials and images."""

import gzip
import json
import math
import re
import struct

import numpy as np
import pytest
from harness import PROJECT, report
from serving import Served

HEAD = '#usda 1.0\n(\n    metersPerUnit = {}\n    upAxis = "Z"\n)\n'

TEXTURED = """
def Cube "Box" (prepend apiSchemas = ["MaterialBindingAPI"])
{
    rel material:binding = </Look>
    custom asset secret = @./scene.usda@
}
def Material "Look"
{
    token outputs:surface.connect = </Look/Surface.outputs:surface>
    def Shader "Surface"
    {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </Look/Image.outputs:rgb>
        token outputs:surface
    }
    def Shader "Image"
    {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @FILE@
        float3 outputs:rgb
    }
}
"""


def stage(folder, text, metres=1):
    folder.mkdir(exist_ok=True)
    (folder / "scene.usda").write_text(HEAD.format(metres) + text)
    return folder / "scene.usda"


def get(server, route):
    server.connection.request("GET", route)
    response = server.connection.getresponse()
    return response.status, response.read()


def scenery(server, route="/api/scene"):
    status, body = get(server, route)
    assert status == 200, body
    (length,) = struct.unpack_from("<I", body)
    return json.loads(body[4 : 4 + length]), body[4 + length :]


def numbers(arrays, span, kind="<f4"):
    return np.frombuffer(arrays, kind, span[1], span[0])


def triangles(scene, arrays, part):
    """The vertices of each triangle, with positions in the world."""
    mesh = scene["meshes"][part["mesh"]]
    vertices = numbers(arrays, mesh["vertices"]).reshape(-1, 6 + 4 * len(mesh["primvars"]))
    vertices = vertices.astype(float)
    matrix = np.reshape(part["matrix"], (4, 3))
    vertices[:, :3] = vertices[:, :3] @ matrix[:3] + matrix[3]
    return vertices[numbers(arrays, mesh["corners"], "<u4").reshape(-1, 3)]


def test_the_page_and_what_it_names_are_in_the_program():
    with Served(PROJECT / "examples/demo.usda") as server:
        page = get(server, "/")[1].decode()
        named = re.findall(r'(?:src|href)="([^"]*)"', page)
        assert len(named) == 3
        for name in named:
            plain = get(server, "/" + name)[1]
            server.connection.request("GET", "/" + name, headers={"Accept-Encoding": "gzip, br"})
            assert gzip.decompress(server.connection.getresponse().read()) == plain
            assert len(plain) > 100
        assert get(server, "/workbench/absent.js")[0] == 404


def test_a_sphere_in_centimetres_arrives_in_metres(tmp_path):
    text = """def Sphere "Ball" {
        double radius = 50
        double3 xformOp:translate = (100, 200, 300)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }"""
    with Served(stage(tmp_path, text, 0.01)) as server:
        scene, arrays = scenery(server)
        corners = triangles(scene, arrays, scene["parts"][0])
        outward = corners[..., :3] - (1, 2, 3)
        assert np.allclose(outward, 0.5 * corners[..., 3:6], atol=1e-6)
        assert np.linalg.det(outward).sum() / 6 == pytest.approx(math.pi / 6, rel=0.01)

        assert scenery(server, "/api/scene?arrays=" + scene["arrays"])[1] == b""
        server.set("/Ball", "radius", 20)
        assert scenery(server, "/api/scene?arrays=" + scene["arrays"])[1] != b""


def test_every_part_of_the_showcase_has_the_bounds_that_inspect_gives():
    file = PROJECT / "examples/showcase/showcase.usda"
    measured = report("inspect", file)["prims"]
    with Served(file) as server:
        scene, arrays = scenery(server)
    plain = [part for part in scene["parts"] if "instances" not in part]
    assert len(plain) > 10
    for part in plain:
        points = triangles(scene, arrays, part)[..., :3].reshape(-1, 3)
        bounds = [points.min(0), points.max(0)]
        assert np.allclose(bounds, measured[part["path"]]["bounds"], atol=1e-4), part["path"]


def test_subsets_are_groups_and_primvars_follow_their_faces(tmp_path):
    text = """def Mesh "Strip" {
        uniform token subdivisionScheme = "none"
        point3f[] points = [(0,0,0), (1,0,0), (1,1,0), (0,1,0), (2,0,0)]
        int[] faceVertexCounts = [3, 4]
        int[] faceVertexIndices = [1,4,2, 0,1,2,3]
        color3f[] primvars:displayColor = [(1,0,0), (0,0,1)] (interpolation = "uniform")
        def GeomSubset "Tip" {
            uniform token familyName = "materialBind"
            int[] indices = [0]
            rel material:binding = </Look>
        }
    }
    def Material "Look" {}"""
    with Served(stage(tmp_path, text)) as server:
        scene, arrays = scenery(server)
    assert scene["meshes"][0]["groups"] == [6, 3]
    colours = triangles(scene, arrays, scene["parts"][0])[:, 0, 6:9]
    assert colours.tolist() == [[0, 0, 1], [0, 0, 1], [1, 0, 0]]


def test_instances_share_one_mesh(tmp_path):
    text = """def PointInstancer "Many" {
        rel prototypes = </Many/One>
        int[] protoIndices = [0, 0]
        point3f[] positions = [(1000, 0, 0), (1000, 2, 3)]
        color3f[] primvars:displayColor = [(1,0,0), (0,1,0)] (interpolation = "vertex")
        def Cube "One" {}
    }"""
    with Served(stage(tmp_path, text)) as server:
        scene, arrays = scenery(server)
    (part,) = scene["parts"]
    places = numbers(arrays, part["instances"]).reshape(2, 4, 4)[:, 3, :3] + part["matrix"][9:]
    assert places.tolist() == [[1000, 0, 0], [1000, 2, 3]]
    assert numbers(arrays, part["primvars"]["displayColor"]).tolist() == [1, 0, 0, 0, 0, 1, 0, 0]


def test_colliders_and_joints_are_in_their_bodies():
    with Served(PROJECT / "examples/demo.usda") as server:
        physics, _ = scenery(server, "/api/scene/physics")
        assert scenery(server)[0]["rests"]["/World/Ball"] == [0.8, 0, 0.06, 0, 0, 0, 1]
    ram = next(it for it in physics["colliders"] if it["path"] == "/World/Ram")
    assert (ram["body"], ram["form"], ram["role"]) == ("/World/Ram", "box", "moving")
    assert ram["half"] == pytest.approx([0.05, 0.075, 0.05])
    motor = next(it for it in physics["joints"] if it["path"] == "/World/Motor")
    assert motor["bodies"] == [None, "/World/Crank"]
    assert motor["freedoms"] == [{"axis": 2, "turns": True, "low": None, "high": None}]


@pytest.mark.parametrize("authored", ["./tile.1002.PNG", "./tile.<UDIM>.PNG"])
def test_only_images_are_sent(tmp_path, authored):
    (tmp_path / "tile.1002.PNG").write_bytes(b"the image")
    with Served(stage(tmp_path, TEXTURED.replace("FILE", authored))) as server:
        lookup = scenery(server)[0]["coats"][0]["inputs"]["diffuse"]["lookup"]
        query = "&".join(f"{k}={v}" for k, v in (lookup["image"] or lookup["tiles"]["1"]).items())
        assert get(server, "/api/scene/image?" + query) == (200, b"the image")
        for wrong in ("/Box&attribute=secret", "/Box&attribute=size", "%3C%3E&attribute=x"):
            assert get(server, "/api/scene/image?prim=" + wrong)[0] == 404
        assert get(server, f"/api/scene/image?stage=9&{query.partition('&')[2]}")[0] == 404
        assert get(server, "/api/scene/image")[0] == 422


def test_files_outside_the_scene_are_not_sent(tmp_path):
    (tmp_path / "private.png").write_bytes(b"private")
    (tmp_path / "private.wgsl").write_bytes(b"private")
    sky = """def Xform "Sky" {
        bool lunco:surface:skybox = true
        rel material:binding = </Sky/Look>
        def Material "Look" {
            token outputs:surface.connect = </Sky/Look/Shader.outputs:surface>
            def Shader "Shader" {
                uniform asset info:wgsl:sourceAsset = @../private.wgsl@
                token outputs:surface
            }
        }
    }"""
    file = stage(tmp_path / "scene", TEXTURED.replace("FILE", "../private.png") + sky)
    with Served(file) as server:
        scene, _ = scenery(server)
        assert any("is outside" in it["message"] for it in scene["findings"])
        assert scene["shaders"] == {} and "scene's folders" in scene["sky"]["shader"]["problem"]
        assert get(server, "/api/scene/image?prim=/Look/Image&attribute=inputs:file")[0] == 403


def test_a_program_yields_to_a_person_who_drives():
    with Served(PROJECT / "examples/showcase/showcase.usda") as server:
        server("PossessVessel", target="/World/Rover")
        server("SetPorts", target="/World/Rover", writes=[["throttle", -1]])
        server("Step", ticks=5)
        assert server.read("/World/Rover", "throttle") == -1
        server("ReleaseVessel", target="/World/Rover")
        server("Step", ticks=5)
        assert server.read("/World/Rover", "throttle") > 0
