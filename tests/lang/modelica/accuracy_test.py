"""What happens between two records, against closed forms."""

import math
import random

import pytest
from harness import report

COUNTER = "Integer n(start = 0, fixed = true); equation when {} then n = pre(n) + 1; end when;"
INTEGRAL = "Real x(start = 0, fixed = true); equation der(x) = {};"
PULSE = "Real u = if time > 1 and time < 1.001 then 1000 else 0;"
WINDOW = "if time > 5.013 and time < 5.014 then 1 else 0"
BALL = """Real h(start = 1, fixed = true), v(start = 0, fixed = true);
equation der(h) = v; der(v) = -9.81; when h < 0 then reinit(v, -{}*pre(v)); end when;"""


def run(tmp_path, body, *options, status=0):
    (tmp_path / "M.mo").write_text(f"model M {body} end M;")
    return report("run", tmp_path / "M.mo", *options, status=status)


@pytest.mark.parametrize("seed", range(8))
def test_each_crest_of_a_wave_is_an_event(tmp_path, seed):
    chance = random.Random(seed)
    hertz, waves = 10 ** chance.uniform(-1, 4), chance.choice([500, 731, 1000])
    level = 1 - 10 ** chance.uniform(-5, -0.5)
    body = COUNTER.format(f"sin({2 * math.pi * hertz}*time) > {level}")
    assert run(tmp_path, body, "--seconds", waves / hertz)["ports"]["n"] == waves


def test_a_wave_is_followed_while_it_is_far_from_its_threshold(tmp_path):
    body = COUNTER.format(f"time*sin({100 * math.pi}*time) > 5")
    assert run(tmp_path, body, "--seconds", 10)["ports"]["n"] == 250


def test_an_assertion_holds_between_records(tmp_path):
    body = 'Real x = time; equation assert(sin(100*time) < 0.9999, "too high");'
    (finding,) = run(tmp_path, body, "--seconds", 100, status=1)["findings"]
    assert finding["message"] == f"at {math.asin(0.9999) / 100:g} s: too high"


@pytest.mark.parametrize(
    ("body", "seconds", "expected"),
    [
        (INTEGRAL.format(f"noEvent({WINDOW})"), 10, 0.001),
        (
            INTEGRAL.format(f"max(0, sin({100 * math.pi}*time) - 0.9)"),
            10,
            10 / math.pi * (math.sqrt(0.19) - 0.9 * math.acos(0.9)),
        ),
        (PULSE + INTEGRAL.format("delay(delay(u, 2), 3)"), 100, 1),
        (PULSE + INTEGRAL.format("delay(u, 2 + time/2, 100)"), 100, 2),
        ("Real x = delay(sin(20*time), 0.1137);", 50, math.sin(20 * (50 - 0.1137))),
        ("Real x = delay(sin(5*time), 0.001);", 100, math.sin(5 * 99.999)),
        ("Real x(start = 1, fixed = true); equation der(x) = -delay(x, 1);", 3, -1 / 6),
        ("Real x(start = 1e-12, fixed = true); equation der(x) = x;", 20, 1e-12 * math.exp(20)),
    ],
)
def test_nothing_is_stepped_over(tmp_path, body, seconds, expected):
    x = run(tmp_path, body, "--seconds", seconds)["ports"]["x"]
    assert x == pytest.approx(expected, rel=2e-5)


@pytest.mark.parametrize("kept", [0.2, 0.5, 0.8, 0.95])
def test_a_ball_does_not_fall_through_its_floor(tmp_path, kept):
    rest = math.sqrt(2 / 9.81) * (1 + kept) / (1 - kept)
    assert run(tmp_path, BALL.format(kept), "--seconds", 0.999 * rest)["ports"]["h"] >= 0
    (finding,) = run(tmp_path, BALL.format(kept), "--seconds", 2 * rest, status=1)["findings"]
    assert finding["rule"] == "modelica/solver" and "events of h" in finding["message"]
    assert float(finding["message"].split()[1]) == pytest.approx(rest, rel=1e-3)


def test_a_ball_that_is_told_how_to_rest_does(tmp_path):
    body = """Real h(start = 1, fixed = true), v(start = 0, fixed = true);
    Boolean flying(start = true, fixed = true);
    equation der(h) = v; der(v) = if flying then -9.81 else 0;
    when h < 0 then flying = pre(v) < -1e-4; reinit(v, if flying then -0.8*pre(v) else 0); end when;
    """
    assert run(tmp_path, body, "--seconds", 10)["ports"]["h"] == pytest.approx(0, abs=1e-9)


def test_the_experiment_is_followed_or_refused(tmp_path):
    body = "Real x = time; annotation(experiment({}));"
    assert run(tmp_path, body.format("StopTime = 0, __Other_Solver = 1"))["time"] == 0
    for fields, words in [("StartTime = 2, StopTime = 1", "before"), ("stopTime = 5", "StopTime")]:
        (finding,) = run(tmp_path, body.format(fields), status=1)["findings"]
        assert words in finding["message"]
