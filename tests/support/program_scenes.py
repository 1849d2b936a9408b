"""Scenes with programs, written as text."""

import json

from scenes import ball, prim


def program(name, source, *lines, kind="Scope", schemas=()):
    """A program prim. Its source is a file if it is written as @path@, and otherwise inline."""
    arm = (
        [f"uniform asset info:sourceAsset = {source}"]
        if source.startswith("@")
        else [
            'uniform token info:implementationSource = "sourceCode"',
            f"uniform string info:sourceCode = {json.dumps(source, ensure_ascii=False)}",
        ]
    )
    return prim(kind, name, ["LunCoProgramAPI", *schemas], *arm, *lines)


def wire(port, *sources):
    return f"float inputs:{port}.connect = [{', '.join(f'<{it}>' for it in sources)}]"


def puck(*lines, name="Puck", position=(0, 0, 0), schemas=()):
    """A ball of 2 kg that floats."""
    floats = "bool physxRigidBody:disableGravity = true"
    return ball(name, position, floats, *lines, mass=2, schemas=schemas)


def command(name, time=0, /, **parameters):
    return ("--command", f"{time} {name} {json.dumps(parameters)}")


def printed(result):
    return [line["text"] for line in result["printed"]]


def emitted(result):
    return [(event["name"], event["value"]) for event in result["emitted"]]


def states(result):
    return {it["path"]: it["state"] for it in result["programs"]}


def only(result, rule):
    """The one finding of a rule."""
    found = [finding for finding in result["findings"] if finding["rule"] == rule]
    assert len(found) == 1, result["findings"]
    return found[0]
