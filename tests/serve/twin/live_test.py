"""Edits and saved files reach the running world, and what they do not touch keeps its state."""

import math
import shutil

import pytest
from harness import PROJECT, report, simstage
from program_scenes import program, puck, wire
from scenes import ball, joint, prim, slab, write
from serving import Served, replace, save, twin, until

DEMO = ["Crank", "Rod", "Ram", "Ball", "Post", "Cap"]
COUNTER = """
fn on_start(me) { this.n = 0; emit("start NAME"); }
fn on_tick(me) { this.n += input("gain"); output("n", this.n); }
fn on_stop(me) { emit("stop NAME"); }
"""
PORTS = ("float inputs:gain = 1", "float outputs:n")
LAG = """model Lag
  parameter Real k = 1;
  input Real u = 1;
  output Real y(start = 0, fixed = true);
equation
  der(y) = k * u;
end Lag;"""


def counter(name, source=None):
    return program(name, source or COUNTER.replace("NAME", name), *PORTS)


def test_an_edit_leaves_a_mechanism_on_its_course(tmp_path):
    scene = shutil.copy(PROJECT / "examples/demo.usda", tmp_path)
    with Served(scene) as plain, Served(scene) as edited:
        for i in range(5):
            plain("Step", ticks=5)
            edited("Step", ticks=5)
            before = [edited.motion(f"/World/{name}") for name in DEMO]
            edited.set("/World/Table", "primvars:displayColor", [[i / 10, 0, 0]])
            for name, motion in zip(DEMO, before, strict=True):
                assert edited.motion(f"/World/{name}")[:3] == pytest.approx(motion[:3], abs=1e-6)
        for name in DEMO:
            course = plain.motion(f"/World/{name}")[:3]
            assert edited.motion(f"/World/{name}")[:3] == pytest.approx(course, abs=2e-3)
        assert edited.read("/World/Motor", "angle") == pytest.approx(
            plain.read("/World/Motor", "angle"), abs=1e-2
        )
        assert set(edited.rules()) - set(plain.rules()) == {"twin/not-lasting"}


def test_a_body_that_is_moved_starts_again_and_no_other(tmp_path):
    scene = write(tmp_path, ball("A", (0, 0, 0)), ball("B", (5, 0, 0)))
    with Served(scene) as server:
        server("Step", ticks=30)
        falling = server.motion("/B")
        replace(scene, "(0, 0, 0); double3 xformOp:rot", "(0, 0, 7); double3 xformOp:rot")
        until(lambda: server.read("/A", "position_z") == 7)
        server.set("/B", "physics:mass", 4)
        assert server.read("/B", "mass") == 4
        assert server.motion("/B") == pytest.approx(falling, abs=1e-9)
        server("Step", ticks=30)
        assert server.read("/A", "position_z") == pytest.approx(7 - 9.81 / 8, abs=1e-4)
        assert server.read("/B", "position_z") == pytest.approx(-9.81 / 2, abs=1e-4)
        assert server("Reset")["time"] == 0
        assert (server.read("/B", "position_z"), server.read("/B", "mass")) == (0, 4)


def test_a_variants_new_part_appears_on_its_moving_host(tmp_path):
    def part(name, x):
        weld = joint("Fixed", "Weld", "Rig/Host", f"Rig/{name}", [(x, 0, 0), (0, 0, 0)])
        return f'"{name.lower()}" {{\n{ball(name, (x, 0, 0))}{weld}}}\n'

    rig = f"""def Xform "Rig" (variants = {{ string arm = "short" }}; prepend variantSets = "arm")
    {{\n{ball("Host", (0, 0, 0))}variantSet "arm" = {{\n{part("Short", 1)}{part("Long", 2)}}}\n}}"""
    with Served(write(tmp_path, rig)) as server:
        server("Step", ticks=60)
        host = server.motion("/Rig/Host")
        server("SetVariantSelection", path="/Rig", variant_set="arm", variant="long")
        assert server.motion("/Rig/Host") == pytest.approx(host, abs=1e-6)
        assert server.motion("/Rig/Long") == pytest.approx([2, *host[1:]], abs=1e-6)
        server.refusal(404, "ListPorts", api_id="/Rig/Short")
        sets = server("GetPrim", path="/Rig")["variant_sets"]
        assert sets == [{"name": "arm", "selected": "long", "variants": ["short", "long"]}]
        wrong = {"path": "/Rig", "variant_set": "arm", "variant": "lung"}
        assert "'long'" in server.refusal(422, "SetVariantSelection", **wrong)


