"""The command table, through `run --command`."""

import os

import pytest
from harness import PROJECT
from program_scenes import command, printed, program, puck, states, wire
from pytest import approx
from scenes import ball, joint, prim, run, slab, write

PAGE = PROJECT / "docs/scene-commands.md"
MARK = "<!-- What follows is made from the table: UPDATE_DOCS=1 pytest tests/sim/commands -->\n"
FLOOR = slab("Floor", (0, 0, -1.5), (20, 20, 1))


def ask(folder, name, /, *prims, status=0, **parameters):
    result = run(
        folder, 0.05, *(prims or [puck()]), options=command(name, **parameters), status=status
    )
    return result["replies"][0]


def test_the_reference_page_is_the_table(tmp_path):
    text = ""
    for it in ask(tmp_path, "DiscoverSchema")["data"]["commands"]:
        text += f"\n## {it['name']}\n\n{it['summary']}\n"
        text += "\n| Parameter | Type | Meaning |\n|---|---|---|\n" * bool(it["parameters"])
        for each in it["parameters"]:
            kind = each["type"] + ", optional" * (not each["required"])
            text += f"| `{each['name']}` | {kind} | {each['help']} |\n"
    page = PAGE.read_text().partition(MARK)[0] + MARK + text
    if os.environ.get("UPDATE_DOCS"):
        PAGE.write_text(page)
    assert PAGE.read_text() == page


@pytest.mark.parametrize(
    ("name", "parameters", "code", "words"),
    [
        ("Raycats", {}, 400, "did you mean 'Raycast'"),
        ("GetPort", {"api_id": "/Gone", "name": "x"}, 404, "/Gone"),
        ("GetPort", {"api_id": 99, "name": "x"}, 404, "99"),
        ("GetPort", {"api_id": "/Puck"}, 422, "'name' to be text"),
        ("GetPort", {"api_id": "/Puck", "nme": "x"}, 422, "did you mean 'name'"),
        ("SetPorts", {"target": "/Puck", "writes": [["mass", 0]]}, 422, "above zero"),
        ("SetPorts", {"target": "/Puck", "writes": ["mass"]}, 422, "[name,"),
        ("Raycast", {"origin": [0, 0], "dir": [0, 0, 1]}, 422, "[x, y, z]"),
        ("RunRhai", {"code": "1 +"}, 422, ":1:"),
        ("RunRhai", {"code": "loop {}"}, 422, "operations"),
        ("SpawnEntity", {"entry_id": "teapot"}, 404, "teapot"),
        ("SpawnEntity", {"entry_id": "wheel"}, 404, "spawnable"),
        ("DetachJoint", {"target": "/Puck"}, 422, "no joint"),
        ("DeleteEntity", {"target": "/"}, 422, "root"),
        ("EngageAutopilot", {"vessel": "/Puck"}, 422, "no vehicle"),
    ],
)
def test_a_refusal_has_a_code_and_a_cause(tmp_path, name, parameters, code, words):
    reply = ask(tmp_path, name, status=1, **parameters)
    assert reply["error_code"] == code and words in reply["error"]


def test_writes_are_made_all_or_none(tmp_path):
    options = command("SetPorts", target="/Puck", writes=[["mass", 5], ["speed", 1]])
    assert run(tmp_path, 0.1, puck(), options=options, status=1)["bodies"]["/Puck"]["mass"] == 2


def test_queries(tmp_path):
    prims = [FLOOR, puck("int[] tags = [1, 2]"), puck(name="Far", position=(5, 0, 0))]

    def data(name, **parameters):
        return ask(tmp_path, name, *prims, **parameters)["data"]

    ids = {it["path"]: it["id"] for it in data("ListEntities")}
    hit = data("Raycast", origin=[0, 0, 0], dir=[2, 0, 0], exclude="/Puck")
    assert (hit["entity"], hit["distance"], hit["normal"]) == (
        ids["/Far"],
        approx(4.9),
        approx([-1, 0, 0]),
    )
    assert data("GroundHeight", x=2, y=2)["height"] == approx(-1)
    assert data("Nearest", point=[1, 0, 0], exclude="/Puck") == {"id": ids["/Far"], "distance": 4}
    assert data("EntitiesInRadius", point=[1, 0, 0], radius=2) == {"ids": [ids["/Puck"]]}
    values = data("QueryUsdPrim", path="/Puck", attrs=["tags", "radius", "no"])["attrs"]
    assert values == {"tags": [1, 2], "radius": 0.1, "no": None}
    ports = {(it["name"], it["direction"]): it for it in data("ListPorts", api_id="/Puck")["ports"]}
    assert ports["mass", "out"]["value"] == 2 and ports["force_x", "in"]["unit"] == "N"
    assert data("RunRhai", code='[get(find("/Far"), "position_x"), #{a: "é"}]') == {
        "result": [5, {"a": "é"}]
    }


