"""OpenModelica as the judge. Its builds are slow, so many models go into one, and it is kept."""

import csv
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PROJECT

SEARCHED = f"{PROJECT / '.env/modelica/bin'}:{os.environ['PATH']}"
OMC = os.environ.get("OMC") or shutil.which("omc", path=SEARCHED) or ""

# conda-forge's omc remembers a compiler that was only on the machine that built it.
USE_CC = 'setCompiler("cc"); setCFlags("-O0 -DOM_HAVE_PTHREADS");'

needs_openmodelica = pytest.mark.skipif(not OMC, reason="omc is not installed")


def omc(script, sources, product):
    """The file that a script makes, which is made again only when its sources or omc change."""
    version = subprocess.run([OMC, "--version"], capture_output=True, check=True).stdout
    contents = [Path(source).read_bytes() for source in sources]
    key = hashlib.sha256(b"\0".join([version, script.encode(), *contents])).hexdigest()[:16]
    folder = PROJECT / "build/openmodelica" / key
    if not (folder / "done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "script.mos").write_text(script + "\ngetErrorString();\n")
        done = subprocess.run(
            [OMC, "script.mos"],
            cwd=folder,
            capture_output=True,
            text=True,
            env=os.environ | {"PATH": f"{Path(OMC).parent}:{os.environ['PATH']}"},
        )
        failed = "Simulation execution failed" in done.stdout or not (folder / product).exists()
        assert not failed, done.stdout[-3000:] + done.stderr[-1000:]
        (folder / "done").touch()
    return folder / product


def read_table(file):
    """A CSV file as a list of numbers under each name."""
    with open(file, newline="") as lines:
        names, *rows = csv.reader(lines)
    columns = zip(*([float(cell) for cell in row if cell] for row in rows), strict=True)
    return dict(zip(names, columns, strict=False))


def simulate_together(libraries, classes, seconds, rows, sources=None):
    """One table for each class, from one model that holds them all."""
    members = " ".join(f"{name} m{index};" for index, name in enumerate(classes))
    script = "".join(f'loadFile("{library}");\n' for library in libraries) + (
        f'loadString("model Together {members} end Together;");\n'
        f"{USE_CC}\n"
        f"simulate(Together, stopTime={seconds}, numberOfIntervals={rows}, tolerance=1e-10,"
        ' outputFormat="csv");'
    )
    whole = read_table(omc(script, sources or libraries, "Together_res.csv"))
    # Rows off the grid are those of events, and just after one a row may be missing.
    at = {round(time * rows / seconds, 6): row for row, time in enumerate(whole["time"])}
    kept = {row: at[row] for row in range(rows + 1) if row in at}
    assert len(kept) > 0.9 * rows
    tables = {name: {} for name in classes}
    for column, values in whole.items():
        owner, _, name = column.partition(".")
        if owner[0] == "m" and owner[1:].isdigit():
            tables[classes[int(owner[1:])]][name] = {row: values[kept[row]] for row in kept}
    return tables


def differences(ours, theirs):
    """For each variable of both, the largest difference as a share of its range."""
    shares = {}
    for name in ours.keys() & theirs.keys():
        expected = theirs[name].values()
        # What stays constant has no range, and is measured against its size.
        size = max(map(abs, expected))
        scale = max(max(expected) - min(expected), 1e-4 * size, 1e-6)
        shares[name] = max(abs(ours[name][row] - it) for row, it in theirs[name].items()) / scale
    return shares
