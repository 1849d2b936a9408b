"""What every program has in common: its source, ports, lifecycle and faults."""

import pytest
from harness import PROJECT, SHARED, needs_shared, report, rules, shared_tool, simstage
from program_scenes import command, emitted, only, printed, program, puck, states, wire
from pytest import approx
from scenes import prim, run, write

API = ["LunCoProgramAPI"]
COUNTER = 'fn on_tick(me) { this.n = (this.n ?? 0) + 1; output("n", this.n); }'


@needs_shared
def test_the_shared_cases():
    assert shared_tool("run_cases.py", SHARED / "cases/scripts") == "4 passed, 0 failed"


def test_the_example_of_the_manual():
    scene = PROJECT / "examples/hover/hover.usda"
    result = report("run", scene, "--set", "/World/Drone/Pilot.goal=5", "--seconds", 6)
    assert result["bodies"]["/World/Drone"]["position"][1] == approx(5, abs=1e-3)
    assert result["ports"]["/World/Drone/Pilot.outputs:thrust"] == approx(2 * 9.81, abs=1e-2)
    assert not result["findings"] and "PASS" in simstage("test", scene).stdout
    assert (scene.parent / "pilot.rhai").read_text() in (PROJECT / "docs/programs.md").read_text()


@pytest.mark.parametrize(
    ("lines", "rule", "words"),
    [
        ([], "program/arm", "no info:sourceAsset"),
        (['string info:sourceCode = "1"'], "program/arm", "selects sourceAsset"),
        (["asset info:sourceAsset = @a.rhai@", 'token info:id = "x"'], "program/arm", "info:id"),
        (['token info:implementationSource = "file"'], "program/arm", "not 'file'"),
        (['string info:sourceAsset = "a.rhai"'], "program/source", "type asset"),
        (["asset info:sourceAsset = @b.rhai@"], "program/source", "did you mean"),
        (["asset info:sourceAsset = @a.txt@"], "program/back-end", ".txt"),
        (["asset info:sourceAsset = @rhai@"], "program/back-end", "no extension"),
        (
            ['token info:implementationSource = "id"', 'token info:id = "range_bean"'],
            "program/back-end",
            "range_beam",
        ),
        (["asset info:sourceAsset = @a.rhai@", "float3 inputs:v"], "program/port", "single number"),
    ],
)
def test_a_fault_of_authoring_faults_that_program_alone(tmp_path, lines, rule, words):
    (tmp_path / "a.rhai").write_text('print("ran");')
    good = program("Good", COUNTER, "float outputs:n")
    result = run(tmp_path, 0.5, prim("Scope", "Bad", API, *lines), good, status=1)
    finding = only(result, rule)
    assert words in finding["message"] and finding["path"].startswith("/Bad") and finding["line"]
    assert states(result) == {"/Bad": "faulted", "/Good": "stopped"} and not printed(result)
    assert result["ports"]["/Good.outputs:n"] == 30


def test_me_is_the_owner_and_each_program_has_its_own_state(tmp_path):
    source = "fn on_start(me, ctx) { this.n = (this.n ?? 0) + 1;"
    source += " print(`${name(me)} ${name(ctx.program)} ${this.n}`); }"
    (tmp_path / "a.rhai").write_text(source)
    own = "uniform asset info:sourceAsset = @a.rhai@"
    body = puck(own, program("A", "@a.rhai@"), program("B", source), schemas=API)
    assert printed(run(tmp_path, 0.1, body)) == [
        "/Puck /Puck 1",
        "/Puck /Puck/A 1",
        "/Puck /Puck/B 1",
    ]


