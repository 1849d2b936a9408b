"""A package carries all that its programs read, and they run from it as from their source."""

import shutil
import zipfile

import pytest
from harness import PROJECT, report, rules, simstage
from judge import Usd
from program_scenes import printed, program
from scenes import write

TREE = """<root BTCPP_format="4" main_tree_to_execute="{0}">
{1}<BehaviorTree ID="{0}">{2}</BehaviorTree></root>"""
FILES = {
    "scenes/pilot.rhai": 'import "../common/gain" as gain; import "lunco://lib/bias" as bias;\n'
    "print(gain::P + bias::B + doubled(1));",
    "scenes/beside.rhai": "export const N = 7;",
    "scenes/spare.rhai": 'import "../common/spare_gain" as gain; print(gain::P);',
    "common/gain.rhai": 'import "inner/base" as base; export const P = base::P;',
    "common/inner/base.rhai": "export const P = 100;",
    "common/spare_gain.rhai": "export const P = 55;",
    "assets/lib/bias.rhai": "export const B = 20;",
    "assets/scripting/prelude/mine.rhai": "fn doubled(x) { 2 * x }",
    "assets/models/Constants.mo": "package Constants constant Real k = 3; end Constants;",
    "scenes/route.btxml": TREE.format(
        "Main", '<include path="../common/leg.xml"/>', '<SubTree ID="Leg"/>'
    ),
    "common/leg.xml": TREE.format("Leg", '<include path="greet.rhai"/>', "<greet/>"),
    "common/greet.rhai": 'fn greet(me) { print("hello"); true }',
    "scenes/Ramp.mo": "model Ramp output Real y(start = 0, fixed = true);\n"
    "equation der(y) = Constants.k * Parts.Rates.r; end Ramp;",
    "scenes/Parts/package.mo": "package Parts end Parts;",
    "scenes/Parts/Rates.mo": "within Parts; package Rates constant Real r = 2; end Rates;",
    "scenes/double.py": "from helpers.gain import K\noutputs['y'] = K\n",
    "scenes/helpers/__init__.py": "",
    "scenes/helpers/gain.py": "from . import base\nK = 2 * base.K\n",
    "scenes/helpers/base.py": "K = 4\n",
}
OPTIONS = f"""def "Options" (variantSets = "kind") {{
    variantSet "kind" = {{
        "spare" {{
            {program("Spare", "@./spare.rhai@")}
        }}
    }}
}}
"""


@pytest.fixture
def scene(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "source" / name).write_text(text)
    return write(
        tmp_path / "source/scenes",
        program("Pilot", "@./pilot.rhai@"),
        program("Inline", 'import "beside" as beside; print(beside::N);'),
        program("Route", "@./route.btxml@"),
        program("Ramp", "@./Ramp.mo@", "float outputs:y"),
        program("Double", "@./double.py@", "float outputs:y"),
        OPTIONS,
    )


def assert_runs(file, *options):
    result = report("run", file, "--seconds", 0.5, "--trust", *options)
    assert {"122", "7", "hello"} <= set(printed(result))
    assert result["ports"]["/Ramp.outputs:y"] == pytest.approx(3)
    assert result["ports"]["/Double.outputs:y"] == 8
    return result


@pytest.mark.parametrize("way", ["plain", "flattened", "library", "twice", "flattened twice"])
def test_programs_run_from_a_package(tmp_path, scene, way):
    options = ["--flatten"] if way == "flattened" else []
    if way == "library":
        (tmp_path / "source/assets").rename(tmp_path / "source/shelf")
        options = ["--library", tmp_path / "source/shelf"]
    package = tmp_path / "out.usdz"
    assert not rules(report("convert", scene, "-o", package, *options))
    shutil.rmtree(tmp_path / "source")
    if way.endswith("twice"):
        options = ["--flatten"] if way.startswith("flattened") else []
        assert not rules(report("convert", package, "-o", tmp_path / "again.usdz", *options))
        package.unlink()
        package = tmp_path / "again.usdz"

    assert_runs(package)
    assert Usd.Stage.Open(str(package)).GetPrimAtPath("/Ramp")
    if not way.startswith("flattened"):
        assert "55" in printed(assert_runs(package, "--select", "/Options:kind=spare"))


