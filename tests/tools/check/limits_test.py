"""What keeps a check from giving a whole verdict."""

from harness import report
from provoking import assert_finding
from scenes import write


def test_a_setting_that_does_not_exist(tmp_path):
    (tmp_path / "simstage.toml").write_text("[check]\nstrikt = true\n")
    result = report("check", write(tmp_path), status=2)
    assert_finding(result, "usage/invalid-setting", "mean 'strict'", "simstage.toml", "strikt")


def test_a_folder_with_no_usd(tmp_path):
    result = report("check", tmp_path, status=2)
    assert_finding(result, "usage/nothing-to-check", "no file to check", tmp_path.name)


def doubling(levels, metadata=""):
    """Classes /L0 to /L<levels>, each with two references to the one before."""
    text = 'class "L0" {}\n'
    for level in range(1, levels + 1):
        children = (f'def "{it}" (references = </L{level - 1}>{metadata}) {{}}\n' for it in "AB")
        text += f'class "L{level}" {{\n{"".join(children)}}}\n'
    return text


def test_instances_that_stand_for_too_many_prims(tmp_path):
    top = 'def "Top" (references = </L40>) {}\n'
    result = report("check", write(tmp_path, doubling(40, "; instanceable = true"), top), status=1)
    assert_finding(result, "usd/instances-not-checked", "too many prims", "scene.usda", "#usda")


def test_variants_that_use_up_the_budget(tmp_path):
    """A variant that meets a limit of composition uses up the budget at once."""
    chain = "".join(f'class "C{i}" (references = </C{i + 1}>) {{}}\n' for i in range(300))
    variants = "".join(f'"v{i}" (references = @chain.usda@</C0>) {{}}\n' for i in range(5))
    prim = f'def "A" (variantSets = "size") {{\nvariantSet "size" = {{\n{variants}}}\n}}\n'
    write(tmp_path, chain, 'class "C300" {}\n', name="chain.usda")
    result = report("check", write(tmp_path, prim), status=1)
    assert_finding(result, "usd/variants-not-checked", "3 more are left", "scene.usda", "v1", "/A")
