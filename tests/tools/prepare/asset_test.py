"""From files of each format to a prop that passes SimReady, Isaac Sim and OpenUSD's validators."""

import base64
import csv
import json
import shutil

import numpy as np
import pytest

pytest.importorskip("pxr", reason="OpenUSD is absent")
from harness import PROJECT, SHARED, needs_shared, report, rules, simstage  # noqa: E402
from props import (  # noqa: E402
    assert_compliant,
    bounds,
    box,
    colliders,
    inverted,
    mass_properties,
    mesh_prim,
    prepare,
    write_asset,
    write_stl,
)
from provoking import assert_finding  # noqa: E402
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade  # noqa: E402

# It is 1 by 2 by 3 tenths, and away from the origin.
BLOCK = box((1, 1, 1), (1.1, 1.2, 1.3))
Z_UP = [[-0.05, -0.1, 0], [0.05, 0.1, 0.3]]
Y_UP = [[-0.05, -0.15, 0], [0.05, 0.15, 0.2]]
X_UP = [[-0.15, -0.1, 0], [0.15, 0.1, 0.1]]
IMAGE = min((PROJECT / "docs/images").glob("*.png"), key=lambda it: it.stat().st_size).read_bytes()


def numbers(array):
    return " ".join(map(str, np.ravel(array)))


def write_obj(folder):
    lines = [f"v {numbers(it)}" for it in BLOCK.reshape(-1, 3)] + ["vt 0 0", "usemtl paint"]
    lines += [f"f {i + 1}/1 {i + 2}/1 {i + 3}/1" for i in range(0, 36, 3)]
    (folder / "paint.png").write_bytes(IMAGE)
    (folder / "it.mtl").write_text("newmtl paint\nKd 1 1 1\nmap_Kd paint.png\n")
    (folder / "it.obj").write_text("mtllib it.mtl\n" + "\n".join(lines) + "\n")
    return folder / "it.obj"


def write_ply(folder):
    lines = [
        "ply",
        "format ascii 1.0",
        "element vertex 36",
        *(f"property float {k}" for k in "xyz"),
    ]
    lines += ["element face 12", "property list uchar int vertex_indices", "end_header"]
    lines += [numbers(it) for it in BLOCK.reshape(-1, 3)]
    lines += [f"3 {i} {i + 1} {i + 2}" for i in range(0, 36, 3)]
    (folder / "it.ply").write_text("\n".join(lines) + "\n")
    return folder / "it.ply"


def write_collada(folder):
    (folder / "it.dae").write_text(f"""<COLLADA version="1.4.1">
<asset><unit name="cm" meter="0.01"/><up_axis>X_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh><source id="p">
<float_array id="a" count="108">{numbers(100 * BLOCK)}</float_array><technique_common>
<accessor source="#a" count="36" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices><triangles count="12">
<input semantic="VERTEX" source="#v" offset="0"/><p>{numbers(range(36))}</p></triangles>
</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
<node><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>""")
    return folder / "it.dae"


def write_gltf(folder):
    def embedded(kind, data):
        return f"data:{kind};base64,{base64.b64encode(data).decode()}"

    data = BLOCK.astype("<f4").tobytes()
    array = {"bufferView": 0, "componentType": 5126, "count": 36}
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}
    model = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": embedded("image/png", IMAGE)}],
        "accessors": [{**array, "type": "VEC3"}, {**array, "type": "VEC2"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), "uri": embedded("application/octet-stream", data)}],
    }
    (folder / "it.gltf").write_text(json.dumps(model))
    return folder / "it.gltf"


def write_block(folder):
    return write_stl(folder / "it.stl", BLOCK)


def images(stage):
    paths = [it.GetAttribute("inputs:file").Get() for it in stage.Traverse()]
    return [it.resolvedPath for it in paths if it]


