"""`simstage test`: verdicts, exit statuses and reports."""

from xml.etree import ElementTree

import pytest
from harness import report, simstage
from program_scenes import program, puck, wire
from scenes import ball, slab, write

DANGLING = puck(wire("force_x", "/Puck.outputs:lift"))
FALLING = slab("Floor", (9, 0, 0), (1, 1, 1)) + ball("Ball", (0, 0, 0))
ESCAPE = 'expect_runtime_fault("physics-body-escaped");'
LUNCO = ("--profile", "lunco")
PASS = 'emit("V", "PASS");'
LOST_MISSION = 'fn mission(me) { [objective("a", #{fail: |m| true})] }'


@pytest.mark.parametrize(
    ("source", "others", "options", "status", "reason"),
    [
        ('report_verdict([t_near(1, 1.05, 0.1, "x"), t_rel(99, 100, 2, "y")])', "", (), 0, ""),
        ('report_verdict([t_max(-3, 2, "x")])', "", (), 1, "said FAIL"),
        (PASS + 'emit("V", "FAIL");', "", (), 1, "V said FAIL"),
        ('emit("V", "FAIL");' + PASS, "", (), 1, "V said FAIL"),
        (LOST_MISSION, "", (), 1, "MISSION_FAILED"),
        (LOST_MISSION + "fn on_start(me) {" + PASS + "}", "", (), 0, ""),
        (PASS + 'emit("W", "FAIL");', "", ("--verdict-channel", "W"), 1, "W said FAIL"),
        ('emit("PASS");', "", (), 2, "no event"),
        ("fn on_tick(me) { 1 / 0 }", "", (), 1, "program-fault"),
        (PASS, program("Broken", "fn ("), (), 1, "program-fault"),
        ('expect_runtime_fault("program-fault");', program("Broken", "fn ("), (), 0, "expected"),
        (PASS, DANGLING, (), 1, "missing port lift"),
        ('expect_fault("lift");' + PASS, DANGLING, (), 0, ""),
        ('expect_fault("lift");' + PASS, "", (), 1, "expected"),
        ("1", FALLING, LUNCO, 1, "physics-body-escaped"),
        (ESCAPE, FALLING, LUNCO, 0, "expected"),
        (ESCAPE + PASS, "", LUNCO, 1, "never came"),
    ],
    ids=range(17),
)
def test_the_protocol(tmp_path, source, others, options, status, reason):
    scene = write(tmp_path, program("Test", source), others)
    result = report("test", scene, "--max-ticks", 900, *options, status=status)
    assert result["scenes"][0]["verdict"] == ["PASS", "FAIL", "NO-VERDICT"][status]
    assert reason in result["scenes"][0]["reason"] and result["ok"] == (status == 0)


def test_a_folder_runs_side_by_side_and_reports_in_order(tmp_path):
    (tmp_path / "more").mkdir()
    late = 'fn on_tick(me) { if sim_tick() == 500 { emit("V", "PASS"); } }'
    write(tmp_path, program("T", late), ball("B", (0, 0, 0)), name="a.usda")
    write(tmp_path, program("T", 'report_verdict(["<b> & ]]>"])'), name="b <&>.usda")
    write(tmp_path, ball("Part", (0, 0, 0)), name="component.usda")
    write(tmp_path / "more", program("T", "1"), name="c.usda")
    junit = tmp_path / "report.xml"
    done = simstage(
        "test", tmp_path, "--threads", 3, "--max-ticks", 600, "--junit", junit, status=1
    )
    words = [line.split()[0] for line in done.stdout.splitlines() if line[0] != " "]
    assert words == ["PASS", "FAIL", "NO-VERDICT", "simstage"] and "FAIL: <b>" in done.stdout
    suite = ElementTree.parse(junit).getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert suite[1].get("name", "").endswith("b <&>.usda")
    assert "<b> & ]]>" in suite[1].findtext("system-out", "")


def test_bad_requests(tmp_path):
    assert "no scene" in simstage("test", tmp_path, status=2).stderr
    assert "cannot open" in simstage("test", tmp_path / "gone.usda", status=2).stderr
    scene = write(tmp_path, program("T", PASS))
    assert "replace" in simstage("test", scene, "--junit", scene, status=2).stderr
    scene.write_text("#usda 1.0\ndef {")
    assert "cannot be loaded" in simstage("test", scene, status=1).stdout


def test_the_report_replaces_an_earlier_one_but_no_tree_of_a_scene(tmp_path):
    text = '<root BTCPP_format="4"><BehaviorTree ID="A"><AlwaysSuccess/></BehaviorTree></root>'
    (tmp_path / "route.xml").write_text(text)
    tree = 'def Scope "Tree" (prepend apiSchemas = ["LunCoProgramAPI"]) {\n'
    tree += "uniform asset info:sourceAsset = @route.xml@\n}\n"
    scene = write(tmp_path, program("T", PASS), tree)
    result = report("test", scene, "--junit", tmp_path / "route.xml", status=2)
    assert [it["rule"] for it in result["findings"]] == ["file/overwrites-input"]
    assert (tmp_path / "route.xml").read_text() == text
    for _ in range(2):
        simstage("test", scene, "--junit", tmp_path / "report.xml")


def test_reading_a_misspelt_prim_is_reported(tmp_path):
    source = 'fn on_tick(me) { get(find("/Puk"), "speed"); get(find("/Puck"), "speed"); }'
    result = report("run", write(tmp_path, puck(), program("P", source)), "--seconds", 0.1)
    assert [it["rule"] for it in result["findings"]] == ["rhai/unknown-prim"]
