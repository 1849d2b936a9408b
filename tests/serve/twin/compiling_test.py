"""A served scene runs on while a saved model is compiled."""

import shutil

import pytest
from harness import PROJECT
from program_scenes import program
from scenes import prim, write
from serving import Served, replace, save, until

# Its rate is worked out as it is compiled, which takes as long as `rounds` says.
SLOW = """model Slow
  function count input Integer n; output Integer y = 0;
  algorithm for i in 1:n loop for j in 1:100 loop y := 1; end for; end for; end count;
  parameter Integer rounds = 1;
  parameter Real k = 1;
  output Real rate = k*count(rounds);
end Slow;"""
MANY = 10_000


def scene(folder, networked=False, k=()):
    (folder / "slow.mo").write_text(SLOW)
    members = ["rel collection:components:includes = [</Slow>]"]
    network = [prim("Scope", "Net", ["CollectionAPI:components"], *members)] * networked
    return write(folder, program("Slow", "@./slow.mo@", "float outputs:rate", *k), *network)


def slower(rate):
    return SLOW.replace("rounds = 1", f"rounds = {MANY}").replace("k = 1", f"k = {rate}")


def is_compiling(server):
    return server("GetState")["compiling"]


def runs_on_while_compiling(server):
    """Whether the clock moved with the old model in place, and the new one on its way."""
    until(lambda: is_compiling(server))
    times = set()
    while True:
        rate, state = server.read("/Slow", "rate"), server("GetState")
        if not state["compiling"]:
            return len(times) > 1
        assert rate == 1
        times.add(state["time"])


@pytest.mark.parametrize("networked", [False, True])
def test_the_old_model_runs_until_the_new_one_is_compiled(tmp_path, networked):
    with Served(scene(tmp_path, networked), play=True) as server:
        until(lambda: server.read("/Slow", "rate") == 1)
        save(tmp_path / "slow.mo", slower(5))
        assert runs_on_while_compiling(server)
        until(lambda: server.read("/Slow", "rate") == 5)
        assert server.rules() == ["program/reloaded"]


@pytest.mark.parametrize("networked", [False, True])
def test_the_old_model_runs_while_a_saved_parameter_is_compiled(tmp_path, networked):
    file = scene(tmp_path, networked, ["int inputs:rounds = 1", "float inputs:k = 1"])
    with Served(file, play=True) as server:
        until(lambda: server.read("/Slow", "rate") == 1)
        save(
            file,
            file.read_text().replace("rounds = 1", f"rounds = {MANY}").replace("k = 1", "k = 7"),
        )
        assert runs_on_while_compiling(server)
        until(lambda: server.read("/Slow", "rate") == 7)
        assert not server.rules()


@pytest.mark.parametrize(
    ("command", "parameters"),
    [
        ("Step", {}),
        ("Reset", {}),
        ("SetAttribute", {"path": "/Slow", "name": "note", "value": "x", "type": "string"}),
    ],
)
def test_steps_resets_and_edits_wait_for_the_compiler(tmp_path, command, parameters):
    with Served(scene(tmp_path)) as server:
        save(tmp_path / "slow.mo", slower(5))
        until(lambda: is_compiling(server))
        assert not server(command, **parameters)["compiling"]
        server("Step")
        assert server.read("/Slow", "rate") == 5


def test_a_later_save_overtakes_one_that_is_compiling(tmp_path):
    with Served(scene(tmp_path), play=True) as server:
        save(tmp_path / "slow.mo", slower(5).replace("1:100", "1:10000"))
        until(lambda: is_compiling(server))
        assert not server.request("GET", "/api/ready")[1]["data"]["ready"]
        save(tmp_path / "slow.mo", SLOW.replace("k = 1", "k = 2"))
        until(lambda: server.read("/Slow", "rate") == 2)
        assert server.rules() == ["program/reloaded"]
        save(tmp_path / "slow.mo", slower(5).replace("1:100", "1:10000"))
        until(lambda: is_compiling(server))  # And the server ends cleanly in the middle of it.


def test_a_fault_that_the_other_thread_finds_has_its_line(tmp_path):
    with Served(scene(tmp_path), play=True) as server:
        save(tmp_path / "slow.mo", slower(5).replace("end Slow", "Real spare;\nend Slow"))
        until(server.rules)
        (finding,) = server("ListFindings")["findings"]
        assert (finding["rule"], finding["line"]) == ("modelica/unbalanced", 7)
        assert server.read("/Slow", "rate") == 1
        replace(tmp_path / "slow.mo", "spare;", "spare = 1;")
        until(lambda: server.rules() == ["program/reloaded"])


def test_a_table_is_watched_and_is_read_only_from_the_served_folders(tmp_path):
    served = tmp_path / "served"
    served.mkdir()
    shutil.copy(PROJECT / "tests/lang/modelica/models/Outside.mo", served)
    (served / "a.csv").write_text("0,1\n")
    (tmp_path / "a.csv").write_text("private\n")
    (served / "m.mo").write_text(
        'model M parameter Outside.OfOne t = Outside.OfOne([0, 0], file = "a.csv");'
        " Real y = Outside.ofOne(t, 0); end M;"
    )
    with Served(write(served, program("M", "@./m.mo@", "float outputs:y")), play=True) as server:
        until(lambda: server.read("/M", "y") == 1)
        save(served / "a.csv", "0,2\n")
        until(lambda: server.read("/M", "y") == 2)
        replace(served / "m.mo", "a.csv", "../a.csv")
        until(lambda: "modelica/table" in server.rules())
        for _ in range(2):
            findings = str(server("ListFindings"))
            assert "outside the folders" in findings and "private" not in findings
            server("Reset")
