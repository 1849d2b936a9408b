"""The mass and the inertia of a prop, against closed forms."""

import numpy as np
import pytest

pytest.importorskip("pxr", reason="OpenUSD is absent")
from harness import rules  # noqa: E402
from props import box, inverted, lathe, mass_properties, prepare, turned, write_stl  # noqa: E402
from provoking import assert_finding  # noqa: E402

WOOD = 600
BRICK = (-0.1, -0.05, 0), (0.1, 0.05, 0.06)
HALL = (-0.2, -0.2, 0), (0.2, 0.2, 0.3)
CAVITY = (-0.1, -0.15, 0.05), (0.15, 0.1, 0.2)
LEFT, RIGHT = ((-0.2, -0.1, 0), (0.05, 0.1, 0.1)), ((-0.07, -0.06, 0.03), (0.2, 0.04, 0.2))
SHARED = (-0.07, -0.06, 0.03), (0.05, 0.04, 0.1)
APART = (0.1, -0.05, 0), (0.2, 0.05, 0.1)
BESIDE = (0.05, -0.1, 0), (0.2, 0.1, 0.1)


def of_boxes(added, removed=()):
    """The mass properties of wooden boxes, by the theorem of parallel axes."""
    mass, moment, inertia = 0, np.zeros(3), np.zeros((3, 3))
    for sign, (low, high) in [(1, it) for it in added] + [(-1, it) for it in removed]:
        sides, centre = np.subtract(high, low), np.add(high, low) / 2
        own = sign * WOOD * sides.prod()
        mass, moment = mass + own, moment + own * centre
        inertia += own * np.diag(sides @ sides - sides**2) / 12
        inertia += own * (centre @ centre * np.eye(3) - np.outer(centre, centre))
    centre = moment / mass
    return mass, centre, inertia - mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))


def weigh(folder, parts, *options):
    source = write_stl(folder / "it.stl", *parts)
    return prepare(source, "--material=wood", "--collider=hull", "--no-drop", *options)


def assert_weighs(stage, expected, tolerance=1e-5):
    mass, centre, inertia = mass_properties(stage)
    assert mass == pytest.approx(expected[0], rel=tolerance)
    np.testing.assert_allclose(centre, expected[1], atol=0.2 * tolerance)
    np.testing.assert_allclose(inertia, expected[2], atol=tolerance * np.max(expected[2]))


def one_face_turned(triangles):
    return np.concatenate([inverted(triangles[:1]), triangles[1:]])


def cracked(triangles):
    """Each triangle is shrunk by a millionth, and so shares no point with another."""
    return triangles + 1e-6 * (triangles.mean(axis=1, keepdims=True) - triangles)


CASES = {
    "patches": ([cracked(box(*BRICK))], of_boxes([BRICK])),
    "sound": ([box(*BRICK)], of_boxes([BRICK])),
    "inside out": ([inverted(box(*BRICK))], of_boxes([BRICK])),
    "a face turned": ([one_face_turned(box(*BRICK))], of_boxes([BRICK])),
    "a face missing": ([box(*BRICK)[:-1]], of_boxes([BRICK])),
    "each face twice": ([box(*BRICK), inverted(box(*BRICK))], of_boxes([BRICK])),
    "a cavity": ([box(*HALL), inverted(box(*CAVITY))], of_boxes([HALL], [CAVITY])),
    "a cavity, inside out": ([inverted(box(*HALL)), box(*CAVITY)], of_boxes([HALL], [CAVITY])),
    "a part inside out": ([box(*LEFT), inverted(box(*APART))], of_boxes([LEFT, APART])),
    "parts with a common face": ([box(*LEFT), box(*BESIDE)], of_boxes([LEFT, BESIDE])),
}


@pytest.mark.parametrize("name", CASES)
def test_boxes_weigh_exactly(tmp_path, name):
    parts, expected = CASES[name]
    result, stage = weigh(tmp_path, parts)
    assert_weighs(stage, expected)
    assert "prepare/open-surface" not in rules(result)


def test_an_overlap_counts_once(tmp_path):
    _, stage = weigh(tmp_path, [box(*LEFT), box(*RIGHT)])
    assert_weighs(stage, of_boxes([LEFT, RIGHT], [SHARED]), 2e-3)


def test_a_turned_box_has_products_of_inertia_and_the_stated_mass(tmp_path):
    _, stage = weigh(tmp_path, [turned(box(*BRICK), (0, 0, 1), 30)], "--mass=2")
    mass, centre, inertia = of_boxes([BRICK])
    axes = turned(np.eye(3), (0, 0, 1), 30)
    assert_weighs(stage, (2, centre, axes.T @ inertia @ axes * 2 / mass))


def test_a_cone_far_from_the_origin_in_millimetres(tmp_path):
    cone = lathe([(0, 0), (40, 0), (0, 120)], sides=360) + (2000, -3000, 500)
    _, stage = weigh(tmp_path, [cone], "--unit=mm")
    r, h = 0.04, 0.12
    mass = WOOD * np.pi * r * r * h / 3
    across = 3 * r * r / 20 + 3 * h * h / 80
    assert_weighs(stage, (mass, (0, 0, h / 4), mass * np.diag([across, across, 0.3 * r * r])), 2e-4)


def test_a_hollow_cube(tmp_path):
    _, stage = weigh(tmp_path, [box((0, 0, 0), (0.2, 0.2, 0.2))], "--wall=0.001")
    mass = WOOD * 6 * 0.2**2 * 0.001
    assert_weighs(stage, (mass, (0, 0, 0.1), np.eye(3) * 5 / 18 * mass * 0.2**2))


@pytest.mark.parametrize("wall", [0.001, 0.005, 0.016, 0.028])
def test_a_thick_wall_lies_inside_the_surface(tmp_path, wall):
    _, stage = weigh(tmp_path, [box(*BRICK)], f"--wall={wall}")
    cavity = np.add(BRICK[0], wall), np.subtract(BRICK[1], wall)
    assert_weighs(stage, of_boxes([BRICK], [cavity]), 0.01)


def test_a_wall_that_leaves_no_cavity_is_reported(tmp_path):
    result, stage = weigh(tmp_path, [box(*BRICK)], "--wall=2")
    assert_finding(result, "prepare/thick-wall", "2000 mm", "it.stl")
    assert_weighs(stage, of_boxes([BRICK]))


def test_an_open_tube_is_a_wall(tmp_path):
    r, h = 0.05, 0.1
    result, stage = weigh(tmp_path, [lathe([(r, 0), (r, h)], sides=360)])
    assert_finding(result, "prepare/open-surface", "a wall 1 mm thick", "it.stl")
    mass = WOOD * 2 * np.pi * r * h * 0.001
    across = r * r / 2 + h * h / 12
    assert_weighs(stage, (mass, (0, 0, h / 2), mass * np.diag([across, across, r * r])), 1e-4)


def test_grams_given_for_kilograms(tmp_path):
    result, _ = weigh(tmp_path, [box(*BRICK)], "--mass=700")
    assert_finding(result, "prepare/implausible-mass", "denser than any material", "it.stl")
