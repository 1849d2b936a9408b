"""`check` as a command: variants, counts, cures, settings and formats."""

import json
import shutil
import subprocess

import pytest
from harness import SHARED, needs_shared, report, rules, simstage

HEADER = '#usda 1.0\n(defaultPrim = "W"; upAxis = "Z"; metersPerUnit = 1)\n'
TYPO = 'def Sphere "Ball" {\ndouble raduis = 2\n}'


def write(path, body, metadata=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'{HEADER}def Xform "W" ({metadata}) {{\n{body}\n}}\n')
    return path


def variant_set(name, **bodies):
    return f'variantSet "{name}" = {{\n' + "".join(f'"{k}" {v}\n' for k, v in bodies.items()) + "}"


@pytest.mark.parametrize("instanceable", ["true", "false"])
def test_a_fault_in_a_much_placed_asset_is_one_finding(tmp_path, instanceable):
    write(tmp_path / "part.usda", f"{TYPO}\ncustom rel aim = </W/Gone>")
    arc = f"(references = @part.usda@; instanceable = {instanceable})"
    scene = write(tmp_path / "scene.usda", "\n".join(f'def "P{n}" {arc} {{}}' for n in range(50)))
    found = report("check", scene)["findings"]
    assert [(it["count"], it["line"]) for it in found] == [(50, 5), (50, 7)]
    assert report("check", tmp_path)["findings"] == found


def test_a_variant_within_a_variant_of_a_placed_asset_is_checked_once_and_named(tmp_path):
    inner = variant_set("tip", plain="{}", odd=f"{{\n{TYPO}\n}}")
    outer = variant_set("tool", none="{}", drill=f'(variantSets = "tip") {{\n{inner}\n}}')
    write(
        tmp_path / "part.usda", outer, 'variantSets = "tool"; variants = { string tool = "none" }'
    )
    body = "\n".join(
        f'def "P{n}" (references = @part.usda@; instanceable = true) {{}}' for n in range(9)
    )
    scene = write(tmp_path / "scene.usda", body)
    [finding] = report("check", scene)["findings"]
    assert finding["message"].startswith("with /W/P0:tool=drill and /W/P0:tip=odd, ")
    assert rules(report("check", scene, "--variants", "selected")) == []


def test_a_layer_of_overs_is_judged_only_as_part_of_its_asset(tmp_path):
    (tmp_path / "physics.usda").write_text(
        '#usda 1.0\nover "W" {\nover "Box" {\ndouble size = 3\n}\n}'
    )
    write(tmp_path / "asset.usda", 'def Cube "Box" {}', "payload = @physics.usda@</W>")
    assert rules(report("check", tmp_path, "--strict")) == []
    alone = report("check", tmp_path / "physics.usda", "--standalone", status=1)
    assert "usd/default-prim" in rules(alone)


def test_strict_fails_on_warnings_and_a_missing_path_is_bad_usage(tmp_path):
    file = write(tmp_path / "a.usda", TYPO)
    assert report("check", file)["ok"] and not report("check", file, "--strict", status=1)["ok"]
    assert rules(report("check", tmp_path / "gone.usda", status=2)) == ["file/access"]
    assert (
        "did you mean" in simstage("check", file, "--ignore", "unknown-atribute", status=2).stdout
    )


def test_the_diff_is_what_fix_does_and_comments_and_line_ends_stay(tmp_path):
    body = '\tdef Cube "A" # keep me\n\t{\n\t\tdouble3 xformOp:translate = (1, 0, 0) # and me\n\t}'
    file = write(tmp_path / "ä b.usda", body)
    file.write_bytes(before := file.read_bytes().replace(b"\n", b"\r\n"))
    done = subprocess.run(
        [simstage("--version").args[0], "check", file.name, "--diff"],
        capture_output=True,
        cwd=tmp_path,
    )
    assert done.returncode == 1 and file.read_bytes() == before
    simstage("check", file, "--fix")
    added = b'\t\tuniform token[] xformOpOrder = ["xformOp:translate"]\r\n'
    assert file.read_bytes() == before.replace(b"me\r\n\t}", b"me\r\n" + added + b"\t}")
    assert b"+" + added in done.stdout


@needs_shared
def test_the_nine_files_of_luncosim_are_refused_read_under_its_profile_and_mended(tmp_path):
    sdf = pytest.importorskip("pxr.Sdf")
    assets = shutil.copytree(
        SHARED / "corpus/lunco/assets", tmp_path / "assets", copy_function=shutil.copyfile
    )

    def faulty(*options):
        found = report("check", assets, "--only=missing-separator", *options, status=None)[
            "findings"
        ]
        return {(it["file"], it["severity"]) for it in found if "separator" in it["rule"]}

    assert [severity for _, severity in faulty()] == ["error"] * 9
    assert [severity for _, severity in faulty("--profile=lunco")] == ["warning"] * 9
    assert report("check", assets, "--fix", status=1)["fixes"] >= 9
    assert report("check", assets, "--fix", status=1)["fixes"] == 0
    assert all(sdf.Layer.OpenAsAnonymous(str(it)) for it in assets.rglob("*.usda"))


def test_the_nearest_settings_file_decides(tmp_path):
    for name in ("a.usda", "old/b.usda", "strict/c.usda"):
        write(tmp_path / name, TYPO)
    (tmp_path / "simstage.toml").write_text(
        '[check]\nexclude = ["old"]\nignore = ["unknown-attribute"]\n'
    )
    (tmp_path / "strict/simstage.toml").write_text("[check]\nstrict = true\n")
    result = report("check", tmp_path, status=1)
    assert result["files"] == 2 and [it["file"][-6:] for it in result["findings"]] == ["c.usda"]
    (tmp_path / "simstage.toml").write_text('[check]\n\nprofile = ["isaac"]\n')
    [finding] = report("check", tmp_path / "a.usda", status=2)["findings"]
    assert finding["line"] == 3 and "'profiles'" in finding["message"]


def test_text_and_sarif_give_the_place(tmp_path):
    write(tmp_path / "a b.usda", TYPO)
    text = simstage("check", "a b.usda", cwd=tmp_path).stdout
    assert text.startswith("a b.usda:5:1: warning: /W/Ball.raduis: ") and "| ^" in text
    [run] = json.loads(simstage("check", "a b.usda", "--format=sarif", cwd=tmp_path).stdout)["runs"]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert place == {
        "artifactLocation": {"uri": "a%20b.usda"},
        "region": {"startLine": 5, "startColumn": 1},
    }
    assert run["tool"]["driver"]["rules"][0]["id"] == run["results"][0]["ruleId"]
    assert (
        "finds: A misspelt attribute" in simstage("check", "--explain", "unknown-attribute").stdout
    )


def test_frames_are_at_most_half_a_turn_apart(tmp_path):
    body = '(apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}'
    joint = "rel physics:body1 = </W/A>\nquatf physics:localRot0 = (1e-6, 2e-6, 1, 5e-7)"
    file = write(
        tmp_path / "a.usda", f'def Cube "A" {body}\ndef PhysicsFixedJoint "J" {{\n{joint}\n}}'
    )
    [finding] = report("check", file)["findings"]
    assert "0 m and 180 degrees apart" in finding["message"]
