"""Behaviour trees. A word in the expected traces is an action's name and the tick it ran in.

The expected values follow BehaviorTree.CPP 4.10, ticked by tickExactlyOnce().
"""

import random
from xml.sax.saxutils import quoteattr

import pytest
from program_scenes import emitted, only, printed, program, puck, wire
from pytest import approx
from scenes import prim, run

ACTIONS = """
fn Say(me, ports) { print(`${ports.word}${sim_tick()}`); ports.give }
fn Hold(me, ports) { if sim_tick() < ports["until"] { "RUNNING" } else { ports.give } }
fn Hold_halted(me) { print(`halt${sim_tick()}`); }
fn Double(me, ports) { #{ out: 2 * ports.of } }
fn Twice(me, ports) { Double(me, ports) }
fn Any(me, ports) { print(ports.keys()); }
fn Stub(me) { true }
fn Look(me) { query("Nearest", #{ point: [0, 0, 0] }) }
fn Fail(me) { #{ staus: "FAILURE" } }
fn Deny(me) { #{ success: false } }
"""
A, B, C = (f'<Say word="{word}"/>' for word in "abc")
NO = '<Say word="n" give="FAILURE"/>'
SKIPPED = '<Say word="s" _skipIf="true"/>'


def node(tag, *children, **ports):
    attributes = "".join(f" {name}={quoteattr(str(value))}" for name, value in ports.items())
    return f"<{tag}{attributes}>{''.join(children)}</{tag}>"


def twice(child):
    return node("RetryUntilSuccessful", child, num_attempts=2)


def hold(until, give="SUCCESS"):
    return f'<Hold until="{until}" give="{give}"/>'


def after(code, child):
    return node("Sequence", node("Script", code=code), child)


def switch(variable, first, second):
    return node("Switch2", A, B, C, variable=variable, case_1=first, case_2=second)


def tree(folder, body, more="", lines=(), prims=(), status=0):
    (folder / "actions.rhai").write_text(ACTIONS)
    (folder / "tree.btxml").write_text(
        '<root BTCPP_format="4" main_tree_to_execute="Main">\n<include path="actions.rhai"/>\n'
        f'<BehaviorTree ID="Main">{body}</BehaviorTree>{more}</root>'
    )
    return run(folder, 0.25, puck(program("Tree", "@tree.btxml@", *lines)), *prims, status=status)


