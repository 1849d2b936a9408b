"""Score simstage on a copy of github.com/modelica/Modelica-Compliance, as a Markdown table."""

import argparse
import collections
import re
import subprocess
from pathlib import Path


def outcome(program: Path, case: Path) -> tuple[int, str]:
    """The exit status and the first line of any complaint."""
    done = subprocess.run(
        [program, "run", case], capture_output=True, text=True, errors="replace", timeout=120
    )
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    return done.returncode, errors[0] if errors else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the ModelicaCompliance folder")
    parser.add_argument("--bin", type=Path, default=Path("build/simstage"))
    parser.add_argument("--list", action="store_true", help="name each case that goes wrong")
    arguments = parser.parse_args()
    counts: collections.Counter[tuple[str, bool, bool]] = collections.Counter()
    for case in sorted(arguments.library.glob("*/**/*.mo")):
        verdict = re.search(r"shouldPass\s*=\s*(true|false)", case.read_text(errors="replace"))
        if not verdict:
            continue
        valid = verdict[1] == "true"
        status, complaint = outcome(arguments.bin, case)
        # Refusing a construct outright does not show that its misuse would be caught.
        right = status == 0 if valid else status == 1 and "this compiler does not" not in complaint
        name = case.relative_to(arguments.library)
        for category in (name.parts[0], "All"):
            counts[category, valid, right] += 1
        if arguments.list and not right:
            print(name, "is valid:" if valid else "is not valid:", status, complaint)
    print("| Category | Valid cases that pass | Invalid cases refused |\n|---|---|---|")
    for category in [*sorted({key[0] for key in counts} - {"All"}), "All"]:
        cells = [
            f"{counts[category, valid, True]} of "
            f"{counts[category, valid, True] + counts[category, valid, False]}"
            for valid in (True, False)
        ]
        print(f"| {category} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
