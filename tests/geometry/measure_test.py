"""The tessellator against closed forms, through `inspect`."""

import math
import random

import pytest
from harness import SHARED, needs_shared, report, rules, shared_tool, simstage
from pytest import approx
from shapes import (
    CIRCLE,
    CIRCLE_KNOTS,
    CIRCLE_WEIGHTS,
    CUBE_FACES,
    CUBE_POINTS,
    mesh,
    moved,
    patch,
    plate,
    prim,
    round_loop,
    straight_loop,
    write_stage,
)

BORDER = straight_loop((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))


@pytest.fixture
def measure(tmp_path):
    def run(*prims, findings=()):
        result = report("inspect", write_stage(tmp_path, *prims))
        assert rules(result) == list(findings)
        assert all(finding["line"] and finding["hint"] for finding in result["findings"])
        return result["prims"]["/It"]

    return run


def curves(points, *lines, kind="BasisCurves"):
    return prim(
        kind,
        "It",
        f"point3f[] points = {points}\nint[] curveVertexCounts = [{len(points)}]",
        'float[] widths = [0.02] (interpolation = "constant")',
        *lines,
    )


@needs_shared
def test_the_shared_cases():
    assert shared_tool("run_cases.py", SHARED / "cases/geometry") == "9 passed, 0 failed"


@pytest.mark.parametrize("axis", "XYZ")
@pytest.mark.parametrize(
    "kind, volume, reach",
    [("Cylinder", 6, 3), ("Cone", 2, 3), ("Capsule", 6 + 4 / 3, 4)],
)
def test_round_shapes(measure, kind, volume, reach, axis):
    found = measure(
        prim(kind, "It", f'double radius = 1\ndouble height = 6\ntoken axis = "{axis}"')
    )
    assert found["volume"] == approx(volume * math.pi, rel=0.004)
    assert found["bounds"][1] == approx([reach if it == axis else 1 for it in "XYZ"])


def test_a_mirrored_and_stretched_cube(measure):
    scale = 'float3 xformOp:scale = (1, -2, 3)\ntoken[] xformOpOrder = ["xformOp:scale"]'
    found = measure(prim("Cube", "It", scale))
    assert (found["area"], found["volume"], found["triangles"]) == approx((88, 48, 12))


@pytest.mark.parametrize("seed", range(8))
def test_a_concave_face_has_its_shoelace_area(measure, seed):
    rng = random.Random(seed)
    count = rng.randint(5, 60)
    polar = [(rng.uniform(0.1, 1), 2 * math.pi * i / count) for i in range(count)]
    ring = [(r * math.cos(a), r * math.sin(a), 0) for r, a in polar][:: rng.choice([1, -1])]
    area = sum(a[0] * b[1] - a[1] * b[0] for a, b in zip(ring, ring[1:] + ring[:1], strict=True))
    assert measure(mesh(ring, [range(count)]))["area"] == approx(abs(area) / 2, rel=1e-6)


def test_a_hole_leaves_no_volume(measure):
    found = measure(mesh(CUBE_POINTS, CUBE_FACES, "int[] holeIndices = [2]"))
    assert (found["area"], found["volume"]) == (20, None)


def test_sharp_creases_keep_a_cube(measure):
    creases = (
        f"int[] creaseIndices = {[i for face in CUBE_FACES for i in (*face, face[0])]}",
        f"int[] creaseLengths = {[5] * 6}\nfloat[] creaseSharpnesses = {[10] * 6}",
    )
    found = measure(mesh(CUBE_POINTS, CUBE_FACES, *creases, scheme="catmullClark"))
    assert found["volume"] == approx(8)


def test_loop_takes_an_octahedrons_tips_to_their_limit(measure):
    points = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
    faces = [
        (x, y, z) if (x + y + z) % 2 == 0 else (x, z, y)
        for x in (0, 1)
        for y in (2, 3)
        for z in (4, 5)
    ]
    beta = (5 / 8 - (3 / 8) ** 2) / 4
    tip = 1 - 4 / (4 + 3 / (8 * beta))
    assert measure(mesh(points, faces, scheme="loop"))["bounds"][1] == approx([tip] * 3)


# With free corners, the border is a closed cubic B-spline that encloses 61/90 of the square.
@pytest.mark.parametrize("rule, area", [("edgeAndCorner", 4), ("edgeOnly", 4 * 61 / 90)])
def test_boundary_rules(measure, rule, area):
    square = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
    boundary = f'token interpolateBoundary = "{rule}"'
    found = measure(mesh(square, [range(4)], boundary, scheme="catmullClark"))
    assert found["area"] == approx(area, rel=0.003)


def test_a_rational_sphere_closes_at_its_poles_and_seam(measure):
    meridian = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1)]
    points = [(r * x, r * y, z) for r, z in meridian for x, y in CIRCLE]
    weights = (
        f"double[] pointWeights = {[a * b for a in CIRCLE_WEIGHTS[:5] for b in CIRCLE_WEIGHTS]}"
    )
    found = measure(patch(points, CIRCLE_KNOTS, [0, 0, 0, 1, 1, 2, 2, 2], (3, 3), weights))
    assert (found["area"], found["volume"]) == approx((4 * math.pi, 4 * math.pi / 3), rel=0.005)


