"""ISA.001, case by case as NVIDIA's validator decides them."""

import pytest
from harness import report, simstage
from provoking import assert_finding

STAGE = 'upAxis = "Z"; metersPerUnit = 1; defaultPrim = "A"'
KIND = 'kind = "component"'
PROP = {"p_base.usda": ("references = [@p_meshes.usda@, @p_physics.usda@]", "")}
ROBOT = {"base.usda": ("references = [@geometries.usda@, @instances.usda@, @materials.usda@]", "")}
NO_PHYSICS = {"p_base.usda": ("references = @p_meshes.usda@", "")}
TO_BASE = f"{KIND}; references = @p_base.usda@"
EMPTY = ["p_meshes", "p_physics", "geometries", "instances", "materials", "extra"]


def variant(selected, arc):
    choice = f'variantSets = "v"; variants = {{ string v = "{selected}" }}'
    return choice, f'variantSet "v" = {{\n"on" ({arc}) {{}}\n"off" {{}}\n}}'


def with_meshes(body):
    return {**PROP, "p_meshes.usda": ("", body)}


ON, OFF = (variant(it, "payload = @p_physics.usda@") for it in ("on", "off"))
BY_VARIANT = variant("on", "references = @p_base.usda@")

# The entry's metadata and body, the other layers, and words of the error; None for a pass.
CASES = {
    "prop": (TO_BASE, "", PROP, None),
    "robot, by payload": (f"{KIND}; payload = @base.usda@", "", ROBOT, None),
    "mixed encodings, case and folders, with an extra layer": (
        f"{KIND}; references = [@x/Other_BASE.usd@, @extra.usda@]",
        "",
        {
            "x/Other_BASE.usd": ("references = [@other_meshes.usdc@, @OTHER_physics.USDA@]", ""),
            "x/other_meshes.usdc": ("", ""),
            "x/OTHER_physics.USDA": ("", ""),
        },
        None,
    ),
    "another kind": ('kind = "assembly"; references = @p_base.usda@', "", PROP, "kind"),
    "kind in a referenced base": (
        "references = @p_base.usda@",
        "",
        {"p_base.usda": (f"{KIND}; {PROP['p_base.usda'][0]}", "")},
        None,
    ),
    "kind in a payload": (
        "payload = @p_base.usda@",
        "",
        {"p_base.usda": (f"{KIND}; {PROP['p_base.usda'][0]}", "")},
        "kind",
    ),
    "physics behind a payload": (f"{TO_BASE}; payload = @p_physics.usda@", "", NO_PHYSICS, None),
    "physics in the selected variant": (f"{TO_BASE}; {ON[0]}", ON[1], NO_PHYSICS, None),
    "physics in an unselected variant": (f"{TO_BASE}; {OFF[0]}", OFF[1], NO_PHYSICS, "p_physics"),
    "physics only on disk": (TO_BASE, "", NO_PHYSICS, "p_physics"),
    "no layout at all": (KIND, "", {}, "base, geometries, instances, materials"),
    "base by a variant": (f"{KIND}; {BY_VARIANT[0]}", BY_VARIANT[1], PROP, "of its own to p_base"),
    "base by a child": (KIND, 'def "B" (references = @p_base.usda@) {}', PROP, "of its own"),
    "base by another layer": (
        f"{KIND}; references = @mid.usda@",
        "",
        {**PROP, "mid.usda": ("references = @p_base.usda@", "")},
        "of its own",
    ),
    "both layouts, and an arc to the prop's": (
        TO_BASE,
        'def "B" (references = @base.usda@) {}',
        {**PROP, **ROBOT},
        "of its own to base",
    ),
    "hidden stores": (
        TO_BASE,
        "",
        with_meshes('def Scope "Meshes" {\ntoken visibility = "invisible"\n}'),
        None,
    ),
    "hidden by an ancestor": (
        TO_BASE,
        "",
        with_meshes('token visibility = "invisible"\ndef Scope "Meshes" {}'),
        "Meshes scope",
    ),
    "hidden in metadata": (
        TO_BASE,
        "",
        with_meshes('def Scope "Visuals" (visibility = "invisible") {}'),
        "Visuals scope",
    ),
}


def write(path, metadata, body, header=STAGE):
    path.parent.mkdir(exist_ok=True)
    text = path.with_name("text.usda") if path.suffix == ".usdc" else path
    text.write_text(f'#usda 1.0\n({header})\ndef Xform "A" ({metadata}) {{\n{body}\n}}\n')
    if text != path:
        simstage("convert", text, "-o", path)
    return path


