"""The manual: its links lead somewhere, and its commands run on stand-ins for their files."""

import itertools
import re
import shlex
import shutil
import subprocess

import pytest
from harness import PROGRAM, PROJECT, SANITIZED, simstage

PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted((PROJECT / "docs").glob("*.md"))]
ARM = """#usda 1.0
(defaultPrim = "ROOT"; upAxis = "Z"; metersPerUnit = 1; startTimeCode = 0; endTimeCode = 1)
def Xform "ROOT" (variantSets = "tool") {
    def Cube "LINK" (
        apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]
    ) {
    }
    def PhysicsRevoluteJoint "JOINT" (apiSchemas = ["PhysicsDriveAPI:angular"]) {
        float drive:angular:physics:stiffness = 1e3
        float drive:angular:physics:damping = 1e2
        rel physics:body1 = </ROOT/LINK>
        uniform token physics:axis = "Z"
    }
    variantSet "tool" = {
        "none" {
        }
        "drill" {
        }
    }
}
"""
SERVO = """    def MjcActuator "Servo" {
        rel mjc:target = </Robot/Elbow>
    }
    def MjcKeyframe "home" {
        double[] mjc:qpos = [0.1]
    }
"""
ROVER = """#usda 1.0
(defaultPrim = "Rover"; upAxis = "Y"; metersPerUnit = 1)
def "Rover" (references = @lunco://vessels/rovers/rover.usda@) {
}
def Xform "World" {
    def Camera "Eye" {
    }
}
"""
PASSES = """#usda 1.0
def Scope "Test" (apiSchemas = ["LunCoProgramAPI"]) {
    uniform token info:implementationSource = "sourceCode"
    uniform string info:sourceCode = 'fn on_start(me) { emit("VERDICT", "PASS"); }'
}
"""
WEDGE = "solid\n{}endsolid\n".format(
    "".join(
        f"facet normal 0 0 0\nouter loop\nvertex {a}\nvertex {b}\nvertex {c}\nendloop\nendfacet\n"
        for a, b, c in itertools.combinations(["0 0 0", "80 0 0", "0 80 0", "0 0 80"], 3)
    )
)
SCHEMA = """#usda 1.0
over "GLOBAL" (customData = { string libraryName = "mine" }) {}
class "MineAPI" (inherits = </APISchemaBase>) {}
"""


def arm(root, link, joint):
    return ARM.replace("ROOT", root).replace("LINK", link).replace("JOINT", joint)


def furnish(folder, page):
    robot = arm("Robot", "Arm", "Elbow")
    files = dict.fromkeys(
        ["robot.usd", "mug.usd", "mug.usda", "motion.usda", "assets/a.usda"], robot
    )
    files |= dict.fromkeys(["arm.usd", "arm.usda"], arm("Arm", "Hand", "Elbow"))
    files |= {"gripper.usd": arm("Gripper", "Pad", "Finger"), "scene.usda": ROVER}
    files |= {"servo.usda": robot.replace("    variantSet ", SERVO + "    variantSet ")}
    files |= {"schemas/schema.usda": SCHEMA}
    files |= dict.fromkeys(["mug.stl", "meshes/mug.stl"], WEDGE)
    files["chair.obj"] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    files["loads.csv"] = "".join(re.findall("```csv\n(.*?)```", page, re.S)[:1])
    for model in re.findall("```modelica\n(model Hop.*?)```", page, re.S):
        files |= {"Hop.mo": model, "models/Hop.mo": model}
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    shutil.copytree(PROJECT / "examples", folder / "examples")
    for name in ("scenes/tests", "lunco-sim/assets/scenes/tests"):
        (folder / name).mkdir(parents=True)
        (folder / name / "a.usda").write_text(PASSES)


def commands(page):
    """Long ones are made short, and a server takes any free port."""
    for block in re.findall("```sh\n(.*?)```", page, re.S):
        for line in block.replace("\\\n", "").splitlines():
            line = re.sub(r"1\.\.10+ ", "1..2 ", line).replace("--seconds 600", "--seconds 0.1")
            words = shlex.split(re.sub(r"--port \d+", "", re.sub(r" +# .*|^#.*", "", line)))
            if words[:2] == ["srun", "simstage-mpi"]:
                yield ["simstage", "batch", *(it.replace("cables", "more") for it in words[2:])]
            elif words and words[0] != "make":
                yield words


@pytest.mark.skipif(SANITIZED, reason="the other tests cover these commands there")
@pytest.mark.parametrize(
    "path", [it for it in PAGES if "```sh" in it.read_text()], ids=lambda it: it.name
)
def test_each_command_runs(tmp_path, path):
    furnish(tmp_path, page := path.read_text())
    servers, addresses = [], []
    try:
        for program, *words in commands(page):
            if program == "curl":
                words = [re.sub(r"^localhost:\d+", addresses[0], it) for it in words]
                subprocess.run(
                    [program, "--fail", "--noproxy", "*", *words], check=True, timeout=30
                )
            elif words[0] == "serve":
                command = [PROGRAM, *words, "--port=0"]
                servers.append(
                    subprocess.Popen(
                        command,
                        cwd=tmp_path,
                        text=True,
                        stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT,
                    )
                )
                found = (re.search(r"http://[\w.]+:\d+", line) for line in servers[-1].stdout)
                addresses.append(next(it[0] for it in found if it))
            else:
                assert program == "simstage"
                # The stand-in is no Isaac Sim asset.
                simstage(*words, cwd=tmp_path, status=1 if "isaac" in words else 0)
    finally:
        for server in servers:
            server.terminate()
            server.communicate()


@pytest.mark.parametrize("path", PAGES, ids=lambda it: it.name)
def test_each_link_leads_to_a_file_and_a_heading(path):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings
            ]


def test_each_command_has_an_example_in_its_help():
    names = re.findall(r"^  (\w+) ", simstage("--help").stdout, re.M)
    assert len(names) >= 10
    assert all(f"\nExample: simstage {it} " in simstage(it, "--help").stdout for it in names)
