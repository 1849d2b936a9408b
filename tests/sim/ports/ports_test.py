"""Wires, and the built-in ports, against closed forms."""

import csv
import math
import random

import pytest
from harness import rules
from program_scenes import command, emitted, only, printed, program, puck, wire
from pytest import approx
from scenes import at, ball, box, gravity, joint, prim, rotate, run, slab

FLOOR = slab("Floor", (0, 0, -0.5), (20, 20, 1))
THRUSTER = "LunCoForceActuatorAPI"


def watch(*ports):
    return [word for port in ports for word in ("--watch", port)]


def values(folder, seconds, prims, *ports, options=(), **more):
    result = run(folder, seconds, *prims, options=[*watch(*ports), *options], **more)
    return [result["ports"][port] for port in ports]


@pytest.mark.parametrize("seed", range(3))
def test_every_source_is_read_before_any_target_is_written(tmp_path, seed):
    chance = random.Random(seed)
    nodes = []
    for _ in range(12):
        sources = chance.sample(range(12), chance.randint(1, 3))
        nodes.append((sources, chance.randint(-2, 2) / 4, chance.randint(-4, 4)))
    prims = [
        prim(
            "Scope",
            f"N{i}",
            (),
            f"float outputs:x = {i}",
            wire("x", *(f"/N{k}.outputs:x" for k in sources)).replace("inputs", "outputs"),
            f"double lunco:factor:x = {factor}; double lunco:offset:x = {offset}",
        )
        for i, (sources, factor, offset) in enumerate(nodes)
    ]
    state = [float(i) for i in range(12)]
    for _ in range(6):
        state = [sum(state[k] * factor + offset for k in ins) for ins, factor, offset in nodes]
    assert values(tmp_path, 0.1, prims, *(f"/N{i}.x" for i in range(12))) == approx(state)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (wire("force_x", "/Puck.outputs:positon_x"), "did you mean 'position_x'"),
        (wire("forse_x", "/Puck.outputs:position_x"), "did you mean 'force_x'"),
        (wire("force_x", "/Gone.outputs:y"), "no such prim"),
        (wire("force_x", "/Puck.radius"), "no inputs: or outputs: port"),
        (wire("speed", "/Puck.outputs:position_x"), "it has outputs:speed"),
        ("float outputs:speed.connect = </Puck.outputs:mass>", "no wire can end"),
    ],
)
def test_a_wire_to_nothing_is_an_error(tmp_path, line, words):
    assert words in only(run(tmp_path, 0.1, puck(line), status=1), "wire/missing-port")["message"]


def test_a_misspelt_constant_is_a_warning(tmp_path):
    assert rules(run(tmp_path, 0.1, puck("float inputs:forse_x = 1"))) == ["port/unused"]


def test_forces_in_the_world_and_in_the_body(tmp_path):
    floats = "bool physxRigidBody:disableGravity = true"
    pushes = "float inputs:force_z = 4; float inputs:force_local_x = 6"
    pushed = box("A", (0, 0, 0), (1, 1, 1), floats, pushes, mass=2, turn=(0, 0, 90))
    turned = box("B", (9, 0, 0), (1, 1, 1), floats, "float inputs:torque_y = 0.5", mass=3)
    ports = ["/A.velocity_x", "/A.velocity_y", "/A.velocity_z", "/A.acceleration_y", "/B.angvel_y"]
    assert values(tmp_path, 1, [pushed, turned], *ports) == approx([0, 3, 2, 3, 1], abs=1e-6)


def test_an_input_follows_its_time_samples(tmp_path):
    body = puck("float inputs:force_x.timeSamples = {0: 0, 24: 4}")
    assert values(tmp_path, 1, [body], "/Puck.velocity_x") == approx([59 / 60], abs=2e-3)


def test_a_force_that_is_not_finite_ends_the_run(tmp_path):
    grows = "float outputs:x = 1; float outputs:x.connect = </N.outputs:x>"
    node = prim("Scope", "N", (), grows, "double lunco:factor:x = 1e200")
    body = puck(wire("force_x", "/N.outputs:x"), "double lunco:factor:force_x = 0")
    result = run(tmp_path, 1, node, body, status=1)
    assert "force_x" in only(result, "port/value")["message"] and result["time"] < 0.1


def test_a_write_beats_a_wire_for_two_seconds_or_until_released(tmp_path):
    prims = [prim("Scope", "S", (), "float outputs:f = 0"), puck(wire("force_x", "/S.outputs:f"))]
    port = {"api_id": "/Puck", "name": "force_x"}
    write = command("SetPort", **port, value=2)
    for options, speed in [
        (write, 2),
        ((*write, *command("ReleasePort", 0.5, **port)), 0.5),
        (command("SetPort", **port, value=2, hold_secs=1), 1),
        (("--set", "/Puck.force_x=2"), 3),
    ]:
        assert values(tmp_path, 3, prims, "/Puck.velocity_x", options=options) == approx(
            [speed], abs=2e-3
        )


