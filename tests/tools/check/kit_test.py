"""Assets as Isaac Sim writes them: binary, in configuration/, and with Kit's own prims."""

import os
import pty
import subprocess

from harness import report, rules, simstage
from pxr import Sdf
from rule_fixtures import write

HEADER = '#usda 1.0\n(defaultPrim = "R"; upAxis = "Z"; metersPerUnit = 1{})\n'
ENTRY = """def Xform "R" (variantSets = "Physics"; variants = { string Physics = "PhysX" }
    payload = [@configuration/R_robot.usda@, @configuration/R_sensor.usda@]) {
    over "L" {
        vector3f physics:velocity = (0, 0, 0)
    }
    variantSet "Physics" = {
        "None" (references = @configuration/R_base.usda@) {}
        "PhysX" (payload = @configuration/R_physics.usda@) {}
    }
}
def "Render" {
    def "OmniverseKit" {
        def RenderProduct "Viewport" {
            rel camera = </OmniverseKit_Persp>
        }
    }
}
"""
PARTS = {
    "base": 'def Xform "R" {\ndef Cube "L" {}\n}',
    "sensor": 'def Xform "R" {}',
    "robot": 'def Xform "R" {\nrel isaac:physics:robotJoints = </R/J>\n}',
    "physics": """over "R" {
        over "L" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "J" {
            rel physics:body1 = </R/L>
            custom float physics:JointEquivalentInertia = 0.01
        }
    }""",
}


def robot(folder):
    (folder / "configuration").mkdir()
    for name, text in PARTS.items():
        header = HEADER.format("; subLayers = [@R_base.usda@]" if name == "physics" else "")
        (folder / f"configuration/R_{name}.usda").write_text(f"{header}{text}\n")
    (folder / "R.usda").write_text(HEADER.format("") + ENTRY)
    return folder / "R.usda"


def test_the_importers_boilerplate_passes_and_a_slip_in_it_does_not(tmp_path):
    entry = robot(tmp_path)
    assert rules(report("check", tmp_path)) == []
    assert rules(report("check", entry, "--select", "/R:Physics=None")) == []
    layer = tmp_path / "configuration/R_robot.usda"
    layer.write_text(layer.read_text().replace("</R/J>", "</R/K>"))
    assert rules(report("check", tmp_path)) == ["usd/dangling-target"]


def test_isa_001_is_said_of_the_entry_layer_alone_and_its_advice_works(tmp_path):
    entry = robot(tmp_path)
    found = report("check", tmp_path, "--profile=isaac", status=1)["findings"]
    assert [it["file"] for it in found] == [str(entry)] * 2
    assert any("--layout isaac-robot" in it["message"] for it in found)
    (tmp_path / "new").mkdir()
    simstage("convert", entry, "--layout", "isaac-robot", "-o", tmp_path / "new/R.usda")
    assert rules(report("check", tmp_path / "new", "--profile=isaac", "--only=isaac")) == []


GRAPH = """def OmniGraph "GRAPH" {
    def OmniGraphNode "Tick" {
        custom double outputs:time = inf
    }
    def OmniGraphNode "Publish" {
        custom double inputs:stamp.connect = </W/GRAPH/Tick.outputs:time>
    }
}
"""


def test_all_the_graphs_are_one_finding(tmp_path):
    ball = "MASSIVE\nfloat inputs:force_x.connect = </W/G.outputs:push>\n}\n"
    file = write(tmp_path, GRAPH.replace("GRAPH", "G") + GRAPH.replace("GRAPH", "H") + ball, True)
    for command in (["check", "--strict"], ["run", "--seconds", 0.01]):
        [finding] = report(*command, file)["findings"]
        assert finding["message"] == "this OmniGraph and 1 more are not run"


def test_a_binary_layer_is_cured_as_its_text_is_and_the_original_is_kept(tmp_path):
    text = write(tmp_path, "MASSIVE\nfloat3 physics:diagonalInertia = (1, 1, 1.1)\n}\n", True)
    binary = tmp_path / "robot.usd"
    Sdf.Layer.FindOrOpen(str(text)).Export(str(binary))
    binary.chmod(0o600)
    original = binary.read_bytes()
    (tmp_path / "robot.usd.orig").write_text("mine")

    diff = report("check", binary, "--diff", status=1)["diff"].splitlines()
    assert all(it.startswith("# ") for it in diff) and any("principalAxes" in it for it in diff)
    assert binary.read_bytes() == original

    assert rules(report("check", tmp_path, "--fix")) == ["file/original-kept"]
    copy = tmp_path / "robot.usd.orig.2"
    assert copy.read_bytes() == original and copy.stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "robot.usd.orig").read_text() == "mine"
    assert binary.read_bytes().startswith(b"PXR-USDC")
    cured = [Sdf.Layer.OpenAsAnonymous(str(it)).ExportToString() for it in (text, binary)]
    assert cured[0] == cured[1] and "principalAxes" in cured[0]
    assert report("check", tmp_path, "--fix")["fixes"] == 0

    binary.write_bytes(original)
    binary.chmod(0o400)
    simstage("check", binary, "--fix", status=2)
    assert binary.read_bytes() == original and len(list(tmp_path.iterdir())) == 4


def test_a_folder_shows_progress_on_a_terminal(tmp_path):
    robot(tmp_path)
    plain = simstage("check", tmp_path)
    terminal, child = pty.openpty()
    subprocess.run(plain.args, stderr=child, check=True)
    os.close(child)
    shown = os.read(terminal, 4096).decode()
    os.close(terminal)
    assert "\r1 of 5 files" in shown and "\r\x1b[K5 files checked" in shown
    assert "of 5" not in plain.stdout
