"""Running the program as a user would: bound by permissions, and open to signals."""

import ctypes
import json
import os
import subprocess

from harness import PROGRAM

PR_CAPBSET_DROP = 24
CAP_DAC_OVERRIDE = 1
CAP_DAC_READ_SEARCH = 2
LIBC = ctypes.CDLL(None, use_errno=True)


def heed_permissions():
    """Take away root's right to ignore permissions, from the next program that is executed."""
    for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
        if os.geteuid() == 0 and LIBC.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) != 0:
            raise OSError(ctypes.get_errno(), "cannot drop a capability")


def unprivileged(*arguments):
    """Return the exit status and the JSON of a command that permissions apply to."""
    done = subprocess.run(
        [PROGRAM, *map(str, arguments), "--json"],
        capture_output=True,
        timeout=300,
        preexec_fn=heed_permissions,
    )
    return done.returncode, json.loads(done.stdout)


def obstruct(folder, kind):
    """Put something in a folder that cannot be read, and return its path."""
    path = folder / ("x.usda" if "file" in kind else "x")
    if kind in ("closed folder", "unsearchable folder"):
        path.mkdir()
        (path / "inner.usda").write_text("#usda 1.0\n")
        path.chmod(0 if kind == "closed folder" else 0o444)
    elif kind == "closed file":
        path.touch(mode=0)
    elif kind == "garbled file":
        path.write_text("#usda 1.0\ndef {")
    elif kind == "pipe for a file":
        os.mkfifo(path)
    elif kind in ("broken link", "broken link to a file"):
        path.symlink_to("gone")
    elif kind == "loop of links":
        path.symlink_to("y")
        (folder / "y").symlink_to("x")
    else:
        assert kind == "link upward"
        path.symlink_to("..")
    return path


OBSTACLES = [
    "closed folder",
    "unsearchable folder",
    "closed file",
    "garbled file",
    "pipe for a file",
    "broken link",
    "broken link to a file",
    "loop of links",
    "link upward",
]
