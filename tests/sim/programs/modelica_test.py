"""Models as participants, and networks of them."""

import math

import pytest
from harness import SHARED, needs_shared, report, rules, shared_tool, simstage

LIBRARY = """package Lib
  connector Pin Real v; flow Real i; end Pin;
  model Source parameter Real R = 1; input Real volts = 0; Pin p;
  equation p.v = volts + R*p.i; end Source;
  model Store parameter Real C = 1; parameter Boolean leaks = false; Pin p; output Real v = p.v;
    output Boolean full = v > 1;
  equation C*der(v) = p.i - (if leaks then v else 0); end Store;
  model Lag parameter Real T = 1; parameter Integer n = 1; input Real u; output Real y[n];
  equation T*der(y) = fill(u, n) - y; end Lag;
  model Inverse input Real u; output Real y = 1/u; end Inverse;
  model Clock output Real y = 2 + time; end Clock;
  model Doomed output Real y = sqrt(0.5 - time); end Doomed;
end Lib;
"""


def program(name, model, *lines):
    body = "\n".join(lines)
    return f"""def Scope "{name}" (apiSchemas = ["LunCoProgramAPI"]) {{
        uniform asset info:sourceAsset = @./Lib.mo@
        uniform token info:sourceAsset:subIdentifier = "{model}"
        {body}
    }}"""


def network(members, *lines):
    body = "\n".join(lines)
    return f"""def Scope "Net" (apiSchemas = ["CollectionAPI:components"]) {{
        rel collection:components:includes = [{", ".join(f"</{name}>" for name in members)}]
        {body}
    }}"""


@pytest.fixture
def scene(tmp_path):
    def write(*prims):
        (tmp_path / "Lib.mo").write_text(LIBRARY)
        header = '#usda 1.0\n(\nmetersPerUnit = 1\nupAxis = "Y"\n)\n'
        (tmp_path / "scene.usda").write_text(header + "\n".join(prims) + "\n")
        return tmp_path / "scene.usda"

    return write


def ports(file, *options):
    return report("run", file, "--seconds", 1, *options)["ports"]


@needs_shared
def test_the_shared_cases():
    assert shared_tool("run_cases.py", SHARED / "cases/modelica") == "6 passed, 0 failed"


def test_inputs_set_parameters_and_sizes(scene):
    lines = ["double inputs:T = 0.5", "int inputs:n = 2", "float inputs:u = 3", "float outputs:y_2"]
    file = scene(program("A", "Lag", *lines))
    assert ports(file)["/A.outputs:y_2"] == pytest.approx(3 * (1 - math.exp(-2)), rel=1e-6)
    changed = ports(file, "--set", "/A.T=0.25")["/A.outputs:y_2"]
    assert changed == pytest.approx(3 * (1 - math.exp(-4)), rel=1e-6)


def test_a_model_waits_for_its_first_input(scene):
    wire = "float inputs:u.connect = </B.outputs:y>"
    file = scene(program("A", "Inverse", wire, "float outputs:y"), program("B", "Clock"))
    assert ports(file)["/A.outputs:y"] == pytest.approx(1 / 3, rel=0.01)


def test_a_period_holds_the_inputs(scene):
    lines = ["float inputs:u.connect = </B.outputs:y>", "float outputs:y"]
    period = "double lunco:program:communicationPeriod = 0.4"
    file = scene(program("A", "Inverse", period, *lines), program("B", "Clock"))
    assert ports(file)["/A.outputs:y"] == pytest.approx(1 / 2.8)


def test_a_solver_failure_faults_one_participant(scene):
    output = "float outputs:y"
    file = scene(program("A", "Doomed", output), program("B", "Clock", output))
    result = report("run", file, "--seconds", 1, status=1)
    (finding,) = result["findings"]
    assert (finding["rule"], finding["path"], finding["line"]) == ("modelica/solver", "/A", 12)
    assert result["ports"]["/B.outputs:y"] == 3


