"""`run model.mo`: closed forms, faults, files and options."""

import math
import random
import xml.etree.ElementTree as ET

import pytest
from harness import PROJECT, report, rules, simstage
from openmodelica import read_table

SAMPLES = PROJECT / "tests/lang/modelica/models/Samples.mo"


@pytest.fixture
def run(tmp_path):
    def run_text(body, *options, status=0):
        (tmp_path / "M.mo").write_text(f"model M\n{body}\nend M;\n")
        return report("run", tmp_path / "M.mo", *options, status=status)

    return run_text


# Each gives x at one second.
CLOSED_FORMS = [
    ("Real x(start = 1); equation der(x) = -2*x;", math.exp(-2)),
    ("Real x(start = 1); equation x^3 + x = 10*time;", 2),
    ("Real x; equation exp(x) = 2 + time;", math.log(3)),
    ("parameter Real T = 0; Real x; equation T*der(x) = 4*time - x;", 4),
    ("Real x; equation der(x) = if time > 0.25 and time < 0.2501 then 1e4 else 0;", 1),
    ("Real x; equation der(x) = 100*exp(-(100*(time - 0.7))^2);", math.sqrt(math.pi)),
    ("Integer x; equation when sample(0, 0.1) then x = pre(x) + 1; end when;", 11),
    ("Real x, y; equation der(y) = 1; when y > 0.3 then x = time; end when;", 0.3),
    ("Real x, y; equation der(y) = 1; when noEvent(y > 0.3) then x = time; end when;", 0.3),
    ("Real x; equation when terminal() then x = 7; end when;", 7),
    ('Real x = time; equation when x > 0.4 then terminate(""); end when;', 0.4),
    ("Real x = delay(time^2, 0.5);", 0.25),
    ("Real x, y = time^3; equation x = der(der(y));", 6),
    ("Real x; initial equation der(x) = 0; equation der(x) = 3 - x;", 3),
    (
        "Real x(start = 1), y(start = 2); equation der(x) = 0; der(y) = 0;"
        " when time > 0.5 then reinit(x, pre(y)); reinit(y, pre(x)); end when;",
        2,
    ),
    (
        "function f input Integer n; output Integer y = if n < 2 then 1 else n*f(n - 1); end f;"
        " Real x = f(10);",
        3628800,
    ),
    (
        "function sorted input Real v[:]; output Real s[size(v, 1)] = v; protected Real t;"
        " Integer j; algorithm for i in 2:size(v, 1) loop j := i; while j > 1 and s[j - 1] > s[j]"
        " loop t := s[j]; s[j] := s[j - 1]; s[j - 1] := t; j := j - 1; end while; end for;"
        " end sorted; Real x = sorted({3*time, 1, -time, 2})*{1000, 100, 10, 1};",
        -877,
    ),
    (
        "function root input Real a; output Real y = a; algorithm while abs(y*y - a) > 1e-14 loop"
        " y := (y + a/y)/2; end while; end root; Real x = der(root(3 + time));",
        0.25,
    ),
    (
        "record R Real a; Real b = 2*a; end R; function pick input Boolean c; output R r;"
        " algorithm r := if c then R(1) else R(2, 3); end pick;"
        " R r = pick(time < 0.5); Real x = r.a*r.b;",
        6,
    ),
    (
        "package A replaceable function f output Real y = 1; end f; end A;"
        " package B extends A; redeclare function f output Real y = 5; end f; end B;"
        " model C replaceable package P = A; Real y = P.f(); end C;"
        " C c(redeclare package P = B); Real x = c.y;",
        5,
    ),
    # The delay reaches the start after its event, when n is no longer 1.
    (
        "Integer n = if initial() then 1 else 5; discrete Real x(start = 0);"
        " equation when time >= 0.5 then x = delay(1.0*n, 0.5); end when;",
        5,
    ),
    # From 0.5 s on nothing decides x, which then stays.
    ("Real x; equation (if time < 0.5 then 1 else 0)*x = if time < 0.5 then 7 else 0;", 7),
    (
        "Real g = if time < 0.5 then 1 else 0, x, y; equation g*(x + y) = 4*g; x - y = 2;",
        3,
    ),
    ("model C input Real u = 0; Real y = 2*u; end C; C c; Real x = c.y; equation c.u = 4;", 8),
]


@pytest.mark.parametrize(("body", "expected"), CLOSED_FORMS)
def test_closed_forms(run, body, expected):
    assert run(body)["ports"]["x"] == pytest.approx(expected, rel=2e-6)


