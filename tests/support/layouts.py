"""What the tests of `convert --layout` share: small scenes, and OpenUSD's view of an asset."""

import numpy as np
from harness import report, simstage
from pxr import Usd, UsdGeom, UsdShade

LAYOUTS = ["isaac-prop", "isaac-robot"]
EVERY_PRIM = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)


def write(folder, body, metres=0.01, kilograms=1, up="Z", roots=""):
    file = folder / "scene.usda"
    header = f'metersPerUnit = {metres}\nkilogramsPerUnit = {kilograms}\nupAxis = "{up}"'
    world = f'def Xform "World" {{\n{body}\n}}'
    file.write_text(f'#usda 1.0\n(\ndefaultPrim = "World"\n{header}\n)\n{world}\n{roots}')
    return file


def convert(source, layout="isaac-robot"):
    result = source.parent / layout / "result.usda"
    simstage("convert", source, "--layout", layout, "-o", result)
    return result


def refusal(source, output=None):
    """The one finding that stops the conversion, which must have written nothing."""
    output = output or source.parent / "refused/result.usda"
    result = report("convert", source, "--layout", "isaac-prop", "-o", output, status=1)
    assert not output.parent.exists()
    (error,) = (it for it in result["findings"] if it["severity"] == "error")
    return error


def program(code, name="Program"):
    return f"""def Scope "{name}" (prepend apiSchemas = ["LunCoProgramAPI"]) {{
        uniform token info:implementationSource = "sourceCode"
        uniform string info:sourceCode = '''{code}'''\n}}"""


def tree(node):
    return program(f'<root BTCPP_format="4"><BehaviorTree ID="T">{node}</BehaviorTree></root>')


def to_z_up(stage):
    turn = [[1, 0, 0], [0, 0, -1], [0, 1, 0]] if UsdGeom.GetStageUpAxis(stage) == "Y" else np.eye(3)
    return np.array(turn)


def outline(stage):
    """What must not change at all, by prim."""
    facts = {}
    for prim in stage.Traverse(EVERY_PRIM):
        if not prim.GetPath().pathString.startswith("/_P"):
            sets = prim.GetVariantSets()
            bound = [
                UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial(purpose)[0].GetPath()
                for purpose in ("", "physics")
            ]
            facts[str(prim.GetPath())] = {
                "type": prim.GetTypeName().replace("Scope", "Xform"),
                "state": (prim.IsActive(), prim.IsDefined(), prim.IsAbstract()),
                "schemas": sorted(prim.GetPrimTypeInfo().GetAppliedAPISchemas()),
                "sets": {
                    name: sets.GetVariantSet(name).GetVariantNames() for name in sets.GetNames()
                },
                "materials": bound,
                "targets": {
                    it.GetName(): it.GetTargets() for it in prim.GetAuthoredRelationships()
                },
                "inputs": {
                    it.GetName(): (getattr(it.Get(), "path", it.Get()) is None, it.GetConnections())
                    for it in prim.GetAuthoredAttributes()
                    if it.GetName().startswith(("inputs:", "outputs:"))
                    and prim.IsA(UsdShade.Shader)
                },
            }
    return facts


def world_bounds(stage):
    cache = UsdGeom.BBoxCache(0, ["default", "render", "proxy", "guide"])
    scale = to_z_up(stage) * UsdGeom.GetStageMetersPerUnit(stage)
    found = {}
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        box = cache.ComputeWorldBound(prim).ComputeAlignedRange()
        if prim.IsA(UsdGeom.Gprim) and not box.IsEmpty():
            corners = np.array([scale @ box.GetMin(), scale @ box.GetMax()])
            found[str(prim.GetPath())] = np.sort(corners, axis=0)
    return found


def assert_same_asset(before, after):
    assert outline(after) == outline(before)
    theirs, ours = world_bounds(before), world_bounds(after)
    assert ours.keys() == theirs.keys()
    for path, corners in theirs.items():
        np.testing.assert_allclose(ours[path], corners, atol=1e-5, rtol=1e-5, err_msg=path)
