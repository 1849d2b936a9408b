"""What Rhai programs have beyond the language: imports, the prelude, tasks and missions."""

import pytest
from harness import report, rules
from program_scenes import emitted, only, printed, program, puck
from scenes import run

SAY = "fn say(word) { once(|| print(`${word}${sim_tick()}`)) }"


@pytest.mark.parametrize(
    ("task", "words", "ending"),
    [
        ('seq([say("a"), wait(0.1), say("b")])', "a0 b6", "COMPLETE"),
        ('seq([check(|| false), say("a")])', "", "FAILED"),
        ('sel([check(|me| false), say("a"), say("b")])', "a0", "COMPLETE"),
        ('seq([par_all([wait(0.1), wait(0.2)]), say("a")])', "a12", "COMPLETE"),
        ('seq([par_race([wait(0.1), forever(wait(9))]), say("a")])', "a6", "COMPLETE"),
        ('repeat(3, seq([say("a"), wait(0.05)]))', "a0 a3 a6", "COMPLETE"),
        ('retry(2, force_fail(say("a")))', "a0 a1", "FAILED"),
        (
            'seq([force_ok(invert(say("a"))), wait_until(|| sim_tick() > 4), say("b")])',
            "a0 b5",
            "COMPLETE",
        ),
        (
            "reactive_seq([check(|| sim_tick() < 2), step(|| print(sim_tick()), || false)])",
            "0 1",
            "FAILED",
        ),
        ('seq([once(|| emit("go")), wait_for_from("go", "/P"), say("a")])', "a1", "COMPLETE"),
    ],
)
def test_a_task(tmp_path, task, words, ending):
    result = run(tmp_path, 0.5, program("P", f"{SAY} fn task(me) {{ {task} }}"))
    assert printed(result) == words.split() and emitted(result)[-1][0] == f"TASK_{ending}"


@pytest.mark.parametrize(
    "task",
    ["5", "seq(1)", "once(5)", "wait_until(|| 1)", '#{ k: "loop" }', "#{ secs: 1, event: `a` }"],
)
def test_a_malformed_task_is_a_fault(tmp_path, task):
    result = run(tmp_path, 0.1, program("P", f"fn task(me) {{ {task} }}"), status=1)
    assert "task" in only(result, "program/fault")["message"]


def test_a_script_can_replace_its_task(tmp_path):
    source = (
        SAY
        + 'fn task(me) { wait(9) } fn on_tick(me) { if sim_tick() == 3 { this.task = say("a"); } }'
    )
    assert printed(run(tmp_path, 0.2, program("P", source))) == ["a3"]


def test_a_mission_keeps_its_objectives_in_order(tmp_path):
    source = """
        fn on_tick(me) { if sim_tick() == 5 || sim_tick() == 30 { emit("bell"); } }
        fn mission(me) { [
            objective("far", #{ done: |me| sim_tick() >= 10, dwell: 0.1,
                                on_complete: |me| print("far") }),
            objective("bell", #{ requires: ["far"], requires_event: "bell" }),
        ] }"""
    result = run(tmp_path, 1, program("P", source))
    ticks = [(it["value"] or it["name"], round(it["time"] * 60)) for it in result["emitted"]]
    assert ticks == [("bell", 5), ("far", 16), ("bell", 30), ("bell", 31), ("MISSION_COMPLETE", 31)]
    failing = (
        'fn mission(me) { [objective("a", #{ done: |me| false, fail: |me| sim_tick() > 2 })] }'
    )
    assert emitted(run(tmp_path, 0.2, program("P", failing)))[-1][0] == "MISSION_FAILED"


def test_a_mission_can_follow_another(tmp_path):
    source = """
        fn mission(me) { [objective("a", #{})] }
        fn on_tick(me) {
            if sim_tick() == 3 { this.mission = [objective("b", #{ fail: |me| true })]; }
        }"""
    names = [name for name, _ in emitted(run(tmp_path, 0.2, program("P", source)))]
    assert names == ["OBJECTIVE_COMPLETE", "MISSION_COMPLETE", "OBJECTIVE_FAILED", "MISSION_FAILED"]


