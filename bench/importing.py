"""Usage: importing.py PROGRAM ROBOTS. Converting humanoids' URDFs, beside MuJoCo's loading of them.

ROBOTS is the folder of example-robot-data's robots. The times are the processor's, summed over all
cores. simstage is timed as a whole process that writes its output; MuJoCo as one call, in a process
that has started.
"""

import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import mujoco

# These have STL or OBJ meshes, since MuJoCo reads no Collada.
HUMANOIDS = ["talos_data/robots/talos_reduced.urdf", "talos_data/robots/talos_full_v2.urdf",
             "alexander_description/urdf/alexander_v1.lowerBodyOnly.urdf"]  # fmt: skip
REPEATS = 7


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(it.ru_utime + it.ru_stime for it in usages)


def least_milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = processor_seconds()
        work()
        times.append(processor_seconds() - start)
    return 1000 * min(times)


def time_mujoco(urdf: Path, robots: Path, work: Path, visuals: bool) -> float:
    """MuJoCo knows no packages, so it gets a copy with whole paths."""
    text = re.sub("package:/+example-robot-data/robots", str(robots), urdf.read_text())
    compiler = f'strippath="false" balanceinertia="true" discardvisual="{str(not visuals).lower()}"'
    copy = work / "robot.urdf"
    copy.write_text(text.replace("</robot>", f"<mujoco><compiler {compiler}/></mujoco></robot>"))

    def load() -> None:
        mujoco.mj_clearCache(mujoco.mj_getCache())
        mujoco.MjModel.from_xml_path(str(copy))

    return least_milliseconds(load)


def time_simstage(program: str, urdf: Path, output: Path) -> float:
    command = [program, "convert", str(urdf), "-o", str(output)]
    return least_milliseconds(lambda: subprocess.run(command, check=True, capture_output=True))


def main(program: str, robots: Path) -> None:
    print("| Robot | To .usdc | To .usda | MuJoCo | MuJoCo, without visuals |")
    print("|---|---|---|---|---|")
    for name in HUMANOIDS:
        with tempfile.TemporaryDirectory() as folder:
            urdf, work = robots / name, Path(folder)
            times = [time_simstage(program, urdf, work / f"robot.{it}") for it in ("usdc", "usda")]
            times += [time_mujoco(urdf, robots, work, visuals) for visuals in (True, False)]
        print(f"| {urdf.stem} | " + " | ".join(f"{it:.0f} ms" for it in times) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
