"""Rotors and sliders on joints to the world, for tests of what acts on one coordinate."""

from scenes import at, joint, prim, run

ORIGIN = (0, 0, 0)
INERTIA, MASS = 0.5, 2


def body(name, position, *lines, inertia=INERTIA, schemas=()):
    own = [f"float physics:mass = {MASS}", f"float3 physics:diagonalInertia = {(inertia,) * 3}"]
    return prim(
        "Xform",
        name,
        ["PhysicsRigidBodyAPI", "PhysicsMassAPI", *schemas],
        at(position),
        *own,
        *lines,
    )


def rotor(name, *lines, kind="Revolute", axis="Z", schemas=(), inertia=INERTIA, centre=ORIGIN):
    """The joint is /NAME, and its body /NAMEBody."""
    own = body(f"{name}Body", ORIGIN, f"point3f physics:centerOfMass = {centre}", inertia=inertia)
    line = f'uniform token physics:axis = "{axis}"'
    return own + joint(
        kind, name, None, f"{name}Body", [ORIGIN, ORIGIN], line, *lines, schemas=schemas
    )


def slider(name, *lines, axis="X", schemas=()):
    return rotor(name, *lines, kind="Prismatic", axis=axis, schemas=schemas)


def site(name, position):
    return prim("Sphere", name, ["MjcSiteAPI"], at(position))


def command(time, name, parameters):
    return ["--command", f"{time} {name} {parameters}".replace("'", '"')]


def drive_for(folder, seconds, *prims, inputs=(), watch=(), options=(), **more):
    """Runs with the inputs set. The result also has `q` and `v`: each joint's state by name."""
    words = [word for setting in inputs for word in ("--set", f"/{setting}")]
    words += [word for port in watch for word in ("--watch", f"/{port}")]
    result = run(folder, seconds, *prims, options=[*words, *options], **more)
    result["q"] = {path[1:]: it["position"] for path, it in result["joints"].items()}
    result["v"] = {path[1:]: it["velocity"] for path, it in result["joints"].items()}
    result["watched"] = list(result.get("ports", {}).values())
    return result


def warnings(result):
    return [it for it in result["findings"] if it["severity"] != "info"]
