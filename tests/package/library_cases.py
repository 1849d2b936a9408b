"""Prims, edits and the commands from Python. OpenUSD judges the values."""

from pathlib import Path

import numpy as np
import pytest
import simstage
from harness import PROJECT
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pxr import Usd, UsdGeom

ARM = PROJECT / "examples/arm/arm.urdf"
LAYER = """#usda 1.0
(upAxis = "Z")

# A comment that must stay.
def Xform "A" (kind = "component") {
    double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 10: (5, 0, 0)}
    uniform token[] xformOpOrder = ["xformOp:translate"]
    rel friend = </A/B>
    def Sphere "B" {
        quatf   turn = (0.5, 1, 2, 3)
    }
}
"""
VALUES = {
    "bool": True,
    "int": -3,
    "int64": 2**62 + 1,
    "uint64": 2**64 - 1,
    "double": 0.1,
    "half": 0.5,
    "string": 'say "hi" \\ \n\x01 é @',
    "token[]": ["a", "b"],
    "int2": (1, 2),
    "color4f": np.array([0.5, 0.25, 0, 1]),
    "matrix2d": np.array([[1, 2], [3, 4]]),
    "float[]": np.array([1, np.inf], np.float32),
    "point3f[]": np.arange(6).reshape(2, 3),
    "texCoord2f[]": [(0, 1)],
    "int[]": [],
}


@pytest.fixture
def layer(tmp_path):
    (tmp_path / "a.usda").write_text(LAYER)
    return tmp_path / "a.usda"


def test_prims_and_their_values(layer):
    stage = simstage.open(layer)
    a, b = stage
    assert (a.children, b.parent, stage.prims("Gprim")) == ([b], stage["/A"], [b])
    assert (b.name, b.type, b.properties, b["radius"]) == ("B", "Sphere", ["turn"], 1)
    assert_array_equal(b["turn"], [0.5, 1, 2, 3])
    assert (a["friend"], a.metadata("kind"), a.parent.metadata("upAxis")) == (
        ["/A/B"],
        "component",
        "Z",
    )
    assert a.get("xformOp:translate") is None and a.times("xformOp:translate").tolist() == [0, 10]
    assert_array_equal(a.get("xformOp:translate", time=4), [2, 0, 0])

    judge = Usd.Stage.Open(str(layer))
    matrix = UsdGeom.Xformable(judge.GetPrimAtPath("/A/B")).ComputeLocalToWorldTransform(4)
    assert_allclose(b.world_matrix(time=4), matrix)
    assert "/C" not in stage and "mass" not in b
    with pytest.raises(KeyError, match="no property 'mass'"):
        b["mass"]


def test_each_value_is_written_as_openusd_reads_it_and_comes_back(layer):
    with simstage.edit(layer) as document:
        for i, (kind, value) in enumerate(VALUES.items()):
            document.set(f"/A.v{i}", value, type=kind)
        document.set("/A.file", Path("a@b.png"), type="asset")
        document.save()

    judge, ours = Usd.Stage.Open(str(layer)), simstage.open(layer)["/A"]
    for i, value in enumerate(VALUES.values()):
        assert_array_equal(np.array(judge.GetAttributeAtPath(f"/A.v{i}").Get()), value)
        assert_array_equal(ours[f"v{i}"], value)
        assert np.shape(ours[f"v{i}"]) == np.shape(value)
    assert judge.GetAttributeAtPath("/A.file").Get().path == ours["file"] == "a@b.png"


def test_an_edit_changes_only_its_bytes(layer):
    document = simstage.edit(layer)
    document.set("/A/B.turn", (1, 0, 0, 0))
    document.remove("/A/B")
    document.undo()
    with pytest.raises(simstage.Error):
        document.set("/A/B.turn", "text")
    assert layer.read_text() == LAYER
    document.save()
    assert layer.read_text() == LAYER.replace("0.5, 1, 2, 3", "1, 0, 0, 0")

    document.define("/C{size=big}D", "Cube")
    document.define("/C", "Xform")
    document.select_variant("/C", "size", "big")
    document.add_arc("/C", "references", target="/A")
    document.apply_schema("/C", "PhysicsRigidBodyAPI")
    document.connect("/C.friend", "/A", type="rel")
    document.set_metadata("/C", "customData", simstage.Usda("{ int n = 1 }"))
    document.save()
    judge = Usd.Stage.Open(str(layer))
    prim = judge.GetPrimAtPath("/C")
    assert (prim.GetChildrenNames(), prim.GetCustomData()["n"]) == (["B", "D"], 1)
    assert prim.GetAppliedSchemas() == ["PhysicsRigidBodyAPI"]
    assert prim.GetRelationship("friend").GetTargets() == ["/A"]


def test_a_robot_keeps_its_masses_through_each_format(tmp_path):
    simstage.convert(ARM, tmp_path / "arm.usda", drives="hold")
    simstage.convert(tmp_path / "arm.usda", tmp_path / "arm.xml")
    simstage.convert(tmp_path / "arm.usda", tmp_path / "isaac/arm.usda", layout="isaac-robot")
    mass = simstage.open(ARM).simulate().masses.sum()
    for name in ("arm.usda", "arm.xml", "isaac/arm.usda"):
        assert simstage.open(tmp_path / name).simulate().masses.sum() == pytest.approx(mass)
    with pytest.raises(TypeError, match="flaten"):
        simstage.convert(ARM, tmp_path / "b.usda", flaten=True)


def test_a_prop_is_prepared_probed_and_drawn(tmp_path):
    (tmp_path / "wedge.obj").write_text(
        "v 0 0 0\nv 90 0 0\nv 0 90 0\nv 0 0 90\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
    )
    file = tmp_path / "prop/wedge.usda"
    prop = simstage.prepare(tmp_path / "wedge.obj", file, unit="mm", up="z", mass=0.25, drop=0)
    assert prop["prop"]["volume"] == pytest.approx(0.09**3 / 6, rel=1e-4)

    stage = simstage.open(file)
    assert stage.simulate().masses == pytest.approx([0.25])
    result = simstage.probe(stage, "drop", height=0.05, seconds=1.5)
    assert result and len(result.checks) == 5 and result.checks["penetration"].passed
    simstage.render(stage, tmp_path / "a.png", depth=tmp_path / "d.npy", size=(32, 24))
    assert Image.open(tmp_path / "a.png").size == (32, 24)
    assert np.load(tmp_path / "d.npy").max() > 0


def test_a_trial_that_fails_is_a_result(tmp_path):
    (tmp_path / "weak.usda").write_text("""#usda 1.0
def Cube "A" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
def PhysicsPrismaticJoint "Lift" (apiSchemas = ["PhysicsDriveAPI:linear"]) {
    rel physics:body1 = </A>
    uniform token physics:axis = "Y"
    float physics:lowerLimit = 0
    float physics:upperLimit = 10
    float drive:linear:physics:stiffness = 100
    float drive:linear:physics:damping = 10
    float drive:linear:physics:maxForce = 0.001
}""")
    result = simstage.probe(tmp_path / "weak.usda", "joints")
    [sweep] = result.sweeps
    assert not result and sweep.path == "/Lift" and "saturation" in sweep.faults and result.findings
    with pytest.raises(simstage.UsageError, match="takes no height"):
        simstage.probe(tmp_path / "weak.usda", "settle", height=1)
