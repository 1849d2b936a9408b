"""The generator, against Filaire's published values, NumPy, OpenUSD and plain geometry."""

import csv
import json
import math

import numpy as np
import pytest
from harness import report, rules, simstage
from pxr import Gf, Usd, UsdGeom, UsdPhysics, UsdValidation

CATALOG = report("generate", "cable", "--list")
VALIDATORS = UsdValidation.ValidationContext(
    UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
)


def generate(folder, preset, *options):
    simstage("generate", "cable", "--preset", preset, "-o", folder, *options)
    return folder / f"filaire_{preset}.usdc"


def table(folder):
    with open(folder / "instances.csv", newline="") as file:
        return [row for row in csv.DictReader(file) if row["prim"].startswith("/World/Cables")]


def cables(stage):
    return stage.GetPrimAtPath("/World/Cables").GetChildren()


def complaints(stage):
    return [it.GetMessage() for it in VALIDATORS.Validate(stage)]


def test_the_catalog_is_whole_and_each_connector_is_in_a_preset():
    assert [len(CATALOG[it]) for it in ("presets", "connectors", "ends")] == [24, 29, 48]
    used = {end for it in CATALOG["presets"].values() for end in it["end_a"] + it["end_b"]}
    assert set(CATALOG["ends"]) - used == {"dc5525_inline", "dc4017_inline", "dsub15_inline"}


# The ends that no preset draws.
FORCED = {
    "dc_barrel": ("--end-a=dc5525_inline", "--end-b=dc4017_inline"),
    "da15": ("--end-b=dsub15_inline",),
}


@pytest.mark.parametrize("preset", CATALOG["presets"])
def test_a_pack_satisfies_openusd_and_the_contract(tmp_path, preset):
    common = ("--count=1", "--length=0.1", *FORCED.get(preset, ()))
    for name, options in (("physics", ()), ("plain", ("--no-physics",))):
        file = generate(tmp_path / name, preset, *common, *options)
        stage = Usd.Stage.Open(str(file))
        sets = [cables(stage)[0].GetVariantSet(it) for it in ("end_a", "end_b")]
        for i in range(max(len(it.GetVariantNames()) for it in sets)):
            for it in sets:
                it.SetVariantSelection(it.GetVariantNames()[i % len(it.GetVariantNames())])
            assert complaints(stage) == []
        for other in set(file.parent.glob("*.usd?")) - {file}:
            assert complaints(Usd.Stage.Open(str(other))) == []
    assert rules(report("check", tmp_path, "--profile=primvaria", "--strict")) == []


def test_a_pack_is_clean_without_the_profile_too(tmp_path):
    generate(tmp_path, "usb_c", "--count=1", "--length=0.1")
    assert rules(report("check", tmp_path, "--strict")) == []


def test_filaires_values_are_reproduced(tmp_path):
    generate(tmp_path / "a", "usb_c", "--seed", 7, "--count", 1)
    row = table(tmp_path / "a")[0]
    for column, value in {
        "variation:youngs_modulus_pa": 74775905.5,
        "variation:linear_density_kg_per_m": 0.0212219997,
        "measured:bending_stiffness_y_nm2": 9.27655702e-4,
        "measured:torsional_stiffness_nm2": 6.4804258e-4,
        "measured:segments": 167,
    }.items():
        assert float(row[column]) == pytest.approx(value, rel=1e-8)
    assert float(row["measured:end_a_mass_kg"]) == pytest.approx(1.937e-3, rel=0.01)

    generate(tmp_path / "b", "coiled_handset", "--seed", 5, "--count", 1)
    row = table(tmp_path / "b")[0]
    for column, value in {
        "variation:youngs_modulus_pa": 50767416.9,
        "measured:bending_stiffness_y_nm2": 1.35907933e-5,
        "measured:torsional_stiffness_nm2": 1.66487218e-5,
        "measured:axial_stiffness_n_per_m": 0.64390198,
        "measured:segments": 65,
    }.items():
        assert float(row[column]) == pytest.approx(value, rel=1e-8)


