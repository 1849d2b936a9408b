"""Open, inspect, check, simulate and generate simulation-ready OpenUSD."""

import contextlib
import json
import os
import threading
import weakref
from collections.abc import Iterable
from typing import Any

from . import _native
from ._findings import Error, FileError, Finding, InputError, Listener, Path, UsageError, words
from ._world import World

__all__ = [
    "Error",
    "FileError",
    "Finding",
    "InputError",
    "Stage",
    "UsageError",
    "World",
    "check",
    "generate_cables",
    "open",
]
__version__: str = _native.version


def _open_options(
    listener: Listener,
    library: Path | None,
    select: Iterable[str],
    schemas: Iterable[Path],
    lunco: bool,
) -> tuple[Any, ...]:
    return listener.heard, library and os.fspath(library), words(select), words(schemas), lunco


class Stage:
    """Made by `open`."""

    def __init__(self, handle: int, listener: Listener, lunco: bool) -> None:
        self._handle, self._listener, self._lunco = handle, listener, lunco
        self._lock = threading.RLock()
        self._worlds: weakref.WeakSet[World] = weakref.WeakSet()

    @property
    def findings(self) -> list[Finding]:
        """All so far."""
        return self._listener.findings

    def inspect(self, prim: str | None = None) -> dict[str, Any]:
        """By path, every prim in brief; or that one, with where each of its values came from."""
        with self._lock:
            text = self._listener.take(_native.stage_inspect(self._handle, prim))
        prims: dict[str, Any] = json.loads(text)["prims"]
        return prims

    def flatten(self, output: Path) -> None:
        with self._lock:
            self._listener.take(_native.stage_flatten(self._handle, os.fsencode(output)))

    def simulate(
        self, *, dt: float | None = None, ground: bool = False, trust: bool = False
    ) -> World:
        """A world at time zero. `trust` lets its programs run native code."""
        with self._lock:
            outcome = _native.world_open(self._handle, dt or 0, ground, trust, self._lunco)
            world = World(self._listener.take(outcome), self._listener, self._lock, self)
            self._worlds.add(world)
        return world

    def close(self) -> None:
        """Closes its worlds too."""
        with self._lock:
            for world in list(self._worlds):
                world.close()
            handle, self._handle = self._handle, 0
            if handle:
                _native.stage_close(handle)

    def __enter__(self) -> "Stage":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


def open(
    file: Path,
    *,
    select: Iterable[str] = (),
    library: Path | None = None,
    schemas: Iterable[Path] = (),
    lunco: bool = False,
) -> Stage:
    """Composes a stage. Each of `select` is "/Prim:set=variant"."""
    listener = Listener()
    options = _open_options(listener, library, select, schemas, lunco)
    return Stage(listener.take(_native.stage_open(os.fsencode(file), options)), listener, lunco)


def check(
    *paths: Path,
    profiles: Iterable[str] = (),
    only: Iterable[str] = (),
    ignore: Iterable[str] = (),
    all_variants: bool = True,
    fix: bool = False,
    library: Path | None = None,
    schemas: Iterable[Path] = (),
) -> list[Finding]:
    """The findings of files and folders. Faults in them raise nothing; a bad call does."""
    listener = Listener()
    options = _open_options(listener, library, (), schemas, False)
    with contextlib.suppress(InputError):
        listener.take(
            _native.check(
                words(paths),
                options,
                words(profiles),
                words(only),
                words(ignore),
                not all_variants,
                fix,
            )
        )
    return listener.findings


def generate_cables(
    folder: Path,
    preset: str,
    *,
    count: int = 6,
    seed: int = 1,
    length: float | None = 1.0,
    end_a: str | None = None,
    end_b: str | None = None,
    physics: bool = True,
    force: bool = False,
) -> list[Finding]:
    """Writes a pack. A length or an end of None is drawn from the preset's."""
    listener = Listener()
    listener.take(
        _native.generate_cables(
            os.fsencode(folder),
            listener.heard,
            preset,
            count,
            seed,
            length or 0,
            end_a,
            end_b,
            physics,
            force,
        )
    )
    return listener.findings
