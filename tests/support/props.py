"""What the tests of `prepare` share: solids as triangles, and OpenUSD's view of a prop."""

import numpy as np
from harness import report, rules
from pxr import Gf, Usd, UsdGeom, UsdPhysics
from validators import complaints

SIMREADY = "--profile=simready-prop", "--profile=isaac"


def box(low, high):
    """An array of triangles, each with three corners, which face outwards."""
    corners = np.array([[(low, high)[i >> k & 1][k] for k in range(3)] for i in range(8)], float)
    quads = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
    return corners[[face for a, b, c, d in quads for face in ((a, b, c), (a, c, d))]]


def lathe(profile, sides=48):
    """The surface that a list of (radius, z), from the bottom upwards, sweeps about z."""
    angles = 2 * np.pi * np.arange(sides) / sides
    rings = [np.c_[r * np.cos(angles), r * np.sin(angles), np.full(sides, z)] for r, z in profile]
    triangles = []
    for low, high in zip(rings, rings[1:], strict=False):
        for i in range(sides):
            triangles += [(low[i - 1], low[i], high[i]), (low[i - 1], high[i], high[i - 1])]
    return np.array(triangles)


def capsule(radius, length):
    """With no length, a sphere."""
    angles = np.linspace(0, np.pi / 2, 13)
    cap = [(round(radius * np.cos(a), 12), length / 2 + radius * np.sin(a)) for a in angles]
    return lathe([(r, -z) for r, z in reversed(cap)] + cap)


def turned(triangles, axis, degrees):
    return triangles @ np.array(Gf.Matrix3d(Gf.Rotation(Gf.Vec3d(*axis), degrees)))


def inverted(triangles):
    return triangles[:, ::-1]


def write_stl(file, *parts):
    triangles = np.concatenate(parts)
    records = np.zeros(len(triangles), [("normal", "<3f"), ("corners", "<9f"), ("pad", "<u2")])
    records["corners"] = triangles.reshape(-1, 9)
    file.write_bytes(bytes(80) + np.uint32(len(records)).tobytes() + records.tobytes())
    return file


def mesh_prim(name, triangles, *lines, metadata=""):
    points = ", ".join(str(tuple(it)) for it in triangles.reshape(-1, 3).tolist())
    return f"""def Mesh "{name}" ({metadata}) {{
        uniform token subdivisionScheme = "none"
        point3f[] points = [{points}]
        int[] faceVertexCounts = {[3] * len(triangles)}
        int[] faceVertexIndices = {list(range(3 * len(triangles)))}
        {chr(10).join(lines)}\n}}"""


def write_asset(folder, *prims, head='defaultPrim = "Thing"; metersPerUnit = 1; upAxis = "Z"'):
    file = folder / "thing.usda"
    file.write_text(f"#usda 1.0\n({head})\n" + "\n".join(prims) + "\n")
    return file


def prepare(source, *options, status=0):
    """The command's result, and the prop as OpenUSD opens it."""
    output = source.parent / "out/prop.usda"
    result = report("prepare", source, "-o", output, *options, status=status)
    if status:
        assert not output.parent.exists()
        return result, None
    stage = Usd.Stage.Open(str(output))
    stage.Reload()
    return result, stage


def assert_compliant(file):
    """SimReady would rather have a mesh than a primitive, even for a collider."""
    assert set(rules(report("check", file, *SIMREADY))) <= {"simready/VG.MESH.001-shape"}
    assert not complaints(file)


def bounds(stage, purpose="default"):
    cache = UsdGeom.BBoxCache(0, [purpose])
    found = cache.ComputeWorldBound(stage.GetDefaultPrim()).ComputeAlignedRange()
    return np.array([found.GetMin(), found.GetMax()])


def mass_properties(stage):
    """The mass, its centre, and the tensor of inertia in the prop's axes."""
    body = UsdPhysics.MassAPI(stage.GetDefaultPrim())
    axes = np.array(Gf.Matrix3d(Gf.Quatd(body.GetPrincipalAxesAttr().Get())))
    tensor = axes.T @ np.diag(body.GetDiagonalInertiaAttr().Get()) @ axes
    return body.GetMassAttr().Get(), np.array(body.GetCenterOfMassAttr().Get()), tensor


def colliders(stage):
    return [it for it in stage.Traverse() if it.HasAPI(UsdPhysics.CollisionAPI)]
