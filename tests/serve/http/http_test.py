"""The envelope, the routes, the stream, and what the server refuses."""

import json
import socket
import threading

import pytest
from harness import PROJECT, report, rules, simstage
from program_scenes import program, puck
from scenes import ball, slab, write
from serving import Served, twin, until

PAUSE = json.dumps({"type": "ExecuteCommand", "command": "Pause"})
TOKEN = "a-secret-of-this-test"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    outer = tmp_path_factory.mktemp("http")
    write(outer, ball("Secret", (0, 0, 0)), head='defaultPrim = "Secret"', name="outside.usda")
    (outer / "outside.rhai").write_text("fn secret() { 1 }")
    inner = twin(outer, puck())
    (inner / "link.usda").symlink_to(outer / "outside.usda")
    (inner / "link.rhai").symlink_to(outer / "outside.rhai")
    (inner / "notes.txt").write_text("private")
    return inner


@pytest.fixture(scope="module")
def running(folder):
    with Served(folder) as it:
        yield it


@pytest.fixture
def server(running):
    """With a new connection, since the server closes one that has long been idle."""
    running.connection.close()
    return running


def test_luncosims_routes_and_envelopes(server):
    assert server.request("GET", "/api/health")[1]["status"] == "ok"
    ready = {"ready": True, "world_hold": True, "faulted": False, "pending_count": 0}
    assert server.request("GET", "/api/ready") == (200, {"data": ready})
    assert server.request("GET", "/api/diagnostics") == server.send("ListFindings")
    assert server.request("GET", "/api/commands/schema") == server.post({"type": "DiscoverSchema"})
    (entity,) = server.post({"type": "ListEntities"})[1]["data"]["entities"]
    assert server("SetPorts", target=entity["api_id"], writes=[["force_x", 1]]) == {
        "accepted": True
    }


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("", 400, "not JSON"),
        ('{"type": ', 400, "line 1, column 9"),
        (b'{"type": "\xff"}', 400, "not JSON"),
        ("[" * 5000, 400, "depth"),
        ('{"type": "ListEntities", "type": "ListEntities"}', 400, "duplicate"),
        ("7", 422, "ExecuteCommand"),
        ('{"command": "Pause"}', 422, "ExecuteCommand"),
        ('{"type": "ExecuteCommand"}', 422, "'command'"),
        ('{"type": "ExecuteCommand", "command": "Step", "ticks": 2}', 422, 'outside "params"'),
        ('{"type": "ExecuteCommand", "command": "Step", "params": {"tick": 2}}', 422, "'ticks'"),
        ('{"type": "ExecuteCommand", "command": "Step", "params": [2]}', 422, "object"),
        ('{"type": "ExecuteCommand", "command": "Paus"}', 400, "did you mean 'Pause'"),
        ('{"type": "ExecuteCommand", "command": "ListPorts", "params": {"api_id": 9}}', 404, "9"),
        ('{"type": "UnsubscribeTelemetry", "id": 77}', 404, "subscription"),
        ('{"type": "SubscribeTelemetry", "filter": {"nmes": []}}', 422, "'names'"),
    ],
    ids=range(15),
)
def test_a_bad_request_is_refused_with_its_cause(server, body, code, words):
    status, reply = server.request("POST", "/api/commands", body)
    assert (status, reply["error_code"]) == (code, code)
    assert words in reply["error"]


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_is_refused(server, chunked):
    parts = [b" " * (1 << 20)] * 4 + [PAUSE.encode()]
    body = iter(parts) if chunked else b"".join(parts)
    status, reply = server.request("POST", "/api/commands", body)
    assert status == 413 and "4 MiB" in reply["error"]
    assert server.request("POST", "/api/commands", b"".join(parts[1:]))[0] == 200


@pytest.mark.parametrize(
    ("headers", "code", "words"),
    [
        ({"Origin": "http://elsewhere.example"}, 403, "Origin"),
        ({"Origin": "http://127.0.0.1:1"}, 403, "Origin"),
        ({"Origin": "null"}, 403, "Origin"),
        ({"Sec-Fetch-Site": "cross-site"}, 403, "Origin"),
        ({"Host": "elsewhere.example", "Origin": "http://elsewhere.example"}, 403, "Host"),
        ({"Host": "localhost.elsewhere.example"}, 403, "Host"),
        ({"Host": "127.0.0.1.elsewhere.example"}, 403, "Host"),
        ({"Content-Type": "text/plain"}, 415, "application/json"),
        ({"Content-Type": "application/jsonp"}, 415, "application/json"),
    ],
)
def test_no_other_page_can_drive_the_server(server, headers, code, words):
    play = json.dumps({"type": "ExecuteCommand", "command": "Play"})
    status, reply = server.request("POST", "/api/commands", play, headers)
    assert status == code and words in reply["error"]
    assert not server("GetState")["playing"]


