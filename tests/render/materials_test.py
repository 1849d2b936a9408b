"""Materials and textures, by the pixels that they must give."""

import math

import numpy as np
import pytest
from harness import report, rules, simstage
from pictures import (
    BLACK,
    BLUE,
    DOME,
    GREEN,
    RED,
    ST,
    WHITE,
    bound,
    draw,
    glowing,
    linear,
    material,
    matte,
    shader,
    square,
)
from PIL import Image
from shapes import mesh, moved, prim

CORNERS = [(-0.75, 0.75), (0.75, 0.75), (-0.75, -0.75), (0.75, -0.75)]
SUN = prim("DistantLight", "Sun", f"float inputs:intensity = {math.pi}", "float inputs:angle = 0")


def near(expected, within=0.012):
    return pytest.approx(expected, abs=within)


def quarters(file, **options):
    """Red and green above blue and white."""
    texels = 255 * np.array([[RED, GREEN], [BLUE, WHITE]], dtype=np.uint8)
    Image.fromarray(texels.repeat(16, axis=0).repeat(16, axis=1)).save(file, **options)


def textured(file, *lines, feeds="color3f inputs:emissiveColor", output="rgb", moves=(), inputs=()):
    source = "Move" if moves else "Reader"
    nodes = [
        shader("Reader", "UsdPrimvarReader_float2", 'string inputs:varname = "st"'),
        shader(
            "Move",
            "UsdTransform2d",
            "float2 inputs:in.connect = </Look/Reader.outputs:result>",
            *moves,
        ),
        shader(
            "Image",
            "UsdUVTexture",
            f"asset inputs:file = @{file}@",
            f"float2 inputs:st.connect = </Look/{source}.outputs:result>",
            *lines,
        ),
    ]
    return material(f"{feeds}.connect = </Look/Image.outputs:{output}>", *inputs, nodes=nodes)


def corners(picture):
    return np.array([picture.at(x, y) for x, y in CORNERS])


@pytest.mark.parametrize(
    "name, options",
    [
        ("a.png", {}),
        ("é b.PNG", {}),
        ("a.jpg", {"quality": 100, "subsampling": 0}),
        ("a.jpg", {"quality": 100, "subsampling": 0, "progressive": True}),
        ("a.tga", {}),
        ("a.tga", {"rle": True, "orientation": 1}),
    ],
)
def test_a_textures_corners(tmp_path, name, options):
    quarters(tmp_path / name, **options)
    picture = draw(tmp_path, square(ST, bound()), textured(name))
    assert corners(picture) == near(np.array([RED, GREEN, BLUE, WHITE]), 0.02)


def test_a_texture_inside_a_package(tmp_path):
    quarters(tmp_path / "a.png")
    draw(tmp_path, square(ST, bound()), textured("a.png"))
    simstage("convert", "scene.usda", "-o", "scene.usdz", cwd=tmp_path)
    for name in ("scene.usda", "scene.usdz"):
        assert not rules(report("render", name, "--size=40", "-o", f"{name}.png", cwd=tmp_path))
        (tmp_path / "a.png").unlink(missing_ok=True)
    assert (tmp_path / "scene.usda.png").read_bytes() == (tmp_path / "scene.usdz.png").read_bytes()


@pytest.mark.parametrize(
    "move, wrap, expected",
    [
        ("float inputs:rotation = 90", "repeat", [BLUE, RED, WHITE, GREEN]),
        ("float2 inputs:scale = (0.4, 1)", "repeat", [RED, RED, BLUE, BLUE]),
        ("float2 inputs:translation = (1, 0)", "repeat", [RED, GREEN, BLUE, WHITE]),
        ("float2 inputs:translation = (1, 0)", "mirror", [GREEN, RED, WHITE, BLUE]),
        ("float2 inputs:translation = (1, 0)", "clamp", [GREEN, GREEN, WHITE, WHITE]),
        ("float2 inputs:translation = (0.5, 0)", "black", [GREEN, BLACK, WHITE, BLACK]),
    ],
)
def test_transforms_and_wrapping(tmp_path, move, wrap, expected):
    quarters(tmp_path / "a.png")
    look = textured("a.png", f'token inputs:wrapS = "{wrap}"', moves=[move])
    assert corners(draw(tmp_path, square(ST, bound()), look)) == near(np.array(expected))


def test_udim_tiles(tmp_path):
    for tile, colour in [(1001, "red"), (1002, "lime"), (1011, "blue")]:
        Image.new("RGB", (2, 2), colour).save(tmp_path / f"a.{tile}.png")
    look = textured("a.<UDIM>.png", moves=["float2 inputs:scale = (2, 2)"])
    assert corners(draw(tmp_path, square(ST, bound()), look)) == near(
        np.array([BLUE, BLACK, RED, GREEN])
    )


