"""The findings of reading, composing and writing USD, each with its place and its cause."""

import json

import pytest
from harness import report
from provoking import assert_finding
from scenes import SI, write

PART = """def "Outside" {}
def "Part" {
    rel friend = </Outside>
    def "Inner" {}
}
"""

# The rule; the scene; words of the message; some text of the line at fault; the path.
COMPOSITION = [
    (
        "usd/invalid-layer-offset",
        'def "A" (references = @part.usda@</Outside> (scale = 0)) {}\n',
        "scaled by 0",
        "scale = 0",
        "/A",
    ),
    (
        "usd/composition-cycle",
        'def "A" {\ndef "B" (references = </A>) {}\n}\n',
        "</A>",
        "references",
        "/A/B",
    ),
    (
        "usd/missing-variant",
        'def "A" (variants = { string size = "huge" }; variantSets = "size") {\n'
        'variantSet "size" = { "small" {} }\n}\n',
        "has no variant 'huge'; it has small",
        "huge",
        "/A",
    ),
    (
        "usd/opinion-in-instance",
        'def "A" (instanceable = true; references = @part.usda@</Part>) {\nover "Inner" {}\n}\n',
        "'Inner' are ignored, since it is inside an instance",
        'over "Inner"',
        "/A",
    ),
    (
        "usd/broken-layer",
        'def "A" (references = @broken.usda@) {}\n',
        "cannot be read",
        "@broken.usda@",
        "/A",
    ),
    (
        "usd/invalid-clips",
        'def "A" (clips = { dictionary walk = { asset[] assetPaths = [@part.usda@] } }) {}\n',
        "the clip set 'walk' is ignored",
        'def "A"',
        "/A",
    ),
    (
        "usd/lost-opinion",
        'def "A" {\ndouble x.timeSamples = { 1: 2, 1: 3 }\n}\n',
        "same time",
        "timeSamples",
        "/A.x",
    ),
]


@pytest.mark.parametrize(
    ("rule", "prims", "words", "at", "path"), COMPOSITION, ids=[it[0] for it in COMPOSITION]
)
def test_a_fault_of_a_stage(tmp_path, rule, prims, words, at, path):
    write(tmp_path, PART, name="part.usda")
    write(tmp_path, "def {", name="broken.usda")
    result = report("check", write(tmp_path, prims), status=1)
    assert_finding(result, rule, words, "scene.usda", at, path)


def test_a_target_outside_what_is_referenced(tmp_path):
    write(tmp_path, PART, name="part.usda")
    scene = write(tmp_path, 'def "A" (references = @part.usda@</Part>) {}\n')
    result = report("check", scene, status=1)
    assert_finding(
        result, "usd/target-out-of-scope", "</Outside> is ignored", "part.usda", "rel", "/A.friend"
    )


def test_a_relocate_into_itself(tmp_path):
    scene = write(tmp_path, PART, head=f"{SI}; relocates = {{ </Part/Inner>: </Part/Inner/X> }}")
    result = report("check", scene, status=1)
    words = "the relocate of </Part/Inner> to </Part/Inner/X> is ignored"
    assert_finding(result, "usd/invalid-relocate", words, "scene.usda", "relocates")


def test_a_collection_whose_expression_cannot_be_read(tmp_path):
    scene = write(
        tmp_path,
        """def PhysicsCollisionGroup "Group" {
            uniform pathExpression collection:colliders:membershipExpression = "//{nonsense}"
        }
        def Cube "A" (apiSchemas = ["PhysicsCollisionAPI"]) {}
        """,
    )
    assert_finding(
        report("check", scene, status=1),
        "usd/invalid-collection",
        "nonsense",
        "scene.usda",
        "membershipExpression",
        "/Group.collection:colliders:membershipExpression",
    )


def test_a_plug_in_that_lists_a_class_which_it_lacks(tmp_path):
    info = {"Types": {"Gone": {"schemaIdentifier": "Gone", "schemaKind": "concreteTyped"}}}
    (tmp_path / "plugInfo.json").write_text(json.dumps({"Plugins": [{"Info": info}]}))
    write(tmp_path, name="generatedSchema.usda")
    result = report("inspect", write(tmp_path), "--schema", tmp_path, status=None)
    assert_finding(result, "schema/invalid", "no class 'Gone'", "generatedSchema.usda", "#usda")


def test_a_field_that_the_binary_format_cannot_hold(tmp_path):
    scene = write(tmp_path, 'def "A" (relocates = { <B>: <C> }) {}\n')
    result = report("convert", scene, "-o", tmp_path / "out.usdc", status=None)
    assert_finding(result, "usd/no-such-form", "no form in usdc", "scene.usda", "relocates", "/A")


def test_an_output_of_no_known_format(tmp_path):
    result = report("convert", write(tmp_path), "-o", tmp_path / "out.obj", status=2)
    assert_finding(result, "file/output-format", "out.obj' does not say what to write")


def test_a_layer_that_is_written_away_from_what_it_names(tmp_path):
    write(tmp_path, PART, name="part.usda")
    scene = write(tmp_path, 'def "A" (references = @./part.usda@</Outside>) {}\n')
    (tmp_path / "away").mkdir()
    result = report("convert", scene, "-o", tmp_path / "away/out.usda")
    assert_finding(result, "file/moved-layer", "@./part.usda@ is kept", "scene.usda", "references")


def test_an_address_that_cannot_be_packed(tmp_path):
    scene = write(tmp_path, 'def "A" {\nasset map = @studio://maps/a.png@\n}\n')
    result = report("convert", scene, "-o", tmp_path / "out.usdz")
    assert_finding(result, "file/not-packed", "cannot be packed", "scene.usda", "asset", "/A.map")
