"""`batch`: the same results however the jobs are shared out, and tables as people save them."""

import csv
import json
import os
import signal
import subprocess
import time

import pytest
from harness import PROGRAM, PROJECT, SANITIZED, report, rules, simstage

SCENE = """#usda 1.0
(defaultPrim = "World"; upAxis = "Z"; metersPerUnit = 1)
def Xform "World" (variantSets = "planet"; variants = { string planet = "Earth" }) {
    def Sphere "Ball" (
        apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]
    ) {
    }
    def PhysicsPrismaticJoint "Rail" (apiSchemas = ["PhysicsDriveAPI:linear"]) {
        rel physics:body1 = </World/Ball>
        uniform token physics:axis = "Z"
    }
    variantSet "planet" = {
        "Earth" {
        }
        "Moon" {
            def PhysicsScene "Scene" {
                float physics:gravityMagnitude = 1.62
            }
        }
    }
}
"""
TABLE = """name,/World/Ball.physics:mass,/World/Rail.force,/World:planet,seconds,\
/World/Ball.physics:velocity
Äiti,2.5,10,Moon,0.5,0 0 1.5
-1+2,4,-1.25,,0.25,
"""
MPIRUN = PROJECT / ".env/mpi/bin/mpirun"


@pytest.fixture
def here(tmp_path):
    (tmp_path / "ball.usda").write_text(SCENE)
    return tmp_path


def rows(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def contents(folder):
    return {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def sweep(here, table, output="out", status=0):
    (here / "table.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
    arguments = ["run", "ball.usda", "--sweep", "table.csv", "-o", output]
    return report("batch", *arguments, status=status, cwd=here)


def test_each_row_moves_as_newton_says(here):
    assert sweep(here, TABLE)["jobs"] == 2
    first, second = rows(here / "out/results.csv")
    height = "/World/Ball.position_z"
    assert float(first[height]) == pytest.approx(
        1.5 * 0.5 + (10 / 2.5 - 1.62) * 0.5**2 / 2, abs=1e-4
    )
    assert float(second[height]) == pytest.approx((-1.25 / 4 - 9.81) * 0.25**2 / 2, abs=1e-4)
    assert (first["name"], second["name"], second["/World/Rail.force"]) == (
        "Äiti",
        "'-1+2",
        "-1.25",
    )


def european(text):
    header, body = text.replace(",", ";").split("\n", 1)
    return f"{header}\n{body.replace('.', ',')}"


@pytest.mark.parametrize(
    "saved",
    [
        european(TABLE),
        "\ufeffsep=;\r\n" + european(TABLE).replace("\n", "\r\n"),
        TABLE.replace(",", "\t"),
        "Loads, second try\n\n" + TABLE.replace("\n", ",,\n,,,\n\n"),
        TABLE.replace("World/Ball.physics", "WORLD/ball.Physics")
        .replace("force", "Force")
        .replace("seconds", "Seconds")
        .replace("Moon", "moon"),
        TABLE.replace("2.5", '"2,5"').replace(",10,", ", 10 ,").replace("0 0 1.5", '"(0, 0, 1.5)"'),
        TABLE.replace("-1.25", "\u22121.25").replace("\n", "\r"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(here, saved):
    sweep(here, TABLE, "clean")
    sweep(here, saved)
    assert contents(here / "out") == contents(here / "clean")


@pytest.mark.parametrize(
    ("table", "line", "words"),
    [
        (TABLE.replace("Ball.physics:mass", "Bal.physics:mass"), 1, "did you mean 'Ball'"),
        (TABLE.replace("physics:mass", "physics:mas"), 1, "did you mean 'physics:mass'"),
        (TABLE.replace("seconds", "secs"), 1, "'secs'"),
        (TABLE.replace("2.5", "2.5 kg"), 2, "no unit"),
        (TABLE.replace("2.5", '"1,500"'), 2, "thousands"),
        (TABLE.replace("0 0 1.5", "0 0 1,5"), 2, "decimal comma"),
        (TABLE.replace("0 0 1.5", "0 1.5"), 2, "vector3f"),
        (TABLE.replace("-1+2", '"open'), 3, "never closed"),
        (TABLE + "Total,6.5\n", 4, "no job"),
        (TABLE.encode("cp1252"), 2, "UTF-8"),
        (TABLE.encode("utf-16"), 0, "UTF-16"),
        ("mass,force\n1,2\n", 1, "no row is a header"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause_before_any_job(here, table, line, words):
    [finding] = sweep(here, table, status=1)["findings"]
    assert words in finding["message"] and finding["line"] == line
    assert not (here / "out").exists()


def test_a_mistake_that_every_job_would_meet_stops_at_the_first(here):
    assert (
        "first job was refused"
        in sweep(here, TABLE.replace("force", "fierce"), status=2)["findings"][0]["message"]
    )
    sweep(here, TABLE)
    assert rules(sweep(here, TABLE.replace("2.5", "3"), status=2)) == ["batch/folder"]
    assert rules(sweep(here, TABLE, ".", status=2)) == ["batch/folder"]


def test_a_folder_is_checked_file_by_file(here):
    (here / "more").mkdir()
    (here / "more/=bad.usda").write_text("#usda 1.0\ndef")
    assert report("batch", "check", ".", "-o", "out", status=1, cwd=here)["failed"] == 1
    assert [it["status"] for it in rows(here / "out/results.csv")] == ["ok", "failed"]
    assert [(it["job"], it["rule"]) for it in rows(here / "out/findings.csv")] == [
        ("1", "usd/syntax")
    ]


def children_of(process):
    with open(f"/proc/{process.pid}/task/{process.pid}/children") as listing:
        return [int(it) for it in listing.read().split()]


def test_a_job_that_hangs_or_crashes_fails_alone_and_can_be_tried_again(here):
    (here / "table.csv").write_text("seconds\n0.01\n1e7\n0.02\n")
    command = ["batch", "run", "ball.usda", "--sweep=table.csv", "-o=out", "--jobs=1"]
    simstage(*command, "--timeout=2", status=1, cwd=here)
    assert [it["status"] for it in rows(here / "out/results.csv")] == ["ok", "timeout", "ok"]
    with subprocess.Popen([PROGRAM, *command, "--retry"], cwd=here) as batch:
        while not children_of(batch):
            time.sleep(0.01)
        os.kill(children_of(batch)[0], signal.SIGKILL)
    assert [it["status"] for it in rows(here / "out/results.csv")] == ["ok", "crashed", "ok"]


def start(launcher, arguments, output, here):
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
    assert start([PROGRAM, "batch", "--jobs=1"], arguments, "one", here).wait() == 0
    if way == "killed":
        first = start(local, arguments, "two", here)
        while len(list(here.glob("two/jobs/[0-9]*"))) < count // 2:
            time.sleep(0.001)
        first.kill()
        first.wait()
    assert start(launcher, arguments, "two", here).wait() == 0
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
