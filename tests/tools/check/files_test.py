"""Which files `check` reads and writes, and that a verdict does not depend on how one is named."""

import os
import signal
import subprocess

import pytest
from harness import PROGRAM, report, rules, simstage
from users import OBSTACLES, obstruct, unprivileged

HEADER = 'defaultPrim = "W"; upAxis = "Z"; metersPerUnit = 1'
BALL = 'def Sphere "A" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}'
MASS = 'over "A" (prepend apiSchemas = ["PhysicsMassAPI"]) {\nfloat physics:mass = AMOUNT\n}'
JOINT = 'def PhysicsFixedJoint "J" {\nrel physics:body1 = </W/A>\n}'
SOLID = 'def Cube "B" (prepend apiSchemas = ["PhysicsMassAPI", "PhysicsCollisionAPI"]) {\n'
SOLID += "float physics:mass = AMOUNT\n}"
CURABLE = 'def Cube "C" {\ndouble3 xformOp:translate = (1, 0, 0)\n}'


def layer(path, body, header=HEADER, top='def Xform "W"'):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#usda 1.0\n({header})\n{top} {{\n{body}\n}}\n")
    return path


def using(path):
    return f"{HEADER}; subLayers = [@{path}@]"


def errors(*paths, cwd=None):
    result = report("check", *paths, status=None, cwd=cwd)
    found = [it for it in result["findings"] if it["severity"] == "error"]
    assert result["ok"] == (not found)
    return [(os.path.basename(it["file"]), it["rule"]) for it in found]


PARTS = {
    "overs": (MASS, "", 'over "W"'),
    "overs with a header": (MASS, HEADER, 'over "W"'),
    "no header": (SOLID, "", 'def Xform "W"'),
    "a joint to another layer's body": (f"{SOLID}\n{JOINT}", HEADER, 'def Xform "W"'),
}


@pytest.mark.parametrize(
    ("kind", "part", "user"),
    [
        ("overs", "physics.usda", "robot.usda"),
        ("overs", "a/b/c/physics.usda", "robot.usdc"),
        ("overs with a header", "layers/ph ysics.usda", "scenes/shot.usda"),
        ("no header", "physics.usda", "deep/er/robot.usda"),
        ("a joint to another layer's body", "physics.usda", "robot.usda"),
    ],
)
@pytest.mark.parametrize("amount", ["4000", "-1"])
def test_a_part_has_one_verdict_however_it_is_named(tmp_path, kind, part, user, amount):
    part, user = tmp_path / "project" / part, tmp_path / "project" / user
    body, header, top = PARTS[kind]
    layer(part, body.replace("AMOUNT", amount), header, top)
    text = layer(user.with_suffix(".usda"), BALL, using(os.path.relpath(part, user.parent)))
    if text != user:
        simstage("convert", text, "-o", user)
        text.unlink()
    expected = [(part.name, "usd/invalid-mass")] if amount == "-1" else []
    for paths in ([tmp_path / "project"], [part.parent], [user, part], [part, user], [part]):
        assert errors(*paths) == expected, paths
    assert errors(part.name, cwd=part.parent) == expected
    assert report("check", part, status=None)["files"] == 1


def test_a_part_of_a_part_is_judged_in_a_distant_whole_and_not_for_its_faults(tmp_path):
    (tmp_path / ".git").mkdir()
    part = layer(tmp_path / "a/b/c/d/e/mass.usda", MASS.replace("AMOUNT", "4000"), "", 'over "W"')
    layer(part.with_name("all.usda"), "", "subLayers = [@mass.usda@]", 'over "W"')
    whole = layer(tmp_path / "x/y/w.usda", f"{BALL}\n{CURABLE}", using("../../a/b/c/d/e/all.usda"))
    before = part.read_text(), whole.read_text()
    assert errors(part, "--fix") == []
    assert (part.read_text(), whole.read_text()) == before
    assert errors(tmp_path) == [("w.usda", "usd/xform-op-not-in-order")]


def test_a_part_fails_for_what_it_does_to_a_prim_of_its_user(tmp_path):
    wheel = 'over "A" {\nover "B" (prepend apiSchemas = ["PhysxVehicleWheelAPI"]) {}\n}'
    part = layer(tmp_path / "wheels.usda", wheel, "", 'over "W"')
    layer(tmp_path / "car.usda", BALL.replace("{}", '{\ndef Xform "B" {}\n}'), using(part.name))
    assert errors(part) == errors(tmp_path) == [("car.usda", "vehicle/refused")]


def test_a_layer_that_nothing_uses_is_no_part(tmp_path):
    for folder in ("used", "unused"):
        layer(tmp_path / folder / "physics.usda", MASS.replace("AMOUNT", "4000"), "", 'over "W"')
    layer(tmp_path / "used/robot.usda", BALL, using("physics.usda"))
    layer(tmp_path / "unused/robot.usda", f"# @physics.usda@\n{BALL}")
    assert errors(tmp_path / "used/physics.usda") == []
    assert ("physics.usda", "usd/default-prim") in errors(tmp_path / "unused/physics.usda")


