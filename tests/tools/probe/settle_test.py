"""Each check of `probe` passes on a sound asset, and fails on the fault that it is for."""

import math

import pytest
from harness import report, simstage
from pytest import approx
from scenes import ball, box, joint, slab, write

ORIGIN = (0, 0, 0)


def spring(stiffness, target):
    gains = f"float drive:linear:physics:stiffness = {stiffness}"
    aim = f"float drive:linear:physics:targetPosition = {target}"
    return joint("Prismatic", "J", None, "A", [], gains, aim, schemas=["PhysicsDriveAPI:linear"])


def test_a_sound_asset_passes_both_trials(tmp_path):
    path = write(
        tmp_path, box("A", (0, 0, 7), (0.2, 0.2, 0.2)), joint("Fixed", "J", None, "A", [(0, 0, 7)])
    )
    assert simstage("probe", "settle", path).stdout.endswith("PASS\n")
    checks = report("probe", "drop", path, "--height", 2)["checks"]
    assert all(it["pass"] for it in checks.values()) and len(checks) == 5
    assert checks["explosion"]["value"] == approx(math.sqrt(2 * 9.81 * 2), rel=0.01)


FAULTS = {
    "overlap": ("/A", 0.05, [slab("Wall", (0.55, 0, 0), (1, 1, 1))]),
    "explosion": ("/A", 100, [spring(400, 5)]),
    "jitter": ("/A", 50, [spring((2 * math.pi * 25) ** 2, 0.05)]),
    "penetration": ("/A", 0.05, [slab("Wall", (0, 0.55, 0), (1, 1, 1)), spring(0, 0)]),
    "drift": ("/K", 0.02, [spring(0, 0), joint("Spherical", "K", None, "A", [(0, 0.02, 0)])]),
}


@pytest.mark.parametrize("check", FAULTS)
def test_a_fault_fails_its_check_on_its_prim(tmp_path, check):
    path, value, more = FAULTS[check]
    result = report("probe", "settle", write(tmp_path, ball("A", ORIGIN), *more), status=1)
    measured = result["checks"][check]
    assert (measured["pass"], measured["path"]) == (False, path)
    assert measured["value"] == approx(value, rel=0.05)
    assert any(it["rule"] == f"probe/{check}" and it["line"] for it in result["findings"])


def test_there_is_no_verdict_without_a_body_or_a_known_trial(tmp_path):
    path = write(tmp_path, slab("Wall", ORIGIN, (1, 1, 1)))
    assert "no dynamic body" in simstage("probe", "drop", path, status=2).stderr
    assert "settle, drop, sag" in simstage("probe", "shake", path, status=2).stderr


def test_an_overlap_names_both_colliders(tmp_path):
    path = write(tmp_path, ball("A", ORIGIN), *FAULTS["overlap"][2])
    found = report("probe", "settle", path, status=1)["findings"]
    assert any(it["path"] == "/A" and "inside </Wall>" in it["message"] for it in found)


@pytest.mark.parametrize("height", [0, 30])
def test_a_body_with_no_collider_falls_through_and_does_not_explode(tmp_path, height):
    off = ball("A", (0, 0, height)).replace('"PhysicsCollisionAPI"', '"MaterialBindingAPI"')
    result = report("probe", "drop", write(tmp_path, off), "--seconds", 8, status=1)
    errors = [it["rule"] for it in result["findings"] if it["severity"] == "error"]
    assert errors == ["probe/falls-through"] and result["checks"]["explosion"]["pass"]
