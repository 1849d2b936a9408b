"""Colliders that start inside each other: depths in closed form, every filter, and the cure."""

import pytest
from harness import report, rules, simstage
from pxr import Usd, UsdPhysics
from rule_fixtures import HEADER, write

RULE = "usd/colliders-overlap"
BODY = "PhysicsRigidBodyAPI PhysicsCollisionAPI"


def cube(name, at, size=0.1, schemas=BODY, more=""):
    return f'def Cube "{name}" API({schemas}) {{\ndouble size = {size}\nMOVE{at}\n{more}\n}}\n'


def hinge(name, first, second, more=""):
    ends = f"rel physics:body0 = </W/{first}>; rel physics:body1 = </W/{second}>"
    offset = "point3f physics:localPos0 = (0.04, 0, 0)"
    return f'def PhysicsRevoluteJoint "{name}" {{\n{ends}\n{offset}\n{more}\n}}\n'


def hand(schemas="", more=""):
    """The finger starts 0.02 m inside the palm, and each is jointed only to the knuckle."""
    return (
        cube("Palm", (0, 0, 0))
        + cube("Knuckle", (0.04, 0, 0), 0.01)
        + cube("Finger", (0.08, 0, 0), schemas=f"{BODY} {schemas}", more=more)
        + hinge("J0", "Palm", "Knuckle")
        + hinge("J1", "Knuckle", "Finger")
    )


def channel(name, at, approximation, schemas=BODY):
    """A U with walls 0.1 thick, which fills 0 to 1 on each axis, and is open towards +z."""
    outline = [(0, 0), (1, 0), (1, 1), (0.9, 1), (0.9, 0.1), (0.1, 0.1), (0.1, 1), (0, 1)]
    faces = [(i, i + 8, (i + 1) % 8 + 8, (i + 1) % 8) for i in range(8)]
    for cap in [(0, 1, 4, 5), (1, 2, 3, 4), (0, 5, 6, 7)]:
        faces += [cap, tuple(i + 8 for i in reversed(cap))]
    return f"""def Mesh "{name}" API({schemas} PhysicsMeshCollisionAPI) {{
        point3f[] points = {[(x, y, z) for y in (0, 1) for x, z in outline]}
        int[] faceVertexCounts = {[4] * len(faces)}
        int[] faceVertexIndices = {[i for face in faces for i in face]}
        uniform token physics:approximation = "{approximation}"
        MOVE{at}
    }}\n"""


def overlaps(file, *options):
    return [it for it in report("check", file, *options)["findings"] if it["rule"] == RULE]


def depths(tmp_path, text):
    return [float(it["message"].split()[3]) for it in overlaps(write(tmp_path, text, True))]


def test_both_colliders_are_named(tmp_path):
    [found] = overlaps(write(tmp_path, hand(), True))
    assert found["path"] == "/W/Finger" and "0.02 m inside </W/Palm>" in found["message"]


GROUP = """def PhysicsCollisionGroup "G" {
    rel collection:colliders:includes = [</W/Palm>, </W/Finger>]
    rel physics:filteredGroups = </W/G>
}\n"""
ROOT = "PhysicsArticulationRootAPI PhysxArticulationAPI"
SELF = "bool physxArticulation:enabledSelfCollisions = "


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (hand("PhysicsFilteredPairsAPI", "rel physics:filteredPairs = </W/Palm>"), []),
        (hand() + GROUP, []),
        (hand(ROOT, SELF + "0"), []),
        (hand(ROOT, SELF + "1"), [0.02]),
        (hand(more="bool physics:collisionEnabled = 0"), []),
        (hand().replace("rel physics:body0 = </W/Palm>", "bool physics:collisionEnabled = 1; "
                        "rel physics:body0 = </W/Palm>"), [0.015, 0.02]),
    ],
    ids=range(6),
)  # fmt: skip
def test_every_filter_counts(tmp_path, text, expected):
    assert sorted(depths(tmp_path, text)) == expected


