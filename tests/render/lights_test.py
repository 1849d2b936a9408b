"""Lights and shadows against closed forms. A matte surface shows albedo * irradiance / pi."""

import math

import numpy as np
import pytest
from pictures import DOME, WHITE, bound, draw, glowing, matte, square
from pytest import approx
from shapes import moved, prim

FLOOR = square(bound(), half=2, name="Floor"), matte(WHITE)
MANY = {"--samples": 32}


def sun(*lines, tilt=0):
    turn = f'float xformOp:rotateY = {tilt}\ntoken[] xformOpOrder = ["xformOp:rotateY"]'
    return prim("DistantLight", "Sun", turn, *lines)


def lamp(kind, intensity, *lines, name="Lamp"):
    return prim(
        f"{kind}Light", name, f"float inputs:intensity = {intensity}", moved(0, 0, 4), *lines
    )


def rectangle_share(x, y):
    """The form factor to a parallel rectangle of these half sizes, centred at a distance of one."""
    a, b = x / math.hypot(1, x), y / math.hypot(1, y)
    return 2 / math.pi * (a * math.atan(y / math.hypot(1, x)) + b * math.atan(x / math.hypot(1, y)))


NORMALISED = "bool inputs:normalize = true"
POINT = "float inputs:radius = 0.01"


@pytest.mark.parametrize(
    "light, expected",
    [
        (sun("float inputs:intensity = 2", NORMALISED, tilt=60), 1 / math.pi),
        (sun("float inputs:intensity = 20000"), 20000 * math.sin(math.radians(0.265)) ** 2),
        (prim("DomeLight", "Sky", "float inputs:exposure = -1"), 0.5),
        (prim("DomeLight", "Sky", "float intensity = 0.4"), 0.4),
        (lamp("Sphere", 2, "float inputs:radius = 2"), 0.5),
        (lamp("Sphere", 100, POINT, NORMALISED), 100 / (4 * math.pi * 16)),
        (lamp("Disk", 1, "float inputs:radius = 3"), 9 / 25),
        (
            lamp("Rect", 1, "float inputs:width = 8\nfloat inputs:height = 4"),
            rectangle_share(1, 0.5),
        ),
        (
            lamp("Cylinder", 2000, "float inputs:radius = 0.02\nfloat inputs:length = 0.2"),
            1 / math.pi,
        ),
        (
            "\n".join(
                lamp("Sphere", 0.05, "float inputs:radius = 2", name=f"L{i}") for i in range(40)
            ),
            0.5,
        ),
    ],
    ids=range(10),
)
def test_irradiance(tmp_path, light, expected):
    assert draw(tmp_path, *FLOOR, light, options=MANY).at(0, 0) == approx([expected] * 3, rel=0.03)


def test_a_cone_bounds_a_spot(tmp_path):
    spot = lamp(
        "Sphere",
        100,
        POINT,
        NORMALISED,
        f"float inputs:shaping:cone:angle = {math.degrees(math.atan(0.25))}",
    )
    picture = draw(tmp_path, *FLOOR, spot)
    assert (picture.pixels[..., 0] > 0.22).sum() / 16**2 == approx(math.pi, rel=0.03)


def test_colour_temperature_is_white_at_6500_and_warm_below(tmp_path):
    def colour(kelvin):
        heat = (
            f"bool inputs:enableColorTemperature = true\nfloat inputs:colorTemperature = {kelvin}"
        )
        return draw(
            tmp_path, *FLOOR, prim("DomeLight", "Sky", "float inputs:intensity = 0.5", heat)
        ).at(0, 0)

    assert colour(6500) == approx([0.5] * 3, abs=0.01)
    assert np.all(np.diff(colour(3000)) < -0.1)


