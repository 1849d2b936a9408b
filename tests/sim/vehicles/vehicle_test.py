"""Wheeled vehicles and the library's vessels, against closed forms."""

import csv
import math

import pytest
from harness import PROJECT, report
from program_scenes import command, emitted, only, program
from pytest import approx
from scenes import box, gravity, joint, write
from vessels import (
    DRAG,
    FREE,
    GRIP,
    HEAD,
    MASS,
    RADIUS,
    SPRING,
    STALL,
    WHEELS,
    G,
    drive,
    each,
    rover,
    speed,
    vessel,
)


def test_ride_height(tmp_path):
    result = drive(tmp_path, 3, rover(), options=("--watch", "/V/Wheel_FL.load"))
    assert result["bodies"]["/V"]["position"][1] == approx(0.55 - MASS * G / 4 / SPRING, abs=1e-6)
    assert result["ports"]["/V/Wheel_FL.load"] == approx(MASS * G / 4) and not result["findings"]


@pytest.mark.parametrize("jointed", [False, True])
def test_top_speed(tmp_path, jointed):
    result = drive(tmp_path, 6, rover(jointed=jointed), throttle=0.8)
    spin = 0.8 * STALL / (STALL / FREE + DRAG)
    assert result["bodies"]["/V"]["velocity"] == approx([0, 0, -spin * RADIUS], abs=5e-3)


@pytest.mark.parametrize("jointed", [False, True])
def test_stopping_distance_with_locked_wheels(tmp_path, jointed):
    moving = rover(
        "vector3f physics:velocity = (0, 0, -4)",
        jointed=jointed,
        height=0.55 - 0.0125 * (not jointed),
    )
    speed_at_start = 4 * (180 / 200 if jointed else 1)
    result = drive(tmp_path, 4, moving, brake=1)
    assert -result["bodies"]["/V"]["position"][2] == approx(
        speed_at_start**2 / (2 * 0.8 * G), rel=0.02
    )
    assert speed(result) < 1e-3


@pytest.mark.parametrize("jointed", [False, True])
def test_turning_radius(tmp_path, jointed):
    # The rear wheels alone are driven, and gently, so that nothing scrubs.
    weak = [
        'over "Motor_FL"\n{\nfloat lunco:motor:stallTorque = 0\n}',
        'over "Motor_FR"\n{\nfloat lunco:motor:stallTorque = 0\n}',
    ]
    weak += [f'over "Motor_R{side}"\n{{\nfloat lunco:motor:stallTorque = 2\n}}' for side in "LR"]
    car = rover(*weak, jointed=jointed, variants='string steering = "ackermann"')
    body = drive(tmp_path, 12, car, throttle=0.15, steer=0.6)["bodies"]["/V"]
    radius = math.hypot(*body["velocity"]) / -body["angular_velocity"][1]
    assert radius == approx(math.hypot(1.2 / math.tan(0.3), 0.6), rel=0.03)


def test_a_skid_rover_turns_right_on_the_spot(tmp_path):
    body = drive(tmp_path, 3, rover(), steer=1)["bodies"]["/V"]
    assert body["angular_velocity"][1] < -0.5 and math.hypot(*body["position"][::2]) < 0.01


@pytest.mark.parametrize(("share", "climbs"), [(0.95, True), (1.05, False)])
@pytest.mark.parametrize(("tyre", "torque"), [("worn", 400), ("cleated", 10)])
def test_the_steepest_slope(tmp_path, share, climbs, tyre, torque):
    limit = math.atan(0.4) if tyre == "worn" else math.asin(4 * torque / RADIUS / (MASS * G))
    parts = each("Wheel", "", f'variants = {{string tire = "{tyre}"}}') + each(
        "Motor", f"float lunco:motor:stallTorque = {torque}"
    )
    pull = (0, -math.cos(share * limit), math.sin(share * limit))
    result = drive(tmp_path, 8, rover(*parts, height=0.54), pull=pull, throttle=1)
    assert (result["bodies"]["/V"]["velocity"][2] < 0) == climbs