@pytest.mark.parametrize(
    ("write", "options", "expected", "textured"),
    [
        (write_block, [], Z_UP, False),
        (write_block, ["--up=y", "--size=0.3"], Y_UP, False),
        (write_obj, [], Z_UP, True),
        (write_ply, ["--up=x"], X_UP, False),
        (write_collada, [], X_UP, False),
        (write_collada, ["--unit=cm", "--up=z"], Z_UP, False),
        (write_gltf, [], Y_UP, True),
    ],
)
def test_a_mesh_file_becomes_a_prop(tmp_path, write, options, expected, textured):
    result, stage = prepare(write(tmp_path), "--material=rubber", *options)
    assert not rules(result) and len(result["checks"]) == 5
    assert_compliant(tmp_path / "out/prop.usda")
    np.testing.assert_allclose(bounds(stage), expected, atol=1e-6)
    np.testing.assert_allclose(bounds(stage, "guide"), expected, atol=1e-6)
    assert mass_properties(stage)[0] == pytest.approx(1100 * 0.006, rel=1e-5)
    assert stage.GetDefaultPrim().GetAttribute("semantics:labels:class").Get() == ["it"]

    (collider,) = colliders(stage)
    material = UsdShade.MaterialBindingAPI(collider).ComputeBoundMaterial("physics")[0]
    assert UsdPhysics.MaterialAPI(material).GetStaticFrictionAttr().Get() == 1
    copies = list((tmp_path / "out/textures").glob("*"))
    assert [it.read_bytes() for it in copies] == [IMAGE] * textured
    assert images(stage) == list(map(str, copies))


def test_the_choices_are_printed_and_a_package_is_whole(tmp_path):
    output = tmp_path / "it.usdz"
    printed = simstage("prepare", write_gltf(tmp_path), "--mass=2", "-o", output).stdout
    for words in ("y, as the file says", "0.1 x 0.3 x 0.2 m", "box, within 0 mm", "2 kg", "passed"):
        assert words in printed
    assert sorted(it.name for it in tmp_path.iterdir()) == ["it.gltf", "it.usdz"]
    assert_compliant(output)


def test_preparing_a_prop_again_gives_the_same_prop(tmp_path):
    first, _ = prepare(write_obj(tmp_path), "--label=brick", "--no-drop")
    second, stage = prepare(tmp_path / "out/prop.usda", "--no-drop")
    assert rules(second) == ["prepare/left-out"] and len(colliders(stage)) == 1
    for key in ("label", "collider", "mass", "size"):
        assert second["prop"][key] == pytest.approx(first["prop"][key])
    assert_compliant(tmp_path / "out/out/prop.usda")


def test_an_inside_out_mesh_faces_outwards(tmp_path):
    result, stage = prepare(write_stl(tmp_path / "it.stl", inverted(BLOCK)), "--no-drop")
    assert_finding(result, "prepare/mended", "inside out", "it.stl")
    assert_compliant(tmp_path / "out/prop.usda")
    (mesh,) = (UsdGeom.Mesh(it) for it in stage.Traverse() if it.IsA(UsdGeom.Mesh))
    corners = np.array(mesh.GetPointsAttr().Get())[mesh.GetFaceVertexIndicesAttr().Get()]
    outwards = corners[::3] - (0, 0, 0.15)
    assert ((outwards * np.array(mesh.GetNormalsAttr().Get())).sum(axis=1) > 0).all()


# ---- USD ----

PAINT = """def Scope "Looks" { def Material "Paint" {
    token outputs:surface.connect = </Looks/Paint/Surface.outputs:surface>
    def Shader "Surface" { uniform token info:id = "UsdPreviewSurface"; token outputs:surface; }
}
}"""
BOUND = 'prepend apiSchemas = ["MaterialBindingAPI"]'
DOUBLED = 'float3 xformOp:scale = (2, 2, 2)\nuniform token[] xformOpOrder = ["xformOp:scale"]'


def group(name, *lines, kind="Xform", metadata=""):
    return f'def {kind} "{name}" ({metadata}) {{\n' + "\n".join(lines) + "\n}"