def test_the_draws_are_numpys(tmp_path):
    generate(
        tmp_path, "jumper_wire", "--seed", 11, "--count", 400, "--length=preset", "--no-physics"
    )
    colors = ["c0392b", "1c1c1c", "e3c22a", "2e8b3a", "2a5fa8", "e88a2a", "f2f2f2", "7d4fa0"]
    for index, row in enumerate(table(tmp_path)):
        length, ends, color = (np.random.default_rng([11, index, it]) for it in (0, 3, 4))
        nominal = length.choice([0.1, 0.2, 0.3], p=[0.3, 0.5, 0.2])
        drawn = nominal * (1 + 0.03 * np.clip(length.standard_normal(), -2.5, 2.5))
        assert float(row["variation:length_m"]) == pytest.approx(drawn, rel=1e-8)
        assert row["variation:end_a"] == ends.choice(["pin_m_plug", "pin_f_plug"], p=[0.5, 0.5])
        assert row["variation:end_b"] == ends.choice(
            ["pin_m_plug", "pin_f_plug", "pin_m_inline"], p=[0.5, 0.3, 0.2]
        )
        assert row["variation:color"] == "#" + colors[color.integers(len(colors))]


def test_the_same_seed_gives_the_same_bytes(tmp_path):
    def contents(name, *options):
        generate(tmp_path / name, "usb_c", "--count", 3, "--length", 0.3, *options)
        return {it.name: it.read_bytes() for it in (tmp_path / name).iterdir()}

    first = contents("a", "--threads", 1)
    assert len(first) == 8 and first == contents("ü b", "--threads", 3)
    assert first["filaire_usb_c.usdc"] != contents("c", "--seed", 2)["filaire_usb_c.usdc"]


def test_fixing_an_aspect_changes_no_other_draw(tmp_path):
    owned = {
        "length": {"length_m", "nominal_length_m"},
        "layout": {"layout"},
        "ends": {"end_b", "end_b_opening_m"},
        "color": {"color"},
        "stiffness": {"youngs_modulus_pa"},
        "density": {"linear_density_kg_per_m"},
        "clearance": {"end_b_opening_m"},
    }

    def rows(*options):
        generate(
            tmp_path, "usb_c", "--count=12", "--length=preset", "--no-physics", "--force", *options
        )
        return table(tmp_path)

    free = rows()
    for aspect, names in owned.items():
        fixed = rows("--fix", aspect)
        changed = {
            column.removeprefix("variation:")
            for a, b in zip(free, fixed, strict=True)
            for column in a
            if column.startswith("variation:") and a[column] != b.get(column, "")
        }
        # A cable that is too short to be wound lies straight.
        assert changed - ({"layout"} if aspect == "length" else set()) == names
        assert all(aspect not in row["aspects"].split() for row in fixed)


def world_of(prim):
    return UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(0)


@pytest.mark.parametrize("preset", ["power_c13", "servo_lead", "coiled_handset"])
def test_joints_meet_and_nothing_is_underground_in_any_variant(tmp_path, preset):
    stage = Usd.Stage.Open(str(generate(tmp_path, preset, "--count", 3, "--seed", 3)))
    for cable in cables(stage):
        links = cable.GetChild("Segments").GetChildren()
        mass = sum(it.GetAttribute("physics:mass").Get() for it in links)
        assert mass == pytest.approx(cable.GetAttribute("primvaria:measured:cable_mass_kg").Get())
        prims = list(Usd.PrimRange(cable))
        for name in (None, *cable.GetVariantSet("end_b").GetVariantNames()):
            if name:
                cable.GetVariantSet("end_b").SetVariantSelection(name)
                prims = list(Usd.PrimRange(cable.GetChild("End_B")))
            for prim in prims:
                if prim.IsA(UsdPhysics.Joint):
                    a, b = (
                        world_of(
                            stage.GetPrimAtPath(
                                prim.GetRelationship(f"physics:body{i}").GetTargets()[0]
                            )
                        ).Transform(Gf.Vec3d(prim.GetAttribute(f"physics:localPos{i}").Get()))
                        for i in (0, 1)
                    )
                    assert (a - b).GetLength() < 1e-8
                elif prim.IsA(UsdGeom.Mesh) and "End_" in str(prim.GetPath()):
                    place = np.array(world_of(prim))
                    points = np.array(prim.GetAttribute("points").Get())
                    assert (points @ place[:3, 2] + place[3, 2]).min() > -1e-6


