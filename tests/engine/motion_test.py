"""Fast, stiff and finely balanced motion against closed forms."""

import math
import random

import pytest
from pytest import approx
from scenes import (
    BODY,
    at,
    ball,
    box,
    gravity,
    joint,
    made_of,
    material,
    mesh,
    place,
    prim,
    run,
    slab,
    speed,
    terrain,
)

G = 9.81
ORIGIN = (0, 0, 0)
FLOOR = slab("Floor", (0, 0, -0.5), (40, 40, 1))
SIZES = [0.01, 1, 30]
CUBE = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
HULL = 'uniform token physics:approximation = "convexHull"'


def moving(*velocity):
    return f"vector3f physics:velocity = {velocity}"


def spinning(*rates):
    return f"vector3f physics:angularVelocity = {tuple(math.degrees(it) for it in rates)}"


def slope(degrees):
    down = (math.sin(math.radians(degrees)), 0, -math.cos(math.radians(degrees)))
    return prim("PhysicsScene", "Scene", (), f"vector3f physics:gravityDirection = {down}")


def spring(stiffness, damping=0, target=0):
    lines = [
        f"float drive:linear:physics:{name} = {value}"
        for name, value in [
            ("stiffness", stiffness),
            ("damping", damping),
            ("targetPosition", target),
        ]
    ]
    return joint("Prismatic", "J", None, "A", [], *lines, schemas=["PhysicsDriveAPI:linear"])


def solid(kind, position, size, *lines, turn=ORIGIN):
    """A body called A that fits a cube of that half size."""
    if kind == "Hull":
        return mesh(
            "A", CUBE, SIDES, at(position, [size] * 3, turn), HULL, *lines, schemas=BODY[:1]
        )
    own = {"Cube": f"double size = {2 * size}", "Sphere": f"double radius = {size}"}
    own["Cylinder"] = f"double radius = {size}; double height = {2 * size}"
    own["Capsule"] = f"double radius = {size / 2}; double height = {size}"
    return prim(kind, "A", BODY, at(position, turn=turn), own[kind], *lines)


def tiles(rng, size, *lines):
    """A floor from -2 to 12 sizes along x, cut at random in both directions."""
    xs = [-2, *sorted(rng.uniform(-1, 8) for _ in range(9)), 12]
    ys = [-6, *sorted(rng.uniform(-1, 1) for _ in range(2)), 6]
    return [
        slab(
            f"T{i}_{k}",
            [size * it for it in ((x0 + x1) / 2, (y0 + y1) / 2, -0.5)],
            [size * it for it in (x1 - x0, y1 - y0, 1)],
            *lines,
        )
        for i, (x0, x1) in enumerate(zip(xs, xs[1:], strict=False))
        for k, (y0, y1) in enumerate(zip(ys, ys[1:], strict=False))
    ]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("kind", ["Cube", "Hull", "Sphere", "Cylinder", "Capsule"])
def test_cutting_a_floor_into_tiles_changes_nothing(tmp_path, kind, size):
    rng = random.Random(f"{kind}{size}")
    rate = math.sqrt(size * G)
    turn = (90 if kind == "Capsule" else 0, 0, rng.choice([0, rng.uniform(0, 90)]))
    height = size * (0.25 if kind == "Capsule" else 0.5)
    thrown = moving(1.5 * rate, rng.uniform(-0.2, 0.2) * rate, 0), made_of("M")
    scene = [material("M", 0.2, 0.2), solid(kind, (-size, 0, height), size / 2, *thrown, turn=turn)]
    whole = slab("Floor", (5 * size, 0, -size / 2), (14 * size, 12 * size, size), made_of("M"))
    seconds = 6 * size / rate
    expected = place(run(tmp_path, seconds, *scene, whole), "A")
    found = place(run(tmp_path, seconds, *scene, *tiles(rng, size, made_of("M"))), "A")
    assert found == approx(expected, abs=0.01 * size) and expected[0] > 3 * size
    assert found[2] == approx(height, abs=1e-4 * size)