def test_hooks_run_in_order_and_events_come_a_tick_later(tmp_path):
    source = """
        print("top");
        fn on_start(me) { print("start"); emit("ping", #{ n: [1, 2.5] }); }
        fn on_event(me, evt, ctx) {
            print(`${evt.name} ${evt.value.n} ${evt.source == me} ${ctx.tick}`);
        }
        fn on_tick(me, ctx) { print(`tick ${ctx.tick} ${ctx.dt == dt()} ${ctx.time}`); }
        fn on_stop(me) { print("stop"); }"""
    result = run(tmp_path, 1, program("P", source), options=("--tick-hz", 2))
    assert printed(result) == [
        *["top", "start", "tick 0 true 0.0"],
        *["ping [1, 2.5] true 1", "tick 1 true 0.5", "stop"],
    ]


def test_a_slow_program_misses_no_event(tmp_path):
    talker = program("Talker", 'fn on_tick(me) { if sim_tick() < 7 { emit("n", sim_tick()); } }')
    listener = program(
        "Listener",
        "fn on_event(me, evt) { print(`${evt.value} ${sim_tick()} ${dt()}`); }",
        "uniform double lunco:program:communicationPeriod = 0.1",
    )
    heard = printed(run(tmp_path, 0.3, talker, listener))
    assert heard == [f"{n} {6 if n < 6 else 12} 0.1" for n in range(7)]


@pytest.mark.parametrize("saved", ["{}", "\ufeff{}", "{}\r\n"])
def test_a_fault_has_its_line_and_ends_the_programs_force(tmp_path, saved):
    lines = [
        "// é",
        "fn on_tick(me) {",
        '  output("f", 2);',
        "  if sim_tick() == 30 { [][0]; }",
        "}",
    ]
    source = ("\r\n" if "\r" in saved else "\n").join([*lines, 'fn on_stop(me) { print("stop"); }'])
    (tmp_path / "my pilot.RHAI").write_bytes(saved.replace("{}", source).encode())
    pilot = program("Pilot", "@.\\my pilot.RHAI@", "float outputs:f")
    result = run(tmp_path, 2, puck(pilot, wire("force_x", "/Puck/Pilot.outputs:f")), status=1)
    finding = only(result, "rhai/runtime")
    assert (finding["path"], finding["line"]) == ("/Puck/Pilot", 4)
    assert printed(result) == ["stop"] and result["time"] == 2
    assert result["bodies"]["/Puck"]["velocity"][0] == approx(0.5, abs=1e-3)


def test_a_place_in_inline_source_is_a_place_in_the_layer(tmp_path):
    selector = 'uniform token info:implementationSource = "sourceCode"'
    code = 'uniform string info:sourceCode = """\nlet a = \\"x\\";\nlet b = \\"y\\" + ;\n"""'
    scene = write(tmp_path, prim("Scope", "P", API, selector, code))
    finding = only(report("run", scene, status=1), "rhai/syntax")
    line = scene.read_text().splitlines()[finding["line"] - 1]
    assert finding["file"] == str(scene) and line[finding["column"] - 1 :] == ";" and "b" in line


def test_a_misspelt_hook_is_reported(tmp_path):
    result = run(tmp_path, 0.1, program("P", "fn on_tik(me) {} fn on_stop() {}"))
    assert rules(result) == ["program/hook"] * 2 and "on_tick" in result["findings"][0]["message"]


@pytest.mark.parametrize(
    ("promise", "options", "found"),
    [
        ("", (), []),
        ("", ("--realtime",), ["wire/not-realtime-safe"]),
        ("bool {} = false", ("--realtime",), ["wire/not-realtime-safe"]),
        ('string {} = "true"', ("--realtime",), ["program/setting", "wire/not-realtime-safe"]),
        ("bool {} = true", ("--realtime",), []),
    ],
)
def test_in_real_time_a_force_needs_a_promise(tmp_path, promise, options, found):
    promise = promise.replace("{}", "lunco:program:realtimeSafe")
    pilot = program("Pilot", "", "float outputs:f = 2", promise).replace('""', '"1"')
    relay = prim("Scope", "Relay", (), wire("f", "/Pilot.outputs:f"))
    body = puck(wire("force_x", "/Relay.inputs:f"))
    result = run(tmp_path, 0.1, pilot, relay, body, options=options, status=int(bool(found)))
    assert sorted(set(rules(result)) - {"program/overrun"}) == found
    assert (result["bodies"]["/Puck"]["velocity"][0] == 0) == bool(found)


