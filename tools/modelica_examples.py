"""Run the examples in a copy of the Modelica Standard Library, and compare those that run with
OpenModelica. Prints a Markdown table."""

import argparse
import collections
import csv
import itertools
import json
import math
import os
import re
import statistics
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROWS = 37  # A prime, so that few rows fall on an event.
TOLERANCE = "1e-8"
AGREEMENT = 1e-3
KINDS = "model|package|block|function|record|connector|class|type"
LANDMARK = re.compile(
    rf"\b(?:{KINDS})\s+(?:extends\s+)?(\w+)\s*(=?)|\bend\s+(\w+)\s*;|\b(experiment)\s*\("
)
Table = list[dict[str, float]]


def examples(library: Path) -> Iterator[tuple[Path, str]]:
    """The models that have an `experiment` annotation."""
    for file in sorted((library / "Modelica").rglob("*.mo")):
        text = file.read_text(errors="replace")
        text = re.sub(r'"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/', '""', text, flags=re.S)
        within = re.search(r"within\s+([\w.]+)", text)
        names = [within[1]] if within else []
        for opened, short, closed, experiment in LANDMARK.findall(text):
            if opened and not short:
                names.append(opened)
            elif closed in names:
                del names[len(names) - 1 - names[::-1].index(closed) :]
            elif experiment:
                yield file, ".".join(names)


def read_table(file: Path) -> Table:
    with file.open(newline="") as lines:
        rows = csv.DictReader(lines)
        return [{name: float(row[name]) for name in row if name and row[name]} for row in rows]


def run(arguments: argparse.Namespace, file: Path, name: str, *options: str) -> dict[str, object]:
    command = [arguments.bin, "run", file, "--class", name, "--json", *options]
    environment = os.environ | {"MODELICAPATH": str(arguments.library)}
    try:
        done = subprocess.run(
            command, capture_output=True, env=environment, timeout=arguments.patience
        )
    except subprocess.TimeoutExpired:
        return {"fault": "too slow"}
    result: dict[str, object] = json.loads(done.stdout)
    findings = json.loads(done.stdout)["findings"]
    errors = [it["message"] for it in findings if it["severity"] == "error"]
    return result | {"fault": errors[0] if errors else ""}


def judge(arguments: argparse.Namespace, name: str) -> Table | None:
    """OpenModelica's result, which is kept, since each takes many seconds."""
    folder = arguments.work / name
    if not (folder / "log").exists():
        folder.mkdir(parents=True, exist_ok=True)
        files = ["ModelicaServices/package.mo", "Complex.mo", "Modelica/package.mo"]
        (folder / "run.mos").write_text(
            "".join(f'loadFile("{arguments.library / it}", uses=false);' for it in files)
            + 'setCompiler("cc"); setCFlags("-O0 -DOM_HAVE_PTHREADS");'
            f"simulate({name}, numberOfIntervals={ROWS}, tolerance={TOLERANCE},"
            ' outputFormat="csv", fileNamePrefix="theirs", simflags="-noEventEmit -alarm=60");'
            "getErrorString();"
        )
        environment = os.environ | {"PATH": f"{arguments.omc.parent}:{os.environ['PATH']}"}
        command = [arguments.omc, "run.mos"]
        log = subprocess.run(command, cwd=folder, env=environment, capture_output=True).stdout
        for made in set(folder.glob("theirs*")) - {folder / "theirs_res.csv"}:
            made.unlink()
        (folder / "log").write_bytes(log)
    finished = b"simulation finished successfully" in (folder / "log").read_bytes()
    return read_table(folder / "theirs_res.csv") if finished else None


def differences(ours: Table, theirs: Table) -> list[tuple[float, str]]:
    """For each variable, as a share of its range. An event may fall on the first or last row."""
    slack = 1e-9 * (theirs[-1]["time"] - theirs[0]["time"])
    pairs = [(a, b) for a in ours[1:-1] for b in theirs if abs(a["time"] - b["time"]) < slack]
    if not pairs:
        return [(math.inf, "time")]
    shares = []
    for name in ours[0].keys() & theirs[0].keys():
        values = [row[name] for row in theirs]
        scale = max(max(values) - min(values), 1e-2 * max(map(abs, values)), 1e-3)
        shares.append((max(abs(a[name] - b[name]) for a, b in pairs) / scale, name))
    return sorted(shares)


def try_example(arguments: argparse.Namespace, file: Path, name: str, judged: bool) -> str:
    result = run(arguments, file, name, "--tolerance", "1e-6")
    theirs = judge(arguments, name) if judged and not result["fault"] else None
    if not theirs:
        return f"fails: {result['fault']}" if result["fault"] else "runs"
    rate = 1 / statistics.median(b["time"] - a["time"] for a, b in itertools.pairwise(theirs))
    output = arguments.work / name / "ours.csv"
    options = ["--tolerance", TOLERANCE, "--rate", repr(rate), "-o", str(output)]
    if fault := run(arguments, file, name, *options)["fault"]:
        return f"differs: {fault}"
    shares = differences(read_table(output), theirs)
    apart = sum(share > AGREEMENT for share, _ in shares)
    share, variable = shares[-1]
    return f"differs: {apart} of {len(shares)}, by {share:.1e} in {variable}" if apart else "agrees"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the folder that holds Modelica/")
    parser.add_argument("--only", default="", help="a pattern for the names")
    parser.add_argument("--every", type=int, default=1, help="compare every Nth; 0 for none")
    parser.add_argument("--patience", type=float, default=60, help="seconds for one run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--work", type=Path, default=Path("build/modelica-examples"))
    parser.add_argument("--bin", type=Path, default=Path("build/simstage"))
    parser.add_argument("--omc", type=Path, default=Path(".env/modelica/bin/omc").resolve())
    arguments = parser.parse_args()
    arguments.library = arguments.library.resolve()
    chosen = [
        (file, name, arguments.every > 0 and at % arguments.every == 0)
        for at, (file, name) in enumerate(examples(arguments.library))
        if re.search(arguments.only, name)
    ]
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = pool.map(lambda it: try_example(arguments, *it), chosen)
        for (_, name, _), verdict in zip(chosen, verdicts, strict=True):
            print(f"{name}: {verdict}", flush=True)
            for package in (name.split(".")[1], "all"):
                counts[package][verdict.split(":")[0]] += 1
    print("| Package | Examples | Run | Compared | Agree |\n|---|---|---|---|---|")
    for package, it in sorted(counts.items()):
        cells = [it.total(), it.total() - it["fails"], it["agrees"] + it["differs"], it["agrees"]]
        print(f"| {package} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