def test_programs_ports_and_ids_outlast_an_edit(tmp_path):
    (tmp_path / "lag.mo").write_text(LAG)
    lag = program(
        "Lag", "@./lag.mo@", "float inputs:k = 1", "float inputs:u = 1", "float outputs:y"
    )
    with Served(write(tmp_path, counter("A"), lag, puck())) as server:
        ids = {it["path"]: it["id"] for it in server("ListEntities")}
        server("RunScenario", target="/Puck", source=COUNTER.split("fn on_tick")[0])
        server("SetPort", api_id="/Puck", name="force_x", value=2, hold_secs=100)
        server("Step", ticks=60)
        server.set("/A", "inputs:gain", 10)
        server.set("/Lag", "inputs:u", 2)
        server("Step", ticks=60)
        assert server.read("/A", "n") == 660
        assert server.read("/Lag", "y") == pytest.approx(3, abs=1e-4)
        assert server.read("/Puck", "velocity_x") == pytest.approx(2, abs=2e-3)
        server.set("/Lag", "inputs:k", 5)  # A parameter: that model alone starts again.
        server("Step", ticks=60)
        assert server.read("/Lag", "y") == pytest.approx(10, abs=1e-4)
        assert server.emitted() == ["start A", "start NAME"]
        assert ids == {it["path"]: it["id"] for it in server("ListEntities")}


def test_what_a_script_spawned_or_removed_stays_so(tmp_path):
    write(
        tmp_path,
        ball("Ball", (0, 0, 0)),
        head='defaultPrim = "Ball"; upAxis = "Z"; metersPerUnit = 1',
        name="b.usda",
    )
    with Served(write(tmp_path, puck(position=(9, 0, 0)), ball("Gone", (5, 0, 0)))) as server:
        code = 'despawn(find("/Gone")); cmd("SpawnEntity", #{entry_id: "./b.usda"}).data.path'
        path = server("RunRhai", code=code)["result"]
        assert not server("Step", ticks=30)["unsaved"]
        server.set("/Puck", "radius", 0.3)
        server("Step", ticks=30)
        assert server.read(path, "position_z") == pytest.approx(-9.81 / 2, abs=1e-4)
        assert [it["path"] for it in server("ListEntities")] == ["/Puck", path]


def test_a_saved_program_replaces_itself_alone_and_stops_first(tmp_path):
    source = tmp_path / "b.rhai"
    source.write_text('import "part" as part;' + COUNTER.replace("NAME", "one"))
    (tmp_path / "part.rhai").write_text("fn f() { 1 }")
    with Served(write(tmp_path, counter("A"), counter("B", "@./b.rhai@"), puck())) as server:
        server("Step", ticks=10)
        replace(source, "this.n = 0;", "this.n = ;")
        until(lambda: any(rule.startswith("rhai/") for rule in server.rules()))
        server("Step", ticks=10)
        assert server.read("/B", "n") == 20
        save(source, 'import "part" as part;' + COUNTER.replace("NAME", "two"))
        until(lambda: server.rules() == ["program/reloaded"])
        server("Step", ticks=10)
        assert (server.read("/A", "n"), server.read("/B", "n")) == (30, 10)
        save(tmp_path / "part.rhai", "fn f() { 2 }")
        until(lambda: server.phases()["/B"] == "ready")
        assert server.emitted() == ["start A", "start one", "stop one", "start two", "stop two"]
        assert server("GetState")["revision"] == 1


def test_a_saved_model_is_compiled_again_and_checked_against_its_ports(tmp_path):
    (tmp_path / "lag.mo").write_text(LAG)
    with Served(write(tmp_path, program("Lag", "@./lag.mo@", "float outputs:y"))) as server:
        server("Step", ticks=60)
        save(tmp_path / "lag.mo", LAG.replace("Real y", "Real z").replace("(y)", "(z)"))
        until(lambda: "program/port" in server.rules())
        assert server.phases() == {"/Lag": "running"}
        save(tmp_path / "lag.mo", LAG.replace("k = 1", "k = 3"))
        until(lambda: server.rules() == ["program/reloaded"])
        server("Step", ticks=60)
        assert server.read("/Lag", "y") == pytest.approx(3, abs=1e-4)