def test_the_programs_of_a_referenced_package_run(tmp_path):
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets/bias.rhai").write_text("export const B = 20;")
    (tmp_path / "pilot.rhai").write_text('import "lunco://bias" as bias; print(bias::B);')
    part = write(tmp_path, program("Pilot", "@./pilot.rhai@"), name="part.usda")
    simstage("convert", part, "-o", tmp_path / "part.usdz")
    shutil.rmtree(tmp_path / "assets")
    top = write(tmp_path, 'def "A" (references = @./part.usdz@</Pilot>) {\n}\n')
    simstage("convert", top, "-o", tmp_path / "nested.usdz")
    simstage("convert", top, "--flatten", "-o", tmp_path / "flat.usdz")
    assert printed(report("run", top, "--seconds", 0.1)) == ["20"]
    (tmp_path / "part.usdz").unlink()
    for name in ("nested.usdz", "flat.usdz"):
        assert printed(report("run", tmp_path / name, "--seconds", 0.1)) == ["20"]


def test_the_packed_showcase_runs_like_its_source(tmp_path):
    source = PROJECT / "examples/showcase/showcase.usda"
    simstage("convert", source, "-o", tmp_path / "showcase.usdz")
    packed, plain = (
        report("run", it, "--seconds", 3) for it in (tmp_path / "showcase.usdz", source)
    )
    assert packed["bodies"] == plain["bodies"] and packed["ports"] == plain["ports"]
    simstage("check", tmp_path / "showcase.usdz")


def test_a_missing_import_is_not_packed_in_silence(tmp_path):
    (tmp_path / "pilot.rhai").write_text('import "absent" as absent;')
    scene = write(tmp_path, program("Pilot", "@./pilot.rhai@"))
    result = report("convert", scene, "-o", tmp_path / "out.usdz", status=1)
    assert rules(result) == ["program/source"] and not (tmp_path / "out.usdz").exists()


def test_a_file_that_is_named_by_its_absolute_path_is_reported(tmp_path):
    (tmp_path / "leg.xml").write_text(TREE.format("Leg", "", "<AlwaysSuccess/>"))
    include = f'<include path="{tmp_path}/leg.xml"/>'
    scene = write(tmp_path, program("Route", TREE.format("Main", include, '<SubTree ID="Leg"/>')))
    result = report("convert", scene, "-o", tmp_path / "out.usdz")
    assert rules(result) == ["file/program-outside-package"]


