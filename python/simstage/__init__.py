"""Open, inspect, check, simulate and generate simulation-ready OpenUSD."""

import contextlib
import json
import os
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._findings import Error, FileError, Finding, InputError, UsageError
from ._session import Path, Session, words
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
    library: Path | None, select: Iterable[str], schemas: Iterable[Path], lunco: bool
) -> tuple[Any, ...]:
    return library and os.fspath(library), words(select), words(schemas), lunco


def _import_options(
    base: str | None, drives: str | None, packages: Mapping[str, Path] | None, trust: bool
) -> tuple[Any, ...]:
    bases = [None, "fixed", "floating"]
    if base not in bases:
        raise ValueError(f'base is "fixed" or "floating", not {base!r}')
    if drives not in (None, "hold"):
        raise ValueError(f'the only value of drives is "hold", not {drives!r}')
    pairs = [f"{name}={os.fspath(folder)}" for name, folder in (packages or {}).items()]
    return bases.index(base), drives is not None, words(pairs), trust


class Stage:
    """Made by `open`."""

    def __init__(self, handle: int, session: Session, lunco: bool) -> None:
        self._handle, self._session, self._lunco = handle, session, lunco
        self._worlds: weakref.WeakSet[World] = weakref.WeakSet()

    @property
    def findings(self) -> list[Finding]:
        """All so far."""
        return self._session.findings

    def inspect(self, prim: str | None = None) -> dict[str, Any]:
        """By path, every prim in brief; or that one, with where each of its values came from."""
        with self._session.lock:
            text = self._session.call(_native.stage_inspect, self._handle, prim)
        prims: dict[str, Any] = json.loads(text)["prims"]
        return prims

    def flatten(self, output: Path) -> None:
        with self._session.lock:
            self._session.call(_native.stage_flatten, self._handle, os.fsencode(output))

    def simulate(
        self, *, dt: float | None = None, ground: bool = False, trust: bool = False
    ) -> World:
        """A world at time zero. `trust` lets its programs run native code."""
        with self._session.lock:
            handle = self._session.call(
                _native.world_open, self._handle, dt or 0, ground, trust, self._lunco
            )
            world = World(handle, self._session, self)
            self._worlds.add(world)
        return world

    def close(self) -> None:
        """Closes its worlds too."""
        with self._session.lock:
            for world in list(self._worlds):
                world.close()
            handle, self._handle = self._handle, 0
            self._session.close(_native.stage_close, handle)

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
    base: str | None = None,
    drives: str | None = None,
    packages: Mapping[str, Path] | None = None,
    trust: bool = False,
    memory_limit: float | None = None,
) -> Stage:
    """Composes a stage. Each of `select` is "/Prim:set=variant".

    A file of URDF or MJCF is converted: `base` is "fixed" or "floating", `drives` is "hold",
    `packages` gives the folder of each package://NAME, and `trust` lets xacro run.
    Past `memory_limit` bytes, the stage and its worlds raise MemoryError.
    """
    session = Session(memory_limit)
    options = _open_options(library, select, schemas, lunco)
    options += _import_options(base, drives, packages, trust)
    return Stage(session.call(_native.stage_open, os.fsencode(file), options), session, lunco)


def check(
    *paths: Path,
    profiles: Iterable[str] = (),
    only: Iterable[str] = (),
    ignore: Iterable[str] = (),
    all_variants: bool = True,
    fix: bool = False,
    library: Path | None = None,
    schemas: Iterable[Path] = (),
    packages: Mapping[str, Path] | None = None,
) -> list[Finding]:
    """The findings of files and folders. Faults in them raise nothing; a bad call does."""
    session = Session()
    with contextlib.suppress(InputError):
        session.call(
            _native.check,
            words(paths),
            _open_options(library, (), schemas, False)
            + _import_options(None, None, packages, False),
            words(profiles),
            words(only),
            words(ignore),
            not all_variants,
            fix,
        )
    return session.findings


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
    session = Session()
    session.call(
        _native.generate_cables,
        os.fsencode(folder),
        preset,
        count,
        seed,
        length or 0,
        end_a,
        end_b,
        physics,
        force,
    )
    return session.findings
