"""`schema generate`: OpenUSD loads what it writes, and so does simstage."""

import json
import os
import subprocess
import sys

import pytest
from harness import report, rules, simstage

Usd = pytest.importorskip("pxr.Usd")
from pxr import Tf  # noqa: E402

HEAD = """#usda 1.0
(subLayers = [@usd/schema.usda@, @usdGeom/schema.usda@])
over "GLOBAL" (customData = { string libraryName = "farm" }) {}
"""
CLASSES = """
class "PumpAPI" (inherits = </APISchemaBase>; prepend apiSchemas = ["PhysicsMassAPI"]) {
    double pump:flow = 2 (customData = { string apiName = "flow"; double min = 0; double max = 5 })
}
class "ValveAPI" (
    inherits = </APISchemaBase>
    customData = { token apiSchemaType = "multipleApply"; token propertyNamespacePrefix = "valve" }
) {
    bool open = true
}
class "Vessel" (inherits = </Cylinder>) {
    float litres = 7
}
class Tank "Tank" (inherits = </Vessel>) {
    double radius = 3
}
"""
SCENE = """#usda 1.0
(defaultPrim = "T"; upAxis = "Z"; metersPerUnit = 1)
def Tank "T" (apiSchemas = ["PumpAPI", "ValveAPI:drain"]) {
%s
}
"""


def in_openusd(folder, code):
    """Plug-ins are read once, so each needs a process of its own."""
    environment = os.environ | {"PXR_PLUGINPATH_NAME": str(folder)}
    program = f"import json\nfrom pxr import Usd, UsdGeom\n{code}"
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert not done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "schema.usda").write_text(HEAD + CLASSES)
    simstage("schema", "generate", tmp_path / "schema.usda")
    return tmp_path


def test_openusd_loads_it_with_fallbacks_bases_and_slider_hints(plugin):
    (plugin / "scene.usda").write_text(SCENE % "")
    code = f"""stage = Usd.Stage.Open({str(plugin / "scene.usda")!r})
tank = stage.GetPrimAtPath("/T")
names = ["pump:flow", "valve:drain:open", "litres", "radius", "height", "physics:mass"]
values = [tank.GetAttribute(it).Get() for it in names]
print(json.dumps([values, tank.IsA(UsdGeom.Gprim), tank.GetAttribute(names[0]).GetCustomData()]))"""
    assert in_openusd(plugin, code) == [[2, True, 7, 3, 2, 0], True, {"min": 0, "max": 5}]


def test_the_generated_layer_passes_check(plugin):
    assert rules(report("check", plugin / "generatedSchema.usda")) == []


def test_the_source_is_not_written_over(tmp_path):
    source = tmp_path / "generatedSchema.usda"
    source.write_text(HEAD + CLASSES)
    assert rules(report("schema", "generate", source, status=2)) == ["file/overwrites-input"]
    assert source.read_text() == HEAD + CLASSES


def test_every_standard_type_can_be_a_base(tmp_path):
    registry = Usd.SchemaRegistry
    types = {
        registry.GetSchemaTypeName(it): it.typeName
        for it in Tf.Type(Usd.Typed).GetAllDerivedTypes()
    }
    classes = "".join(f'class "My{name}" (inherits = </{name}>) {{}}\n' for name in types if name)
    (tmp_path / "schema.usda").write_text(HEAD + classes)
    simstage("schema", "generate", cwd=tmp_path)
    written = json.loads((tmp_path / "plugInfo.json").read_text())["Plugins"][0]["Info"]["Types"]
    assert {name: written[f"FarmMy{name}"]["bases"][0] for name in types} == types


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("double pump:flow = 9", "usd/slider-value"),
        ("double pump:folw = 1", "usd/unknown-attribute"),
        ('string litres = "7"', "usd/wrong-type"),
        ("bool valve:inlet:open = false", "usd/schema-not-applied"),
    ],
)
def test_check_knows_it_by_flag_or_by_setting(plugin, line, rule):
    scene = plugin / "scene.usda"
    scene.write_text(SCENE % line)
    assert rules(report("check", scene)) == []
    assert rules(report("check", scene, "--schema", plugin)) == [rule]
    (plugin / "simstage.toml").write_text('[check]\nschemas = ["."]\n')
    assert rules(report("check", scene)) == [rule]


def test_stale_files_fail_the_check_and_stay(plugin):
    source, before = plugin / "schema.usda", (plugin / "generatedSchema.usda").read_text()
    simstage("schema", "generate", source, "--check")
    source.write_text(HEAD + CLASSES.replace("7", "8"))
    assert rules(report("schema", "generate", source, "--check", status=1)) == ["schema/stale"]
    assert (plugin / "generatedSchema.usda").read_text() == before


@pytest.mark.parametrize(
    "bad", ['class "A" (inherits = </Nope>) {}', 'class "A" (inherits = </A>) {}', 'def "A" {}']
)
def test_a_bad_class_is_refused_with_its_line(tmp_path, bad):
    (tmp_path / "schema.usda").write_text(HEAD + bad)
    [finding] = report("schema", "generate", cwd=tmp_path, status=1)["findings"]
    assert finding["line"] == 4 and not (tmp_path / "plugInfo.json").exists()
