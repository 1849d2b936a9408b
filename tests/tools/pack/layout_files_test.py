"""The programs of a layout find their files, and a layout replaces only files of its own."""

import shutil

import pytest
from harness import PROJECT, report, rules, simstage
from layouts import LAYOUTS, convert, program, refusal, write


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def sourced(name, file, more=""):
    return f"""def Scope "{name}" (prepend apiSchemas = ["LunCoProgramAPI"]) {{
        uniform asset info:sourceAsset = @{file}@\n{more}\n}}\n"""


def printed(scene):
    result = report("run", scene, "--seconds", 0.05)
    return [it["text"] for it in result["printed"]], result["ports"]


def says(word, module):
    return f'import "{module}" as m; fn on_start(me) {{ print("{word} " + m::word()); }}'


TREE = (
    '<root BTCPP_format="4"><include path="{}"/><BehaviorTree ID="T"><act/></BehaviorTree></root>'
)


@pytest.mark.parametrize("extension", ["usda", "usdz"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_programs_find_their_imports_includes_and_packages(tmp_path, layout, extension):
    folder = tmp_path / "in"
    put(
        folder,
        {
            "code/main.rhai": says("file", "../lib/words"),
            "lib/words.rhai": 'fn word() { "imported" }',
            "code/route.btxml": TREE.format("acts.rhai"),
            "code/acts.rhai": 'fn act(me) { print("included"); true }',
            "Plant/package.mo": "package Plant constant Real level = 7; end Plant;",
            "Plant/Tank.mo": "within Plant; model Tank output Real y = Plant.level; end Tank;",
            "parts/part.usda": f'#usda 1.0\ndef "Part" {{\n{program(says("part", "near"))}\n}}',
            "parts/near.rhai": 'fn word() { "near its layer" }',
        },
    )
    prims = [
        sourced("Script", "./code/main.rhai"),
        sourced("Tree", "./code/route.btxml"),
        sourced("Model", "./Plant/Tank.mo", "float outputs:y"),
        program(says("inline", "./lib/words.rhai"), "Inline"),
        program(TREE.format("code/acts.rhai"), "InlineTree"),
        'def Xform "Part" (instanceable = true; references = @./parts/part.usda@</Part>) {\n}',
    ]
    source = write(folder, "\n".join(prims), up="Y")
    wanted = printed(source)
    assert len(wanted[0]) == 5 and 7 in wanted[1].values()

    result = tmp_path / f"far/away/result.{extension}"
    simstage("convert", source, "--layout", layout, "-o", result)
    if extension == "usdz":
        first = result.read_bytes()
        simstage("convert", source, "--layout", layout, "-o", result)
        assert result.read_bytes() == first and list(result.parent.iterdir()) == [result]
        shutil.rmtree(folder)
    assert printed(result) == wanted


def test_programs_run_in_the_order_of_their_prims(tmp_path):
    def talker(kind, name, schemas=""):
        text = program(f'fn on_start(me) {{ print("{name}"); }}', name)
        return text.replace("Scope", kind).replace('["Lun', f'[{schemas}"Lun') + "\n"

    inside = talker("PhysicsScene", "A") + talker("Scope", "B")
    roots = talker("Scope", "C") + talker("Sphere", "D", '"PhysicsCollisionAPI", ')
    assert printed(convert(write(tmp_path, inside, roots=roots)))[0] == list("ABCD")


def test_a_file_of_the_scenes_own_library_is_named_by_its_path(tmp_path):
    put(tmp_path, {"project/assets/hello.rhai": 'fn on_start(me) { print("hello"); }'})
    source = write(tmp_path / "project", sourced("Script", "lunco://hello.rhai"))
    result = tmp_path / "elsewhere/result.usda"
    simstage("convert", source, "--layout", "isaac-prop", "-o", result)
    assert printed(result)[0] == ["hello"]


@pytest.mark.parametrize(
    "files, code, cause",
    [
        ({"assets/words.rhai": 'fn word() { "x" }'}, says("a", "lunco://words"), "lunco://words"),
        ({"assets/scripting/prelude/own.rhai": "fn own() { 1 }"}, "own();", "prelude"),
        (
            {"Level.mo": "model Level output Real y = 1; end Level;"},
            "model M extends Level; end M;",
            "Level",
        ),
    ],
)
def test_a_program_that_would_lose_a_file_is_refused(tmp_path, files, code, cause):
    put(tmp_path / "project", files)
    source = write(tmp_path / "project", program(code))
    error = refusal(source, tmp_path / "elsewhere/result.usda")
    assert error["rule"] == "layout/out-of-reach" and cause in error["message"] and error["line"]

    beside = source.with_name("result.usda")
    simstage("convert", source, "--layout", "isaac-prop", "-o", beside)
    assert printed(beside) == printed(source)


@pytest.fixture
def cart(tmp_path):
    return shutil.copytree(PROJECT / "tests/tools/pack/cart", tmp_path / "in") / "cart.usda"


def contents(folder):
    return {it: it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def assert_refused(source, output, rule, folder):
    before = contents(folder)
    result = report("convert", source, "--layout", "isaac-robot", "-o", output, status=2)
    assert rules(result) == [rule] and contents(folder) == before


def test_nothing_that_the_input_uses_is_replaced(tmp_path, cart):
    assert_refused(cart, cart, "file/overwrites-input", tmp_path)

    # A layer that only an asset attribute names, and that no composition reads.
    put(tmp_path, {"payloads/base.usda": "#usda 1.0\n"})
    source = write(tmp_path, "custom asset spare = @./payloads/base.usda@")
    assert_refused(source, tmp_path / "result.usda", "file/overwrites-input", tmp_path)


def test_a_layout_replaces_only_its_own_unchanged_files(tmp_path, cart):
    one, base = tmp_path / "one.usda", tmp_path / "payloads/base.usda"
    simstage("convert", cart, "--layout", "isaac-robot", "-o", one)
    simstage("convert", write(tmp_path / "in", ""), "--layout", "isaac-robot", "-o", one)
    assert "Cart" not in base.read_text()

    two = tmp_path / "two.usda"
    assert_refused(cart, two, "layout/foreign-file", tmp_path)
    shutil.copy(one, two)
    assert_refused(cart, two, "layout/foreign-file", tmp_path)

    base.write_text(base.read_text() + "# Mine.\n")
    assert_refused(cart, one, "layout/foreign-file", tmp_path)


def test_one_read_only_file_keeps_all_the_files_as_they_were(tmp_path, cart):
    one = tmp_path / "one.usda"
    simstage("convert", write(tmp_path / "in", ""), "--layout", "isaac-robot", "-o", one)
    (tmp_path / "payloads/base.usda").chmod(0o444)
    before = contents(tmp_path)
    simstage("convert", cart, "--layout", "isaac-robot", "-o", one, status=2)
    assert contents(tmp_path) == before
