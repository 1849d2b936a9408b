"""Two devices on one prim: each keeps its own settings and state."""

import math

from program_scenes import program, puck, wire
from pytest import approx
from scenes import at, gravity, prim, run, slab

MASS, INERTIA = 2, 0.008  # Of the puck.
THRUSTER = [
    "float3 lunco:forceActuator:direction = (1, 0, 0)",
    "double lunco:forceActuator:maxForce = 3",
    "float inputs:force_command = 9",
]


def values(folder, prims, *ports):
    """The ports after one second."""
    result = run(folder, 1, *prims, options=[f"--watch={port}" for port in ports])
    assert result["findings"] == []
    return [result["ports"][port] for port in ports]


def test_a_ray_and_a_thruster(tmp_path):
    ray = 'token lunco:raycast:axis = "-Z"; float lunco:raycast:maxDistance = 10'
    mount = prim("Xform", "Mount", ["LunCoRaycastAPI", "LunCoForceActuatorAPI"], ray, *THRUSTER)
    prims = [slab("Floor", (0, 0, -0.5), (20, 20, 1)), puck(mount, position=(0, 0, 5))]
    ports = ["/Puck/Mount.ray_distance", "/Puck.velocity_x", "/Puck.velocity_z"]
    assert values(tmp_path, prims, *ports) == approx([5, 3 / MASS, 0], abs=1e-6)


def test_a_force_and_a_torque_actuator(tmp_path):
    # The two have other axes and other limits, and both commands are past their limits.
    torquer = [
        "float3 lunco:torqueActuator:axis = (-1, 0, 0)",
        "double lunco:torqueActuator:maxTorque = 0.004",
        "float inputs:torque_command = 9",
    ]
    schemas = ["LunCoForceActuatorAPI", "LunCoTorqueActuatorAPI"]
    body = puck(prim("Xform", "Mount", schemas, *THRUSTER, *torquer))
    found = values(tmp_path, [body], "/Puck.velocity_x", "/Puck.angvel_x")
    assert found == approx([3 / MASS, -0.004 / INERTIA], rel=1e-5)


def test_a_body_and_an_environment_probe(tmp_path):
    # The body keeps its forces and its last velocity, and the probe keeps its sunlit share.
    inputs = "float inputs:force_x = 3; float inputs:patch_size = 0.01"
    unshaded = 'token visibility = "invisible"'  # The sphere would shade its own centre.
    body = puck(inputs, unshaded, schemas=["LunCoEnvironmentProbeAPI"])
    sun = prim("DistantLight", "Sun", (), at((0, 0, 0), turn=(0, 30, 0)))
    reader = program("Reader", "1", wire("sun", "/Puck.outputs:sun_mount_z"))
    names = ["velocity_x", "acceleration_x", "gravity_z", "sun_mount_z"]
    found = values(tmp_path, [gravity(1.5), body, sun, reader], *(f"/Puck.{it}" for it in names))
    assert found == approx([3 / MASS, 3 / MASS, -1.5, math.cos(math.radians(30))], rel=1e-5)
