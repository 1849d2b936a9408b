"""Python participants, each in a process of its own."""

import sys

import pytest
from harness import report
from program_scenes import command, only, printed, program, puck, states
from scenes import run, write

PORTS = "float inputs:u = 2; float outputs:y = 10"


@pytest.fixture(autouse=True)
def interpreter(monkeypatch):
    monkeypatch.setenv("SIMSTAGE_PYTHON", sys.executable)


def test_only_outputs_carry_over_and_modules_beside_it_import(tmp_path):
    (tmp_path / "helper.py").write_text("def twice(x): return 2 * x")
    (tmp_path / "a.py").write_text(
        "import helper, os\nassert 'seen' not in dir()\nseen = 1\n"
        "outputs['y'] += helper.twice(inputs['u'])\n"
        "if t == 0: print('é', dt); os.write(1, b'raw')"
    )
    result = run(tmp_path, 1, program("P", "@a.py@", PORTS), options=("--trust", "--tick-hz", 4))
    assert result["ports"]["/P.outputs:y"] == 26 and printed(result) == ["é 0.25"]


@pytest.mark.parametrize(
    ("source", "rule", "line", "words"),
    [
        ("x = 1\nx = (", "python/syntax", 2, "never closed"),
        ("def f():\n    1 / 0\nf()", "python/runtime", 2, "ZeroDivisionError"),
        ("\nraise SystemExit(3)", "python/runtime", 2, "SystemExit"),
        ("outputs['z'] = 1", "python/runtime", None, "no outputs:z"),
        ("outputs['y'] = float('nan')", "python/runtime", None, "not a finite"),
        ("import os\nos._exit(7)", "python/process", None, "status 7"),
        ("import signal\nsignal.raise_signal(signal.SIGTERM)", "python/process", None, "signal 15"),
        ("while True: pass", "python/process", None, "did not answer"),
    ],
)
def test_a_fault_stops_that_program_alone(tmp_path, source, rule, line, words):
    (tmp_path / "a.py").write_text(source)
    options = ("--trust", "--patience", 0.3 if "while" in source else 60)
    result = run(
        tmp_path, 0.1, program("P", "@a.py@", PORTS), program("Q", "1"), options=options, status=1
    )
    finding = only(result, rule)
    assert words in finding["message"] and states(result) == {"/P": "faulted", "/Q": "stopped"}
    assert line is None or (finding["file"].endswith("a.py"), finding["line"]) == (True, line)


def test_nothing_runs_without_trust(tmp_path):
    mark = f"open({str(tmp_path / 'ran')!r}, 'w')"
    (tmp_path / "a.py").write_text(mark)
    options = (
        *command("RunPython", code=mark),
        *command("RunScenarioAsset", target="/P", source_asset="a.py"),
    )
    result = run(tmp_path, 0.1, program("P", "@a.py@"), options=options, status=1)
    assert "--trust" in only(result, "program/trust")["message"]
    assert [reply["error_code"] for reply in result["replies"]] == [403, 403]
    assert not (tmp_path / "ran").exists()


def test_the_working_folder_supplies_no_module(tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit")
    options = ("--trust", "--seconds", 0.1, *command("RunPython", code="outputs['a'] = 6 * 7"))
    result = report("run", write(tmp_path, puck()), *options, cwd=tmp_path)
    assert result["replies"] == [{"data": {"result": {"a": 42}}}]


def test_a_missing_interpreter_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMSTAGE_PYTHON", str(tmp_path / "python9"))
    (tmp_path / "a.py").write_text("")
    result = run(tmp_path, 0.1, program("P", "@a.py@"), options=("--trust",), status=1)
    assert "python9" in only(result, "python/process")["message"]
