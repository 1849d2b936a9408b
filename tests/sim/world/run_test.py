"""`simstage run`: its recordings, ports and failures."""

import csv
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from harness import PROGRAM, PROJECT, report, rules, simstage
from pytest import approx
from scenes import BODY, at, ball, joint, prim, rotate, write

DEMO = PROJECT / "examples/demo.usda"


def test_the_demo_and_the_example_program_agree():
    result = report("run", DEMO, "--seconds", 2, "--ground")
    assert result["findings"] == [] and result["joints"]["/World/Motor"]["position"] > 12
    printed = subprocess.run(
        [PROGRAM.parent / "example_simulate", DEMO], capture_output=True, text=True
    )
    lines = {line.split()[0]: line.split()[1:] for line in printed.stdout.splitlines()}
    for path, body in result["bodies"].items():
        assert [float(v) for v in lines[path]] == approx(body["position"], abs=1e-3)


@pytest.mark.parametrize("extension", ["usda", "usdc"])
def test_openusd_reads_the_motion_at_the_reported_poses(tmp_path, extension):
    Gf, Usd, UsdGeom = (pytest.importorskip(f"pxr.{name}") for name in ("Gf", "Usd", "UsdGeom"))
    spin = "vector3f physics:angularVelocity = (90, 200, 30)"
    child = prim("Cube", "Child", BODY, at((9, 0, 0), (1, 2, 3), (0, 40, 0)), spin)
    part = prim("Cube", "Part", BODY, at((0, 90, 0), (2, -1, 1), (10, 20, 30)), spin, child)
    variants = f'variantSet "kind" = {{\n"bare" {{\n}}\n"full" {{\n{part}}}\n}}'
    instance = 'def "K{}" (instanceable = true; references = </Kit>) {{\n{}\n}}\n'
    scene = write(
        tmp_path,
        f'class Xform "Kit" (variantSets = "kind") {{\n{variants}\n}}\n',
        *(instance.format(i, at((50 * i, 0, 0))) for i in range(2)),
        head="metersPerUnit = 0.01; startTimeCode = 10; timeCodesPerSecond = 30",
        name="my scene.usda",
    )
    (tmp_path / "out").mkdir()
    motion = tmp_path / f"out/motion.{extension}"
    chosen = ["--select", "/K0:kind=full", "--select", "/K1:kind=full"]
    bodies = report("run", scene, "--seconds", 0.333, "--ground", "-o", motion, *chosen)["bodies"]
    described = report("inspect", scene, "--physics", *chosen)["bodies"]
    stage = Usd.Stage.Open(str(motion))
    assert len(bodies) == 4 and stage.GetEndTimeCode() == approx(10 + 0.333 * 30)
    for path, body in bodies.items():
        placed = UsdGeom.Xformable(stage.GetPrimAtPath(path)).ComputeLocalToWorldTransform
        start, end = placed(10), placed(stage.GetEndTimeCode())
        assert list(end.ExtractTranslation() * 0.01) == approx(body["position"], abs=1e-9)
        w, x, y, z = described[path]["pose"]["orientation"]
        corner = rotate((w, -x, -y, -z), start.TransformDir(Gf.Vec3d(1, 1, 1)))
        assert list(end.TransformDir(Gf.Vec3d(1, 1, 1))) == approx(
            rotate(body["orientation"], corner)
        )
        assert start.GetDeterminant() == approx(-12 if path.endswith("Child") else -2)


def test_a_table_and_a_plot_of_watched_ports(tmp_path):
    scene = write(tmp_path, ball("Ball", (0, 0, 0)))
    watched = ["--watch", "/Ball.position_z", "--watch", "/Ball.speed"]
    outputs = ["-o", tmp_path / "a.csv", "-o", tmp_path / "a.svg"]
    simstage("run", scene, "--seconds", 0.25, "--rate", 10, *watched, *outputs)
    heading, *rows = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert heading == ["time", "/Ball.position_z", "/Ball.speed"]
    for row, t in zip(rows, (0, 0.1, 0.2, 0.25), strict=True):
        assert [float(v) for v in row] == approx([t, -9.81 * t * t / 2, 9.81 * t])
    plot = ElementTree.parse(tmp_path / "a.svg")
    assert {"m", "m/s", "time (s)", "/Ball.speed"} <= {it.text for it in plot.iter()}
    curves = (it.get("points").split() for it in plot.iter() if it.get("points"))
    falling, rising = ([int(point.split(",")[1]) for point in curve] for curve in curves)
    assert falling == sorted(set(falling)) and rising == sorted(set(rising))[::-1]


def test_the_same_input_gives_the_same_bytes(tmp_path):
    for threads in (1, 2):
        simstage(
            "run", DEMO, "--seconds", 1.5, "--threads", threads, "-o", tmp_path / f"{threads}.csv"
        )
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "2.csv").read_bytes()


@pytest.mark.parametrize(
    ("port", "value"), [("displacement", 0.3), ("velocity", 0.3), ("force", 2)]
)
def test_setting_a_port_drives_a_joint(tmp_path, port, value):
    scene = write(tmp_path, ball("A", (0, 0, 0)), joint("Prismatic", "J", None, "A", []))
    result = report(
        "run", scene, "--seconds", 3, "--set", f"/J.{port}={value}", "--watch", f"/J.{port}"
    )
    assert result["ports"][f"/J.{port}"] == approx(value, rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--watch", "/World/Bal.speed"], "nearest is /World/Ball"),
        (["--watch", "/World/Motor.speed"], "it has angle"),
        (["--set", "/World/Ball.speed=1"], "only be read"),
        (["--set", "/World/Motor.angle"], "PORT=NUMBER"),
        (["-o", "good.csv", "-o", "motion.mp4"], "motion.mp4"),
        (["-o", "scene.usda"], "the input itself"),
        (["-o", "missing/motion.csv"], "cannot write"),
        (["--dt", "1e-30"], "a step must be"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, arguments, words):
    (tmp_path / "scene.usda").write_text(DEMO.read_text())
    assert words in simstage("run", "scene.usda", *arguments, status=2, cwd=tmp_path).stderr
    assert [it.read_text() for it in tmp_path.iterdir()] == [DEMO.read_text()]


def test_a_stage_with_no_body_says_so(tmp_path):
    assert rules(report("run", write(tmp_path, prim("Cube", "A")))) == ["world/nothing-moves"]
