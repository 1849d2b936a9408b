"""Resuming a batch: exactly what has changed runs again, and nothing is lost."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from batches import SCENE, TABLE, batch, column, contents, program, redone, rows, sweep, write
from harness import PROGRAM, report, rules

HEAD = '#usda 1.0\n(defaultPrim = "A"; upAxis = "Z"; metersPerUnit = 1{})\n'
PART = HEAD.format("") + 'def Xform "A" {\n}\n'
MORE = PART + "# Changed.\n"
RUN = "run scenes -- --seconds 0.05 --trust"
CHECK = "check scenes"
TICK = "fn on_tick(me) {}\n"
MODEL = "model M\n  extends Base;\nend M;\n"
BASE = "model Base\n  output Real y = {};\nend Base;\n"


def using(metadata="", body=""):
    return HEAD.format("") + f'def Xform "A" ({metadata}) {{\n{body}\n}}\n'


# For each: the command, the files of job 0, what then changes, and the exit status before that.
CHANGES = {
    "sublayer": (
        CHECK,
        {"scenes/a.usda": HEAD.format("; subLayers = [@../p.usda@]"), "p.usda": PART},
        {"p.usda": MORE},
        0,
    ),
    "payload": (
        RUN,
        {"scenes/a.usda": using("payload = @../p.usda@"), "p.usda": PART},
        {"p.usda": MORE},
        0,
    ),
    "missing reference": (
        CHECK,
        {"scenes/a.usda": using("references = @../p.usda@")},
        {"p.usda": PART},
        1,
    ),
    "library": (
        RUN,
        {"scenes/a.usda": using("references = @lunco://p.usda@"), "assets/p.usda": PART},
        {"assets/p.usda": MORE},
        0,
    ),
    "new settings": (
        CHECK,
        {"scenes/a/a.usda": PART},
        {"scenes/a/simstage.toml": "[check]\nstrict = true\n"},
        0,
    ),
    "schema": (
        CHECK,
        {
            "scenes/a/a.usda": PART,
            "scenes/a/simstage.toml": '[check]\nschemas = ["../../schemas"]\n',
            "schemas/generatedSchema.usda": "#usda 1.0\n",
            "schemas/plugInfo.json": '{"Plugins": [{"Info": {"Types": {"Other": {}}}}]}',
        },
        {"schemas/generatedSchema.usda": "#usda 1.0\n# Changed.\n"},
        0,
    ),
    "import": (
        RUN,
        {"scenes/a.usda": program("../p.rhai"), "p.rhai": 'import "m" as m;' + TICK, "m.rhai": ""},
        {"m.rhai": "fn f() {}"},
        0,
    ),
    "new prelude": (
        RUN,
        {
            "scenes/a.usda": program("../p.rhai"),
            "p.rhai": TICK,
            "assets/scripting/prelude/a.rhai": "",
        },
        {"assets/scripting/prelude/b.rhai": "fn f() {}"},
        0,
    ),
    "Modelica class": (
        RUN,
        {"scenes/a.usda": program("../M.mo"), "M.mo": MODEL, "Base.mo": BASE.format(1)},
        {"Base.mo": BASE.format(2)},
        0,
    ),
    "Python import": (
        RUN,
        {"scenes/a.usda": program("../p.py"), "p.py": "__import__('m' + '1')", "m1.py": "x = 1"},
        {"m1.py": "x = 2"},
        0,
    ),
    "missing Python module": (
        RUN,
        {"scenes/a.usda": program("../p.py"), "p.py": "import later"},
        {"later/__init__.py": ""},
        1,
    ),
    "Python data": (
        RUN,
        {
            "scenes/a.usda": program("../p.py"),
            "p.py": "open('gain%é.txt').close()",
            "gain%é.txt": "1",
        },
        {"gain%é.txt": "2"},
        0,
    ),
    "measured Python data": (
        RUN,
        {
            "scenes/a.usda": program("../p.py"),
            "p.py": "import os; os.path.getsize('gain.txt')",
            "gain.txt": "1",
        },
        {"gain.txt": "22"},
        0,
    ),
    "optional Python data": (
        RUN,
        {"scenes/a.usda": program("../p.py"), "p.py": "import os; os.path.exists('gain.txt')"},
        {"gain.txt": "2"},
        0,
    ),
}


@pytest.fixture
def here(tmp_path):
    write(tmp_path, {"ball.usda": SCENE})
    return tmp_path


@pytest.mark.parametrize("case", CHANGES)
def test_only_the_job_that_depends_on_a_change_runs_again(tmp_path, case):
    command, files, change, status = CHANGES[case]
    first = tmp_path / "first"
    write(first, files | {"scenes/b.usda": PART})
    batch(first, command, status)

    # A copy has new times, and lies at another depth.
    here = tmp_path / "deeper/copy"
    shutil.copytree(first, here, copy_function=shutil.copy)
    assert redone(here, command, status) == []
    assert contents(here / "out") == contents(first / "out")

    write(here, change)
    assert redone(here, command) == [0]
    resumed = contents(here / "out")
    shutil.rmtree(here / "out")
    batch(here, command)
    assert contents(here / "out") == resumed


def test_settings_that_appear_above_the_project_count(tmp_path):
    write(tmp_path, {"a/project/scenes/a.usda": PART})
    batch(tmp_path / "a/project", CHECK)
    write(tmp_path, {"simstage.toml": "[check]\nstrict = true\n"})
    assert redone(tmp_path / "a/project", CHECK) == [0]


def test_a_texture_counts(tmp_path):
    image = pytest.importorskip("PIL.Image")
    light = 'def DomeLight "Sky" {\nasset inputs:texture:file = @./sky.png@\n}\ndef Cube "Box" {\n}'
    write(tmp_path, {"a.usda": using(body=light)})
    pictures = []
    for colour in ("red", "blue"):
        image.new("RGB", (2, 2), colour).save(tmp_path / "sky.png")
        assert redone(tmp_path, "render a.usda -- --size 8") == [0]
        pictures.append((tmp_path / "out/jobs/0/image.png").read_bytes())
    assert pictures[0] != pictures[1]


def test_a_catalog_counts_and_more_seeds_only_add_jobs(tmp_path):
    catalog = (
        '[preset.lead]\nprofile = "round"\ndiameter = {}\nlengths = [0.2, 0.3]\n'
        "modulus = [20, 30]\n"
        'density = [10, 12]\nlayouts = ["straight"]\nend_a = ["cut"]\nend_b = ["cut"]\n'
        'colors = ["#c0392b"]\n'
    )
    command = "generate cable --seeds {} -- --preset lead --catalog c.toml --length 0.2"
    write(tmp_path, {"c.toml": catalog.format(3)})
    batch(tmp_path, command.format("2..2"))
    assert redone(tmp_path, command.format("1..2")) == [0]
    write(tmp_path, {"c.toml": catalog.format(3.2)})
    assert redone(tmp_path, command.format("1..2")) == [0, 1]


def test_another_simstage_runs_all_again_and_a_copy_of_it_nothing(here):
    command = ["batch", "check", "ball.usda", "-o", "out"]
    report(*command, status=None, cwd=here)
    fingerprint = here / "out/jobs/0/fingerprint.json"
    before = fingerprint.read_text()
    shutil.copy(PROGRAM, here / "simstage")
    for addition, same in [(b"", True), (b"\0", False)]:
        with (here / "simstage").open("ab") as file:
            file.write(addition)
        subprocess.run([here / "simstage", *command], cwd=here, capture_output=True)
        assert (fingerprint.read_text() == before) == same


def test_files_that_come_and_go_leave_the_other_results_alone(tmp_path):
    write(tmp_path, {f"scenes/{name}.usda": PART for name in "bcdefghijk"})
    batch(tmp_path, CHECK)
    write(tmp_path, {"scenes/a.usda": "#usda 1.0\ndef"})
    assert redone(tmp_path, CHECK, status=1) == [0]
    (tmp_path / "scenes/a.usda").unlink()
    assert redone(tmp_path, CHECK) == []
    assert column(tmp_path, "input") == [f"scenes/{name}.usda" for name in "bcdefghijk"]


def test_a_table_may_be_edited_at_will(here):
    """Each mass runs once, wherever its row goes, and the results are those of a new batch."""
    draw = random.Random(7)
    command = "run ball.usda --sweep table.csv -- --seconds 0.01 --set /World/Rail.force=1"
    known = set()
    for _ in range(5):
        masses = draw.sample(range(1, 9), draw.randint(2, 5))
        body = "".join(f"{it},try {draw.random()}\n" for it in masses)
        write(here, {"table.csv": "/World/Ball.physics:mass,note\n" + body})
        files = {it.stat().st_mtime_ns for it in here.glob("out/*/*/fingerprint.json")}
        batch(here, command)
        jobs = sorted(here.glob("out/jobs/*/fingerprint.json"))
        assert [it.stat().st_mtime_ns in files for it in jobs] == [it in known for it in masses]
        known |= set(masses)
    batch(here, command.replace(" -- ", " -o new -- "))
    assert contents(here / "out/jobs") == contents(here / "new/jobs")
    assert (here / "out/results.csv").read_text() == (here / "new/results.csv").read_text()


@pytest.mark.parametrize("endless", [False, True])
def test_a_change_during_a_run_is_not_missed(tmp_path, endless):
    """The program has another process edit its data just after it has read that."""
    edit = "echo $(( $(cat gain) + 1 )) > gain" if endless else "echo 2 > gain"
    source = f"""
