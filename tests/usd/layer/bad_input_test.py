"""Faulty and hostile layers get a located error, and files as people save them are read."""

import resource
import subprocess
import zipfile

import pytest
from harness import PROGRAM, PROJECT, SANITIZED, report, rules, simstage


def in_prim(statement):
    return f'#usda 1.0\ndef "A" {{\n    {statement}\n}}\n'


@pytest.mark.parametrize(
    ("statement", "column", "words"),
    [
        ("float3 v = (1, 2)", 16, "3"),
        ("float x 1", 13, "expected"),
        ("int n = 99999999999", 13, "int"),
        ('string s = "open', 16, "string"),
        ("rel r = </A B>", 16, "path"),
        ("float[] x = [1, 2 3]", 23, "expected"),
        ('def "1st" {}', 9, "name"),
        ('string é = "é" é', 20, "expected"),
    ],
)
def test_a_syntax_error_has_its_place_its_line_and_what_was_expected(
    tmp_path, statement, column, words
):
    (tmp_path / "a.usda").write_text(in_prim(statement))
    [finding] = report("inspect", "a.usda", status=1, cwd=tmp_path)["findings"]
    assert (finding["line"], finding["column"]) == (3, column) and words in finding["message"]
    text = simstage("inspect", "a.usda", status=1, cwd=tmp_path).stderr
    assert f"a.usda:3:{column}" in text and statement in text


@pytest.mark.parametrize(
    ("data", "rule"),
    [
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
            "usd/git-lfs-pointer",
        ),
        (in_prim("").encode("utf-16"), "usd/encoding"),
        (in_prim('def "Müller" {}').encode("latin-1"), "usd/encoding"),
        (b"", "usd/not-a-layer"),
        (b"<!DOCTYPE html><html>", "usd/not-a-layer"),
        (b"PXR-USDC\0\x08", "usd/corrupt"),
        (b"PXR-USDC\0\x63" + bytes(200), "usd/newer-version"),
    ],
)
def test_what_is_not_a_layer_is_named(tmp_path, data, rule):
    (tmp_path / "a.usd").write_bytes(data)
    assert rules(report("inspect", tmp_path / "a.usd", status=1)) == [rule]


def fan(arc, levels=40):
    """Each level has two children that both stand for the whole next level."""
    children = '{{\ndef "a" ({0} = </L{1}>) {{\n}}\ndef "b" ({0} = </L{1}>) {{\n}}\n}}\n'
    prims = "".join(f'def "L{n}" {children.format(arc, n + 1)}' for n in range(levels))
    return f'#usda 1.0\n{prims}def "L{levels}" {{\n}}\n'


def lattice(levels=40):
    """One prim reaches the last level along 2^levels routes."""
    prims = (
        f'def "{side}{n}" (references = [</a{n + 1}>, </b{n + 1}>]) {{\n}}\n'
        for n in range(levels)
        for side in "ab"
    )
    return f'#usda 1.0\n{"".join(prims)}def "a{levels}" {{\n}}\ndef "b{levels}" {{\n}}\n'


HOSTILE = {
    "prims": "#usda 1.0\n" + 'def "a" {\n' * 100_000,
    "dictionaries": "#usda 1.0\n(customLayerData = " + "{ dictionary a = " * 100_000,
    "tuples": "#usda 1.0\n(unknown = " + "(" * 100_000,
    "path": in_prim("rel r = <" + "/a" * 100_000 + ">"),
    "references": fan("references"),
    "inherits": fan("inherits"),
    "instances": fan("instanceable = true; references"),
    "routes": lattice(),
    "expression": '#usda 1.0\ndef "A" (references = @`' + "not(" * 100_000 + "`@) {}\n",
}


