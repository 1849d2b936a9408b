"""A running scene."""

import json
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._findings import Finding, UsageError
from ._session import Path, Session, words


def _view(array: NDArray[np.float64]) -> NDArray[np.float64]:
    view = array.view()
    view.flags.writeable = False
    return view


class World:
    """Made by `Stage.simulate`. Numbers are SI, in the stage's own axes.

    The arrays are read-only views that follow the simulation, with a row for each of `bodies` or
    `joints`. They are replaced only when bodies or joints come or go.
    """

    def __init__(self, handle: int, session: Session, stage: object) -> None:
        self._handle, self._session, self._stage = handle, session, stage
        self._allocate()
        self._refresh()

    def _allocate(self) -> None:
        self.bodies: list[str] = []
        self.joints: list[str] = []
        self._session.call(_native.world_names, self._handle, self.bodies, self.joints)
        self._bodies, self._joints = (
            np.zeros((len(self.bodies), 13)),
            np.zeros((len(self.joints), 3)),
        )
        self.positions = _view(self._bodies[:, 0:3])
        self.orientations = _view(self._bodies[:, 3:7])  # w, x, y, z
        self.velocities = _view(self._bodies[:, 7:10])
        self.angular_velocities = _view(self._bodies[:, 10:13])
        self.joint_positions = _view(self._joints[:, 0])
        self.joint_velocities = _view(self._joints[:, 1])
        self.joint_forces = _view(self._joints[:, 2])

    def _refresh(self) -> None:
        fit, time, step = self._session.call(
            _native.world_state, self._handle, self._bodies, self._joints
        )
        self.time: float = time
        self.dt: float = step
        if not fit:
            self._allocate()
            self._refresh()

    @property
    def findings(self) -> list[Finding]:
        """All so far, those of the stage included."""
        return self._session.findings

    def step(self, seconds: float | None = None) -> None:
        """Advances by that long, or by one step of the physics."""
        with self._session.lock:
            goal = self.time + (self.dt if seconds is None else seconds)
            try:
                self._session.call(_native.world_run, self._handle, goal)
            finally:
                self._refresh()

    def __getitem__(self, port: str) -> float:
        with self._session.lock:
            return float(self._session.call(_native.world_get, self._handle, port))

    def __setitem__(self, port: str, value: float) -> None:
        with self._session.lock:
            self._session.call(_native.world_set, self._handle, port, value)

    def command(self, name: str, /, **parameters: Any) -> Any:
        """Runs one of the scene's commands, and returns its data."""
        with self._session.lock:
            text = self._session.call(
                _native.world_command, self._handle, name, json.dumps(parameters)
            )
            self._refresh()
        reply = json.loads(text)
        if "error" in reply:
            hint = "docs/scene-commands.md lists the commands."
            raise UsageError(
                [Finding("usage/command", "error", reply["error"], hint, "/", "", 0, 0, 1)]
            )
        return reply.get("data")

    def record(self, file: Path, ports: Iterable[str] = (), rate: float = 100) -> None:
        """Records from now on, as `run -o` does. The file is written by `close`."""
        with self._session.lock:
            self._session.call(
                _native.world_record, self._handle, os.fsencode(file), rate, words(ports)
            )

    def close(self) -> None:
        with self._session.lock:
            handle, self._handle = self._handle, 0
            self._session.close(_native.world_close, handle)

    def __enter__(self) -> "World":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()
