"""The findings of cooking and exporting physics, each with its place and its cause."""

from harness import report
from provoking import assert_finding
from scenes import ball, mesh, prim, run, write


def test_a_format_that_cannot_hold_physics(tmp_path):
    scene = write(tmp_path, ball("A", (0, 0, 0)))
    result = report("convert", scene, "--physics", "-o", tmp_path / "out.obj", status=2)
    assert_finding(result, "physics/format", "out.obj' cannot hold", "scene.usda", "#usda")


def textured_ball(folder, image):
    surface = prim(
        "Shader",
        "Surface",
        (),
        'uniform token info:id = "UsdPreviewSurface"',
        "color3f inputs:diffuseColor.connect = </Look/Map.outputs:rgb>",
        "token outputs:surface",
    )
    texture = prim(
        "Shader",
        "Map",
        (),
        'uniform token info:id = "UsdUVTexture"',
        f"asset inputs:file = @{image}@",
        "float3 outputs:rgb",
    )
    output = "token outputs:surface.connect = </Look/Surface.outputs:surface>"
    return write(
        folder,
        prim("Material", "Look", (), output, surface, texture),
        ball("A", (0, 0, 0), "rel material:binding = </Look>", schemas=["MaterialBindingAPI"]),
    )


def test_a_texture_that_a_package_may_not_hold(tmp_path):
    (tmp_path / "map.tga").write_bytes(bytes(32))
    scene = textured_ball(tmp_path, "map.tga")
    result = report("convert", scene, "--physics", "-o", tmp_path / "out.usdz", status=1)
    assert_finding(result, "physics/no-usd-form", "not PNG", "scene.usda", "Map", "/Look/Map")


def test_a_visual_that_the_export_leaves_out(tmp_path):
    scene = write(tmp_path, ball("A", (0, 0, 0)), prim("Points", "Dust"))
    result = report("convert", scene, "--physics", "-o", tmp_path / "out.usda")
    rule = "physics/visual-not-read"
    assert_finding(result, rule, "a Points is left out", "scene.usda", "def Points", "/Dust")


def test_a_mesh_of_more_pieces_than_a_decomposition_has(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    corners = [(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1)]
    sides = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
    places = [(x, y, z) for x in range(6) for y in range(5) for z in range(5)]
    points = [(x + a, y + b, z + c) for x, y, z in places for a, b, c in corners]
    faces = [[4 * i + corner for corner in side] for i in range(len(places)) for side in sides]
    how = 'uniform token physics:approximation = "convexDecomposition"'
    result = run(tmp_path, 0.01, mesh("Dust", points, faces, how, schemas=["PhysicsRigidBodyAPI"]))
    rule = "physics/rough-decomposition"
    assert_finding(result, rule, "too intricate", "scene.usda", "def Mesh", "/Dust")
