"""`check` reports whatever `run` refuses at load, and passes what simstage writes."""

import random
import re

import pytest
from harness import PROJECT, SHARED, needs_shared, report, rules, simstage
from rule_fixtures import FIXTURES, write

OWN = sorted(
    file
    for folder in ("examples", "library", "tests")
    for file in PROJECT.glob(f"{folder}/**/*.usd*")
)
SHARED_SCENES = sorted(
    file for folder in ("cases", "inputs") for file in SHARED.glob(f"{folder}/**/*.usd*")
)
ROVER = 'def "R" (references = @lunco://vessels/rovers/rover.usda@) {{\n{}\n}}\n'
MOTOR = 'def "M" (references = @lunco://components/mobility/motor.usda@) {{\n{}\n}}\n'
TINY_HULL = """def Mesh "A" API(PhysicsCollisionAPI PhysicsMeshCollisionAPI) {
    point3f[] points = [(0, 0, 0), (1e-9, 0, 0), (0, 1e-9, 0), (0, 0, 1e-9)]
    int[] faceVertexCounts = [3, 3, 3, 3]
    int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
    uniform token physics:approximation = "convexHull"
}
"""


def errors(result):
    return {it["rule"] for it in result["findings"] if it["severity"] == "error"}


def refusals(file):
    """The errors of loading a scene, after requiring that `check` reports each."""
    refused = errors(report("run", file, "--seconds", 1e-9, "--trust", status=None))
    if refused:
        assert refused <= errors(report("check", file, "--standalone", status=1)), file
    return refused


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (
            "vehicle/refused",
            'def Xform "Car" API(PhysicsRigidBodyAPI) {\n'
            'def Cylinder "Wheel" API(PhysxVehicleWheelAPI) {}\n}\n',
        ),
        ("port/setting", 'def Xform "A" API(LunCoTorqueActuatorAPI) {}\n'),
        (
            "port/setting",
            'def Xform "A" API(LunCoForceActuatorAPI) {\n'
            "float3 lunco:forceActuator:direction = (0, 0, 1)\n"
            "double lunco:forceActuator:maxForce = 1\n}\n",
        ),
        ("wire/missing-port", 'def "A" {\nfloat outputs:x.connect = </W.outputs:y>\n}\n'),
        ("wire/missing-port", "MASSIVE\nfloat inputs:force_x.connect = </W/Gone.outputs:y>\n}\n"),
        ("program/port", 'def "A" {\nfloat outputs:x = inf\n}\n'),
        ("engine/failed", "MASSIVE\nfloat physics:mass = 1e-20\n}\n"),
        ("engine/failed", 'def Cone "A" API(PhysicsCollisionAPI) {\ndouble radius = 1e-16\n}\n'),
        ("engine/failed", TINY_HULL),
    ],
    ids=range(9),
)
def test_a_refusal_is_found_in_a_scene_with_no_program(tmp_path, rule, text):
    file = write(tmp_path, text, good=False)
    assert refusals(file) == {rule}
    found = [it for it in report("check", file, status=1)["findings"] if it["rule"] == rule]
    assert all(it["line"] > 3 for it in found)


def test_a_weightless_body_that_run_accepts_passes(tmp_path):
    joint = 'def PhysicsFixedJoint "J" {\nrel physics:body0 = </W/B>; rel physics:body1 = </W/A>\n}'
    file = write(tmp_path, f'BALL("B")\nMASSIVE\nfloat physics:mass = 1e-20\n}}\n{joint}\n', False)
    assert not refusals(file) and not errors(report("check", file))


def test_check_and_run_agree_on_the_scenes_and_fixtures_of_the_project(tmp_path):
    refused = [refusals(file) for file in OWN]
    for _, text in FIXTURES:
        refused.append(refusals(write(tmp_path, text, good=False)))
    assert len(OWN) > 10 and sum(map(bool, refused)) > 5


@needs_shared
def test_check_and_run_agree_on_the_shared_cases_and_inputs():
    assert len(SHARED_SCENES) > 100 and sum(bool(refusals(it)) for it in SHARED_SCENES) > 1


