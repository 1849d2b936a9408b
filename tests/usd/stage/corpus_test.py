"""Other people's files, read, written and composed beside OpenUSD."""

import pytest
from harness import SANITIZED, SHARED, needs_shared, shared_tool

pytest.importorskip("pxr", reason="OpenUSD is absent")
# Thousands of starts take minutes there; tests/tools/check reads the whole corpus in one.
pytestmark = [needs_shared, pytest.mark.skipif(SANITIZED, reason="too slow under sanitizers")]
CORPUS = SHARED / "corpus"


@pytest.mark.parametrize("folder", ["aousd", "lunco", "openusd", "robots", "usd-wg"])
def test_layers_survive_both_encodings(folder):
    assert shared_tool("compare_openusd.py", "layers", CORPUS / folder).endswith(" 0 failed")


@pytest.mark.parametrize(
    "folder", ["openusd/composition", "openusd/usdz", "openusd/physics", "usd-wg"]
)
def test_stages_compose_alike(folder):
    assert shared_tool("compare_openusd.py", "stages", CORPUS / folder).endswith(" 0 failed")


def test_robots_compose_alike():
    entries = (CORPUS / "robots/entries.txt").read_text().split()
    files = [CORPUS / "robots" / entry for entry in entries]
    assert shared_tool("compare_openusd.py", "stages", *files) == f"{len(files)} passed, 0 failed"


def test_lunco_composes_alike_through_its_scheme():
    arguments = ["stages", CORPUS / "lunco/assets", "--scheme", "lunco"]
    assert shared_tool("compare_openusd.py", *arguments) == "149 passed, 0 failed"
