"""Which file a URDF's `filename` names."""

import pytest
from harness import report, rules
from urdfs import POINTS, assert_tetrahedron, converted, mesh_link, save, shapes_of, stl, write

MANIFEST = "<package><name>parts</name></package>"
NAME = "package://parts/meshes/m.stl"


def assert_found(file, *options, findings=()):
    stage, result = converted(file, *options)
    assert_tetrahedron(shapes_of(stage)[0], POINTS)
    assert rules(result) == list(findings)


@pytest.mark.parametrize(
    ("robot", "package", "has_manifest"),
    [
        ("parts/urdf", "parts", False),
        ("parts-main/urdf", "parts-main", True),
        ("robot/urdf", "parts", False),
        ("share/robot", "share/parts", False),
        ("src/one/robot/urdf", "src/two/deep/renamed", True),
    ],
)
def test_a_package_is_found_around_the_file(tmp_path, robot, package, has_manifest):
    save(tmp_path / package / "meshes/m.stl", stl())
    if has_manifest:
        save(tmp_path / package / "package.xml", MANIFEST)
    assert_found(write(tmp_path / robot, mesh_link(NAME)))


@pytest.mark.parametrize(
    ("variable", "package"),
    [
        ("AMENT_PREFIX_PATH", "share/parts"),
        ("CMAKE_PREFIX_PATH", "share/parts"),
        ("ROS_PACKAGE_PATH", "stack/renamed"),
    ],
)
def test_a_package_is_found_in_the_paths_of_ros(tmp_path, monkeypatch, variable, package):
    save(tmp_path / "ros" / package / "meshes/m.stl", stl())
    save(tmp_path / "ros" / package / "package.xml", MANIFEST)
    file = write(tmp_path / "robot", mesh_link(NAME))
    assert rules(report("check", file, status=1)) == ["urdf/unknown-package"]
    monkeypatch.setenv(variable, f"{tmp_path}/none::{tmp_path}/ros")
    assert_found(file)


def test_the_option_beats_the_folders_around_the_file(tmp_path):
    save(tmp_path / "parts/meshes/m.stl", stl(2))
    save(tmp_path / "a=b/meshes/m.stl", stl())
    file = write(tmp_path / "parts", mesh_link(NAME))
    assert_found(file, "--package", f"parts={tmp_path}/a=b")
    result = report("check", file, "--package", f"parts={tmp_path}/none", status=1)
    assert rules(result) == ["import/missing-mesh"]


@pytest.mark.parametrize(
    "name",
    [
        "../meshes/m.stl",
        "..\\Meshes\\M.STL",
        " package://parts\\meshes/m.STL ",
        "file://HERE/parts/meshes/m.stl",
        "model://parts/meshes/m.stl",
        "$(find parts)/meshes/m.stl",
    ],
)
def test_each_spelling_names_the_same_file(tmp_path, name):
    save(tmp_path / "parts/meshes/m.stl", stl())
    assert_found(write(tmp_path / "parts/urdf", mesh_link(name.replace("HERE", str(tmp_path)))))


@pytest.mark.parametrize("name", [NAME, "/home/someone/ws/parts/meshes/m.stl"])
def test_a_guess_is_reported(tmp_path, name):
    save(tmp_path / "download/meshes/m.stl", stl())
    file = write(tmp_path / "download/urdf", mesh_link(name))
    assert_found(file, findings=["urdf/path-guessed"])