def test_a_scenario_replaces_the_last_unless_it_does_not_compile(tmp_path):
    source = """fn on_start(me) { print(`start ${params.n} ${name(me)}`); }
                fn on_stop(me) { print(`stop ${params.n}`); }"""
    (tmp_path / "a.rhai").write_text(source)
    options = [
        *command("RunScenario", target="/Puck", source=source, params={"n": 1}),
        *command("RunScenario", 0.1, target="/Puck", source="fn ("),
        *command("RunScenarioAsset", 0.2, target="/Puck", source_asset="a.rhai", params='{"n": 2}'),
        *command("StopScenario", 0.3, target="/Puck"),
    ]
    result = run(tmp_path, 0.4, puck(), options=options, status=1)
    assert printed(result) == ["start 1 /Puck", "stop 1", "start 2 /Puck", "stop 2"]
    assert [line["time"] for line in result["printed"]] == approx([0, 0.2, 0.2, 0.3], abs=0.02)


def test_a_script_may_replace_or_delete_itself(tmp_path):
    again = 'fn on_tick(me) { cmd("RunScenario", #{ target: me, source: "print(2)" }); print(1); }'
    gone = program(
        "P", "fn on_start(me) { despawn(me); print(3); } fn on_stop(me) { despawn(me); }"
    )
    options = command("RunScenario", target="/Floor", source=again)
    result = run(tmp_path, 0.2, FLOOR, puck(gone), options=options)
    assert printed(result) == ["3", "1", "2"] and states(result) == {"/Floor": "stopped"}


def test_a_spawned_asset_brings_its_programs_and_wires(tmp_path):
    pilot = program("Pilot", "fn on_start(me) { print(name(me)); }", "float outputs:f = 4")
    asset = puck(
        pilot, wire("force_local_x", "/Puck/Pilot.outputs:f"), "bool lunco:spawnable = true"
    )
    write(
        tmp_path,
        asset,
        name="air_puck.usda",
        head='defaultPrim = "Puck"; upAxis = "Z"; metersPerUnit = 1',
    )
    spawner = """
        fn add() {
            let place = #{ position: [sim_tick() - 20, 0, 0], rotation: [0, 0, 1, 1] };
            cmd("SpawnEntity", #{ entry_id: "air_puck" } + place);
        }
        fn task(me) { seq([wait(0.5), repeat(2, once(|| add()))]) }"""
    result = run(tmp_path, 1, ball("Old", (0, 0, 0)), program("S", spawner))
    bodies = result["bodies"]
    assert printed(result) == ["Air Puck"] * 2 and list(bodies) == ["/Old", "/Puck_1", "/Puck_2"]
    assert bodies["/Puck_1"]["position"] == approx([10, (29 / 60) ** 2, 0], abs=1e-6)
    assert bodies["/Old"]["position"][2] == approx(-9.81 / 2, abs=1e-6)


def test_detaching_a_joint_frees_its_body(tmp_path):
    pin = joint("Fixed", "Pin", None, "Ball", [(0, 0, 0)] * 2)
    options = command("DetachJoint", 0.5, target="/Pin")
    result = run(tmp_path, 1, ball("Ball", (0, 0, 0)), pin, options=options)
    assert result["bodies"]["/Ball"]["position"][2] == approx(-9.81 / 8, abs=1e-4)


def test_lint_from_inside_a_scene(tmp_path):
    nested = prim("Xform", "Cart", ["PhysicsRigidBodyAPI"], ball("Loose", (0, 0, 0)))
    found = ask(tmp_path, "LintReport", nested)["data"]
    errors = [(it["rule"], it["subject"]) for it in found["findings"] if it["severity"] == "error"]
    assert ("nested-body-no-joint", "/Cart/Loose") in errors and found["errors"] == len(errors)
    (tmp_path / "bad.rhai").write_text("\nfn (")
    found = ask(tmp_path, "ValidateAsset", path="bad.rhai")["data"]
    assert not found["ok"] and found["findings"][0]["line"] == 2


def test_a_stop_hook_cannot_usurp_its_replacement(tmp_path):
    first = 'fn on_stop(me) { cmd("RunScenario", #{ target: me, source: "print(2)" }); }'
    options = [
        *command("RunScenario", target="/Puck", source=first),
        *command("RunScenario", 0.1, target="/Puck", source="print(3)"),
    ]
    assert printed(run(tmp_path, 0.2, puck(), options=options)) == ["3"]
