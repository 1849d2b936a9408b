"""The looks and cameras that `convert` writes, read back from MJCF and through OpenUSD."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import report, rules
from pictures import bound, material, matte, shader
from PIL import Image
from shapes import mesh, prim

DEMO = Path(__file__).parents[2] / "examples/demo.usda"
DEMO_COLOURS = {
    "Table": (0.3, 0.32, 0.35),
    "Crank": (0.9, 0.3, 0.03),
    "Ball": (0.7, 0.02, 0.02),
    "Post": (0.1, 0.35, 0.8),
}
DROPPED = "physics/visual-not-read"
GREY = (0.18, 0.18, 0.18)
POINTS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
FACES = [(0, 1, 2), (0, 2, 3)]


def near(expected):
    return pytest.approx(expected, abs=1e-6)


def write(folder, *prims):
    scene = folder / "scene.usda"
    scene.write_text("#usda 1.0\n(\nmetersPerUnit = 1\n)\n" + "\n".join(prims))
    return scene


def export(scene, folder, name="out.usda"):
    """The rules that were reported, and the stage that was written."""
    usd = pytest.importorskip("pxr.Usd")
    result = report("convert", scene, "--physics", "-o", folder / name)
    return rules(result), usd.Stage.Open(str(folder / name))


def surfaces(stage):
    """The surface shader of each prim that binds a material, by the prim's name."""
    return {
        shape.GetName(): stage.GetPrimAtPath(target).GetChild("Surface")
        for shape in stage.Traverse()
        if shape.HasRelationship("material:binding")
        for target in shape.GetRelationship("material:binding").GetTargets()
    }


def value(surface, name):
    return surface.GetAttribute(f"inputs:{name}").Get()


def colours(stage):
    return {name: tuple(value(found, "diffuseColor")) for name, found in surfaces(stage).items()}


def textured(file):
    return material(
        "color3f inputs:diffuseColor = (0.1, 0.2, 0.3)",
        "color3f inputs:diffuseColor.connect = </Look/Image.outputs:rgb>",
        "float inputs:roughness.connect = </Look/Image.outputs:g>",
        nodes=[
            shader("Reader", "UsdPrimvarReader_float2", 'string inputs:varname = "st"'),
            shader(
                "Image",
                "UsdUVTexture",
                f"asset inputs:file = @{file}@",
                "float2 inputs:st.connect = </Look/Reader.outputs:result>",
            ),
        ],
    )


def test_the_demo_keeps_its_colours_in_usd(tmp_path):
    found, stage = export(DEMO, tmp_path)
    assert found == []
    written = {name.split("_")[0]: surface for name, surface in surfaces(stage).items()}
    for name, colour in DEMO_COLOURS.items():
        assert tuple(value(written[name], "diffuseColor")) == near(colour)
        assert value(written[name], "roughness") == near(0.18)
    assert written["Post"] == written["Cap"] != written["Ball"]


def test_the_demo_keeps_its_colours_in_mjcf(tmp_path):
    assert DROPPED not in rules(report("convert", DEMO, "-o", tmp_path / "out.xml"))
    written = {
        tuple(round(float(number), 5) for number in geom.get("rgba").split())
        for geom in ElementTree.parse(tmp_path / "out.xml").iter("geom")
        if geom.get("rgba")
    }
    assert written == {(*colour, 1) for colour in DEMO_COLOURS.values()}


def test_display_colour_and_opacity_are_inherited(tmp_path):
    group = prim(
        "Xform",
        "Group",
        "color3f[] primvars:displayColor = [(0.2, 0.4, 0.6)]",
        "float[] primvars:displayOpacity = [0.25]",
        prim("Cube", "Heir"),
    )
    found, stage = export(write(tmp_path, group, prim("Cube", "Bare")), tmp_path)
    assert found == []
    assert colours(stage) == {"Heir": near((0.2, 0.4, 0.6))}
    assert value(surfaces(stage)["Heir"], "opacity") == 0.25


def test_a_primvar_reader_falls_back_where_the_prim_has_no_such_primvar(tmp_path):
    reader = shader(
        "Reader",
        "UsdPrimvarReader_float3",
        'string inputs:varname = "tint"',
        "float3 inputs:fallback = (0, 0.5, 0)",
    )
    connection = "color3f inputs:diffuseColor.connect = </Look/Reader.outputs:result>"
    scene = write(
        tmp_path,
        material(connection, nodes=[reader]),
        prim("Cube", "Tinted", bound(), "color3f primvars:tint = (1, 0, 0)"),
        prim("Cube", "Plain", bound()),
    )
    assert colours(export(scene, tmp_path)[1]) == {"Tinted": (1, 0, 0), "Plain": (0, 0.5, 0)}


def test_a_colour_that_varies_is_reported(tmp_path):
    def painted(name, second):
        line = (
            f'color3f[] primvars:displayColor = [(1, 0, 0), {second}] (interpolation = "uniform")'
        )
        return mesh(POINTS, FACES, line, name=name)

    scene = write(tmp_path, painted("Even", (1, 0, 0)), painted("Pied", (0, 1, 0)))
    found, stage = export(scene, tmp_path)
    assert found == [DROPPED]
    assert colours(stage) == {"Even": (1, 0, 0)}