# The fault is on the last line of each.
FAULTS = [
    ("Real x = 1 +;", "syntax", "expected an expression"),
    ("Real level;\nequation levle = 1;", "name", "did you mean 'level'"),
    ("Modelica.Units.SI.Mass m = 1;", "name", "Modelica Standard Library"),
    ("Real x[2] = {1, 2, 3};", "type", "'x' is Real[2], but this is Integer[3]"),
    ("Real x[2] = {1, 2}; Real y = x[3];", "type", "outside 1:2"),
    ("parameter Real a = b, b = a;", "declaration", "depends on itself"),
    ("model A final parameter Real k = 1; end A;\nA a(k = 2);", "declaration", "final"),
    ("Real x = 1;\nReal y;", "unbalanced", "too few equations decide y"),
    ("Real x = 1;\nequation x = 2;", "unbalanced", "too many equations (lines 3, 2) decide x"),
    ("Real x, y;\nequation x = 1; 2*x = time;", "singular", "too few equations decide y"),
    ("Real x, y; equation x + 2*y = 1; 2*x + 4*y = time;", "singular", "do not decide"),
    ("Boolean a = not b, b = a;", "singular", "depends on itself"),
    ("Real x(start = 1, fixed = true) = 2 + time;", "singular", "contradict"),
    ("Real x = sqrt(0.5 - time);", "solver", "s, x is not a number"),
    ("Real x(start = 2); equation der(x) = x^2;", "solver", "at 0.5 s"),
    ("Real x(start = 1); equation x^2 = 0.5 - time;", "solver", "no solution was found for x"),
    ("Real x(start = 0.1); equation der(x) = if x > 0 then -1 else 1;", "solver", "chatter"),
    ("Real v(start = 0.1); equation der(v) = 0.5 - sign(v);", "solver", "too short to follow v"),
    (
        "function f output Real y = 0; algorithm while true loop y := y + 1; end while; end f;"
        " Real x = f();",
        "limit",
        "does not end",
    ),
    ("Integer n = pre(n) + 1;", "solver", "never come to rest"),
    ('Real x = time; equation assert(x < 0.5, "x is " + String(x));', "assert", "0.5 s: x is 0.5"),
    ("Real x; equation reinit(x, 1); der(x) = 1;", "equation", "belongs in a `when`"),
    ("connector In = input Clock; In c;", "unsupported", "clocks"),
    ("Real x; equation when Clock(1) then x = 1; end when;", "unsupported", "Clock()"),
    ('function f output Real y; external "C"; end f; Real x = f();', "unsupported", "external"),
    ("Real x[100000, 100000];", "limit", "elements"),
    ("Real x = " + "(" * 500 + "1" + ")" * 500 + ";", "limit", "nested"),
    ("model A A a; end A; A a;", "limit", "deep"),
    ("function f input Real a; output Real y = f(a + 1); end f; Real x = f(0);", "limit", "deep"),
]


@pytest.mark.parametrize(("body", "rule", "words"), FAULTS, ids=[it[2] for it in FAULTS])
def test_faults_are_named_and_placed(run, body, rule, words):
    (finding,) = run(body, status=1)["findings"]
    assert finding["rule"] == f"modelica/{rule}"
    assert words in finding["message"]
    assert finding["file"].endswith("M.mo")
    assert finding["line"] == (1 if words == "does not end" else 2 + body.count("\n"))
    assert rule != "unsupported" or "FMU" in finding["hint"]


def test_warnings_do_not_stop_a_model(run):
    result = run("parameter Real k; Real x(max = 0.5) = time + k;")
    assert sorted(rules(result)) == ["modelica/parameter-without-value", "modelica/warning"]
    assert result["ports"]["x"] == 1


@pytest.mark.parametrize(
    "body",
    [
        "parameter Real d = 0; Real tau = 0, phi(start = 3, fixed = true);\n"
        "equation tau = d*der(phi);",
        "parameter Real d = 0; Real tau, phi;\nequation tau = 2*(phi - 3)*d; tau = 0;",
        "parameter Real d[2] = {0, 0}; Real tau[2] = {0, 0}, x[2], phi = x[1] + x[2];\n"
        "equation tau = d.*(x - {1, 2});",
    ],
)
def test_a_factor_of_zero_gives_the_limit_for_a_small_one(run, body):
    result = run(body)
    assert result["ports"]["phi"] == pytest.approx(3)
    assert {(it["rule"], it["line"]) for it in result["findings"]} == {("modelica/zero-factor", 3)}


def test_a_factor_of_zero_is_a_fault_where_there_is_no_limit(run):
    body = "parameter Real d = 0; Real tau = max(0, time - 0.5), w;\nequation tau = d*w;"
    (error,) = [it for it in run(body, status=1)["findings"] if it["severity"] == "error"]
    assert "at 0.5" in error["message"] and "no solution for w" in error["message"]
    assert rules(run(body.replace("d*w", "0*w"), status=1)) == ["modelica/singular"]
    assert not run("parameter Real d = 0; Real w = time, tau; equation tau = d*w;")["findings"]