@pytest.mark.parametrize(
    "mode, lines, expected",
    [
        ("RGB", [], linear(128)),
        ("P", [], linear(128)),
        ("L", [], 128 / 255),
        ("I;16", [], 0.5),
        ("RGB", ['token inputs:sourceColorSpace = "raw"'], 128 / 255),
        ("L", ['token inputs:sourceColorSpace = "sRGB"'], linear(128)),
        (
            "L",
            ["float4 inputs:scale = (-1, -1, -1, 1)", "float4 inputs:bias = (0.8, 0.8, 0.8, 0)"],
            0.298,
        ),
    ],
)
def test_colour_spaces_scale_and_bias(tmp_path, mode, lines, expected):
    grey = {"L": 128, "I;16": 32768}.get(mode, (128, 128, 128))
    Image.new(mode, (4, 4), grey).save(tmp_path / "a.png")
    assert draw(tmp_path, square(ST, bound()), textured("a.png", *lines)).at(0, 0) == near(
        [expected] * 3
    )


@pytest.mark.parametrize("damage", ["missing", "empty", "text", "png", "jpg", "tga"])
def test_a_bad_image_gives_its_fallback_and_a_finding(tmp_path, damage):
    if damage in ("png", "jpg", "tga"):
        quarters(tmp_path / f"whole.{damage}")
        (tmp_path / "a.png").write_bytes((tmp_path / f"whole.{damage}").read_bytes()[:-40])
    elif damage != "missing":
        (tmp_path / "a.png").write_text("no picture, but only some words" * (damage == "text"))
    look = textured("a.png", "float4 inputs:fallback = (0, 1, 0, 1)")
    picture = draw(tmp_path, square(ST, bound()), look, findings=["geometry/image"])
    assert picture.at(0, 0) == near(GREEN)
    finding = picture.result["findings"][0]
    assert finding["path"] == "/Look/Image.inputs:file" and finding["line"]


def test_a_texture_is_not_overwritten(tmp_path):
    quarters(tmp_path / "a.png")
    before = (tmp_path / "a.png").read_bytes()
    draw(tmp_path, square(ST, bound()), textured("a.png"))
    simstage("render", "scene.usda", "--size=8", "-o", "a.png", status=2, cwd=tmp_path)
    assert (tmp_path / "a.png").read_bytes() == before


def test_values_pass_through_node_graphs_and_interfaces(tmp_path):
    nodes = [
        "color3f inputs:tint = (0, 0, 1)",
        prim(
            "NodeGraph",
            "Graph",
            "color3f inputs:in = (1, 0, 0)\ncolor3f inputs:in.connect = </Look.inputs:tint>",
            "color3f outputs:out.connect = </Look/Graph.inputs:in>",
        ),
    ]
    look = material("color3f inputs:emissiveColor.connect = </Look/Graph.outputs:out>", nodes=nodes)
    assert draw(tmp_path, square(bound()), look).at(0, 0) == near(BLUE)


@pytest.mark.parametrize(
    "line, rule",
    [
        ("float inputs:roughness.connect = </Look/Gone.outputs:r>", "shader-network"),
        ("float inputs:roughness.connect = </Look/Surface.inputs:roughness>", "shader-network"),
        ("float inputs:roughness = nan", "shader-network"),
        ("float inputs:roughnes = 1", "shader-input"),
    ],
)
def test_a_faulty_network_is_reported_and_the_rest_drawn(tmp_path, line, rule):
    picture = draw(tmp_path, square(bound()), glowing(RED, line), findings=[f"geometry/{rule}"])
    assert picture.at(0, 0) == near(RED)


@pytest.mark.parametrize(
    "context, lines, channel",
    [
        (
            "mdl:",
            [
                "asset info:mdl:sourceAsset = @OmniPBR.mdl@",
                "color3f inputs:diffuse_color_constant = (1, 0, 0)",
            ],
            0,
        ),
        (
            "mtlx:",
            [
                'token info:id = "ND_standard_surface_surfaceshader"',
                "color3f inputs:base_color = (0, 0, 1)",
            ],
            2,
        ),
        (
            "",
            ["asset info:wgsl:sourceAsset = @wheel.wgsl@", "color3f inputs:rim_color = (1, 0, 0)"],
            1,
        ),
    ],
)
def test_other_shaders_fall_back_to_a_colour(tmp_path, context, lines, channel):
    link = f"token outputs:{context}surface.connect = </Look/Shader.outputs:out>"
    look = prim("Material", "Look", link, prim("Shader", "Shader", *lines))
    painted = square(bound(), f"color3f[] primvars:displayColor = [{GREEN}]")
    picture = draw(tmp_path, painted, look, DOME, findings=["geometry/shader-fallback"])
    assert picture.at(0, 0) == near(np.eye(3)[channel], 0.06)