STATIC = "PhysicsCollisionAPI"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (channel("U", (0, 0, 0), "convexHull") + cube("C", (0.5, 0.5, 0.9)), [0.15]),
        (channel("U", (0, 0, 0), "convexDecomposition") + cube("C", (0.5, 0.5, 0.15)), []),
        (channel("U", (0, 0, 0), "convexDecomposition") + cube("C", (0.5, 0.5, 0.14)), [0.01]),
        (channel("U", (0, 0, 0), "sdf") + cube("C", (0.5, 0.5, 0.07), 0.02), [0.04]),
        (channel("U", (0, 0, 0), "none", STATIC) + cube("C", (0.5, 0.5, 0.14)), [0.01]),
        (channel("U", (0, 0, 0), "sdf") + channel("V", (0.3, 0, 1), "sdf"), []),
        ('def Plane "P" API(PhysicsCollisionAPI) {}\n' + cube("C", (0, 0, 0.02)), [0.03]),
        (cube("A", (0, 0, 0), schemas=STATIC) + cube("B", (0, 0, 0), schemas=STATIC), []),
    ],
    ids=range(8),
)
def test_depths(tmp_path, text, expected):
    assert depths(tmp_path, text) == pytest.approx(expected, rel=0.01)


def test_two_concave_meshes_that_cross(tmp_path):
    text = channel("U", (0, 0, 0), "sdf") + channel("V", (0.3, 0.2, 0.5), "sdf")
    [depth] = depths(tmp_path, text)
    assert 0.02 < depth <= 0.1


def test_loose_bodies_get_no_cure(tmp_path):
    file = write(tmp_path, cube("A", (0, 0, 0)) + cube("B", (0.05, 0, 0)), True)
    result = report("check", file, "--fix")
    assert rules(result) == [RULE] and result["fixes"] == 0


@pytest.mark.parametrize("edit", [None, "", "prepend", "append"])
def test_the_cure_is_made_in_the_asset_and_keeps_its_other_filters(tmp_path, edit):
    own = ("PhysicsFilteredPairsAPI", f"{edit} rel physics:filteredPairs = </W/Knuckle>")
    asset = write(tmp_path, hand() if edit is None else hand(*own), True).rename(
        tmp_path / "h.usda"
    )
    placed = [f'def "H{n}" (references = @h.usda@) {{\nMOVE(0, {n}, 0)\n}}\n' for n in range(3)]
    scene = write(tmp_path, "".join(placed), True)
    before = scene.read_text()
    assert [it["count"] for it in overlaps(tmp_path)] == [3]

    assert "file/not-cured" in rules(report("check", scene, "--fix"))
    assert rules(report("check", tmp_path, "--fix")) == [] and scene.read_text() == before
    stage = Usd.Stage.Open(str(asset))
    pairs = UsdPhysics.FilteredPairsAPI(stage.GetPrimAtPath("/W/Finger"))
    expected = {"/W/Palm"} if edit is None else {"/W/Palm", "/W/Knuckle"}
    assert pairs and set(map(str, pairs.GetFilteredPairsRel().GetTargets())) == expected
    simstage("probe", "settle", asset, "--seconds", 0.1)


def test_a_part_that_does_not_know_the_other_link_is_neither_named_nor_changed(tmp_path):
    part = tmp_path / "part.usda"
    schemas = '["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]'
    part.write_text(f"{HEADER.replace('Xform', 'Cube')[:-2]}(apiSchemas = {schemas}) {{}}\n")
    nested = cube("Finger", (0, 0, 0), 0.1, more=cube("Tip", (0.08, 0, 0)))
    nested = nested.replace('"Finger" API(' + BODY + ")", '"Finger" (references = @part.usda@)')
    before = part.read_text()
    joints = hinge("J0", "Finger", "Knuckle") + hinge("J1", "Knuckle", "Finger/Tip")
    file = write(tmp_path, nested + cube("Knuckle", (0.04, 0, 0), 0.01) + joints, True)
    [found] = overlaps(file, "--only", RULE)
    assert "</W/Finger/Tip>" in found["message"]
    assert not overlaps(tmp_path, "--only", RULE, "--fix") and part.read_text() == before
