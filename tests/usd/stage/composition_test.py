"""Composition, against OpenUSD, and what is said when it fails."""

import contextlib

import pytest
from arc_graphs import Author, KitAuthor, write_graph
from harness import PROJECT, report, rules, simstage
from judge import assert_composes_alike, describe_stage, flattened, silences_a_class
from pxr import Tf, Usd

TOO_SLOW_FOR_OPENUSD = {242}
KITS_TOO_SLOW_FOR_OPENUSD = {9, 36, 46}
IMPLIED_TWICE = 7


def write(folder, name, body):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"#usda 1.0\n{body}\n")
    return folder / name


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_random_arc_graphs(tmp_path, first):
    compared = 0
    for seed in range(first, first + 100):
        (tmp_path / str(seed)).mkdir()
        root = write_graph(tmp_path / str(seed), seed)
        found = rules(report("inspect", root, status=None))
        # Both tools report a cycle through a specialize, but may cut it at different arcs.
        tangled = "usd/composition-cycle" in found and "specializes" in Author(seed).arcs
        # Some graphs have endless hierarchies, which we refuse and on which OpenUSD hangs.
        if not tangled and "usd/limit" not in found and seed not in TOO_SLOW_FOR_OPENUSD:
            # On a few other graphs OpenUSD fails an assertion of its own.
            with contextlib.suppress(Tf.ErrorException):
                assert_composes_alike(root, status=None)
                compared += 1
    assert compared >= 75


def test_classes_that_are_specialized_from_variants(tmp_path):
    compared = 0
    for seed in sorted(set(range(70)) - KITS_TOO_SLOW_FOR_OPENUSD - {IMPLIED_TWICE}):
        (tmp_path / str(seed)).mkdir()
        root = write_graph(tmp_path / str(seed), seed, KitAuthor)
        cyclic = "usd/composition-cycle" in rules(report("inspect", root, status=None))
        if not cyclic and not silences_a_class(root):
            assert_composes_alike(root, status=None)
            compared += 1
    assert compared >= 30


@pytest.mark.xfail(reason="docs/limits.md has this difference", raises=AssertionError, strict=True)
def test_a_specialize_that_is_implied_twice_ranks_as_in_openusd(tmp_path):
    assert_composes_alike(write_graph(tmp_path, IMPLIED_TWICE, KitAuthor), status=None)


def test_a_specialize_in_a_variant_is_implied(tmp_path):
    root = write(
        tmp_path,
        "root.usda",
        """class "Kit" {
    class "Steel" {
        float weight = 1
    }
    def "Part" (variants = { string metal = "steel" }; prepend variantSets = "metal") {
        variantSet "metal" = {
            "steel" (prepend specializes = </Kit/Steel>) {
            }
        }
    }
}
def "Rover" (prepend specializes = </Kit>) {
    over "Steel" {
        float weight = 2
    }
}""",
    )
    assert_composes_alike(root)
    part = report("inspect", root, "/Rover/Part")["prims"]["/Rover/Part"]
    assert part["properties"]["weight"]["value"] == "2"


def test_every_arc_at_once(tmp_path):
    root = tmp_path / "root.usda"
    root.write_bytes((PROJECT / "tests/usd/layer/samples/arcs.usda").read_bytes())
    prims = assert_composes_alike(root)
    assert {"/World/First/Screw", "/World/First/Plate", "/World/Third/Bolt"} <= prims.keys()


@pytest.mark.parametrize(
    "expression",
    [
        '"${NAME}.usda"',
        'if(eq(${COUNT}, 2), "a.usda", "b.usda")',
        'if(and(lt(1, ${COUNT}), not(defined("OTHER"))), "b.usda", "a.usda")',
        'at(["b.usda", "a.usda"], -1)',
        'if(contains(${FILES}, "c.usda"), "a.usda", at(${FILES}, 0))',
        'if(geq(len("abc"), 4), "b.usda")',
        "${INDIRECT}",
    ],
)
def test_variable_expressions_choose_assets(tmp_path, expression):
    for name in "ab":
        write(tmp_path, f"{name}.usda", f'def "A" {{\nstring from = "{name}"\n}}')
    variables = 'string NAME = "a"; int64 COUNT = 2; string[] FILES = ["b.usda"]'
    variables += "; string INDIRECT = '`\"${NAME}.usda\"`'"
    body = f'def "A" (references = @`{expression}`@</A>) {{}}'
    assert_composes_alike(
        write(tmp_path, "root.usda", f"(expressionVariables = {{ {variables} }})\n{body}")
    )


VARIANTS = """def "A" (variantSets = "size"; variants = { string size = "small" }) {
    variantSet "size" = {
        "small" {
            int n = 1
        }
        "large" {
            int n = 2
        }
    }
}"""


