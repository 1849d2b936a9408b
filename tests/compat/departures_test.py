"""Each option of src/compat/departures.h: one scene, run without and with `--profile lunco`."""

import math
import re

from harness import PROJECT, report, rules
from program_scenes import command, only, printed, program, puck, states, wire
from provoking import assert_finding
from pytest import approx
from scenes import at, ball, box, gravity, joint, made_of, material, place, prim, run, slab, write
from vessels import GRIP, MASS, G, drive, each, rover, speed

LUNCO = ("--profile", "lunco")
EARTH = gravity(9.81)
FLOOR = slab("Floor", (0, 0, -0.5), (20, 20, 1))
DRIVE = ["PhysicsDriveAPI:angular"]

MODELS = """package Models
  connector Pin Real v; flow Real i; end Pin;
  model Part Pin p; equation p.i = 0; end Part;
  model Clock output Real y = time; end Clock;
  model Gain parameter Real k = 1; output Real y = k; end Gain;
end Models;
"""


def both(folder, seconds, *prims, options=(), statuses=(0, 0), runner=run, **more):
    """The results of the standard run, and of the run under the profile."""
    return [
        runner(folder, seconds, *prims, options=[*options, *profile], status=status, **more)
        for profile, status in zip([(), LUNCO], statuses, strict=True)
    ]


def model(folder, name, *lines):
    """A prim that runs the class of its own name."""
    (folder / "Models.mo").write_text(MODELS)
    chosen = f'uniform token info:sourceAsset:subIdentifier = "{name}"'
    return program(name, "@Models.mo@", chosen, *lines)


def network(*members):
    listed = ", ".join(f"</{member}>" for member in members)
    includes = f"rel collection:components:includes = [{listed}]"
    return prim("Scope", "Net", ["CollectionAPI:components"], includes)


def severity(result, rule):
    return only(result, rule)["severity"]


# ---- The list itself ----


def options_in_header():
    header = (PROJECT / "src/compat/departures.h").read_text()
    return re.findall(r"^ +bool (\w+);", header, re.M)


def test_every_option_has_a_test_of_its_name():
    options = options_in_header()
    assert options and [option for option in options if f"test_{option}" not in globals()] == []


def test_the_manual_lists_every_option():
    section = (PROJECT / "docs/programs.md").read_text().split("## The lunco profile")[1]
    assert re.findall(r"^\| `(\w+)` \|", section, re.M) == options_in_header()


# ---- Reading files ----


def test_loose_separators(tmp_path):
    unseparated = 'def Scope "A" { float x = 1 }\n'
    standard, lunco = both(tmp_path, 0.1, puck(), unseparated, statuses=(1, 0))
    (rule,) = rules(standard)
    assert (severity(standard, rule), severity(lunco, rule)) == ("error", "warning")


# ---- Reading the physics ----


def test_lunar_gravity(tmp_path):
    standard, lunco = both(tmp_path, 1, ball("A", (0, 0, 0)))
    assert standard["bodies"]["/A"]["velocity"] == approx([0, 0, -9.81])
    assert lunco["bodies"]["/A"]["velocity"] == approx([0, 0, -1.62])

    authored = run(tmp_path, 1, gravity(3), ball("A", (0, 0, 0)), options=LUNCO)
    assert authored["bodies"]["/A"]["velocity"] == approx([0, 0, -3])


def test_mass_needs_no_schema(tmp_path):
    schemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]
    standard, lunco = both(tmp_path, 0.1, prim("Sphere", "A", schemas, "float physics:mass = 3"))
    assert "PhysicsMassAPI is not applied" in standard["findings"][0]["message"]
    assert lunco["findings"] == []
    assert standard["bodies"]["/A"]["mass"] == lunco["bodies"]["/A"]["mass"] == 3


def test_bare_bodies_collide(tmp_path):
    lines = [at((0, 0, 0.1)), "double radius = 0.1", "float physics:mass = 1"]
    bare = prim("Sphere", "A", ["PhysicsRigidBodyAPI", "PhysicsMassAPI"], *lines)
    standard, lunco = both(tmp_path, 1, EARTH, FLOOR, bare)
    assert place(standard, "A")[2] == approx(0.1 - 9.81 / 2, abs=0.01)
    assert place(lunco, "A")[2] == approx(0.1, abs=1e-3)


def test_joints_never_collide(tmp_path):
    base = box("Base", (0, 0, -0.5), (1, 1, 1), "bool physics:kinematicEnabled = true")
    settings = 'uniform token physics:axis = "Z"; bool physics:collisionEnabled = true'
    slider = joint("Prismatic", "J", "Base", "A", [(0, 0, 0.6), (0, 0, 0)], settings)
    standard, lunco = both(tmp_path, 1, EARTH, base, ball("A", (0, 0, 0.1)), slider)
    assert place(standard, "A")[2] == approx(0.1, abs=1e-3)
    assert place(lunco, "A")[2] == approx(0.1 - 9.81 / 2, abs=0.01)


