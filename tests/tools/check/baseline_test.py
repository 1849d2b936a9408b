"""`--baseline`: only new findings fail."""

import json
import shutil

import pytest
from harness import report, rules, simstage
from rule_fixtures import write

OLD = 'def Sphere "Old" API(PhysicsMassAPI) {\nfloat physics:mass = -1\n}\n'
NEW = OLD.replace("Old", "New")
KNOWN = ("--baseline", "known.json")


def project(folder, text=OLD):
    (folder / "assets").mkdir(parents=True, exist_ok=True)
    return write(folder / "assets", text, True)


def test_moved_lines_other_numbers_and_another_checkout_pass_and_a_new_fault_fails(tmp_path):
    project(tmp_path / "a")
    assert report("check", "assets", *KNOWN, "--update-baseline", cwd=tmp_path / "a")["known"] == 1
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b")
    project(copy, "\n\n" + OLD.replace("-1", "-2"))
    for baseline in (copy / "known.json", tmp_path / "a/known.json"):
        result = report("check", copy / "assets", "--baseline", baseline)
        assert result["known"] == 1 and rules(result) == []

    project(copy, NEW + OLD)
    [finding] = report("check", "assets", *KNOWN, cwd=copy, status=1)["findings"]
    assert finding["path"] == "/W/New.physics:mass"


def test_the_same_fault_in_another_file_is_new(tmp_path):
    file = project(tmp_path)
    simstage("check", ".", *KNOWN, "--update-baseline", cwd=tmp_path)
    file.rename(tmp_path / file.name)
    assert report("check", ".", *KNOWN, cwd=tmp_path, status=1)["known"] == 0


@pytest.mark.parametrize("extension", ["usda", "usdc"])
def test_a_fault_of_an_asset_stays_known_wherever_the_asset_is_placed(tmp_path, extension):
    simstage("convert", project(tmp_path), "-o", tmp_path / f"part.{extension}")
    for name, options in (("B", ["--update-baseline"]), ("A", [])):
        scene = project(tmp_path, f'def "{name}" (references = @../part.{extension}@) {{}}\n')
        assert report("check", scene, *KNOWN, *options, cwd=tmp_path)["known"] == 1


def test_a_json_report_is_a_baseline_also_of_a_file_that_does_not_parse(tmp_path):
    project(tmp_path).with_name("broken.usda").write_text("#usda 1.0\ndef {")
    found = report("check", "assets", cwd=tmp_path, status=1)
    (tmp_path / "known.json").write_text(json.dumps(found), encoding="utf-8-sig")
    assert report("check", "assets", *KNOWN, cwd=tmp_path)["known"] == len(found["findings"]) == 2


def test_no_other_file_is_taken_for_a_baseline_or_replaced(tmp_path):
    file = project(tmp_path)
    (tmp_path / "other.json").write_text('{"findings": [3]}')
    for name in (file, tmp_path / "other.json"):
        before = name.read_text()
        for options in ([], ["--update-baseline"]):
            result = report("check", file, "--baseline", name, *options, status=2)
            assert rules(result) == ["usage/invalid-baseline"] and name.read_text() == before
    assert rules(report("check", file, *KNOWN, cwd=tmp_path, status=2)) == [
        "usage/invalid-baseline"
    ]

    simstage("check", "gone.usda", *KNOWN, "--update-baseline", cwd=tmp_path, status=2)
    assert not (tmp_path / "known.json").exists()


def test_the_same_fault_on_another_prim_of_a_binary_file_is_new(tmp_path):
    def binary(text):
        simstage("convert", project(tmp_path, text), "-o", tmp_path / "a.usdc")
        return tmp_path / "a.usdc"

    file = binary(OLD + NEW)
    (tmp_path / "report.json").write_text(json.dumps(report("check", file, status=1)))
    simstage("check", file, *KNOWN, "--update-baseline", cwd=tmp_path)
    assert report("check", file, "--baseline", tmp_path / "report.json")["known"] == 2

    binary(OLD + NEW + OLD.replace("Old", "Third"))
    for name in ("known.json", "report.json"):
        [finding] = report("check", file, "--baseline", tmp_path / name, status=1)["findings"]
        assert finding["path"] == "/W/Third.physics:mass"
