"""Unsaved edits and a change on disk are merged by prim and property."""

import copy
import os
import random

import pytest
from harness import simstage
from scenes import prim, write
from serving import Served, replace, save, twin, until

ROUNDS = int(os.environ.get("MERGE_ROUNDS", "200"))


def balls(**radii):
    return [prim("Sphere", name, (), f"double radius = {it}") for name, it in radii.items()]


def rewrite(scene, *prims):
    """Saves the scene anew, in its own format."""
    draft = write(scene.parent, *prims, name=".draft.usda")
    if scene.suffix == ".usda":
        draft.replace(scene)
    else:
        simstage("convert", draft, "-o", scene)


def radii(server, names):
    return [server.value(f"/{name}", "radius") for name in names]


def in_conflict(server):
    until(lambda: server("GetState")["conflict"])
    return server("GetState")["conflicts"]


@pytest.fixture(params=["scene.usda", "scene.usdc"])
def scene(tmp_path, request):
    rewrite(tmp_path / request.param, *balls(A=1, B=1, C=1))
    return tmp_path / request.param


def test_an_edit_stays_on_its_prim_when_the_file_is_reordered(scene):
    with Served(scene) as server:
        server.set("/B", "radius", 4)
        rewrite(scene, *balls(A=1, C=1, B=1))
        server("Save")
    with Served(scene) as server:
        assert radii(server, "ABC") == [1, 4, 1]
        assert [it["name"] for it in server("GetTree")["prims"]] == ["A", "C", "B"]


@pytest.mark.parametrize(("cure", "kept", "replaced"), [("Save", 4, 2), ("Revert", 2, 4)])
def test_a_choice_decides_only_the_values_in_conflict(scene, cure, kept, replaced):
    with Served(scene) as server:
        server.set("/A", "radius", 4)
        server.set("/C", "radius", 5)
        rewrite(scene, *balls(A=2, B=3, C=1))
        assert in_conflict(server) == [
            {"path": "/A.radius", "field": None, "mine": "4", "theirs": "2"}
        ]
        assert "/A.radius" in server.refusal(409, "Save")
        state = server(cure, **({"force": True} if cure == "Save" else {}))
        assert not state["conflict"] and state["unsaved"] == (cure == "Revert")
        assert radii(server, "ABC") == [kept, 3, 5]
        assert not server("Undo")["conflict"] and radii(server, "ABC") == [replaced, 3, 5]
        server("Save")
    with Served(scene) as server:
        assert radii(server, "ABC") == [replaced, 3, 5]


def test_a_save_is_no_step_of_undo(scene):
    with Served(scene) as server:
        server.set("/A", "a", 0.1, type="float")
        server.set("/A", "radius", 4)
        server("Undo")
        state = server("Save")
        assert (state["undo"], state["redo"]) == ("Set /A.a", "Set /A.radius")
        assert not state["unsaved"]


def test_a_conflict_is_merged_again_after_undo_redo_edit_and_restart(tmp_path):
    folder = twin(tmp_path, *balls(A=1, B=1))
    with Served(folder) as server:
        server.set("/A", "radius", 4)
    rewrite(folder / "scene.usda", *balls(B=3, A=2))
    with Served(folder) as server:
        assert server("GetState")["conflict"]
        state = server("Undo")
        assert not state["conflict"] and not state["unsaved"] and not server.rules()
        assert radii(server, "AB") == [2, 3]
    with Served(folder) as server:
        assert radii(server, "AB") == [2, 3]
        assert server("Redo")["conflict"] and server.value("/A", "radius") == 4
        assert not server.set("/A", "radius", 2)["conflict"] and radii(server, "AB") == [2, 3]


def test_a_save_that_the_journal_never_heard_of_is_no_conflict(tmp_path):
    folder = twin(tmp_path, *balls(A=1))
    with Served(folder) as server:
        server.set("/A", "radius", 2)
        server.set("/A", "radius", 3)
        server("Undo")
    replace(folder / "scene.usda", "radius = 1", "radius = 2")
    with Served(folder) as server:
        assert not server("Redo")["conflict"] and radii(server, "A") == [3]


def test_an_edit_after_undoing_a_conflict_builds_on_the_file(scene):
    with Served(scene) as server:
        server.set("/A", "radius", 4)
        rewrite(scene, *balls(A=2, B=3, C=1))
        in_conflict(server)
        server("Undo")
        server.set("/B", "radius", 1)
        assert not server("Save")["unsaved"] and radii(server, "ABC") == [2, 1, 1]