@pytest.mark.parametrize(
    ("body", "trace", "ending"),
    [
        (node("Sequence", A, hold(2), B), "a0 b2", "COMPLETE"),
        (node("Sequence", NO, A), "n0", "FAILED"),
        (node("AsyncSequence", A, B), "a0 b1", "COMPLETE"),
        (node("Fallback", NO, A, B), "n0 a0", "COMPLETE"),
        (node("ReactiveSequence", A, hold(2)), "a0 a1 a2", "COMPLETE"),
        (node("ReactiveFallback", NO, hold(1, "FAILURE")), "n0 n1", "FAILED"),
        (twice(node("Sequence", A, NO)), "a0 n0 a1 n1", "FAILED"),
        (twice(node("SequenceWithMemory", A, NO)), "a0 n1 n1", "FAILED"),
        (node("Parallel", hold(3), A, hold(9), success_count=2), "a0 halt3", "COMPLETE"),
        (node("Parallel", hold(9), hold(1, "FAILURE")), "halt1", "FAILED"),
        (node("ParallelAll", NO, node("Sequence", hold(2), A)), "n0 a2", "FAILED"),
        (node("IfThenElse", NO, A, node("Sequence", hold(1), B)), "n0 b1", "COMPLETE"),
        (node("WhileDoElse", A, hold(1), B), "a0 a1", "COMPLETE"),
        (node("Switch2", A, B, C, variable=2.0, case_1="x", case_2=2), "b0", "COMPLETE"),
        (node("Switch2", A, B, C, variable="{none}", case_1="x", case_2="y"), "c0", "COMPLETE"),
        (node("Inverter", node("ForceSuccess", NO)), "n0", "FAILED"),
        (node("KeepRunningUntilFailure", node("ForceFailure", A)), "a0", "FAILED"),
        (
            node("Repeat", node("Sequence", node("RunOnce", A), B), num_cycles=2),
            "a0 b0 b1",
            "COMPLETE",
        ),
        (node("TryCatch", A, NO, B, C), "a0 n0 c0", "FAILED"),
        (node("TryCatch", A, hold(1), C), "a0", "COMPLETE"),
        (node("Timeout", node("TryCatch", hold(9), C), msec=50), "halt3", "FAILED"),
        (
            node("Timeout", node("TryCatch", hold(9), C, catch_on_halt="True"), msec=50),
            "halt3 c3",
            "FAILED",
        ),
        (node("Parallel", SKIPPED, A), "a0", "COMPLETE"),
        (
            node("Sequence", node("Inverter", node("Fallback", SKIPPED, SKIPPED)), A),
            "a0",
            "COMPLETE",
        ),
        (node("Fallback", node("Parallel", SKIPPED, SKIPPED), A), "", "COMPLETE"),
        (node("Fallback", node("ParallelAll", SKIPPED, SKIPPED), A), "a0", "COMPLETE"),
        (node("Timeout", node("KeepRunningUntilFailure", SKIPPED), msec=50), "", "FAILED"),
        (node("Timeout", node("Parallel", SKIPPED, A, success_count=2), msec=50), "a0", "FAILED"),
        (twice(node("RunOnce", NO, then_skip="False")), "n0", "FAILED"),
        (twice(node("RunOnce", NO, then_skip="TRUE")), "n0", "COMPLETE"),
        (after("x := 0.1 + 0.2", switch("{x}", "0.2", "0.3")), "b0", "COMPLETE"),
        (after("x := 0.3000004", switch("{x}", "0.3", "1")), "a0", "COMPLETE"),
        (after("x := 0.300002", switch("{x}", "0.3", "1")), "c0", "COMPLETE"),
        (after("x := 1", switch("{x}", "true", "1.0")), "b0", "COMPLETE"),
        (
            after("x := 1", node("Repeat", node("SkipUnlessUpdated", A, entry="x"), num_cycles=3)),
            "a0",
            "COMPLETE",
        ),
        (
            after("x := 1", node("Repeat", node("WasEntryUpdated", entry="{x}"), num_cycles=2)),
            "",
            "FAILED",
        ),
        (
            node(
                "Parallel",
                node("WaitValueUpdate", A, entry="x"),
                node("Sequence", hold(2), node("Script", code="x := 1")),
            ),
            "a3",
            "COMPLETE",
        ),
        (
            after(
                "q := '1;2'",
                node("LoopInt", node("Say", word="{i}", _post="q = '7'"), queue="{q}", value="{i}"),
            ),
            "1.00 2.01",
            "COMPLETE",
        ),
        (node("Timeout", hold(9), msec=50), "halt3", "FAILED"),
        (
            node("Sequence", node("Sleep", msec=50), node("Delay", A, delay_msec=100)),
            "a9",
            "COMPLETE",
        ),
        (f'<Precondition if="1 &gt; 2" else="SUCCESS">{A}</Precondition>', "", "COMPLETE"),
        (
            node("LoopString", node("Say", word="{it}"), queue="x;y", value="{it}"),
            "x0 y1",
            "COMPLETE",
        ),
        (
            node(
                "Sequence",
                node("Say", word="a", _skipIf="true"),
                node("Say", word="b", _onSuccess="w := 'c'"),
                node("Action", ID="Say", word="{w}"),
            ),
            "b0 c0",
            "COMPLETE",
        ),
        (
            node(
                "Sequence",
                node("Script", code="n := 0"),
                node(
                    "Parallel",
                    node("Hold", until=9, _while="n < 2"),
                    node("Repeat", node("Script", code="n += 1"), num_cycles=4),
                    success_count=1,
                ),
            ),
            "halt2",
            "COMPLETE",
        ),
    ],
)
def test_the_standard_nodes(tmp_path, body, trace, ending):
    result = tree(tmp_path, body)
    assert printed(result) == trace.split() and emitted(result) == [(f"TREE_{ending}", None)]


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("y = 1 + 2 * 3 - 8 / -4", 9),
        ("a := 2; a *= 3; y = a == 6 && !false ? a : 0;", 6),
        ("y = 1 < 2 < 3", 1),
        ("y = 3 > 2 > 1", 1),
        ("y = (0x0c | 3) ^ 1 & ~2", 14),
        ("s := 'a' .. 1; y = s == 'a1' || missing", 1),
        ("a := 5; b := 3; y = 0 < a - b < 1.5", 0),
        ("a := 5; b := 4; y = 0 < a - b < 1.5", 1),
        ("a := 0; y = 0 < (a += 1) < 2; y += 10 * a", 11),
        ("y = (0.1 + 0.2 == 0.3) + 2 * (1 != 1.0000001) + 4 * (1 == 1.000001)", 1),
        ("y = '1' + '2'", 12),
        ("s := '1'; s += '2'; y = s", 12),
        ("y = ('1' == '1.0') + 2 * ('10' < '9') + 4 * ('1.0' == 1)", 6),
        ("i := 1; i += 1; y = 'a' .. i .. (i + 1) == 'a23.000000'", 1),
        ("y = 1 + 2 .. 'a' == '3.000000a'", 1),
        ("a := 0; b := 0 && (a += 1); y = a", 1),
        ("a := 1\n b := 2;; y = a + b", 3),
        ("f := 'False'; y = f ? 1 : 2", 2),
    ],
)
def test_the_scripting_language(tmp_path, code, value):
    result = tree(tmp_path, node("Script", code=code), lines=["float outputs:y"])
    assert result["ports"]["/Puck/Tree.outputs:y"] == value