def test_a_pendulum_keeps_its_energy_and_length(tmp_path):
    simstage("run", SAMPLES, "--class", "Pendulum", "--seconds", 20, "-o", tmp_path / "a.csv")
    it = read_table(tmp_path / "a.csv")
    for x, y, vx, vy in zip(it["x"], it["y"], it["vx"], it["vy"], strict=True):
        assert math.hypot(x, y) == pytest.approx(1, abs=1e-9)
        assert (vx**2 + vy**2) / 2 + 9.81 * y == pytest.approx(9.81 * 0.6, abs=2e-3)


@pytest.mark.parametrize("seed", range(6))
def test_random_sparse_systems_have_the_solution_that_they_were_made_from(run, seed):
    dice = random.Random(seed)
    size = [3, 10, 40, 40, 200, 200][seed]
    solution = [dice.uniform(-1, 1) for _ in range(size)]
    equations = []
    for row in range(size):
        terms = {dice.randrange(size): dice.uniform(-1, 1) for _ in range(3)} | {row: 5.0}
        total = sum(weight * solution[column] for column, weight in terms.items())
        text = " + ".join(f"({weight})*x[{column + 1}]" for column, weight in terms.items())
        if seed % 2:
            text, total = f"{text} + x[{row + 1}]^3", total + solution[row] ** 3
        equations.append(f"{text} = ({total})*time;")
    dice.shuffle(equations)
    ports = run(f"Real x[{size}]; equation {' '.join(equations)}")["ports"]
    assert list(ports.values()) == pytest.approx(solution, abs=1e-9)


def test_settings_reach_parameters_and_inputs(run):
    body = "parameter Integer n = 1; input Real u = 1; Real x[n] = fill(u, n); Real y = sum(x);"
    assert run(body, "--set", "n=3", "--set", "u=2", "--watch", "y")["ports"] == {"y": 6}
    assert rules(run(body, "--set", "n=1.5", status=1)) == ["modelica/setting"]
    for wrong in ("y=1", "m=1", "n", "n=x"):
        assert rules(run(body, "--set", wrong, status=2)) == ["modelica/setting"]


def test_the_experiment_annotation_gives_the_span(run, tmp_path):
    body = "Real x = time; annotation(experiment(StartTime = 1, StopTime = 3, Interval = 0.5));"
    run(body, "-o", tmp_path / "a.csv")
    assert read_table(tmp_path / "a.csv")["x"] == (1, 1.5, 2, 2.5, 3)


def test_names_and_units_stay_text(run, tmp_path):
    outputs = ["-o", tmp_path / "a.csv", "-o", tmp_path / "a.svg"]
    run('Real \'<b>,"é\'(unit = "</text>&") = time;', *outputs)
    assert list(read_table(tmp_path / "a.csv")) == ["time", "'<b>,\"é'"]
    assert {"'<b>,\"é'", "</text>&"} <= set(ET.parse(tmp_path / "a.svg").getroot().itertext())


def test_packages_in_folders_as_people_save_them(tmp_path):
    inner = tmp_path / "my módels" / "Lib" / "Sub"
    inner.mkdir(parents=True)
    (inner.parent / "package.mo").write_text("package Lib constant Real k = 3; end Lib;")
    (inner / "package.mo").write_text("within Lib; package Sub end Sub;")
    (inner / "Gain.mo").write_text("within Lib.Sub; model Gain Real y = k; end Gain;")
    text = "\ufeffwithin Lib.Sub;\r\nmodel Top // é\r\n\tGain g;\r\nend Top;\r\n"
    (inner / "Top.MO").write_bytes(text.encode())
    assert report("run", inner / "Top.MO")["ports"] == {"g.y": 3}
    (inner / "Gain.mo").write_text("within Lib.Sub;\nmodel Gain Real y = q; end Gain;")
    (finding,) = report("run", inner / "Top.MO", status=1)["findings"]
    assert finding["file"].endswith("Gain.mo") and finding["line"] == 2


def test_check_takes_every_model_of_a_file():
    assert rules(report("check", SAMPLES, SAMPLES.with_name("Parts.mo"))) == []


def test_damaged_text_never_crashes(tmp_path):
    seed = PROJECT / "tests/fuzz/seeds/every_form.mo"
    assert report("run", seed)["terminated"] == "done"
    words = seed.read_text().split(" ")
    dice = random.Random(1)
    for index in range(150):
        damaged = list(words)
        damaged[dice.randrange(len(words))] = dice.choice([*words, ""])
        (tmp_path / f"{index}.mo").write_text(" ".join(damaged))
    assert len(rules(report("check", *tmp_path.glob("*.mo"), status=1))) > 50