def test_unscaled_anchors(tmp_path):
    # The post is scaled by 2, so the standard anchor is at 2 x 1.5 m.
    post = box("Post", (0, 0, 0), (2, 2, 2), "bool physics:kinematicEnabled = true")
    hung = puck(position=(3, 0, 0))
    weld = joint("Fixed", "J", "Post", "Puck", [(1.5, 0, 0), (0, 0, 0)])
    standard, lunco = both(tmp_path, 2, post, hung, weld)
    assert place(standard, "Puck") == approx([3, 0, 0], abs=1e-3)
    assert place(lunco, "Puck") == approx([1.5, 0, 0], abs=1e-3)

    # Without localPos0, the joint is at the second body's origin.
    unanchored = run(
        tmp_path, 2, post, hung, joint("Fixed", "J", "Post", "Puck", []), options=LUNCO
    )
    assert place(unanchored, "Puck") == approx([3, 0, 0], abs=1e-3)


def test_gainless_drives_are_servos(tmp_path):
    target = "float drive:angular:physics:targetPosition = 30"
    hinge = joint("Revolute", "J", None, "Puck", [], target, schemas=DRIVE)
    standard, lunco = both(tmp_path, 3, puck(), hinge)
    assert standard["joints"]["/J"]["position"] == approx(0)
    assert lunco["joints"]["/J"]["position"] == approx(math.radians(30), abs=1e-4)


def test_gears_are_springs(tmp_path):
    # J0 is locked, and a torque winds J1 against the gear: torque = stiffness ratio² angle.
    # The gear has both the standard attributes and LunCoSim's.
    torque, ratio, stiffness = 0.4, 2, 5
    gear = [
        "rel physics:hinge0 = </J0>; rel physics:hinge1 = </J1>",
        f"float physics:gearRatio = {ratio}",
        "rel physxGearJoint:hinge0 = </J0>; rel physxGearJoint:hinge1 = </J1>",
        f"float physxGearJoint:gearRatio = {ratio}",
        f"float drive:angular:physics:stiffness = {stiffness}",
        "float drive:angular:physics:damping = 0.2",
    ]
    locked = "float physics:lowerLimit = 0; float physics:upperLimit = 0"
    prims = [
        puck(name="A"),
        puck(f"float inputs:torque_x = {torque}", name="B", position=(1, 0, 0)),
        joint("Revolute", "J0", None, "A", [(0, 0, 0)] * 2, locked),
        joint("Revolute", "J1", None, "B", [(1, 0, 0), (0, 0, 0)]),
        prim("PhysxPhysicsGearJoint", "Gear", DRIVE, *gear),
    ]
    standard, lunco = both(tmp_path, 2, *prims)
    assert standard["joints"]["/J1"]["position"] == approx(0, abs=1e-4)
    assert lunco["joints"]["/J1"]["position"] == approx(torque / stiffness / ratio**2, rel=1e-2)


# ---- Devices and vehicles ----


def test_angles_wrap(tmp_path):
    spinning = puck(f"vector3f physics:angularVelocity = ({math.degrees(4)}, 0, 0)")
    hinge = joint("Revolute", "J", None, "Puck", [])
    standard, lunco = both(tmp_path, 1, spinning, hinge, options=("--watch", "/J.angle"))
    assert standard["ports"]["/J.angle"] == approx(4, abs=1e-3)
    assert lunco["ports"]["/J.angle"] == approx(4 - 2 * math.pi, abs=1e-3)


def test_capped_suspensions(tmp_path):
    mass, spring = 4e5, 8e6
    stiff = f"float physxVehicleSuspension:springStrength = {spring}\n"
    stiff += "float physxVehicleSuspension:springDamperRate = 8e5"
    heavy = rover(f"float physics:mass = {mass}", *each("Wheel", stiff))
    watch = ("--watch", "/V/Wheel_FL.load")

    standard = drive(tmp_path, 3, heavy, options=watch)
    assert standard["ports"]["/V/Wheel_FL.load"] == approx(mass * G / 4, rel=1e-3)
    assert place(standard, "V")[1] == approx(0.55 - mass * G / 4 / spring, abs=1e-3)

    # The chassis is still sinking then.
    lunco = drive(tmp_path, 0.3, heavy, options=(*watch, *LUNCO))
    assert lunco["ports"]["/V/Wheel_FL.load"] == 1e5


def test_parked_tyres_creep(tmp_path):
    # The tyres slip at the speed at which they bear the weight along the slope: 4 K v = m g sin a.
    slope = 0.3
    pull = (0, -math.cos(slope), math.sin(slope))
    standard, lunco = both(tmp_path, 4, rover(height=0.54), runner=drive, pull=pull, brake=1)
    assert speed(standard) < 1e-4
    assert speed(lunco) == approx(MASS * G * math.sin(slope) / (4 * GRIP), rel=0.01)


def test_unchecked_ground(tmp_path):
    ice = slab("Ice", (0, 0, 0), (9, 0.02, 9), made_of("Slick"), schemas=["MaterialBindingAPI"])
    standard, lunco = both(tmp_path, 0.2, rover(), ice, material("Slick", 0.05, 0.05), runner=drive)
    assert only(standard, "physics/ground-friction")["path"] == "/Ice"
    assert "physics/ground-friction" not in rules(lunco)


