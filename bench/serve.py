"""The figures of docs/performance.md for `serve`. All are by the wall clock, on the demo scene."""

import math
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from harness import PROJECT, simstage
from program_scenes import program
from serving import Served, save

SAVES, LONGEST_WAIT = 20, 0.2
CLIENTS, SECONDS = 50, 30
BODIES = [f"/World/{name}" for name in ("Crank", "Rod", "Ram", "Ball", "Post", "Cap")]
SOURCES = {
    "gauge.rhai": ('fn on_tick(me) { output("y", VALUE); }', "/Script.outputs:y"),
    "gauge.mo": (
        "model Gauge output Real y; Real x(start = 0, fixed = true);"
        " equation der(x) = 1 - x; y = VALUE; end Gauge;",
        "/Model.outputs:y",
    ),
    "scene.usda": (
        (PROJECT / "examples/demo.usda").read_text()
        + program("Script", "@./gauge.rhai@", "float outputs:y")
        + program("Model", "@./gauge.mo@", "float outputs:y")
        + 'def Scope "Dial" { float inputs:y = VALUE; }\n',
        "/Dial.inputs:y",
    ),
}


def put(folder, name, value):
    save(folder / name, SOURCES[name][0].replace("VALUE", str(value)))


def time_saves(server, folder, name):
    """From the start of a save to the first frame of the stream that has its value."""
    port = SOURCES[name][1]
    waits = []
    for value in range(1, SAVES + 1):
        events = server.events(f"?ports={port}")
        time.sleep(0.001 * value)
        start = time.perf_counter()
        put(folder, name, value)
        next(it for kind, it in events if kind == "frame" and it["ports"][port] == value)
        waits.append(time.perf_counter() - start)
    print(
        f"a saved {Path(name).suffix:5} shows in {1e3 * statistics.median(waits):.0f} ms,"
        f" and at worst {1e3 * max(waits):.0f} ms"
    )
    return max(waits) < LONGEST_WAIT


def measure_jumps(server, folder):
    """With the clock stopped in mid-motion, any movement is a jump."""
    server("Reset")
    jump = 0.0
    for value in range(100, 100 + SAVES):
        revision = server("Step", ticks=3)["revision"]
        before = [server.motion(path)[:3] for path in BODIES]
        for name in SOURCES:
            put(folder, name, value)
        while server("GetState")["revision"] == revision:
            time.sleep(0.002)
        jump = max(jump, *map(math.dist, before, [server.motion(path)[:3] for path in BODIES]))
    print(f"the farthest that a body jumps at a save is {jump:.1e} m")
    return jump < 1e-4


def crowd(server):
    """Each client asks as fast as it is answered. One request in fifty is a journalled edit."""
    statuses, lags = [], []
    start, origin = time.perf_counter(), server("Play")["time"]

    def client(number):
        connection = server.connect()
        reading = ("GetPort", {"api_id": "/World/Motor", "name": "angle"})
        writing = ("SetPort", {"api_id": "/World/Ball", "name": "force_y", "value": 0})
        count = number
        while time.perf_counter() < start + SECONDS:
            count += 1
            editing = ("SetAttribute", {"path": "/Dial", "name": "inputs:y", "value": count})
            name, parameters = editing if count % 50 == 0 else (reading, writing)[count % 2]
            try:
                statuses.append(server.send(name, connection, **parameters)[0])
            except OSError:
                statuses.append(0)

    clients = [threading.Thread(target=client, args=(i,)) for i in range(CLIENTS)]
    for it in clients:
        it.start()
    while any(it.is_alive() for it in clients):
        asked = time.perf_counter()
        lags.append(asked - start - (server("GetState")["time"] - origin))
        time.sleep(0.1)
    failed = len(statuses) - statuses.count(200)
    print(
        f"{CLIENTS} clients for {SECONDS} s: {len(statuses)} requests, {failed} failed;"
        f" the world was at most {1e3 * max(lags):.0f} ms behind the clock"
    )
    return not failed and max(lags) < 0.1


def main():
    print("== Serving the demo scene, as a twin")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in SOURCES:
            put(folder, name, 0)
        simstage("init", folder)
        with Served(folder, play=True) as server:
            met = [time_saves(server, folder, name) for name in SOURCES]
            met += [measure_jumps(server, folder), crowd(server)]
    if not all(met):
        sys.exit("bench: serving missed a target")


if __name__ == "__main__":
    main()
