"""Commands that are stopped by a signal while they work."""

import json
import subprocess
import time
from pathlib import Path

from harness import PROGRAM


def start(*arguments):
    command = [PROGRAM, *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def interrupt(process, number):
    """Send the signal, require the status of an interruption, and return the report."""
    process.send_signal(number)
    try:
        output, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert process.returncode == 130, output + errors
    return json.loads(output)


def await_true(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def status_fields(pid):
    """Those of /proc/PID/stat, from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def has_ended(pid):
    try:
        return status_fields(pid)[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def await_work(process):
    """Wait until it has computed for 0.3 s, which is long after it has begun its work."""
    await_true(lambda: process.poll() is not None or int(status_fields(process.pid)[11]) >= 30)