def test_a_scenario_from_a_file_is_reloaded_and_ends_with_its_entity(tmp_path):
    folder = twin(tmp_path, puck(), puck(name="Other", position=(3, 0, 0)))
    hooks = 'fn on_start(me) { emit("start 1"); } fn on_stop(me) { emit("stop 1"); }'
    (folder / "s.rhai").write_text(hooks)
    with Served(folder) as server:
        server("RunScenarioAsset", target="/Puck", source_asset="twin://lab/s.rhai")
        server("Step")
        save(folder / "s.rhai", hooks.replace("1", "2"))
        until(lambda: "stop 1" in server.emitted())
        server("Step")
        server("DeleteEntity", target="/Puck")
        assert server.emitted() == ["start 1", "stop 1", "start 2", "stop 2"]
        assert not server.phases()


def test_a_broken_or_missing_layer_is_shown_until_it_is_mended(tmp_path):
    part = write(tmp_path, ball("Ball", (0, 0, 0)), name="part.usda")
    scene = write(tmp_path, 'def "A" (references = @./part.usda@</Ball>) {}\n')
    with Served(scene) as server:
        server("Step", ticks=30)
        falling = server.motion("/A")
        for file, good in ((part, "radius = 0.1"), (scene, "{}")):
            replace(file, good, "= =")
            until(lambda: "usd/syntax" in server.rules())
            replace(file, "= =", good)
            until(lambda: not server.rules())
        replace(scene, "part.usda", "later.usda")
        until(server.rules)
        save(tmp_path / "later.usda", part.read_text().replace("0.1", "0.4"))
        until(lambda: server.value("/A", "radius") == 0.4)
        assert not server.rules()
        assert server.motion("/A") == pytest.approx(falling, abs=1e-9)


SPEC = {
    "host_path": "/Puck",
    "name": "Thrust",
    "source_asset": "twin://lab/thrust.rhai",
    "inputs": [
        {"name": "gain", "default_value": 4},
        {"name": "mass", "type_name": "double", "connection": "/Puck.outputs:mass"},
    ],
    "outputs": [{"name": "force"}],
    "realtime_safe": True,
}


@pytest.mark.parametrize("promised", [True, False])
def test_attaching_is_one_change_set_that_is_undone_and_saved(tmp_path, promised):
    folder = twin(tmp_path, puck())
    (folder / "thrust.rhai").write_text(
        'fn on_tick(me) { output("force", input("gain") * input("mass")); }'
    )
    with Served(folder) as server:
        reply = server("AttachProgram", doc_id=1, spec=SPEC | {"realtime_safe": promised})
        assert (reply["path"], reply["undo"]) == ("/Puck/Thrust", "Attach /Puck/Thrust")
        server("Step", ticks=2)
        assert server.read("/Puck/Thrust", "force") == 8
        assert server("Undo")["undo"] is None and not server.phases()
        server("Redo")
        force = {"path": "/Puck", "name": "inputs:force_x", "type_name": "float"}
        server(
            "ApplyUsdOp", op={"SetConnection": force | {"sources": ["/Puck/Thrust.outputs:force"]}}
        )
        server("Step", ticks=61)
        assert server.read("/Puck", "velocity_x") == pytest.approx(4 * promised, abs=0.01)
        assert any("realtime" in rule for rule in server.rules()) != promised
        server("Save")
    saved = report("run", folder / "scene.usda", "--seconds", 1)
    assert saved["ports"]["/Puck/Thrust.outputs:force"] == 8


def test_a_script_attaches_by_the_same_edit(tmp_path):
    script = """fn on_start(me) {
        let spec = #{host_path: "/Puck", name: "Made"};
        spec.source_code = `fn on_start(me) { emit("made"); }`;
        emit(assembly_edit::attach_program(spec).data.path);
        emit(`again: ${assembly_edit::attach_program(spec).ok}`);
    }"""
    with Served(twin(tmp_path, puck(), program("Maker", script))) as server:
        server("Step")
        assert server("Step")["undo"] == "Attach /Puck/Made"
        assert server.emitted() == ["/Puck/Made", "again: false", "made"]