def assert_refused_within_bounds(path):
    """The kernel holds the program to 2 s of processor time and 1 GiB; sanitizers need more."""

    def confine():
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    command = [PROGRAM, "inspect", path, "--threads", "1"]
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=None if SANITIZED else confine
    )
    assert done.returncode == 1 and path.name in done.stderr, done.stderr[:2000]
    assert len(done.stderr) < 50_000 and "Sanitizer" not in done.stderr


@pytest.mark.parametrize("kind", HOSTILE)
def test_deep_nesting_and_exponential_fans_are_refused(tmp_path, kind):
    (tmp_path / "a.usda").write_text(HOSTILE[kind])
    assert_refused_within_bounds(tmp_path / "a.usda")


def test_an_exponential_fan_of_sublayers_is_refused(tmp_path):
    for n in range(40):
        for side in "ab":
            below = f"(subLayers = [@a{n + 1}.usda@, @b{n + 1}.usda@])" if n < 39 else ""
            (tmp_path / f"{side}{n}.usda").write_text(f"#usda 1.0\n{below}\n")
    assert rules(report("inspect", tmp_path / "a0.usda", status=1)) == ["usd/limit"]


def test_a_zip_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(
        tmp_path / "a.usdz", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as package:
        package.writestr("a.usda", b"#usda 1.0\n" + b" " * (150 << 20))
    assert_refused_within_bounds(tmp_path / "a.usdz")


CLEAN = (PROJECT / "tests/usd/layer/samples/arcs.usda").read_text()
SAVED = {
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace("    ", "\t"),
    "trailing spaces": CLEAN.replace("\n", " \t\n"),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(tmp_path, form):
    for name, text in [("clean", CLEAN), ("saved", SAVED[form])]:
        (tmp_path / "in.usda").write_bytes(text.encode())
        simstage("convert", tmp_path / "in.usda", "--flatten", "-o", tmp_path / f"{name}.usda")
    assert (tmp_path / "saved.usda").read_text() == (tmp_path / "clean.usda").read_text()


def test_paths_as_people_write_them(tmp_path):
    folder = tmp_path / "Mes pièces"
    (folder / "sub dir").mkdir(parents=True)
    (folder / "sub dir/Part.USDA").write_text(in_prim('def "Inside" {}'))
    (folder / "Root.USD").write_text(
        '#usda 1.0\ndef "A" (references = @.\\sub dir\\Part.USDA@</A>) {}\n'
    )
    assert "/A/Inside" in report("inspect", folder / "Root.USD")["prims"]
    simstage("convert", folder / "Root.USD", "-o", tmp_path / "OUT.USDZ")
    assert "/A/Inside" in report("inspect", tmp_path / "OUT.USDZ")["prims"]


def test_a_path_in_the_wrong_letter_case_is_explained(tmp_path):
    (tmp_path / "part.usda").write_text(in_prim(""))
    (tmp_path / "root.usda").write_text('#usda 1.0\ndef "A" (references = @Part.usda@</A>) {}\n')
    [finding] = report("inspect", tmp_path / "root.usda", status=1)["findings"]
    assert "part.usda" in finding["message"]


def test_text_is_not_rewritten_in_place_which_would_drop_its_comments(tmp_path):
    file = tmp_path / "a.usda"
    file.write_text(in_prim("# The only record of why."))
    assert rules(report("convert", file, "-o", file, status=2)) == ["file/overwrites-input"]
    assert "why" in file.read_text()


def test_lines_that_end_with_a_carriage_return_alone_are_named(tmp_path):
    (tmp_path / "old.usda").write_bytes(b'#usda 1.0\r# A comment.\rdef "A" {\r}\r')
    [finding] = report("inspect", tmp_path / "old.usda", status=1)["findings"]
    assert "carriage return" in finding["message"]


def test_a_program_in_place_of_a_scene_is_told_how_to_be_run(tmp_path):
    (tmp_path / "pilot.RHAI").write_text("fn on_tick(me) {}")
    (finding,) = report("run", tmp_path / "pilot.RHAI", status=1)["findings"]
    assert "info:sourceAsset" in finding["message"]
