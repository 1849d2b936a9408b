"""What the tests of single rules share."""

import json
import subprocess

from harness import PROGRAM


def assert_finding(result, rule, words, file="", at="", path="/"):
    """Require exactly one finding of a rule, with some words in its message, and its place.

    `file` is the end of the file's name, and `at` is some text of the line at fault. A finding
    about the call itself has neither.
    """
    found = [it for it in result["findings"] if it["rule"] == rule]
    assert len(found) == 1, result["findings"]
    (finding,) = found
    assert words in finding["message"] and finding["hint"], finding
    assert finding["file"].endswith(file) if file else not finding["file"], finding
    assert at in line_of(finding) if at else not finding["line"], finding
    assert finding["path"] == path, finding


def line_of(finding):
    assert finding["line"], finding
    with open(finding["file"]) as file:
        return file.read().split("\n")[finding["line"] - 1]


def report_without(library, folder, *arguments):
    """What a command reports on a machine that lacks a library which is loaded on first use.

    It runs a copy of the program in which that library has another name.
    """
    program = PROGRAM.read_bytes()
    assert library.encode() in program
    copy = folder / "simstage"
    copy.write_bytes(program.replace(library.encode(), library.upper().encode()))
    copy.chmod(0o755)
    command = [copy, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    copy.unlink()
    assert done.returncode in (1, 2) and "Sanitizer" not in done.stderr, done.stderr
    return json.loads(done.stdout)
