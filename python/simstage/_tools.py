"""The commands of the program that take files and give files or findings."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _native, _stage
from ._arguments import (
    Lights,
    OpenOptions,
    Path,
    choice,
    flags,
    look_keywords,
    open_keywords,
    optional_path,
    paths,
    size_keywords,
    words,
)
from ._findings import Finding, InputError, refusal
from ._session import Session

if TYPE_CHECKING:
    from typing_extensions import Unpack


def check(
    *files: Path,
    profiles: Iterable[str] = (),
    only: Iterable[str] = (),
    ignore: Iterable[str] = (),
    all_variants: bool = True,
    fix: bool = False,
    **options: Unpack[OpenOptions],
) -> list[Finding]:
    """The findings of files and folders. Faults in them raise nothing; a bad call does."""
    session = Session()
    with contextlib.suppress(InputError):
        session.call(
            _native.check,
            paths=paths(files),
            profiles=words(profiles),
            only=words(only),
            ignore=words(ignore),
            all_variants=all_variants,
            fix=fix,
            **open_keywords(options),
        )
    return session.findings


def convert(
    file: Path,
    output: Path,
    *,
    flatten: bool = False,
    physics: bool = False,
    layout: Literal["isaac-prop", "isaac-robot"] | None = None,
    **options: Unpack[OpenOptions],
) -> list[Finding]:
    """Converts between USD, URDF and MJCF, as `simstage convert` does, by the files' extensions."""
    physics = physics or os.fspath(output).lower().endswith((".xml", ".urdf"))
    if layout is not None and (flatten or physics):
        raise refusal("a layout goes with no flatten, physics, .urdf or .xml", "Convert twice.")

    if flatten or physics:
        with _stage.open(file, **options) as stage:
            stage._call(_native.stage_write, output=os.fsencode(output), physics=physics)
            return stage.findings

    if layout is None and (options.get("select") or options.get("load")):
        raise refusal("select and load choose what to compose", "Add flatten=True.")
    session = Session()
    session.call(
        _native.convert,
        file=os.fsencode(file),
        output=os.fsencode(output),
        layout=choice("layout", layout, [None, "isaac-prop", "isaac-robot"]) - 1,
        **open_keywords(options),
    )
    return session.findings


def prepare(
    file: Path,
    output: Path,
    *,
    mass: float | None = None,
    material: str | None = None,
    wall: float | None = None,
    unit: str | float | None = None,
    size: float | None = None,
    collider: str | None = None,
    tolerance: float | None = None,
    label: str | None = None,
    drop: float | None = None,
    **options: Unpack[OpenOptions],
) -> dict[str, Any]:
    """Makes a prop from a mesh or a visual asset, as `simstage prepare` does.

    `drop` is the height of the trial at the end, and 0 makes none. A prop that fails it is kept,
    and raises InputError. The result is as that of `render`.
    """
    session = Session()
    metres = session.call(_native.unit_length, name=unit) if isinstance(unit, str) else unit
    if metres == 0:
        raise refusal(f"unit cannot be {unit!r}", "Give mm, cm, m, in, ft or a length in metres.")
    text = session.call(
        _native.prepare,
        file=os.fsencode(file),
        output=os.fsencode(output),
        mass=mass,
        material=material,
        wall=wall,
        unit=metres,
        size=size,
        collider=collider,
        tolerance=tolerance,
        label=label,
        drop=drop,
        **open_keywords(options),
    )
    return {**json.loads(text), "findings": session.findings}


def _time_keywords(time: float | None, frames: Sequence[float] | str | None) -> dict[str, Any]:
    if frames is None:
        return {"time": time}
    if time is None and isinstance(frames, str) and frames == "all":
        return {"sequence": True}
    if time is None and not isinstance(frames, str) and len(frames) in (2, 3):
        return {"sequence": True, **dict(zip(("time", "end", "step"), frames, strict=False))}
    hint = "Give 'all', (first, last) or (first, last, step), and no time."
    raise refusal(f"frames cannot be {frames!r}", hint)


def render(
    source: _stage.Stage | Path,
    output: Path | None = None,
    *,
    depth: Path | None = None,
    normals: Path | None = None,
    classes: Path | None = None,
    instances: Path | None = None,
    size: Sequence[int] | None = None,
    samples: int | None = None,
    camera: str | None = None,
    subject: str | None = None,
    sheet: bool = False,
    time: float | None = None,
    frames: Sequence[float] | Literal["all"] | None = None,
    in_seconds: bool = False,
    show: str | Iterable[str] = (),
    purposes: str | Iterable[str] = "render",
    lights: Lights = "auto",
    exposure: float | None = None,
    background: str | None = None,
    taxonomy: str | None = None,
    **options: Unpack[OpenOptions],
) -> dict[str, Any]:
    """Draws a stage as it is authored into files, as `simstage render` does.

    `time` and `frames` are time codes, unless `in_seconds`. The result has what `--json` prints,
    and its "findings" are a list of `Finding`.
    """
    with _stage.opened(source, options) as stage:
        known = len(stage.findings) if stage is source else 0
        text = stage._call(
            _native.render,
            output=optional_path(output),
            depth=optional_path(depth),
            normals=optional_path(normals),
            classes=optional_path(classes),
            instances=optional_path(instances),
            samples=samples,
            camera=camera,
            subject=subject,
            sheet=sheet,
            in_seconds=in_seconds,
            show=flags("show", show, ["colliders", "joints", "mass"]),
            exposure=exposure,
            taxonomy=taxonomy,
            **({} if size is None else size_keywords(size)),
            **_time_keywords(time, frames),
            **look_keywords(lights, background, purposes),
        )
        return {**json.loads(text), "findings": stage.findings[known:]}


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
        folder=os.fsencode(folder),
        preset=preset,
        count=count,
        seed=seed,
        length=length,
        end_a=end_a,
        end_b=end_b,
        physics=physics,
        force=force,
    )
    return session.findings
