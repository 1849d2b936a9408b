"""What one world and many worlds have in common."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import (
    Array,
    Lights,
    array,
    choice,
    finite_array,
    look_keywords,
    place_of,
    size_keywords,
    words,
)
from ._findings import refusal
from ._picture import IMAGES, VIEW, Picture
from ._readings import IK_RESULT, RAY_HIT, Frame, Imu, Pose, Reaction, Scan, Solution
from ._session import Function, ReadOnly, Resource

if TYPE_CHECKING:
    from ._stage import Stage

# For each quantity, the list that names its rows, and the shape of one row.
SHAPES: dict[int, tuple[str | None, tuple[int, ...]]] = {
    _native.TIME: (None, ()),
    _native.DOF_POSITIONS: ("dofs", ()),
    _native.DOF_VELOCITIES: ("dofs", ()),
    _native.DOF_EFFORTS: ("dofs", ()),
    _native.BODY_POSES: ("bodies", (7,)),
    _native.BODY_VELOCITIES: ("bodies", (6,)),
    _native.FREE_POSES: ("free_bodies", (7,)),
    _native.FREE_VELOCITIES: ("free_bodies", (6,)),
    _native.CONTROLS: ("actuators", ()),
    _native.MASSES: ("bodies", ()),
    _native.FRICTIONS: ("colliders", ()),
    _native.STIFFNESSES: ("dofs", ()),
    _native.DAMPINGS: ("dofs", ()),
    _native.JOINT_STATES: ("joints", (3,)),
}
MOST_ITEMS = 1 << 31  # Of the pixels or rays of one call.


def read_only(values: Array) -> Array:
    view = values.view()
    view.flags.writeable = False
    return view


class View:
    """A read-only array that follows the simulation from the first time that it is asked for."""

    def __init__(self, quantity: int, columns: int | slice = slice(None)) -> None:
        self._quantity, self._columns = quantity, columns

    def __get__(self, simulation: Simulation, owner: object = None) -> Array:
        if simulation is None:
            return self
        return read_only(simulation._follow(self._quantity)[..., self._columns])


class State(ReadOnly):
    """All that changes in a world, or in each of many worlds. `save` makes one."""

    def __init__(self, parts: list[Resource]) -> None:
        self._parts = parts

    def __deepcopy__(self, memo: object) -> State:
        return self  # It never changes.


class Simulation(Resource):
    """The calls of both `World` and `Worlds`. Numbers are SI, in the stage's own axes.

    The arrays of `Worlds` have a first axis of worlds. There, a `mask` has a bool for each world,
    and the call leaves alone the worlds whose bool is false.
    """

    _advice = ": it is read-only; use act, set_state or set_parameters, or give simulate the dt"

    dt: float
    bodies: list[str]
    joints: list[str]
    colliders: list[str]
    actuators: list[str]
    free_bodies: list[str]
    dofs: list[str]
    dof_limits: Array
    dof_max_speeds: Array
    dof_max_efforts: Array

    dof_positions = View(_native.DOF_POSITIONS)
    dof_velocities = View(_native.DOF_VELOCITIES)
    dof_efforts = View(_native.DOF_EFFORTS)
    positions = View(_native.BODY_POSES, slice(0, 3))
    orientations = View(_native.BODY_POSES, slice(3, 7))  # w, x, y, z
    velocities = View(_native.BODY_VELOCITIES, slice(0, 3))
    angular_velocities = View(_native.BODY_VELOCITIES, slice(3, 6))
    free_poses = View(_native.FREE_POSES)
    free_velocities = View(_native.FREE_VELOCITIES)
    joint_positions = View(_native.JOINT_STATES, 0)
    joint_velocities = View(_native.JOINT_STATES, 1)
    joint_forces = View(_native.JOINT_STATES, 2)
    controls = View(_native.CONTROLS)
    masses = View(_native.MASSES)
    frictions = View(_native.FRICTIONS)
    stiffnesses = View(_native.STIFFNESSES)
    dampings = View(_native.DAMPINGS)

    def __init__(
        self, stage: Stage, capsule: object, owner: Resource, axes: tuple[int, ...]
    ) -> None:
        super().__init__(stage._session, capsule, owner)
        self._stage, self._axes = stage, axes
        self._followed: dict[int, Array] = {}
        self._layout: int | None = None
        self._names: dict[str, Any] = {}
        self._read()
        with self._session.lock:
            stage._simulations.add(self)

    def close(self) -> None:
        """Writes its recordings. Its arrays keep their last values."""
        with self._session.lock:
            self._follow_all()
            super().close()

    def _call(self, function: Function, /, **keywords: Any) -> Any:
        return self._session.call(function, world=self._handle.capsule, **keywords)

    def _change(self, function: Function, /, **keywords: Any) -> Any:
        """A call that the views must follow, even where it fails half way."""
        with self._session.lock:
            try:
                return self._call(function, **keywords)
            finally:
                self._refresh()

    def _measure(self, function: Function, shape: tuple[int, ...], /, **keywords: Any) -> Array:
        out = np.zeros(self._axes + shape)
        self._call(function, out=out, **keywords)
        return out

    # ---- Views ----

    def _refresh(self) -> None:
        """Brings up to date every view that a change to this simulation may concern."""
        self._read()

    def _read(self) -> None:
        layout, self._time, step = self._call(
            _native.world_read, layout=self._layout, arrays=self._followed
        )
        vars(self)["dt"] = step
        if layout != self._layout:
            self._read_names()
            self._layout = layout
            self._read()

    def _read_names(self) -> None:
        """Views that were made for other bodies are left as they are."""
        names = self._call(_native.world_names)
        if names == self._names:
            return
        self._names, self._followed = names, {}

        limits = read_only(np.array([it[1:] for it in names["dofs"]], np.float64).reshape(-1, 4))
        vars(self).update(
            {kind: list(items) for kind, items in names.items()},
            dofs=[it[0] for it in names["dofs"]],
            dof_limits=limits[:, :2],
            dof_max_speeds=limits[:, 2],
            dof_max_efforts=limits[:, 3],
        )

    def _shape(self, quantity: int) -> tuple[int, ...]:
        rows, row = SHAPES[quantity]
        return (*self._axes, len(self._names[rows]), *row) if rows else self._axes

    def _follow(self, quantity: int) -> Array:
        with self._session.lock:
            if quantity not in self._followed:
                values = np.zeros(self._shape(quantity))
                self._call(_native.world_read, layout=self._layout, arrays={quantity: values})
                self._followed[quantity] = values
            return self._followed[quantity]

    def _follow_all(self) -> None:
        """For the last time. A simulation that is closed or lost has nothing more to give."""
        with contextlib.suppress(ValueError, MemoryError):
            for quantity in SHAPES:
                self._follow(quantity)

    def _given(self, **values: tuple[ArrayLike | None, int]) -> dict[str, Array | None]:
        """Each value comes with the quantity whose shape it must have."""
        return {
            name: array(name, value, self._shape(quantity))
            for name, (value, quantity) in values.items()
            if value is not None
        }

    def _mask(self, mask: ArrayLike | None) -> NDArray[np.bool_] | None:
        if mask is None:
            return None
        if not self._axes:
            raise refusal("one world takes no mask", "Masks are for Stage.simulate_many.")
        given = np.asarray(mask)
        if given.dtype != bool or given.shape != self._axes:
            raise refusal(
                f"the mask holds {given.dtype} in the shape {given.shape}, "
                f"and needs bool in the shape {self._axes}",
                "Give one bool for each world, not indices.",
            )
        return np.ascontiguousarray(given)

    # ---- Control ----

    def step(self, seconds: float | None = None) -> None:
        """Advances by that long, or by one step of the physics."""
        self._change(_native.world_step, seconds=seconds)

    def act(
        self,
        *,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        efforts: ArrayLike | None = None,
        controls: ArrayLike | None = None,
    ) -> None:
        """Sets targets by dof, and controls by actuator. They last until the next `act`."""
        given = self._given(
            positions=(positions, _native.DOF_POSITIONS),
            velocities=(velocities, _native.DOF_POSITIONS),
            efforts=(efforts, _native.DOF_POSITIONS),
            controls=(controls, _native.CONTROLS),
        )
        if controls is None:
            self._call(_native.world_act, **given)
        else:
            self._change(_native.world_act, **given)

    def set_state(
        self,
        *,
        dof_positions: ArrayLike | None = None,
        dof_velocities: ArrayLike | None = None,
        free_poses: ArrayLike | None = None,
        free_velocities: ArrayLike | None = None,
        mask: ArrayLike | None = None,
    ) -> None:
        """Moves joints and free bodies at once. Time, targets and programs stay as they are."""
        given = self._given(
            dof_positions=(dof_positions, _native.DOF_POSITIONS),
            dof_velocities=(dof_velocities, _native.DOF_VELOCITIES),
            free_poses=(free_poses, _native.FREE_POSES),
            free_velocities=(free_velocities, _native.FREE_VELOCITIES),
        )
        self._change(_native.world_set_state, mask=self._mask(mask), **given)

    def set_parameters(
        self,
        *,
        masses: ArrayLike | None = None,
        frictions: ArrayLike | None = None,
        stiffnesses: ArrayLike | None = None,
        dampings: ArrayLike | None = None,
        mask: ArrayLike | None = None,
    ) -> None:
        """Rebuilds nothing. The values outlast a reset."""
        given = self._given(
            masses=(masses, _native.MASSES),
            frictions=(frictions, _native.FRICTIONS),
            stiffnesses=(stiffnesses, _native.STIFFNESSES),
            dampings=(dampings, _native.DAMPINGS),
        )
        self._change(_native.world_set_parameters, mask=self._mask(mask), **given)

    def reset(self, mask: ArrayLike | None = None) -> None:
        """Goes back to time zero, and starts every program anew."""
        self._change(_native.world_reset, mask=self._mask(mask))

    def save(self) -> State:
        """The present, for `restore`. It lasts as long as the stage is open."""
        with self._session.lock:
            capsules = (self._call(_native.world_save, index=i) for i in range(self._count))
            return State([Resource(self._session, it, self._stage) for it in capsules])

    def restore(self, state: State, mask: ArrayLike | None = None) -> None:
        """Goes back to a state. Many worlds may all be given the state of one."""
        if not isinstance(state, State):
            raise TypeError(f"restore takes what save has given, not {type(state).__name__}")
        if state._parts[0]._session is not self._session:
            raise refusal("the state is from a world of another stage", "Save a state of this one.")
        if len(state._parts) not in (1, self._count):
            raise refusal(
                f"the state is of {len(state._parts)} worlds, not of {self._count}",
                "Save a state of these worlds, or of one world.",
            )

        chosen = self._mask(mask)
        capsules = [it._handle.capsule for it in state._parts]
        if len(capsules) == 1:
            self._change(_native.world_restore, state=capsules[0], mask=chosen)
        else:
            self._change(_native.worlds_restore_each, states=capsules, mask=chosen)

    @property
    def _count(self) -> int:
        return math.prod(self._axes)

    def __setitem__(self, port: str, value: ArrayLike) -> None:
        """The value lasts, and beats any wire."""
        self._change(_native.world_set, port=port, values=finite_array(port, value, self._axes))

    # ---- Sensors ----

    def frame(self, prim: str) -> Frame:
        """The pose and velocity of any prim, such as a MateFrame or a site."""
        it = self._measure(_native.world_frame, (13,), prim=prim)
        return Frame(it[..., 0:3], it[..., 3:7], it[..., 7:10], it[..., 10:13])

    def imu(self, prim: str) -> Imu:
        """What an inertial measurement unit at a prim reads."""
        it = self._measure(_native.world_imu, (10,), prim=prim)
        return Imu(it[..., 0:3], it[..., 3:6], it[..., 6:10])

    def reaction(self, joint: str | None = None) -> Reaction:
        """What went through a joint in the last step; by default, a row for each of `joints`."""
        it = self._measure(_native.world_reactions, (len(self._names["joints"]), 6))
        if joint is not None:
            it = it[..., place_of("joint", joint, self._names["joints"]), :]
        return Reaction(it[..., 0:3], it[..., 3:6])

    def contact_forces(self) -> Array:
        """The sum of the contact forces on each of `bodies`, in the last step."""
        return self._measure(_native.world_contact_forces, (len(self._names["bodies"]), 3))

    def scan(
        self,
        prim: str,
        *,
        columns: int | None = None,
        rows: int | None = None,
        azimuth: ArrayLike | None = None,
        elevation: ArrayLike | None = None,
        across: ArrayLike | None = None,
        along: ArrayLike | None = None,
        forward: ArrayLike | None = None,
        up: ArrayLike | None = None,
        reach: float | None = None,
        skip_mechanism: bool | None = None,
    ) -> Scan:
        """Casts rays at the colliders, along `forward` in a prim's axes.

        Each range has the values of the first and the last column or row. Angles make a fan:
        `azimuth` to the left by column, and `elevation` by row. Offsets in metres make a grid:
        `across` to the left by column, and `along` towards `up` by row. Rays pass through the
        prim's own body, and with `skip_mechanism` through all that is jointed to it.

        What is not given is as the prim's simstage:scan: attributes have it. With none of those,
        there is one ray along x, and `up` is z.
        """
        own_rows, own_columns, own_skip = self._call(_native.world_ray_pattern, prim=prim)
        rows = own_rows if rows is None else rows
        columns = own_columns if columns is None else columns
        if min(rows, columns) < 1 or self._count * rows * columns > MOST_ITEMS:
            raise refusal(f"a scan cannot have {rows} by {columns} rays", "Change their number.")
        hits = np.zeros((*self._axes, rows, columns), RAY_HIT)
        self._call(
            _native.world_scan,
            prim=prim,
            columns=columns,
            rows=rows,
            azimuth=array("azimuth", azimuth, (2,)),
            elevation=array("elevation", elevation, (2,)),
            across=array("across", across, (2,)),
            along=array("along", along, (2,)),
            forward=array("forward", forward, (3,)),
            up=array("up", up, (3,)),
            reach=reach,
            skip_mechanism=own_skip if skip_mechanism is None else skip_mechanism,
            out=hits,
        )
        return Scan(hits["distance"], hits["point"], hits["normal"], hits["collider"])

    def render(
        self,
        *,
        size: Sequence[int] = (320, 240),
        camera: str | None = None,
        subject: str | None = None,
        images: str | Iterable[str] = tuple(IMAGES),
        samples: int = 0,
        lights: Lights = "auto",
        exposure: float | None = None,
        background: str | None = None,
        purposes: str | Iterable[str] = "render",
        taxonomy: str | None = None,
    ) -> Picture:
        """Draws the present, in a `size` of (width, height). docs/rendering.md has the keywords.

        With no `samples`, the colour is quick and has no shadows. Leaving out some of the `images`
        saves their time.
        """
        keywords = size_keywords(size)
        shape = (*self._axes, keywords["height"], keywords["width"])
        if math.prod(shape) > MOST_ITEMS:
            raise refusal(f"pictures of the shape {shape} are too large", "Ask for fewer pixels.")
        arrays: dict[str, NDArray[Any]] = {}
        for name in words(images):
            choice("images", name, list(IMAGES))
            dtype, pixel = IMAGES[name]
            arrays[name] = np.empty(shape + pixel, dtype)

        views = np.zeros(self._axes, VIEW)
        with self._session.lock:
            self._call(
                _native.renderer_draw,
                renderer=self._stage._renderer(),
                camera=camera,
                subject=subject,
                samples=samples,
                exposure=exposure,
                taxonomy=taxonomy,
                views=views,
                **keywords,
                **look_keywords(lights, background, purposes),
                **arrays,
            )
            return Picture(arrays, views, *self._stage._legend(int(views["legend"].flat[-1])))

    # ---- Kinematics ----

    @property
    def bases(self) -> list[str]:
        """The floating bodies. In kinematics, each adds six velocities after those of the dofs."""
        return [self._names["bodies"][it] for it in self._call(_native.world_bases)]

    @property
    def _width(self) -> int:
        return len(self._names["dofs"]) + 6 * len(self.bases)

    def _positions(self, positions: ArrayLike | None, name: str = "positions") -> Array | None:
        return array(name, positions, self._shape(_native.DOF_POSITIONS))

    def pose_at(self, prim: str, positions: ArrayLike | None = None) -> Pose:
        """Where a prim would be with the dofs at these positions."""
        given = self._positions(positions)
        it = self._measure(_native.world_pose_at, (7,), prim=prim, positions=given)
        return Pose(it[..., 0:3], it[..., 3:7])

    def jacobian(self, prim: str, positions: ArrayLike | None = None) -> Array:
        """Three rows give the velocity of a prim's origin, and three its angular velocity."""
        given = self._positions(positions)
        return self._measure(_native.world_jacobian, (6, self._width), prim=prim, positions=given)

    def mass_matrix(self, positions: ArrayLike | None = None) -> Array:
        given = self._positions(positions)
        return self._measure(_native.world_mass_matrix, (self._width,) * 2, positions=given)

    def gravity_forces(self, positions: ArrayLike | None = None) -> Array:
        """The forces that hold the bodies still against gravity."""
        given = self._positions(positions)
        return self._measure(_native.world_gravity_forces, (self._width,), positions=given)

    def inverse_dynamics(
        self,
        *,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        accelerations: ArrayLike | None = None,
    ) -> Array:
        """M(q) a + c(q, v) + g(q). By default q and v are those of the present, and a is zero."""
        width = self._width
        return self._measure(
            _native.world_inverse_dynamics,
            (width,),
            positions=self._positions(positions),
            velocities=array("velocities", velocities, (*self._axes, width)),
            accelerations=array("accelerations", accelerations, (*self._axes, width)),
        )

    def inverse_kinematics(
        self,
        prim: str,
        position: ArrayLike,
        orientation: ArrayLike | None = None,
        *,
        start: ArrayLike | None = None,
        dofs: str | Iterable[str] | None = None,
        position_tolerance: float | None = None,
        angle_tolerance: float | None = None,
        iterations: int | None = None,
        restarts: int | None = None,
    ) -> Solution:
        """Positions within the limits that bring a prim to a goal. Collisions are ignored.

        The search goes from `start`, or from the present. Only the `dofs` of those names may move.
        """
        movable = None
        if dofs is not None:
            names = [it[0] for it in self._names["dofs"]]
            movable = np.array([place_of("dof", it, names) for it in words(dofs)], np.intc)

        results = np.zeros(self._axes, IK_RESULT)
        solution = self._measure(
            _native.world_inverse_kinematics,
            (len(self._names["dofs"]),),
            prim=prim,
            position=finite_array("position", position, (*self._axes, 3)),
            orientation=array("orientation", orientation, (*self._axes, 4)),
            positions=self._positions(start, "start"),
            dofs=movable,
            position_tolerance=position_tolerance,
            angle_tolerance=angle_tolerance,
            iterations=iterations,
            restarts=restarts,
            results=results,
        )
        return Solution(solution, *(results[it][()] for it in ("reached", "position", "angle")))
