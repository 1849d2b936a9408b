"""Checks what a caller gives, and puts it as the native module takes it."""

import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._findings import refusal

Path = str | os.PathLike[str]
Array = NDArray[np.float64]
Lights = Literal["auto", "stage", "studio"]


def paths(items: Path | Iterable[Path]) -> list[bytes]:
    """One alone is not taken for its letters."""
    if isinstance(items, str | os.PathLike):
        items = [items]
    return [os.fsencode(item) for item in items]


def optional_path(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def words(items: str | Iterable[str]) -> list[str]:
    return [items] if isinstance(items, str) else list(items)


def choice(name: str, value: object, choices: Sequence[str | None]) -> int:
    """The place of a value among those that a keyword may have."""
    if value not in choices:
        listed = ", ".join(repr(it) for it in choices if it)
        raise refusal(f"{name} cannot be {value!r}", f"Choose among {listed}.")
    return choices.index(value)


def flags(name: str, values: str | Iterable[str], choices: Sequence[str]) -> int:
    return sum({1 << choice(name, it, choices) for it in words(values)})


def array(name: str, value: ArrayLike | None, shape: tuple[int, ...]) -> Array | None:
    """An array of float64 that is contiguous already is not copied."""
    if value is None:
        return None
    given = np.asarray(value)
    if given.dtype.kind not in "fiub":
        raise refusal(f"{name} holds {given.dtype}, not real numbers", "Give an array of floats.")
    if given.shape != shape:
        raise refusal(
            f"{name} has the shape {given.shape}, and needs {shape}",
            "Give an array of that shape; numpy.broadcast_to repeats a row.",
        )
    if given.dtype == np.float64 and given.flags.c_contiguous and given.flags.aligned:
        return given
    return np.array(given, np.float64, order="C")


def finite_array(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    """For what the library would take one world at a time, and so could refuse only in part."""
    numbers = array(name, value, shape)
    if numbers is None or not np.isfinite(numbers).all():
        raise refusal(f"{name} holds a value that is not finite", "Give no NaN, infinity or None.")
    return numbers


def place_of(kind: str, name: str, names: Sequence[str]) -> int:
    if name not in names:
        some = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
        raise refusal(f"there is no {kind} {name!r}", f"The world has {some or 'none'}.")
    return names.index(name)


class OpenOptions(TypedDict, total=False):
    """The keywords of each call that opens a file. docs/python.md describes them."""

    select: Iterable[str]
    load: Iterable[str]
    library: Path | None
    schemas: Iterable[Path]
    lunco: bool
    keep_going: bool
    threads: int | None
    base: Literal["fixed", "floating"] | None
    drives: Literal["hold"] | None
    packages: Mapping[str, Path] | None
    up: Literal["x", "y", "z"] | None
    trust: bool


def open_keywords(options: OpenOptions) -> dict[str, Any]:
    for name in options.keys() - OpenOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    packages = options.get("packages") or {}
    return {
        **options,
        "select": words(options.get("select", ())),
        "load": words(options.get("load", ())),
        "library": optional_path(options.get("library") or None),
        "schemas": paths(options.get("schemas", ())),
        "base": choice("base", options.get("base"), [None, "fixed", "floating"]),
        "hold": choice("drives", options.get("drives"), [None, "hold"]),
        "packages": paths(f"{name}={os.fspath(it)}" for name, it in packages.items()),
        "up": b"\0xyz"[choice("up", options.get("up"), [None, "x", "y", "z"])],
    }


def size_keywords(size: Sequence[int]) -> dict[str, int]:
    if np.shape(size) != (2,) or min(size) < 1:
        raise refusal(f"size cannot be {size!r}", "Give a width and a height, such as (64, 48).")
    return {"width": operator.index(size[0]), "height": operator.index(size[1])}


def look_keywords(
    lights: Lights, background: str | None, purposes: str | Iterable[str]
) -> dict[str, int | None]:
    """What the pictures of a stage and of a world have in common."""
    if background is None:
        code = None
    elif background == "none":
        code = _native.NO_BACKGROUND
    elif isinstance(background, str) and re.fullmatch("#?[0-9a-fA-F]{6}", background):
        code = int(background[-6:], 16)
    else:
        raise refusal(f"background cannot be {background!r}", "Give a colour such as 'ffffff'.")
    return {
        "lights": choice("lights", lights, ["auto", "stage", "studio"]),
        "background": code,
        "purposes": flags("purposes", purposes, ["render", "proxy", "guide"]),
    }