def test_applying_the_schema_makes_a_program_of_the_prim_itself(tmp_path):
    with Served(write(tmp_path, prim("Xform", "Own", (), *PORTS, counter("Child")))) as server:
        server("Step", ticks=5)
        values = {"info:implementationSource": "sourceCode", "info:sourceCode": COUNTER}
        ops = [{"SetApiSchemas": {"path": "/Own", "schemas": ["LunCoProgramAPI"]}}] + [
            {"SetAttribute": {"path": "/Own", "name": name, "type_name": kind, "value": value}}
            for (name, value), kind in zip(values.items(), ("token", "string"), strict=True)
        ]
        server("ApplyUsdOp", op=ops)
        server("Step", ticks=5)
        assert (server.read("/Own", "n"), server.read("/Own/Child", "n")) == (5, 10)


@pytest.mark.parametrize("target", ["/Host/Pilot", "/Host"])
@pytest.mark.parametrize("releases", [True, False])
def test_deleting_runs_the_stop_hook_and_undo_brings_it_back(tmp_path, target, releases):
    pilot = f"""fn on_start(me) {{ possess(find("/Puck")); emit("start"); }}
    fn on_stop(me) {{ emit("stop"); {'release(find("/Puck"));' * releases} }}"""
    host = prim("Xform", "Host", (), program("Pilot", pilot))
    with Served(twin(tmp_path, host, puck(), counter("A"))) as server:
        server("Step", ticks=2)
        server("DeleteEntity", target=target)
        assert server.phases() == {"/A": "running"}
        assert ("program/control-held" in server.rules()) != releases
        server("Undo")
        server("Step", ticks=2)
        assert server.emitted() == ["start", "start A", "stop", "start"]


def test_deleting_takes_joints_along_and_deactivates_what_is_referenced(tmp_path):
    write(tmp_path, prim("Xform", "Kit", (), ball("Part", (4, 0, 0))), name="kit.usda")
    kit = 'def "Kit" (references = @./kit.usda@</Kit>) {}\n'
    hinge = joint("Revolute", "Hinge", None, "Bob", [(0, 0, 0), (0, 0, 0)])
    with Served(write(tmp_path, kit, ball("Bob", (0, 0, 0)), hinge)) as server:
        server("DeleteEntity", target="/Bob")
        server("DeleteEntity", target="/Kit/Part")
        tree = [(it["path"], it["active"]) for it in server("GetTree")["prims"]]
        assert tree == [("/Kit", True), ("/Kit/Part", False)]


def test_a_source_is_written_only_if_it_compiles_and_has_not_changed(tmp_path):
    (tmp_path / "b.rhai").write_text(COUNTER)
    with Served(write(tmp_path, counter("A"), counter("B", "@./b.rhai@"))) as server:
        server("Step", ticks=5)
        for path in ("/A", "/B"):
            source = server("GetProgramSource", path=path)
            reply = server("SetProgramSource", path=path, text="\n\nlet x = ;")
            assert not reply["applied"] and [it["line"] for it in reply["findings"]] == [3]
            text = source["text"].replace("this.n = 0", "this.n = 100")
            assert server("SetProgramSource", path=path, text=text, version=source["version"])[
                "applied"
            ]
            server.refusal(409, "SetProgramSource", path=path, text="", version=source["version"])
            server("Step")
            assert server.read(path, "n") == 101
        assert "this.n = 100" in (tmp_path / "b.rhai").read_text()
        assert "this.n = 100" not in (tmp_path / "scene.usda").read_text()
        assert not any(rule.startswith("rhai/") for rule in server.rules())


def test_a_spawned_rover_drives_on_through_an_edit(tmp_path):
    simstage("init", tmp_path)
    with Served(tmp_path) as server:
        entries = server("ListSpawnCatalog")["entries"]
        rover = next(it["id"] for it in entries if it["category"] == "Rovers")
        made = server("SpawnEntity", entry_id=rover, position=[4, 0, 6])
        assert made["path"].startswith("/World/")
        assert server.read(made["id"], "position_x") == pytest.approx(4)
        server("SetPort", api_id=made["id"], name="throttle", value=1, hold_secs=100)
        server("Step", ticks=120)
        speed = server.read(made["id"], "speed")
        server.set("/World/Ball", "radius", 1)
        server("Step", ticks=2)
        assert speed > 0.3 and server.read(made["id"], "speed") == pytest.approx(speed, rel=0.05)
        server("Save")
    assert made["path"] in report("inspect", tmp_path / "scene.usda")["prims"]


