"""The library's battery, panel and loads, against closed forms."""

import csv
import math
import random

import pytest
from harness import report, simstage
from program_scenes import command
from pytest import approx
from scenes import at, prim, slab, write
from vessels import DRAG, HEAD, MASS, RADIUS, SPRING, WHEELS, G, drive, each, rover, speed

WATTS_PER_AREA = 1361 * 0.28
FULL_SUN, AVIONICS = 0.9 * WATTS_PER_AREA, 120


def sun(elevation=90, bearing=0, *lines):
    """At a bearing of 0 it is behind the rover, so that the mast's shadow misses the panel."""
    return prim("DistantLight", "Sun", (), at((0, 0, 0), turn=(-elevation, bearing, 0)), *lines)


def over(name, **inputs):
    lines = "".join(f"float inputs:{key} = {value}\n" for key, value in inputs.items())
    return f'over "{name}"\n{{\n{lines}}}'


def solar(*lines, charge=0.8, capacity=2, area=0.9, **more):
    parts = (
        over("Battery", initial_charge=charge, capacity=capacity, **more),
        over("Panel", area=area),
    )
    return rover(*parts, *lines, height=0.5372, variants='string power = "solar"')


def output(result, name):
    return result["ports"][f"/V/Power.outputs:{name}"]


def stored(charge, capacity):
    """Joules, from empty: the open voltage rises from 24 to 29.4 V."""
    return 3600 * capacity * (24 * charge + 5.4 * charge**2 / 2)


def test_each_part_weighs_on_the_rover(tmp_path):
    heavy = 'over "Motor_FL"\n{\nfloat physics:mass = 7\n}'
    result = drive(tmp_path, 0.1, solar(heavy))
    assert result["bodies"]["/V"]["mass"] == approx(MASS + 2 + 3 + 7) and not result["findings"]

    options = [word for it in WHEELS for word in ("--watch", f"/V/Wheel_{it}.compression")]
    ports = drive(tmp_path, 3, solar(), options=options)["ports"]
    loads = {it: SPRING * ports[f"/V/Wheel_{it}.compression"] for it in WHEELS}
    moment = 0.6 * (loads["RL"] + loads["RR"] - loads["FL"] - loads["FR"])
    assert moment == approx(G * (2 * 0.45 + 3 * 0.2), rel=0.05)


@pytest.mark.parametrize("area", [0, 0.3])
def test_an_empty_battery_drives_nothing_unless_the_panel_has_power_to_spare(tmp_path, area):
    result = drive(tmp_path, 3, sun(), solar(charge=0, area=area), throttle=1)
    assert abs(result["bodies"]["/V"]["position"][2]) < 0.01
    assert output(result, "battery_power") == approx(0, abs=0.01)
    assert 0 <= output(result, "charge") + 1e-9 < 1e-4


def test_on_an_empty_battery_the_motors_get_what_the_panel_spares(tmp_path):
    light = "float physics:mass = 20"
    result = drive(tmp_path, 25, sun(), solar(light, charge=0, area=0.35), throttle=1)
    cost = 4 * (DRAG / 0.8 + 0.3 * DRAG**2)  # Watts at a spin of 1 rad/s.
    assert speed(result) == approx(
        RADIUS * math.sqrt((0.35 * WATTS_PER_AREA - AVIONICS) / cost), rel=0.01
    )


def test_a_battery_lasts_as_long_as_its_energy(tmp_path):
    lasts = stored(0.5, 0.02) / AVIONICS
    for share, power in [(0.98, -AVIONICS), (1.1, 0)]:
        result = drive(tmp_path, share * lasts, solar(charge=0.5, capacity=0.02))
        assert output(result, "battery_power") == approx(power, abs=0.1)