def test_a_fault_in_inline_source_points_into_the_layer(scene):
    file = scene(
        'def Scope "A" (apiSchemas = ["LunCoProgramAPI"]) {',
        'uniform token info:implementationSource = "sourceCode"',
        'uniform string info:sourceCode = """model A\n  Real x = nothing;\nend A;"""',
        "}",
    )
    (finding,) = report("run", file, status=1)["findings"]
    assert (finding["file"], finding["line"]) == (str(file), 9)


FEED = "float inputs:volts.connect = </Net.inputs:volts>"
JOIN = "custom token connectors:p.connect = </Store.connectors:p>"
PIN = "custom token connectors:p"
BOUNDARY = ["float inputs:volts = 10", "float outputs:v.connect = </Store.outputs:v>"]


def circuit(source=(FEED, JOIN), members=("Source", "Store"), boundary=BOUNDARY):
    return [
        program("Source", "Source", "double inputs:R = 2", *source),
        program("Store", "Store", "double inputs:C = 0.25", PIN, "float outputs:full"),
        network(members, *boundary),
    ]


def test_a_network_is_one_model(scene):
    result = ports(scene(*circuit()), "--watch", "/Store.full")
    assert result["/Net.outputs:v"] == pytest.approx(10 * (1 - math.exp(-2)), rel=1e-6)
    assert result["/Store.full"] == 1


def test_the_members_of_a_network_keep_their_ports(scene):
    file = scene(*circuit(source=[JOIN]))
    result = ports(file, "--set", "/Source.volts=3", "--set", "/Store.leaks=1")
    assert result["/Net.outputs:v"] == pytest.approx(1 - math.exp(-6), rel=1e-6)


def test_inspect_prints_a_model_that_runs(scene, tmp_path):
    file = scene(*circuit())
    model = report("inspect", file, "/Net")["prims"]["/Net"]["modelica"]
    assert "connect(Source.p, Store.p);" in model
    assert model in simstage("inspect", file, "/Net").stdout
    (tmp_path / "Net.mo").write_text(model)
    alone = report("run", tmp_path / "Net.mo", "--set", "volts=10")["ports"]["v"]
    assert alone == pytest.approx(ports(file)["/Net.outputs:v"], rel=1e-6)


SCRIPT = """def Scope "Script" (apiSchemas = ["LunCoProgramAPI"]) {
    uniform token info:implementationSource = "sourceCode"
    uniform string info:sourceCode = 'fn on_start(me) { %s }'
    %s
}"""
TWICE = "float inputs:volts.connect = [</Net.inputs:volts>, </Store.outputs:v>]"
OUTSIDE = "float inputs:volts.connect = </Clock.outputs:y>"
CLOCK = program("Clock", "Clock")

NETWORK_FAULTS = {
    "dangling-network-connector": circuit(members=["Source"], boundary=BOUNDARY[:1]),
    "connector-requires-network-scope": circuit(source=[JOIN])[:2],
    "connector-requires-modelica": [SCRIPT % ("", PIN)],
    "invalid-network-program-source": [SCRIPT % ("", ""), network(["Script"])],
    "invalid-modelica-causal-cardinality": circuit(source=[TWICE, JOIN]),
    "boundary": [*circuit(source=[OUTSIDE, JOIN]), CLOCK],
    "ambiguous-modelica-boundary": [
        *circuit(boundary=[OUTSIDE, OUTSIDE.replace("volts", "other")]),
        CLOCK,
    ],
    "empty-component-network": [network([])],
}


@pytest.mark.parametrize("rule", NETWORK_FAULTS)
def test_check_finds_the_faults_of_networks(scene, rule):
    def found(prims):
        result = report("check", scene(*prims), "--only", "network/", status=None)
        return [it["rule"] for it in result["findings"] if it["severity"] != "info"]

    assert found(NETWORK_FAULTS[rule]) == [f"network/{rule}"]
    assert found(circuit()) == []


def test_an_unconnected_part_is_left_out(scene):
    spare = program("Spare", "Source", PIN)
    result = report("run", scene(*circuit(members=["Source", "Store", "Spare"]), spare))
    assert rules(result) == ["network/idle-part"]