def test_check_and_run_agree_on_damaged_vessels(tmp_path):
    chance = random.Random(16)
    refused = 0
    for name in ("rovers/rover.usda", "landers/lander.usda"):
        flat = tmp_path / "flat.usda"
        simstage("convert", PROJECT / "library/vessels" / name, "--flatten", "-o", flat)
        text = flat.read_text()
        numbers = list(re.finditer(r"(?:phys|lunco:|puts:)\S* = \(?(-?[\d.]+)", text))
        for number in chance.choices(numbers, k=20):
            damage = chance.choice(["-1", "0", "1e-30", "1e30", "inf", "nan"])
            flat.write_text(text[: number.start(1)] + damage + text[number.end(1) :])
            refused += bool(refusals(flat))
    assert refused > 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROVER.format(MOTOR.format("")), "has no lunco:motor:drivenWheel"),
        (MOTOR.format("rel lunco:motor:drivenWheel = </W>"), "names none"),
        (
            ROVER.format("") + MOTOR.format("rel lunco:motor:drivenWheel = </W/R/Wheel_FL>"),
            "not inside the vehicle",
        ),
        (ROVER.format('def "G" API(LunCoGearboxAPI) {}'), "gearbox drives no wheel"),
        ('def Cylinder "A" API(PhysxVehicleWheelAPI) {}\n', "wheel carries nothing"),
        (ROVER.format('def "S" API(PhysxVehicleAckermannSteeringAPI) {}'), "turns no wheel"),
        ('def "A" API(LunCoPrismaticSuspensionAPI) {}\n', "suspension carries nothing"),
        ('def "A" API(LunCoJointDampingAPI) {}\n', "slows nothing"),
    ],
    ids=range(8),
)
def test_a_part_that_acts_on_nothing_fails_check_and_warns_in_a_run(tmp_path, text, cause):
    file = write(tmp_path, text, good=False)
    result = report("check", file, "--variants=selected", status=1)
    [finding] = [it for it in result["findings"] if it["severity"] == "error"]
    assert finding["rule"] == "vehicle/idle-part" and cause in finding["message"]
    assert "vehicle/idle-part" in rules(report("run", file, "--seconds", 0.001))


def test_a_file_that_is_only_a_part_passes():
    assert rules(report("check", PROJECT / "library/components/mobility")) == []


@pytest.mark.parametrize(
    "scenes", [OWN, pytest.param(SHARED_SCENES[::3], marks=needs_shared)], ids=["own", "shared"]
)
def test_the_recording_of_a_scene_that_passes_passes(tmp_path, scenes):
    recorded = 0
    for number, scene in enumerate(scenes):
        motion = tmp_path / f"{number}.{'usdc' if number % 2 else 'usda'}"
        if report("check", scene, "--variants=selected", status=None)["ok"]:
            simstage("run", scene, "--seconds", 0.002, "--ground", "-o", motion, status=None)
            recorded += motion.exists()
    result = report("check", tmp_path, "--variants=selected")
    assert result["files"] == recorded > 10


def test_what_is_made_from_a_recording_passes_and_a_fault_under_one_stays(tmp_path):
    motion = tmp_path / "motion.usda"
    simstage("run", PROJECT / "examples/demo.usda", "--seconds", 0.01, "-o", motion)
    simstage("run", motion, "--seconds", 0.01, "-o", tmp_path / "again.usdc")
    simstage("convert", motion, "--flatten", "-o", tmp_path / "flat.usdc")
    simstage("convert", motion, "-o", tmp_path / "packed.usdz")
    assert report("check", tmp_path)["files"] == 4

    scene = write(tmp_path, "MASSIVE\nMOVE(0, 0, 1)\nfloat xformOp:rotateX = 9\n}\n", good=False)
    simstage("run", scene, "--seconds", 0.01, "-o", tmp_path / "faulty.usda")
    [finding] = report("check", tmp_path / "faulty.usda", status=1)["findings"]
    assert finding["path"] == "/W/A.xformOp:rotateX"


def test_each_file_of_a_layout_a_pack_and_a_twin_passes_alone(tmp_path):
    for layout in ("isaac-robot", "isaac-prop"):
        (tmp_path / layout).mkdir()
        output = tmp_path / layout / "demo.usda"
        simstage("convert", PROJECT / "examples/demo.usda", "--layout", layout, "-o", output)
    cable = ("--preset=jumper_wire", "--count=1", "--length=0.05")
    simstage("generate", "cable", *cable, "-o", tmp_path / "pack")
    simstage("init", tmp_path / "twin")
    files = sorted(tmp_path.rglob("*.usd*"))
    assert len(files) > 12 and all(report("check", it)["files"] == 1 for it in files)


def test_a_recording_passes_far_from_the_library_of_its_scene(tmp_path):
    for folder in ("project/assets", "results"):
        (tmp_path / folder).mkdir(parents=True)
    write(tmp_path / "project/assets", 'BALL("A")\n', good=True)
    scene = write(tmp_path / "project", 'def "B" (references = @lunco://it.usda@) {}\n', good=True)
    simstage("run", scene, "--seconds", 0.01, "-o", tmp_path / "results/motion.usdc")
    assert rules(report("check", tmp_path / "results/motion.usdc")) == []