def test_a_half_typed_file_is_an_error_and_is_never_overwritten(tmp_path):
    folder = twin(tmp_path, *balls(A=1, B=1))
    scene = folder / "scene.usda"
    half = scene.read_text() + 'def Xform "New" {\n'
    with Served(folder) as server:
        server.set("/A", "radius", 4)
        save(scene, half)
        until(lambda: server.rules() == ["usd/syntax"])
        assert not server.set("/B", "radius", 5)["conflict"] and server.rules() == ["usd/syntax"]
    with Served(folder) as server:
        for command, parameters in (("Save", {}), ("Save", {"force": True}), ("Revert", {})):
            assert "to close 'New'" in server.refusal(409, command, **parameters)
        assert scene.read_text() == half and not server("GetState")["conflict"]
        save(scene, half + "}\n")
        server("Save")
        assert not server.rules() and radii(server, "AB") == [4, 5] and "New" in scene.read_text()


def test_a_file_that_has_gone_is_an_error_and_save_writes_it_again(scene):
    start = scene.read_bytes()[:8]
    with Served(scene) as server:
        scene.unlink()
        until(lambda: "file/access" in server.rules())
        state = server("GetState")
        assert state["unsaved"] and not state["conflict"]
        server.set("/A", "radius", 4)
        assert not server("Save")["unsaved"] and not server.rules()
    with Served(scene) as server:
        assert radii(server, "AB") == [4, 1] and scene.read_bytes()[:8] == start


def test_a_read_only_file_is_refused_and_the_edit_is_kept(scene):
    before = scene.read_bytes()
    with Served(scene) as server:
        server.set("/A", "radius", 4)
        scene.chmod(0o444)
        assert "read-only" in server.refusal(403, "Save") and scene.read_bytes() == before
        scene.chmod(0o644)
        assert not server("Save")["unsaved"] and server.value("/A", "radius") == 4


def test_the_files_comments_and_layout_are_kept(tmp_path):
    scene = write(tmp_path, *balls(A=1, B=1, C=1))
    theirs = (
        '\ufeff#usda 1.0\r\n# café\r\n\r\ndef Sphere "B" { double radius = 1.0; }\r\n'
        '// second\r\ndef Sphere "A"  # big\r\n{\r\n\tdouble radius   = 1e0 # m\r\n}\r\n'
        '# new words\r\ndef Sphere "C" { double radius = 1; }\r\n# end'
    )
    with Served(scene) as server:
        server.set("/A", "radius", 4)
        server.set("/A", "size", 5, type="double")
        server.set("/B", "radius", 6)
        server("DeleteEntity", target="/C")
        scene.write_bytes(theirs.encode())
        server("Save")
    assert scene.read_bytes().decode() == (
        '\ufeff#usda 1.0\r\n# café\r\n\r\ndef Sphere "B" { double radius = 6; }\r\n'
        '// second\r\ndef Sphere "A"  # big\r\n{\r\n\tdouble radius   = 4 # m\r\n'
        "\tdouble size = 5\r\n}\r\n# new words\r\n# end"
    )


def test_a_closing_comment_is_kept_once_when_both_sides_add_a_prim(tmp_path):
    scene = write(tmp_path, *balls(A=1), "# more to come\n")
    with Served(scene) as server:
        server("ApplyUsdOp", op={"AddPrim": {"parent_path": "/", "name": "Mine"}})
        theirs = scene.read_text() + 'def "Theirs" {}\n'
        save(scene, theirs)
        server("Save")
    assert scene.read_text() == theirs + 'def "Mine"\n{\n}\n'


def test_dropping_a_statement_that_a_later_one_replaces_changes_nothing(tmp_path):
    scene = write(tmp_path, prim("Sphere", "A", (), "double radius = 7", "double radius = 1"))
    with Served(scene) as server:
        server("DeleteEntity", target="/A")
        rewrite(scene, *balls(A=1, B=2))
        server("Save")
        assert [it["name"] for it in server("GetTree")["prims"]] == ["B"]


