"""Cameras, time, masks and overlays."""

import json
import math
import random

import numpy as np
import pytest
from harness import PROJECT, SHARED, needs_shared, report, rules, simstage
from pictures import BLUE, RED, bound, draw, glowing, linear, square
from PIL import Image
from pytest import approx
from shapes import mesh, moved, plate, prim, round_loop, write_stage

DEMO = PROJECT / "examples/demo.usda"


def labelled(*labels, taxonomy="class"):
    return f"token[] semantics:labels:{taxonomy} = {json.dumps(labels)}"


def test_a_hole_shows_the_background_and_edges_are_smooth(tmp_path):
    holed = prim("Xform", "Plate", bound(), plate(round_loop(0.5, 0.5, 0.3)))
    picture = draw(tmp_path, holed, glowing(RED), options={"--background": "0000ff"})
    assert (*picture.at(0, 0), *picture.at(0.8, 0.8)) == BLUE + RED
    red = picture.pixels[..., 0]
    assert red.sum() / 16**2 == approx(4 - math.pi * 0.36, rel=0.002)
    assert ((red > 0.1) & (red < 0.9)).sum() > 30


def test_a_transparent_background_has_the_coverage(tmp_path):
    draw(tmp_path, prim("Sphere", "Ball"), options={"--background": "none"})
    alpha = np.array(Image.open(tmp_path / "out.png"))[..., 3] / 255
    assert alpha.sum() / 16**2 == approx(math.pi, rel=0.005)


@pytest.mark.parametrize("seed", range(6))
def test_any_asset_is_framed_and_lit(tmp_path, seed):
    rng = random.Random(seed)
    scale = 10 ** rng.uniform(-3, 4)
    far = rng.choice([0, 1e6]) * scale
    balls = [
        prim(
            "Sphere",
            f"Ball{i}",
            f"double radius = {scale}",
            f"color3f[] primvars:displayColor = [{RED}]",
            moved(*(far + scale * rng.uniform(-3, 3) for _ in range(3))),
        )
        for i in range(3)
    ]
    file = write_stage(tmp_path, *balls, metadata=f'upAxis = "{"YZ"[seed % 2]}"')
    simstage("render", file, "--size=120x90", "-o=out.png", "--depth=d.npy", cwd=tmp_path)
    seen = np.load(tmp_path / "d.npy") > 0
    rows, columns = np.nonzero(seen)
    assert max(np.ptp(rows) / 90, np.ptp(columns) / 120) == approx(0.85, abs=0.03)
    assert (rows.min() + rows.max(), columns.min() + columns.max()) == approx((89, 119), abs=3)
    assert 0.4 < np.median(linear(Image.open(tmp_path / "out.png"))[seen][:, 0]) < 1


def test_a_sky_and_a_wide_ground_are_not_framed(tmp_path):
    sky = prim("Sphere", "Sky", "double radius = 1e5")
    ground = prim("Plane", "Ground", 'double width = 500\ndouble length = 500\ntoken axis = "Y"')
    file = write_stage(tmp_path, sky, ground, prim("Sphere", "Ball", moved(0, 1, 0)))
    simstage("render", file, "--size=80", "--instances=i.npy", cwd=tmp_path)
    assert (np.load(tmp_path / "i.npy") == 3).any(axis=1).mean() == approx(0.86, abs=0.03)


def test_a_perspective_camera_with_an_offset(tmp_path):
    lens = "float focalLength = 20\nfloat horizontalAperture = 20\nfloat verticalAperture = 10"
    camera = prim("Camera", "Lens", lens, "float horizontalApertureOffset = 5", moved(0, 0, 8))
    picture = draw(tmp_path, square(), camera, options={"--camera": "/Lens", "--depth": "d.npy"})
    depth = np.load(tmp_path / "d.npy")
    expected = np.zeros((32, 64))
    expected[8:24, 8:24] = 8
    assert depth == approx(expected, abs=1e-4)
    view = picture.legend("d")["views"][0]
    assert (view["focal_length"], view["centre"], view["position"]) == (64, [16, 16], [0, 0, 8])


