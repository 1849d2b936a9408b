"""A scene of 5,000 bodies: the time to load it, and how soon a served edit shows in it."""

import resource
import statistics
import tempfile
import time
from pathlib import Path

from harness import simstage
from scenes import box, slab, write
from serving import Served

COUNT, EDITS = 5000, 9


def processor_time():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def time_load(scene):
    start = processor_time()
    simstage("run", scene, "--seconds", 0.002, "--threads", 1, "--json")
    return processor_time() - start


def time_change(server, change):
    """From the request to the end of the first tick after it, by the wall clock."""
    waits = []
    for i in range(EDITS):
        server("Step", ticks=12)
        start = time.perf_counter()
        change(i)
        server("Step", ticks=1)
        waits.append(time.perf_counter() - start)
    return 1e3 * statistics.median(waits)


def main():
    with tempfile.TemporaryDirectory() as folder:
        places = [(0.3 * (i % 70), 0.3 * (i // 70), 0.05) for i in range(COUNT)]
        boxes = [box(f"B{i}", place, (0.1, 0.1, 0.1)) for i, place in enumerate(places)]
        scene = write(Path(folder), slab("Floor", (0, 0, -0.5), (90, 90, 1)), *boxes)
        print(f"{COUNT} bodies load in {min(time_load(scene) for _ in range(3)):.2f} s")

        with Served(scene) as server:
            wait = time_change(server, lambda i: server.set("/B7", "physics:mass", 2 + i))
            print(f"a served edit among them shows in {wait:.0f} ms")


main()
