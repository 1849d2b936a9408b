"""Time many walkers beside mujoco.rollout. The arguments are bench_worlds and the race's folder."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
from mujoco import rollout

WORLDS, ACTIONS, DOFS, PERIOD, RUNS = 256, 100, 12, 0.02, 3
JOBS = {"sway": (0.04, 0), "stride": (0.3, 1)}  # As the gaits of worlds.c.


def time_mujoco(file: Path, threads: int, amplitude: float, phase: float) -> float:
    """The least processor time of one rollout of all worlds, which gets every action in advance."""
    model = mujoco.MjModel.from_xml_path(str(file))
    data = [mujoco.MjData(model) for _ in range(threads)]
    kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
    state = np.empty(mujoco.mj_stateSize(model, kind))
    mujoco.mj_getState(model, data[0], state, kind)

    phases = phase * np.arange(WORLDS * DOFS).reshape(WORLDS, 1, DOFS)
    targets = amplitude * np.sin(4 * PERIOD * np.arange(ACTIONS).reshape(1, ACTIONS, 1) + phases)
    controls = np.repeat(targets, round(PERIOD / model.opt.timestep), axis=1)
    least = float("inf")
    for _ in range(RUNS):
        start = time.process_time()
        rollout.rollout(model, data, np.tile(state, (WORLDS, 1)), controls)
        least = min(least, time.process_time() - start)
    return least


def main() -> None:
    program, tools = sys.argv[1:3]
    sys.path.insert(0, tools)
    from race_mujoco import walkers  # type: ignore[import-not-found]  # noqa: PLC0415

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        walkers(1).write(folder)
        for threads in map(int, sys.argv[3:]):
            command = [program, str(folder / "scene.usda"), str(threads)]
            ours = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            steps = WORLDS * ACTIONS * PERIOD / ours["step"]
            print(
                f"{threads} thread(s): 1,024 worlds are made in {ours['making']:.2f} s,"
                f" and each takes {ours['bytes'] / 1000:.0f} kB"
            )
            for job, gait in JOBS.items():
                theirs = time_mujoco(folder / "scene.xml", threads, *gait)
                print(
                    f"  {job:6} {ours[job]:.2f} s against {theirs:.2f} s:"
                    f" {theirs / ours[job]:.2f}x;"
                    f" a step {1e6 * ours[job] / steps:.1f} us,"
                    f" a reset {1e6 * ours['reset_' + job] / WORLDS:.1f} us",
                    flush=True,
                )


if __name__ == "__main__":
    main()