def painted(name, triangles):
    return mesh_prim(name, triangles, "rel material:binding = </Looks/Paint>", metadata=BOUND)


ROOTS = {
    "a mesh": [painted("Thing", 100 * BLOCK)],
    "a scope": [group("Thing", painted("M", 100 * BLOCK), kind="Scope")],
    "a scaled group": [group("Thing", DOUBLED, painted("Thing", 50 * BLOCK))],
    "an instance": [
        'class "Kind" {\n' + mesh_prim("M", 100 * BLOCK) + "\n}",
        group(
            "Thing",
            "rel material:binding = </Looks/Paint>",
            metadata=f"instanceable = true; references = </Kind>; {BOUND}",
        ),
    ],
}


@pytest.mark.parametrize("root", ROOTS)
def test_an_asset_in_centimetres_with_y_up(tmp_path, root):
    source = write_asset(tmp_path, *ROOTS[root], PAINT, head='defaultPrim = "Thing"')
    result, stage = prepare(source, "--no-drop")
    assert not rules(result)
    assert_compliant(tmp_path / "out/prop.usda")
    np.testing.assert_allclose(bounds(stage), Y_UP, atol=1e-6)
    np.testing.assert_allclose(bounds(stage, "guide"), Y_UP, atol=1e-6)
    (mesh,) = (it for it in stage.Traverse(Usd.TraverseInstanceProxies()) if it.IsA(UsdGeom.Mesh))
    material = UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0]
    assert material.ComputeSurfaceSource()[0].GetPath() == "/Thing/Looks/Paint/Surface"


def test_without_a_default_prim_all_roots_are_one_prop(tmp_path):
    halves = box((0, 0, 0), (0.1, 0.2, 0.1)), box((0, 0, 0.1), (0.1, 0.2, 0.3))
    prims = mesh_prim("A", halves[0]), mesh_prim("B", halves[1])
    _, stage = prepare(write_asset(tmp_path, *prims, head='metersPerUnit = 1; upAxis = "Z"'))
    assert_compliant(tmp_path / "out/prop.usda")
    np.testing.assert_allclose(bounds(stage), Z_UP, atol=1e-6)


@pytest.mark.parametrize("on_root", [True, False])
def test_each_variant_has_its_own_collider_and_mass(tmp_path, on_root):
    sizes = f'variantSet "size" = {{\n"small" {{\n}}\n"large" {{\n{DOUBLED}\n}}\n}}'
    metadata = 'variantSets = "size"; variants = { string size = "small" }'
    thing = group("Thing" if on_root else "Part", mesh_prim("M", BLOCK), sizes, metadata=metadata)
    result, stage = prepare(write_asset(tmp_path, thing if on_root else group("Thing", thing)))
    name = "size" if on_root else "Part_size"
    assert list(result["variants"]) == [f"{name}=large"]
    assert rules(result) == ([] if on_root else ["layout/variant-set-moved"])
    assert_compliant(tmp_path / "out/prop.usda")

    stage.SetEditTarget(stage.GetSessionLayer())
    for variant, scale in ("small", 1), ("large", 2):
        stage.GetDefaultPrim().GetVariantSet(name).SetVariantSelection(variant)
        np.testing.assert_allclose(bounds(stage), scale * np.array(Z_UP), atol=1e-6)
        np.testing.assert_allclose(bounds(stage, "guide"), scale * np.array(Z_UP), atol=1e-6)
        assert mass_properties(stage)[0] == pytest.approx(6.3 * scale**3, rel=1e-5)