def build(folder, metadata, body, layers, header=STAGE):
    for name, parts in ({f"{it}.usda": ("", "") for it in EMPTY} | layers).items():
        write(folder / name, *parts)
    return write(folder / "asset.usda", metadata, body, header)


def messages(file, severity, *options):
    findings = report("check", file, "--profile=isaac", "--only=isaac", *options, status=None)
    found = [it["message"] for it in findings["findings"] if it["severity"] == severity]
    assert all(it.startswith("ISA.001: ") for it in found)
    return found


@pytest.mark.parametrize("case", CASES)
def test_a_case_loose_and_packed(tmp_path, case):
    *parts, words = CASES[case]
    asset = build(tmp_path, *parts)
    simstage("convert", asset, "-o", tmp_path / "asset.usdz")
    for file in (asset, tmp_path / "asset.usdz"):
        errors = messages(file, "error")
        assert [words in it for it in errors] == ([True] if words else [])


def test_payloads_need_not_be_loaded(tmp_path):
    asset = build(tmp_path, f"{KIND}; payload = @p_base.usda@", "", PROP)
    assert messages(asset, "error", "--load=-/") == []


def test_a_base_that_is_only_a_sublayer(tmp_path):
    asset = build(tmp_path, KIND, "", PROP, f"{STAGE}; subLayers = [@p_base.usda@]")
    assert ["of its own to p_base" in it for it in messages(asset, "error")] == [True]
    asset.write_text(f"#usda 1.0\n({STAGE}; subLayers = [@p_base.usda@])\n")
    assert any("no spec" in it for it in messages(asset, "error"))
    asset.write_text("#usda 1.0\n")
    assert messages(asset, "error") == ["ISA.001: there is no default prim"]


def test_the_example_of_the_requirement_page_fails_as_printed(tmp_path):
    stores = "\n".join(
        f'def Scope "{it}" (visibility = "invisible") {{}}' for it in ("Meshes", "Visuals")
    )
    errors = messages(
        build(tmp_path, TO_BASE, "", {**NO_PHYSICS, "p_meshes.usda": ("", stores)}), "error"
    )
    assert len(errors) == 3 and sum("p_physics" in it for it in errors) == 1


MESHES = 'def Scope "Meshes" {\ntoken visibility = "invisible"\ndef Mesh "m" {}\n}'
COLLIDER = 'def Cube "C" (apiSchemas = ["PhysicsCollisionAPI"]) {}'
ABSOLUTE = 'def "B" (references = @FOLDER/extra.usda@) {}'


def test_what_the_validator_fails_has_the_bare_code(tmp_path):
    result = report("check", build(tmp_path, KIND, "", PROP), "--profile=isaac", status=1)
    assert_finding(result, "isaac/ISA.001", "split into layers", "asset.usda", "def", "/A")


@pytest.mark.parametrize(
    ("meshes", "header", "rule", "words", "file"),
    [
        ('def Material "M" {}', STAGE, "isaac/ISA.001-organisation", "Looks", "p_meshes.usda"),
        (MESHES, STAGE, "isaac/ISA.001-organisation", "_obj", "p_meshes.usda"),
        (COLLIDER, STAGE, "isaac/ISA.001-physics", "physics layer", "p_meshes.usda"),
        (ABSOLUTE, STAGE, "isaac/ISA.001-paths", "relative", "p_meshes.usda"),
        ("", STAGE.replace("Z", "Y"), "isaac/ISA.001-metadata", "upAxis", "asset.usda"),
        ("", STAGE.replace("1", "0.01"), "isaac/ISA.001-metadata", "metersPerUnit", "asset.usda"),
    ],
)
def test_the_other_points_of_the_page_are_warnings(tmp_path, meshes, header, rule, words, file):
    assert messages(build(tmp_path, TO_BASE, "", PROP), "warning") == []
    asset = build(
        tmp_path, TO_BASE, "", with_meshes(meshes.replace("FOLDER", str(tmp_path))), header
    )
    (finding,) = report("check", asset, "--profile=isaac", "--only=isaac")["findings"]
    assert (finding["rule"], finding["severity"]) == (rule, "warning")
    assert finding["message"].startswith("ISA.001: ") and words in finding["message"]
    assert finding["file"].endswith(file) and finding["line"]