def test_a_crate_that_rests_against_a_seam_can_be_pushed_over_it(tmp_path):
    slabs = [slab(f"S{i}", (2 * i - 1, 0, -0.5), (2, 2, 1)) for i in range(2)]
    crate = box("A", (-0.1, 0, 0.05), (0.2, 0.2, 0.1))
    result = run(tmp_path, 1, *slabs, crate, options=("--set", f"/A.force_x={0.5 * G + 1}"))
    assert place(result, "A") == approx([0.4, 0, 0.05], abs=1e-4)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("clearance", "hits"), [(0.02, False), (-0.02, True)])
def test_a_fast_ball_hits_a_post_only_if_it_is_in_its_way(tmp_path, size, clearance, hits):
    post = slab("Post", (0, -size, 0), (2 * size, 2 * size, 9 * size))
    shot = ball(
        "A", (-20.3 * size, size * (1 + clearance), 0), moving(1000 * size, 0, 0), radius=size
    )
    _, aside, _ = run(tmp_path, 0.05, gravity(0), post, shot)["bodies"]["/A"]["velocity"]
    assert aside > 10 * size if hits else aside == 0


@pytest.mark.parametrize("kind", ["Cube", "Hull", "Sphere", "Cylinder", "Capsule"])
@pytest.mark.parametrize("wall", ["box", "triangles"])
def test_nothing_passes_through_a_thin_wall(tmp_path, kind, wall):
    rng = random.Random(kind)
    walls = {"box": slab("W", ORIGIN, (50, 50, 0.001))}
    walls["triangles"] = terrain("W", 9, 50, lambda x, y: 0)
    for _ in range(3):
        launch = moving(rng.uniform(-30, 30), 0, -rng.uniform(30, 400)), spinning(200, 50, 0)
        shot = solid(kind, (0, 0, rng.uniform(0.2, 1)), 0.005, *launch, turn=(20, 30, 40))
        assert place(run(tmp_path, 0.05, gravity(0), walls[wall], shot), "A")[2] > 0


def test_a_body_that_is_struck_does_not_pass_through_the_next(tmp_path):
    steel = made_of("Steel")
    balls = [ball(f"B{i}", (0.05 * i, 0, 0), steel, radius=0.005) for i in (1, 2)]
    shot = ball("Shot", (-0.1, 0, 0), steel, moving(300, 0, 0), radius=0.005)
    result = run(tmp_path, 0.01, gravity(0), material("Steel", 0, 0, 1), shot, *balls)
    assert [speed(result, name) for name in ("Shot", "B1", "B2")] == approx([0, 0, 300], abs=0.5)


@pytest.mark.parametrize("count", [1, 2])
def test_a_cradle_passes_an_impact_on(tmp_path, count):
    places = [0.2 * i - (0.05 if i < count else 0) for i in range(5)]
    balls = [
        ball(f"B{i}", (x, 0, 0), made_of("Steel"), moving(int(i < count), 0, 0))
        for i, x in enumerate(places)
    ]
    result = run(tmp_path, 0.2, gravity(0), material("Steel", 0, 0, 1), *balls)
    found = [result["bodies"][f"/B{i}"]["velocity"][0] for i in range(5)]
    assert found == approx([0] * (5 - count) + [1] * count, abs=2e-3)


def test_each_bounce_is_timed_and_keeps_its_share(tmp_path):
    rubber = made_of("Rubber")
    scene = [material("Rubber", 0, 0, 0.8), slab("Floor", (0, 0, -0.5), (4, 4, 1), rubber)]
    fall = math.sqrt(2 / G)
    top = fall * (1 + 2 * 0.8 + 2 * 0.8**2 + 0.8**3)
    result = run(tmp_path, top, *scene, ball("A", (0, 0, 1.1), rubber))
    assert place(result, "A")[2] - 0.1 == approx(0.8**6, rel=2e-3) and speed(result, "A") < 0.01