@pytest.mark.parametrize(
    ("mine", "theirs", "path", "field"),
    [
        ("{\nfloat a = 1\n}", "{\nfloat a = 2\n}", "/A.a", None),
        ("{\nfloat a = 1\n}", "{\ndouble a.timeSamples = {1: 2}\n}", "/A.a", "timeSamples"),
        ("{\nrel a = </A>\n}", "{\nfloat a = 2\n}", "/A.a", None),
        ("{\nrel a = </A>\n}", "{\nprepend rel a = </B>\n}", "/A.a", None),
        ('(apiSchemas = ["X"]) {}', '(prepend apiSchemas = ["Y"]) {}', "/A", "apiSchemas"),
        ("(customData = {int a = 1}) {}", "(customData = {float a = 1}) {}", "/A", "customData:a"),
        ("{ # mine\n}", "{ # theirs\n}", "/A", None),
    ],
)
def test_additions_that_cannot_both_hold_conflict(tmp_path, mine, theirs, path, field):
    scene = write(tmp_path, 'def "A" {}\n')
    with Served(scene) as server:
        edited = scene.read_text().replace("{}", mine)
        server("ApplyUsdOp", op={"ReplaceSource": {"text": edited}})
        replace(scene, "{}", theirs)
        assert [(it["path"], it["field"]) for it in in_conflict(server)] == [(path, field)]
        server("Save", force=True)
    assert scene.read_text().split() == edited.split()


def test_an_edit_of_a_prim_that_is_renamed_on_disk_is_a_conflict(scene):
    with Served(scene) as server:
        server.set("/B", "radius", 4)
        rewrite(scene, *balls(A=1, Bee=1, C=1))
        assert [(it["path"], it["theirs"]) for it in in_conflict(server)] == [("/B", None)]
        server("Save", force=True)
        assert radii(server, ["B", "Bee"]) == [4, 1]


# ---- Random layers ----

# A model is a tree of dicts, keyed by (kind, name), with numbers as leaves.

CHILDREN = {
    "layer": ["prim", "prim", "prim", "text", "dictionary"],
    "prim": ["prim", "attribute", "attribute", "samples", "connect", "rel", "text", "dictionary",
             "set", "schemas"],
    "variant": ["prim", "attribute", "text"],
    "set": ["variant"],
    "attribute": ["default", "text"],
    "samples": ["sample"],
    "dictionary": ["entry", "entry", "inner"],
    "inner": ["entry"],
}  # fmt: skip
UNNAMED = {"default", "text", "dictionary", "schemas"}


def grow(chance, kind, depth):
    if kind not in CHILDREN:
        return chance.randrange(1, 4)
    model = {("default", 0): 1} if kind == "attribute" else {}
    for _ in range(chance.randrange(max(1, 8 - 2 * depth)) + (kind == "set")):
        add(chance, model, kind, depth)
    return model


def add(chance, model, kind, depth):
    child = chance.choice(CHILDREN[kind])
    model[child, 0 if child in UNNAMED else chance.randrange(3)] = grow(chance, child, depth + 1)


def mutate(chance, model, kind="layer", depth=0):
    key = chance.choice(list(model)) if model else None
    dice = chance.random()
    if key and dice < 0.65 and key[0] in CHILDREN:
        mutate(chance, model[key], key[0], depth + 1)
    elif key and dice < 0.65:
        model[key] = chance.randrange(1, 9)
    elif key and dice < 0.8 and key[0] != "default" and (kind != "set" or len(model) > 1):
        removed = model.pop(key)
        if key[0] == "prim" and chance.random() < 0.3:
            model["prim", chance.randrange(3, 6)] = removed
    else:
        add(chance, model, kind, depth)


def merged(base, mine, theirs, winner, conflicts):
    if mine in (base, theirs):
        return theirs
    if theirs == base:
        return mine
    if not (isinstance(mine, dict) and isinstance(theirs, dict)):
        conflicts.append((mine, theirs))
        return {"mine": mine, "theirs": theirs}[winner]
    parts = {
        key: merged((base or {}).get(key), mine.get(key), theirs.get(key), winner, conflicts)
        for key in mine | theirs
    }
    return {key: it for key, it in parts.items() if it is not None}


