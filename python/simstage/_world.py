"""A running scene, alone or many times over."""

from __future__ import annotations

import json
import operator
import os
import weakref
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Array, Path, words
from ._findings import refusal
from ._readings import Contact
from ._simulation import Simulation, read_only

if TYPE_CHECKING:
    from ._stage import Stage


def _plain(value: object) -> object:
    """Lets NumPy's values into JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a command cannot take a {type(value).__name__}")


class World(Simulation):
    """Made by `Stage.simulate`, or by indexing `Worlds`.

    Its arrays are read-only views that follow the simulation, so copy what you want to keep. They
    are replaced only when bodies or joints come or go.
    """

    def __init__(
        self, stage: Stage, capsule: object, among: Worlds | None = None, index: int = 0
    ) -> None:
        self._among, self._index = among, index
        super().__init__(stage, capsule, stage if among is None else among, ())

    def _refresh(self) -> None:
        if self._among is None:
            self._read()
        else:
            self._among._refresh()

    def _follow(self, quantity: int) -> Array:
        """A row of the arrays of many worlds goes on following when this object is gone."""
        if self._among is None:
            return super()._follow(quantity)
        return self._among._follow(quantity)[self._index, ...]

    @property
    def time(self) -> float:
        return float(self._time)

    def __getitem__(self, port: str) -> float:
        return float(self._measure(_native.world_get, (), port=port))

    def step_mean(self, seconds: float, ports: str | Iterable[str]) -> Array:
        """Advances by that long, and gives the mean of each port over that time."""
        names = words(ports)
        means = np.zeros(len(names))
        self._change(_native.world_step_mean, seconds=seconds, ports=names, out=means)
        return means

    def contacts(self) -> list[Contact]:
        """Each pair of colliders that touched in the last step."""
        with self._session.lock:
            pairs, memory = self._call(_native.world_contacts)
            colliders, bodies = self._names["colliders"], [*self._names["bodies"], None]

        points = np.frombuffer(memory).reshape(-1, 10)
        contacts = []
        for (a, b), (body_a, body_b), sums, first, count in pairs:
            force, centre, torque = np.array(sums)
            own = points[first : first + count]
            contacts.append(
                Contact(
                    colliders=(colliders[a], colliders[b]),
                    bodies=(bodies[body_a], bodies[body_b]),
                    force=force,
                    centre=centre,
                    torque=torque,
                    points=own[:, 0:3],
                    normals=own[:, 3:6],
                    forces=own[:, 6:9],
                    depths=own[:, 9],
                )
            )
        return contacts

    def command(self, name: str, /, **parameters: Any) -> Any:
        """Runs one of the scene's commands, and returns its data."""
        text = json.dumps(parameters, default=_plain)
        reply = json.loads(self._change(_native.world_command, name=name, parameters=text))
        if "error" in reply:
            hint = "docs/scene-commands.md lists the commands."
            raise refusal(reply["error"], hint, "usage/command")
        return reply.get("data")

    def record(self, file: Path, ports: Iterable[str] = (), rate: float = 100) -> None:
        """Records from now on, as `run -o` does. The file is written by `close`."""
        self._call(_native.world_record, file=os.fsencode(file), rate=rate, ports=words(ports))

    def close(self) -> None:
        """One of many worlds is closed only with them all."""
        if self._among is None:
            super().close()

    def __repr__(self) -> str:
        return f"<World of {len(self.bodies)} bodies and {len(self.dofs)} dofs at {self.time:g} s>"

    def _repr_png_(self) -> bytes:
        return self.render(size=(400, 300), images="color", samples=2).png()


class Worlds(Simulation):
    """Made by `Stage.simulate_many`. Each gives the same numbers as a `World` alone."""

    def __init__(self, stage: Stage, capsule: object, count: int) -> None:
        self._members: weakref.WeakValueDictionary[int, World] = weakref.WeakValueDictionary()
        super().__init__(stage, capsule, stage, (count,))

    def _refresh(self) -> None:
        if self._members:
            for member in list(self._members.values()):
                member._read()
        self._read()

    @property
    def time(self) -> Array:
        """Of each world."""
        return read_only(self._follow(_native.TIME))

    @property
    def failed(self) -> NDArray[np.bool_]:
        """Which worlds have diverged. Those stand still until they are reset or restored."""
        flags = np.zeros(self._axes, bool)
        self._call(_native.worlds_failed, out=flags)
        return flags

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[World]:
        return map(self._member, range(len(self)))

    @overload
    def __getitem__(self, key: int) -> World: ...

    @overload
    def __getitem__(self, key: str) -> Array: ...

    def __getitem__(self, key: int | str) -> World | Array:
        """By a number, that `World`. By the name of a port, its value in each world."""
        if isinstance(key, str):
            return self._measure(_native.world_get, (), port=key)
        if not -len(self) <= operator.index(key) < len(self):
            raise IndexError(f"there is no world {key} among {len(self)}")
        return self._member(key % len(self))

    def _member(self, index: int) -> World:
        with self._session.lock:
            member = self._members.get(index)
            if member is None:
                capsule = self._call(_native.worlds_member, index=index)
                member = self._members[index] = World(self._stage, capsule, self, index)
            return member

    def __repr__(self) -> str:
        return f"<{len(self)} Worlds of {len(self.bodies)} bodies and {len(self.dofs)} dofs>"

    def _repr_png_(self) -> bytes:
        return self._member(0)._repr_png_()
