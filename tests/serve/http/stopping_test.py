"""The server answers, and stops when it is told to, whatever it is doing."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PROGRAM
from program_scenes import program, puck
from scenes import write
from serving import Served, until

SLOW = program(
    "Slow",
    'fn on_tick(me) { let n = 0; for i in 0..20000 { n += i; } } fn on_stop(me) { print("bye"); }',
)
TICKS = 3600


def step_far(pool, server):
    reply = pool.submit(server, "Step", server.connect(), ticks=TICKS)
    until(lambda: server("GetState")["time"] > 0)
    return reply


def test_a_long_step_keeps_nobody_waiting_and_pause_cuts_it_short(tmp_path):
    with Served(write(tmp_path, puck(), SLOW)) as server, ThreadPoolExecutor() as pool:
        reply = step_far(pool, server)
        paused = server("Pause")["time"]
        assert reply.result()["time"] == paused < TICKS / 60


def test_a_step_replies_when_all_its_ticks_have_run(tmp_path):
    with Served(write(tmp_path, puck(), SLOW)) as server, ThreadPoolExecutor() as pool:
        replies = [pool.submit(server, "Step", server.connect(), ticks=60) for _ in range(2)]
        first, second = sorted(it.result()["time"] for it in replies)
        assert first >= 1 - 1e-9 and second == pytest.approx(2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_server_in_the_middle_of_a_step(tmp_path, number):
    server = Served(write(tmp_path, puck(), SLOW))
    with ThreadPoolExecutor() as pool:
        reply = step_far(pool, server)
        server.process.send_signal(number)
        assert server.process.wait(30) == 0
        assert reply.exception(), "the ticks were all run"
    assert "without waiting" not in server.stop()


def test_a_signal_stops_the_server_while_it_loads(tmp_path):
    """Nobody reads the many warnings, so the server never gets past printing them."""
    scene = write(tmp_path, *(f'def "P{i}" {{\nint a = 1\nint a = 2\n}}\n' for i in range(999)))
    with subprocess.Popen(
        [PROGRAM, "serve", scene, "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout and process.stdout.read(1)
        process.terminate()
        try:
            assert process.wait(30) == 0
        finally:
            process.kill()
