"""Each fault of a URDF is found at its own line, with a cause and a cure."""

import os

import pytest
from harness import report, rules
from provoking import assert_finding
from urdfs import inertial, joint, link, mesh_link, origin, robot, save, shape, write

PAIR = [link("a"), link("b")]
BALL = '<sphere radius="1"/>'
TEXTURED = '<material><texture filename="t.png"/></material>'


def hinge(*parts, kind="continuous"):
    return [*PAIR, joint("j", kind, "a", "b", *parts)]


def limited(lower, upper):
    return hinge(f'<limit lower="{lower}" upper="{upper}"/>', kind="revolute")


def moving(*parts):
    return [link("a"), link("b", *parts), joint("j", "continuous", "a", "b")]


def seen(geometry, *parts):
    return [link("a", inertial(), shape("visual", geometry, *parts))]


CYCLE = [link("c"), joint("j", "fixed", "b", "c"), joint("k", "fixed", "c", "b")]

# The rule, some words of the message, some text of the line, and the robot's parts.
ERRORS = [
    ("urdf/syntax", "mismatched tag", "</lnk>", ['<link name="a">', "</lnk>"]),
    ("urdf/syntax", "not XML", "\0", [link("a"), "\0"]),
    ("urdf/not-a-tree", "no link", "<robot", []),
    ("urdf/not-a-tree", "already has a link", "name='a'", [link("a"), "<link name='a'/>"]),
    ("urdf/not-a-tree", "two parents", '"k"', [*hinge(), joint("k", "fixed", "a", "b")]),
    ("urdf/not-a-tree", "cycle", '"k"', [*PAIR, *CYCLE]),
    ("urdf/not-a-tree", "'base'?", "bsae", [link("base"), joint("j", "fixed", "world", "bsae")]),
    ("urdf/invalid-value", "'revolute'?", "revolut", hinge(kind="revolut")),
    ("urdf/invalid-value", "no direction", "<axis", hinge('<axis xyz="0 0 0"/>')),
    ("urdf/invalid-value", "three numbers", "0,5", hinge(origin(("0,5", 0, 0)))),
    ("urdf/invalid-value", "three numbers", "0,5", hinge(origin(("0,5", 0)))),
    ("urdf/invalid-value", "three numbers", "nan", hinge(origin(("nan", 0, 0)))),
    ("urdf/invalid-value", "beyond", "1e+30", hinge(origin((1e30, 0, 0)))),
    ("urdf/invalid-value", "negative", "<dynamics", hinge('<dynamics damping="-1"/>')),
    ("urdf/invalid-value", "no radius", "<sphere", seen("<sphere/>")),
    ("urdf/invalid-value", "<torus>", "<torus", seen("<torus/>")),
    ("urdf/xacro", "run: xacro", "${", hinge(origin(("${x}", 0, 0)))),
    ("urdf/xacro", "run: xacro", "<xacro:leg", [link("a"), "<xacro:leg/>"]),
    ("urdf/unknown-package", "'no_such'", "package:", [mesh_link("package://no_such/m.stl")]),
    ("import/missing-mesh", "gone.stl", "gone.stl", [mesh_link("gone.stl")]),
    ("import/missing-mesh", "not fetched", "ftp:", [mesh_link("ftp://host.invalid/m.stl")]),
    ("import/limit", "64 deep", "<x>", ["<x>" * 100 + "</x>" * 100]),
]
WARNINGS = [
    ("urdf/angle-in-degrees", "90", "<limit", limited(-90, 90)),
    ("urdf/angle-in-degrees", "180", "<origin", hinge(origin(rpy=(0, 0, -180)))),
    ("urdf/several-roots", "'b'", '"b"', PAIR),
    ("urdf/impossible-inertia", "1, 1 and 3", "ixx", moving(inertial(1, (1, 0, 0, 1, 0, 3)))),
    ("urdf/impossible-inertia", "-1, 1 and 3", "ixx", moving(inertial(1, (1, 2, 0, 1, 0, 1)))),
    ("urdf/impossible-inertia", "negative mass", '"-1"', moving(inertial(-1))),
    ("urdf/impossible-inertia", "no inertia", "<inertial>", moving(inertial(1, [0] * 6))),
    ("urdf/no-mass", "as water", '"b"', moving(shape("collision", BALL))),
    ("urdf/doubtful-limit", "above", "<limit", limited(1, 0)),
    ("urdf/doubtful-limit", "continuous", "<limit", hinge('<limit lower="-1" upper="1"/>')),
    ("urdf/start-outside-limit", "1 to 2", "<limit", limited(1, 2)),
    ("urdf/mimic-ignored", "'k'", "<mimic", hinge('<mimic joint="k"/>')),
    ("urdf/mimic-ignored", "itself", "<mimic", hinge('<mimic joint="j"/>')),
    ("urdf/empty-shape", "no size", "<box", seen('<box size="1 0 1"/>')),
    ("urdf/material", "'red'", "<material", seen(BALL, '<material name="red"/>')),
    ("import/texture-left-out", "t.png", "t.png", seen(BALL, TEXTURED)),
    ("urdf/not-read", "(2 times)", "<gazebo", [link("a"), "<gazebo/>", "<gazebo/>"]),
    ("urdf/not-read", "<orgin>", "<orgin", hinge("<orgin/>")),
    ("urdf/not-read", "dampening", "<dynamics", hinge('<dynamics dampening="1"/>')),
    ("urdf/other-tool", "<transmission>", "<transmission", [link("a"), "<transmission/>"]),
    ("urdf/other-tool", "<ros2_control>", "<ros2_control", [link("a"), "<ros2_control/>"]),
]


