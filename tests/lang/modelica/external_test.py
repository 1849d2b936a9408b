"""The external functions that the compiler knows: tables, noise, strings and linear systems."""

import random
import shutil

import numpy as np
import pytest
from harness import PROJECT, report, simstage
from openmodelica import differences, needs_openmodelica, read_table, simulate_together

OUTSIDE = PROJECT / "tests/lang/modelica/models/Outside.mo"


@pytest.fixture
def run(tmp_path):
    def run_text(body, status=0):
        shutil.copy(OUTSIDE, tmp_path)
        (tmp_path / "M.mo").write_text(f"model M import Outside.*;\n{body}\nend M;\n")
        return report("run", tmp_path / "M.mo", status=status)

    return run_text


def table_at(u, *arguments):
    return f"parameter OfOne t = OfOne({', '.join(arguments)}); Real y = ofOne(t, {u});"


@needs_openmodelica
def test_tables_and_noise_agree_with_the_librarys_own_code(tmp_path):
    theirs = simulate_together([OUTSIDE], ["Outside.All"], 1, 200)["Outside.All"]
    simstage("run", OUTSIDE, "--class", "All", "--rate", 200, "-o", tmp_path / "ours.csv")
    compared = {name: it for name, it in theirs.items() if name.endswith((".y", ".z", ".area"))}
    shares = differences(read_table(tmp_path / "ours.csv"), compared)
    assert len(shares) == 64
    assert {name: share for name, share in shares.items() if share > 1e-6} == {}


def test_a_table_has_derivatives_and_can_be_inverted(run):
    table = "parameter OfOne t = OfOne([0, 0; 1, 2; 3, 3]);"
    ports = run(table + "Real y = ofOne(t, 2*time), v = der(y), u; equation ofOne(t, u) = 2.75;")
    assert (ports["ports"]["v"], ports["ports"]["u"]) == pytest.approx((1, 2.5))


@pytest.mark.parametrize(
    ("name", "text", "more"),
    [
        ("é b.txt", "#1\ndouble other(1,2)\n9 9\n# a\ndouble t(3, 2) # b\n0 0\n1,2\n3;\t+3", '"t"'),
        ("a.CSV", 'time;value\n0;0;\n1; 2e0\n;\n"3";"3"\n', '"Values", ";", 1'),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_table_is_read_from_a_file(run, tmp_path, name, text, more, saved):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / name).write_bytes(saved(text).encode())
    for file in (f'"data\\\\{name}"', f'path("modelica://Outside/data/{name}")'):
        assert run(table_at(2, "fill(0, 0, 2)", "1", "2", file, more))["ports"]["y"] == 2.5


@pytest.mark.parametrize(
    ("name", "text", "words", "line"),
    [
        ("a.csv", "0,0\n1,2\n2,x\n", "expected a number", 3),
        ("a.csv", "0,0\n#N/A,2\n", "expected a number", 2),
        ("a.csv", "0,0,\n1,,2\n", "expected a number", 2),
        ("a.csv", "0;0\n1;2\n", 'delimiter = ","', 1),
        ("a.csv", "0,0\n1,2,3\n", "has 3 numbers", 2),
        ("a.txt", "#1\ndouble t(3,2)\n0 0\n1 1\ndouble u(1,2)\n2 2", "and has 4", 2),
        ("a.txt", "#1\ndouble t(99999999,99999999)\n", "too small", 2),
    ],
)
def test_a_fault_in_a_tables_file_has_its_line(run, tmp_path, name, text, words, line):
    (tmp_path / name).write_text(text)
    (it,) = run(table_at(2, "fill(0, 0, 2)", "1", "2", f'"{name}"', '"t"'), status=1)["findings"]
    assert (it["rule"], it["line"]) == ("modelica/table", line)
    assert words in it["message"] and it["file"].endswith(name)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (table_at(0, "[0, 0; 2, 1; 1, 2]"), "1 follows 2"),
        (table_at(0, "[0, 0; 0, 1]"), "0 follows 0"),
        (table_at(0, "[0, 0]", "columns = {3}"), "no column 3"),
        (table_at(0, "[0, 0]", "smoothness = 7"), "must lie in 1:6"),
        (table_at("3*time", "[0, 0; 2, 1]", "1", "4"), "may not be extrapolated"),
        (table_at(0, "[0, 0]", 'file = "no.txt"'), "does not exist"),
        (table_at(0, "[0, 0]", 'file = "a.mat"'), "MAT files"),
        ("Outside.Two t(smoothness = 2, extrapolation = 1);", "splines"),
        ("String s = substring(String(time), 1, 2);", "not known before the start"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(run, body, words):
    assert words in run(body, status=1)["findings"][0]["message"]


@pytest.mark.parametrize("seed", range(3))
def test_a_linear_system_that_needs_pivoting_is_solved(run, seed):
    dice = random.Random(seed)
    start = np.array([[dice.uniform(-1, 1) for _ in range(4)] for _ in range(4)])
    drift = -np.diag(np.diag(start))  # The diagonal ends at zero.
    a, b = (str(it.tolist()).replace("[", "{").replace("]", "}") for it in (start, drift))
    ports = run(f"Real x[4] = solve({a} + time*{b}, {{1, 2, 3, 4}});")["ports"]
    expected = np.linalg.solve(start + drift, [1, 2, 3, 4])
    assert [ports[f"x[{i}]"] for i in range(1, 5)] == pytest.approx(expected, rel=1e-9)


def test_a_singular_system_says_so(run):
    body = "Real x[2]; Integer info; equation (x, info) = solve([1, 2; 2, 4], {1, 1});"
    assert run(body)["ports"]["info"] == 1


def test_what_a_model_prints_is_told_once(run):
    (it,) = run('equation when time > 0.5 then print(substring("a word", 3, 9)); end when;')[
        "findings"
    ]
    assert it["message"] == "at 0.5 s: word"
