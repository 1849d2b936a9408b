"""The classes of the vendors' attributes, and the shared cases."""

import re

import pytest
from harness import PROJECT, SHARED, needs_shared, shared_tool, simstage
from rotors import ORIGIN
from scenes import ball, run


def findings(folder, *lines, schemas=()):
    result = run(folder, 0.01, ball("Ball", ORIGIN, *lines, schemas=schemas))
    return [(it["severity"], it["message"]) for it in result["findings"]]


def test_the_page_is_the_table():
    assert (
        simstage("check", "--vendors").stdout == (PROJECT / "docs/vendor-attributes.md").read_text()
    )


def test_tuning_is_one_note(tmp_path):
    [(severity, message)] = findings(
        tmp_path, "double[] mjc:solref = [0.01, 1]; float physxRigidBody:sleepThreshold = 1"
    )
    assert severity == "info"
    assert "mjc:solref" in message and "sleepThreshold" in message


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("float newton:contactMargin = 0.01", "not simulated: newton:contactMargin"),
        (
            "float physxRigidBody:maxContactImpulse = 3",
            "not simulated: physxRigidBody:maxContactImpulse",
        ),
        ("float newton:armature = 1", "nothing on this prim reads: newton:armature"),
        ("float newton:armatur = 1", "did you mean 'newton:armature'"),
        (
            "float physxJointAxis:angular:armatre = 1",
            "did you mean 'physxJointAxis:angular:armature'",
        ),
        ("float mjc:wobble = 0", "no schema of PhysX, Newton or MuJoCo has mjc:wobble"),
    ],
)
def test_what_describes_the_robot_and_is_not_simulated_is_a_warning(tmp_path, line, words):
    [(severity, message)] = findings(tmp_path, line)
    assert severity == "warning"
    assert words in message


def test_a_value_with_no_effect_needs_no_warning(tmp_path):
    lines = (
        "float newton:contactMargin = 0; "
        "float physxCollision:restOffset = -inf; "
        "float physxRigidBody:maxContactImpulse = 3.4e38"
    )
    assert findings(tmp_path, lines) == []


def test_an_unknown_schema_is_a_warning(tmp_path):
    assert findings(tmp_path, schemas=["NewtonWobbleAPI"]) == [
        ("warning", "NewtonWobbleAPI is not a schema that is simulated")
    ]


@needs_shared
@pytest.mark.parametrize("up", "ZY")
def test_cases_with_either_up_axis(tmp_path, up):
    # With y up, each scene keeps its own axes, so its gravity is stated.
    for case in SHARED.glob("cases/vendors/*.usda"):
        text = case.read_text().replace('upAxis = "Z"', f'upAxis = "{up}"')
        down = "\\g<0>vector3f physics:gravityDirection = (0, 0, -1)\n"
        (tmp_path / case.name).write_text(
            re.sub(r"def PhysicsScene[^{]*\{", down, text) if up == "Y" else text
        )
    assert shared_tool("run_cases.py", tmp_path) == "15 passed, 0 failed"
