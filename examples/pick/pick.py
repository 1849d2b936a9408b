"""An arm finds a cube with its wrist camera, lifts it, and weighs it with its wrist."""

from pathlib import Path

import numpy as np
import simstage

GRIP, CAMERA, WRIST = "/World/Arm/Hand/Grip", "/World/Arm/Hand/Camera", "/World/Arm/Wrist"
UPRIGHT = (1, 0, 0, 0)  # The hand points down, as it is authored.

world = simstage.open(Path(__file__).with_name("pick.usda")).simulate()
fingers = [world.dofs.index("/World/Arm/Left"), world.dofs.index("/World/Arm/Right")]
targets = world.dof_positions.copy()


def move(position, closing=0.0):
    """Takes the grip to a position in a second, and moves each finger in by `closing`."""
    solution = world.inverse_kinematics(GRIP, position, UPRIGHT)
    assert solution.reached, f"{position} is out of reach"
    goal = solution.positions
    goal[fingers] = -closing, closing

    start = targets.copy()
    for share in (1 - np.cos(np.linspace(0, np.pi, 50))) / 2:
        targets[:] = start + share * (goal - start)
        world.act(positions=targets)
        world.step(0.02)
    world.step(0.3)


def find_cube():
    """The middle of the cube's top, from the depth of the pixels that show it."""
    picture = world.render(camera=CAMERA, size=(128, 128))
    is_cube = picture.classes == picture.class_names.index("cube")
    rows, columns = np.nonzero(is_cube & (picture.normals[..., 2] > 0.9))
    x, y = (np.column_stack([columns, rows]) + 0.5 - picture.centre).T / picture.focal_length
    points = np.column_stack([x, -y, -np.ones_like(x)]) * picture.depth[rows, columns, None]
    return picture.pose.apply(points).mean(axis=0)


world.step(0.3)
empty = world.reaction(WRIST).force[2]
top = find_cube()
print(f"The camera sees the cube's top at {top.round(3)} m.")

move(top + (0, 0, 0.08))
move(top - (0, 0, 0.015))
move(top - (0, 0, 0.015), closing=0.035)
move(top + (0, 0, 0.15), closing=0.035)

height = world.frame("/World/Cube").position[2]
mass = (world.reaction(WRIST).force[2] - empty) / 9.81
print(f"The cube is {height:.3f} m up, and the wrist says that it weighs {mass:.3f} kg.")
Path("pick.png").write_bytes(world.render(camera="/World/Camera").png())
print("pick.png shows it.")
