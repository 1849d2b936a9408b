"""The shared cases, and other people's robots and examples."""

import math
import re

import pytest
from harness import SHARED, needs_shared, report, rules, shared_tool
from pytest import approx
from scenes import rotate

pytestmark = needs_shared
ROBOTS = SHARED / "corpus/robots"
ENTRIES = (ROBOTS / "entries.txt").read_text().split() if SHARED.is_dir() else []


def example(name, seconds=5):
    path = SHARED / f"corpus/openusd/physics/usdPhysics{name}.usda"
    result = report("run", path, "--seconds", seconds)
    return {path.split("/")[-1]: it for path, it in result["bodies"].items()}, result


def test_cases():
    assert shared_tool("run_cases.py", SHARED / "cases/physics") == "28 passed, 0 failed"
    assert shared_tool("run_cases.py", SHARED / "cases/motion") == "14 passed, 0 failed"


def in_other_units(source, target, metres, kilograms):
    """Writes a z-up SI stage again in other units, under a root that turns it y up."""
    Gf, Sdf, Usd = (pytest.importorskip(f"pxr.{name}") for name in ("Gf", "Sdf", "Usd"))
    stage = Usd.Stage.Open(Usd.Stage.Open(str(source)).Flatten())
    length, mass = 1 / metres, 1 / kilograms
    factors = {
        r"xformOp:translate|size|radius|height|points|physics:(localPos.|velocity|centerOfMass"
        r"|gravityMagnitude|m..Distance)|drive:linear:physics:target.*"
        r"|physxCollision:.*PatchRadius": length,
        r"physics:mass|drive:linear:physics:(stiffness|damping)": mass,
        r"physics:density": mass / length**3,
        r"physics:breakForce|drive:linear:physics:maxForce": mass * length,
        r"physics:diagonalInertia|drive:(angular|rot.):physics:(stiffness|damping|maxForce)": mass
        * length**2,
    }
    for prim in stage.TraverseAll():
        gains = prim.GetAttribute("drive:linear:physics:type")
        for attribute in prim.GetAuthoredAttributes():
            name = attribute.GetName()
            if gains and gains.Get() == "acceleration" and re.search("stiffness|damping", name):
                continue
            for factor in (v for key, v in factors.items() if re.fullmatch(key, name)):
                for time in attribute.GetTimeSamples() or [Usd.TimeCode.Default()]:
                    attribute.Set(attribute.Get(time) * factor, time)
    turn = Gf.Rotation(Gf.Vec3d(1, 0, 0), -90)
    world = stage.GetPrimAtPath("/World")
    for prim in stage.Traverse():
        for side in "01" if prim.GetTypeName().endswith("Joint") else "":
            if not prim.GetRelationship(f"physics:body{side}").GetTargets():
                prim.GetRelationship(f"physics:body{side}").SetTargets(["/World"])
        order = prim.GetAttribute("xformOpOrder")
        if prim == world or (order and "!resetXformStack!" in list(order.Get() or [])):
            ops = list(order.Get() or [])
            prim.CreateAttribute("xformOp:rotateX:up", Sdf.ValueTypeNames.Double).Set(-90)
            order.Set([*ops[:1], "xformOp:rotateX:up", *ops[1:]])
        pull = prim.GetAttribute("physics:gravityDirection")
        if pull and pull.HasAuthoredValue():
            pull.Set(Gf.Vec3f(turn.TransformDir(Gf.Vec3d(pull.Get()))))
    for key, value in {
        "upAxis": "Y",
        "metersPerUnit": metres,
        "kilogramsPerUnit": kilograms,
    }.items():
        stage.SetMetadata(key, value)
    stage.GetRootLayer().Export(str(target))


@pytest.mark.parametrize(
    "case",
    sorted([*SHARED.glob("cases/physics/*/*.usda"), *SHARED.glob("cases/motion/*.usda")]),
    ids=lambda p: p.stem,
)
def test_cases_in_other_units_and_axes(tmp_path, case):
    text = case.read_text()
    metres, kilograms = [(0.01, 0.001), (0.001, 1), (0.0254, 0.4536)][len(case.stem) % 3]
    in_other_units(case, tmp_path / "other.usda", metres, kilograms)
    result = report(
        "run", tmp_path / "other.usda", "--seconds", re.search(r"--seconds (\S+)", text)[1]
    )
    for body in result["bodies"].values():
        for key in ("position", "velocity", "angular_velocity"):
            x, y, z = body[key]
            body[key] = [x, -z, y]
        w, x, y, z = body["orientation"]
        body["orientation"] = [v / math.sqrt(2) for v in (w - x, x + w, y - z, z + y)]
    expected = re.findall(r"^# expect: (.*) = (\S+)(?: \+- (\S+))?$", text, re.MULTILINE)
    laws = re.findall(r"^# holds: (.*)$", text, re.MULTILINE)
    assert expected or laws
    for law in laws:
        assert eval(law, {"math": math, **result}), law
    for keys, wanted, tolerance in expected:
        value = result
        for key in keys.split():
            value = value[int(key)] if isinstance(value, list) else value[key]
        assert value == (
            approx(float(wanted), abs=float(tolerance)) if tolerance else wanted == "true"
        )


