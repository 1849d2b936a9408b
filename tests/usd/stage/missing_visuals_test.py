"""`run --keep-going` goes on without visual files, and only without those."""

import pytest
from harness import report, rules
from rule_fixtures import write


def link(child, collider=True):
    shape = 'def Sphere "S" API(PhysicsCollisionAPI) {}' if collider else ""
    return f'def Xform "Link" API(PhysicsRigidBodyAPI) {{\n{shape}\n{child}\n}}\n'


VISUAL = [
    link('def "Camera" (payload = @d435.usd@) {}'),
    link('def "visuals" (references = @https://example.invalid/a.usd@) {}'),
    link("") + 'def Material "Steel" (references = @steel.usd@) {}\n',
    link("") + 'def "Room" (references = @room_visuals.usd@) {}\n',
]
NEEDED = [
    link('def "Part" (references = @part.usd@) {}', collider=False),
    link('def "collisions" (references = @meshes.usd@) {}'),
    link('def Mesh "M" (references = @visual.usd@; apiSchemas = ["PhysicsCollisionAPI"]) {}'),
    link('def "P" (references = @visual.usd@) {\nover "M" API(PhysicsCollisionAPI) {}\n}'),
    link("") + 'def "Table" (references = @table.usd@) {}\n',
    link('def "Tool" (payload = @tool.usd@) {}')
    + 'def PhysicsFixedJoint "J" {\nrel physics:body1 = </W/Link/Tool/Base>\n}\n',
]


@pytest.mark.parametrize("text", VISUAL, ids=range(len(VISUAL)))
def test_a_visual_file_is_left_out_with_a_warning(tmp_path, text):
    file = write(tmp_path, text, True)
    assert rules(report("run", file, status=1)) == ["usd/missing-asset"]
    result = report("run", file, "--keep-going", "--seconds", 0.1, "-o", tmp_path / "out.usda")
    assert rules(result) == ["usd/missing-visuals"] and (tmp_path / "out.usda").exists()
    assert result["bodies"]["/W/Link"]["velocity"][2] == pytest.approx(-0.981, abs=1e-3)


@pytest.mark.parametrize("text", NEEDED, ids=range(len(NEEDED)))
def test_a_file_that_may_hold_physics_is_still_an_error(tmp_path, text):
    [finding] = report("run", write(tmp_path, text, True), "--keep-going", status=1)["findings"]
    assert finding["rule"] == "usd/missing-asset" and "not left out, since" in finding["message"]


@pytest.mark.parametrize(("name", "status"), [("materials", 0), ("physics", 1), ("base", 1)])
def test_a_sublayer_goes_by_its_name(tmp_path, name, status):
    file = write(tmp_path, link(""), True)
    file.write_text(file.read_text().replace("(default", f"(subLayers = [@{name}.usd@]; default"))
    report("run", file, "--keep-going", "--seconds", 0.01, status=status)