def test_the_servers_own_page_is_admitted(server):
    own = {
        "Host": f"localhost:{server.port}",
        "Origin": f"http://localhost:{server.port}",
        "Sec-Fetch-Site": "same-origin",
        "Content-Type": "application/json; charset=utf-8",
    }
    assert server.request("POST", "/api/commands", PAUSE, own)[0] == 200
    assert server.request("GET", "/api/commands")[0] == 405
    assert server.request("DELETE", "/api/health")[0] == 405
    assert server.request("GET", "/twin.toml")[0] == 404


@pytest.mark.parametrize("stem", ["../outside", "{}/outside", "link", "twin://lab/../outside"])
def test_a_path_outside_the_twin_is_refused(server, folder, stem):
    layer, script = (stem.format(folder.parent) + end for end in (".usda", ".rhai"))
    text = f'#usda 1.0\ndef "A" (references = @{layer}@) {{}}\n'
    program = {"host_path": "/Puck", "name": "P", "source_asset": script}
    asked = [
        ("ReadFile", {"file": layer}),
        ("ValidateAsset", {"path": layer}),
        ("SpawnEntity", {"entry_id": layer}),
        ("RunScenarioAsset", {"target": "/Puck", "source_asset": script}),
        ("AttachProgram", {"spec": program}),
        ("SetAttribute", {"path": "/Puck", "name": "a", "type": "asset", "value": layer}),
        ("ApplyUsdOp", {"op": {"AddPrim": {"parent_path": "/", "name": "A", "reference": layer}}}),
        ("ApplyUsdOp", {"op": {"ReplaceSource": {"text": text}}}),
    ]
    for name, parameters in asked:
        assert "folders" in server.refusal(403, name, **parameters)
    code = f'import "{script}" as m; m::secret()'
    assert "cannot import" in server.refusal(422, "RunRhai", code=code)
    assert server("GetState")["undo"] is None


def test_files_in_the_twin_and_in_allowed_folders_are_read(server, folder):
    assert "Puck" in server("ReadFile", file="twin://lab/scene.usda")["text"]
    checked = report("check", folder / "scene.usda", status=None)["findings"]
    validated = server("ValidateAsset", path="scene.usda")["findings"]
    assert [it["message"] for it in validated] == [it["message"] for it in checked]
    assert "no layer" in server.refusal(403, "ReadFile", file="notes.txt")
    assert "--trust" in server.refusal(403, "RunPython", code="pass")
    with Served(folder / "scene.usda", "--allow", folder.parent, "--trust") as wider:
        assert "Secret" in wider("ReadFile", file="../outside.usda")["text"]
        assert wider("RunPython", code="outputs['x'] = 6 * 7")["result"] == {"x": 42}


def test_a_token_is_needed_where_one_is_set(folder):
    with Served(folder / "scene.usda", token=TOKEN) as server:
        for wrong in ("", TOKEN[:-1], TOKEN + "x"):
            header = {"Authorization": f"Bearer {wrong}"}
            assert server.request("GET", "/api/health", None, header)[0] == 401
        assert server.request("GET", "/api/health")[0] == 401
        header = {"Authorization": f"Bearer {TOKEN}"}
        assert server.request("POST", "/api/commands", PAUSE, header)[0] == 200
        server.connection.request("GET", f"/api/health?token={TOKEN}")
        response = server.connection.getresponse()
        response.read()
        cookie = {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}
        assert server.request("POST", "/api/commands", PAUSE, cookie)[0] == 200


def test_what_keeps_the_server_from_starting(server, folder, tmp_path):
    def failure(path, status, port=0):
        return rules(report("serve", path, "--port", port, status=status))

    assert failure(folder / "scene.usda", 2, server.port) == ["server/port"]
    assert failure(tmp_path / "none.usda", 2) == ["file/access"]
    assert failure(tmp_path, 2) == ["twin/manifest"]
    assert failure(write(tmp_path, "def {"), 1) == ["usd/syntax"]
    assert str(server.port) in simstage("serve", folder, "--port", 0, status=2).stderr


