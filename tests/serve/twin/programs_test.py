"""What the programs of a served scene may reach and replace, and what may replace them."""

import json
import shutil

import pytest
from harness import simstage
from program_scenes import program, puck
from scenes import prim, write
from serving import Served, replace, save, twin, until

GOOD = 'fn on_tick(me) { let error = 1; output("n", error); }\n'
TYPO = GOOD.replace('"n", error', '"n", eror')
NOTHING = '<root BTCPP_format="4"><BehaviorTree ID="T">{}</BehaviorTree></root>'


def piloted(tmp_path, *prims):
    folder = twin(tmp_path, puck(), program("Pilot", "@./pilot.rhai@", "float outputs:n"), *prims)
    (folder / "pilot.rhai").write_text(GOOD)
    return folder


def files(folder):
    return {it.name: it.read_bytes() for it in folder.iterdir() if it.is_file()}


def call(command, **parameters):
    return f"cmd({json.dumps(command)}, parse_json({json.dumps(json.dumps(parameters))}))"


def succeeds(server, command, /, **parameters):
    """Whether a script's command succeeds."""
    started = server.emitted()
    code = f"emit(`${{{call(command, **parameters)}.ok}}`);"
    server("RunScenario", target="/Puck", source=f"fn on_start(me) {{ {code} }}")
    server("Step")
    return json.loads(server.emitted()[len(started)])


# ---- Trust ----

WRITE = {"path": "/Pilot", "text": "1"}
NEED_TRUST = [("SetProgramSource", WRITE), ("Save", {}), ("Revert", {}), ("Undo", {}), ("Redo", {})]


def test_an_untrusted_program_writes_no_file_and_undoes_nothing(tmp_path):
    folder = piloted(tmp_path)
    before = files(folder)
    with Served(folder) as server:
        server.set("/Puck", "radius", 2)
        server.set("/Puck", "radius", 3)
        server("Undo")
        for name, parameters in NEED_TRUST:
            code = call(name, **parameters)
            assert not succeeds(server, name, **parameters)
            succeeds(server, "RunRhai", code=code)
            server.send("RunRhai", code=code)
            ports = " ".join(f'{key}="{it}"' for key, it in parameters.items())
            server("RunScenario", target="/Puck", source=NOTHING.format(f"<{name} {ports}/>"))
            server("Step")
        assert files(folder) == before and server.value("/Puck", "radius") == 2
        assert "--trust" in str(server("ListFindings"))
        server("Redo")
        assert server.value("/Puck", "radius") == 3


def test_a_trusted_program_may_do_what_others_may_not(tmp_path):
    folder = piloted(tmp_path)
    with Served(folder, "--trust") as server:
        server.set("/Puck", "radius", 2)
        assert all(succeeds(server, name, **parameters) for name, parameters in NEED_TRUST)
    assert files(folder)["pilot.rhai"] == b"1" and b"radius = 2" in files(folder)["scene.usda"]


def test_an_untrusted_program_edits_around_a_persons_unsaved_work(tmp_path):
    folder = piloted(tmp_path)
    radius = {"path": "/Puck", "name": "radius"}
    mass = {"path": "/Puck", "name": "physics:mass"}
    with Served(folder) as server:
        server.set(**radius, value=2, gesture="drag")
        assert not succeeds(server, "SetAttribute", **radius, value=5)
        saved = (folder / "scene.usda").read_text()
        for op in ({"RemovePrim": {"path": "/Puck"}}, {"ReplaceSource": {"text": saved}}):
            assert not succeeds(server, "ApplyUsdOp", op=op)
        for value in (3, 4):
            assert succeeds(server, "SetAttribute", **mass, value=value, gesture="drag")
        server("Undo")
        assert server.value(**radius) == 2 and server.value(**mass) == 2
        assert not succeeds(server, "SetAttribute", **mass, value=9)
        server("Redo")
        server("Save")
        assert succeeds(server, "SetAttribute", **radius, value=5)


def test_an_untrusted_program_keeps_a_persons_unsaved_comment(tmp_path):
    folder = piloted(tmp_path)
    saved = (folder / "scene.usda").read_text()

    def source(more):
        return {"ReplaceSource": {"text": saved + more}}

    with Served(folder) as server:
        server("ApplyUsdOp", op=source("# Mine.\n"))
        assert not succeeds(server, "ApplyUsdOp", op=source(""))
        assert succeeds(server, "ApplyUsdOp", op=source('# Mine.\n# Its own.\ndef "A" {}\n'))
        assert succeeds(server, "ApplyUsdOp", op=source("# Mine.\n"))


