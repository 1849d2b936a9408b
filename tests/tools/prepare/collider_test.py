"""The collider of a prop is the simplest that fits, and is as near as it is said to be."""

import numpy as np
import pytest

pytest.importorskip("pxr", reason="OpenUSD is absent")
from props import (  # noqa: E402
    assert_compliant,
    bounds,
    box,
    capsule,
    colliders,
    lathe,
    prepare,
    turned,
    write_stl,
)
from provoking import assert_finding  # noqa: E402
from pxr import UsdGeom  # noqa: E402

ROD = lathe([(0, 0), (0.03, 0), (0.03, 0.2), (0, 0.2)])
CUP = lathe([(0, 0), (0.04, 0), (0.04, 0.09), (0.034, 0.09), (0.034, 0.008), (0, 0.008)], sides=16)


@pytest.mark.parametrize(
    ("triangles", "kind", "sizes"),
    [
        (capsule(0.05, 0), "Sphere", {"radius": 0.05}),
        (turned(capsule(0.03, 0.1), (1, 2, 0), 50), "Capsule", {"radius": 0.03, "height": 0.1}),
        (turned(ROD, (1, 0, 0), 90), "Cylinder", {"radius": 0.03, "height": 0.2}),
        (turned(ROD, (1, 2, 3), 40), "Cylinder", {"radius": 0.03, "height": 0.2}),
    ],
)
def test_a_round_primitive(tmp_path, triangles, kind, sizes):
    _, stage = prepare(write_stl(tmp_path / "it.stl", triangles), "--no-drop")
    (collider,) = colliders(stage)
    assert collider.GetTypeName() == kind
    for name, size in sizes.items():
        assert collider.GetAttribute(name).Get() == pytest.approx(size, rel=1e-3)


def test_a_tilted_box_has_the_same_corners(tmp_path):
    tilted = turned(box((0, 0, 0), (0.3, 0.2, 0.1)), (1, 2, 3), 25)
    result, stage = prepare(write_stl(tmp_path / "it.stl", tilted), "--no-drop")
    (cube,) = colliders(stage)
    matrix = np.array(UsdGeom.Xformable(cube).ComputeLocalToWorldTransform(0))
    local = (tilted.reshape(-1, 3) + result["prop"]["moved"] - matrix[3, :3]) @ np.linalg.inv(
        matrix[:3, :3]
    )
    np.testing.assert_allclose(np.abs(local), cube.GetAttribute("size").Get() / 2, atol=1e-5)


def test_the_tolerance_decides_and_the_error_is_true(tmp_path):
    # A cylinder is r (1 - cos 22.5°) from the middles of an octagon's sides.
    source = write_stl(tmp_path / "it.stl", lathe([(0, 0), (0.1, 0), (0.1, 0.1), (0, 0.1)], 8))
    gap = 0.1 * (1 - np.cos(np.pi / 8))
    loose = prepare(source, "--no-drop", f"--tolerance={1.05 * gap}")[0]["prop"]
    assert (loose["collider"], loose["error"]) == ("cylinder", pytest.approx(gap, rel=0.01))
    tight = prepare(source, "--no-drop", f"--tolerance={0.95 * gap}")[0]["prop"]
    assert (tight["collider"], tight["error"]) == ("hull", 0)

    forced, stage = prepare(source, "--no-drop", "--collider=sphere", "--tolerance=0.001")
    assert_finding(forced, "prepare/loose-collider", "the tolerance is 1 mm", "it.stl")
    assert bounds(stage, "guide")[0, 2] == pytest.approx(0, abs=1e-7)


def heights_over(hull, points):
    mesh = UsdGeom.Mesh(hull)
    corners = np.array(mesh.GetPointsAttr().Get(), float)[mesh.GetFaceVertexIndicesAttr().Get()]
    a, b, c = corners[0::3], corners[1::3], corners[2::3]
    normals = np.cross(b - a, c - a)
    sizes = np.linalg.norm(normals, axis=1)
    normals, a = normals[sizes > 1e-8] / sizes[sizes > 1e-8, None], a[sizes > 1e-8]
    return (points @ normals.T - (normals * a).sum(axis=1)).max(axis=1)


def test_a_cup_stays_hollow(tmp_path):
    result, stage = prepare(write_stl(tmp_path / "cup.stl", CUP), "--material=ceramic")
    prop = result["prop"]
    assert prop["collider"] == "decomposition" and prop["error"] <= prop["tolerance"]
    assert all(check["pass"] for check in result["checks"].values()) and result["checks"]
    assert_compliant(stage.GetRootLayer().identifier)

    def nearest(points):
        return np.min([heights_over(hull, points) for hull in colliders(stage)], axis=0)

    inner = 0.034 * np.cos(np.pi / 16) - prop["tolerance"]
    air = lathe([(r, z) for r in (0, inner) for z in np.linspace(0.01, 0.09, 9)]).reshape(-1, 3)
    assert nearest(air).min() > 0
    assert nearest(CUP.mean(axis=1)).max() < prop["tolerance"]


def test_a_flat_sheet_lands(tmp_path):
    sheet = box((0, 0, 0), (0.2, 0.3, 0))[2:4]
    result, _ = prepare(write_stl(tmp_path / "it.stl", sheet), "--mass=0.005")
    assert result["prop"]["collider"] == "box" and result["checks"]["penetration"]["pass"]
