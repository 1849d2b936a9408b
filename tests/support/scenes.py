"""Small physical scenes, written as text."""

import math

from harness import report

SI = 'upAxis = "Z"; metersPerUnit = 1'
BODY = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]


def prim(kind, name, schemas=(), *lines):
    listed = ", ".join(f'"{schema}"' for schema in schemas)
    head = f'def {kind} "{name}"' + (f" (prepend apiSchemas = [{listed}])" if schemas else "")
    return head + "\n{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def at(position, scale=(1, 1, 1), turn=(0, 0, 0)):
    return (
        f"double3 xformOp:translate = {tuple(position)}; double3 xformOp:rotateXYZ = {tuple(turn)};"
        f" double3 xformOp:scale = {tuple(scale)}; uniform token[] xformOpOrder ="
        ' ["xformOp:translate", "xformOp:rotateXYZ", "xformOp:scale"]'
    )


def ball(name, position, *lines, radius=0.1, mass=1, schemas=()):
    own = [at(position), f"double radius = {radius}", f"float physics:mass = {mass}"]
    return prim("Sphere", name, [*BODY, *schemas], *own, *lines)


def box(name, position, size, *lines, mass=1, turn=(0, 0, 0), schemas=()):
    own = [at(position, size, turn), "double size = 1", f"float physics:mass = {mass}"]
    return prim("Cube", name, [*BODY, *schemas], *own, *lines)


def slab(name, position, size, *lines, schemas=()):
    own = [at(position, size), "double size = 1"]
    return prim("Cube", name, ["PhysicsCollisionAPI", *schemas], *own, *lines)


def mesh(name, points, faces, *lines, schemas=()):
    return prim(
        "Mesh",
        name,
        ["PhysicsCollisionAPI", "PhysicsMeshCollisionAPI", *schemas],
        f"point3f[] points = {[tuple(point) for point in points]}",
        f"int[] faceVertexCounts = {[len(face) for face in faces]}",
        f"int[] faceVertexIndices = {[index for face in faces for index in face]}",
        *lines,
    )


def terrain(name, cells, width, height, *lines):
    """A square grid of 2 cells^2 triangles about the origin, at height(x, y)."""
    steps = [width * (i / cells - 0.5) for i in range(cells + 1)]
    points = [(x, y, round(height(x, y), 6)) for x in steps for y in steps]
    corners = (i * (cells + 1) + j for i in range(cells) for j in range(cells))
    return mesh(name, points, [(k, k + cells + 1, k + cells + 2, k + 1) for k in corners], *lines)


def material(name, static=0, dynamic=0, restitution=0, *lines):
    return prim(
        "Material",
        name,
        ["PhysicsMaterialAPI"],
        f"float physics:staticFriction = {static}",
        f"float physics:dynamicFriction = {dynamic}",
        f"float physics:restitution = {restitution}",
        *lines,
    )


def made_of(name):
    return f"rel material:binding:physics = </{name}>"


def joint(kind, name, first, second, anchors, *lines, schemas=()):
    ends = [f"rel physics:body{i} = </{end}>" for i, end in enumerate((first, second)) if end]
    places = [f"point3f physics:localPos{i} = {tuple(p)}" for i, p in enumerate(anchors)]
    return prim(f"Physics{kind}Joint", name, schemas, *ends, *places, *lines)


def gravity(magnitude):
    return prim("PhysicsScene", "Scene", (), f"float physics:gravityMagnitude = {magnitude}")


def write(folder, *prims, head=SI, name="scene.usda"):
    path = folder / name
    path.write_text(f"#usda 1.0\n({head})\n" + "".join(prims))
    return path


def run(folder, seconds, *prims, options=(), head=SI, status=0):
    path = write(folder, *prims, head=head)
    return report("run", path, "--seconds", seconds, *options, status=status)


def place(result, name):
    return result["bodies"][f"/{name}"]["position"]


def speed(result, name):
    return math.hypot(*result["bodies"][f"/{name}"]["velocity"])


def rotate(q, v):
    w, x, y, z = q
    t = (2 * (y * v[2] - z * v[1]), 2 * (z * v[0] - x * v[2]), 2 * (x * v[1] - y * v[0]))
    u = (y * t[2] - z * t[1], z * t[0] - x * t[2], x * t[1] - y * t[0])
    return [v[i] + w * t[i] + u[i] for i in range(3)]