class RandomFormatter:
    """Writes a model as usda in a random order, with random spacing and comments."""

    def __init__(self, chance):
        self.chance = chance
        self.line = chance.choice(["\n", "\r\n"])
        self.indent = chance.choice(["", "  ", "    ", "\t"])

    def pick(self, *choices):
        return self.chance.choice(choices)

    def statements(self, model, kinds, depth):
        keys = [key for key in model if key[0] in kinds and (key[0] != "set" or model[key])]
        self.chance.shuffle(keys)
        return [(key[0], self.statement(*key, model[key], depth + 1)) for key in keys]

    def block(self, brackets, model, kinds, depth):
        statements = self.statements(model, kinds, depth)
        if not any(kind in ("prim", "set") for kind, _ in statements) and self.pick(0, 1):
            mark = {"sample": ",", "variant": ""}.get(kinds[0], ";")
            last = mark if kinds[0] == "prim" and statements else ""
            return brackets[0] + f"{mark} ".join(it for _, it in statements) + last + brackets[1]
        text = brackets[0] + self.line
        for i, (kind, it) in enumerate(statements):
            comma = "," * (kind == "sample" and (i + 1 < len(statements) or self.pick(0, 1)))
            text += self.pick("", "", self.line, "# note" + self.line) + self.indent * (depth + 1)
            text += it + comma + self.pick("", "", " # note") + self.line
        return text + self.indent * depth + brackets[1]

    def metadata(self, model, depth):
        kinds = ("text", "dictionary", "schemas")
        if any(kind in kinds for kind, _ in model) or self.pick(0, 0, 0, 1):
            return " " + self.block("()", model, kinds, depth)
        return ""

    def body(self, model, depth):
        kinds = ("prim", "attribute", "samples", "connect", "rel", "set")
        gap = self.pick(" ", self.line + self.indent * depth)
        return self.metadata(model, depth) + gap + self.block("{}", model, kinds, depth)

    def number(self, value):
        return self.pick("{}", "{}.0", "{}e0").format(value)

    def statement(self, kind, name, it, depth):
        equals = self.pick(" = ", "=", "  =  ")
        quote = self.pick('"', "'")
        listed = self.pick("[{}]", "{}").format
        forms = {
            "prim": lambda: f"def Scope {quote}P{name}{quote}" + self.body(it, depth),
            "variant": lambda: f"{quote}v{name}{quote}" + self.body(it, depth),
            "set": lambda: f'variantSet "s{name}" = ' + self.block("{}", it, ["variant"], depth),
            "attribute": lambda: (
                f"double a{name}{equals}{self.number(it['default', 0])}{self.metadata(it, depth)}"
            ),
            "samples": lambda: (
                f"double a{name}.timeSamples{equals}" + self.block("{}", it, ["sample"], depth)
            ),
            "sample": lambda: f"{self.number(name)}: {self.number(it)}",
            "connect": lambda: f"double a{name}.connect{equals}" + listed(f"</P{it}.b>"),
            "rel": lambda: f"prepend rel r{name}{equals}" + listed(f"</P{it}>"),
            "text": lambda: f"doc{equals}{quote}a # }} {it}{quote}",
            "schemas": lambda: f'prepend apiSchemas{equals}["S{it}"]',
            "dictionary": lambda: (
                f"custom{'Layer' * (depth == 0)}Data{equals}"
                + self.block("{}", it, ["entry", "inner"], depth)
            ),
            "inner": lambda: f"dictionary d{name}{equals}" + self.block("{}", it, ["entry"], depth),
            "entry": lambda: f"double e{name}{equals}{self.number(it)}",
        }
        return forms[kind]()

    def layer(self, model):
        prims = [it for _, it in self.statements(model, ["prim"], -1)]
        head = ["#usda 1.0", self.metadata(model, -1).strip()]
        return self.line.join(filter(None, head + prims)) + self.pick("", self.line)


def contents(text):
    """Each field of each spec, as OpenUSD reads it."""
    sdf = pytest.importorskip("pxr.Sdf", reason="OpenUSD is absent")
    layer = sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(text + "\n")
    found = {}

    def visit(path):
        spec = layer.GetObjectAtPath(path)
        if spec:
            found[str(path)] = {key: str(spec.GetInfo(key)) for key in spec.ListInfoKeys()}

    layer.Traverse("/", visit)
    return found


def test_random_edits_on_both_sides_merge_as_their_models_do(tmp_path):
    scene = write(tmp_path)
    conflicted = 0
    with Served(scene) as server:
        for seed in range(ROUNDS):
            chance = random.Random(seed)

            def usda(model, chance=chance):
                return RandomFormatter(chance).layer(model)

            base = grow(chance, "layer", 0)
            mine, theirs = copy.deepcopy(base), copy.deepcopy(base)
            for side in [mine, theirs] * chance.randrange(1, 6):
                mutate(chance, side)
            expected, conflicts = {}, []
            for winner in ("mine", "theirs"):
                conflicts.clear()
                expected[winner] = contents(usda(merged(base, mine, theirs, winner, conflicts)))

            save(scene, usda(base))
            server("Revert")
            server("ApplyUsdOp", op={"ReplaceSource": {"text": usda(mine)}})
            save(scene, usda(theirs))
            status, _ = server.send("Save")
            assert len(server("GetState")["conflicts"]) == len(conflicts), seed
            assert status == (409 if conflicts else 200), seed
            server("Save", force=True)
            assert contents(scene.read_text()) == expected["mine"], seed
            if conflicts:
                conflicted += 1
                server("Undo")
                server("Save")
                assert contents(scene.read_text()) == expected["theirs"], seed
    assert ROUNDS / 10 < conflicted < ROUNDS * 0.9
