"""The findings of worlds and their programs, each with its place and its cause."""

import pytest
from harness import report
from program_scenes import program
from provoking import assert_finding
from scenes import ball, run, write

BALL = ball("A", (0, 0, 0))


@pytest.mark.parametrize(
    ("options", "rule", "words"),
    [
        (["--set", "/A.forse_x=1"], "world/port", "did you mean 'force_x'"),
        (["-o", "motion.txt"], "world/recording", "cannot record to 'motion.txt'"),
        (["--dt", "100"], "world/request", "a step must be from 1e-9 to 10 s, not 100"),
    ],
)
def test_a_request_that_a_world_refuses(tmp_path, options, rule, words):
    result = report("run", write(tmp_path, BALL), *options, status=2, cwd=tmp_path)
    assert_finding(result, rule, words)


def test_a_recording_leaves_out_what_was_spawned(tmp_path):
    write(tmp_path, BALL, head='defaultPrim = "A"; metersPerUnit = 1', name="ball.usda")
    spawn = '--command=SpawnEntity {"entry_id": "ball.usda", "position": [5, 0, 0]}'
    result = run(tmp_path, 0.05, BALL, options=[spawn, "-o", tmp_path / "motion.usda"])
    assert_finding(result, "world/not-recorded", "what was spawned during the run is not in")


def test_a_loop_of_wires_that_has_no_rest(tmp_path):
    (tmp_path / "Grow.mo").write_text("model Grow input Real u; output Real y = u + 1; end Grow;")
    wire = "double inputs:u.connect = </Grow.outputs:y>"
    result = run(tmp_path, 0.05, program("Grow", "@Grow.mo@", wire, "double outputs:y"))
    words = "its input u does not come to rest"
    assert_finding(result, "program/unsettled", words, "scene.usda", "Grow", "/Grow")


def test_a_check_of_python_where_there_is_no_interpreter(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMSTAGE_PYTHON", str(tmp_path / "no-python"))
    (tmp_path / "pilot.py").write_text("x = 1\n")
    result = report("check", write(tmp_path, program("Pilot", "@pilot.py@")), status=None)
    assert_finding(result, "python/absent", "to compile this", "scene.usda", "Pilot", "/Pilot")
