"""What sensors and kinematics give. For many worlds, each array has a first axis of worlds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Array

# The layouts of the library's structs.
VECTOR = (np.float64, 3)
RAY_HIT = np.dtype(
    [("distance", np.float64), ("point", *VECTOR), ("normal", *VECTOR), ("collider", np.intc)],
    align=True,
)
IK_RESULT = np.dtype(
    [("reached", bool), ("position", np.float64), ("angle", np.float64), ("iterations", np.intc)],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Pose:
    position: Array
    orientation: Array  # w, x, y, z

    def apply(self, points: ArrayLike) -> Array:
        """Takes points from this frame's axes to the world's. The arrays are broadcast."""
        v = np.asarray(points, np.float64)
        w, axis = self.orientation[..., :1], self.orientation[..., 1:]
        twice = 2 * np.cross(axis, v)
        return np.asarray(self.position + v + w * twice + np.cross(axis, twice))


@dataclass(frozen=True, eq=False)
class Frame(Pose):
    """A prim's pose, and the velocities of its origin, in world axes."""

    velocity: Array
    angular_velocity: Array


@dataclass(frozen=True, eq=False)
class Imu:
    specific_force: Array  # Acceleration less gravity, in the prim's axes.
    angular_velocity: Array  # In the prim's axes.
    orientation: Array


@dataclass(frozen=True, eq=False)
class Reaction:
    """What a joint's body0 applies to its body1, in world axes, about the joint."""

    force: Array
    torque: Array


@dataclass(frozen=True, eq=False)
class Contact:
    """Two colliders that touch. Normals and forces go from the first to the second."""

    colliders: tuple[str, str]
    bodies: tuple[str | None, str | None]  # None is the world.
    force: Array
    centre: Array  # Of pressure.
    torque: Array  # About that centre.

    # These have a row for each point.
    points: Array
    normals: Array
    forces: Array
    depths: Array


@dataclass(frozen=True, eq=False)
class Scan:
    """By row and column. On a miss, the distance is infinite and the collider is -1."""

    distances: Array
    points: Array
    normals: Array
    colliders: NDArray[np.intc]


@dataclass(frozen=True, eq=False)
class Solution:
    """Of inverse kinematics. Where the goal was not reached, the positions are the nearest."""

    positions: Array
    reached: NDArray[np.bool_]
    position_error: Array
    angle_error: Array