def test_escape_ends_run(tmp_path):
    fast = puck("vector3f physics:velocity = (400, 0, 0)", position=(0, 0, 5))
    standard, lunco = both(tmp_path, 1, FLOOR, fast, statuses=(0, 1))
    assert (standard["time"], standard["fault"]) == (1, None)

    # The floor ends at 10 m, and the body is missed 100 m further on, within a tick.
    assert lunco["fault"] == "physics-body-escaped"
    assert lunco["time"] == approx(110 / 400, abs=1 / 60)
    assert_finding(lunco, "world/body-escaped", "left the scene", "scene.usda", "Sphere", "/Puck")


# ---- Programs ----


def test_code_selects_itself(tmp_path):
    unselected = prim("Scope", "P", ["LunCoProgramAPI"], "string info:sourceCode = 'print(7)'")
    standard, lunco = both(tmp_path, 0.1, unselected, statuses=(1, 0))
    assert "selects sourceAsset" in standard["findings"][0]["message"]
    assert (printed(standard), printed(lunco)) == ([], ["7"])


def test_slow_models(tmp_path):
    # A wire sees the clock as it was at the start of the model's last period.
    reader = program("Reader", "1", wire("y", "/Clock.outputs:y"))
    clock = model(tmp_path, "Clock", "double outputs:y")
    standard, lunco = both(tmp_path, 0.5, clock, reader, options=("--watch", "/Reader.y"))
    for result, period in (standard, 1 / 60), (lunco, 0.1):
        assert result["programs"][0]["period"] == approx(period)
        assert result["ports"]["/Reader.y"] == approx(0.5 - period)


def test_parameters_may_drift(tmp_path):
    gain = model(
        tmp_path, "Gain", "double inputs:k.timeSamples = {0: 2, 24: 5}", "double outputs:y"
    )
    standard, lunco = both(tmp_path, 1, gain, statuses=(1, 0))
    assert "it is a parameter" in only(standard, "program/port")["message"]
    assert states(standard) == {"/Gain": "faulted"}
    assert severity(lunco, "program/setting") == "warning"
    assert lunco["ports"]["/Gain.outputs:y"] == 2


def test_faulty_networks_are_skipped(tmp_path):
    part = model(tmp_path, "Part", "custom token connectors:p.connect = </Gone.connectors:p>")
    standard, lunco = both(tmp_path, 0.1, part, network("Part"), statuses=(1, 0))
    rule = "network/dangling-network-connector"
    assert (severity(standard, rule), standard["fault"]) == ("error", "program-fault")
    assert (severity(lunco, rule), lunco["fault"]) == ("warning", None)


def test_undeclared_python_outputs(tmp_path):
    (tmp_path / "pilot.py").write_text('outputs["y"] = 3\noutputs["spare"] = 4\n')
    pilot = program("Pilot", "@pilot.py@", "double outputs:y")
    standard, lunco = both(tmp_path, 0.1, pilot, options=["--trust"], statuses=(1, 0))
    assert "spare" in only(standard, "python/runtime")["message"]
    assert lunco["ports"]["/Pilot.outputs:y"] == 3


def test_member_aliases(tmp_path):
    gain = model(tmp_path, "Gain", "double inputs:k = 4", "double outputs:y")
    script = program("P", 'fn on_stop(me) { print(get(find("/Net"), "__member_Gain_y") == 4.0); }')
    standard, lunco = both(tmp_path, 0.2, gain, network("Gain"), script)
    assert (printed(standard), printed(lunco)) == (["false"], ["true"])


def test_trees_wait_for_autopilot(tmp_path):
    source = '<root BTCPP_format="4"><BehaviorTree ID="A"><AlwaysSuccess/></BehaviorTree></root>'
    vehicle = rover(program("Tree", source))
    engage = command("EngageAutopilot", 0.5, vessel="/V")
    results = both(tmp_path, 1, vehicle, runner=drive, options=engage)
    for result, start in zip(results, [0, 0.5], strict=True):
        times = [event["time"] for event in result["emitted"] if event["name"] == "TREE_COMPLETE"]
        assert times == approx([start], abs=1 / 60)


def test_tests_skip_stop_hooks(tmp_path):
    source = 'fn on_start(me) { emit("V", "PASS"); } fn on_stop(me) { throw "broken"; }'
    scene = write(tmp_path, program("Test", source))
    (standard,) = report("test", scene, status=1)["scenes"]
    (lunco,) = report("test", scene, *LUNCO)["scenes"]
    assert (standard["verdict"], lunco["verdict"]) == ("FAIL", "PASS")


def test_lunco_lint(tmp_path):
    script = program("P", 'for finding in query("LintReport").findings { print(finding.rule); }')
    spare = model(tmp_path, "Part", "custom token connectors:p")
    standard, lunco = both(tmp_path, 0.1, script, network(), spare)
    assert {"empty-component-network", "idle-part"} <= set(printed(standard))
    assert printed(lunco) == ["empty-component-network"]
