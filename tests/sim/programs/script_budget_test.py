"""What a script or a tree may use in a tick. One that passes a limit stops alone."""

import signal
import subprocess

import pytest
from harness import PROGRAM
from program_scenes import only, printed, program, puck
from scenes import prim, run, write
from serving import Served

CROWD = [prim("Xform", f"P{i}", ()) for i in range(100)]
BYSTANDER = program("Good", "fn on_tick(me) { print(sim_tick()); }")
LONG = 'let s = "x"; for i in 0..23 { s += s; }'
SPIN = "for i in 0..4000000 {}"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("fn on_tick(me) { loop { list_entities(); } }", "operations"),
        ('fn on_tick(me) { loop { cmd("RunRhai", #{ code: "loop {}" }); } }', "operations"),
        ("fn on_start(me) { sleep(11); }", "operations"),
        ('let s = "\\n"; for i in 0..20 { s += s; } print(s);', "operations"),
        (f"{LONG} let a = []; a.pad(100000, s); a.sort();", "operations"),
        (f'{LONG} let a = []; a.pad(100000, s); a.contains(s + "y");', "operations"),
        (f'{LONG} let a = []; a.pad(100000, s); emit("a", a);', "operations"),
        (f'for i in 0..9 {{ emit("a"); }} fn on_event(me, evt) {{ {SPIN} }}', "operations"),
        (f"fn task(me) {{ let it = once(|| {{ {SPIN} }}); seq([it, it, it]) }}", "operations"),
        ("fn on_stop(me) { loop {} }", "operations"),
        ("fn on_tick(me) { this.kept = [this.kept, blob(1000000), blob(1000000)]; }", "memory"),
    ],
)
def test_a_runaway_script_stops_alone(tmp_path, source, words):
    result = run(tmp_path, 0.25, *CROWD, program("Bad", source), BYSTANDER, status=1)
    assert words in only(result, "rhai/limit")["message"]
    assert printed(result) == [str(tick) for tick in range(15)]


def test_a_trees_actions_share_its_allowance(tmp_path):
    (tmp_path / "spin.rhai").write_text(f"fn Spin(me) {{ {SPIN} }}")
    xml = f"""<root><include path="spin.rhai"/>
        <BehaviorTree><Sequence>{"<Spin/>" * 3}</Sequence></BehaviorTree></root>"""
    only(run(tmp_path, 0.1, program("Tree", xml), status=1), "rhai/limit")


def test_each_tick_has_its_own_allowance_and_freed_memory_counts_no_more(tmp_path):
    source = f"fn on_tick(me) {{ {SPIN} this.kept = [blob(1000000), blob(1000000)]; }}"
    assert run(tmp_path, 0.2, program("P", source))["fault"] is None


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('let a = []; for i in 0..70 { a = [a]; } emit("a", a);', "64 deep"),
        (f"{LONG} emit(s);", "1024 bytes"),
    ],
)
def test_what_an_event_cannot_carry_is_an_error(tmp_path, source, words):
    result = run(tmp_path, 0.1, program("P", source), status=1)
    assert words in only(result, "rhai/runtime")["message"]


def test_a_served_scene_outlives_scripts_that_sleep(tmp_path):
    sleepers = [program(f"S{i}", "fn on_tick(me) { sleep(9); }") for i in range(20)]
    with Served(write(tmp_path, puck(), *sleepers, BYSTANDER)) as served:
        served("Step", ticks=2)
        assert "limit" in served.refusal(422, "RunRhai", code="sleep(9)")
        running = [it["path"] for it in served("Status")["programs"] if it["state"] == "running"]
        assert running == ["/Good"]


def test_a_signal_ends_a_sleep_and_other_scripts_still_stop(tmp_path):
    sleeper = program("Bad", 'fn on_tick(me) { print("asleep"); sleep(9); print("awake"); }')
    tidy = program("Tidy", 'fn on_stop(me) { print("tidy"); }')
    command = [PROGRAM, "run", write(tmp_path, sleeper, tidy)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as it:
        assert it.stdout and any("asleep" in line for line in it.stdout)
        it.send_signal(signal.SIGTERM)
        rest = it.stdout.read()
    assert "interrupted" in rest and "/Tidy: tidy" in rest and "/Bad: awake" not in rest