def test_a_spawned_asset_is_set_upright_and_to_scale(tmp_path):
    asset = prim(
        "Cube",
        "Crate",
        (),
        "uniform bool lunco:spawnable = true",
        "double size = 100",
        "double3 xformOp:scale = (1, 2, 1)",
        'uniform token[] xformOpOrder = ["xformOp:scale"]',
    )
    scene = write(tmp_path, puck())
    with Served(scene) as server:
        assert "crate" not in [it["id"] for it in server("ListSpawnCatalog")["entries"]]
        write(tmp_path, asset, head='defaultPrim = "Crate"; upAxis = "Y"', name="crate.usda")
        assert "crate" in [it["id"] for it in server("RescanSpawnCatalog")["entries"]]
        server("SpawnEntity", entry_id="crate", position=[10, 0, 0])
        server("Save")
    low, high = report("inspect", scene)["prims"]["/Crate_1"]["bounds"]
    assert low + high == pytest.approx([9.5, -0.5, -1, 10.5, 0.5, 1])


def test_a_push_pulls_a_body_to_a_point(tmp_path):
    with Served(write(tmp_path, puck(), slab("Wall", (0, 9, 0), (1, 1, 1)))) as server:
        server("PushBody", target="/Puck", point=[0, 0, 0], toward=[0.5, 0, 0])
        server("Step", ticks=18)
        damped = 0.5 * (1 - 4 * math.exp(-3))  # 1 - (1 + wt) exp(-wt), with w = 10
        assert server.read("/Puck", "position_x") == pytest.approx(damped, abs=0.01)
        server.refusal(422, "PushBody", target="/Wall", toward=[0, 0, 0])


def test_the_inspector_has_sources_and_sliders(tmp_path):
    hints = 'customData = { double min = 0; double max = 2; string unit = "m"; }'
    weak = prim(
        "Sphere", "Part", (), f'double radius = 1 (doc = "<b>"; {hints})', wire("x", "/A.outputs:y")
    )
    part = write(tmp_path, weak, name="part.usda")
    scene = write(tmp_path, 'def "A" (references = @./part.usda@</Part>) {}\n')
    with Served(scene) as server:
        server.set("/A", "radius", 1.5)
        found = {it["name"]: it for it in server("GetPrim", path="/A")["attributes"]}
        radius = found["radius"]
        assert (radius["value"], radius["doc"]) == (1.5, "<b>")
        assert radius["slider"] == {"min": 0, "max": 2, "unit": "m"}
        assert radius["source"]["file"] == str(scene)
        assert radius["opinions"][1] == {
            "file": str(part),
            "line": 5,
            "arc": "reference",
            "text": "1",
        }
        assert found["visibility"]["source"] is None
        assert found["visibility"]["allowed"] == ["inherited", "invisible"]


def attribute(name, **fields):
    return {"SetAttribute": {"path": "/Puck", "name": name} | fields}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    instance = 'def "Copy" (instanceable = true; references = </Kit>) {}\n'
    kit = prim("Xform", "Kit", (), prim("Cube", "Part"))
    animated = "float a.timeSamples = { 0: 1, 1: 2, }"
    with Served(twin(tmp_path_factory.mktemp("ops"), puck(animated), kit, instance)) as it:
        yield it


@pytest.mark.parametrize(
    ("op", "code", "words"),
    [
        ("SetAttribute", 422, "an operation is"),
        ({"SetAtribute": {}}, 422, "'SetAttribute'"),
        ({"SetAttribute": {"path": "/Puck"}}, 422, "'name'"),
        (attribute("radius", valu="1"), 422, "'value'"),
        (attribute("radius", value="1", edit_target="@runtime@"), 422, "@root@"),
        (attribute("radius", value="1\n double b = 2"), 422, "one value"),
        (attribute("radius", json="big"), 422, "no double"),
        (attribute("radios", json=1), 422, "needs a type"),
        (attribute("b", type_name="int", json=0.5), 422, "no int"),
        (attribute("a", json=5), 422, "time samples"),
        ({"RemovePrim": {"path": "/Gone"}}, 404, "/Gone"),
        ({"RemovePrim": {"path": "/"}}, 422, "/"),
        ({"SetActive": {"path": "/Copy/Part", "active": False}}, 422, "instance"),
        ({"AddPrim": {"parent_path": "/", "name": "Puck"}}, 422, "already"),
        ({"AddPrim": {"parent_path": "/", "name": 'a" {} def "b'}}, 422, "name"),
        ({"AddPrim": {"parent_path": "/", "name": "A", "reference": "./no.usda"}}, 422, "exist"),
        ({"ReplaceSource": {"text": "#usda 1.0\ndef {"}}, 422, "expected"),
    ],
)
def test_a_refused_operation_refuses_its_whole_change_set(shared, op, code, words):
    assert words in shared.refusal(code, "ApplyUsdOp", op=[attribute("radius", value="3"), op])
    assert shared.value("/Puck", "radius") == 0.1
    assert shared("GetState")["undo"] is None


