"""FMUs: one of FMI 2 from OpenModelica, and one of both versions that is built here."""

import math
import platform
import re
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import report, rules
from openmodelica import USE_CC, needs_openmodelica, omc
from program_scenes import command, emitted, only, printed, states
from serving import Served
from stopping import await_true, has_ended, interrupt, start

SCENE = """#usda 1.0
def Scope "Unit" (apiSchemas = ["LunCoProgramAPI"]) {
    uniform asset info:sourceAsset = @./unit.fmu@
    double inputs:k = 2
    double inputs:u = 3
    double outputs:y
}
"""

DESCRIPTION = """<fmiModelDescription fmiVersion="3.0" modelName="unit" instantiationToken="t">
<CoSimulation modelIdentifier="unit"/>
<ModelVariables>
<Float64 name="k" valueReference="0" causality="parameter" start="1"/>
<Float64 name="u" valueReference="1" causality="input" start="0"><Alias name="drive"/></Float64>
<Float64 name="y" valueReference="2" causality="output"><Alias name="body.y"/></Float64>
<Float64 name="trick" valueReference="3" causality="parameter" start="0"/>
<Float64 name="step" valueReference="4"/>
<Float64 name="table" valueReference="5" causality="input" start="1 2 3 4 5 6">
  <Dimension start="2"/><Dimension valueReference="9"/>
</Float64>
<Float64 name="copy" valueReference="11"><Dimension start="6"/></Float64>
<Int16 name="count.down" valueReference="3"/>
<Int16 name="small" valueReference="4" causality="input" start="0" max="10"/>
<UInt64 name="columns" valueReference="9" causality="structuralParameter" start="3"/>
</ModelVariables>
</fmiModelDescription>"""

DESCRIPTION_2 = """<fmiModelDescription fmiVersion="2.0" modelName="unit" guid="t">
<CoSimulation modelIdentifier="unit"/>
<ModelVariables>
<ScalarVariable name="k" valueReference="0" causality="parameter"><Real start="1"/></ScalarVariable>
<ScalarVariable name="u" valueReference="1" causality="input"><Real start="0"/></ScalarVariable>
<ScalarVariable name="y" valueReference="2" causality="output"><Real/></ScalarVariable>
<ScalarVariable name="trick" valueReference="3" causality="parameter"><Real start="0"/>
</ScalarVariable>
</ModelVariables>
</fmiModelDescription>"""

BINARY = f"binaries/{platform.machine()}-linux/unit.so"

SOURCE = Path(__file__).with_name("fmu_unit.c")
TRICKS = re.findall(r"^    ([A-Z_]+),", SOURCE.read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    file = tmp_path_factory.mktemp("fmu") / "unit.so"
    subprocess.run(["cc", "-shared", "-fPIC", SOURCE, "-o", file], check=True)
    return file.read_bytes()


def trick(name):
    return ("--set", f"/Unit.trick={TRICKS.index(name)}")


@pytest.fixture
def scene(tmp_path, monkeypatch):
    temporary = tmp_path / "temporary files"

    def pack(members, text=SCENE):
        temporary.mkdir(exist_ok=True)
        monkeypatch.setenv("TMPDIR", str(temporary))
        with zipfile.ZipFile(tmp_path / "unit.fmu", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, contents in members.items():
                archive.writestr(name, contents)
        (tmp_path / "scene.usda").write_text(text)
        return tmp_path / "scene.usda"

    yield pack
    assert not list(temporary.iterdir())


@pytest.fixture(params=[2, 3])
def unit(request, scene, library):
    """The scene with the FMU, of each version of FMI."""
    if request.param == 2:
        return scene({"modelDescription.xml": DESCRIPTION_2, "binaries/linux64/unit.so": library})
    return scene({"modelDescription.xml": DESCRIPTION, BINARY: library})


@needs_openmodelica
def test_an_fmu_from_openmodelica(scene, tmp_path, monkeypatch):
    # Its own library does not release all that it allocates.
    (tmp_path / "leaks.txt").write_text("leak:unit.so\n")
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={tmp_path}/leaks.txt:print_suppressions=0")
    model = "model unit parameter Real k = 1; input Real u; output Real y(start = 0, fixed = true);"
    script = (
        f'loadString("{model} equation der(y) = k*(u - y); end unit;"); {USE_CC}\n'
        'buildModelFMU(unit, version="2.0", fmuType="cs");'
    )
    with zipfile.ZipFile(omc(script, [], "unit.fmu")) as archive:
        file = scene({name: archive.read(name) for name in archive.namelist()})
    y = report("run", file, "--trust", "--seconds", 1)["ports"]["/Unit.outputs:y"]
    # It takes one step of Euler's method in each tick.
    assert y == pytest.approx(3 * (1 - (1 - 2 / 60) ** 60), rel=1e-9)
    assert y == pytest.approx(3 * (1 - math.exp(-2)), rel=0.01)


def test_fmi_3(scene, library):
    file = scene({"modelDescription.xml": DESCRIPTION, BINARY: library})
    result = report("run", file, "--trust", "--seconds", 1, "--watch", "/Unit.count:down")
    assert result["ports"]["/Unit.count:down"] == -60
    assert result["ports"]["/Unit.outputs:y"] == pytest.approx(6)
    (finding,) = report("run", file, "--trust", "--set", "/Unit.u=-1", status=1)["findings"]
    assert finding["rule"] == "fmu/call" and finding["message"].endswith("u is %s negative")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("GET_FAILS", "give the value of y (status Error): no value"),
        ("TERMINATE_FAILS", "terminate (status Error): cannot save"),
        ("DISCARDS", "take a step (status Discard)"),
        ("GIVES_NAN", "output y is not a number"),
        ("GIVES_INFINITY", "output y is infinite"),
        ("CRASHES", "signal 9"),
        ("EXITS", "ended with status 0"),
        ("SLEEPS", "did not answer within 0.2 s"),
        ("ALLOCATES", "more than 64 MiB"),
    ],
)
def test_a_failure_faults_the_program(unit, monkeypatch, name, words):
    monkeypatch.setenv("SIMSTAGE_PROGRAM_MEMORY", "64")
    patience = ("--patience", 0.2 if name == "SLEEPS" else 60)
    result = report("run", unit, "--trust", "--seconds", 1, *trick(name), *patience, status=1)
    assert words in only(result, "fmu/call")["message"]
    assert states(result) == {"/Unit": "faulted"}


