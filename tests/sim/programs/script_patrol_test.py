"""The patrol that EngageAutopilot takes is checked before the autopilot starts."""

import json

import pytest
from program_scenes import command, only
from scenes import run

ROVER = 'def "Rover" (prepend references = @lunco://vessels/rovers/rover.usda@) {\n}\n'


@pytest.mark.parametrize(
    ("patrol", "words"),
    [
        ({"waypoints": [[1, 0, 0]], "sped": 0.1}, "did you mean 'speed'"),
        (json.dumps({"waypoint": [[1, 0, 0]]}), "did you mean 'waypoints'"),
        ({"waypoints": [{"pos": [1, 0, 0], "dwel": 1}]}, "did you mean 'dwell'"),
        ({"waypoints": [{"pos": [1, 0]}]}, "[x, y, z]"),
        ({"speed": "fast"}, "must be a number"),
        ([[1, 0, 0]], "must be an object"),
    ],
)
def test_a_malformed_patrol_is_refused(tmp_path, patrol, words):
    options = command("EngageAutopilot", vessel="/Rover", spec_json=patrol)
    result = run(tmp_path, 0.05, ROVER, options=options, head='upAxis = "Y"', status=1)
    assert words in only(result, "program/command")["message"]
