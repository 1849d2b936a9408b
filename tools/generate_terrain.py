"""Write the uneven ground of the showcase: generate_terrain.py >examples/showcase/terrain.usda"""

import math

CELLS, WIDTH = 48, 96.0
CRATERS = [(5, -9, 4, 0.7), (-13, -3, 3, 0.5), (16, 6, 5, 0.8), (-6, -26, 9, 1.6)]


def height(x: float, z: float) -> float:
    """Rolling ground with craters, level at the origin, where the rover starts."""
    total = 0.35 * math.sin(x / 3.1 + 1) * math.cos(z / 4.3) + 0.5 * math.sin((x - 2 * z) / 11)
    for cx, cz, radius, depth in CRATERS:
        distance = math.hypot(x - cx, z - cz) / radius
        total += depth * (0.4 * math.exp(-6 * (distance - 1) ** 2) - math.exp(-2 * distance**2))
    return total * (1 - math.exp(-(x * x + z * z) / 40)) + (math.hypot(x, z) / 45) ** 4


def normal(x: float, z: float) -> tuple[float, ...]:
    slope = (
        height(x - 0.05, z) - height(x + 0.05, z),
        0.1,
        height(x, z - 0.05) - height(x, z + 0.05),
    )
    return tuple(round(it / math.hypot(*slope), 2) + 0.0 for it in slope)


def main() -> None:
    # Cells are finest in the middle, where the rover drives.
    steps = [
        round(WIDTH / 4 * (t + t**3), 2) for t in (2 * i / CELLS - 1 for i in range(CELLS + 1))
    ]
    points = [(x, round(height(x, z), 2) + 0.0, z) for x in steps for z in steps]
    corners = (i * (CELLS + 1) + j for i in range(CELLS) for j in range(CELLS))
    indices = [it for k in corners for it in (k, k + 1, k + CELLS + 2, k + CELLS + 1)]
    extent = [tuple(map(bound, zip(*points, strict=True))) for bound in (min, max)]
    print(f"""#usda 1.0
(
    defaultPrim = "Terrain"
    doc = "Written by tools/generate_terrain.py."
    metersPerUnit = 1
    upAxis = "Y"
)

def Mesh "Terrain" (
    prepend apiSchemas = ["PhysicsCollisionAPI"]
)
{{
    uniform token subdivisionScheme = "none"
    color3f[] primvars:displayColor = [(0.3, 0.29, 0.28)]
    float3[] extent = {extent}
    point3f[] points = {points}
    normal3f[] normals = {[normal(x, z) for x, _, z in points]}
    int[] faceVertexCounts = {[4] * CELLS**2}
    int[] faceVertexIndices = {indices}
}}""")


main()
