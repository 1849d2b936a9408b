"""The findings of probe, test, generate and batch, each with its place and its cause."""

import pytest
from harness import report
from provoking import assert_finding
from scenes import ball, joint, slab, write

CATALOG = """[connector.blade]
gender = "male"
keying = "reversible"
clearance = 0.1
panel = { size = [12, 6], backing = 2 }
parts = [{ z = [0, 8], size = [6.3, 0.8], look = "shell" }, { z = [-10, 0], size = [8, 4] }]

[preset.lead]
profile = "round"
diameter = 2.5
lengths = [0.2]
modulus = [20, 30]
density = [10, 12]
layouts = ["straight"]
end_a = ["blade_plug"]
end_b = ["stripped"]
colors = ["#c0392b"]
"""


def test_a_joint_that_breaks_in_a_trial(tmp_path):
    weak = joint("Fixed", "Weld", None, "A", [(0, 0, 1)], "float physics:breakForce = 1")
    scene = write(tmp_path, ball("A", (0, 0, 1)), weak)
    result = report("probe", "settle", scene, "--seconds=0.1", status=None)
    assert_finding(result, "probe/broke", "the joint breaks at", "scene.usda", "Weld", "/Weld")


def test_a_body_that_still_rolls_when_a_trial_ends(tmp_path):
    scene = write(tmp_path, ball("A", (0, 0, 0.1), "vector3f physics:velocity = (1, 0, 0)"))
    result = report("probe", "settle", scene, "--seconds=0.5", status=None)
    assert_finding(result, "probe/still-moving", "still moves", "scene.usda", "def Sphere", "/A")


def test_a_trial_of_a_stage_where_nothing_moves(tmp_path):
    result = report("probe", "drop", write(tmp_path, slab("Wall", (0, 0, 0), (1, 1, 1))), status=2)
    assert_finding(result, "probe/nothing-to-try", "no dynamic body", "scene.usda", "#usda")


def test_a_suite_with_no_program(tmp_path):
    write(tmp_path, ball("A", (0, 0, 0)))
    assert_finding(report("test", tmp_path, status=2), "world/test", "no scene with a program")


@pytest.mark.parametrize(
    ("old", "new", "rule", "words", "at"),
    [
        ("[20, 30]", "[20e6, 30e6]", "cable/bad-field", "give it in MPa", "modulus"),
        ('"blade_plug"', '"blad_plug"', "cable/unknown-name", "mean 'blade_plug'", "end_a"),
        ('"reversible"', '"keyed"', "cable/misfit", 'it is "reversible"', "[connector.blade]"),
        ('"round"', '"round', "toml/syntax", "string", "profile"),
    ],
)
def test_a_fault_in_a_catalog(tmp_path, old, new, rule, words, at):
    catalog = tmp_path / "own.toml"
    catalog.write_text(CATALOG.replace(old, new))
    options = "--preset=lead", "--count=1", "--length=0.2", "--catalog", catalog
    result = report("generate", "cable", *options, "-o", tmp_path / "pack", status=1)
    assert_finding(result, rule, words, "own.toml", at)


def test_an_aspect_of_a_cable_that_does_not_exist(tmp_path):
    result = report("generate", "cable", "--preset=usb_c", "--fix=colour", "-o", tmp_path, status=2)
    assert_finding(result, "cable/bad-option", "did you mean 'color'")


def test_a_sweep_with_a_cell_that_is_no_number(tmp_path):
    table = tmp_path / "loads.csv"
    table.write_text("/A.force_x\n1\n2 kN\n")
    scene = write(tmp_path, ball("A", (0, 0, 0)))
    result = report("batch", "run", scene, "--sweep", table, "-o", tmp_path / "out", status=1)
    assert_finding(result, "batch/sweep-table", "takes a number", "loads.csv", "2 kN")


def test_a_job_that_fails(tmp_path):
    scene = write(tmp_path, "def {")
    result = report("batch", "check", scene, "-o", tmp_path / "out", status=1)
    assert_finding(result, "batch/job-failed", "job 0", "scene.usda")