def test_subtrees_have_blackboards_of_their_own(tmp_path):
    main = """<Sequence><SetBlackboard output_key="x" value="3"/><Script code="local := 1"/>
        <SubTree ID="Twice" input="{x}" output="{first}"/>
        <SubTree ID="Twice" input="10" output="{second}"/>
        <SubTree ID="Shared" _autoremap="true"/></Sequence>"""
    more = """<BehaviorTree ID="Twice">
        <Double of="{input}" out="{output}" _post="local := 9; @top := 100"/></BehaviorTree>
        <BehaviorTree ID="Shared">
        <Script code="y = first + second + local + top + u"/></BehaviorTree>"""
    result = tree(tmp_path, main, more, ["float inputs:u = 0.5; float outputs:y"])
    assert result["ports"]["/Puck/Tree.outputs:y"] == 6 + 20 + 1 + 100 + 0.5


def test_commands_are_actions_on_the_owner(tmp_path):
    body = """<Sequence><SetPort name="force_x" value="4" hold_secs="0.1"/><Sleep msec="200"/>
        <GetPort name="velocity_x" result="{y}"/><MoveEntity translation="1;2;3"/></Sequence>"""
    result = tree(tmp_path, body, lines=["float outputs:y"])
    assert result["ports"]["/Puck/Tree.outputs:y"] == approx(0.2, abs=2e-3)
    assert result["bodies"]["/Puck"]["position"] == approx([1, 2, 3])


def test_inline_xml_is_a_tree_and_its_inputs_are_live(tmp_path):
    xml = """<root><BehaviorTree><KeepRunningUntilFailure><ScriptCondition code="x &lt; 0.1"/>
        </KeepRunningUntilFailure></BehaviorTree></root>"""
    watcher = prim("Scope", "A", (), program("Tree", xml, wire("x", "/Puck.outputs:position_x")))
    result = run(tmp_path, 1, puck("vector3f physics:velocity = (0.21, 0, 0)"), watcher)
    assert [(it["name"], round(it["time"] * 60)) for it in result["emitted"]] == [
        ("TREE_FAILED", 29)
    ]


SPEAK = '<BehaviorTree ID="Speak"><Say word="{text}"/></BehaviorTree>'
MODEL = """<TreeNodesModel>
    <Action ID="Any"><input_port name="fast"/></Action>
    <Action ID="Stub"><input_port name="fast"/></Action>
    <SubTree ID="Speak"><input_port name="text" default="d"/><input_port name="spare" default="0"/>
    </SubTree></TreeNodesModel>"""
FAN = "".join(
    node("BehaviorTree", node("Sequence", node("SubTree", ID=f"T{i + 1}") * 9), ID=f"T{i}")
    for i in range(9)
)


@pytest.mark.parametrize(
    ("body", "more", "words"),
    [
        ("<Sequence>", "", "not XML"),
        (f"<Sequense>{A}</Sequense>", "", "did you mean 'Sequence'"),
        ("<Fly/>", "", "Fly is no standard node"),
        (f"<Inverter>{A}{B}</Inverter>", "", "at most 1"),
        (f"<Repeat>{A}</Repeat>", "", "num_cycles"),
        ('<Sleep msec="1" secs="2"/>', "", "no port 'secs'"),
        ('<SetPort name="a" value="1" hold="2"/>', "", "no parameter 'hold'"),
        ('<Script code="a := (1"/>', "", ") is missing"),
        ('<Script code="a := 1e"/>', "", "malformed"),
        ('<Script code="a := 2x"/>', "", "malformed"),
        ('<ScriptCondition code="a 1"/>', "", "operator is missing"),
        ('<Sleep msek="1"/>', "", "did you mean 'msec'"),
        ('<Sleep msec="soon"/>', "", "not a number of milliseconds"),
        (f'<RunOnce then_skip="no">{A}</RunOnce>', "", "not true or false"),
        (f'<Repeat num_cycles="2.5">{A}</Repeat>', "", "not a whole number"),
        ('<Say word="a" _skipif="true"/>', "", "did you mean '_skipIf'"),
        ('<Say word="a" skipIf="true"/>', "", "no port 'skipIf'"),
        ('<Say wrd="a"/>', "", "did you mean 'word'"),
        ('<drive_too target="1;2;3"/>', "", "did you mean 'drive_to'"),
        ('<drive_to target="1;2;3" sped="0.1"/>', "", "did you mean 'speed'"),
        (after("v := 1", '<drive_to target="1;2;3" sped="{v}"/>'), "", "did you mean 'speed'"),
        (after("pace := 1", '<drive_to target="1;2;3" speed="{pase}"/>'), "", "mean 'pace'"),
        ('<Twice of="1" ouy="{a}"/>', "", "did you mean 'out'"),
        ('<Twice of="1" out="a"/>', "", "names an entry in braces"),
        ('<Stub fast="1"/>', "", "no port 'fast'"),
        ('<Any fsat="1"/>', MODEL, "no port 'fsat'"),
        ('<GetPort name="speed" reslt="{a}"/>', "", "did you mean 'result'"),
        ('<SetPort name="a" value="1" hold_sec="2"/>', "", "did you mean 'hold_secs'"),
        ('<SubTree ID="Speak" txt="a"/>', SPEAK, "did you mean 'text'"),
        ('<SubTree ID="Speak" txt="a" _autoremap="true"/>', SPEAK, "did you mean 'text'"),
        ('<SubTree ID="Speak" _autoremap="yes"/>', SPEAK, "not true or false"),
        ('<SubTree ID="Speek"/>', SPEAK, "did you mean 'Speak'"),
        (A, '<include pth="a.xml"/>', "did you mean 'path'"),
        ('<SubTree ID="Main"/>', "", "contains itself"),
        ("<Inverter>" * 200 + A + "</Inverter>" * 200, "", "nested"),
        ('<SubTree ID="T0"/>', f'{FAN}<BehaviorTree ID="T9">{A}</BehaviorTree>', "100000 nodes"),
    ],
    ids=lambda text: text[:24],
)
def test_a_malformed_tree_is_refused_at_its_line(tmp_path, body, more, words):
    finding = only(tree(tmp_path, body, more, status=1), "tree/syntax")
    assert (
        words in finding["message"] and finding["file"].endswith(".btxml") and finding["line"] == 3
    )