def test_what_is_out_of_focus_is_blurred_by_the_lens(tmp_path):
    """A lens 1 m wide, focused halfway to an edge, spreads it over 1 m: 16 pixels."""
    lens = "float focalLength = 20\nfloat horizontalAperture = 10\nfloat verticalAperture = 10"
    camera = prim(
        "Camera", "Lens", lens, "float fStop = 2\nfloat focusDistance = 4", moved(0, 0, 8)
    )
    edge = square(bound(), half=9, x=9), glowing(RED)
    red = (
        draw(tmp_path, *edge, camera, options={"--camera": "/Lens", "--samples": 64})
        .pixels[..., 0]
        .mean(axis=0)
    )
    reach = np.clip((np.arange(64) - 31.5) / 8, -1, 1)
    assert red == approx(0.5 + (np.arcsin(reach) + reach * np.sqrt(1 - reach**2)) / np.pi, abs=0.03)


def test_depth_and_normals_of_a_sphere(tmp_path):
    picture = draw(
        tmp_path, prim("Sphere", "Ball"), options={"--depth": "d.png", "--normals": "n.png"}
    )
    depth = np.array(Image.open(tmp_path / "d.png")) * picture.legend("d")["metres_per_unit"]
    normals = np.array(Image.open(tmp_path / "n.png")) / 127.5 - 1
    assert picture.at(0.5, 0.25, depth) == approx(10 - math.sqrt(0.6875), abs=0.005)
    assert picture.at(0.5, 0.25, normals) == approx((0.5, 0.25, math.sqrt(0.6875)), abs=0.01)
    assert picture.at(1.5, 0, depth) == 0


def test_masks_have_the_areas_of_their_shapes(tmp_path):
    parts = square(name="A", half=0.5, x=-1.5), square(name="B", half=0.25)
    cable = prim(
        "Xform", "Cable", labelled("cable", "usb_c"), labelled("c1", taxonomy="instance"), *parts
    )
    rocks = prim(
        "PointInstancer",
        "Rocks",
        "rel prototypes = </Rocks/Rock>\nint[] protoIndices = [0, 0]",
        "point3f[] positions = [(-1, 1.5, 0), (1, 1.5, 0)]",
        square(labelled('a "rock"'), name="Rock", half=0.25),
    )
    others = (
        square(half=0.5, x=1.5),
        square('token visibility = "invisible"', name="Lid", half=2, z=1),
    )
    picture = draw(
        tmp_path, cable, rocks, *others, options={"--classes": "c.png", "--instances": "i.npy"}
    )
    colours = np.array(Image.open(tmp_path / "c.png"))
    classes = picture.legend("c")["classes"]
    areas = {tuple(it["labels"]): (colours == it["colour"]).all(axis=2).sum() for it in classes}
    assert areas == {("cable", "usb_c"): 256 + 64, ('a "rock"',): 128, (): 256}
    assert [it["pixels"] for it in classes] == list(areas.values())
    ids = np.load(tmp_path / "i.npy")
    instances = picture.legend("i")["instances"]
    assert [
        (it["path"], it["index"], it["labels"], (ids == it["id"]).sum()) for it in instances
    ] == [
        ("/Cable", None, ["c1"], 320),
        ("/Rocks", 0, [], 64),
        ("/Rocks", 1, [], 64),
        ("/It", None, [], 256),
    ]


def test_shared_instances_look_like_copies(tmp_path):
    """Enough spheres that Embree instances them, beside the same spheres each of its own radius."""

    def normals(radius):
        balls = [
            prim(
                "Sphere",
                f"Ball{i}",
                f"double radius = {radius(i)}",
                f"double3 xformOp:translate = {i % 3 - 1, i // 3 - 1, 0}",
                f"float3 xformOp:scale = {(-1) ** i * 0.4, 0.3, 0.2}",
                f"float xformOp:rotateX = {20 * i}",
                'token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateX", "xformOp:scale"]',
            )
            for i in range(9)
        ]
        draw(tmp_path, *balls, options={"--normals": "n.npy"})
        return np.load(tmp_path / "n.npy")

    shared = normals(lambda i: 1)
    assert (shared[..., 2] > 0).sum() > 600
    assert shared == approx(normals(lambda i: 1 + i * 1e-9), abs=1e-3)