@pytest.mark.parametrize("header", [HEADER, 'defaultPrim = "W"; upAxis = "Z"'])
def test_a_layer_over_a_scene_does_not_hide_its_faults(tmp_path, header):
    scene = layer(tmp_path / "scene.usda", f"{BALL}\n{CURABLE}", header)
    alone = errors(scene)
    simstage("run", scene, "--seconds", 0.01, "-o", tmp_path / "motion.usda")
    layer(
        tmp_path / "shot.usda", 'over "C" (active = 0) {}', f"{header}; subLayers = [@scene.usda@]"
    )
    assert ("scene.usda", "usd/xform-op-not-in-order") in alone and errors(scene) == alone
    assert set(alone) <= set(errors(tmp_path))


def test_what_is_excluded_is_excluded_however_it_is_named(tmp_path):
    (tmp_path / "simstage.toml").write_text('[check]\nexclude = ["vendor", "*.old.usda"]\n')
    layer(tmp_path / "good.usda", "")
    excluded = ["vendor/a.usda", "vendor/own/b.usda", "c.old.usda"]
    for name in excluded:
        layer(tmp_path / name, CURABLE)
    (tmp_path / "vendor/own/simstage.toml").write_text("[check]\n")
    (tmp_path / "vendor/broken").symlink_to("gone")
    assert report("check", tmp_path)["files"] == 1
    result = report("check", "good.usda", "vendor", *excluded, "--fix", cwd=tmp_path)
    assert (result["files"], result["fixes"]) == (1, 0)
    assert "excludes" in simstage("check", tmp_path / excluded[0]).stderr


@pytest.mark.parametrize("kind", OBSTACLES)
def test_what_cannot_be_read_never_passes(tmp_path, kind):
    layer(tmp_path / "assets/good.usda", "")
    obstacle = obstruct(tmp_path / "assets", kind)
    status, result = unprivileged("check", tmp_path / "assets", "--only=usd/time-range")
    assert status == (1 if kind == "garbled file" else 2) and not result["ok"]
    assert result["findings"][0]["file"].startswith(str(obstacle))


def test_a_linked_folder_is_checked_once(tmp_path):
    layer(tmp_path / "elsewhere/bad.usda", CURABLE)
    layer(tmp_path / "assets/good.usda", "")
    for name, target in (("one", "../elsewhere"), ("two", "../elsewhere"), ("self", ".")):
        (tmp_path / "assets" / name).symlink_to(target)
    result = report("check", tmp_path / "assets", status=1)
    assert result["files"] == 2 and rules(result) == ["usd/xform-op-not-in-order"]


def test_a_signal_stops_a_check_before_it_cures_or_passes(tmp_path):
    # The interpreter that compiles a Python program sends the signal, in the middle of the check.
    interpreter = tmp_path / "python"
    interpreter.write_text(f"#!/bin/sh\nkill -{signal.SIGTERM.value} $PPID\n")
    interpreter.chmod(0o755)
    (tmp_path / "a.py").write_text("pass\n")
    file = layer(tmp_path / "b.usda", CURABLE)
    before = file.read_text()
    done = subprocess.run(
        [PROGRAM, "check", tmp_path / "a.py", file, "--fix", "--threads=1"],
        capture_output=True,
        text=True,
        timeout=60,
        env=os.environ | {"SIMSTAGE_PYTHON": str(interpreter)},
    )
    assert done.returncode == 130 and "usage/stopped" in done.stdout
    assert file.read_text() == before


def test_fix_leaves_a_read_only_file_and_says_so(tmp_path):
    locked, free = (layer(tmp_path / name, CURABLE) for name in ("a.usda", "b.usda"))
    before = locked.read_text()
    locked.chmod(0o444)
    result = report("check", tmp_path, "--fix", status=2)
    assert locked.read_text() == before != free.read_text() and result["fixes"] == 1
    assert rules(result) == ["file/access", "usd/xform-op-not-in-order"]
    assert {it["file"] for it in result["findings"]} == {str(locked)}
    assert "--fix left this file as it was" in result["findings"][0]["message"]


def test_fix_keeps_hard_links_together(tmp_path):
    file = layer(tmp_path / "a.usda", CURABLE)
    os.link(file, tmp_path / "b.usda")
    (tmp_path / "c.usda").symlink_to("a.usda")
    assert report("check", tmp_path, "--fix")["fixes"] == 1
    assert file.samefile(tmp_path / "b.usda") and file.read_text().count("xformOpOrder") == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_fix_keeps_the_owner_and_the_mode(tmp_path):
    file = layer(tmp_path / "a.usda", CURABLE)
    os.chown(file, 1234, 5678)
    file.chmod(0o640)
    assert report("check", file, "--fix")["fixes"] == 1
    after = file.stat()
    assert (after.st_uid, after.st_gid, after.st_mode & 0o777) == (1234, 5678, 0o640)
