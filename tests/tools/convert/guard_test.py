"""No output of any command replaces a file that its input depends on."""

import os

import pytest
from harness import report, rules, simstage
from program_scenes import program
from scenes import ball, prim, write

LAYER = '#usda 1.0\n(defaultPrim = "P")\ndef "P" {{\n{}\n}}\n'
TREE = '<root BTCPP_format="4">{}<BehaviorTree ID="{}"><AlwaysSuccess/></BehaviorTree></root>'
MATERIAL = '<materialx fileprefix="maps/"><input type="filename" value="rust.png"/></materialx>'
FILES = {
    "part.usda": LAYER.format('def "Inner" (references = @./deep/inner.usda@) {\n}'),
    "deep/inner.usda": LAYER.format("asset map = @../maps/skin.<UDIM>.png@"),
    "unselected.usda": LAYER.format("asset look = @./look.mtlx@"),
    "clip.1.usda": LAYER.format(""),
    "look.mtlx": MATERIAL,
    "maps/skin.1002.png": "a tile",
    "maps/rust.png": "named by MaterialX alone",
    "main.btxml": TREE.format('<include path="more.xml"/>', "Main").replace(
        "<root ", '<root main_tree_to_execute="Main" '
    ),
    "more.xml": TREE.format("", "More"),
    "pilot.rhai": 'import "gains.csv" as gains;',
    "gains.csv": "export const P = 1;",
}
CLIPS = """def "Clipped" (clips = { dictionary default = {
    string templateAssetPath = "./clip.#.usda"
    double templateStartTime = 1
    double templateEndTime = 1
    double templateStride = 1
    string primPath = "/P"
} }) {
}
"""
VARIANTS = """def "Options" (variantSets = "kind") {
    variantSet "kind" = {
        "other" (payload = @./unselected.usda@) {
        }
    }
}
"""


@pytest.fixture
def here(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    write(
        tmp_path,
        ball("Ball", (0, 0, 1)),
        'def "Part" (references = @./part.usda@) {\n}\n',
        CLIPS,
        VARIANTS,
        program("Tree", "@./main.btxml@"),
        program("Pilot", "@./pilot.rhai@"),
    )
    (tmp_path / "link.usda").symlink_to("deep/inner.usda")
    os.link(tmp_path / "part.usda", tmp_path / "hard.usda")
    return tmp_path


def contents(folder):
    return {it: it.read_bytes() for it in folder.rglob("*") if it.is_file()}


LAYERS = [
    "scene.usda",
    "deep/inner.usda",
    "unselected.usda",
    "clip.1.usda",
    "link.usda",
    "hard.usda",
]


@pytest.mark.parametrize(
    ("command", "outputs"),
    [
        ("convert -o", LAYERS),
        ("convert --flatten -o", LAYERS),
        ("convert --physics -o", [*LAYERS, "more.xml"]),
        ("run --seconds 0.01 -o", [*LAYERS, "gains.csv"]),
        ("render --size 8 -o", ["maps/skin.1002.png", "maps/rust.png"]),
        ("render --size 8 -o new.png --depth", ["maps/rust.png"]),
    ],
)
def test_an_input_is_never_replaced(here, command, outputs):
    before = contents(here)
    name, *options = command.split()
    for output in outputs:
        result = report(name, "scene.usda", *options, output, status=2, cwd=here)
        assert "file/overwrites-input" in rules(result), output
        assert contents(here) == before


def test_an_earlier_output_is_replaced(here):
    for seconds in (0.01, 0.02):
        simstage("run", "scene.usda", "--seconds", seconds, "-o", "out.csv", cwd=here)
    assert (here / "out.csv").read_text().splitlines()[-1].startswith("0.02,")


def test_a_package_that_the_input_uses_is_not_replaced(here):
    simstage("convert", "part.usda", "-o", "part.usdz", cwd=here)
    write(here, prim("Xform", "A"), 'def "B" (references = @./part.usdz@) {\n}\n', name="top.usda")
    result = report("convert", "top.usda", "-o", "part.usdz", status=2, cwd=here)
    assert rules(result) == ["file/overwrites-input"]


def test_two_recordings_cannot_share_a_file(here):
    simstage("run", "scene.usda", "-o", "a.csv", "-o", "./a.csv", status=2, cwd=here)
    assert not (here / "a.csv").exists()
