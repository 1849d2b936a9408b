"""The shared cases, and every stage of the corpus beside OpenUSD's validators."""

import shutil

import pytest
from harness import SANITIZED, SHARED, needs_shared, report, shared_tool
from pxr import Tf
from validators import complaints, unanswered

pytestmark = needs_shared


def test_the_shared_cases():
    assert shared_tool("run_cases.py", SHARED / "cases/check") == "16 passed, 0 failed"


def with_scheme_resolved(folder):
    copy = shutil.copytree(SHARED / "corpus/lunco/assets", folder / "assets")
    for file in copy.rglob("*.usda"):
        file.write_text(file.read_text().replace("@lunco://", f"@{copy}/"))
    return copy


@pytest.mark.parametrize("part", ["lunco", "openusd", "robots", "usd-wg"])
def test_each_error_of_openusds_validators_has_a_finding(tmp_path, part):
    root = with_scheme_resolved(tmp_path) if part == "lunco" else SHARED / "corpus" / part
    files = sorted(root.rglob("*.usd*"))[:: 8 if SANITIZED else 1]
    answered, left = 0, []
    for file in files:
        findings = report("check", file, "--standalone", "--variants=selected", status=None)[
            "findings"
        ]
        try:
            theirs = complaints(file)
        except Tf.ErrorException:
            continue
        left += [(str(file), *it) for it in unanswered(theirs, findings)]
        answered += len(theirs)
    assert not left, "\n".join(map(str, left))
    assert answered > 0


def test_the_whole_corpus_gives_the_same_findings_on_any_number_of_threads():
    profiles = [f"--profile={it}" for it in ("lunco", "drawcall", "isaac", "simready-robot")]
    one, four = (
        report("check", SHARED / "corpus", *profiles, "--threads", threads, status=1)
        for threads in (1, 4)
    )
    assert one == four and one["files"] > 800