@pytest.mark.parametrize("purposes, red", [(None, 0), ("render,guide", 1)])
def test_guides_are_drawn_on_request(tmp_path, purposes, red):
    guide = prim("Xform", "Guide", 'token purpose = "guide"', square(bound(), z=1))
    picture = draw(tmp_path, square(), guide, glowing(RED), options={"--purposes": purposes})
    assert picture.at(0, 0)[0] == red


SLIDING = (
    "double3 xformOp:translate.timeSamples = {10: (-1, 0, 0), 30: (1, 0, 0)}\n"
    'token[] xformOpOrder = ["xformOp:translate"]'
)
TIMES = "startTimeCode = 10\nendTimeCode = 30\ntimeCodesPerSecond = 10\nframesPerSecond = 1"


def centre_of_red(file):
    red = linear(Image.open(file))[..., 0].sum(axis=0)
    return (np.average(np.arange(len(red)) + 0.5, weights=red) - len(red) / 2) / 16


@pytest.mark.parametrize("time, x", [(None, -1), ("25", 0.5), ("0.5s", -0.5)])
def test_time(tmp_path, time, x):
    draw(
        tmp_path,
        square(bound(), SLIDING, half=0.5),
        glowing(RED),
        options={"--time": time},
        metadata=TIMES,
    )
    assert centre_of_red(tmp_path / "out.png") == approx(x, abs=0.01)


def test_a_sequence_follows_moving_and_changing_shapes(tmp_path):
    growing = prim("Cube", "Box", bound(), SLIDING, "double size.timeSamples = {10: 0.5, 30: 1.5}")
    options = {"--frames": "all", "-o": "f##.png"}
    picture = draw(tmp_path, growing, glowing(RED), options=options, metadata=TIMES)
    files = [tmp_path / frame["files"][0] for frame in picture.result["frames"]]
    assert [file.name for file in files] == ["f00.png", "f01.png", "f02.png"]
    assert [centre_of_red(file) for file in files] == approx([-1, 0, 1], abs=0.01)
    assert [linear(Image.open(file)).sum() / 256 for file in files] == approx([0.25, 1, 2.25])


def test_a_sheet_has_three_square_views_at_one_scale(tmp_path):
    scale = 'float3 xformOp:scale = (4, 2, 1)\ntoken[] xformOpOrder = ["xformOp:scale"]'
    file = write_stage(tmp_path, prim("Cube", "Box", scale))
    result = report(
        "render", file, "--sheet", "--size=201x151", "-o=s.png", "--depth=d.npy", cwd=tmp_path
    )
    seen = np.load(tmp_path / "d.npy") > 0
    views = result["frames"][0]["views"]
    assert len(views) == 4
    for view, size in zip(views, [(8, 4), (2, 4), (8, 2)], strict=False):
        x, y, width, height = view["rectangle"]
        tile = seen[y : y + height, x : x + width]
        wanted = np.array(size) * views[0]["pixels_per_metre"]
        assert (tile.any(axis=0).sum(), tile.any(axis=1).sum()) == approx(wanted, abs=1)


def test_the_physics_is_drawn_where_it_is_at_that_time(tmp_path):
    body = prim(
        "Xform",
        "Body",
        SLIDING,
        "point3f physics:centerOfMass = (0, 0.25, 0)",
        prim(
            "Cube",
            "Hull",
            'double size = 1\ntoken purpose = "guide"',
            metadata='apiSchemas = ["PhysicsCollisionAPI"]',
        ),
        metadata='apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]',
    )
    hinge = prim(
        "PhysicsRevoluteJoint",
        "Hinge",
        'rel physics:body1 = </Body>\ntoken physics:axis = "Y"',
        "point3f physics:localPos0 = (-1, 0, 0)",
    )

    def drawn(what):
        options = {"--show": what, "--time": 30}
        backdrop = square(z=-5)
        return draw(tmp_path, body, hinge, backdrop, options=options, metadata=TIMES)

    rows, columns = np.nonzero(drawn("colliders").pixels[..., 1] > 0.1)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (23, 40, 39, 56)
    assert drawn("colliders").at(1, 0).max() == 0
    assert drawn("mass").at(1, 0.25)[0] == 1
    joints = drawn("joints")
    assert joints.at(-1, 0.6)[0] > 0.5 and joints.at(0, 0)[0] > 0.5 and joints.at(0, 0.6)[0] == 0


