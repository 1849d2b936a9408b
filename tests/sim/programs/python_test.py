"""Python participants, each in a process of its own."""

import signal
import sys

import pytest
from harness import report, rules
from program_scenes import command, only, printed, program, puck, states
from scenes import run, write
from serving import Served
from stopping import await_true, has_ended, interrupt, start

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
        ("import time\nwhile True: time.sleep(1)", "python/process", None, "did not answer"),
        ("import time\nx = b'1' * 2**28; time.sleep(99)", "python/process", None, "128 MiB"),
        ("print('x' * 17_000_000)", "python/process", None, "more than 16 MiB"),
        ("while True: pass", "python/process", None, "did not answer"),
    ],
)
def test_a_fault_stops_that_program_alone(tmp_path, monkeypatch, source, rule, line, words):
    monkeypatch.setenv("SIMSTAGE_PROGRAM_MEMORY", "128")
    (tmp_path / "a.py").write_text(source)
    options = ("--trust", "--patience", 0.3 if "while" in source else 60)
    result = run(
        tmp_path, 0.1, program("P", "@a.py@", PORTS), program("Q", "1"), options=options, status=1
    )
    finding = only(result, rule)
    assert words in finding["message"] and states(result) == {"/P": "faulted", "/Q": "stopped"}
    assert line is None or (finding["file"].endswith("a.py"), finding["line"]) == (True, line)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stuck_program_ends_with_the_run(tmp_path, number):
    source = "import os, sys, time\nprint(os.getpid(), file=sys.stderr)\ntime.sleep(999)"
    (tmp_path / "a.py").write_text(source)
    process = start("run", write(tmp_path, program("P", "@a.py@")), "--trust", "--patience", 999)
    child = int(process.stderr.readline())
    if number == signal.SIGKILL:
        process.kill()
        process.communicate(timeout=60)
    else:
        assert rules(interrupt(process, number)) == ["program/interrupted"]
    await_true(lambda: has_ended(child))


def test_a_stuck_program_stalls_no_server(tmp_path):
    (tmp_path / "a.py").write_text("import time\ntime.sleep(999)")
    with Served(write(tmp_path, program("P", "@a.py@")), "--trust", play=True) as server:
        await_true(lambda: server.phases() == {"/P": "faulted"})
        assert "within 2 s" in server("ListFindings")["findings"][0]["message"]


def test_imports_do_not_count_against_a_period(tmp_path):
    for index in range(6):
        (tmp_path / f"slow{index}.py").write_text("import time\ntime.sleep(0.1)")
    (tmp_path / "a.py").write_text("import slow0, slow1, slow2, slow3, slow4, slow5")
    result = run(tmp_path, 0.1, program("P", "@a.py@"), options=("--trust", "--patience", 0.5))
    assert states(result) == {"/P": "stopped"}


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