@pytest.mark.parametrize("steps", [1, 2, 7])
def test_a_force_gives_all_its_impulse_from_the_first_step(tmp_path, steps):
    options = ("--set", "/A.force_x=3", "--set", "/J.force=5")
    rail = joint("Prismatic", "J", None, "B", [(0, 1, 0)])
    time = 0.002 * steps
    result = run(
        tmp_path, time, gravity(0), ball("A", ORIGIN), ball("B", (0, 1, 0)), rail, options=options
    )
    for name, force in (("A", 3), ("B", 5)):
        assert speed(result, name) == approx(force * time, rel=1e-9)
        assert place(result, name)[0] == approx(force * time**2 / 2, rel=1e-9)


@pytest.mark.parametrize("hertz", [1, 10, 50, 200])
def test_an_undamped_drive_keeps_its_swing_and_its_pitch(tmp_path, hertz):
    rate = 2 * math.pi * hertz
    time = 10.25 / hertz
    state = run(tmp_path, time, gravity(0), ball("A", ORIGIN), spring(rate**2, 0, 0.01))["joints"][
        "/J"
    ]
    phase = math.atan2(state["velocity"] / rate, 0.01 - state["position"])
    assert math.hypot(state["position"] - 0.01, state["velocity"] / rate) == approx(0.01, rel=1e-4)
    assert phase == approx(math.pi / 2, abs=0.001 * rate * time)


@pytest.mark.parametrize("ratio", [0.05, 0.5, 3])
def test_a_damped_drive_follows_its_closed_form(tmp_path, ratio):
    rate, time = 30, 0.2
    root = complex(ratio**2 - 1) ** 0.5
    a, b = rate * (-ratio + root), rate * (-ratio - root)
    left = ((b * math.e ** (a * time) - a * math.e ** (b * time)) / (b - a)).real
    result = run(
        tmp_path, time, gravity(0), ball("A", ORIGIN), spring(rate**2, 2 * ratio * rate, 1)
    )
    assert result["joints"]["/J"]["position"] == approx(1 - left, abs=2e-3)


def test_a_drive_gives_no_more_than_its_greatest_force(tmp_path):
    lines = [
        f"float drive:linear:physics:{it}"
        for it in ("damping = 1e7", "targetVelocity = 50", "maxForce = 3")
    ]
    rail = joint("Prismatic", "J", None, "A", [], *lines, schemas=["PhysicsDriveAPI:linear"])
    result = run(tmp_path, 1, ball("A", ORIGIN), rail)
    assert (speed(result, "A"), place(result, "A")[0]) == approx((3, 1.5), rel=1e-6)


def test_a_gyroscope_precesses_as_its_weight_says(tmp_path):
    spin, lever, moment = 400, 0.1, 0.4 * 0.05**2
    rate = G * lever / (moment * spin)
    launch = spinning(spin, 0, rate), moving(0, rate * lever, 0)
    top = ball("A", (lever, 0, 0), *launch, radius=0.05)
    result = run(tmp_path, 2, top, joint("Spherical", "J", None, "A", [ORIGIN, (-lever, 0, 0)]))
    turned = [lever * math.cos(2 * rate), lever * math.sin(2 * rate), 0]
    assert place(result, "A") == approx(turned, abs=0.005 * lever * 2 * rate)


@pytest.mark.parametrize("ratio", [1e3, 1e6])
def test_static_friction_holds_any_load_on_a_sheet(tmp_path, ratio):
    sheet = box("Sheet", (0, 0, 0.0005), (0.5, 0.5, 0.001), mass=0.01)
    load = box("Load", (0, 0, 0.051), (0.4, 0.4, 0.1), mass=0.01 * ratio)
    result = run(tmp_path, 20, slope(25), FLOOR, sheet, load)
    assert place(result, "Load") == approx([0, 0, 0.051], abs=1e-6) and not result["findings"]


def test_static_friction_lets_go_just_beyond_its_cone(tmp_path):
    scene = [material("M", 0.6, 0.3), slab("Floor", (0, 0, -0.5), (40, 40, 1), made_of("M"))]
    scene += [box("A", (0, 0, 0.05), (0.4, 0.4, 0.1), made_of("M"))]
    limit = math.degrees(math.atan(0.6))
    assert speed(run(tmp_path, 1, slope(limit - 0.3), *scene), "A") == 0
    angle = math.radians(limit + 0.3)
    gain = G * (math.sin(angle) - 0.3 * math.cos(angle))
    assert speed(run(tmp_path, 1, slope(limit + 0.3), *scene), "A") == approx(gain, rel=0.03)


