"""Bounds, bound materials and instances, beside what OpenUSD computes."""

import random

import numpy as np
import pytest
from harness import SHARED, needs_shared, report

pytest.importorskip("pxr")
from pxr import Gf, Tf, Usd, UsdGeom, UsdShade  # noqa: E402


def corpus_stages():
    robots = SHARED / "corpus/robots"
    yield from (robots / line for line in (robots / "entries.txt").read_text().split())
    yield from sorted((SHARED / "corpus/usd-wg").rglob("*.usd*"))


def world_bounds(points, matrix, metres):
    rows = np.array(matrix)
    world = (np.array(points, dtype=float) @ rows[:3, :3] + rows[3, :3]) * metres
    return np.array([world.min(axis=0), world.max(axis=0)])


@needs_shared
def test_the_corpus_has_openusds_bounds_and_materials():
    meshes = materials = 0
    for file in corpus_stages():
        try:
            stage = Usd.Stage.Open(str(file))
        except Tf.ErrorException:  # Some of the files are malformed.
            continue
        ours = report("inspect", file, status=None)["prims"]
        time = stage.GetStartTimeCode()
        transforms = UsdGeom.XformCache(time)
        for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
            if not prim.IsA(UsdGeom.Gprim) and not prim.IsA(UsdGeom.Subset):
                continue
            found = ours[str(prim.GetPath())]
            material, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("preview")
            assert found["material"] == (str(material.GetPath()) if material else None), (
                file,
                prim,
            )
            materials += bool(material)
            mesh = UsdGeom.Mesh(prim)
            points = mesh.GetPointsAttr().Get(time) if mesh else None
            if not points or np.shape(points)[1:] != (3,):
                continue
            matrix = transforms.GetLocalToWorldTransform(prim)
            theirs = world_bounds(points, matrix, UsdGeom.GetStageMetersPerUnit(stage))
            # OpenUSD takes the arc cosine of a quaternion that may be a little off unit length.
            slack = 1e-4 * np.abs(theirs).max()
            if mesh.GetSubdivisionSchemeAttr().Get() in ("none", "bilinear"):
                assert np.abs(found["bounds"] - theirs).max() <= slack, (file, prim)
                meshes += 1
            else:  # A subdivision surface lies inside its net.
                assert (found["bounds"][0] >= theirs[0] - slack).all(), (file, prim)
                assert (found["bounds"][1] <= theirs[1] + slack).all(), (file, prim)
    print(f"{meshes} polygon meshes, {materials} bindings")
    assert meshes > 100 and materials > 100


@pytest.mark.parametrize("seed", range(6))
def test_instances_are_where_openusd_puts_them(tmp_path, seed):
    rng = random.Random(seed)

    def vectors(low, high):
        return [Gf.Vec3f(*(rng.uniform(low, high) for _ in range(3))) for _ in range(6)]

    file = tmp_path / "instancer.usda"
    stage = Usd.Stage.CreateNew(str(file))
    stage.SetStartTimeCode(3)
    instancer = UsdGeom.PointInstancer.Define(stage, "/Many")
    instancer.AddRotateXYZOp().Set(vectors(-90, 90)[0])
    stage.OverridePrim("/Kept")
    cube = UsdGeom.Cube.Define(stage, "/Kept/Cube")
    cube.AddTranslateOp().Set((1, 2, 3))
    instancer.CreatePrototypesRel().AddTarget("/Kept/Cube")
    instancer.CreateProtoIndicesAttr([0] * 6)
    instancer.CreateIdsAttr([10, 11, 12, 13, 14, 15])
    instancer.CreateScalesAttr(vectors(0.5, 2))
    turns = [Gf.Quatf(rng.uniform(-1, 1), axis).GetNormalized() for axis in vectors(-1, 1)]
    instancer.CreateOrientationsfAttr().Set(turns, 0)
    for time in (0, 10):
        instancer.CreatePositionsAttr().Set(vectors(-9, 9), time)
        if seed % 2:
            instancer.CreateVelocitiesAttr().Set(vectors(-20, 20), time)
            instancer.CreateAccelerationsAttr().Set(vectors(-90, 90), time)
    if seed % 2:
        instancer.CreateAngularVelocitiesAttr().Set(vectors(-300, 300), 0)
    instancer.DeactivateId(11)
    instancer.InvisId(14, 0)
    stage.Save()

    corners = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    world = instancer.ComputeLocalToWorldTransform(3)
    matrices = instancer.ComputeInstanceTransformsAtTime(3, 3)
    each = np.array([world_bounds(corners, matrix * world, 0.01) for matrix in matrices])
    found = report("inspect", file)["prims"]["/Many"]
    assert found["triangles"] == 12 * len(each) == 48
    assert np.allclose(found["bounds"], [each[:, 0].min(0), each[:, 1].max(0)], atol=1e-6)
    volume = sum(8e-6 * matrix.GetDeterminant() for matrix in matrices)
    assert found["volume"] == pytest.approx(volume, rel=1e-5)