def test_a_selection_beats_what_is_authored(tmp_path):
    root = write(tmp_path, "root.usda", VARIANTS)
    stage = flattened(root, "--select", "/A:size=large")
    assert stage.GetAttributeAtPath("/A.n").Get() == 2


@pytest.mark.parametrize("selection", ["/A:size=lrage", "/A:sise=large", "/B:size=large", "/A"])
def test_a_selection_that_does_nothing_is_refused(tmp_path, selection):
    root = write(tmp_path, "root.usda", VARIANTS)
    assert (
        "usage/invalid-option" in simstage("inspect", root, "--select", selection, status=2).stderr
    )


def test_load_rules(tmp_path):
    write(tmp_path, "part.usda", 'def "P" {\ndef "Inside" {\n}\n}')
    prims = "".join(f'def "{name}" (payload = @part.usda@</P>) {{\n}}\n' for name in "AB")
    root = write(tmp_path, "root.usda", f'def "World" {{\n{prims}}}')
    stage = Usd.Stage.Open(str(root), Usd.Stage.LoadNone)
    stage.Load("/World/B")
    ours = describe_stage(flattened(root, "--load", "-/", "--load", "/World/B"))
    assert ours == describe_stage(stage)
    assert [path for path, _ in ours if "Inside" in path] == ["/World/B/Inside"]


def test_the_library_is_the_enclosing_assets_folder_unless_given(tmp_path):
    for folder in ("assets", "other"):
        write(tmp_path, f"{folder}/parts/wheel.usda", f'def "W" {{\nstring from = "{folder}"\n}}')
    body = 'def "A" (references = @lunco://parts/wheel.usda@</W>) {}'
    root = write(tmp_path, "assets/scenes/root.usda", body)
    for options, folder in [([], "assets"), (["--library", tmp_path / "other"], "other")]:
        stage = flattened(root, *options)
        assert stage.GetAttributeAtPath("/A.from").Get() == folder


@pytest.mark.parametrize(
    ("arc", "rule", "words"),
    [
        ("references = @gone.usda@", "usd/missing-asset", "reference @gone.usda@"),
        ("payload = @part.usda@</Nope>", "usd/missing-prim", "/Nope"),
        ("references = @part.usda@", "usd/missing-prim", "defaultPrim"),
        ("references = @root.usda@</A>", "usd/composition-cycle", "reference"),
        ("inherits = </A/Child>", "usd/composition-cycle", "inherit"),
        ("references = @look.mtlx@</M>", "usd/unsupported-format", "@look.mtlx@"),
        ("references = @cache.abc@</M>", "usd/unsupported-format", "@cache.abc@"),
        ("references = @`${UNSET}`@", "usd/invalid-expression", "UNSET"),
    ],
)
def test_a_broken_arc_is_named_where_it_was_authored(tmp_path, arc, rule, words):
    for name in ("part.usda", "look.mtlx", "cache.abc"):
        write(tmp_path, name, 'def "P" {}')
    root = write(tmp_path, "root.usda", f'def "A" (\n    {arc}\n) {{\n}}')
    output = tmp_path / "out.usda"
    [finding] = report("convert", root, "--flatten", "-o", output, status=1)["findings"]
    assert (finding["rule"], finding["path"], finding["line"]) == (rule, "/A", 3)
    assert words in finding["message"] and finding["file"].endswith("root.usda")
    assert not output.exists()
    simstage("convert", root, "--flatten", "--keep-going", "-o", output, status=None)
    assert 'def "A"' in output.read_text()


def test_threads_change_neither_the_result_nor_the_findings(tmp_path):
    write(tmp_path, "part.usda", VARIANTS + '\ndef "B" (references = [</A>, @gone.usda@]) {}')
    row = "".join(
        f'def "P{n}" (references = @part.usda@</B>; instanceable = {n % 2}) {{\n}}\n'
        for n in range(40)
    )
    root = write(tmp_path, "root.usda", "".join(f'def "Row{n}" {{\n{row}}}\n' for n in range(40)))
    results = set()
    for threads in (1, 2, 8):
        arguments = ["--flatten", "--keep-going", "--threads", threads, "-o", tmp_path / "out.usdc"]
        done = simstage("convert", root, *arguments, status=None)
        results.add((done.stderr, (tmp_path / "out.usdc").read_bytes()))
    assert len(results) == 1 and "gone.usda" in done.stderr


def test_flattening_never_replaces_one_of_its_own_layers(tmp_path):
    root = write(tmp_path, "root.usda", VARIANTS)
    assert rules(report("convert", root, "--flatten", "-o", root, status=2)) == [
        "file/overwrites-input"
    ]
    assert "variantSet" in root.read_text()
