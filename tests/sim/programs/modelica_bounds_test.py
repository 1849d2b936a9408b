"""Models that take too long, runs that are stopped, and the files that a model depends on."""

import math
import re
import signal

import pytest
from harness import report, rules, simstage
from program_scenes import only, program, states
from scenes import run, write
from serving import Served
from stopping import await_true, await_work, interrupt, start

# Each is quick until 0.1 s, and then all but stands still.
STIFF = """model M output Real y = time;
  Real x(start = 1, fixed = true), v(start = 0, fixed = true);
  Real w = if time < 0.105 then 1 else 2e6;
  Real load = sum(sin(i*x) for i in 1:300);
equation der(x) = w*v; der(v) = -w*x + 1e-30*load; end M;"""
LOOPING = """model M output Real y = time; Real x;
algorithm while time > 0.105 loop x := sin(cos(sin(x + time))); end while; end M;"""
SLOW_TO_COMPILE = "model M output Real y = sum(sum(i*j for j in 1:5000) for i in 1:5000); end M;"


def model(source):
    return program("M", source, "double outputs:y")


def last_row(table):
    return [float(cell) for cell in table.read_text().splitlines()[-1].split(",")]


@pytest.mark.parametrize("source", [STIFF, LOOPING])
def test_patience_bounds_a_model(tmp_path, source):
    options = ("--patience", 0.1)
    result = run(tmp_path, 1, model(source), program("Q", "1"), options=options, status=1)
    assert "within 0.1 s" in only(result, "modelica/limit")["message"]
    assert states(result) == {"/M": "faulted", "/Q": "stopped"}


def test_a_stiff_model_stalls_no_server(tmp_path):
    with Served(write(tmp_path, model(STIFF)), play=True) as server:
        await_true(lambda: server.phases() == {"/M": "faulted"})
        assert server.rules() == ["modelica/limit"]


def test_the_models_of_a_served_tick_share_their_time(tmp_path):
    with Served(write(tmp_path, model(STIFF), program("N", STIFF)), play=True) as server:
        await_true(lambda: set(server.phases().values()) == {"faulted"})
        messages = [it["message"] for it in server("ListFindings")["findings"]]
        assert sum("programs of a tick share" in it for it in messages) >= 1


def test_a_stopped_scene_keeps_only_the_rows_that_the_model_reached(tmp_path):
    table = tmp_path / "out.csv"
    process = start("run", write(tmp_path, model(STIFF)), "--watch", "/M.y", "-o", table)
    await_work(process)
    assert rules(interrupt(process, signal.SIGTERM)) == ["program/interrupted"]
    assert last_row(table) == pytest.approx([0.1, 0.1])


@pytest.mark.parametrize(
    ("source", "number"),
    [(STIFF, signal.SIGINT), (STIFF, signal.SIGHUP), (LOOPING, signal.SIGTERM)],
)
def test_a_stopped_model_writes_its_recordings(tmp_path, source, number):
    (tmp_path / "M.mo").write_text(source)
    outputs = ("-o", tmp_path / "out.csv", "-o", tmp_path / "out.svg")
    process = start("run", tmp_path / "M.mo", "--watch", "y", "--rate", 100, *outputs)
    await_work(process)
    result = interrupt(process, number)
    assert result["interrupted"] and result["time"] == 0.1 and not result["findings"]
    assert last_row(tmp_path / "out.csv") == [0.1, 0.1]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["M.mo", "out.csv", "out.svg"]


def test_a_stop_while_compiling_keeps_the_old_output(tmp_path):
    (tmp_path / "M.mo").write_text(SLOW_TO_COMPILE)
    (tmp_path / "out.csv").write_text("old")
    process = start("run", tmp_path / "M.mo", "-o", tmp_path / "out.csv")
    await_work(process)
    assert not interrupt(process, signal.SIGINT)["findings"]
    assert (tmp_path / "out.csv").read_text() == "old"


def test_a_long_plot_keeps_its_peaks(tmp_path):
    spikes = "if abs(time - 0.3) < 1e-6 then 2 elseif abs(time - 0.7) < 1e-6 then -1 else 0"
    (tmp_path / "M.mo").write_text(f"model M output Real y = noEvent({spikes}); end M;")
    simstage("run", tmp_path / "M.mo", "--rate", 300_000, "-o", tmp_path / "out.svg")
    (points,) = re.findall(r'points="([^"]*)"', (tmp_path / "out.svg").read_text())
    pairs = [tuple(map(int, point.split(","))) for point in points.split()]
    (left, zero), (right, _) = pairs[0], pairs[-1]
    peaks = [((x - left) / (right - left), zero - y) for x, y in pairs if y != zero]
    assert [time for time, _ in peaks] == pytest.approx([0.3, 0.7], abs=2e-3)
    assert peaks[0][1] / peaks[1][1] == pytest.approx(-2, rel=0.01)


def test_no_recording_replaces_a_file_that_the_model_reads(tmp_path):
    (tmp_path / "Parts").mkdir()
    (tmp_path / "Parts/package.mo").write_text("package Parts constant Real k = 2; end Parts;")
    (tmp_path / "M.mo").write_text("model M output Real y = Parts.k; end M;")
    (tmp_path / "out.csv").symlink_to("Parts/package.mo")
    result = report("run", tmp_path / "M.mo", "-o", tmp_path / "out.csv", status=2)
    assert "would be lost" in result["findings"][0]["message"]
    assert (tmp_path / "out.csv").read_text().startswith("package")


def test_a_class_that_appears_later_cures_the_model(tmp_path):
    (tmp_path / "M.mo").write_text("model M output Real y = Parts.k; end M;")
    with Served(write(tmp_path, model("@M.mo@")), play=True) as server:
        assert server.phases() == {"/M": "faulted"}
        (tmp_path / "Parts.mo").write_text("package Parts constant Real k = 2; end Parts;")
        await_true(lambda: server.phases() == {"/M": "running"})
        assert server.read("/M", "y") == 2


def test_a_parameter_cannot_follow_a_wire(tmp_path):
    gain = "model G parameter Real k = 1; output Real y = k; end G;"
    wired = program("G", gain, "double inputs:k.connect = </M.outputs:y>")
    result = run(tmp_path, 1, model("model M output Real y = time; end M;"), wired, status=1)
    assert "it is a parameter" in only(result, "program/port")["message"]


def test_a_fault_in_the_last_event_faults_the_program(tmp_path):
    source = """model M output Real y = time;
    equation when terminal() then assert(y > 5, "too short"); end when; end M;"""
    assert states(run(tmp_path, 1, model(source), status=1)) == {"/M": "faulted"}


def test_a_port_is_the_variable_that_is_spelt_like_it(tmp_path):
    source = "model M output Real y_1 = exp(time); output Real y[1] = {time}; end M;"
    result = run(tmp_path, 1, program("M", source, "double outputs:y_1"))
    assert result["ports"]["/M.outputs:y_1"] == pytest.approx(math.e)