def test_a_broken_promise_is_reported(tmp_path):
    slow = "fn on_tick(me) { let x = 0; for i in 0..20000 { x += i; } }"
    scene = program("Slow", slow, "uniform bool lunco:program:realtimeSafe = true")
    options = ("--tick-hz", 100000)
    assert not rules(run(tmp_path, 1e-4, scene, options=options))
    assert rules(run(tmp_path, 1e-4, scene, options=(*options, "--realtime"))) == [
        "program/overrun"
    ]


@pytest.mark.parametrize("target", ["/Puck/Pilot", "/Puck"])
def test_deleting_a_program_or_its_owner_stops_it(tmp_path, target):
    source = """fn on_tick(me) { set(me, "force_x", 2); }
                fn on_stop(me) { emit("stopped", [name(me), elapsed_seconds()]); }"""
    other = program("Other", COUNTER, "float outputs:n")
    options = command("DeleteEntity", 0.5, target=target)
    result = run(tmp_path, 1, puck(program("Pilot", source)), other, options=options)
    assert emitted(result) == [("stopped", ["/Puck", 0.5])]
    assert states(result) == {"/Other": "stopped"} and result["ports"]["/Other.outputs:n"] == 60
    speeds = [body["velocity"][0] for body in result["bodies"].values()]
    assert speeds == ([] if target == "/Puck" else [approx(0.5, abs=1e-3)])


@pytest.mark.parametrize("releases", [True, False])
def test_control_that_is_not_released_shows_as_held(tmp_path, releases):
    source = "fn on_start(me) { possess(me); }" + "fn on_stop(me) { release(me); }" * releases
    rival = program("Rival", "fn on_start(me) { print(possess(me).error); }")
    options = command("DeleteEntity", 0.1, target="/Puck/Pilot")
    result = run(tmp_path, 0.2, puck(program("Pilot", source), rival), options=options)
    assert printed(result) == ["/Puck is controlled by /Puck/Pilot"]
    assert result["control"] == ({} if releases else {"/Puck": {"by": "/Puck/Pilot", "held": True}})
    assert ("program/control-held" in rules(result)) != releases


def test_a_program_in_a_package_runs(tmp_path):
    (tmp_path / "a.rhai").write_text('print("packed");')
    simstage("convert", write(tmp_path, program("P", "@a.rhai@")), "-o", tmp_path / "all.usdz")
    (tmp_path / "a.rhai").unlink()
    assert printed(report("run", tmp_path / "all.usdz", "--seconds", 0.1)) == ["packed"]


def test_check_compiles_and_runs_nothing(tmp_path):
    (tmp_path / "a.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "b.py").write_text("x = (")
    spinner = program("Spinner", "loop {} fn on_tick(me) { outptu(1, 2) }")
    scene = write(tmp_path, program("A", "@a.py@"), program("B", "@b.py@"), spinner)
    found = rules(report("check", scene, status=1))
    assert {"python/syntax", "rhai/unknown-name"} <= set(found) and "rhai/limit" not in found
    assert not (tmp_path / "ran").exists()


def test_the_library_and_the_examples_are_clean():
    folders = [PROJECT / it for it in ("library", "examples/hover", "examples/showcase")]
    infos = {"network/idle-part", "usd/foreign-shader"}  # parts on their own; the sky's WGSL
    assert set(rules(report("check", "--strict", *folders))) == infos


def test_what_is_not_simulated_is_named(tmp_path):
    result = run(tmp_path, 0.1, puck(schemas=["LunCoLinkAPI"]))
    assert "radio links" in only(result, "program/unsupported")["message"]
