"""Values in time, and the members of collections, against OpenUSD."""

import ast
import random
import subprocess

import numpy
import pytest
from harness import PROGRAM
from judge import assert_composes_alike
from pxr import Gf, Usd


def tool(*arguments):
    command = [PROGRAM.with_name("values_tool"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def numbers(value):
    if isinstance(value, Gf.Quatd | Gf.Quatf):
        return [value.real, *value.imaginary]
    return numpy.array(value, dtype=float).ravel().tolist()


def assert_values_alike(root, path, times):
    stage = Usd.Stage.Open(str(root))
    for time, text in zip(times, tool(root, path, *times), strict=True):
        ours, theirs = ast.literal_eval(text), stage.GetAttributeAtPath(path).Get(time)
        context = f"{path} at {time} in\n{root.read_text()}"
        if ours is None or theirs is None or isinstance(theirs, str):
            assert ours == theirs, context
        else:
            assert numbers(ours) == pytest.approx(numbers(theirs), rel=1e-5, abs=1e-5), context


def write(folder, name, body, header=""):
    (folder / name).write_text(f"#usda 1.0\n(\n{header}\n)\n{body}\n")
    return folder / name


SAMPLES = {
    "double": "{ 0: 1, 4: 9, 6: None, 8: 2 }",
    "int": "{ 0: 1, 4: 9 }",
    "token": '{ 0: "a", 4: "b" }',
    "half": "{ 0: 1, 4: 9 }",
    "timecode": "{ 0: 1, 4: 9 }",
    "float3": "{ 0: (0, 1, 2), 4: (4, -1, 2) }",
    "quatd": "{ 0: (1, 0, 0, 0), 4: (-0.5, 0.5, 0.5, 0.5) }",
    "matrix2d": "{ 0: ((1, 0), (0, 1)), 4: ((3, 1), (2, 1)) }",
    "float[]": "{ 0: [1, 2], 4: [3, 8], 8: [1, 2, 3] }",
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_samples_blend_or_hold_by_type_through_offsets(tmp_path, kind):
    body = f'def "A" {{\n{kind} x.timeSamples = {SAMPLES[kind]}\n}}'
    write(tmp_path, "inner.usda", body, "timeCodesPerSecond = 12")
    root = write(tmp_path, "root.usda", 'def "A" (references = @inner.usda@</A> (offset = 3)) {}')
    assert_values_alike(root, "/A.x", list(range(0, 22)))


def random_spline(rng):
    hermite = rng.random() < 0.3
    beyond = ["none", "held", "linear", "sloped(1.5)", "loop repeat", "loop reset"]
    parts = ["hermite" if hermite else "bezier"]
    parts += [f"{side}: {rng.choice([*beyond, 'loop oscillate'])}" for side in ("pre", "post")]
    times = sorted(rng.sample(range(0, 40, 4), rng.randint(1, 5)))
    if rng.random() < 0.3:
        start = rng.choice(times)
        parts.append(f"loop: ({start}, {start + 9}, {rng.randint(0, 2)}, {rng.randint(0, 2)}, 2)")

    def tangent():
        slope = rng.randint(-3, 3)
        return f"({slope})" if hermite else f"({rng.choice([0, 0.25, 0.5, 1])}, {slope})"

    for time in times:
        value = f"{rng.randint(-9, 9)} & " * (rng.random() < 0.2) + str(rng.randint(-9, 9))
        segment = rng.choice(["none", "held", "linear", *[f"curve {tangent()}"] * 4])
        parts.append(f"{time}: {value}; pre {tangent()}; post {segment}")
    return "{ " + ", ".join(parts) + " }"


def test_random_splines(tmp_path):
    for seed in range(150):
        rng = random.Random(seed)
        body = f'def "A" {{\ndouble x.spline = {random_spline(rng)}\n}}\n'
        body += 'def "B" (references = </A> (offset = 3; scale = 2)) {}'
        root = write(tmp_path, f"{seed}.usda", body)
        times = [round(rng.uniform(-60, 100), 3) for _ in range(30)]
        assert_values_alike(root, "/B.x" if seed % 2 else "/A.x", times)


CLIPS = {
    "explicit": "asset[] assetPaths = [@clip.1.usda@, @clip.2.usda@, @clip.3.usda@]\n"
    "double2[] active = [(0, 0), (10, 1), (20, 2)]",
    "retimed": "asset[] assetPaths = [@clip.1.usda@, @clip.3.usda@]\n"
    "double2[] active = [(0, 0), (10, 1)]\n"
    "double2[] times = [(0, 0), (10, 30), (10, 0), (20, 15), (25, 5)]",
    "bridged": "asset[] assetPaths = [@clip.1.usda@, @clip.2.usda@, @clip.3.usda@]\n"
    "double2[] active = [(0, 0), (10, 1), (20, 2)]\nbool interpolateMissingClipValues = true",
    "templated": 'string templateAssetPath = "clip.#.usda"\ndouble templateStartTime = 1\n'
    "double templateEndTime = 3\ndouble templateStride = 1",
}


@pytest.mark.parametrize("form", CLIPS)
def test_value_clips(tmp_path, form):
    for number, samples in enumerate(["0: 1, 8: 5, 30: 0", "", "2: -4, 22: 8, 26: 9"], 1):
        body = f"double x.timeSamples = {{ {samples} }}" if samples else ""
        write(tmp_path, f"clip.{number}.usda", f'over "Clip" {{\n{body}\n}}')
    clips = f'clips = {{ dictionary default = {{\nstring primPath = "/Clip"\n{CLIPS[form]}\n}} }}'
    root = write(tmp_path, "root.usda", f'def "A" ({clips}) {{\ndouble x\n}}')
    assert_values_alike(root, "/A.x", [time / 2 + 0.25 for time in range(-4, 60)])
    assert_composes_alike(root)


def test_array_edits_apply_to_the_weaker_array(tmp_path):
    edit = "edit [prepend 1; write [1] to [-1]; erase [2]; resize 6 fill 7; append 2]"
    body = (
        f'def "A" {{\nint[] x = [4, 5, 6]\n}}\ndef "B" (inherits = </A>) {{\nint[] x = {edit}\n}}'
    )
    (tmp_path / "root.usda").write_text(f"#usda 1.2\n{body}\n")
    assert tool(tmp_path / "root.usda", "/B.x", 0) == ["[1, 4, 4, 7, 7, 7, 2]"]


TREE = """
def Xform "Rover" (kind = "assembly") {
    def Xform "Left" (kind = "component") {
        def Cylinder "Wheel1" {
        }
        def Cylinder "Wheel2" (apiSchemas = ["PhysicsCollisionAPI"]) {
            def Cube "Nut" {
            }
        }
    }
    def Scope "Right" (variantSets = "tyre"; variants = { string tyre = "soft" }) {
        variantSet "tyre" = {
            "soft" {
            }
        }
        def Cylinder "Wheel1" {
        }
    }
}
"""
OTHER = "rel collection:other:includes = </Rover/Left/Wheel2>"
COLLECTIONS = [
    "rel collection:c:includes = </Rover/Left>",
    "rel collection:c:includes = [</Rover>, </Rover/Left/Wheel2>]\n"
    "rel collection:c:excludes = </Rover/Left>",
    "rel collection:c:includes = </Rover>\n"
    'uniform token collection:c:expansionRule = "explicitOnly"',
    "uniform bool collection:c:includeRoot = true\nrel collection:c:excludes = </Rover/Right>",
    "rel collection:c:includes = [</Sets.collection:other>, </Rover/Right>]",
    *(
        f'uniform pathExpression collection:c:membershipExpression = "{expression}"'
        for expression in [
            "/Rover//Wheel*",
            "/Rover/*/Wheel?",
            "//Wheel[12] - /Rover/Right//",
            "/Rover// & ~//Left//",
            "/Rover/Left /Rover/Right/*",
            "//{isa:Cylinder}",
            "//*{hasAPI:PhysicsCollisionAPI}//",
            "//{kind:component}",
            "//{model and not group}",
            "//{model:false isa:Cylinder or (group defined)}",
            "//{kind(model, strict=true) or isa(Scope, Cube, strict=true)}",
            "//{hasAPI(CollectionAPI, instanceName='other')}",
            "//{variant(tyre='s*') or specifier:class}",
        ]
    ),
]


@pytest.mark.parametrize("definition", COLLECTIONS)
def test_collections(tmp_path, definition):
    schemas = 'apiSchemas = ["CollectionAPI:c", "CollectionAPI:other"]'
    root = write(
        tmp_path, "root.usda", f'{TREE}def "Sets" ({schemas}) {{\n{OTHER}\n{definition}\n}}'
    )
    stage = Usd.Stage.Open(str(root))
    query = Usd.CollectionAPI(stage.GetPrimAtPath("/Sets"), "c").ComputeMembershipQuery()
    members = [
        str(prim.GetPath()) for prim in stage.Traverse() if query.IsPathIncluded(prim.GetPath())
    ]
    assert members and tool(root, "/Sets.collection:c") == members
