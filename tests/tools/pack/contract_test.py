"""`check --profile primvaria` finds each way of breaking a sound pack."""

import shutil

import pytest
from harness import report, rules, simstage

CABLES = "filaire_usb_c.usdc"
PHYSX = "filaire_usb_c_physx.usda"
NEWTON = "filaire_usb_c_newton.usda"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    simstage("generate", "cable", "--preset=usb_c", "--count=2", "--length=0.03", "-o", folder)
    return folder


def edit(file, old, new, count=1):
    text = file.with_name("text.usda") if file.suffix == ".usdc" else file
    if text != file:
        simstage("convert", file, "-o", text)
    assert old in text.read_text()
    text.write_text(text.read_text().replace(old, new, count))
    if text != file:
        simstage("convert", text, "-o", file)
        text.unlink()


def broken(path, status=1):
    found = rules(report("check", path, "--profile=primvaria", "--strict", status=status))
    return {it.removeprefix("primvaria/") for it in found if it.startswith("primvaria/")}


JACKET = "custom string filaire:jacket"


@pytest.mark.parametrize(
    "file, old, new, rule",
    [
        (CABLES, 'upAxis = "Z"', 'upAxis = "Y"', "stage"),
        (CABLES, 'kind = "group"', 'kind = "subcomponent"', "stage"),
        (CABLES, 'string name = "usb_c_000"', "", "identity"),
        (CABLES, 'primvaria:contract = "0"', 'primvaria:contract = "1"', "identity"),
        (CABLES, JACKET, f"custom int primvaria:mate:depth\n{JACKET}", "attribute"),
        (
            CABLES,
            "int primvaria:measured:segments",
            "float primvaria:measured:segments",
            "attribute",
        ),
        (
            CABLES,
            "custom string filaire:end ",
            "custom string primvaria:variation:end ",
            "attribute",
        ),
        (CABLES, "usb_c_000/Looks/jacket>", "usb_c_001/Looks/jacket>", "not-self-contained"),
        (CABLES, 'string end_a = "usb_c_plug"', "", "variant"),
        (CABLES, '"cut" {', '"cut" {\ncustom int primvaria:seed = 2', "variant"),
        (CABLES, JACKET, f"custom float newton:gap = 1\n{JACKET}", "engine-data"),
        (CABLES, "gravityMagnitude = 9.81", "gravityMagnitude = 1.62", "ground"),
        (
            CABLES,
            "int primvaria:measured:segments = 5",
            "int primvaria:measured:segments = 6",
            "table",
        ),
        (PHYSX, 'over "seg_001"', 'def "seg_001"', "engine-layer"),
        (PHYSX, '"PhysxCollisionAPI"', '"PhysicsMassAPI"', "engine-layer"),
        (PHYSX, "filaire_usb_c.usdc", "sockets.usdc", "engine-layer"),
        (NEWTON, "diagonalInertia = (0.", "diagonalInertia = (1.", "newton-inertia"),
        ("instances.csv", ",0.03,", ",0.0301,", "table"),
        ("instances.csv", "/World/Cables/usb_c_001", "/World/Cables/usb_c_002", "table"),
        ("instances.csv", ",simstage,", ',"simstage,', "table"),
        ("manifest.json", '"assets": 3', '"assets": 4', "manifest"),
        ("manifest.json", '"sockets.usdc",', "", "manifest"),
        ("manifest.json", '"socket",', "", "manifest"),
        ("manifest.json", "{", "[", "manifest"),
    ],
)
def test_a_fault_is_found(sound, tmp_path, file, old, new, rule):
    pack = shutil.copytree(sound, tmp_path / "pack")
    edit(pack / file, old, new)
    assert broken(pack) == {rule}
    if file.startswith("filaire") and rule != "table":
        assert broken(pack / file) == {rule}


def test_a_missing_file_is_found(sound, tmp_path):
    for name, rule in (
        ("manifest.json", "manifest"),
        ("instances.csv", "table"),
        (PHYSX, "manifest"),
    ):
        pack = shutil.copytree(sound, tmp_path / name)
        (pack / name).unlink()
        assert broken(pack) == {rule}


def test_another_generators_pack_passes_as_a_spreadsheet_saves_it(sound, tmp_path):
    pack = shutil.copytree(sound, tmp_path / "pack")
    for name in (CABLES, "sockets.usdc", "instances.csv", "manifest.json"):
        edit(pack / name, "simstage", "maillage", -1)
    table = pack / "instances.csv"
    table.write_bytes(b"\xef\xbb\xbf" + table.read_bytes().replace(b"\n", b"\r\n"))
    assert broken(tmp_path, status=0) == set()
