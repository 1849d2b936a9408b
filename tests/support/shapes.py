"""Small stages of geometry, written as text."""

import math

CUBE_POINTS = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CIRCLE = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0)]
CIRCLE_WEIGHTS = [math.sqrt(0.5) if i % 2 else 1 for i in range(9)]
CIRCLE_KNOTS = [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4]


def write_stage(folder, *prims, metadata=""):
    file = folder / "scene.usda"
    file.write_text(f"#usda 1.0\n(\nmetersPerUnit = 1\n{metadata}\n)\n" + "\n".join(prims))
    return file


def prim(kind, name, *lines, metadata=""):
    return f'def {kind} "{name}" ({metadata})\n{{\n' + "\n".join(lines) + "\n}"


def moved(x, y, z):
    return (
        f"double3 xformOp:translate = {x, y, z}\n"
        'uniform token[] xformOpOrder = ["xformOp:translate"]'
    )


def mesh(points, faces, *lines, scheme="none", name="It"):
    return prim(
        "Mesh",
        name,
        f"point3f[] points = {list(points)}",
        f"int[] faceVertexCounts = {[len(face) for face in faces]}",
        f"int[] faceVertexIndices = {[index for face in faces for index in face]}",
        f'uniform token subdivisionScheme = "{scheme}"',
        *lines,
    )


def patch(points, u_knots, v_knots, orders, *lines):
    return prim(
        "NurbsPatch",
        "It",
        f"point3f[] points = {points}",
        *(
            f"double[] {axis}Knots = {knots}\nint {axis}Order = {order}\n"
            f"int {axis}VertexCount = {len(knots) - order}"
            for axis, knots, order in zip("uv", (u_knots, v_knots), orders, strict=True)
        ),
        *lines,
    )


def round_loop(u, v, radius):
    points = [
        ((u + radius * x) * w, (v + radius * y) * w, w)
        for (x, y), w in zip(CIRCLE, CIRCLE_WEIGHTS, strict=True)
    ]
    return 3, CIRCLE_KNOTS, points


def straight_loop(*corners):
    points = [(u, v, 1) for u, v in corners]
    return 2, [0, *range(len(points)), len(points) - 1], points


def plate(*loops):
    """From -1 to 1 in x and y, facing z, trimmed by loops of one curve each."""
    return patch(
        [(-1, -1, 0), (1, -1, 0), (-1, 1, 0), (1, 1, 0)],
        [0, 0, 1, 1],
        [0, 0, 1, 1],
        (2, 2),
        f"int[] trimCurve:counts = {[1] * len(loops)}",
        f"int[] trimCurve:orders = {[order for order, _, _ in loops]}",
        f"int[] trimCurve:vertexCounts = {[len(points) for _, _, points in loops]}",
        f"double[] trimCurve:knots = {[knot for _, knots, _ in loops for knot in knots]}",
        f"double3[] trimCurve:points = {[point for _, _, points in loops for point in points]}",
    )