def test_materials_bring_their_textures_and_modules(tmp_path):
    files = {
        "looks/steel.mdl": 'import .::parts::base::*;\ntexture_2d("../maps/steel.png")',
        "looks/parts/base.mdl": 'texture_2d("./noise.png")',
        "looks/parts/noise.png": "",
        "looks/rust.mtlx": '<a fileprefix="../maps/"><b value="rust.&lt;UDIM&gt;.png"/></a>',
        "maps/steel.png": "",
        "maps/rust.1003.png": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    scene = write(
        tmp_path, 'def "A" {\nasset[] looks = [@looks/steel.mdl@, @looks/rust.mtlx@]\n}\n'
    )
    simstage("convert", scene, "-o", tmp_path / "out.usdz")
    assert set(zipfile.ZipFile(tmp_path / "out.usdz").namelist()) == {"scene.usda", *files}


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def asset(folder, *prims):
    world = 'def Xform "W" {\n' + "\n".join(prims) + "\n}"
    return write(folder, world, head='defaultPrim = "W"')


def output_of_package(tmp_path, scene, *options):
    simstage("convert", scene, "-o", tmp_path / "out.usdz", *options)
    shutil.rmtree(tmp_path / "source")
    return printed(report("run", tmp_path / "out.usdz", "--seconds", 0.05, "--trust"))


def test_a_package_has_a_script_that_another_starts(tmp_path):
    start = 'fn on_start(me) { cmd("RunScenarioAsset", #{target: me, source_asset: "b.rhai"}); }'
    files = {"b.rhai": 'import "c" as c; print(c::N);', "c.rhai": "export const N = 7;"}
    lay_out(tmp_path / "source", files | {"a.rhai": start})
    scene = asset(tmp_path / "source", program("P", "@a.rhai@"))
    assert output_of_package(tmp_path, scene) == ["7"]


def test_a_python_package_needs_no_init_file(tmp_path):
    lay_out(tmp_path / "source", {"a.py": "from x.y import m; print(m.N)", "x/y/m.py": "N = 7"})
    scene = asset(tmp_path / "source", program("P", "@a.py@"))
    assert set(output_of_package(tmp_path, scene)) == {"7"}


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_packed_layout_keeps_its_imports(tmp_path, is_nested):
    files = {
        "s/a.rhai": 'import "lunco://k" as k; print(k::N);',
        "assets/k.rhai": "export const N = 7;",
    }
    lay_out(tmp_path / "source", files)
    scene = asset(tmp_path / "source/s", program("P", "@a.rhai@"))
    if is_nested:
        simstage("convert", scene, "-o", tmp_path / "source/inner.usdz")
        outer = 'def Xform "W" (references = @inner.usdz@) {}'
        scene = write(tmp_path / "source", outer, head='defaultPrim = "W"')
    assert output_of_package(tmp_path, scene, "--layout", "isaac-prop") == ["7"]


def test_two_modules_never_become_one(tmp_path):
    files = {"s/a.rhai": 'import "assets/k" as a; import "lunco://k" as b;'}
    lay_out(tmp_path, files | {"s/assets/k.rhai": "1", "lib/k.rhai": "2"})
    scene = asset(tmp_path / "s", program("P", "@a.rhai@"))
    options = "--library", tmp_path / "lib", "-o", tmp_path / "out.usdz"
    assert rules(report("convert", scene, *options, status=1)) == ["file/moved-program"]
    assert not (tmp_path / "out.usdz").exists()


@pytest.mark.parametrize("output", ["flat.usda", "flat.usdz"])
def test_flattening_does_not_swap_the_import_of_an_inline_program(tmp_path, output):
    lay_out(tmp_path, {"part/k.rhai": "1", "k.rhai": "2"})
    asset(tmp_path / "part", program("P", 'import "k" as k;'))
    scene = write(tmp_path, 'def "W" (references = @part/scene.usda@) {}')
    result = report("convert", scene, "--flatten", "-o", tmp_path / output, status=1)
    assert rules(result) == ["file/moved-program"] and not (tmp_path / output).exists()
    assert not report("convert", scene, "--flatten", "-o", tmp_path / "part/flat.usda")["findings"]


@pytest.mark.parametrize("keep_going", [False, True])
def test_a_package_is_verified_before_it_replaces_an_earlier_one(tmp_path, keep_going):
    lay_out(tmp_path, {"part/k.rhai": "1"})
    part = asset(tmp_path / "part", program("P", 'import "k" as k;'))
    (tmp_path / "out").mkdir()
    package = tmp_path / "out/scene.usdz"
    simstage("convert", part, "-o", package)
    earlier = package.read_bytes()

    # Flattening moves the program away from its import, which only reading the package shows.
    scene = write(tmp_path, 'def "W" (references = @part/scene.usda@) {}')
    options = ["--keep-going"] if keep_going else []
    result = report("convert", scene, "--flatten", "-o", package, *options, status=1)
    (missing,) = (it for it in result["findings"] if it["rule"] == "program/source")
    assert missing["file"] == f"{package}/scene.usdc"
    assert (package.read_bytes() != earlier) == keep_going
    assert list(package.parent.iterdir()) == [package]
