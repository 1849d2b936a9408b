"""Findings of Modelica, each with its place and its cause."""

from harness import report
from provoking import assert_finding, report_without

DECAY = "Real x(start = 1); equation der(x) = -x;"


def model(folder, body):
    (folder / "M.mo").write_text(f"model M\n{body}\nend M;\n")
    return folder / "M.mo"


def test_a_run_of_a_partial_model(tmp_path):
    (tmp_path / "M.mo").write_text("partial model M end M;\n")
    result = report("run", tmp_path / "M.mo", status=1)
    assert_finding(result, "modelica/class", "cannot be simulated", "M.mo", "partial model")


def test_a_connection_of_connectors_that_differ(tmp_path):
    connectors = "connector A Real v; flow Real i; end A; connector B Real s; flow Real f; end B;"
    body = f"{connectors} A a; B b;\nequation connect(a, b);"
    result = report("run", model(tmp_path, body), status=1)
    assert_finding(result, "modelica/connection", "the same members", "M.mo", "connect(a, b)")


def test_a_form_that_only_some_tools_accept(tmp_path):
    result = report("check", model(tmp_path, "Real x = max(1, 2, time);"))
    assert_finding(result, "modelica/not-standard", "this has 3 numbers", "M.mo", "max(")


def test_a_part_that_is_balanced_only_with_others(tmp_path):
    result = report(
        "check", model(tmp_path, "connector P Real v; flow Real i; end P; P p; Real x;")
    )
    assert_finding(result, "modelica/unbalanced-part", "equations for", "M.mo", "model M")


def test_a_recording_of_a_model_to_a_layer(tmp_path):
    result = report("run", model(tmp_path, DECAY), "-o", tmp_path / "out.usda", status=2)
    assert_finding(result, "modelica/output", "cannot record a model to")


def test_a_machine_without_sundials(tmp_path):
    result = report_without("libsundials_cvode", tmp_path, "run", model(tmp_path, DECAY))
    assert_finding(result, "modelica/no-solver", "cannot open", "M.mo", "model M")