@pytest.mark.parametrize("jointed", [False, True])
@pytest.mark.parametrize(("along", "across", "brake"), [(0.3, 0, 1), (0.2, 0.2, 1), (0, 0.3, 0)])
def test_a_parked_rover_does_not_creep_down_a_slope(tmp_path, jointed, along, across, brake):
    parked = rover(jointed=jointed, height=0.545)
    result = drive(tmp_path, 4, parked, pull=(across, -1, along), brake=brake)
    assert speed(result) < 1e-3 and math.hypot(*result["bodies"]["/V"]["position"][::2]) < 0.03


def test_the_motors_work_is_the_energy_gained_and_lost(tmp_path):
    names = ["Motor_{}.torque", "Motor_{}.axle_speed", "Wheel_{}.slip"]
    ports = [
        word for it in WHEELS for name in names for word in ("--watch", "/V/" + name.format(it))
    ]
    options = (*ports, "-o", tmp_path / "log.csv", "--rate", 510)
    result = drive(tmp_path, 4, rover(height=0.5375), options=options, throttle=0.4)
    rows = [
        [float(it) for it in row]
        for row in list(csv.reader((tmp_path / "log.csv").read_text().splitlines()))[1:]
    ]
    work = lost = 0.0
    for row in rows[1:]:
        for torque, spin, slip in zip(row[1::3], row[2::3], row[3::3], strict=True):
            work += torque * spin / 510
            lost += (DRAG * spin**2 + GRIP * slip**2) / 510
    gained = MASS * speed(result) ** 2 / 2 + sum(
        (0.2 + 0.3) * spin**2 / 2 for spin in rows[-1][2::3]
    )
    assert work == approx(gained + lost, rel=0.01)


def test_a_faulty_wheel_refuses_the_vehicle_and_names_every_fault(tmp_path):
    faults = "float physxVehicleWheel:radius = 0; float physxVehicleTire:restLoad = None\n"
    faults += "float physxVehicleSuspension:springStrength = -1\n"
    faults += "double3 lunco:wheel:steerAxis = (0, 0, 0)"
    result = drive(tmp_path, 1, rover(f'over "Wheel_RL"\n{{\n{faults}\n}}'), status=1, throttle=1)
    finding = only(result, "vehicle/refused")
    assert finding["path"] == "/V/Wheel_RL" and abs(result["bodies"]["/V"]["position"][2]) < 1e-3
    assert all(
        word in finding["message"] for word in ["radius", "restLoad", "springStrength", "steerAxis"]
    )


def test_check_reads_wheels_as_a_run_does(tmp_path):
    # LunCoSim's ray wheels have PhysicsRigidBodyAPI, and are no bodies all the same.
    rigid = each("Wheel", "", 'prepend apiSchemas = ["PhysicsRigidBodyAPI"]')
    lacking = 'over "Motor_FL"\n{\nfloat lunco:motor:noLoadSpeed = None\n}'
    result = report("check", write(tmp_path, rover(*rigid, lacking), head=HEAD), status=1)
    assert "noLoadSpeed is missing" in only(result, "vehicle/refused")["message"]
    assert not [it for it in result["findings"] if "Wheel" in it["path"]]


def test_an_unknown_kernel_drives_nothing(tmp_path):
    result = drive(
        tmp_path, 1, rover('string lunco:driveKernel = "crab"', height=0.5375), throttle=1
    )
    assert "crab" in only(result, "vehicle/kernel")["message"] and speed(result) < 1e-3


