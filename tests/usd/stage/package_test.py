"""Writing and reading usdz packages."""

import io
import shutil
import struct
import zipfile

import pytest
from harness import report, rules, simstage
from judge import Usd
from pxr import UsdUtils

ROOT = """#usda 1.0
(
    defaultPrim = "A"
)
def "A" (references = @../common parts/part.usda@</P>; variantSets = "look") {
    asset shader = @OmniPBR.mdl@
    asset tiles = @maps/skin.<UDIM>.png@
    asset info:sourceAsset = @drive.rhai@
    variantSet "look" = {
        "unselected" (payload = @./looks/red.usda@</P>) {
        }
    }
}
"""
FILES = {
    "asset/root.usda": ROOT,
    "asset/looks/red.usda": '#usda 1.0\ndef "P" {\nasset map = @../maps/röt.png@\n}\n',
    "asset/maps/röt.png": "red",
    "asset/maps/skin.1001.png": "one",
    "asset/maps/skin.1012.png": "twelve",
    "asset/drive.rhai": "fn on_tick() {}",
    "common parts/part.usda": '#usda 1.0\ndef "P" {\nasset map = @./steel.png@\n}\n',
    "common parts/steel.png": "steel",
}


@pytest.fixture
def root(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "source" / name).write_text(text)
    return tmp_path / "source/asset/root.usda"


def archive(members, compression=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as package:
        for name, data in members.items():
            package.writestr(name, data)
    return stream.getvalue()


def test_a_package_holds_the_whole_closure_stored_and_aligned(tmp_path, root):
    output = tmp_path / "out.usdz"
    assert not rules(report("convert", root, "-o", output))
    shutil.rmtree(tmp_path / "source")
    data = output.read_bytes()
    with zipfile.ZipFile(output) as package:
        assert package.testzip() is None and package.namelist()[0] == "root.usda"
        assert sorted(name.split("/")[-1] for name in package.namelist()) == sorted(
            name.split("/")[-1] for name in FILES
        )
        for member in package.infolist():
            lengths = struct.unpack_from("<HH", data, member.header_offset + 26)
            assert (member.header_offset + 30 + sum(lengths)) % 64 == 0
            assert member.compress_type == zipfile.ZIP_STORED
    assert UsdUtils.ComputeAllDependencies(str(output))[2] == ["OmniPBR.mdl"]
    stage = Usd.Stage.Open(str(output))
    assert stage.GetAttributeAtPath("/A.map").Get().resolvedPath.endswith("steel.png]")
    assert stage.GetAttributeAtPath("/A.shader").Get().path == "OmniPBR.mdl"


def test_a_flattened_package_keeps_its_textures(tmp_path, root):
    simstage("convert", root, "--flatten", "-o", tmp_path / "out.usdz")
    stage = Usd.Stage.Open(str(tmp_path / "out.usdz"))
    assert stage.GetAttributeAtPath("/A.map").Get().resolvedPath.endswith("steel.png]")


def test_a_missing_dependency_stops_packing(tmp_path, root):
    (root.parent / "maps/röt.png").unlink()
    [finding] = report("convert", root, "-o", tmp_path / "out.usdz", status=1)["findings"]
    assert finding["file"].endswith("red.usda") and finding["line"] == 3
    assert [file.name for file in tmp_path.iterdir()] == ["source"]


INNER = '#usda 1.0\n(defaultPrim = "P")\ndef "P" {\ndef "Inside" {\n}\n}\n'


def referring_to(path):
    return f'#usda 1.0\ndef "A" (references = @{path}@) {{\n}}\n'


@pytest.mark.parametrize("path", ["sub/inner.usdz", "sub/inner.usdz[p.usda]"])
def test_nested_packages(tmp_path, path):
    members = {"root.usda": referring_to(path), "sub/inner.usdz": archive({"p.usda": INNER})}
    (tmp_path / "a.usdz").write_bytes(archive(members))
    inside = report("inspect", tmp_path / "a.usdz")["prims"]["/A/Inside"]
    assert inside["file"].endswith("a.usdz[sub/inner.usdz[p.usda]]") and inside["line"] == 4


def test_a_plain_zip_is_read_with_a_warning_and_can_be_repacked(tmp_path):
    members = {"root.usda": referring_to("p.usda"), "p.usda": INNER, "notes.txt": "kept"}
    (tmp_path / "a.usdz").write_bytes(archive(members, zipfile.ZIP_DEFLATED))
    result = report("inspect", tmp_path / "a.usdz")
    assert rules(result) == ["usd/compressed-package"] and "/A/Inside" in result["prims"]
    simstage("convert", tmp_path / "a.usdz", "-o", tmp_path / "b.usdz")
    stage = Usd.Stage.Open(str(tmp_path / "b.usdz"))
    assert stage.GetPrimAtPath("/A/Inside")
    assert zipfile.ZipFile(tmp_path / "b.usdz").read("notes.txt") == b"kept"


@pytest.mark.parametrize(
    "path", ["../p.usda", "x/../../p.usda", "..\\p.usda", "p.usda", "{}/p.usda"]
)
def test_no_path_escapes_a_package(tmp_path, path):
    (tmp_path / "in").mkdir()
    for folder in (tmp_path, tmp_path / "in"):
        (folder / "p.usda").write_text(INNER)
    package = tmp_path / "in/a.usdz"
    package.write_bytes(archive({"root.usda": referring_to(path.format(tmp_path))}))
    assert rules(report("inspect", package, status=1, cwd=package.parent)) == ["usd/missing-asset"]


@pytest.mark.parametrize("name", ["../p.usda", "/p.usda"])
def test_no_member_lies_outside_its_package(tmp_path, name):
    (tmp_path / "a.usdz").write_bytes(archive({"root.usda": INNER, name: INNER}))
    [finding] = report("inspect", tmp_path / "a.usdz", status=1)["findings"]
    assert "p.usda" in finding["message"]