def test_luncosims_operations(tmp_path):
    words = 'a "quoted"\nline \\ é'
    with Served(write(tmp_path, puck())) as server:
        ops = [
            {
                "AddPrim": {
                    "edit_target": "@root@",
                    "parent_path": "/",
                    "name": "A",
                    "type_name": "Cube",
                    "reference": None,
                }
            },
            {"SetRotate": {"path": "/A", "value": [0, 0, 90]}},
            {"SetTranslate": {"path": "/A", "value": [1, 2, 3]}},
            {"SetRelationship": {"path": "/A", "name": "friend", "targets": ["/Puck"]}},
            {"SetPayload": {"path": "/A", "asset_paths": []}},
            attribute("words", type_name="string", value=words),
            attribute("colour", type_name="color3f", value="(1, 0.5, 0)"),
        ]
        server("ApplyUsdOp", doc=1, op=ops)
        assert server("QueryUsdPrim", path="/A")["world_position"] == [1, 2, 3]
        assert server("GetPrim", path="/A")["relationships"][0]["targets"] == ["/Puck"]
        assert server.value("/Puck", "words") == words
        assert server.value("/Puck", "colour") == [1, 0.5, 0]


def test_an_interface_error_is_a_fault_and_no_endless_wait(tmp_path):
    (tmp_path / "lag.mo").write_text(LAG)
    scene = write(tmp_path, program("Lag", "@./lag.mo@", "float outputs:z"))
    with Served(scene) as server:
        ready = server.request("GET", "/api/ready")[1]["data"]
        assert ready["faulted"] and not ready["pending_count"]
        replace(scene, "outputs:z", "outputs:y")
        until(lambda: server.phases() == {"/Lag": "ready"})
        server("Step")
        assert server.request("GET", "/api/ready")[1]["data"]["ready"]
        ports = [
            (it["name"], it["direction"]) for it in server("ListPorts", api_id="/Lag")["ports"]
        ]
        assert [name for name, direction in ports if direction.startswith("out")] == ["y"]


def test_python_is_reloaded_by_the_same_path(tmp_path):
    (tmp_path / "p.py").write_text("outputs['y'] = 1")
    with Served(write(tmp_path, program("P", "@./p.py@", "float outputs:y")), "--trust") as server:
        server("Step")
        server.set("/P", "visibility", "invisible", type="token")
        assert server.phases() == {"/P": "running"} and server.read("/P", "y") == 1
        save(tmp_path / "p.py", "outputs['y'] = 2")
        until(lambda: server.phases() == {"/P": "ready"})
        server("Step")
        assert server.read("/P", "y") == 2


def test_the_showcase_goes_on_as_if_nothing_had_been_edited():
    """It has a network of models, a tree, scripts and wheels."""
    scene = PROJECT / "examples/showcase/showcase.usda"
    with Served(scene) as plain, Served(scene) as edited:
        for i in range(4):
            plain("Step", ticks=60)
            edited("Step", ticks=60)
            edited("ApplyUsdOp", op={"AddPrim": {"parent_path": "/", "name": f"Extra{i}"}})
            assert edited.phases() == plain.phases()
        assert edited.emitted() == plain.emitted()
        assert edited("Status")["ports"] == pytest.approx(
            plain("Status")["ports"], rel=0.01, abs=0.01
        )


def test_a_driver_follows_its_ray_through_an_edit(tmp_path):
    lines = (
        'uniform token info:implementationSource = "id"',
        'uniform token info:id = "range_beam"',
    )
    beam = prim("Scope", "Beam", ["LunCoProgramAPI"], *lines, "float outputs:length")
    down = 'uniform token lunco:raycast:axis = "-Z"'
    ray = prim("Xform", "Ray", ["LunCoRaycastAPI"], down, beam)
    with Served(write(tmp_path, puck(ray), slab("Floor", (0, 0, -3), (2, 2, 2)))) as server:
        for depth in (3, 5):
            server.set("/Floor", "xformOp:translate", [0, 0, -depth])
            server("Step", ticks=2)
            assert server.read("/Puck/Ray/Beam", "length") == pytest.approx(depth - 1)