def test_mass_inertia_and_centre_can_change_in_flight(tmp_path):
    body = puck("float inputs:force_x = 4; float inputs:torque_z = 1")
    writes = [["mass", 8], ["inertia_zz", 0.016], ["com_z", 0.05]]
    options = command("SetPorts", 0.5, target="/Puck", writes=writes)
    ports = ["/Puck.velocity_x", "/Puck.angvel_z", "/Puck.mass", "/Puck.com_z"]
    wanted = [1 + 0.25, 0.5 / 0.008 + 0.5 / 0.016, 8, 0.05]
    assert values(tmp_path, 1, [body], *ports, options=options) == approx(wanted, rel=2e-3)


@pytest.mark.parametrize(("up", "order"), [("Z", "XYZ"), ("Y", "ZXY")])
def test_yaw_is_about_the_up_axis(tmp_path, up, order):
    turn = f"double3 xformOp:rotate{order} = (10, 20, 30);"
    turn += f'uniform token[] xformOpOrder = ["xformOp:rotate{order}"]'
    body = prim("Cube", "A", ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"], turn)
    angles = values(
        tmp_path, 0.01, [body], "/A.yaw", "/A.pitch", "/A.roll", head=f'upAxis = "{up}"'
    )
    assert [math.degrees(it) for it in angles] == approx(
        [30, 20, 10] if up == "Z" else [20, 10, 30]
    )


def test_a_kinematic_body_is_placed_and_lifts_its_load(tmp_path):
    lift = box("Lift", (0, 0, 0), (1, 1, 0.2), "bool physics:kinematicEnabled = true")
    source = (
        'fn on_tick(me) { set(find("/Lift"), "position_z", 0.3 * (elapsed_seconds() + dt())); }'
    )
    prims = [lift, ball("Load", (0, 0, 0.2), mass=3), program("P", source)]
    ports = ["/Lift.position_z", "/Load.velocity_z", "/Load.contact", "/Lift.contact_force"]
    assert values(tmp_path, 2, prims, *ports) == approx([0.6, 0.3, 1, 3 * 9.81], rel=1e-3)


def test_a_wire_drives_a_joint(tmp_path):
    hinge = joint("Revolute", "J", None, "Puck", [(0, 0, 0)] * 2, wire("angle", "/S.outputs:a"))
    prims = [prim("Scope", "S", (), "float outputs:a = 0.7"), puck(), hinge]
    assert values(tmp_path, 3, prims, "/J.angle", "/J.inputs:angle") == approx([0.7] * 2, abs=1e-4)


def thruster(name, position, direction, *lines, turn=(0, 0, 0)):
    aim = f"float3 lunco:forceActuator:direction = {direction}"
    most = "double lunco:forceActuator:maxForce = 2"
    return prim("Xform", name, [THRUSTER], at(position, turn=turn), aim, most, *lines)


def test_a_thruster_pushes_at_its_mount_and_within_its_limits(tmp_path):
    jets = [
        thruster("A", (0, 0.1, 0), (0, 0, 1), "float inputs:force_command = 9", turn=(0, 90, 0)),
        thruster("B", (0, 0, 0), (0, 1, 0), "float inputs:force_command = -9"),
    ]
    found = values(tmp_path, 0.01, [puck(*jets)], "/Puck.velocity_x", "/Puck.angvel_z")
    assert found == approx([0.01, -0.01 * 0.2 / 0.008], rel=1e-3)


def test_an_allocator_shares_a_torque_among_thrusters(tmp_path):
    places = {"a": (1, -1), "b": (-1, 1), "c": (1, 1), "d": (-1, -1)}
    jets = [
        thruster(it, (0, y, 0), (x, 0, 0), f'string lunco:forceActuator:commandOutput = "{it}"')
        for it, (y, x) in places.items()
    ]
    members = (
        f"rel collection:components:includes = [{', '.join(f'</Puck/{it}>' for it in places)}]"
    )
    scope = prim(
        "Scope", "Share", ["CollectionAPI:components"], members, "float inputs:desired_torque_z = 3"
    )
    found = values(tmp_path, 0.1, [puck(*jets), scope], *(f"/Share.{it}" for it in places))
    assert found == approx([0.75, 0.75, 0, 0], abs=1e-6)


@pytest.mark.parametrize(("reach", "hit"), [(10, 1), (2, 0)])
def test_a_ray_skips_its_own_body_and_its_beam_has_its_length(tmp_path, reach, hit):
    driver = 'uniform token info:implementationSource = "id"; uniform token info:id = "range_beam"'
    ray = prim(
        "Xform",
        "Ray",
        ["LunCoRaycastAPI"],
        at((0, 0, 0), turn=(60, 0, 0)),
        f'token lunco:raycast:axis = "-Z"; float lunco:raycast:maxDistance = {reach}',
        prim("Scope", "Beam", ["LunCoProgramAPI"], driver),
    )
    names = ["ray_distance", "ray_hit_valid", "ray_hit_position_y", "ray_hit_normal_z"]
    ports = [*(f"/Puck/Ray.{it}" for it in names), "/Puck/Ray/Beam.length"]
    found = values(tmp_path, 0.1, [FLOOR, puck(ray, position=(0, 0, 2))], *ports)
    assert found == approx([4, 1, 2 * math.sqrt(3), 1, 4] if hit else [0, 0, 0, 0, 2])


def test_a_probe_sees_gravity_and_the_sun(tmp_path):
    probe = prim("Xform", "Probe", ["LunCoEnvironmentProbeAPI"], at((0, 0, 0), turn=(0, 0, 90)))
    sun = prim("DistantLight", "Sun", (), at((0, 0, 0), turn=(0, 30, 0)))
    ports = [f"/Probe.{it}" for it in ("gravity_accel", "gravity_z", "sun_mount_y", "sun_mount_z")]
    prims = [gravity(1.5), probe, sun, puck()]
    assert values(tmp_path, 0.1, prims, *ports) == approx([1.5, -1.5, -0.5, math.sqrt(0.75)])
    overhead = command("SetEnvironmentLight", sun_pitch=-math.pi / 2)
    assert values(tmp_path, 0.1, prims, *ports[2:], options=overhead) == approx([0, 1], abs=1e-9)


def test_an_event_prim_fires_on_each_rising_edge(tmp_path):
    source = program("S", 'fn on_tick(me) { output("x", sim_tick() / 10 % 2); }', "float outputs:x")
    event = prim(
        "LunCoEvent", "E", (), wire("trigger", "/S.outputs:x"), 'token lunco:event:name = "up"'
    )
    assert emitted(run(tmp_path, 1, source, event)) == [("up", 1)] * 3


def test_a_script_hears_a_body_pass_through_a_zone(tmp_path):
    zone = slab("Zone", (0, 0, -2), (1, 1, 1), 'string lunco:triggerZone = "gate"')
    source = """fn on_start(me) { subscribe("exit:gate"); subscribe_prefix("enter:"); }
                fn on_event(me, evt) { print(`${evt.name} ${name(evt.value)}`); }"""
    result = run(tmp_path, 1, zone, ball("Ball", (0, 0, 0)), program("P", source))
    assert printed(result) == ["enter:gate /Ball", "exit:gate /Ball"]
    assert result["printed"][0]["time"] == approx(math.sqrt(2 * 1.4 / 9.81), abs=0.02)


def test_a_programs_outputs_are_recorded_from_its_start(tmp_path):
    source = program("S", 'fn on_tick(me) { output("x", 5 + sim_tick()); }', "float outputs:x")
    run(tmp_path, 1, source, options=("-o", tmp_path / "out.csv", "--rate", 2))
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert rows == [["time", "/S.outputs:x"], ["0", "5"], ["0.5", "34"], ["1", "64"]]


def test_a_script_sees_poses_in_metres(tmp_path):
    child = prim("Xform", "Tip", (), at((100, 0, 0)))
    body = box(
        "A", (0, 0, 200), (1, 1, 1), "bool physics:kinematicEnabled = true", child, turn=(0, 0, 90)
    )
    source = """let tip = find("/A/Tip");
        emit("pose", [world_pos(tip), world_rotation(tip), world_forward(tip)]);"""
    result = run(tmp_path, 0.1, body, program("P", source), head='upAxis = "Z"')
    position, (x, y, z, w), forward = emitted(result)[0][1]
    assert position == approx([0, 1, 2]) and forward == approx([0, 1, 0])
    assert approx(forward) == rotate((w, x, y, z), (1, 0, 0))


def test_a_body_with_no_collider_has_the_contacts_of_the_bodies_inside_it(tmp_path):
    weld = joint("Fixed", "Weld", "Leg", "Leg/Foot", [(0, 0, 0.1), (0, 0, 0)])
    mass = "float physics:mass = 2; point3f physics:centerOfMass = (0, 0, 0.1)"
    leg = prim(
        "Xform", "Leg", ["PhysicsRigidBodyAPI", "PhysicsMassAPI"], mass, ball("Foot", (0, 0, 0.1))
    )
    assert values(tmp_path, 0.5, [FLOOR, leg, weld], "/Leg.contact_force") == approx([3 * 9.81])
