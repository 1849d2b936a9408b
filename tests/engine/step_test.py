"""A step that is too long for the scene is shortened, and a sound one is kept."""

import math
import random

import pytest
from harness import rules
from program_scenes import command, only, program
from pytest import approx
from scenes import SI, ball, box, gravity, joint, place, run, slab, write
from serving import Served
from vessels import GROUND, HEAD, MASS, SPRING, G, drive, each, rover, speed

FLOOR = slab("Floor", (0, 0, -0.5), (40, 40, 1))
RIDE_HEIGHT = 0.55 - MASS * G / 4 / SPRING


@pytest.mark.parametrize(("step", "rate"), [(0.02, 50), (0.1, 10), (1, 1), (10, 0.001)])
def test_a_parked_rover_stands_on_its_wheels_at_any_step(tmp_path, step, rate):
    result = drive(tmp_path, 3, rover(), options=("--dt", step, "--tick-hz", rate))
    assert result["bodies"]["/V"]["position"][1] == approx(RIDE_HEIGHT, abs=1e-5)
    assert result["step"] == approx(0.001) and only(result, "world/step-shortened")["path"] == "/V"


def test_a_sound_step_is_kept(tmp_path):
    result = drive(tmp_path, 3, rover(), options=("--dt", 0.002, "--tick-hz", 50), throttle=1)
    assert result["step"] == approx(0.002) and not result["findings"]


def test_a_scene_with_no_body_keeps_any_step(tmp_path):
    options = ("--dt", 10, "--tick-hz", 0.1)
    assert run(tmp_path, 100, program("P", "fn on_tick(me) {}"), options=options)["step"] == 10


def test_the_default_step_follows_a_stiff_suspension(tmp_path):
    stiff = "float physxVehicleSuspension:springStrength = 2e8\n"
    stiff += "float physxVehicleSuspension:springDamperRate = 1e5"
    result = drive(tmp_path, 0.5, rover(*each("Wheel", stiff)))
    assert result["bodies"]["/V"]["position"][1] == approx(0.55 - MASS * G / 4 / 2e8, abs=1e-7)
    assert speed(result) < 1e-4


def test_a_long_step_lands_a_fast_body(tmp_path):
    result = run(tmp_path, 3, ball("A", (0, 0, 20)), FLOOR, options=("--dt", 0.005))
    assert result["step"] == approx(0.005) and place(result, "A")[2] == approx(0.1, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_a_spring_swings_rightly_at_any_step(tmp_path, seed):
    rng = random.Random(seed)
    step, rate, mass = 10 ** rng.uniform(-3, 0), rng.uniform(2, 40), 10 ** rng.uniform(-1, 2)
    lines = [f"float drive:linear:physics:stiffness = {mass * rate**2}"]
    lines += ["float drive:linear:physics:targetPosition = 0.01"]
    spring = joint(
        "Prismatic", "J", None, "A", [(0, 0, 0)] * 2, *lines, schemas=["PhysicsDriveAPI:linear"]
    )
    load = box("A", (0, 0, 0), (1, 1, 1), mass=mass)
    result = run(tmp_path, 1, gravity(0), load, spring, options=("--dt", step))
    assert result["joints"]["/J"]["position"] == approx(0.01 * (1 - math.cos(rate)), abs=4e-4)


def test_a_spawn_shortens_the_step(tmp_path):
    spawn = command(
        "SpawnEntity", 2, entry_id="lunco://vessels/rovers/rover.usda", position=[0, 0, 0]
    )
    result = drive(tmp_path, 5, options=("--dt", 1, *spawn))
    (body,) = result["bodies"].values()
    assert body["position"][1] == approx(RIDE_HEIGHT, abs=1e-5) and result["time"] == 5
    assert rules(result).count("world/step-shortened") == 1


def test_a_small_body_that_is_spawned_gets_the_step_that_it_needs(tmp_path):
    grain = ball("Grain", (0, 0, 0), radius=1e-4, mass=1e-8)
    write(tmp_path, grain, head=SI + '; defaultPrim = "Grain"', name="grain.usda")
    spawn = command("SpawnEntity", 0.1, entry_id="./grain.usda", position=[1, 0, 0.01])
    result = run(tmp_path, 0.2, ball("A", (0, 0, 0.1)), FLOOR, options=spawn)
    assert result["step"] == approx(5e-4)


def test_an_edit_that_stiffens_a_served_scene_shortens_the_step(tmp_path):
    scene = write(tmp_path, gravity(G), GROUND, rover(height=RIDE_HEIGHT), head=HEAD)
    with Served(scene, "--dt", "0.002") as server:
        server("Step", ticks=6)
        for wheel in ("FL", "FR", "RL", "RR"):
            server.set(f"/V/Wheel_{wheel}", "physxVehicleSuspension:springDamperRate", 2e5)
        server.set("/V", "physics:mass", 200)
        server("Step", ticks=30)
        # The damper gives at most the spring's force, and so holds the body all but still.
        assert server.read("/V", "speed") < 1e-3
        assert "world/step-shortened" in server.rules()
