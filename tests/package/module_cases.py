"""The Python package, once install_trial.py has installed it."""

import gc
import os
import re
import signal
import subprocess
import sys

import pytest
import simstage
from harness import PROJECT

FALLING = """#usda 1.0
(defaultPrim = "Ball"; upAxis = "Z"; metersPerUnit = 1)
def Sphere "Ball" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {
    double raduis = 2
}
"""


@pytest.fixture
def ball(tmp_path):
    (tmp_path / "bäll.usda").write_text(FALLING)
    return tmp_path / "bäll.usda"


def test_a_view_follows_a_fall_and_outlives_its_names(ball, tmp_path):
    world = simstage.open(ball).simulate()
    gc.collect()
    height = world.positions[world.bodies.index("/Ball"), 2:]
    world.record(tmp_path / "fall.csv", ["/Ball.position_z"])
    world.step(1)
    assert height[0] == pytest.approx(-9.81 / 2) == world["/Ball.position_z"]
    world.step()
    assert world.time == pytest.approx(1 + world.dt)
    with pytest.raises(ValueError, match="read-only"):
        height[0] = 1
    world.close()
    assert len((tmp_path / "fall.csv").read_text().splitlines()) > 100
    with pytest.raises(ValueError, match="closed"):
        world.step()


def test_a_urdf_opens_with_its_options():
    arm = PROJECT / "examples/arm/arm.urdf"
    with simstage.open(arm, drives="hold") as stage, stage.simulate() as world:
        world.step(0.5)
        assert abs(world.joint_positions).max() < 0.01
    with simstage.open(arm, base="floating") as stage, stage.simulate() as world:
        world.step(0.5)
        assert world["/arm/base.position_z"] < -1
    with pytest.raises(ValueError, match="floating"):
        simstage.open(arm, base="loose")


def test_ports_and_commands_drive_a_scene():
    with simstage.open(PROJECT / "examples/demo.usda") as stage, stage.simulate() as world:
        world["/World/Motor.velocity"] = -2
        world.step(1)
        assert world.joint_velocities[world.joints.index("/World/Motor")] == pytest.approx(
            -2, rel=0.02
        )
        with pytest.raises(simstage.UsageError, match="velocty"):
            world["/World/Motor.velocty"]
        with pytest.raises(simstage.UsageError, match="Nonsense"):
            world.command("Nonsense")


def test_findings_are_returned_by_check_and_carried_by_exceptions(ball):
    [finding] = simstage.check(ball)
    assert (finding.rule, finding.line, finding.file) == ("usd/unknown-attribute", 4, str(ball))
    assert simstage.check(ball, ignore="unknown-attribute") == []
    assert simstage.open(ball).inspect("/Ball")["/Ball"]["properties"]["raduis"]["value"] == "2"
    ball.write_text(FALLING.replace("= 2", "="))
    with pytest.raises(simstage.InputError) as caught:
        simstage.open(ball)
    assert [it.rule for it in caught.value.findings] == ["usd/syntax"]
    with pytest.raises(simstage.FileError):
        simstage.open(ball.with_name("gone.usda"))


def test_it_generates_a_pack_and_has_the_built_in_library(tmp_path):
    simstage.generate_cables(tmp_path / "pack", "usb_c", count=1, length=0.2)
    assert "usb_c" in (tmp_path / "pack/instances.csv").read_text()
    (tmp_path / "a.usda").write_text(
        '#usda 1.0\ndef "A" (references = @lunco://components/mobility/wheel.usda@) {}'
    )
    assert simstage.open(tmp_path / "a.usda").inspect()["/A"]["type"]


def test_the_example_of_the_manual_runs(monkeypatch):
    monkeypatch.chdir(PROJECT)
    [code] = re.findall("```python\n(.*?)```", (PROJECT / "docs/installing.md").read_text(), re.S)
    exec(code, scope := {})
    assert scope["world"].time == pytest.approx(2)


def run_python(script):
    """With one heap, since those of other threads reserve room that a limit has not counted."""
    variables = os.environ | {"MALLOC_ARENA_MAX": "1"}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, capture_output=True, text=True, env=variables)


def crowd(file, count):
    prims = "".join(f'def Xform "P{i}" {{\n double x = {i}\n}}\n' for i in range(count))
    file.write_text(f"#usda 1.0\n{prims}")
    return file


def test_a_memory_limit_raises_and_closes_the_stage(ball, tmp_path):
    with pytest.raises(MemoryError):
        simstage.open(crowd(tmp_path / "crowd.usda", 100_000), memory_limit=8 << 20)
    assert simstage.open(ball, memory_limit=8 << 20).simulate().bodies == ["/Ball"]


def test_the_interpreter_outlives_the_end_of_its_memory(ball, tmp_path):
    script = f"""
import resource, simstage
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (150 << 20),) * 2)
for _ in range(5):
    try:
        simstage.open({str(crowd(tmp_path / "crowd.usda", 1_000_000))!r})
    except MemoryError:
        print("refused")
print(simstage.open({str(ball)!r}).inspect().keys())
"""
    done = run_python(script)
    assert done.stdout == "refused\n" * 5 + "dict_keys(['/Ball'])\n", done.stderr


def test_ctrl_c_stops_a_long_step_and_the_world_goes_on(ball):
    world = simstage.open(ball).simulate(ground=True)
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        world.step(1e9)
    stopped = world.time
    world.step(1)
    assert stopped > 0 and world.time == pytest.approx(stopped + 1)


def test_a_lack_of_memory_leaves_no_file_open(tmp_path):
    file = crowd(tmp_path / "crowd.usda", 100_000)
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(3):
        with pytest.raises(MemoryError):
            simstage.open(file, memory_limit=1e6)
    assert len(os.listdir("/proc/self/fd")) == before


@pytest.mark.parametrize("room", [1, 3, 6, 10])
def test_a_simulation_that_has_no_room_raises_memory_error(tmp_path, room):
    balls = "".join(FALLING.split("\n", 2)[2].replace("Ball", f"B{i}") for i in range(1000))
    (tmp_path / "pile.usda").write_text(f"#usda 1.0\n{balls}")
    script = f"""
import resource, simstage
stage = simstage.open({str(tmp_path / "pile.usda")!r})
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + ({room} << 20),) * 2)
try:
    stage.simulate()
except MemoryError:
    print("refused")
"""
    done = run_python(script)
    assert done.stdout == "refused\n", done.stderr