def test_its_log_is_shown_and_each_warning_once(unit):
    result = report("run", unit, "--trust", "--seconds", 1, *trick("WARNS"))
    assert only(result, "fmu/warning")["message"] == "at 0.5 s, the FMU warns: too hot"
    assert printed(result) == ["ready"]
    assert result["ports"]["/Unit.outputs:y"] == pytest.approx(6)


def test_it_may_end_its_own_simulation(unit):
    result = report("run", unit, "--trust", "--seconds", 1, *trick("ENDS"))
    assert emitted(result) == [("MODEL_TERMINATED", None)] and not result["findings"]
    assert result["ports"]["/Unit.outputs:y"] == pytest.approx(3)


def test_an_early_return_is_no_whole_step(scene, library):
    file = scene({"modelDescription.xml": DESCRIPTION, BINARY: library})
    result = report("run", file, "--trust", *trick("RETURNS_EARLY"), status=1)
    assert "returns early" in only(result, "fmu/call")["message"]


@pytest.mark.parametrize("any_step", ["true", "false"])
@pytest.mark.parametrize("step", [0.001, 0.0125, 0.025, 0.1, 1 / 120])
def test_steps_are_multiples_of_the_internal_one(scene, library, step, any_step):
    flags = f'fixedInternalStepSize="{step}" canHandleVariableCommunicationStepSize="{any_step}"'
    description = DESCRIPTION.replace("<CoSimulation", f"<CoSimulation {flags}")
    file = scene({"modelDescription.xml": description, BINARY: library})
    change = command("SetPort", 0.55, api_id="/Unit", name="u", value=5)
    result = report("run", file, "--trust", "--seconds", 1, "--watch", "/Unit.step", *change)
    multiple = result["ports"]["/Unit.step"] / step
    assert multiple == pytest.approx(round(multiple))

    # The new input counts from the first step that begins after it was given.
    switch = math.ceil(0.55 / step - 1e-9) * step
    assert result["ports"]["/Unit.outputs:y"] == pytest.approx(6 * switch + 10 * (1 - switch))


def test_only_a_tunable_parameter_changes_after_the_start(scene, library):
    description = DESCRIPTION.replace('"k"', '"k" variability="tunable"')
    ramp = "double inputs:k.timeSamples = {0: 2, 11.9: 2, 11.95: 4}"
    text = SCENE.replace("double inputs:k = 2", ramp)
    file = scene({"modelDescription.xml": description, BINARY: library}, text)
    result = report("run", file, "--trust", "--seconds", 1)
    assert result["ports"]["/Unit.outputs:y"] == pytest.approx(3 * (2 * 0.5 + 4 * 0.5))

    scene({"modelDescription.xml": DESCRIPTION, BINARY: library}, text)
    result = report("run", file, "--trust", "--seconds", 1, status=1)
    assert "at 0.5 s, k is given 4" in only(result, "program/port")["message"]