@pytest.mark.parametrize("runs", [False, True])
def test_a_domes_image_lights_from_where_it_is_bright(tmp_path, runs):
    row = np.zeros((64, 4), dtype=np.uint8)
    row[16:48] = (128, 64, 0, 128)  # The half around +z, at (0.5, 0.25, 0).
    packed = b"".join(bytes([128 + 16, 0, 32, *row[16:48, i], 128 + 16, 0]) for i in range(4))
    data = b"\2\2\0\x40" + packed if runs else row.tobytes()
    (tmp_path / "sky.hdr").write_bytes(
        b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8 +X 64\n" + data * 8
    )
    dome = prim("DomeLight", "Sky", "asset inputs:texture:file = @sky.hdr@")
    assert draw(tmp_path, *FLOOR, dome, options=MANY).at(0, 0) == approx([0.5, 0.25, 0], abs=0.015)


@pytest.mark.parametrize(
    "lines, inputs, light_lines, left",
    [
        ([], [], [], 0),
        (["bool primvars:doNotCastShadows = true"], [], [], 1),
        ([], ["float inputs:opacity = 0.25"], [], 0.75),
        ([], [], ["bool inputs:shadow:enable = false"], 1),
    ],
)
def test_a_shadow_falls_where_it_should(tmp_path, lines, inputs, light_lines, left):
    blind = (
        square(bound("Dark"), *lines, half=0.5, z=1, x=1),
        glowing((0, 0, 0), *inputs, name="Dark"),
    )
    light = sun("float inputs:intensity = 2", NORMALISED, *light_lines, tilt=45)
    picture = draw(tmp_path, *FLOOR, *blind, light)
    lit = 2 * math.sqrt(0.5) / math.pi
    assert (picture.at(0, 0)[0], picture.at(-1, 0)[0]) == approx((left * lit, lit), abs=0.01)


def test_a_wide_light_softens_a_shadow(tmp_path):
    blind = square(bound("Dark"), half=20, z=11, x=20), glowing((0, 0, 0), name="Dark")
    light = sun("float inputs:intensity = 2\nfloat inputs:angle = 12", NORMALISED)
    picture = draw(tmp_path, *FLOOR, *blind, light)
    for x in (-1.5, -0.5, 0, 0.5, 1.5):
        cut = np.clip(x / (11 * math.tan(math.radians(6))), -1, 1)
        uncovered = (math.acos(cut) - cut * math.sqrt(1 - cut**2)) / math.pi
        assert picture.at(x, 0)[0] == approx(uncovered * 2 / math.pi, abs=0.03)


def test_a_white_furnace_keeps_its_energy(tmp_path):
    things = [prim("Sphere", f"Ball{x}", bound(), moved(2 * x - 1, 0, 1)) for x in (0, 1)]
    picture = draw(tmp_path, *FLOOR, *things, DOME, options=MANY | {"--exposure": -1})
    assert picture.pixels.mean() == approx(0.5, rel=0.03)


def test_metering_brings_any_intensity_into_range(tmp_path):
    grey = square(bound(), half=2), matte((0.5, 0.5, 0.5))
    for intensity in (1e-3, 3000):
        dome = prim("DomeLight", "Sky", f"float inputs:intensity = {intensity}")
        picture = draw(tmp_path, *grey, dome, options={"--exposure": None})
        level = 0.5 * intensity * 2 ** picture.result["exposure"]
        assert 0.3 < level < 0.7 and picture.at(0, 0)[0] == approx(level, abs=0.01)


def test_studio_lights_join_those_that_reach_nothing(tmp_path):
    options = {"--exposure": None, "--lights": None}
    picture = draw(
        tmp_path, *FLOOR, sun(tilt=180), options=options, findings=["render/lights-added"]
    )
    assert picture.at(0, 0)[0] > 0.5


def test_a_faulty_light_is_reported_and_left_out(tmp_path):
    picture = draw(tmp_path, *FLOOR, lamp("Disk", "nan"), DOME, findings=["geometry/light"])
    assert picture.at(0, 0)[0] == approx(1)
