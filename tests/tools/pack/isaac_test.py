"""`convert --layout`, judged by OpenUSD: the asset is the same, with its parts in place."""

import itertools
import shutil
from collections import Counter

import pytest
from harness import SHARED, needs_shared, report, rules, simstage
from layouts import LAYOUTS, assert_same_asset, to_z_up
from pxr import Sdf, Usd, UsdGeom, UsdUtils
from validators import complaints

ENTRIES = SHARED / "corpus/robots/entries.txt"
ROBOTS = [it for it in ENTRIES.read_text().split() if "multi" not in it] if ENTRIES.exists() else []


def assert_same_motion(source, result, *options):
    turn = to_z_up(Usd.Stage.Open(str(source)))
    before, after = (report("run", it, "--seconds", 0.05, *options) for it in (source, result))
    assert after["bodies"].keys() == before["bodies"].keys()
    for path, body in before["bodies"].items():
        moved = after["bodies"][path]
        assert moved["mass"] == pytest.approx(body["mass"], rel=1e-4)
        assert moved["inertia"] == pytest.approx(body["inertia"], rel=1e-3)
        assert moved["position"] == pytest.approx(turn @ body["position"], abs=1e-4), path
    for path, joint in before["joints"].items():
        assert after["joints"][path]["position"] == pytest.approx(joint["position"], abs=2e-3), path


def kinds_in(layer):
    kinds = set()

    def visit(path):
        spec = layer.GetObjectAtPath(path)
        if isinstance(spec, Sdf.PrimSpec):
            names = [spec.typeName, *spec.GetInfo("apiSchemas").ApplyOperations([])]
            kinds.update("physics" for name in names if name.startswith("Phys"))
            kinds.update({"Mesh": ["mesh"], "Shader": ["look"]}.get(spec.typeName, []))
        elif isinstance(spec, Sdf.PropertySpec):
            kinds.update(
                ["physics"] * ("physics:" in spec.name) + ["mesh"] * (spec.name == "points")
            )

    layer.Traverse("/", visit)
    return kinds


def restructure(source, result, layout):
    simstage("convert", source, "--layout", layout, "-o", result)
    assert not [
        it
        for it in rules(report("check", result, "--profile", "isaac", status=None))
        if "ISA" in it
    ]
    allowed = {
        "physics": {"physics"},
        "meshes": {"mesh", "look"},
        "geometries": {"mesh"},
        "materials": {"look"},
    }
    for layer in UsdUtils.ComputeAllDependencies(str(result))[0]:
        role = layer.identifier.rsplit(".", 1)[0].replace("/", "_").rsplit("_", 1)[-1]
        assert kinds_in(layer) <= allowed.get(role, set()), layer.identifier
    stage = Usd.Stage.Open(str(result))
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Z", 1)
    return stage


@needs_shared
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("entry", ROBOTS)
def test_a_robot_is_the_same_in_each_layout(tmp_path, entry, layout):
    source, result = ENTRIES.parent / entry, tmp_path / "robot.usda"
    after, before = restructure(source, result, layout), Usd.Stage.Open(str(source))
    assert_same_asset(before, after)
    assert_same_motion(source, result)
    old, new = (Counter(it[:2] for it in complaints(file)) for file in (source, result))
    assert not new - old
    for prim in list(before.Traverse()):
        for name in prim.GetVariantSets().GetNames() if prim else []:
            for variant in prim.GetVariantSet(name).GetVariantNames():
                for stage in (before, after):
                    stage.SetEditTarget(stage.GetSessionLayer())
                    stage.GetPrimAtPath(prim.GetPath()).GetVariantSet(name).SetVariantSelection(
                        variant
                    )
                assert_same_asset(before, after)


@pytest.fixture
def cart(tmp_path):
    return shutil.copytree(__file__.replace("isaac_test.py", "cart"), tmp_path / "in") / "cart.usda"


@pytest.mark.parametrize("extension", ["usda", "usdc", "usd", "usdz"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_units_axes_instances_and_variants_survive(tmp_path, cart, layout, extension):
    result = tmp_path / f"new folder/Kärry.{extension}"
    after, before = restructure(cart, result, layout), Usd.Stage.Open(str(cart))
    assert not [it for it in result.parent.iterdir() if it.name.startswith(".")]
    texture = after.GetAttributeAtPath("/Cart/Paint/Map.inputs:file").Get()
    assert texture.resolvedPath and not texture.path.startswith("/")
    for load, size, tyre in itertools.product(
        ["none", "crate"], ["small", "large"], ["hard", "soft"]
    ):
        choices = [("/Cart", "load", load), ("/Cart", "size", size), ("/Cart/Wheel", "tyre", tyre)]
        for stage, (path, name, variant) in itertools.product((before, after), choices):
            stage.SetEditTarget(stage.GetSessionLayer())
            stage.GetPrimAtPath(path).GetVariantSet(name).SetVariantSelection(variant)
        assert_same_asset(before, after)
        if extension == "usda":
            assert_same_motion(cart, result, *[f"--select={p}:{n}={v}" for p, n, v in choices])