def test_a_recorded_run_is_drawn_with_the_same_bytes_on_any_number_of_threads(tmp_path):
    simstage("run", DEMO, "--seconds=2", "-o", tmp_path / "run.usda")
    pictures = []
    for time, threads in [("2s", 1), ("2s", 5), ("0s", 1)]:
        options = "--size=96", "--time", time, "--threads", threads
        simstage("render", "run.usda", *options, "-o=out.png", cwd=tmp_path)
        pictures.append((tmp_path / "out.png").read_bytes())
    assert pictures[0] == pictures[1] != pictures[2]


def test_the_rest_is_drawn_beside_a_broken_mesh(tmp_path):
    broken = mesh([(0, 0, 0)], [(0, 1, 2)], name="Broken")
    picture = draw(
        tmp_path, broken, square(bound()), glowing(RED), findings=["geometry/mesh-topology"]
    )
    assert tuple(picture.at(0, 0)) == RED


def test_an_empty_stage_is_reported(tmp_path):
    assert draw(tmp_path, findings=["render/nothing-to-draw"]).pixels.max() == 0


@pytest.mark.parametrize(
    "option",
    [
        "--size=0x10",
        "--size=10x",
        "--size=99999x99999",
        "--samples=1.5",
        "--camera=/World",
        "--camera=1,99",
        "--subject=/Nowhere",
        "--time=soon",
        "--frames=all",
        "--frames=2:1",
        "--frames=0:1:0",
        "--frames=0s:9",
        "--show=wheels",
        "--show=",
        "--lights=on",
        "--background=red",
        "--exposure=1e9",
        "--depth=d.exr",
        "--depth=out.png",
        "--depth=no/folder.png",
    ],
)
def test_a_bad_option_is_refused(tmp_path, option):
    size = [] if "size" in option else ["--size=8"]
    done = simstage("render", DEMO, "-o=out.png", *size, option, status=2, cwd=tmp_path)
    assert "error" in done.stderr and "hint" in done.stderr


@needs_shared
@pytest.mark.parametrize(
    "name, options, allowed",
    [
        ("usd-wg/full_assets/Teapot/Teapot.usd", [], set()),
        ("usd-wg/test_assets/RoughnessTest/RoughnessTest.usdz", [], {"shader-input"}),
        ("robots/fiveages/grippers/Robotiq_85/Robotiq_85.usd", [], {"shader-fallback"}),
        (
            "lunco/assets/vessels/landers/descent_lander.usda",
            ["--profile=lunco"],
            {"shader-fallback", "not-drawn", "material-binding"},
        ),
    ],
)
def test_real_assets(tmp_path, name, options, allowed):
    file = SHARED / "corpus" / name
    result = report(
        "render", file, *options, "--size=64", "-o=a.png", "--depth=d.npy", cwd=tmp_path
    )
    assert set(rules(result)) == {f"geometry/{rule}" for rule in allowed}
    assert 0.08 < (np.load(tmp_path / "d.npy") > 0).mean() < 0.7


def test_a_draw_mode_and_an_open_shutter_are_said_to_be_left_out(tmp_path):
    cards = prim("Xform", "Model", 'uniform token model:drawMode = "cards"', prim("Cube", "Box"))
    slow = prim("Camera", "Slow", "double shutter:close = 0.25", moved(0, 0, 10))
    draw(
        tmp_path, cards, slow, options={"--camera": "/Slow"}, findings=["geometry/not-applied"] * 2
    )