def test_a_missing_include_is_reported_at_its_line(tmp_path):
    finding = only(tree(tmp_path, A, '<include path="gone.xml"/>', status=1), "program/source")
    assert "gone.xml" in finding["message"] and finding["line"] == 3


def test_a_model_declares_ports_and_defaults(tmp_path):
    body = '<Sequence><Stub fast="1"/><Any fast="1"/><SubTree ID="Speak" spare="1"/></Sequence>'
    assert printed(tree(tmp_path, body, SPEAK + MODEL)) == ['["fast"]', "d0"]


def test_what_an_action_returns_may_come_from_a_command(tmp_path):
    result = tree(tmp_path, '<Look distance="{y}"/>', lines=["float outputs:y = 5"])
    assert result["ports"]["/Puck/Tree.outputs:y"] == 0


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('<Sleep msec="{pause}"/>', "pause"),
        ("<Fail/>", "did you mean 'status'"),
        ("<Deny/>", "did you mean 'status'"),
        ('<Look distanse="{a}"/>', "did you mean 'distance'"),
        (node("IfThenElse", SKIPPED, A, B), "was skipped"),
        (node("ScriptCondition", code="'no'"), "'no' is none"),
        (node("ScriptCondition", code="'a' < 1"), "'a' is none"),
        (node("Script", code="a := 1.5 | 2"), "whole numbers"),
        (node("SetBlackboard", output_key="{a}", value=1), "leave out the braces"),
        (node("LoopInt", A, queue="{none}"), "must be a list"),
        (node("SetPort", name="force_x", value=1, hold_secs="{t}", _post="t := 1"), "no value"),
    ],
)
def test_a_fault_of_a_running_tree_is_at_its_node(tmp_path, body, words):
    finding = only(tree(tmp_path, f"\n{body}", status=1), "tree/runtime")
    assert words in finding["message"] and finding["line"] == 4


@pytest.mark.parametrize(
    ("target", "rule", "status"), [("/Nowhere", "rhai/runtime", 1), ("9;0;0", "program/command", 0)]
)
def test_a_built_in_action_reports_at_its_node(tmp_path, target, rule, status):
    finding = only(tree(tmp_path, f'\n<drive_to target="{target}"/>', status=status), rule)
    assert finding["file"].endswith("tree.btxml") and finding["line"] == 4


def test_a_chain_of_comparisons_holds_as_pythons_does(tmp_path):
    draw = random.Random(16)
    signs = ["<", "<=", ">", ">=", "==", "!="]

    def value():
        return f"{draw.randint(0, 3)} {draw.choice('+-*')} {draw.randint(0, 3)}"

    chains = [
        value() + "".join(f" {draw.choice(signs)} {value()}" for _ in range(draw.randint(1, 3)))
        for _ in range(200)
    ]
    asks = [node("IfThenElse", node("ScriptCondition", code=it), A, B) for it in chains]
    wanted = ["a0" if eval(it) else "b0" for it in chains]
    assert printed(tree(tmp_path, node("Sequence", *asks))) == wanted
