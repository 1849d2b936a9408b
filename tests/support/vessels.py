"""The library's vessels on level ground, written as text."""

import math

from scenes import at, joint, prim, run, slab

HEAD = 'upAxis = "Y"; metersPerUnit = 1'
WHEELS = ["FL", "FR", "RL", "RR"]
G, MASS, RADIUS, DRAG, GRIP, SPRING, STALL, FREE = 2.0, 200, 0.25, 0.1, 4000, 8000, 40, 10
GROUND = slab("Ground", (0, -0.5, 0), (400, 1, 400))


def vessel(address, *lines, height=0.55, variants="", name="V", place=(0, 0)):
    arcs = f"references = @lunco://vessels/{address}.usda@; variants = {{{variants}}}"
    head = f'def "{name}" ({arcs})'
    return head + "\n{\n" + "\n".join([at((place[0], height, place[1])), *lines]) + "\n}\n"


def each(part, line, schemas=""):
    return [f'over "{part}_{it}" ({schemas})\n{{\n{line}\n}}' for it in WHEELS]


def rover(*lines, jointed=False, **more):
    if jointed:
        body = 'prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]'
        hinges = [
            joint("Revolute", f"Hinge_{it}", "V", f"V/Wheel_{it}", [(x, -0.3, z), (0, 0, 0)])
            for it, (z, x) in zip(
                WHEELS, [(z, x) for z in (-0.6, 0.6) for x in (-0.65, 0.65)], strict=True
            )
        ]
        lines = (*lines, *each("Wheel", "", body), *hinges)
    return vessel("rovers/rover", *lines, **more)


def drive(folder, seconds, *prims, options=(), pull=(0, -1, 0), status=0, **ports):
    down = f"vector3f physics:gravityDirection = {pull}; float physics:gravityMagnitude = {G}"
    settings = [word for name, value in ports.items() for word in ("--set", f"/V.{name}={value}")]
    scene = prim("PhysicsScene", "Scene", (), down)
    return run(
        folder,
        seconds,
        scene,
        GROUND,
        *prims,
        options=[*settings, *options],
        head=HEAD,
        status=status,
    )


def speed(result):
    return math.hypot(*result["bodies"]["/V"]["velocity"])