def test_rolling_friction_slows_a_ball_and_holds_it_on_a_slope(tmp_path):
    felt = material("M", 1, 1, 0, "float newton:rollingFriction = 0.005")
    rolling = ball("A", (0, 0, 0.1), made_of("M"), moving(1, 0, 0), spinning(0, 10, 0))
    slowing = 5 / 7 * G * 0.005 / 0.1
    assert speed(run(tmp_path, 1, felt, FLOOR, rolling), "A") == approx(1 - slowing, rel=1e-3)
    resting = ball("A", (0, 0, 0.1), made_of("M"))
    assert place(run(tmp_path, 5, slope(2.5), felt, FLOOR, resting), "A")[0] == approx(0, abs=1e-6)


@pytest.mark.parametrize("authored", ["material", "collider"])
def test_torsional_friction_slows_a_spinning_ball(tmp_path, authored):
    own = {
        "material": made_of("M"),
        "collider": "float physxCollision:torsionalPatchRadius = 0.004",
    }
    scene = material("M", 0.5, 0.5, 0, "float newton:torsionalFriction = 0.002"), FLOOR
    result = run(tmp_path, 1, *scene, ball("A", (0, 0, 0.1), own[authored], spinning(0, 0, 20)))
    assert result["bodies"]["/A"]["angular_velocity"][2] == approx(20 - 0.002 * G / 0.004, rel=1e-3)


@pytest.mark.parametrize(("kind", "share"), [("Sphere", 5 / 7), ("Cylinder", 2 / 3)])
@pytest.mark.parametrize("ground", ["box", "triangles"])
def test_round_bodies_roll_down_a_slope(tmp_path, kind, share, ground):
    floor = FLOOR if ground == "box" else terrain("Floor", 60, 20, lambda x, y: 0)
    result = run(tmp_path, 2, slope(15), floor, solid(kind, (0, 0, 0.1), 0.1, turn=(90, 0, 0)))
    gain = share * G * math.sin(math.radians(15))
    assert place(result, "A") == approx([2 * gain, 0, 0.1], abs=2e-3)


def test_a_mechanism_far_from_the_origin_moves_as_it_does_there(tmp_path):
    def swing(x):
        hinge = joint("Revolute", "J", "Post", "A", [ORIGIN, (0, -0.5, 0)])
        post = prim(
            "Xform",
            "Post",
            ["PhysicsRigidBodyAPI"],
            at((x, 0, 0)),
            "bool physics:kinematicEnabled = true",
        )
        return run(tmp_path, 3, post, ball("A", (x, 0.5, 0)), hinge)["joints"]["/J"]["position"]

    assert swing(1.7e6) == approx(swing(0), abs=1e-4)


def test_a_kinematic_body_pushes_and_a_dead_joint_or_collider_does_nothing(tmp_path):
    path = "double3 xformOp:translate.timeSamples = {0: (-1, 0, 0.1), 48: (1, 0, 0.1)}"
    order = 'uniform token[] xformOpOrder = ["xformOp:translate"]'
    ram = prim(
        "Cube",
        "Ram",
        BODY[:2],
        "double size = 0.2",
        path,
        order,
        "bool physics:kinematicEnabled = true",
    )
    ghost = slab("Ghost", (0.5, 0, 0), (0.1, 1, 1), "bool physics:collisionEnabled = false")
    idle = ball("Idle", (0, 3, 2), "bool physics:rigidBodyEnabled = false")
    result = run(tmp_path, 1.75, FLOOR, ram, ghost, idle, box("A", (0, 0, 0.05), (0.2, 0.2, 0.1)))
    assert place(result, "A") == approx([0.95, 0, 0.05], abs=1e-5)
    assert "/Idle" not in result["bodies"] or place(result, "Idle") == [0, 3, 2]