@pytest.mark.parametrize("entry", ENTRIES)
def test_robots_run_with_closed_joints_and_above_the_floor(tmp_path, entry):
    seconds = 0.5 if "multi" in entry else 5
    recording = tmp_path / "motion.usda"
    result = report("run", ROBOTS / entry, "--ground", "--seconds", seconds, "-o", recording)
    assert result["joints"] and all(it["gap"] < 1e-6 for it in result["joints"].values())
    floor = re.search(
        r'"SimulatedGround".*?translate = \(\S+, \S+, (\S+)\)', recording.read_text(), re.S
    )
    level = float(floor[1]) if floor else 0
    assert all(it["position"][2] >= level - 1e-6 for it in result["bodies"].values())


def test_the_robotiq_closes_and_its_mimic_joints_follow(tmp_path):
    # Its drive has no damping of its own, and its compliant mimics next to none, so they would
    # swing for long. Here the drive is damped, and the mimics are rigid.
    rigid = "".join(
        f'over "{path.split("/")[-1]}" {{\nfloat physxMimicJoint:rotX:naturalFrequency = 0\n}}\n'
        for path in report("inspect", ROBOTS / ENTRIES[0], "--physics")["couplings"]
    )
    path = tmp_path / "damped.usda"
    path.write_text(
        f'#usda 1.0\n(subLayers = [@{ROBOTS / ENTRIES[0]}@]; metersPerUnit = 1; upAxis = "Z")\n'
        'over "Robotiq_85" {\nover "joints" {\nover "gripper_joint" {\n'
        "float drive:angular:physics:damping = 10\n}\n" + rigid + "}\n}\n"
    )
    result = report(
        "run", path, "--seconds", 1, "--set", "/Robotiq_85/joints/gripper_joint.angle=0.7"
    )
    angles = {path: it["position"] for path, it in result["joints"].items()}
    couplings = report("inspect", path, "--physics")["couplings"]
    assert (
        angles["/Robotiq_85/joints/gripper_joint"] == approx(0.7, abs=0.01) and len(couplings) == 5
    )
    for it in couplings.values():
        follower, leader = (angles[path] for path in it["joints"])
        assert follower == approx(-it["gearing"] * leader, abs=math.radians(0.01))


def test_box_on_box():
    box = example("BoxOnBox")[0]["BoxActor"]
    assert box["position"][2] == approx(0.225, abs=1e-5) and math.hypot(*box["velocity"]) < 1e-6


def test_box_on_quad_stands_on_its_corner(tmp_path):
    # Nothing in the file takes energy away, so it swings on that corner until it is given damping.
    box = example("BoxOnQuad")[0]["BoxActor"]
    assert box["position"][2] + rotate(box["orientation"], [0.125] * 3)[2] == approx(0, abs=1e-4)
    damped = tmp_path / "damped.usda"
    original = SHARED / "corpus/openusd/physics/usdPhysicsBoxOnQuad.usda"
    damped.write_text(
        f'#usda 1.0\n(upAxis = "Z"; subLayers = [@{original}@])\n'
        'over "World" {\nover "BoxActor" {\nfloat physxRigidBody:angularDamping = 5\n}\n}'
    )
    box = report("run", damped, "--seconds", 10)["bodies"]["/World/BoxActor"]
    assert box["position"][2] == approx(0.125 * math.sqrt(3), abs=1e-4)


def test_the_driven_joint_turns_at_ten_degrees_a_second():
    box = example("Joints")[0]["DynamicBox"]
    assert box["angular_velocity"] == approx([0, 0, math.radians(10)], abs=1e-6)
    assert box["position"][2] == approx(10)


@pytest.mark.parametrize("name", ["GroupFiltering", "PairFiltering"])
def test_filtered_boxes_rest_inside_each_other(name):
    for box in example(name)[0].values():
        assert box["position"] == approx([0, 0, 0.225], abs=1e-5)


def test_the_misspelt_joint_is_reported_and_holds_nothing():
    result = example("DistanceJoint")[1]
    assert rules(result) == ["physics/unread-attribute"] and not result["joints"]
    assert "did you mean PhysicsDistanceJoint" in result["findings"][0]["message"]


def test_the_bouncy_sphere_rebounds_higher():
    bodies = example("SpheresWithMaterial", 1.3)[0]
    assert (
        bodies["BouncySphere"]["position"][2] > 0.9 > 0.3 > bodies["RegularSphere"]["position"][2]
    )