@pytest.mark.parametrize(("rule", "words", "at", "parts"), ERRORS)
def test_an_error_writes_nothing(tmp_path, rule, words, at, parts):
    result = report("convert", write(tmp_path, *parts), "-o", tmp_path / "r.usda", status=1)
    assert_finding(result, rule, words, "r.urdf", at)
    assert os.listdir(tmp_path) == ["r.urdf"]


@pytest.mark.parametrize(("rule", "words", "at", "parts"), WARNINGS)
def test_check_warns(tmp_path, rule, words, at, parts):
    assert_finding(report("check", write(tmp_path, *parts)), rule, words, "r.urdf", at)


def test_entities_are_refused(tmp_path):
    text = '<!DOCTYPE robot [<!ENTITY a "b">]>\n<robot name="&a;"><link name="a"/></robot>'
    result = report("check", save(tmp_path / "r.urdf", text), status=1)
    assert_finding(result, "urdf/syntax", "entities", "r.urdf", "ENTITY")


def test_the_rules_of_usd_point_at_the_lines_of_the_urdf(tmp_path):
    lead = link("a", inertial(2e9), shape("collision", BALL))
    result = report("check", write(tmp_path, lead))
    mass = "/r/a.physics:mass"
    assert_finding(result, "usd/implausible-mass", "denser", "r.urdf", "<inertial>", mass)


def test_a_shape_whose_mesh_is_missing_can_be_left_out(tmp_path):
    file = write(tmp_path, mesh_link("gone.stl"))
    report("convert", file, "-o", tmp_path / "r.usda", "--keep-going", status=1)
    assert list(report("run", tmp_path / "r.usda", "--seconds", 0.01)["bodies"]) == ["/r/a"]


# ---- xacro ----


def install_xacro(folder, monkeypatch, script):
    """A stand-in for the user's program, which leaves a mark when it runs."""
    program = save(folder / "bin/xacro", f'#!/bin/sh\n: >"$0.ran"\n{script}\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    return program.with_suffix(".ran")


def test_xacro_runs_only_under_trust(tmp_path, monkeypatch):
    mark = install_xacro(tmp_path, monkeypatch, '[ "$2" = --deps ] || sed s/NAME/arm/ "$1"')
    file = save(tmp_path / "it's; a.urdf.xacro", robot(link("NAME")))
    result = report("run", file.name, "--seconds", 0.01, cwd=tmp_path, status=1)
    assert "xacro 'it'\\''s; a.urdf.xacro' -o " in result["findings"][0]["message"]
    assert rules(result) == ["urdf/xacro"] and not mark.exists()
    assert list(report("run", file, "--seconds", 0.01, "--trust")["bodies"]) == ["/r/arm"]


def test_what_xacro_complains_of_is_passed_on(tmp_path, monkeypatch):
    install_xacro(tmp_path, monkeypatch, "echo 'unknown macro leg' >&2; exit 2")
    result = report("check", save(tmp_path / "r.xacro", robot()), "--trust", status=1)
    assert_finding(result, "urdf/xacro-failed", "unknown macro leg", "r.xacro", "<?xml")


def test_without_xacro_the_command_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = report("check", save(tmp_path / "r.xacro", robot()), "--trust", status=1)
    assert_finding(result, "urdf/xacro", "no xacro program", "r.xacro", "<?xml")
