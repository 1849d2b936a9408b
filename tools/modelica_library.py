"""Compile each model in a folder of Modelica files, and compare with OpenModelica those that it
can simulate alone. Inputs move, so that a model is not merely compared at rest."""

import argparse
import csv
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

SECONDS, ROWS = 2, 100


def read_rows(file: Path) -> dict[int, dict[str, float]]:
    """The rows that are on the grid; of those at one event, the last."""
    with file.open(newline="") as lines:
        rows = [{name: float(row[name]) for name in row if name} for row in csv.DictReader(lines)]
    places = {round(row["time"] * ROWS / SECONDS, 6): row for row in rows}
    return {int(place): row for place, row in places.items() if place.is_integer()}


def driver(name: str, text: str) -> str:
    """A model that holds the one named, and gives each of its inputs a wave about its default."""
    inputs = re.findall(r"^\s*input Real (\w+)\s*(?:\([^)]*\))?\s*(?:=\s*([-\d.e]+))?", text, re.M)
    waves = [
        f"{port} = {usual or 0} + {float(usual or 0) or 1}*0.6*sin({1 + at % 5}*time + {at})"
        for at, (port, usual) in enumerate(inputs)
    ]
    return f"model Driven {name} it({', '.join(waves)}); end Driven;"


def judge(omc: Path, libraries: list[Path], folder: Path) -> Path | None:
    script = "".join(f'loadFile("{file}");' for file in [*libraries, folder / "Driven.mo"]) + (
        'setCompiler("cc"); setCFlags("-O0 -DOM_HAVE_PTHREADS");'
        f"simulate(Driven, stopTime={SECONDS}, numberOfIntervals={ROWS}, tolerance=1e-10,"
        ' outputFormat="csv");'
    )
    (folder / "run.mos").write_text(script)
    environment = os.environ | {"PATH": f"{omc.parent}:{os.environ['PATH']}"}
    done = subprocess.run([omc, "run.mos"], cwd=folder, env=environment, capture_output=True)
    return folder / "Driven_res.csv" if b"finished successfully" in done.stdout else None


def worst_difference(ours: Path, theirs: Path) -> tuple[float, str]:
    """As a share of the variable's range; or of its size, if it hardly moves."""
    mine, expected = read_rows(ours), read_rows(theirs)
    shares = []
    for name in mine[0].keys() & expected[0].keys():
        values = [row[name] for row in expected.values()]
        scale = max(max(values) - min(values), 1e-4 * max(map(abs, values)), 1e-6)
        error = max(abs(mine[place][name] - row[name]) for place, row in expected.items())
        shares.append((error / scale, name))
    return max(shares)


def compare(arguments: argparse.Namespace, file: Path, name: str) -> tuple[str, str]:
    """A verdict, and what it rests on."""
    library = arguments.library.resolve()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "Driven.mo").write_text(driver(name, file.read_text()))
        packages = [*library.glob("*/package.mo"), *([file] if file.parent == library else [])]
        theirs = judge(arguments.omc, packages, folder)
        if not theirs:
            return "compiles", "OpenModelica cannot simulate it alone"
        command = [arguments.bin, "run", folder / "Driven.mo", "--library", library]
        timing = ["--seconds", str(SECONDS), "--rate", str(ROWS / SECONDS)]
        done = subprocess.run([*command, *timing, "-o", folder / "ours.csv"], capture_output=True)
        if done.returncode:
            return "FAILS", done.stderr.decode().splitlines()[0]
        share, variable = worst_difference(folder / "ours.csv", theirs)
        return "agrees" if share < 1e-4 else "DIFFERS", f"{share:.1e} in {variable}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("build/simstage"))
    parser.add_argument("--omc", type=Path, default=Path(".env/modelica/bin/omc").resolve())
    arguments = parser.parse_args()
    verdicts = []
    for file in sorted(arguments.library.resolve().rglob("*.mo")):
        done = subprocess.run([arguments.bin, "check", file, "--json"], capture_output=True)
        findings = json.loads(done.stdout)["findings"]
        errors = [it["message"] for it in findings if it["severity"] == "error"]
        head = re.search(
            rf"^(within ([\w.]+);.*?)?^model {file.stem}\b", file.read_text(), re.M | re.S
        )
        if errors:
            needs = all("Standard Library" in error for error in errors)
            verdict, reason = "needs the standard library" if needs else "FAILS", errors[0]
        elif head:
            verdict, reason = compare(arguments, file, ".".join(filter(None, [head[2], file.stem])))
        else:
            verdict, reason = "compiles", "it is no model"
        verdicts.append(verdict)
        print(f"{file.name}: {verdict}: {reason}", flush=True)
    print(", ".join(f"{verdicts.count(it)} {it}" for it in sorted(set(verdicts))))
    return any(it.isupper() for it in verdicts)


if __name__ == "__main__":
    raise SystemExit(main())