def test_aliases_and_arrays_are_ports(scene, library):
    text = SCENE.replace("inputs:u = 3", "inputs:drive = 4\ndouble inputs:table_2_1 = 40")
    file = scene({"modelDescription.xml": DESCRIPTION, BINARY: library}, text)
    names = ["/Unit.body:y", *(f"/Unit.copy_{index}" for index in range(1, 7))]
    watches = [word for name in names for word in ("--watch", name)]
    ports = report("run", file, "--trust", "--seconds", 1, *watches)["ports"]
    assert [ports[name] for name in names] == pytest.approx([8, 1, 2, 3, 40, 5, 6])

    result = report("run", file, "--trust", "--set", "/Unit.u=1", status=1)
    assert "names of one variable" in only(result, "program/port")["message"]


def test_check_finds_two_values_for_one_variable(scene, library):
    text = SCENE.replace("inputs:u = 3", "inputs:u = 3\ndouble inputs:drive = 4")
    file = scene({"modelDescription.xml": DESCRIPTION, BINARY: library}, text)
    result = report("check", file, status=1)
    assert "names of one variable" in only(result, "program/port")["message"]


def test_a_value_must_fit_its_type_and_should_fit_its_range(scene, library):
    run = ("run", scene({"modelDescription.xml": DESCRIPTION, BINARY: library}), "--trust")
    assert rules(report(*run, "--set", "/Unit.small=11")) == ["fmu/warning"]
    result = report(*run, "--set", "/Unit.small=65536", status=1)
    assert "Int16, cannot hold" in only(result, "fmu/call")["message"]


def test_a_resource_keeps_its_executable_bit(scene, library):
    tool = zipfile.ZipInfo("resources/tool")
    tool.external_attr = 0o100755 << 16
    file = scene({"modelDescription.xml": DESCRIPTION, BINARY: library, tool: "#!/bin/sh\n"})
    assert printed(report("run", file, "--trust", *trick("LOOKS_AT_TOOL"))) == ["executable"]


def test_a_call_that_never_returns_stalls_no_server(scene, library):
    text = SCENE.replace("double outputs:y", f"double inputs:trick = {TRICKS.index('SLEEPS')}")
    file = scene({"modelDescription.xml": DESCRIPTION, BINARY: library}, text)
    with Served(file, "--trust", play=True) as server:
        await_true(lambda: server.phases() == {"/Unit": "faulted"})
        assert "fmu/call" in server.rules()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stuck_fmu_ends_with_the_run(scene, library, tmp_path, number):
    file = scene({"modelDescription.xml": DESCRIPTION, BINARY: library})
    table = tmp_path / "out.csv"
    process = start(
        "run", file, "--trust", *trick("SLEEPS"), "--watch", "/Unit.y", "--rate", 60, "-o", table
    )
    child = int(process.stderr.readline())
    if number == signal.SIGKILL:
        process.kill()
        process.communicate()
    else:
        assert rules(interrupt(process, number)) == ["program/interrupted"]
        last = table.read_text().splitlines()[-1]
        assert list(map(float, last.split(","))) == pytest.approx([0.5, 3])
    await_true(lambda: has_ended(child))


def test_it_runs_only_under_trust_but_is_checked_without(scene):
    file = scene({"modelDescription.xml": DESCRIPTION.replace('"y"', '"z"'), BINARY: b"no code"})
    assert rules(report("run", file, status=1)) == ["program/trust"]
    assert rules(report("check", file, "--only", "program/", status=1)) == ["program/port"]


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"other.txt": ""}, "no modelDescription.xml"),
        ({"modelDescription.xml": DESCRIPTION[:99]}, "not plain XML"),
        ({"modelDescription.xml": "<!DOCTYPE a []>" + DESCRIPTION}, "not plain XML"),
        ({"modelDescription.xml": DESCRIPTION.replace("3.0", "1.0")}, "FMI 2 or 3"),
        ({"modelDescription.xml": DESCRIPTION.replace("CoSim", "Sim")}, "co-simulation"),
        ({"modelDescription.xml": DESCRIPTION.replace('"2"', '"two"')}, "line 6 of"),
        ({"modelDescription.xml": DESCRIPTION.replace("Int16", "Clock")}, "input clock"),
        ({"modelDescription.xml": DESCRIPTION}, "not built for this machine"),
        ({"modelDescription.xml": DESCRIPTION, BINARY: "text"}, "cannot load"),
        ({"modelDescription.xml": DESCRIPTION, "../outside": ""}, "leads out"),
    ],
)
def test_a_bad_fmu_is_refused(scene, members, words):
    (finding,) = report("run", scene(members), "--trust", status=1)["findings"]
    assert finding["rule"] == "fmu/file" and words in finding["message"]
