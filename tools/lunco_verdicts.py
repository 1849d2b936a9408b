#!/usr/bin/env python3
"""Run LunCoSim's test scenes, and compare their verdicts with the table in docs/vehicles.md.

    tools/lunco_verdicts.py PATH/TO/lunco-sim [--program build/simstage]

The checkout should be at the commit that the page names. One scene has Python, so the scenes run
under --trust. The exit status is 1 where a verdict, the list of scenes or a count differs.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[1]
NOT_RUN = "not run"


def documented_verdicts(page: str) -> dict[str, str]:
    """The table's verdict for each scene: pass, fail or not run."""
    verdicts = {}
    for scenes, verdict in re.findall(rf"^\|([^|]*)\| (pass|fail|{NOT_RUN}) \|", page, re.M):
        for scene in re.findall(r"`(\w+)`", scenes):
            verdicts[scene] = verdict
    return verdicts


def measured_verdicts(program: Path, scenes: Path) -> dict[str, str]:
    options = ["--profile", "lunco", "--trust", "--max-ticks", "36000", "--json"]
    done = subprocess.run([program, "test", scenes, *options], stdout=subprocess.PIPE)

    # `test` passes over a scene that has no script.
    verdicts = {file.stem: NOT_RUN for file in scenes.glob("*.usda")}
    for scene in json.loads(done.stdout).get("scenes", []):
        verdicts[Path(scene["file"]).stem] = "pass" if scene["verdict"] == "PASS" else "fail"
    return verdicts


def differences(page: str, measured: dict[str, str]) -> list[str]:
    documented = documented_verdicts(page)
    found = [
        f"{scene}: the table has {documented.get(scene, 'nothing')},"
        f" and the run gave {measured.get(scene, 'no such scene')}"
        for scene in sorted(documented.keys() | measured.keys())
        if documented.get(scene) != measured.get(scene)
    ]

    passed = list(measured.values()).count("pass")
    for claim in (f"has {len(measured)} test scenes", f"{passed} of them pass"):
        if claim not in " ".join(page.split()):
            found.append(f"the page does not say '{claim}'")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkout", type=Path, help="of github.com/LunCoSim/lunco-sim")
    parser.add_argument("--program", type=Path, default=PROJECT / "build/simstage")
    options = parser.parse_args()

    scenes = options.checkout / "assets/scenes/tests"
    if not scenes.is_dir():
        parser.error(f"there is no folder {scenes}: name the top of a checkout of LunCoSim")

    measured = measured_verdicts(options.program, scenes)
    found = differences((PROJECT / "docs/vehicles.md").read_text(), measured)
    for line in found:
        print(line)
    passed = list(measured.values()).count("pass")
    print(f"{passed} of {len(measured)} scenes pass; {len(found)} differences from the manual")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
