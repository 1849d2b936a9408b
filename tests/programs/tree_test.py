"""Behaviour trees. A word in the expected traces is an action's name and the tick it ran in."""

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
"""
A, B, C = (f'<Say word="{word}"/>' for word in "abc")
NO = '<Say word="n" give="FAILURE"/>'


def node(tag, *children, **ports):
    attributes = "".join(f" {name}={quoteattr(str(value))}" for name, value in ports.items())
    return f"<{tag}{attributes}>{''.join(children)}</{tag}>"


def twice(child):
    return node("RetryUntilSuccessful", child, num_attempts=2)


def hold(until, give="SUCCESS"):
    return f'<Hold until="{until}" give="{give}"/>'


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
        (twice(node("SequenceWithMemory", A, NO)), "a0 n0 n1", "FAILED"),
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
        ('<SubTree ID="Main"/>', "", "contains itself"),
        (A, '<include path="gone.xml"/>', "gone.xml"),
        ("<Inverter>" * 200 + A + "</Inverter>" * 200, "", "nested"),
        ('<SubTree ID="T0"/>', f'{FAN}<BehaviorTree ID="T9">{A}</BehaviorTree>', "100000 nodes"),
    ],
    ids=range(13),
)
def test_a_malformed_tree_is_refused_at_its_line(tmp_path, body, more, words):
    finding = only(tree(tmp_path, body, more, status=1), "tree/syntax")
    assert (
        words in finding["message"] and finding["file"].endswith(".btxml") and finding["line"] == 3
    )


def test_an_entry_with_no_value_is_a_fault(tmp_path):
    result = tree(tmp_path, '<Sleep msec="{pause}"/>', status=1)
    assert "pause" in only(result, "tree/runtime")["message"]
