"""Each rule on a bad and a good fixture; support/rule_fixtures.py describes their form."""

import re
import zipfile

import pytest
from harness import PROJECT, report, rules, simstage
from rule_fixtures import FIXTURES, HEADER, write
from validators import ANSWERS, complaints, unanswered

REFERENCE = (PROJECT / "docs/rules.md").read_text()
TABLES = REFERENCE.split("## Reading, composing")[0]


@pytest.mark.parametrize(("title", "text"), FIXTURES, ids=[title for title, _ in FIXTURES])
def test_a_rule_tells_bad_from_good(tmp_path, title, text):
    rule, *profiles = title.split()
    options = [f"--profile={it}" for it in profiles]

    def check(file, *more):
        return report("check", file, *options, *more, status=None)

    assert not {rule, "usd/syntax"} & set(rules(check(write(tmp_path, text, good=True))))
    bad = write(tmp_path, text, good=False)
    found = [it for it in check(bad)["findings"] if it["rule"] == rule]
    assert found and all(it["line"] and it["hint"] for it in found)
    if profiles:
        assert rule not in rules(report("check", bad, status=None))
    if re.search(rf"`{re.escape(rule)}` \| \w+, fixable", TABLES):
        assert rule not in rules(check(bad, "--fix"))
        assert check(bad, "--fix")["fixes"] == 0


def zipped(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as package:
        for name, text in members.items():
            package.writestr(name, text)
    return path


def bad_packages(folder):
    (folder / "outside.usda").write_text('#usda 1.0\ndef "P" {}\n')
    (folder / "outside.png").write_text("")
    body = f'def "A" (references = @{folder}/outside.usda@</P>) {{\n'
    body += f"asset a = @{folder}/outside.png@\n}}"
    return {
        "usd/missing-asset": zipped(folder / "a.usdz", {"a.usda": f"{HEADER}{body}\n}}"}),
        "usd/package-member": zipped(folder / "b.usdz", {"a.usda": HEADER + "}", "a.txt": ""}),
        "usd/package-alignment": zipped(folder / "c.usdz", {"a.usda": HEADER + "}"}),
        "usd/compressed-package": zipped(
            folder / "d.usdz", {"a.usda": HEADER + "}"}, zipfile.ZIP_DEFLATED
        ),
    }


def test_the_rules_of_packages_and_encodings(tmp_path):
    for rule, package in bad_packages(tmp_path).items():
        assert rule in rules(report("check", package, status=None))
    for name in ("good.usdz", "good.usdc"):
        simstage("convert", write(tmp_path, "", good=True), "-o", tmp_path / name)
        assert rules(report("check", tmp_path / name)) == []
    assert rules(report("check", tmp_path / "good.usdz", "--profile=lunco")) == []
    assert rules(report("check", tmp_path / "good.usdc", "--profile=lunco")) == [
        "lunco/binary-layer"
    ]


def test_every_rule_has_a_fixture_and_an_entry_in_the_reference(tmp_path):
    assert simstage("check", "--rules").stdout == REFERENCE, "simstage check --rules >docs/rules.md"
    tried = {title.split()[0] for title, _ in FIXTURES} | {
        *bad_packages(tmp_path),
        "lunco/binary-layer",
    }
    listed = set(re.findall(r"^\| `(.*?)`", TABLES, flags=re.M))
    assert {it for it in listed - tried if not it.startswith("isaac/")} == set()


def test_the_fixtures_raise_every_error_of_openusds_validators_and_each_is_answered(tmp_path):
    files = [it for rule, it in bad_packages(tmp_path).items() if "compressed" not in rule]
    for number, (title, text) in enumerate(FIXTURES):
        if " " not in title and "separator" not in title and "byte-order" not in title:
            (tmp_path / str(number)).mkdir()
            files.append(write(tmp_path / str(number), text, good=False))
    files.append(write(tmp_path, 'def "A" (references = @gone.usda@) {}\n', good=False))
    seen = set()
    for file in files:
        theirs = complaints(file)
        if theirs:
            assert not unanswered(theirs, report("check", file, status=None)["findings"]), file
        seen |= {name for name, _, _ in theirs}
    # OpenUSD cannot open a compressed package, and falls back from an invalid source to "id".
    assert ANSWERS.keys() - seen == {"CompressionDetected", "InvalidImplementationSrc"}
