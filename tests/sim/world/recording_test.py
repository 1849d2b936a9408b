"""A recording survives an interruption and any length, and opens wherever it is put."""

import csv
import os
import signal
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from harness import PROGRAM, SANITIZED, report, rules, simstage
from judge import Usd
from program_scenes import command, program, puck
from scenes import ball, gravity, write

FLYING = "vector3f physics:velocity = (2, 0, 0)"


def start(folder, *outputs):
    """A run in real time that has begun to tick."""
    script = 'fn on_tick(me) { if sim_tick() > 5 { print("under way"); } }'
    scene = write(folder, puck(FLYING), program("Talker", script))
    options = [word for it in outputs for word in ("-o", folder / it)]
    process = subprocess.Popen(
        [PROGRAM, "run", scene, "--realtime", "--seconds", "600", *options], stdout=subprocess.PIPE
    )
    process.stdout.readline()
    return process


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_closed_terminal_keeps_every_recording(tmp_path, number):
    process = start(tmp_path, "a.csv", "a.usdc", "a.svg")
    process.stdout.close()
    process.send_signal(number)
    process.wait(60)
    assert sorted(os.listdir(tmp_path)) == ["a.csv", "a.svg", "a.usdc", "scene.usda"]
    last = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))[-1]
    assert float(last["/Puck.position_x"]) == pytest.approx(2 * float(last["time"])) != 0


def test_repeated_interrupts_keep_the_recording(tmp_path):
    process = start(tmp_path, "a.usda")
    while process.poll() is None:
        process.send_signal(signal.SIGINT)
    process.communicate()
    assert "timeSamples" in (tmp_path / "a.usda").read_text()


def test_a_recording_spares_what_the_run_has_spawned(tmp_path):
    head = 'defaultPrim = "Crate"'
    crate = write(
        tmp_path, puck("bool lunco:spawnable = true", name="Crate"), head=head, name="crate.usda"
    )
    before = crate.read_text()
    script = 'fn on_start(me) { cmd("SpawnEntity", #{entry_id: "crate"}); }'
    scene = write(tmp_path, puck(position=(5, 0, 0)), program("P", script))
    result = report("run", scene, "--seconds", 0.1, "-o", crate, status=2)
    assert rules(result) == ["file/overwrites-input"] and crate.read_text() == before


def test_a_kill_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a.csv").write_text("earlier")
    process = start(tmp_path, "a.csv", "a.usda")
    process.kill()
    process.communicate()
    assert sorted(os.listdir(tmp_path)) == ["a.csv", "scene.usda"]
    assert (tmp_path / "a.csv").read_text() == "earlier"


def peak_memory(*arguments):
    """In bytes."""
    done = subprocess.run(
        ["time", "-f", "%M", PROGRAM, *map(str, arguments)], capture_output=True, check=True
    )
    return 1024 * int(done.stderr.split()[-1])


@pytest.mark.parametrize("extension", ["usda", "usdc"])
def test_a_long_recording_is_right_and_takes_no_more_memory(tmp_path, extension):
    balls = [
        ball(f"B{i}", (0, i, 0), f"vector3f physics:velocity = ({i}, 0, 0)") for i in range(20)
    ]
    scene = write(tmp_path, gravity(0), *balls)
    motion = tmp_path / f"motion.{extension}"
    short, long = (
        peak_memory("run", scene, "--dt", 0.001, "--rate", 1000, "--seconds", it, "-o", motion)
        for it in (2, 12)
    )
    assert SANITIZED or long - short < 4 << 20  # The added rows are 11 MB.

    stage = Usd.Stage.Open(str(motion))
    for i in (0, 7, 19):
        place = stage.GetAttributeAtPath(f"/B{i}.xformOp:translate:simulated")
        times = place.GetTimeSamples()
        assert len(times) == 12001
        for time in times[::97]:
            seconds = time / stage.GetTimeCodesPerSecond()
            assert list(place.Get(time)) == pytest.approx([i * seconds, i, 0], abs=1e-6)


def test_a_long_plot_keeps_a_peak_of_one_row(tmp_path):
    script = 'fn on_tick(me) { output("y", if sim_tick() == 12345 { 70 } else { 0 }); }'
    scene = write(tmp_path, program("Spike", script, "float outputs:y"))
    rates = ["--tick-hz", 1000, "--rate", 1000]
    simstage("run", scene, "--seconds", 70, *rates, "--watch", "/Spike.y", "-o", tmp_path / "a.svg")
    plot = ElementTree.parse(tmp_path / "a.svg")
    points = [it.split(",") for it in plot.find(".//{*}polyline").get("points").split()]
    x, y = min(((int(x) / 10, int(y) / 10) for x, y in points), key=lambda it: it[1])
    assert (x, y) == pytest.approx((80 + 790 * 12.345 / 70, 16), abs=0.5)


def test_a_recording_finds_the_library_and_the_twin_of_its_scene(tmp_path):
    project = tmp_path / "project"
    (project / "assets").mkdir(parents=True)
    (project / "twin.toml").write_text('name = "mine"\n')
    write(project / "assets", puck(FLYING), name="puck.usda")
    (project / "pilot.rhai").write_text("fn on_tick(me) {}")
    scene = write(
        project,
        'def "Puck" (references = @lunco://puck.usda@</Puck>) {\n}\n',
        program("Pilot", "@twin://mine/pilot.rhai@"),
        head='upAxis = "Z"; metersPerUnit = 1; defaultPrim = "Puck"',
    )
    (tmp_path / "elsewhere/assets").mkdir(parents=True)
    motion = tmp_path / "elsewhere/motion.usda"
    simstage("run", scene, "--seconds", 0.1, "-o", motion)
    assert report("inspect", motion)["prims"]["/Puck"]["type"] == "Sphere"
    simstage("check", motion)


def test_what_was_deleted_is_hidden_from_then_on(tmp_path):
    scene = write(tmp_path, puck(FLYING), head="metersPerUnit = 1; timeCodesPerSecond = 10")
    deletion = command("DeleteEntity", 0.5, target="/Puck")
    simstage("run", scene, "--seconds", 1, *deletion, "-o", tmp_path / "a.usda")
    stage = Usd.Stage.Open(str(tmp_path / "a.usda"))
    visibility = stage.GetAttributeAtPath("/Puck.visibility")
    assert [visibility.Get(it) for it in (4.9, 5.1)] == ["inherited", "invisible"]


def test_json_lists_every_event_and_line(tmp_path):
    script = 'fn on_tick(me) { for i in 0..200 { emit("e", i); for k in 0..10 { print(k); } } }'
    result = report("run", write(tmp_path, program("Talker", script)), "--seconds", 1)
    assert [it["value"] for it in result["emitted"]] == list(range(200)) * 60
    assert len(result["printed"]) == 120_000
