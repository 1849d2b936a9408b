"""Layers survive both encodings, as OpenUSD reads them."""

import os
import shutil
import subprocess

import pytest
from harness import PROJECT, SHARED, needs_shared, report, simstage
from judge import describe_layer
from pxr import Sdf
from random_layers import random_layer

SAMPLES = PROJECT / "tests/usd/layer/samples"


def assert_survives(source, folder):
    expected = describe_layer(source)
    for name in ("1.usdc", "2.usda", "3.usdc"):
        simstage("convert", source, "-o", folder / name)
        source = folder / name
        assert describe_layer(source) == expected


@pytest.mark.parametrize("suffix", ["usda", "usdc"])
def test_random_layers(tmp_path, suffix):
    for seed in range(60):
        source = tmp_path / f"seed{seed}.{suffix}"
        random_layer(seed).Export(str(source))
        assert_survives(source, tmp_path)


@pytest.mark.parametrize("name", ["values.usda", "arcs.usda"])
def test_samples(tmp_path, name):
    assert_survives(SAMPLES / name, tmp_path)


@pytest.mark.parametrize("minor", [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14])
def test_each_crate_version_that_openusd_writes(tmp_path, minor):
    numbers = list(range(40))
    (tmp_path / "in.usda").write_text(
        f'#usda 1.0\ndef "A" (references = @b.usd@</B>) {{\nint[] i = {numbers}\n'
        f"float[] f = {[n % 3 / 4 for n in numbers]}\ndouble[] d = {numbers}\nint[] none = []\n"
        'token[] t = ["a", "b"]\nfloat3[] s.timeSamples = { 1: [(1, 2, 3)] }\nrel r = </A.i>\n}\n'
    )
    version = {"USD_WRITE_NEW_USDC_FILES_AS_VERSION": f"0.{minor}.0"}
    command = ["usdcat", "in.usda", "-o", "old.usdc"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | version, check=True, capture_output=True)
    assert (tmp_path / "old.usdc").read_bytes()[8:10] == bytes([0, minor])
    assert_survives(tmp_path / "old.usdc", tmp_path)


def test_usd_is_told_apart_by_content(tmp_path):
    simstage("convert", SAMPLES / "arcs.usda", "-o", tmp_path / "binary.usd")
    shutil.copy(SAMPLES / "arcs.usda", tmp_path / "text.usd")
    assert (tmp_path / "binary.usd").read_bytes().startswith(b"PXR-USDC")
    binary, text = (report("inspect", tmp_path / f"{name}.usd") for name in ("binary", "text"))
    assert list(binary["prims"]) == list(text["prims"]) and "/World/First/Screw" in text["prims"]


def test_large_arrays_give_the_same_bytes_on_any_number_of_threads(tmp_path):
    points = [(n / 7, -n, n * 1e-9) for n in range(60_000)]
    (tmp_path / "in.usda").write_text(f'#usda 1.0\ndef "A" {{\npoint3f[] p = {points}\n}}\n')
    for suffix in ("usda", "usdc"):
        outputs = [tmp_path / f"{threads}.{suffix}" for threads in (1, 2, 7)]
        for output in outputs:
            simstage("convert", tmp_path / "in.usda", "-o", output, "--threads", output.stem)
        assert len({output.read_bytes() for output in outputs}) == 1
        assert describe_layer(outputs[0]) == describe_layer(tmp_path / "in.usda")


@needs_shared
def test_binary_files_are_at_most_a_tenth_larger_than_openusds(tmp_path):
    files = [file for file in (SHARED / "corpus").rglob("*.usd*") if file.stat().st_size > 4_000]
    compared = 0
    for file in files:
        ours, theirs = tmp_path / "ours.usdc", tmp_path / "theirs.usdc"
        if not simstage("convert", file, "-o", ours, status=None).returncode:
            Sdf.Layer.OpenAsAnonymous(str(file)).Export(str(theirs))
            assert ours.stat().st_size <= 1.1 * theirs.stat().st_size, file
            compared += 1
    assert compared > 50
