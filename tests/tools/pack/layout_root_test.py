"""A Y-up asset whose root is a body or a shape keeps a root with no transform."""

import numpy as np
import pytest

pytest.importorskip("pxr", reason="OpenUSD is absent")
from harness import report, rules  # noqa: E402
from layouts import assert_same_asset, convert, to_z_up  # noqa: E402
from props import box, mesh_prim, write_asset  # noqa: E402
from pxr import Usd  # noqa: E402

BODY = 'prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI", "PhysicsCollisionAPI"]'
MOTION = """float physics:mass = 2
point3f physics:centerOfMass = (0.01, 0.02, 0.03)
float3 physics:diagonalInertia = (0.02, 0.03, 0.04)
quatf physics:principalAxes = (0.8, 0.6, 0, 0)
vector3f physics:velocity = (1, 2, 3)
vector3f physics:angularVelocity = (100, 200, 300)"""
BLOCK = box((0, 0, 0), (0.1, 0.2, 0.3))
EXTENT = "float3[] extent = [(0, 0, 0), (0.1, 0.2, 0.3)]"
CHILD = mesh_prim("M", BLOCK, EXTENT)
ROOTS = {
    "group": f'def Xform "Thing" ({BODY}) {{\n{MOTION}\n{CHILD}\n}}',
    "mesh": mesh_prim("Thing", BLOCK, EXTENT, MOTION, metadata=BODY),
    "cone": f'def Cone "Thing" ({BODY}) {{\nuniform token axis = "Y"\n{MOTION}\n}}',
    "capsule": f'def Capsule "Thing" ({BODY}) {{\n{MOTION}\n}}',
}


@pytest.mark.parametrize("root", ROOTS)
def test_the_root_has_no_op_and_tumbles_as_before(tmp_path, root):
    head = 'defaultPrim = "Thing"; metersPerUnit = 1; upAxis = "Y"'
    source = write_asset(tmp_path, ROOTS[root], head=head)
    result = convert(source, "isaac-prop")
    found = rules(report("check", result, "--profile=simready-prop", status=None))
    assert "simready/VG.025" not in found

    before = Usd.Stage.Open(str(source))
    assert_same_asset(before, Usd.Stage.Open(str(result)))
    old, new = (report("run", it, "--seconds=0.5")["bodies"]["/Thing"] for it in (source, result))
    for key in "position", "velocity", "angular_velocity":
        np.testing.assert_allclose(new[key], to_z_up(before) @ old[key], atol=1e-4)
