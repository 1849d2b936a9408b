"""Every variable of every sample, against OpenModelica."""

import re
from pathlib import Path

import pytest
from harness import simstage
from openmodelica import differences, needs_openmodelica, read_table, simulate_together

MODELS = Path(__file__).parent / "models"
NAMES = re.findall(r"^  model (\w+)", (MODELS / "Samples.mo").read_text(), re.MULTILINE)
SECONDS, ROWS = 2, 200

# Beside the others, the rod would have its 500 states restarted at each of their events.
GROUPS = [["HeatRod"], [name for name in NAMES if name != "HeatRod"]]


@pytest.fixture(scope="module")
def reference_results():
    libraries = [MODELS / "Parts.mo", MODELS / "Samples.mo"]
    tables = {}
    for group in GROUPS:
        classes = [f"Samples.{name}" for name in group]
        tables |= simulate_together(libraries, classes, SECONDS, ROWS)
    return tables


def test_there_are_enough_samples():
    assert len(NAMES) >= 20


@needs_openmodelica
@pytest.mark.parametrize("name", NAMES)
def test_agrees_with_openmodelica(name, reference_results, tmp_path):
    table = tmp_path / "ours.csv"
    timing = ["--seconds", SECONDS, "--rate", ROWS / SECONDS]
    simstage("run", MODELS / "Samples.mo", "--class", name, *timing, "-o", table)
    ours = read_table(table)
    shares = differences(ours, reference_results[f"Samples.{name}"])
    assert shares.keys() == ours.keys() - {"time", "feed"}  # It lists no parameter.
    assert {variable: share for variable, share in shares.items() if not share < 1e-4} == {}