def volume(mesh):
    points = np.array(mesh.GetAttribute("points").Get(), dtype=float)
    corners = iter(mesh.GetAttribute("faceVertexIndices").Get())
    total = 0
    for count in mesh.GetAttribute("faceVertexCounts").Get():
        face = points[[next(corners) for _ in range(count)]]
        total += np.cross(face[1:-1], face[2:]).sum(axis=0) @ face[0] / 6
    return total


def test_a_socket_is_its_block_less_the_plug_and_its_clearance(tmp_path):
    generate(tmp_path, "power_c13", "--count", 1, "--length", 0.1)
    stage = Usd.Stage.Open(str(tmp_path / "sockets.usdc"))
    body = stage.GetPrimAtPath("/World/Sockets/c13/Body")
    chamfer = 4.5 + 0.2 * (2 - math.sqrt(2))
    cavity = 24.4 * 15.9 - chamfer**2 - 3 * 2.0 * 4.2
    exact = 1e-9 * (31 * 23 * 17.2 - cavity * 13.2)
    assert sum(map(volume, body.GetChild("Collision").GetChildren())) == pytest.approx(exact)
    assert volume(body.GetChild("Visual")) == pytest.approx(exact)
    assert body.GetAttribute("physics:mass").Get() == pytest.approx(1300 * exact)


def test_engine_settings_follow_the_selected_end(tmp_path):
    generate(tmp_path, "usb_c", "--count", 1, "--length", 0.1, "--end-b", "cut")
    physx, newton = (
        Usd.Stage.Open(str(tmp_path / f"filaire_usb_c_{it}.usda")) for it in ("physx", "newton")
    )
    cable = cables(physx)[0]
    assert not cable.GetPrimAtPath("End_B/Body")
    cable.GetVariantSet("end_b").SetVariantSelection("usb_c_inline")
    body = cable.GetPrimAtPath("End_B/Body")
    assert body.GetAttribute("physxRigidBody:solverPositionIterationCount").Get() == 32

    link = "Segments/seg_005.physics:diagonalInertia"
    added = cables(newton)[0].GetAttributeAtPath(link).Get() - cable.GetAttributeAtPath(link).Get()
    stiffest = max(cable.GetAttribute("filaire:jointStiffness").Get())
    assert list(added) == pytest.approx([stiffest * (0.001 / 0.3) ** 2] * 3, rel=1e-5)


OWN = """
[connector.blade]
gender = "male"
keying = "reversible"
clearance = 0.1
panel = { size = [12, 6], backing = 2 }
parts = [{ z = [0, 8], size = [6.3, 0.8], look = "shell" }, { z = [-10, 0], size = [8, 4] }]

[preset.lead]
profile = "round"
diameter = 2.5
lengths = [0.2]
modulus = [20, 30]
density = [10, 12]
layouts = ["slack"]
end_a = ["blade_plug"]
end_b = [["stripped", 3], ["usb_c_plug", 1]]
colors = ["#C0392B"]
"""


