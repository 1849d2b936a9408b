"""`batch`: statuses, outputs and interruptions, and the same bytes however jobs are shared out."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from batches import (
    SCENE,
    TABLE,
    batch,
    column,
    contents,
    program,
    rows,
    start,
    sweep,
    wait_for,
    write,
)
from harness import PROGRAM, PROJECT, SANITIZED, report, rules, simstage

MPIRUN = PROJECT / ".env/mpi/bin/mpirun"


@pytest.fixture
def here(tmp_path):
    write(tmp_path, {"ball.usda": SCENE})
    return tmp_path


VERDICTS = {
    "report_verdict([]);": "ok",
    'report_verdict(["too hot"]);': "failed",
    'for i in 0..10001 { emit("noise", i); } emit("Mine", "FAIL");': "failed",
    'expect_runtime_fault("program-fault"); throw "as planned";': "ok",
    'expect_runtime_fault("event-flood"); report_verdict([]);': "failed",
    'expect_fault("/Nowhere.port"); report_verdict([]);': "failed",
    'throw "broken";': "failed",
}


def test_a_row_is_judged_as_a_test_is(tmp_path):
    for n, code in enumerate(VERDICTS):
        script = f"fn on_tick(me) {{ if sim_tick() == 2 {{ {code} }} }}"
        write(tmp_path, {f"{n}.usda": program(f"{n}.rhai"), f"{n}.rhai": script})
    assert batch(tmp_path, "run . -- --seconds 0.1", status=1)["failed"] == 5
    assert column(tmp_path, "status") == list(VERDICTS.values())

    files = column(tmp_path, "input")
    scenes = report("test", *files, "--max-ticks=6", status=1, cwd=tmp_path)["scenes"]
    assert [it["verdict"] == "PASS" for it in scenes] == [it == "ok" for it in VERDICTS.values()]


def test_a_run_that_ends_before_its_verdict_says_so(tmp_path):
    script = "fn on_tick(me) { if sim_tick() > 1000 { report_verdict([]); } }"
    write(tmp_path, {"a.usda": program("a.rhai"), "a.rhai": script})
    batch(tmp_path, "run a.usda -- --seconds 0.1")
    assert column(tmp_path, "message") == ["the run ended before its test said PASS or FAIL"]


def test_each_output_goes_into_the_jobs_folder(here):
    write(here, {"table.csv": "camera,--normals,-o\ntop,n.npy,\nfront,maps/n.npy,own.png\n"})
    before = contents(here)
    options = "--size 8 --depth d.npy --classes=c.png --instances i.png"
    batch(here, f"render ball.usda --sweep table.csv -- {options}")
    for job, own in enumerate([{"image.png", "n.npy"}, {"own.png", "maps/n.npy"}]):
        names = {str(it) for it in contents(here / f"out/jobs/{job}")}
        assert names >= own | {"d.npy", "c.png", "c.legend.json", "i.png"}
    assert {it: text for it, text in contents(here).items() if it.parts[0] != "out"} == before


@pytest.mark.parametrize("name", ["../d.npy", "/d.npy", "result.json", "a/../../d.npy"])
def test_an_output_that_would_leave_the_folder_or_replace_the_result_is_refused(here, name):
    assert rules(batch(here, f"render ball.usda -- --depth {name}", status=2)) == ["batch/plan"]
    assert not (here / "out").exists()


@pytest.mark.parametrize("command", ["check", "probe", "run", "render", "generate"])
def test_the_batch_knows_each_option_that_names_a_file(command):
    listed = re.findall(
        rf'{{(?:NULL|"{command}"), "([-\w]+)", SST_OPTION_(?:IN|OUT)PUT',
        (PROJECT / "src/tools/batch/options.c").read_text(),
    )
    usage = simstage(command, "--help").stdout
    assert set(re.findall(r"^  (-[-\w]+) (?:FILE|DIR|OUT)", usage, re.MULTILINE)) == set(listed)


def test_an_input_among_the_results_is_refused(here):
    sweep(here, TABLE)
    before = contents(here)
    assert rules(batch(here, "run out/jobs/0/scene.usda", status=2)) == ["batch/folder"]
    assert contents(here) == before


SPAWNER = """
import os, subprocess, tempfile, time
tempfile.mkstemp()
child = subprocess.Popen(["sleep", "100"], start_new_session=True)
with open("pids", "w") as file:
    file.write(f"{os.getppid()} {os.getpid()} {child.pid}\\n")