def test_what_a_prop_cannot_have_is_reported(tmp_path):
    spin = "double xformOp:rotateZ.timeSamples = { 0: 0, 9: 90 }\n"
    spin += 'uniform token[] xformOpOrder = ["xformOp:rotateZ"]'
    thing = group(
        "Thing",
        "asset model:cardTextureXPos = @./card.png@",
        mesh_prim("M", BLOCK, spin),
        group("Image", "asset inputs:file = @./gone.png@", kind="Shader"),
    )
    ground = mesh_prim("Ground", box((-9, -9, -1), (9, 9, 0)))
    result, stage = prepare(write_asset(tmp_path, thing, ground), "--no-drop")
    np.testing.assert_allclose(bounds(stage), Z_UP, atol=1e-6)
    assert_finding(result, "prepare/left-out", "no part of", "thing.usda", "Ground", "/Ground")
    assert_finding(result, "prepare/animated", "of the start", "thing.usda", '"M"', "/Thing/M")
    assert_finding(result, "prepare/cards-left-out", "cards", "thing.usda", "#usda")
    where = "thing.usda", "gone.png", "/Thing/Image.inputs:file"
    assert_finding(result, "prepare/missing-file", "gone.png", *where)


@needs_shared
def test_the_teapot(tmp_path):
    source = SHARED / "corpus/usd-wg/full_assets/Teapot/Teapot.usd"
    output = tmp_path / "first/Teapot.usda"
    result = report("prepare", source, "--collider=hull", "--mass=1", "-o", output)
    assert list(result["variants"]) == ["modelVariant=Fancy"]
    shutil.move(output.parent, tmp_path / "moved")
    assert_compliant(tmp_path / "moved/Teapot.usda")
    assert all(
        str(tmp_path) in it for it in images(Usd.Stage.Open(f"{tmp_path}/moved/Teapot.usda"))
    )


# ---- Refusals ----


def test_an_implausible_size_asks_for_the_unit(tmp_path):
    source = write_stl(tmp_path / "it.stl", 1000 * BLOCK)
    result, _ = prepare(source, status=1)
    assert_finding(result, "prepare/implausible-size", "--unit mm makes it 0.3 m", "it.stl")
    np.testing.assert_allclose(bounds(prepare(source, "--unit=mm")[1]), Z_UP, atol=1e-6)


def test_a_mechanism_and_an_empty_asset_are_refused(tmp_path):
    thing = group("Thing", mesh_prim("M", BLOCK), group("Hinge", kind="PhysicsRevoluteJoint"))
    result, _ = prepare(write_asset(tmp_path, thing), status=1)
    assert_finding(result, "prepare/not-one-body", "joint", "thing.usda", "Hinge", "/Thing/Hinge")
    result, _ = prepare(write_asset(tmp_path, group("Thing")), status=1)
    assert_finding(result, "prepare/no-surface", "no visible surface", "thing.usda", "#usda")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--material=oak"], "wood"),
        (["--collider=mesh"], "hull"),
        (["--unit=m", "--size=1"], "both"),
    ],
)
def test_a_bad_option(tmp_path, options, words):
    result, _ = prepare(write_block(tmp_path), *options, status=2)
    assert_finding(result, "prepare/bad-option", words)


def test_a_batch_of_a_folder(tmp_path):
    meshes = tmp_path / "meshes"
    meshes.mkdir()
    write_obj(meshes)
    write_stl(meshes / "scene.stl", BLOCK)
    write_stl(meshes / "too large.STL", 1000 * BLOCK)
    command = "batch", "prepare", meshes, "-o", tmp_path / "props", "--", "--material", "wood"
    simstage(*command, status=1)
    with open(tmp_path / "props/results.csv") as file:
        rows = list(csv.DictReader(file))
    assert [it["status"] for it in rows] == ["ok", "ok", "failed"]
    assert float(rows[0]["mass"]) == pytest.approx(3.6, rel=1e-5)
    assert "--unit mm" in rows[2]["message"]

    # A new texture makes its job run again, and the prop needs nothing of its source.
    (meshes / "paint.png").write_bytes(IMAGE + b"\0")
    simstage(*command, status=1)
    shutil.rmtree(meshes)
    prop = next((tmp_path / "props/jobs").glob("*/it.usda"))
    assert_compliant(prop)
    (image,) = images(Usd.Stage.Open(str(prop)))
    with open(image, "rb") as file:
        assert file.read() == IMAGE + b"\0"