import os
outputs["y"] = float(open("gain").read())
if t < 1.5 * dt and ({endless} or outputs["y"] == 1):
    os.system({edit!r})
    os._exit(0)
"""
    write(tmp_path, {"a.usda": program("p.py", "float outputs:y"), "p.py": source, "gain": "1"})
    batch(tmp_path, "run a.usda -- --trust --seconds 0.05", status=int(endless))
    [row] = rows(tmp_path / "out/results.csv")
    assert (row["status"], row.get("/Program.outputs:y")) == (
        ("stale", None) if endless else ("ok", "2")
    )


@pytest.mark.parametrize("absolute", [False, True])
def test_a_folder_moves_with_its_inputs(tmp_path, absolute):
    def command(folder):
        at = f"{folder}/" if absolute else ""
        return (
            f"run {at}a.usda --sweep {at}tables/t.csv -o {at}out --save m.usda "
            f"-- --seconds 0.05 --library {at}lib"
        )

    old, new = tmp_path / "old", tmp_path / "some/new"
    scene = SCENE + program("p.rhai", "float inputs:unused = 1").removeprefix("#usda 1.0")
    table = "/World/Ball.physics:mass,/Program.info:sourceAsset\n2,../q.rhai\n3,../none.rhai\n"
    write(old, {"a.usda": scene, "tables/t.csv": table, "q.rhai": TICK, "lib/x": ""})
    batch(old, command(old), status=1)
    before = contents(old / "out")
    assert not [it for it, text in before.items() if b"/old" in text or b".partial" in text]

    new.parent.mkdir()
    old.rename(new)
    assert redone(new, command(new), status=1) == [] and contents(new / "out") == before
    assert column(new, "status") == ["ok", "failed"]
    moved = report("run", new / "out/jobs/0/m.usda", "--seconds=0.01")
    assert moved["bodies"]["/World/Ball"]["mass"] == 2


def test_what_a_scene_names_by_an_absolute_path_stays_behind(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    write(old, {"scenes/a.usda": using(f"references = @{old}/p.usda@"), "p.usda": PART})
    batch(old, RUN)
    shutil.copytree(old, new)
    assert redone(new, RUN) == []
    write(old, {"p.usda": MORE})
    assert redone(new, RUN) == [0]


def test_a_users_files_among_the_results_are_kept(here):
    command = "run ball.usda --sweep table.csv --save m.csv"
    write(here, {"table.csv": TABLE})
    batch(here, command)
    (here / "out/jobs/1/m.csv").unlink()
    assert redone(here, command) == [1]

    write(
        here / "out", {"results.csv": "sorted", "jobs/0/m.csv": "edited", "jobs/1/a/b.txt": "mine"}
    )
    write(here, {"ball.usda": SCENE + "# Changed.\n"})
    assert rules(batch(here, command)) == ["batch/set-aside"] * 2
    assert contents(here / "out/earlier") == {
        Path("results.csv"): b"sorted",
        Path("job-0/m.csv"): b"edited",
    }
    assert (here / "out/jobs/1/a/b.txt").read_text() == "mine"


def test_a_half_done_batch_of_format_1_is_finished_and_loses_nothing(tmp_path):
    """Release 0.1.0 made it, and took its second job, whose script says FAIL, for a success."""
    shutil.copytree(Path(__file__).parent / "format_1", tmp_path, dirs_exist_ok=True)
    stored = [contents(tmp_path / f"out/jobs/{job}") for job in (0, 1)]
    command = "run ball.usda --sweep loads.csv --save motion.csv -- --seconds 0.1 --rate 20"
    assert "batch/set-aside" in rules(batch(tmp_path, command, status=1))

    assert column(tmp_path, "status") == ["ok", "failed", "ok", "ok"]
    heights = [
        float(rows(it)[-1]["/World/Ball.position_z"])
        for it in sorted(tmp_path.glob("out/jobs/*/motion.csv"))
    ]
    assert heights == pytest.approx(
        [0.1 * speed - 9.81 * 0.1**2 / 2 for speed in (1, 2, 3, 4)], abs=1e-4
    )
    assert [contents(tmp_path / f"out/earlier/job-{job}") for job in (0, 1)] == stored
    assert sorted(os.listdir(tmp_path / "out/jobs")) == list("0123")
    assert redone(tmp_path, command, status=1) == []


def test_a_newer_format_is_refused(here):
    sweep(here, TABLE)
    plan = here / "out/batch.json"
    plan.write_text(plan.read_text().replace('"format": 2', '"format": 3'))
    before = contents(here / "out")
    assert "newer" in sweep(here, TABLE, status=2)["findings"][0]["message"]
    assert contents(here / "out") == before


def test_a_variable_that_python_reads_is_a_dependency(tmp_path, monkeypatch):
    source = "import os; os.getenv('GAIN')"
    write(tmp_path, {"scenes/a.usda": program("../p.py"), "p.py": source, "scenes/b.usda": PART})
    batch(tmp_path, RUN)
    monkeypatch.setenv("UNREAD", "2")
    assert redone(tmp_path, RUN) == []
    monkeypatch.setenv("GAIN", "2")
    assert redone(tmp_path, RUN) == [0]