@pytest.mark.parametrize("steering", ["skid", "ackermann"])
def test_a_tree_drives_to_its_targets(tmp_path, steering):
    legs = '<drive_to target="/Goal" radius="1"/><drive_to target="-6;0;4" radius="1"/>'
    mission = program(
        "Mission", f"<root><BehaviorTree><Sequence>{legs}</Sequence></BehaviorTree></root>"
    )
    goal = vessel("markers/waypoint", name="Goal", height=0, place=(6, -6))
    result = drive(tmp_path, 40, rover(mission, variants=f'string steering = "{steering}"'), goal)
    assert emitted(result) == [("waypoint.reached", "/Goal"), ("TREE_COMPLETE", None)]
    assert speed(result) < 1e-3
    assert math.dist(result["bodies"]["/V"]["position"][::2], (-6, 4)) < 1
    assert {(it["kind"], it["path"]) for it in result["events"]} >= {("enter", "/Goal/Trigger")}


def test_the_autopilot_visits_waypoints_until_it_is_disengaged(tmp_path):
    options = [
        word
        for z in (-5, -10, -90)
        for word in command("AddRuntimeWaypoint", target="/V", position=[0, 0, z])
    ]
    options += [
        *command("EngageAutopilot", vessel="/V"),
        *command("DisengageAutopilot", 9, vessel="/V"),
    ]
    result = drive(tmp_path, 12, rover(), options=options)
    assert emitted(result) == [("waypoint.reached", 0), ("waypoint.reached", 1)]
    assert speed(result) < 1e-3 and not result["control"]


def test_the_lander_touches_down_gently(tmp_path):
    options = ("--watch", "/V.velocity_y", "-o", tmp_path / "log.csv")
    result = drive(tmp_path, 16, vessel("landers/lander", height=12), options=options)
    rates = [
        float(line.split(",")[1]) for line in (tmp_path / "log.csv").read_text().splitlines()[1:]
    ]
    assert emitted(result) == [("touchdown", None)] and not result["findings"]
    assert rates[round(100 * result["emitted"][0]["time"]) - 4] == approx(-0.55, abs=0.05)
    assert result["bodies"]["/V"]["position"][1] == approx(1.2, abs=1e-3)


def test_the_lander_lands_at_a_slow_tick_rate(tmp_path):
    options = ("--watch", "/V.velocity_y", "-o", tmp_path / "log.csv", "--tick-hz", 2)
    result = drive(tmp_path, 16, vessel("landers/lander", height=12), options=options)
    rows = (tmp_path / "log.csv").read_text().splitlines()[1:]
    rates = [float(row.split(",")[1]) for row in rows]
    assert emitted(result) == [("touchdown", None)] and max(rates) < 0.5
    assert [it for it in rates if it < -0.1][-1] > -1


def test_a_strut_is_crushed_by_the_energy_beyond_its_yield(tmp_path):
    settings = {"stiffness": 1e6, "damping": 0, "yieldForce": 1000}
    lines = [
        f"float lunco:prismaticSuspension:{name} = {value}" for name, value in settings.items()
    ]
    strut = joint(
        "Prismatic",
        "J",
        None,
        "A",
        [(0, 0, 0)] * 2,
        *lines,
        schemas=["LunCoPrismaticSuspensionAPI"],
    )
    load = box("A", (0, 0, 0), (1, 1, 1), "vector3f physics:velocity = (-2, 0, 0)", mass=100)
    result = report("run", write(tmp_path, gravity(0), load, strut), "--seconds", 2, "--dt", 2e-4)
    assert result["joints"]["/J"]["position"] == approx(-100 * 2**2 / 2 / 1000, rel=0.03)


def test_the_battery_pays_for_the_motors_work(tmp_path):
    car = rover(height=0.5375, variants='string power = "solar"')
    result = drive(tmp_path, 14, car, options=("--watch", "/V/Power.battery_power"), throttle=1)
    spin = STALL / (STALL / FREE + DRAG)
    each_motor = DRAG * spin**2 / 0.8 + 0.3 * (DRAG * spin) ** 2
    assert result["ports"]["/V/Power.battery_power"] == approx(-120 - 4 * each_motor, rel=1e-3)


def test_the_showcase_completes_its_mission():
    scene = report("test", PROJECT / "examples/showcase/showcase.usda")["scenes"][0]
    assert scene["output"].count("Surveyed") == 3 and "The lander is down" in scene["output"]
