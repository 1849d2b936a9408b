"""A composed stage."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import OpenOptions, Path, open_keywords
from ._prim import Prim
from ._session import Function, Handle, Resource, Session
from ._simulation import Simulation
from ._world import World, Worlds

if TYPE_CHECKING:
    from typing_extensions import Unpack

Legend = tuple[tuple[str, ...], tuple[str, ...]]


class Stage(Resource):
    """Made by `open`. Closing it closes its worlds."""

    def __init__(self, session: Session, capsule: object, lunco: bool) -> None:
        super().__init__(session, capsule)
        self._lunco = lunco
        self._simulations: weakref.WeakSet[Simulation] = weakref.WeakSet()
        self._shared_renderer: Handle | None = None
        self._legend_number: int | None = None
        self._last_legend: Legend = ((), ())

    def close(self) -> None:
        with self._session.lock:
            for simulation in list(self._simulations):
                simulation._follow_all()
            super().close()

    def _call(self, function: Function, /, **keywords: Any) -> Any:
        return self._session.call(function, stage=self._handle.capsule, **keywords)

    def __getitem__(self, path: str) -> Prim:
        """The prim at an absolute path. "/" is the root."""
        return Prim(self, self._call(_native.prim_describe, prim=path)[0])

    def __contains__(self, path: str) -> bool:
        try:
            self[path]
        except KeyError:
            return False
        return True

    def __iter__(self) -> Iterator[Prim]:
        return iter(self.prims())

    def prims(self, schema: str | None = None) -> list[Prim]:
        """All of them, depth first; or only those that have a schema, such as "Mesh"."""
        return self["/"].descendants(schema)

    def inspect(self, prim: str | None = None) -> dict[str, Any]:
        """By path, every prim in brief; or that one, with where each of its values came from."""
        prims: dict[str, Any] = json.loads(self._call(_native.stage_inspect, prim=prim))["prims"]
        return prims

    def inspect_physics(self, under: str | None = None) -> dict[str, Any]:
        """The bodies, colliders and joints in SI, as `inspect --physics --json` gives them."""
        return dict(json.loads(self._call(_native.stage_inspect, prim=under, physics=True)))

    def flatten(self, output: Path) -> None:
        self._call(_native.stage_write, output=os.fsencode(output))

    def simulate(
        self,
        *,
        dt: float | None = None,
        ground: bool = False,
        trust: bool = False,
        tick_rate: float | None = None,
    ) -> World:
        """A world at time zero. `trust` lets its programs run native code."""
        with self._session.lock:
            capsule = self._call(
                _native.world_open,
                dt=dt,
                ground=ground,
                trust=trust,
                tick_rate=tick_rate,
                lunco=self._lunco,
            )
            return World(self, capsule)

    def simulate_many(
        self,
        count: int,
        *,
        threads: int | None = None,
        dt: float | None = None,
        ground: bool = False,
        trust: bool = False,
        tick_rate: float | None = None,
    ) -> Worlds:
        """That many worlds, which step together. By default there is a thread for each core."""
        with self._session.lock:
            capsule = self._call(
                _native.worlds_open,
                count=count,
                threads=threads,
                dt=dt,
                ground=ground,
                trust=trust,
                tick_rate=tick_rate,
                lunco=self._lunco,
            )
            return Worlds(self, capsule, int(count))

    def _renderer(self) -> object:
        """One renderer draws all the worlds of a stage. The caller holds the session's lock."""
        if self._shared_renderer is None:
            self._shared_renderer = Handle(self._call(_native.renderer_open), self._handle)
        return self._shared_renderer.capsule

    def _legend(self, number: int) -> Legend:
        """The names of the classes and of the instances in the renderer's last picture."""
        if number != self._legend_number:
            classes, instances = self._call(_native.renderer_legend, renderer=self._renderer())
            self._last_legend, self._legend_number = (tuple(classes), tuple(instances)), number
        return self._last_legend


def open(file: Path, *, memory_limit: float | None = None, **options: Unpack[OpenOptions]) -> Stage:
    """Composes a stage, from USD, URDF, MJCF or a mesh. Each of `select` is "/Prim:set=variant".

    Past `memory_limit` bytes, the stage and its worlds raise MemoryError.
    """
    session = Session(memory_limit)
    capsule = session.call(_native.stage_open, file=os.fsencode(file), **open_keywords(options))
    return Stage(session, capsule, options.get("lunco", False))


def opened(source: Stage | Path, options: OpenOptions) -> AbstractContextManager[Stage]:
    """For a call that takes a stage or a file. It closes only what it has opened."""
    if not isinstance(source, Stage):
        return open(source, **options)
    if options:
        raise TypeError(f"the stage is open already, so it takes no {', '.join(options)}")
    return nullcontext(source)