time.sleep(100)
"""


def start_spawner(here):
    """A batch whose one job has started processes of its own. Also returns their ids."""
    write(here, {"a.usda": program("p.py"), "p.py": SPAWNER, "pids": ""})
    (here / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(here / "tmp")}
    process = start(here, "run a.usda -o out -- --trust --patience 100", env=environment)
    return process, [int(it) for it in wait_for((here / "pids").read_text).split()]


@pytest.mark.parametrize("way", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interruption_leaves_no_file_and_no_process(tmp_path, way):
    process, pids = start_spawner(tmp_path)
    process.send_signal(way)
    assert process.wait() == (-way if way == signal.SIGKILL else 130)
    if way == signal.SIGKILL:
        wait_for(lambda: not os.listdir(tmp_path / "tmp"))
    assert not any(Path(f"/proc/{it}").exists() for it in pids)
    assert not os.listdir(tmp_path / "tmp") and not os.listdir(tmp_path / "out/jobs")


def test_a_job_that_is_stopped_alone_is_no_success_and_runs_again(here):
    write(here, {"table.csv": "seconds\n1e7\n"})
    with start(here, "run ball.usda --sweep table.csv -o out --timeout 30") as process:
        [keeper] = wait_for(lambda: children_of(process.pid))
        os.kill(keeper, signal.SIGTERM)
    assert (process.returncode, column(here, "status")) == (1, ["interrupted"])
    batch(here, "run ball.usda --sweep table.csv --timeout 0.05", status=1)
    assert column(here, "status") == ["timeout"]


def test_a_mistake_that_every_job_would_meet_stops_at_the_first(here):
    assert (
        "first job was refused"
        in sweep(here, TABLE.replace("force", "fierce"), status=2)["findings"][0]["message"]
    )
    sweep(here, TABLE)
    other = "run ball.usda --sweep table.csv -- --ground"
    assert rules(batch(here, other, status=2)) == ["batch/folder"]
    assert rules(sweep(here, TABLE, ".", status=2)) == ["batch/folder"]


def test_a_folder_is_checked_file_by_file(here):
    (here / "more").mkdir()
    (here / "more/=bad.usda").write_text("#usda 1.0\ndef")
    assert report("batch", "check", ".", "-o", "out", status=1, cwd=here)["failed"] == 1
    assert [it["status"] for it in rows(here / "out/results.csv")] == ["ok", "failed"]
    assert [(it["job"], it["rule"]) for it in rows(here / "out/findings.csv")] == [
        ("1", "usd/syntax")
    ]


def children_of(pid):
    with open(f"/proc/{pid}/task/{pid}/children") as listing:
        return [int(it) for it in listing.read().split()]


def test_a_job_that_hangs_or_crashes_fails_alone_and_can_be_tried_again(here):
    (here / "table.csv").write_text("seconds\n0.01\n1e7\n0.02\n")
    command = ["batch", "run", "ball.usda", "--sweep=table.csv", "-o=out", "--jobs=1"]
    simstage(*command, "--timeout=1", status=1, cwd=here)
    assert [it["status"] for it in rows(here / "out/results.csv")] == ["ok", "timeout", "ok"]
    with subprocess.Popen([PROGRAM, *command, "--retry", "--timeout=30"], cwd=here) as process:
        [keeper] = wait_for(lambda: children_of(process.pid))
        os.kill(wait_for(lambda: children_of(keeper))[0], signal.SIGKILL)
    assert [it["status"] for it in rows(here / "out/results.csv")] == ["ok", "crashed", "ok"]


def launch(launcher, arguments, output, here):
    environment = os.environ | {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    return subprocess.Popen([*launcher, "-o", output, *arguments], cwd=here, env=environment)


@pytest.mark.parametrize("way", ["workers", "killed", "mpi"])
@pytest.mark.parametrize("work", ["pack", "sweep"])
def test_the_results_are_the_same_bytes(here, work, way):
    """BATCH_JOBS=1000 tries it at full size."""
    count = int(os.environ.get("BATCH_JOBS", 12))
    (here / "table.csv").write_text(
        "/World/Ball.physics:mass,/World/Rail.force\n"
        + "".join(f"{1 + n},{n % 7}\n" for n in range(count))
    )
    arguments = {
        "pack": f"generate cable --seeds 1..{count} -- --preset usb_c --length 0.3",
        "sweep": "run ball.usda --sweep table.csv --save motion.usda -- --seconds 1",
    }[work].split()
    local = [PROGRAM, "batch", "--jobs=3"]
    launcher = local
    if way == "mpi":
        if SANITIZED or not MPIRUN.exists():
            pytest.skip("Open MPI is absent, or leaks under the sanitizers")
        launcher = [
            MPIRUN,
            "--oversubscribe",
            "--mca",
            "pml",
            "ob1",
            "--mca",
            "btl",
            "self,sm",
            "-n",
            "4",
            f"{PROGRAM}-mpi",
        ]
    assert launch([PROGRAM, "batch", "--jobs=1"], arguments, "one", here).wait() == 0
    if way == "killed":
        first = launch(local, arguments, "two", here)
        while len(list(here.glob("two/jobs/[0-9]*"))) < count // 2:
            time.sleep(0.001)
        first.kill()
        first.wait()
    assert launch(launcher, arguments, "two", here).wait() == 0
    assert subprocess.run(["diff", "-r", "one", "two"], cwd=here).returncode == 0
    if work == "pack":
        assets, manifest = (
            rows(here / "one/instances.csv"),
            json.loads((here / "one/manifest.json").read_text()),
        )
        assert [int(it["seed"]) for it in assets if "cable" in it["classes"]] == list(
            range(1, count + 1)
        )
        assert manifest["assets"] == len(assets) and {it["file"] for it in assets} <= set(
            manifest["files"]
        )
        assert all((here / "one" / it).exists() for it in manifest["files"])