@pytest.mark.parametrize(
    ("line", "colour"),
    [("color3f inputs:diffuse_color_constant = (0, 0, 1)", (0, 0, 1)), ("", GREY)],
)
def test_an_mdl_shader_gives_its_base_colour_and_is_reported(tmp_path, line, colour):
    look = prim(
        "Material",
        "Look",
        "token outputs:mdl:surface.connect = </Look/Mdl.outputs:out>",
        prim("Shader", "Mdl", "uniform asset info:mdl:sourceAsset = @OmniPBR.mdl@", line),
    )
    found, stage = export(write(tmp_path, look, prim("Cube", "Box", bound())), tmp_path)
    assert found == ["geometry/shader-fallback"]
    assert colours(stage) == {"Box": near(colour)}


def foreign(*lines):
    return prim(
        "Material",
        "Look",
        "token outputs:surface.connect = </Look/Foreign.outputs:out>",
        prim("Shader", "Foreign", *lines),
    )


def test_an_mdl_shader_gives_its_roughness_and_metalness(tmp_path):
    look = foreign(
        "uniform asset info:mdl:sourceAsset = @OmniPBR.mdl@",
        "float inputs:metallic_constant = 0.75",
        "float inputs:reflection_roughness_constant = 0.25",
    )
    scene = write(tmp_path, look, prim("Cube", "Box", bound()))
    _, stage = export(scene, tmp_path)
    surface = surfaces(stage)["Box"]
    assert (value(surface, "metallic"), value(surface, "roughness")) == (0.75, 0.25)
    assert "physics/no-mjcf-form" in rules(report("convert", scene, "-o", tmp_path / "out.xml"))


def test_a_wgsl_material_gets_one_look_for_each_display_colour(tmp_path):
    look = foreign("uniform asset info:wgsl:sourceAsset = @tyre.wgsl@")
    painted = {"Rim": (1, 0, 0), "Spoke": (1, 0, 0), "Tread": (0, 0, 1)}
    cubes = [
        prim("Cube", name, bound(), f"color3f[] primvars:displayColor = [{colour}]")
        for name, colour in painted.items()
    ]
    found, stage = export(write(tmp_path, look, *cubes), tmp_path)
    assert found == ["geometry/shader-fallback"]
    assert colours(stage) == painted
    assert len(stage.GetPrimAtPath("/World/Looks").GetChildren()) == 2


@pytest.mark.parametrize(("inputs", "opacity"), [([], 0.25), (["float inputs:opacity = 1"], 1)])
def test_display_opacity_serves_a_surface_that_states_none(tmp_path, inputs, opacity):
    dome = prim("Cube", "Dome", bound(), "float[] primvars:displayOpacity = [0.25]")
    found, stage = export(write(tmp_path, material(*inputs), dome), tmp_path)
    assert found == []
    assert value(surfaces(stage)["Dome"], "opacity") == opacity


def test_an_empty_material_is_not_reported(tmp_path):
    scene = write(tmp_path, prim("Material", "Look"), prim("Cube", "Box", bound()))
    found, stage = export(scene, tmp_path)
    assert found == []
    assert colours(stage) == {"Box": near(GREY)}


def test_a_subset_needs_only_its_binding(tmp_path):
    subset = prim("GeomSubset", "Half", "int[] indices = [1]", bound())
    whole = mesh(POINTS, FACES, "color3f[] primvars:displayColor = [(0, 1, 0)]", subset)
    found, stage = export(write(tmp_path, matte((1, 0, 0)), whole), tmp_path)
    assert found == []
    assert colours(stage) == {"Half": (1, 0, 0), "It": (0, 1, 0)}


def test_a_texture_is_packed_with_its_channel(tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "wood.png")
    scene = write(tmp_path, textured("wood.png"), prim("Cube", "Box", bound()))
    found, stage = export(scene, tmp_path, "out.usdz")
    surface = surfaces(stage)["Box"]
    (source,) = surface.GetAttribute("inputs:roughness").GetConnections()
    file = stage.GetPrimAtPath(source.GetPrimPath()).GetAttribute("inputs:file")
    assert (found, source.name, file.GetDisplayName()) == ([], "outputs:g", "wood.png")
    assert colours(stage) == {"Box": near((0.1, 0.2, 0.3))}


@pytest.mark.parametrize(
    ("file", "rule"), [("absent.png", "geometry/image"), ("tile.<UDIM>.png", DROPPED)]
)
def test_a_texture_that_is_left_out_is_reported(tmp_path, file, rule):
    Image.new("RGB", (2, 2)).save(tmp_path / "tile.1001.png")
    scene = write(tmp_path, textured(file), prim("Cube", "Box", bound()))
    found, stage = export(scene, tmp_path)
    assert set(found) == {rule}
    assert colours(stage) == {"Box": near((0.1, 0.2, 0.3))}


def test_a_camera_keeps_its_view_or_is_reported(tmp_path):
    eye = prim("Camera", "Eye", "float focalLength = 20", "float horizontalAperture = 30")
    blind = prim("Camera", "Blind", "float2 clippingRange = (2, 1)")
    found, stage = export(write(tmp_path, eye, blind), tmp_path)
    (camera,) = (each for each in stage.Traverse() if each.GetTypeName() == "Camera")
    aperture = camera.GetAttribute("horizontalAperture").Get()
    assert found == [DROPPED]
    assert aperture / camera.GetAttribute("focalLength").Get() == near(1.5)


def test_an_invisible_ancestor_hides_a_visual(tmp_path):
    hidden = prim("Xform", "Group", 'token visibility = "invisible"', prim("Cube", "Hidden"))
    _, stage = export(write(tmp_path, hidden, prim("Cube", "Shown")), tmp_path)
    cubes = [each for each in stage.Traverse() if each.GetTypeName() == "Cube"]
    states = {cube.GetName(): cube.GetAttribute("visibility").Get() for cube in cubes}
    assert states == {"Hidden": "invisible", "Shown": "inherited"}