STRIP = [(x, y, 0) for x in (-2, 0, 2) for y in (-1, 1)], [(0, 2, 3, 1), (2, 4, 5, 3)]


@pytest.mark.parametrize(
    "interpolation, indices, left, right",
    [
        ("constant", [1], 1, 1),
        ("uniform", [1, 0], 1, 0),
        ("vertex", [0, 0, 1, 1, 1, 1], 0.5, 1),
        ("varying", [1, 1, 0, 0, 0, 0], 0.5, 0),
        ("faceVarying", [1, 1, 1, 1, 0, 1, 1, 0], 1, 0.5),
    ],
)
@pytest.mark.parametrize("scheme", ["none", "catmullClark"])
def test_indexed_primvars(tmp_path, scheme, interpolation, indices, left, right):
    reader = shader("Reader", "UsdPrimvarReader_float3", 'string inputs:varname = "tint"')
    look = material(
        "color3f inputs:emissiveColor.connect = </Look/Reader.outputs:result>", nodes=[reader]
    )
    tint = f'color3f[] primvars:tint = [{BLACK}, {WHITE}] (interpolation = "{interpolation}")'
    strip = mesh(*STRIP, tint, f"int[] primvars:tint:indices = {indices}", bound(), scheme=scheme)
    picture = draw(tmp_path, strip, look)
    if (scheme, interpolation) == ("catmullClark", "vertex"):  # A cubic B-spline of 0, 1, 1.
        left, right = 0.5 - 1 / 48, 1 - 1 / 48
    assert (picture.at(-1, 0)[0], picture.at(1, 0)[0]) == near((left, right))


def test_subsets_have_their_own_materials(tmp_path):
    subset = prim("GeomSubset", "Right", "int[] indices = [1]", bound("Other"))
    picture = draw(
        tmp_path, mesh(*STRIP, bound(), subset), glowing(RED), glowing(BLUE, name="Other")
    )
    assert (*picture.at(-1, 0), *picture.at(1, 0)) == near(RED + BLUE)


def test_display_colours_are_inherited_and_instanced(tmp_path):
    small = "double size = 0.8"
    group = prim(
        "Xform", "Group", f"color3f[] primvars:displayColor = [{RED}]", prim("Cube", "Box", small)
    )
    many = prim(
        "PointInstancer",
        "Many",
        "rel prototypes = </Many/Box>\nint[] protoIndices = [0, 0]",
        "point3f[] positions = [(-1.3, 1.3, 0), (1.3, 1.3, 0)]",
        f'color3f[] primvars:displayColor = [{GREEN}, {BLUE}] (interpolation = "vertex")',
        prim("Cube", "Box", small),
    )
    picture = draw(tmp_path, group, many, DOME)
    assert (*picture.at(0, 0), *picture.at(-1.3, 1.3), *picture.at(1.3, 1.3)) == near(
        RED + GREEN + BLUE, 0.06
    )


@pytest.mark.parametrize(
    "inputs, lines, expected",
    [
        (["float inputs:opacity = 0.25"], [], (0.25, 0, 0.75)),
        ([], ["float[] primvars:displayOpacity = [0.25]"], (0.25, 0, 0.75)),
        (["float inputs:opacity = 0.25", "float inputs:opacityThreshold = 0.2"], [], RED),
        (["float inputs:opacity = 0.25", "float inputs:opacityThreshold = 0.3"], [], BLUE),
        (["float inputs:opacity = 0.5"], ["bool lunco:surface:additive = true"], (0.5, 0, 1)),
    ],
)
def test_blend_mask_and_additive(tmp_path, inputs, lines, expected):
    behind = square(bound("Far"), name="Behind", z=-1), glowing(BLUE, name="Far")
    assert draw(tmp_path, square(bound(), *lines), glowing(RED, *inputs), *behind).at(0, 0) == near(
        expected
    )


