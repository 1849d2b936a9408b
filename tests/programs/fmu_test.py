"""FMUs: one of FMI 2 from OpenModelica, and one of FMI 3 that is built here."""

import math
import platform
import subprocess
import zipfile

import pytest
from harness import report, rules
from openmodelica import USE_CC, needs_openmodelica, omc

SCENE = """#usda 1.0
def Scope "Unit" (apiSchemas = ["LunCoProgramAPI"]) {
    uniform asset info:sourceAsset = @./unit.fmu@
    double inputs:k = 2
    double inputs:u = 3
    double outputs:y
}
"""

# y' = k u, which refuses a negative u.
SOURCE = """#include <stdbool.h>
#include <stddef.h>
static double values[3] = {1, 0, 0};
static int steps;
static void *user;
static void (*say)(void *, int, const char *, const char *);
void *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources,
    bool visible, bool logs, bool events, bool early, void *required, size_t count, void *u,
    void *log, void *update) { user = u; say = log; return token[0] == 't' ? values : NULL; }
int fmi3EnterInitializationMode(void *it) { return 0; }
int fmi3ExitInitializationMode(void *it) { return 0; }
int fmi3SetFloat64(double *it, unsigned *at, size_t n, double *v) { it[*at] = *v; return 0; }
int fmi3GetFloat64(double *it, unsigned *at, size_t n, double *v) { *v = it[*at]; return 0; }
int fmi3GetInt16(double *it, unsigned *at, size_t n, short *v) { *v = -steps; return 0; }
int fmi3DoStep(double *it, double time, double step) {
    if (it[1] < 0) { say(user, 3, "", "u is %s negative"); return 3; }
    it[2] += step * it[0] * it[1]; steps++; return 0;
}
"""

DESCRIPTION = """<fmiModelDescription fmiVersion="3.0" modelName="unit" instantiationToken="t">
<CoSimulation modelIdentifier="unit"/>
<ModelVariables>
<Float64 name="k" valueReference="0" causality="parameter" start="1"/>
<Float64 name="u" valueReference="1" causality="input" start="0"/>
<Float64 name="y" valueReference="2" causality="output"/>
<Int16 name="count.down" valueReference="3"/>
</ModelVariables>
</fmiModelDescription>"""

BINARY = f"binaries/{platform.machine()}-linux/unit.so"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    file = tmp_path_factory.mktemp("fmu") / "unit.so"
    command = ["cc", "-shared", "-fPIC", "-w", "-xc", "-", "-o", str(file)]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    return file.read_bytes()


@pytest.fixture
def scene(tmp_path, monkeypatch):
    temporary = tmp_path / "temporary files"

    def pack(members):
        temporary.mkdir()
        monkeypatch.setenv("TMPDIR", str(temporary))
        with zipfile.ZipFile(tmp_path / "unit.fmu", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, contents in members.items():
                archive.writestr(name, contents)
        (tmp_path / "scene.usda").write_text(SCENE)
        return tmp_path / "scene.usda"

    yield pack
    assert not list(temporary.iterdir())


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
        ({"modelDescription.xml": DESCRIPTION}, "not built for this machine"),
        ({"modelDescription.xml": DESCRIPTION, BINARY: "text"}, "cannot load"),
        ({"modelDescription.xml": DESCRIPTION, "../outside": ""}, "leads out"),
    ],
)
def test_a_bad_fmu_is_refused(scene, members, words):
    (finding,) = report("run", scene(members), "--trust", status=1)["findings"]
    assert finding["rule"] == "fmu/file" and words in finding["message"]
