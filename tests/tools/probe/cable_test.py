"""The cable trials pass what is right, and fail a file that is not as it declares."""

import pytest
from harness import report, rules, simstage
from pxr import Usd


def generate(folder, preset, length, *options):
    simstage(
        "generate",
        "cable",
        "--preset",
        preset,
        "--count=1",
        "--length",
        length,
        "-o",
        folder,
        *options,
    )
    return folder / f"filaire_{preset}.usdc"


def measure(kind, file, *options, status=0):
    return report("probe", kind, file, *options, status=status)["measurements"]


def change(file, attribute, how, among=""):
    stage = Usd.Stage.Open(str(file))
    for prim in stage.Traverse():
        if prim.HasAttribute(attribute) and among in str(prim.GetPath()):
            prim.GetAttribute(attribute).Set(how(prim.GetAttribute(attribute).Get()))
    stage.Save()


@pytest.mark.parametrize(
    "preset, length",
    [("usb_c", 0.3), ("power_c7", 0.3), ("ribbon_idc", 0.06), ("coiled_handset", 0.25)],
)
def test_sag_is_that_of_a_beam(tmp_path, preset, length):
    (sag,) = measure("sag", generate(tmp_path, preset, length))
    assert sag["measured"] == pytest.approx(sag["theory"], rel=0.005)


def test_one_soft_joint_fails_the_sag(tmp_path):
    file = generate(tmp_path, "usb_c", 0.3)
    change(file, "drive:rotY:physics:stiffness", lambda it: it / 2, among="joint_003")
    (sag,) = measure("sag", file, status=1)
    assert 1.05 < sag["measured"] / sag["theory"] < 1.08  # The joint has 6.7 % of the compliance.


def test_a_coil_has_its_declared_stiffness_and_one_that_counts_its_leads_has_not(tmp_path):
    file = generate(tmp_path, "coiled_handset", 0.25)
    (stretch,) = measure("coil", file)
    assert stretch["measured"] == pytest.approx(stretch["theory"], rel=0.002)
    change(file, "drive:transX:physics:stiffness", lambda it: 1.4 * it)
    (stretch,) = measure("coil", file, status=1)
    assert stretch["measured"] == pytest.approx(stretch["theory"] / 1.4, rel=0.002)


@pytest.mark.parametrize(
    "family, enters", [("usb_a", [1, 0, 0]), ("pin_m", [1, 1, 1]), ("rj9", [1, 0, 0])]
)
def test_a_plug_goes_in_as_its_keying_says(tmp_path, family, enters):
    file = generate(tmp_path, "usb_c", 0.05, "--end-a", f"{family}_plug", "--end-b=cut")
    assert [it["measured"] / 100 for it in measure("insert", file)] == pytest.approx(
        enters, abs=0.01
    )
    change(file, "filaire:keying", lambda _: "reversible")
    assert rules(report("probe", "insert", file, status=1)) == ["probe/measurement"]


def test_a_bayonet_holds_only_once_it_is_turned(tmp_path):
    file = generate(tmp_path, "bnc_coax", 0.05, "--end-b=cut")
    found = {
        it["name"].removeprefix("bnc, panel, "): it["measured"] for it in measure("lock", file)
    }
    assert found["pulled, turned"] > 98 and found["pulled, unturned"] == 0


def test_a_dropped_cable_comes_to_rest_and_a_falling_one_has_not(tmp_path):
    file = generate(tmp_path, "ribbon_idc", 0.2, "--fix=layout")
    assert all(it["pass"] for it in measure("drop", file, "--seconds=1"))
    speed = measure("drop", file, "--seconds=0.1", "--height=1", status=1)[0]
    assert speed["measured"] == pytest.approx(0.981, rel=0.02)


def test_a_trial_with_nothing_to_try_says_so(tmp_path):
    file = generate(tmp_path / "a", "usb_c", 0.05)
    plain = generate(tmp_path / "b", "usb_c", 0.05, "--no-physics")
    for arguments in (("coil", file), ("lock", file), ("sag", file, "/World/None"), ("sag", plain)):
        assert rules(report("probe", *arguments, status=2)) == ["probe/no-such-cable"]
    (tmp_path / "a/sockets.usdc").unlink()
    assert "sockets.usdc" in simstage("probe", "insert", file, status=None).stderr