def test_a_textures_alpha_cuts_a_hole(tmp_path):
    Image.fromarray(np.array([[(0, 0, 0, 0), (0, 0, 0, 255)]], dtype=np.uint8)).save(
        tmp_path / "a.png"
    )
    inputs = ["float inputs:opacityThreshold = 0.5", f"color3f inputs:emissiveColor = {RED}"]
    look = textured("a.png", feeds="float inputs:opacity", output="a", inputs=inputs)
    picture = draw(tmp_path, square(ST, bound()), look, options={"--background": "0000ff"})
    assert (*picture.at(-0.5, 0), *picture.at(0.5, 0)) == near(BLUE + RED)


MIRRORED = 'float3 xformOp:scale = (-1, 1, 1)\ntoken[] xformOpOrder = ["xformOp:scale"]'
LEFT = 'token orientation = "leftHanded"'


@pytest.mark.parametrize(
    "lines, seen",
    [([LEFT], 0), ([LEFT, "bool doubleSided = true"], 1), ([MIRRORED], 1), ([LEFT, MIRRORED], 0)],
)
def test_only_double_sided_faces_show_their_backs(tmp_path, lines, seen):
    findings = [] if seen else ["render/seen-from-behind"]
    assert (
        draw(tmp_path, square(bound(), *lines), glowing(RED), findings=findings).at(0, 0)[0] == seen
    )


# A smooth surface that is seen head on under a white sky gives its reflectance.
@pytest.mark.parametrize(
    "inputs, expected",
    [
        (["float inputs:ior = 3"], [0.25] * 3),
        (
            ["color3f inputs:diffuseColor = (0.9, 0.5, 0.1)", "float inputs:metallic = 1"],
            [0.9, 0.5, 0.1],
        ),
        (
            [
                "int inputs:useSpecularWorkflow = 1",
                "color3f inputs:specularColor = (0.1, 0.2, 0.3)",
            ],
            [0.1, 0.2, 0.3],
        ),
        (["float inputs:ior = 3", "float inputs:clearcoat = 1"], [0.25 + 0.75 * 0.25] * 3),
        (
            ["color3f inputs:diffuseColor = (0.8, 0.8, 0.8)", "float inputs:occlusion = 0.5"],
            [0.4] * 3,
        ),
        (["float inputs:ior = 3", "float inputs:opacity = 0"], [0.25] * 3),
        (
            [
                "float inputs:ior = 3",
                "float inputs:opacity = 0",
                'token inputs:opacityMode = "presence"',
            ],
            BLACK,
        ),
    ],
)
def test_reflectance(tmp_path, inputs, expected):
    look = material("float inputs:roughness = 0", *inputs)
    assert draw(tmp_path, square(bound()), look, DOME).at(0, 0) == near(expected)


@pytest.mark.parametrize("roughness", [0.4, 0.7])
def test_a_highlight_peaks_as_ggx_does(tmp_path, roughness):
    look = material("float inputs:ior = 1.5", f"float inputs:roughness = {roughness}")
    peak = 0.04 / (4 * roughness**4)
    assert draw(tmp_path, square(bound()), look, SUN).at(0, 0)[0] == pytest.approx(peak, rel=0.03)


def test_a_normal_map_leans_along_s_and_t(tmp_path):
    Image.new("RGB", (2, 2), (189, 209, 204)).save(tmp_path / "a.png")
    decode = "float4 inputs:scale = (2, 2, 2, 1)\nfloat4 inputs:bias = (-1, -1, -1, 0)"
    look = textured(
        "a.png", decode, 'token inputs:sourceColorSpace = "raw"', feeds="normal3f inputs:normal"
    )
    turned = (
        'texCoord2f[] primvars:st = [(0, 0), (0, 1), (1, 1), (1, 0)] (interpolation = "vertex")'
    )
    for st, expected in [(ST, (0.48, 0.64, 0.6)), (turned, (0.64, 0.48, 0.6))]:
        picture = draw(tmp_path, square(st, bound()), look, options={"--normals": "n.npy"})
        assert picture.at(0, 0, np.load(tmp_path / "n.npy")) == near(expected)


def test_displacement_moves_the_surface(tmp_path):
    look = matte(WHITE, "float inputs:displacement = 0.5")
    picture = draw(tmp_path, square(bound(), moved(0, 0, 1)), look, options={"--depth": "d.npy"})
    assert picture.at(0, 0, np.load(tmp_path / "d.npy")) == pytest.approx(8.5)


def test_a_skybox_is_the_background(tmp_path):
    sky = prim("Xform", "Stars", "bool lunco:surface:skybox = true", bound())
    picture = draw(tmp_path, square(), sky, glowing(BLUE), options={"--background": None})
    assert (*picture.at(1.5, 1.5), *picture.at(0, 0)) == near(BLUE + BLACK)