@pytest.mark.parametrize(
    "loops, share",
    [
        ([BORDER], 1),
        ([BORDER, round_loop(0.5, 0.5, 0.25)], 1 - math.pi / 16),
        ([round_loop(0.5, 0.5, 0.4), round_loop(0.5, 0.5, 0.2)], 1 - math.pi * 0.12),
        ([round_loop(0, 0.5, 0.25)], 1 - math.pi / 32),
        ([straight_loop((0.2, 0), (0.6, 0), (0.6, 0.5), (0.2, 0.5), (0.2, 0))], 0.8),
    ],
)
def test_trim_loops_are_even_odd(measure, loops, share):
    assert measure(plate(*loops))["area"] == approx(4 * share, rel=5e-4)


def test_a_failed_trim_leaves_the_patch_whole(measure):
    gaping = straight_loop((0.2, 0.2), (0.8, 0.2), (0.8, 0.8))
    assert measure(plate(gaping), findings=["geometry/trim"])["area"] == approx(4)


@pytest.mark.parametrize(
    "basis, wrap, count",
    [("bezier", "nonperiodic", 4), ("bspline", "nonperiodic", 6), ("bspline", "pinned", 4)]
    + [("catmullRom", "nonperiodic", 6), ("catmullRom", "pinned", 4)],
)
def test_a_straight_curve_is_a_cylinder(measure, basis, wrap, count):
    kind = f'token basis = "{basis}"\ntoken wrap = "{wrap}"'
    found = measure(curves([(i, 0, 0) for i in range(count)], kind))
    assert found["volume"] == approx(3 * math.pi * 1e-4, rel=0.01)


def test_closed_curves_are_tori(measure):
    square = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
    found = measure(curves(square, 'token basis = "bspline"\ntoken wrap = "periodic"'))
    assert found["bounds"][1][0] == approx(11 / 12 + 0.01, abs=1e-4)
    knots = f"int[] order = [3]\ndouble[] knots = {CIRCLE_KNOTS}"
    weights = f"double[] pointWeights = {CIRCLE_WEIGHTS}"
    found = measure(curves([(x, y, 0) for x, y in CIRCLE], knots, weights, kind="NurbsCurves"))
    assert found["area"] == approx(4 * math.pi**2 * 0.01, rel=0.005)


def test_points_are_balls(measure):
    found = measure(
        prim("Points", "It", "point3f[] points = [(0,0,0), (9,0,0)]", "float[] widths = [2, 4]")
    )
    assert found["volume"] == approx(12 * math.pi, rel=0.005)


def test_a_group_sums_what_is_shown(measure):
    found = measure(
        prim(
            "Xform",
            "It",
            prim("Cube", "Seen", moved(5, 0, 0)),
            prim("Cube", "Rendered", 'token purpose = "render"'),
            prim("Xform", "Hidden", 'token visibility = "invisible"', prim("Cube", "Inside")),
            prim("Xform", "Guide", 'token purpose = "guide"', prim("Cube", "Inside")),
        )
    )
    assert (found["volume"], found["bounds"]) == (16, [[-1, -1, -1], [6, 1, 1]])


def instancer(name, prototype, count, *lines):
    return prim(
        "PointInstancer",
        name,
        f"rel prototypes = <{prototype}>\nint[] protoIndices = {[0] * count}",
        f"point3f[] positions = {[(3 * i, 0, 0) for i in range(count)]}",
        *lines,
    )


def test_instancers_nest(measure):
    inner = instancer("Row", "/It/Row/Box", 4, prim("Cube", "Box"))
    found = measure(instancer("It", "/It/Row", 3, inner))
    assert (found["volume"], found["bounds"][1][0]) == (96, 16)


def test_a_tower_of_instancers_stops_at_the_limit(tmp_path):
    tower = [instancer(f"Level{i}", f"/Level{i + 1}", 300) for i in range(4)]
    result = report("inspect", write_stage(tmp_path, *tower, prim("Cube", "Level4")), status=1)
    assert "geometry/too-many-instances" in rules(result)


@pytest.mark.parametrize(
    "text, rule",
    [
        (mesh(CUBE_POINTS, [(0, 1, 8)]), "mesh-topology"),
        (mesh(CUBE_POINTS, [(0, 1, -1)]), "mesh-topology"),
        (mesh([(0, 0, 0), (1, 0, 0), (0, math.nan, 0)], [(0, 1, 2)]), "mesh-topology"),
        (patch(CUBE_POINTS[:4], [0, 1, 0, 1], [0, 0, 1, 1], (2, 2)), "nurbs"),
        (patch(CUBE_POINTS[:5], [0, 0, 1, 1], [0, 0, 1, 1], (2, 2)), "nurbs"),
        (prim("NurbsPatch", "It", 'token lunco:lathe:profile = "bell"'), "not-drawn"),
        (curves(CUBE_POINTS[:5]), "curve-topology"),
        (prim("Sphere", "It", "double radius = -1"), "shape-size"),
        (instancer("It", "/It", 2), "point-instancer"),
        (instancer("It", "/Nowhere", 2), "point-instancer"),
    ],
    ids=range(10),
)
def test_bad_geometry_is_reported_and_left_out(measure, text, rule):
    found = measure(text, findings=[f"geometry/{rule}"])
    assert (found["triangles"], found["bounds"]) == (0, None)


def test_the_text_form_gives_the_measurements(tmp_path):
    file = write_stage(tmp_path, prim("Cube", "It"))
    assert "2 x 2 x 2 m, 12 triangles" in simstage("inspect", file).stdout
    assert "volume    8 m^3" in simstage("inspect", file, "/It").stdout