@pytest.mark.parametrize(
    ("source", "rule", "words"),
    [
        ('fn mission(me) { [objective("a", #{ don: |me| false })] }', "rhai/unknown-key", "'done'"),
        ('fn mission(me) { [objective("a", #{ when: |me| false })] }', "rhai/unknown-key", "dwell"),
        ("fn on_tick(me) { drive_to(me, #{ target: 1, sped: 1 }) }", "rhai/unknown-key", "'speed'"),
        ("fn mision(me) { [] }", "program/hook", "'mission'"),
        ('fn on_stop(me) { cmd("EmitEvent", #{ nam: "a" }); }', "program/command", "'name'"),
    ],
)
def test_check_finds_a_misspelt_key(tmp_path, source, rule, words):
    (tmp_path / "p.rhai").write_text(f"\n{source}")
    finding = only(report("check", tmp_path / "p.rhai", status=None), rule)
    assert words in finding["message"] and finding["line"] == 2


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('fn mission(me) { let rules = #{ dwel: 1 }; [objective("a", rules)] }', "mean 'dwell'"),
        ('fn mission(me) { [objective("a", #{ done: false })] }', "must be a function"),
        ('fn mission(me) { [objective("a", #{ requires: ["b"] })] }', "does not exist"),
        ('fn mission(me) { [objective("a", #{}), objective("a", #{})] }', "two objectives"),
        ('fn mission(me) { [#{ id: "a" }] }', "made by objective"),
        ("fn task(me) { seq([#{ don: || false }]) }", "mean 'done'"),
        ('fn task(me) { #{ k: "seq", items: [], n: 2 } }', "no key 'n'"),
        ("fn on_tick(me) { drive_towards(me, 5, 1, 1); }", "cannot drive"),
        ('fn on_tick(me) { t_rel(1, "a", 1, "a"); }', "abs"),
    ],
)
def test_a_fault_in_the_prelude_is_at_the_scripts_line(tmp_path, source, words):
    (tmp_path / "p.rhai").write_text(f"\n{source}")
    result = run(tmp_path, 0.1, program("P", "@p.rhai@"), status=1)
    (finding,) = (it for it in result["findings"] if it["severity"] == "error")
    assert words in finding["message"] and finding["line"] == 2
    assert finding["file"].endswith("p.rhai")


def test_reading_a_misspelt_port_is_reported(tmp_path):
    source = 'fn on_tick(me) { get(me, "sped"); get(me, "antenna"); }'
    result = run(tmp_path, 0.1, puck(program("P", source)))
    assert "did you mean 'speed'" in only(result, "rhai/unknown-port")["message"]


def test_imports_and_the_librarys_prelude(tmp_path):
    files = {
        "assets/scripting/prelude/a.rhai": "const BASE = 1; fn base() { BASE } fn speed(id) { 0 }",
        "assets/scripting/prelude/b.rhai": "fn speed(id) { base() + 1 }",
        "assets/tools/far.rhai": "fn far() { 10 }",
        "lib/near.rhai": 'import "lunco://tools/far" as far; fn near() { far::far() + 100 }',
        "main.rhai": 'import "lib/near" as n; fn on_start(me) { print(n::near() + speed(me)); }',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert printed(run(tmp_path, 0.1, program("P", "@main.rhai@"))) == ["112"]


@pytest.mark.parametrize("path", ["gone", "lunco://../scene.usda"])
def test_a_missing_import_is_found_before_anything_runs(tmp_path, path):
    result = run(tmp_path, 0.1, program("P", f'print(1); import "{path}" as m;'), status=1)
    assert path in only(result, "program/source")["message"] and not printed(result)


def test_what_is_absent_is_unit_and_what_is_wrong_is_an_error(tmp_path):
    source = """fn on_start(me) {
        print(`${find("/No")} ${get(me, "no") == ()} ${world_pos(-1) == ()} ${vlen(()) == ()}`);
        print(`${param(me, "gain")} ${param(me, "tag")} ${param(me, "no", 7)} ${find("P") > 0}`);
        try { set(me, "force_w", 1); } catch (e) { print(`${e}`.contains("did you mean")); }
        try { set(me, "speed", 1); } catch (e) { print(`${e}`.contains("only be read")); }
        for i in 0..3 { print(cmd("SetPrts").ok); }
    }"""
    body = puck(program("P", source, "float lunco:param:gain = 2"), 'string lunco:param:tag = "x"')
    result = run(tmp_path, 0.1, body)
    assert printed(result) == ["-1 true true true", "2.0 x 7 true", "true", "true", *["false"] * 3]
    assert "SetPorts" in only(result, "program/command")["message"]


def test_random_numbers_repeat_from_run_to_run_and_differ_between_programs(tmp_path):
    source = "for i in 0..50 { print(rand_int(0, 6)); }"
    first, second = (
        printed(run(tmp_path, 0.1, program("A", source), program("B", source))) for _ in "12"
    )
    assert first == second and first[:50] != first[50:] and set(first) == set("012345")


def test_events_that_breed_end_the_run(tmp_path):
    source = 'emit("a"); fn on_event(me, evt) { emit("a"); emit("a"); emit("a"); }'
    assert rules(run(tmp_path, 5, program("P", source), status=1)) == ["program/event-flood"]
