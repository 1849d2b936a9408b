"""A server on a free port of loopback, and a client of it."""

import http.client
import json
import os
import signal
import subprocess
import tempfile
import time
from urllib.parse import urlsplit

from harness import PROGRAM, simstage
from scenes import write


class Served:
    """`simstage serve`, for the length of a `with` block. It is paused unless told to play."""

    def __init__(self, path, *options, play=False, token=None):
        environment = {key: value for key, value in os.environ.items() if key != "SIMSTAGE_TOKEN"}
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [PROGRAM, "serve", path, "--port", "0", "--json", *["--paused"] * (not play), *options],
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
            env=environment | ({"SIMSTAGE_TOKEN": token} if token else {}),
        )
        assert self.process.stdout
        first = self.process.stdout.readline()
        assert first.startswith('{"address"'), first + self.stop()
        self.port = urlsplit(json.loads(first)["address"]).port
        self.connection = self.connect()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        errors = self.stop()
        assert self.process.returncode in (0, -signal.SIGKILL), errors
        assert "Sanitizer" not in errors, errors

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)
        with self.errors:
            self.errors.seek(0)
            return self.errors.read()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def request(self, method, route, body=None, headers=None, connection=None):
        """The status and the JSON of a reply."""
        connection = connection or self.connection
        connection.request(
            method, route, body, {"Content-Type": "application/json"} | (headers or {})
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read())

    def post(self, envelope, connection=None):
        return self.request("POST", "/api/commands", json.dumps(envelope), None, connection)

    def send(self, command, connection=None, /, **parameters):
        envelope = {"type": "ExecuteCommand", "command": command, "params": parameters}
        return self.post(envelope, connection)

    def __call__(self, command, connection=None, /, **parameters):
        status, reply = self.send(command, connection, **parameters)
        assert status == 200, reply
        return reply["data"]

    def refusal(self, code, command, /, **parameters):
        status, reply = self.send(command, **parameters)
        assert (status, reply.get("error_code")) == (code, code), reply
        return reply["error"]

    def set(self, path, name, value, **more):
        return self("SetAttribute", path=path, name=name, value=value, **more)

    def value(self, path, name):
        return self("QueryUsdPrim", path=path, attrs=[name])["attrs"][name]

    def read(self, path, name):
        return self("GetPort", api_id=path, name=name)["value"]

    def motion(self, path):
        kinds = ("position", "velocity", "quat", "angvel")
        return [self.read(path, f"{kind}_{axis}") for kind in kinds for axis in "xyz"]

    def rules(self):
        return [it["rule"] for it in self("ListFindings")["findings"]]

    def phases(self):
        return {it["path"]: it["phase"] for it in self("ListPrograms")["programs"]}

    def emitted(self):
        return [it["name"] for it in self("Status")["emitted"]]

    def events(self, query=""):
        """The (name, data) of a stream, which is open when this returns."""
        connection = self.connect()
        connection.request("GET", "/api/stream" + query)
        response = connection.getresponse()
        assert response.status == 200

        def read():
            name, deadline = "", time.monotonic() + 60
            for line in map(bytes.decode, response):
                assert time.monotonic() < deadline
                if line.startswith("event: "):
                    name = line[7:].strip()
                elif line.startswith("data: "):
                    yield name, json.loads(line[6:])

        return read()


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.003)


def save(path, text):
    """As an editor does: whole, or not at all."""
    temporary = path.with_name(".saving")
    temporary.write_text(text)
    temporary.replace(path)


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    save(path, text.replace(old, new))


def twin(folder, *prims):
    """A twin called "lab" in a folder of its own, with these prims as its scene."""
    folder = folder / "my lab"
    folder.mkdir()
    write(folder, *prims)
    simstage("init", folder, "--name", "lab")
    return folder
