"""`simstage test` gives no pass for what it did not read or finish."""

import signal
import subprocess
from xml.etree import ElementTree

import pytest
from harness import PROGRAM, report
from program_scenes import program
from scenes import write
from users import OBSTACLES, obstruct, unprivileged

PASSING = program("T", 'emit("V", "PASS");')


@pytest.mark.parametrize("kind", OBSTACLES)
def test_what_cannot_be_read_is_in_the_report(tmp_path, kind):
    folder = tmp_path / "scenes"
    folder.mkdir()
    write(folder, PASSING, name="good.usda")
    obstacle = obstruct(folder, kind)
    status, result = unprivileged("test", folder, "--junit", tmp_path / "report.xml")
    good, other, *_ = result["scenes"]
    assert status == (1 if kind == "garbled file" else 2) and not result["ok"]
    assert good["verdict"] == "PASS" != other["verdict"]
    assert other["file"].startswith(str(obstacle))
    assert ElementTree.parse(tmp_path / "report.xml").getroot()[1][0].tag in ("error", "failure")


def test_deep_and_linked_folders_are_searched_once(tmp_path):
    deep = tmp_path.joinpath("scenes", *"d" * 40)
    deep.mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    write(deep, PASSING, name="deep.usda")
    write(tmp_path / "elsewhere", program("T", 'emit("V", "FAIL");'), name="linked.usda")
    for name, target in (("alias", "d"), ("more", "../elsewhere"), ("self", ".")):
        (tmp_path / "scenes" / name).symlink_to(target)
    scenes = report("test", tmp_path / "scenes", status=1)["scenes"]
    assert [(it["file"], it["verdict"]) for it in scenes] == [
        (str(deep / "deep.usda"), "PASS"),
        (str(tmp_path / "scenes/more/linked.usda"), "FAIL"),
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_suite_with_its_report(tmp_path, number):
    write(tmp_path, PASSING, name="a.usda")
    write(tmp_path, program("T", "fn on_tick(me) {}"), name="b.usda")
    write(tmp_path, PASSING, name="c.usda")
    junit = tmp_path / "report.xml"
    command = [PROGRAM, "test", tmp_path, "--threads=1", "--max-ticks=1e14", "--junit", junit]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout and process.stdout.readline().startswith("PASS")
            process.send_signal(number)
            assert process.wait(60) == 130
        finally:
            process.kill()
    suite = ElementTree.parse(junit).getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "0", "2"]
