"""When a mesh is decomposed, what a user sees meanwhile, and how to stop it."""

import math
import os
import pty
import signal
import subprocess

import pytest
from harness import PROGRAM, simstage
from pytest import approx
from scenes import ball, mesh, place, run, slab, write

DECOMPOSED = 'uniform token physics:approximation = "convexDecomposition"'
CUP = [(0, 0), (0.5, 0), (0.5, 1), (0.45, 1), (0.45, 0.05), (0, 0.05)]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/simstage"


def turned(profile, sides, *lines, spoil=list):
    angles = [2 * math.pi * i / sides for i in range(sides)]
    points = [(r * math.cos(a), r * math.sin(a), z) for r, z in profile for a in angles]
    pairs = [(k, k - k % sides + (k + 1) % sides) for k in range(len(points) - sides)]
    faces = [(a, b, b + sides, a + sides) for a, b in pairs]
    return mesh("Cup", points, spoil(faces), DECOMPOSED, *lines, schemas=["PhysicsRigidBodyAPI"])


def test_a_cup_holds_a_ball_and_the_cache_changes_nothing(tmp_path, cache):
    floor = slab("Floor", (0, 0, -0.5), (9, 9, 1))
    prims = turned(CUP, 8), floor, ball("Ball", (0, 0, 1.5), radius=0.39)
    first = run(tmp_path, 1, *prims)
    assert place(first, "Ball")[2] == approx(0.44, abs=0.008) and not first["findings"]
    assert len(list(cache.iterdir())) == 1 and run(tmp_path, 1, *prims) == first


def test_neither_a_disabled_collider_nor_a_check_needs_a_decomposition(tmp_path, cache):
    result = run(tmp_path, 0.01, turned(CUP, 8, "bool physics:collisionEnabled = false"))
    octagon = 2 * math.sqrt(2)
    assert result["bodies"]["/Cup"]["mass"] == approx(1000 * octagon * (0.25 - 0.45**2 * 0.95))
    simstage("check", write(tmp_path, turned(CUP, 8)), status=None)
    assert not cache.exists()


@pytest.mark.parametrize(
    ("command", "status"),
    [(["run", "-o", "out.csv"], 130), (["convert", "-o", "out.xml"], -signal.SIGINT)],
)
def test_progress_is_shown_and_a_signal_leaves_nothing_behind(tmp_path, cache, command, status):
    bellows = [(0, 0), *((0.4 + 0.1 * (i % 2), i / 30) for i in range(31)), (0, 1)]
    scene = write(tmp_path, turned(bellows, 64))
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [PROGRAM, *command, scene], stdout=subprocess.DEVNULL, stderr=terminal, cwd=tmp_path
    ) as process:
        os.close(terminal)
        shown = b""
        while b"Decomposing /Cup: cutting, 2 of" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == status
    os.close(screen)
    assert not list(cache.iterdir())
    assert sorted(it.name for it in tmp_path.iterdir()) == ["cache", "scene.usda"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda faces: [it[::-1] if i in (0, 11, 12, 30) else it for i, it in enumerate(faces)],
        lambda faces: faces[:10] + faces[11:],
        lambda faces: [it[::-1] for it in faces[:25]] + faces[26:],
    ],
)
def test_a_flipped_or_missing_face_does_not_change_the_mass(tmp_path, spoil):
    cup = turned(CUP, 8, "bool physics:collisionEnabled = false", spoil=spoil)
    octagon = 2 * math.sqrt(2)
    mass = run(tmp_path, 0.01, cup)["bodies"]["/Cup"]["mass"]
    assert mass == approx(1000 * octagon * (0.25 - 0.45**2 * 0.95))