def test_a_catalog_of_ones_own_gives_a_working_pack(tmp_path):
    own = tmp_path / "mes câbles.toml"
    own.write_bytes(b"\xef\xbb\xbf" + OWN.replace("\n", "\r\n").encode())
    options = ("--catalog", own, "--count=1", "--length=preset", "--end-b=cut", "--preview")
    file = generate(tmp_path / "pack", "lead", *options)
    found = [round(it["measured"]) for it in report("probe", "insert", file)["measurements"]]
    assert found == [100, 0, 100]
    assert (tmp_path / "pack/preview.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("diameter = 2.5", "diameter = -1", 11, "preset.lead.diameter must be a number from"),
        ("diameter = 2.5", "diametre = 2.5", 11, "did you mean 'diameter'"),
        ("[20, 30]", "[30, 20]", 13, "preset.lead.modulus must have its least number first"),
        ("[10, 12]", "[0.010, 0.012]", 14, "density is 0.01 g/m, and a real cable"),
        ("[10, 12]", "[10, 12000]", 14, "section of 4.91 mm2 has 0.982 to 98.2 g/m"),
        ("diameter = 2.5", "diameter = 0.6", 14, "the section in mm"),
        ("[20, 30]", "[0.2, 0.3]", 13, "modulus is 0.2 MPa"),
        ("[20, 30]", "[20e6, 30e6]", 13, "give it in MPa"),
        ("clearance = 0.1", "twist = 1.57\nclearance = 0.1", 5, "twist is in degrees"),
        (
            '[6.3, 0.8], look = "shell" }, { z = [-10, 0], size = [8, 4]',
            "[0.25, 0.05] }, { z = [-0.4, 0], size = [0.3, 0.16]",
            16,
            "is 0.3 mm across",
        ),
        ('"slack"', '"loose"', 15, 'must be "straight", "slack" or "coil"'),
        ('["blade_plug"]', '["blad_plug"]', 16, "did you mean 'blade_plug'"),
        ("#C0392B", "red", 18, "preset.lead.colors"),
        ("preset.lead", 'preset."../lead"', 9, "needs a short name"),
        ("z = [0, 8]", "z = [-1, 8]", 7, "connector.blade.parts.z"),
        ('"reversible"', '"keyed"', 2, 'by its shape it is "reversible"'),
    ],
)
def test_a_fault_in_a_catalog_names_its_field_and_line(tmp_path, old, new, line, words):
    (tmp_path / "own.toml").write_text(OWN.replace(old, new))
    result = report(
        *["generate", "cable", "--preset", "lead", "--catalog", "own.toml", "-o", "pack"],
        status=1,
        cwd=tmp_path,
    )
    assert any(words in it["message"] and it["line"] == line for it in result["findings"]), result
    assert [it.name for it in tmp_path.iterdir()] == ["own.toml"]


@pytest.mark.parametrize("preset", ["usb_c", "coiled_handset"])
def test_check_finds_a_cable_whose_links_are_in_the_wrong_unit(tmp_path, preset):
    file = generate(tmp_path / "pack", preset, "--count=1", "--length=0.1")
    assert "cable/implausible" not in rules(report("check", file))
    stage = Usd.Stage.Open(str(file))
    for prim in stage.Traverse():
        if prim.GetParent().GetName() == "Segments":
            mass = prim.GetAttribute("physics:mass")
            mass.Set(mass.Get() / 1000)
    stage.Save()
    assert "cable/implausible" in rules(report("check", file, status=1))


@pytest.mark.parametrize(
    "options, words",
    [
        ("--preset usbc", "did you mean 'usb_c'"),
        ("--preset hdmi --end-a rj45", "did you mean 'rj45_plug'"),
        ("--preset hdmi --fix colour", "did you mean 'color'"),
        ("--preset hdmi --length 0.001", "the length must be from 0.0292 to 100 m"),
        ("--preset hdmi --length nan", "--length takes metres"),
        ("--preset hdmi --count 0", "the count must be from 1"),
        ("--preset hdmi --seed 1.5", "whole numbers"),
    ],
)
def test_a_bad_option_is_explained(tmp_path, options, words):
    done = simstage("generate", "cable", *options.split(), "-o", tmp_path / "pack", status=2)
    assert words in done.stderr and not any(tmp_path.iterdir())


def test_only_force_replaces_a_pack_and_nothing_replaces_other_files(tmp_path):
    pack = tmp_path / "new/pack"
    command = ("generate", "cable", "--count=1", "--length=0.1", "-o", pack, "--preset")
    simstage(*command, "hdmi")
    assert rules(report(*command, "vga", status=2)) == ["pack/exists"]
    simstage(*command, "vga", "--force")
    assert json.loads((pack / "manifest.json").read_text())["pack"] == "vga"
    assert not list(pack.glob("*hdmi*")) and list(pack.parent.iterdir()) == [pack]
    (pack / "notes.txt").write_text("mine")
    assert rules(report(*command, "hdmi", "--force", status=2)) == ["pack/folder-not-empty"]
    assert (pack / "notes.txt").read_text() == "mine"
