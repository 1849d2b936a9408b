"""A pack of the first release opens whole, and only a pack's own files are ever replaced.

samples/first_release was made by version 0.1.0 with the options in GENERATE and `--count=1`.
"""

import csv
import json
import shutil

import pytest
from harness import PROJECT, report, rules, simstage
from pxr import Sdf, Usd

SAMPLE = PROJECT / "tests/tools/pack/samples/first_release"
GENERATE = ("generate", "cable", "--preset=jumper_wire", "--length=0.03")
CABLES = "filaire_jumper_wire.usdc"


@pytest.fixture
def pack(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "pack")


def rows(folder):
    with open(folder / "instances.csv", newline="") as table:
        return {it["prim"]: it for it in csv.DictReader(table)}


def described(file, path):
    """Every spec of an asset as OpenUSD reads it, in all its variants."""
    layer, specs = Sdf.Layer.OpenAsAnonymous(str(file)), {}

    def visit(at):
        spec = layer.GetObjectAtPath(at)
        if spec:
            specs[at] = {key: spec.GetInfo(key) for key in spec.ListInfoKeys()}

    layer.Traverse(path, visit)
    return specs


def test_it_passes_its_contract(pack):
    result = report("check", pack, "--profile=primvaria", "--strict")
    assert not [it for it in result["findings"] if it["severity"] != "info"]


@pytest.mark.parametrize("ending", [".usdc", "_physx.usda", "_newton.usda"])
def test_every_body_of_it_runs(pack, ending):
    file = pack / f"filaire_jumper_wire{ending}"
    stage = Usd.Stage.Open(str(file))
    bodies = {str(it.GetPath()) for it in stage.Traverse() if it.HasAPI("PhysicsRigidBodyAPI")}
    result = report("run", file, "--seconds", 0.05)
    assert len(bodies) > 2 and result["bodies"].keys() == bodies
    assert all(0 < it["position"][2] < 0.02 for it in result["bodies"].values())


def test_it_takes_another_cable_and_keeps_the_old_one(pack):
    simstage(*GENERATE, "--count=2", "--force", "-o", pack)
    old, new = rows(SAMPLE), rows(pack)
    assert len(new) == len(old) + 1
    for path, row in old.items():
        assert {column: new[path][column] for column in row} == row
    cable = "/World/Cables/jumper_wire_000"
    stored = described(SAMPLE / CABLES, cable)
    assert len(stored) > 100 and described(pack / CABLES, cable) == stored
    simstage("check", pack, "--profile=primvaria", "--strict")


def list_in_manifest(pack, name):
    manifest = json.loads((pack / "manifest.json").read_text())
    manifest["files"].append(name)
    (pack / "manifest.json").write_text(json.dumps(manifest))


def add_a_listed_layer(pack):
    (pack / "mine.usda").write_text("#usda 1.0\n")
    list_in_manifest(pack, "mine.usda")


def put_a_folder_in_place_of_the_preview(pack):
    (pack / "preview.png").mkdir()
    (pack / "preview.png/mine.txt").write_text("Mine.")


def make_it_another_tools_folder(pack):
    shutil.rmtree(pack)
    pack.mkdir()
    (pack / "manifest.json").write_text('{"files": ["index.js"]}')
    (pack / "index.js").write_text("// Mine.")


@pytest.mark.parametrize(
    "change",
    [add_a_listed_layer, put_a_folder_in_place_of_the_preview, make_it_another_tools_folder],
)
def test_force_replaces_no_file_of_the_users(pack, change):
    change(pack)
    before = sorted(pack.rglob("*"))
    result = report(*GENERATE, "--count=1", "--force", "-o", pack, status=2)
    assert rules(result) == ["pack/folder-not-empty"] and sorted(pack.rglob("*")) == before
