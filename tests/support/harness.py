"""What the Python tests share: the program and the shared material."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SHARED = PROJECT.parent / "shared"
PROGRAM = Path(os.environ.get("SIMSTAGE", PROJECT / "build/simstage")).resolve()

SANITIZED = "sanitize" in PROGRAM.parent.name

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def simstage(*arguments, status=0, cwd=None):
    """Run the program, require the exit status (None: any), and return the finished process."""
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=300, cwd=cwd
    )
    assert done.returncode in (0, 1, 2) and "Sanitizer" not in done.stderr, done.stderr
    assert not re.search(r"\.[ch]:\d+:\d+: runtime error", done.stderr), done.stderr  # UBSan's.
    assert status is None or done.returncode == status, done.stderr + done.stdout[:2000]
    return done


def report(*arguments, status=0, cwd=None):
    """The same with --json, returning the object."""
    return json.loads(simstage(*arguments, "--json", status=status, cwd=cwd).stdout)


def rules(result):
    return [finding["rule"] for finding in result["findings"]]


def shared_tool(name, *arguments):
    """Run one of ../shared/tools, require that it passes, and return its closing line."""
    command = [sys.executable, SHARED / "tools" / name, *arguments, "--bin", PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    return done.stdout.splitlines()[-1]
