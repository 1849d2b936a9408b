"""Physical trials of an asset."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._arguments import OpenOptions, Path, choice
from ._findings import Finding, InputError, refusal
from ._stage import Stage, opened

if TYPE_CHECKING:
    from typing_extensions import Unpack

Trial = Literal["settle", "drop", "joints", "mujoco", "sag", "coil", "insert", "lock"]
CABLE_TRIALS = ["sag", "coil", "insert", "lock", "drop"]  # By sst_cable_trial.
JOINT_FAULTS = ["follow", "overshoot", "saturation", "collision"]


@dataclass(frozen=True)
class Check:
    """The worst that one check measured, and where."""

    unit: str
    path: str
    value: float
    limit: float

    @property
    def passed(self) -> bool:
        return self.value <= self.limit


@dataclass(frozen=True)
class Sweep:
    """What one driven joint did, when it was moved from `low` to `high`."""

    path: str
    axis: str
    unit: str
    low: float
    high: float
    error: float
    tolerance: float
    overshoot: float
    faults: list[str]
    colliders: list[str]


@dataclass(frozen=True)
class Measurement:
    """Of a cable or a connector. It should be from `low` to `high`."""

    name: str
    unit: str
    path: str
    measured: float
    theory: float
    low: float
    high: float


@dataclass(frozen=True)
class Probe:
    """The result of a trial. It is true if the asset passed."""

    passed: bool
    checks: dict[str, Check]
    sweeps: list[Sweep]
    measurements: list[Measurement]
    findings: list[Finding]

    def __bool__(self) -> bool:
        return self.passed


def _sweep(fields: tuple[Any, ...]) -> Sweep:
    path, axis, unit, low, high, error, tolerance, overshoot, failed, colliders = fields
    faults = [name for name, flag in zip(JOINT_FAULTS, failed, strict=True) if flag]
    touching = [it for it in colliders if it]
    return Sweep(path, axis, unit, low, high, error, tolerance, overshoot, faults, touching)


def _check_keywords(
    trial: str, seconds: float | None, height: float | None, cable: str | None
) -> None:
    choice("trial", trial, ["settle", "joints", "mujoco", *CABLE_TRIALS])
    for name, value, trials in [
        ("seconds", seconds, ["settle", "drop", "mujoco"]),
        ("height", height, ["drop"]),
        ("cable", cable, CABLE_TRIALS),
    ]:
        if value is not None and trial not in trials:
            raise refusal(f"the trial {trial} takes no {name}", f"It is for {', '.join(trials)}.")
    if not all(it is None or 0 < it < math.inf for it in (seconds, height)):
        raise refusal("seconds and height must be finite and above zero", "Give other values.")


def probe(
    source: Stage | Path,
    trial: Trial = "settle",
    *,
    seconds: float | None = None,
    height: float | None = None,
    cable: str | None = None,
    **options: Unpack[OpenOptions],
) -> Probe:
    """Tries an asset, as `simstage probe` does. A failed trial raises nothing; a bad file does."""
    _check_keywords(trial, seconds, height, cable)
    with opened(source, options) as stage:
        of_cables = trial in CABLE_TRIALS
        if trial == "drop":
            of_cables = cable is not None or stage._call(_native.has_cables)
            height = height or (0.05 if of_cables else 0.5)
        functions = {"joints": _native.probe_joints, "mujoco": _native.probe_mujoco}
        function = (
            _native.probe_cables if of_cables else functions.get(trial, _native.probe_settling)
        )

        lists: dict[str, list[Any]] = {"checks": [], "sweeps": [], "measurements": []}
        known, passed = len(stage.findings) if stage is source else 0, True
        try:
            number = CABLE_TRIALS.index(trial) if of_cables else None
            stage._call(
                function, trial=number, seconds=seconds, height=height, cable=cable, **lists
            )
        except InputError:
            if not any(lists.values()):
                raise
            passed = False

        return Probe(
            passed,
            {name: Check(*rest) for name, *rest in lists["checks"]},
            [_sweep(it) for it in lists["sweeps"]],
            [Measurement(*it) for it in lists["measurements"]],
            stage.findings[known:],
        )