def test_an_untrusted_program_cannot_bury_a_persons_undo(tmp_path):
    flood = 'for i in 1..150 { cmd("SetAttribute", #{path: "/Puck", name: "radius", value: i}); }'
    with Served(write(tmp_path, puck())) as server:
        server.set("/Puck", "physics:mass", 7)
        server("RunRhai", code=flood)
        assert server.value("/Puck", "radius") == 149
        labels = [server("Undo")["undo"] for _ in range(100)]
        assert labels[-1] == "Set /Puck.physics:mass"


# ---- The scene's folders ----

REACHING = {
    "tree.btxml": '<root BTCPP_format="4" main_tree_to_execute="M"><include path="WAY/far.btxml"/>'
    '<BehaviorTree ID="M"><SubTree ID="T"/></BehaviorTree></root>',
    "script.rhai": 'import "WAY/far" as far; fn on_tick(me) { far::f() }',
}
SPAWNABLE = "uniform bool lunco:spawnable = true"


@pytest.mark.parametrize("way", ["..", "link"])
@pytest.mark.parametrize("name", REACHING)
def test_a_program_reaches_outside_only_where_that_is_allowed(tmp_path, name, way):
    (tmp_path / "far.btxml").write_text(NOTHING.format("<AlwaysSuccess/>"))
    (tmp_path / "far.rhai").write_text("fn f() { 1 }")
    folder = twin(tmp_path, program("P", f"@./{name}@"))
    (folder / "link").symlink_to(tmp_path)
    (folder / name).write_text(REACHING[name].replace("WAY", way))
    kit = prim("Xform", "Kit", (), SPAWNABLE, program("P", f"@./{name}@"))
    write(folder, kit, head='defaultPrim = "Kit"', name="kit.usda")

    for options in ((), ("--allow", tmp_path)):
        allowed = bool(options)
        with Served(folder, *options) as server:
            assert (server.phases()["/P"] != "faulted") == allowed
            server("Reset")
            server("RunRhai", code=call("SpawnEntity", entry_id="kit"))
            assert [it != "faulted" for it in server.phases().values()] == [allowed] * 2
            for path in (name, "kit.usda"):
                findings = server("ValidateAsset", path=path)["findings"]
                assert any("far" in it["message"] for it in findings) != allowed
            findings = server("LintReport")["findings"]
            assert any("far" in it["message"] for it in findings) != allowed


def test_a_link_to_an_asset_outside_is_neither_listed_nor_spawned(tmp_path):
    far = write(tmp_path, prim("Xform", "Far", (), SPAWNABLE), head='defaultPrim = "Far"')
    folder = twin(tmp_path, puck())
    (folder / "far.usda").symlink_to(far)
    shutil.copy(far, folder / "near.usda")
    with Served(folder) as server:
        listed = {it["id"] for it in server("ListSpawnCatalog")["entries"]}
        assert listed & {"far", "near"} == {"near"}
        assert succeeds(server, "SpawnEntity", entry_id="near")
        assert not succeeds(server, "SpawnEntity", entry_id="far")


def test_a_packed_program_imports_and_is_never_written(tmp_path):
    folder = piloted(tmp_path)
    (folder / "pilot.rhai").write_text('import "part" as part;' + GOOD)
    (folder / "part.rhai").write_text("fn f() { 1 }")
    simstage("convert", folder / "scene.usda", "-o", tmp_path / "a.usdz")
    shutil.rmtree(folder)
    with Served(write(tmp_path, head="subLayers = [@./a.usdz@]")) as server:
        assert runs_well(server)
        assert "package" in server.refusal(403, "SetProgramSource", path="/Pilot", text=GOOD)


# ---- Replacing a script ----


def runs_well(server, path="/Pilot"):
    server("Step")
    return server.phases()[path] == "running"