def test_a_full_battery_takes_no_more(tmp_path):
    result = drive(tmp_path, 2, sun(), solar(charge=0.999, capacity=0.1))
    assert output(result, "charge") == approx(1, abs=1e-6)
    assert output(result, "battery_power") == approx(0, abs=0.01)
    assert output(result, "shed_power") == approx(FULL_SUN - AVIONICS, rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_energy_balances_on_a_random_drive(tmp_path, seed):
    """What the wheels really get, and what the battery gains, is what the panel gave."""
    rng = random.Random(seed)
    charge, capacity, area = rng.choice([0, 0.02, 0.3]), 0.1, rng.uniform(0.4, 1.2)
    samples = ", ".join(f"{48 * i}: {rng.uniform(-1, 1)}" for i in range(6))
    throttle = f"float inputs:throttle.timeSamples = {{{samples}}}"
    names = [f"Wheel_{it}.{port}" for it in WHEELS for port in ("torque", "axle_speed")]
    options = [word for name in names for word in ("--watch", f"/V/{name}")]
    car = solar(throttle, charge=charge, capacity=capacity, area=area, resistance=0)
    result = drive(tmp_path, 10, sun(), car, options=[*options, "-o", tmp_path / "log.csv"])

    motors = 0.0
    for row in list(csv.reader((tmp_path / "log.csv").read_text().splitlines()))[2:]:
        for torque, spin in zip(map(float, row[1::2]), map(float, row[2::2]), strict=True):
            motors += (max(0, torque * spin) / 0.8 + 0.3 * torque**2) / 100
    gained = stored(output(result, "charge"), capacity) - stored(charge, capacity)
    assert motors + 10 * AVIONICS + gained == approx(10 * area * WATTS_PER_AREA, rel=0.03)


@pytest.mark.parametrize(
    ("lines", "charge", "words"),
    [
        (each("Motor", "bool inputs:derates_wheel = false"), 0, "nothing slows this motor"),
        ([over("Avionics", power=5000)], 0.5, "more power than the battery can give"),
        ([], 80, "from 0 to 1"),
    ],
)
def test_what_the_battery_cannot_do_is_refused(tmp_path, lines, charge, words):
    result = drive(tmp_path, 1, solar(*lines, charge=charge), throttle=1, status=1)
    assert words in result["findings"][0]["message"]


def roof(*lines, x=0, width=20):
    return prim("Cube", "Roof", (), "double size = 1", at((x, 5, 0), (width, 0.1, width)), *lines)


HIDDEN = 'token visibility = "invisible"'


@pytest.mark.parametrize(
    ("prims", "share"),
    [
        ([sun()], 1),
        ([sun(30)], 0.5),
        ([sun(), roof()], 0),
        ([sun(), roof(x=10)], 0.5),
        ([sun(), roof(HIDDEN)], 1),
        ([sun(), slab("Roof", (0, 5, 0), (20, 0.1, 20), HIDDEN)], 0),
        ([sun(30), roof(x=11)], 0.5),
        ([sun(90, 0, "float inputs:intensity = 0")], 0),
        ([sun(90, 0, HIDDEN)], 0),
        ([sun(-90)], 0),
    ],
)
def test_a_panel_gives_power_for_the_share_that_is_lit(tmp_path, prims, share):
    result = drive(tmp_path, 0.3, solar(), *prims)
    assert output(result, "solar_power") / FULL_SUN == approx(share, abs=0.015)


def test_the_mast_shades_a_strip_of_the_panel(tmp_path):
    result = drive(tmp_path, 0.3, solar(), sun(10, 180))
    lit = output(result, "solar_power") / FULL_SUN / math.sin(math.radians(10))
    assert lit == approx(1 - 0.06 / 0.95, abs=0.03)


@pytest.mark.parametrize(("elevation", "share"), [(5, math.cos(math.radians(5))), (-5, 0)])
def test_an_upright_panel_gives_nothing_once_the_sun_has_set(tmp_path, elevation, share):
    # It stands beyond the edge of the ground, so that nothing but the horizon hides the sun.
    upright = f'over "Panel"\n{{\n{at((0, 1, 300), turn=(90, 0, 0))}\nfloat physics:mass = 0\n}}'
    car = rover(upright, height=0.5372, variants='string power = "solar"')
    result = drive(tmp_path, 0.3, car, sun(elevation))
    assert output(result, "solar_power") / FULL_SUN == approx(share, abs=0.01)


def test_shade_follows_what_moves_comes_and_goes(tmp_path):
    gone = drive(tmp_path, 4, solar(), sun(), roof(width=4), throttle=1)
    assert output(gone, "solar_power") == approx(FULL_SUN, rel=0.01)

    lid = prim("Xform", "Lid", (), roof())
    write(tmp_path, lid, head=HEAD + '; defaultPrim = "Lid"', name="lid.usda")
    spawn = command("SpawnEntity", 0.2, entry_id="./lid.usda", position=[0, 5, 0])
    assert output(drive(tmp_path, 0.5, solar(), sun(), options=spawn), "solar_power") == 0

    delete = command("DeleteEntity", 0.2, target="/Roof")
    result = drive(tmp_path, 0.5, solar(), sun(), roof(), options=delete)
    assert output(result, "solar_power") == approx(FULL_SUN, rel=0.01)


def test_a_connected_input_of_a_member_is_read_and_not_set(tmp_path):
    scene = write(tmp_path, sun(30), solar(), slab("Floor", (0, -0.5, 0), (50, 1, 50)), head=HEAD)
    port = "/V/Panel.inputs:incidence"
    assert report("run", scene, "--seconds", 0.2, "--watch", port)["ports"][port] == approx(
        0.5, abs=0.01
    )
    assert "inside its network" in simstage("run", scene, "--set", f"{port}=0", status=2).stderr
