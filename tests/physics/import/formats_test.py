"""Every command takes the formats of the table, and what they become is sound USD."""

import shutil

import pytest
from batches import batch, column
from harness import PROJECT, report, rules, simstage
from provoking import assert_finding
from pytest import approx
from serving import Served
from urdfs import ROBOTS, link, mesh_link, needs_robots, robot, save, stl, write
from validators import complaints

ARM = PROJECT / "examples/arm/arm.urdf"


def test_a_urdf_runs_as_its_conversion_does(tmp_path):
    simstage("convert", ARM, "-o", tmp_path / "arm.usda")
    direct, converted = (report("run", it, "--seconds", 0.2) for it in (ARM, tmp_path / "arm.usda"))
    assert direct["bodies"] == converted["bodies"]
    assert direct["joints"]["/arm/Joints/shoulder"]["position"] > 0.1


def test_inspect_gives_the_lines_of_the_urdf():
    prims = report("inspect", ARM)["prims"]
    lines = ARM.read_text().splitlines()
    assert '<link name="turret">' in lines[prims["/arm/turret"]["line"] - 1]
    assert '<joint name="elbow"' in lines[prims["/arm/Joints/elbow"]["line"] - 1]


def test_a_urdf_is_drawn_as_its_conversion_is(tmp_path):
    simstage("convert", ARM, "-o", tmp_path / "arm.usda")
    for source, picture in ((ARM, "a.png"), ("arm.usda", "b.png")):
        simstage("render", source, "--size=32x32", "--samples=1", "-o", picture, cwd=tmp_path)
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def test_a_batch_passes_on_the_options_of_import(tmp_path):
    write(tmp_path, link("a"))
    save(tmp_path / "table.csv", "seconds\n0.1\n")
    batch(tmp_path, "run r.urdf --sweep table.csv -- --base floating --watch /r/a.velocity_z")
    assert float(column(tmp_path, "/r/a.velocity_z")[0]) == approx(-0.981, abs=1e-3)


def test_a_served_urdf_is_not_edited(tmp_path):
    file = write(tmp_path, link("a"))
    with Served(file) as served:
        assert served.value("/r/a", "physics:mass") == 1
        reply = served.send("SetAttribute", path="/r/a", name="physics:mass", value="2")
    assert "convert the model" in str(reply) and file.read_text() == robot(link("a"))


def test_a_layer_that_refers_to_a_urdf_is_told_to_convert_it(tmp_path):
    write(tmp_path, link("a"))
    layer = '#usda 1.0\n(upAxis = "Z"; metersPerUnit = 1)\ndef "R" (references = @r.urdf@) {}\n'
    (finding,) = report("inspect", save(tmp_path / "scene.usda", layer), status=1)["findings"]
    assert finding["rule"] == "usd/unsupported-format" and "simstage convert" in finding["hint"]


def test_an_xml_file_is_told_by_its_root_element(tmp_path):
    file = save(tmp_path / "r.xml", robot(link("a")).replace("<robot", "<!-- <root> --><robot"))
    assert list(report("run", file, "--seconds", 0.01)["bodies"]) == ["/r/a"]


def test_check_finds_the_urdfs_of_a_folder(tmp_path):
    write(tmp_path / "deep", mesh_link("gone.stl"))
    assert rules(report("check", tmp_path, status=1)) == ["import/missing-mesh"]


def test_no_output_replaces_a_mesh_or_the_model(tmp_path):
    mesh = save(tmp_path / "m.stl", stl())
    file = write(tmp_path, mesh_link("m.stl"))
    (tmp_path / "out.usda").symlink_to(mesh)
    for output in (file, tmp_path / "out.usda"):
        assert rules(report("convert", file, "-o", output, status=None)) == [
            "file/overwrites-input"
        ]
    assert mesh.read_bytes() == stl() and file.read_text() == robot(mesh_link("m.stl"))


def test_a_recording_over_a_urdf_says_that_others_cannot_open_it(tmp_path):
    result = report("run", write(tmp_path, link("a")), "--seconds=0.1", "-o", tmp_path / "m.usda")
    assert_finding(result, "import/recorded-over-model", "r.urdf")


def test_an_option_of_import_is_not_ignored_on_usd(tmp_path):
    simstage("convert", ARM, "-o", tmp_path / "arm.usda")
    simstage("run", ARM, "--seconds=0.1", "-o", tmp_path / "over.usda")
    options = "--seconds=0.1", "--drives=hold"
    assert_finding(
        report("run", tmp_path / "arm.usda", *options), "import/option-unused", "--drives"
    )
    assert "import/option-unused" not in rules(report("run", tmp_path / "over.usda", *options))


def test_the_example_passes_every_check_in_every_form(tmp_path):
    simstage("check", ARM, "--strict")
    for name in ("arm.usda", "arm.usdz"):
        simstage("convert", ARM, "-o", tmp_path / name)
        simstage("check", tmp_path / name, "--strict")
        assert complaints(tmp_path / name) == []

    simstage("convert", ARM, "--drives=hold", "--layout=isaac-robot", "-o", tmp_path / "l/arm.usda")
    simstage("check", tmp_path / "l/arm.usda", "--profile=isaac", "--strict")


@needs_robots
@pytest.mark.parametrize("output", ["r.usdc", "r.usdz"])
def test_a_textured_robot_is_whole_after_a_move(tmp_path, output):
    source = ROBOTS / "anymal_b_simple_description/robots/anymal.urdf"
    (tmp_path / "made").mkdir()
    simstage("convert", source, "-o", tmp_path / "made" / output)
    moved = shutil.move(tmp_path / "made", tmp_path / "moved") / output
    assert complaints(moved) == []
    simstage("check", moved)