def test_a_misspelt_script_replaces_nothing(tmp_path):
    folder = piloted(tmp_path, program("Inline", GOOD, "float outputs:n"))
    with Served(folder) as server:
        for path in ("/Pilot", "/Inline"):
            for text, rule in (
                (TYPO, "rhai/unknown-name"),
                (GOOD.replace("output", "outptu"), "rhai/unknown-name"),
                (GOOD.replace("on_tick", "on_tik"), "program/hook"),
            ):
                reply = server("SetProgramSource", path=path, text="\n" + text)
                assert not reply["applied"] and runs_well(server, path)
                assert [(it["rule"], it["line"]) for it in reply["findings"]] == [(rule, 2)]
        assert (folder / "pilot.rhai").read_text() == GOOD

        server("RunScenario", target="/Puck", source="fn on_tick(me) { 1 }")
        assert "eror" in server.refusal(422, "RunScenario", target="/Puck", source=TYPO)
        spec = {"host_path": "/Puck", "name": "New", "source_code": TYPO}
        assert "eror" in server.refusal(422, "AttachProgram", spec=spec)
        assert runs_well(server, "/Puck") and server("GetState")["undo"] is None

        save(folder / "pilot.rhai", TYPO)
        until(lambda: server.rules() == ["rhai/unknown-name"])
        assert runs_well(server)
        save(folder / "pilot.rhai", GOOD.replace("= 1", "= 2"))
        until(lambda: server.rules() == ["program/reloaded"])


def test_a_name_that_the_running_script_never_gets_to_may_stay(tmp_path):
    folder = piloted(tmp_path)
    text = GOOD + "fn elsewhere() { only_in_luncosim() }\n"
    (folder / "pilot.rhai").write_text(text)
    with Served(folder) as server:
        assert server("SetProgramSource", path="/Pilot", text=text.replace("= 1", "= 2"))["applied"]
        assert runs_well(server) and server.read("/Pilot", "n") == 2


def test_writing_a_programs_file_is_a_step_of_undo(tmp_path):
    folder = piloted(tmp_path)
    second = GOOD.replace("= 1", "= 2")
    with Served(folder) as server:
        server.set("/Puck", "radius", 2)
        assert server("SetProgramSource", path="/Pilot", text=second)["undo"] == "Write pilot.rhai"
    folder = folder.rename(tmp_path / "moved")
    file = folder / "pilot.rhai"
    with Served(folder) as server:
        server("Undo")
        assert file.read_text() == GOOD and runs_well(server) and server.read("/Pilot", "n") == 1
        server("Redo")
        assert file.read_text() == second and runs_well(server) and server.read("/Pilot", "n") == 2

        replace(file, "= 2", "= 3")
        assert "changed on disk" in server.refusal(409, "Undo")
        assert server("Undo", skip=True)["undo"] == "Set /Puck.radius" and "= 3" in file.read_text()

        file.chmod(0o444)
        assert "read-only" in server.refusal(403, "SetProgramSource", path="/Pilot", text=GOOD)
        assert server("GetState")["undo"] == "Set /Puck.radius"


# ---- The options that the scene was opened with ----

SCHEMA = """#usda 1.0
(subLayers = [@usd/schema.usda@, @usdGeom/schema.usda@])
over "GLOBAL" (customData = { string libraryName = "farm" }) {}
class Tank "Tank" (inherits = </Cylinder>) {
    float litres = 7
}
"""


def test_spawning_and_linting_have_the_scenes_options(tmp_path):
    (tmp_path / "schema").mkdir()
    (tmp_path / "schema/schema.usda").write_text(SCHEMA)
    simstage("schema", "generate", tmp_path / "schema/schema.usda")
    choice = """def "Choice" (variants = {string v = "bad"}; prepend variantSets = "v") {
        variantSet "v" = {\n"bad" {\ndef Sphere "S" { int radius = 1; }\n}\n"good" {}\n}\n}\n"""
    mistyped = prim("Tank", "Old", (), "int litres = 1")
    folder = twin(tmp_path, mistyped, choice)
    new = prim("Tank", "New", (), SPAWNABLE, mistyped)
    write(folder, new, head='defaultPrim = "New"', name="new.usda")

    with Served(folder, "--schema", tmp_path / "schema", "--select", "/Choice:v=good") as server:
        spawned = server("RunRhai", code=call("SpawnEntity", entry_id="new") + ".data.path")
        assert server.value(spawned["result"], "litres") == 7
        assert server.value(server("SpawnEntity", entry_id="new")["path"], "litres") == 7
        for report in (server("LintReport"), server("ValidateAsset", path="new.usda")):
            subjects = [it["subject"] for it in report["findings"]]
            assert any(it.endswith("/Old") for it in subjects) and "/Choice/S" not in subjects
    with Served(folder) as server:
        subjects = [it["subject"] for it in server("LintReport")["findings"]]
        assert "/Old" not in subjects and "/Choice/S" in subjects