def test_the_openapi_description_is_made_from_the_command_table(server):
    description = server.request("GET", "/api/openapi.json")[1]
    schemas = description["components"]["schemas"]
    table = server("DiscoverSchema")["commands"]
    assert list(schemas) == [it["name"] for it in table]
    for it in table:
        parameters = schemas[it["name"]]["properties"]["params"]
        assert list(parameters["properties"]) == [each["name"] for each in it["parameters"]]
        assert parameters["required"] == [p["name"] for p in it["parameters"] if p["required"]]
    for route in description["paths"].keys() - {"/api/commands", "/api/stream"}:
        assert server.request("GET", route)[0] == 200


def test_a_frame_has_the_mean_of_a_force_since_the_frame_before(tmp_path):
    floor = slab("Floor", (0, 0, -0.5), (4, 4, 1))
    with Served(write(tmp_path, ball("Ball", (0, 0, 1)), floor)) as server:
        frames = (
            data for name, data in server.events("?ports=/Ball.contact_force") if name == "frame"
        )
        time, impulse = next(frames)["time"], 0
        server("Step", ticks=60)
        while time < 0.99:
            frame = next(frames)
            impulse += (frame["time"] - time) * frame["ports"]["/Ball.contact_force"]
            time = frame["time"]
        assert impulse == pytest.approx(9.81 * time, rel=5e-3)


def test_the_stream_has_poses_ports_findings_and_signals(tmp_path):
    script = 'fn on_start(me) { print("<up>"); emit("other"); emit("wanted", 7); }'
    with Served(write(tmp_path, ball("Ball", (1, 2, 3)), program("P", script))) as server:
        subscription = server.post({"type": "SubscribeTelemetry", "filter": {"names": ["wanted"]}})
        number = subscription[1]["data"]["subscription_id"]
        events = server.events(f"?ports=/Ball.velocity_z,/Gone.x&subscription={number}")
        first = dict(next(events) for _ in range(4))
        assert first["state"]["playing"] is False
        assert first["programs"]["programs"][0]["phase"] == "ready"
        assert first["frame"]["poses"] == {"/Ball": [1, 2, 3, 0, 0, 0, 1]}
        server("Step", ticks=60)
        server.set("/Ball", "radius", 0.2)
        seen: dict[str, list[dict]] = {}
        while "findings" not in seen or seen.get("frame", [{}])[-1].get("revision") != 2:
            name, data = next(events)
            seen.setdefault(name, []).append(data)
        assert [it["text"] for it in seen["log"]] == ["<up>"]
        assert [(it["name"], it["value"]) for it in seen["signal"]] == [("wanted", 7)]
        assert seen["findings"][-1]["findings"][0]["rule"] == "twin/not-lasting"
        frame = seen["frame"][-1]
        assert frame["ports"] == {"/Ball.velocity_z": pytest.approx(-9.81), "/Gone.x": None}
        assert frame["poses"]["/Ball"][2] == pytest.approx(3 - 9.81 / 2, abs=1e-4)
        assert server.request("GET", "/api/stream?rate=0")[0] == 422


def test_slow_clients_stall_nobody(tmp_path):
    chatter = "fn on_tick(me) { let line = \"\"; line.pad(100000, 'x'); print(line); }"
    with Served(write(tmp_path, puck(), program("P", chatter))) as server:
        host = f"Host: 127.0.0.1:{server.port}\r\n"
        starts = [
            f"GET /api/stream HTTP/1.1\r\n{host}\r\n",
            f"GET /api/health HTTP/1.1\r\n{host}",
            f"POST /api/commands HTTP/1.1\r\n{host}Content-Length: 99\r\n\r\n{{",
        ]
        idlers = [socket.create_connection(("127.0.0.1", server.port)) for _ in starts]
        for idler, start in zip(idlers, starts, strict=True):
            idler.sendall(start.encode())
        for _ in range(30):
            server("Step", ticks=5)
        before = server("Play")["time"]
        until(lambda: server("GetState")["time"] > before + 0.1)
        for idler in idlers:
            idler.close()


def test_fifty_clients_at_once():
    """bench/serve.sh does this for 30 s, and compares the clocks."""
    with Served(PROJECT / "examples/demo.usda", play=True) as server:
        statuses = []

        def client(number):
            connection = server.connect()
            edit = {"path": "/World/Ball", "name": f"n{number}", "type": "int", "value": number}
            statuses.append(server.send("SetAttribute", connection, **edit)[0])
            for _ in range(10):
                statuses.append(server.send("ListPorts", connection, api_id="/World/Motor")[0])

        clients = [threading.Thread(target=client, args=(i,)) for i in range(50)]
        for it in clients:
            it.start()
        for it in clients:
            it.join()
        assert statuses == [200] * 550
        assert [server.value("/World/Ball", f"n{i}") for i in range(50)] == list(range(50))
