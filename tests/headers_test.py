"""The public headers: they compile in C and in C++, and their types have a version."""

import hashlib
import re
import subprocess

import pytest
from harness import PROJECT

HEADERS = sorted(it.name for it in (PROJECT / "include/simstage").glob("*.h"))


@pytest.mark.parametrize(
    ("compiler", "standard", "suffix"), [("cc", "c11", "c"), ("c++", "c++11", "cpp")]
)
def test_the_public_headers_compile_alone_and_together(tmp_path, compiler, standard, suffix):
    groups = [[it] for it in HEADERS] + [HEADERS, HEADERS[::-1] * 2]
    sources = [tmp_path / f"{number}.{suffix}" for number in range(len(groups))]
    for source, group in zip(sources, groups, strict=True):
        source.write_text("".join(f"#include <simstage/{it}>\n" for it in group))
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
    done = subprocess.run(
        [compiler, *flags, "-fsyntax-only", f"-I{PROJECT}/include", *sources],
        capture_output=True,
        text=True,
    )
    assert {"check.h", "probe.h"} < set(HEADERS) and done.returncode == 0, done.stderr


def test_the_umbrella_header_has_all_the_others():
    text = (PROJECT / "include/simstage/simstage.h").read_text()
    assert re.findall(r'#include "simstage/(.*)"', text) == [
        name for name in HEADERS if name != "simstage.h"
    ]


def digest_of_types(headers):
    code = re.sub("//.*", "", "".join(headers))
    types = re.findall(r"\b(?:struct|enum|union)\b[^;{(]*\{.*?\}[^;]*;", code, re.DOTALL)
    return hashlib.sha256("".join(sorted("".join(it.split()) for it in types)).encode()).hexdigest()


def test_the_soname_changes_with_the_layout_of_a_struct():
    headers = [(PROJECT / "include/simstage" / name).read_text() for name in HEADERS]
    digest = digest_of_types(headers)[:16]
    lines = (PROJECT / "cmake/abi.txt").read_text().splitlines()
    versions = [line.split() for line in lines if not line.startswith("#")]
    assert [int(number) for number, _ in versions] == list(range(len(versions)))
    assert versions[-1][1] == digest, f"add the line '{len(versions)} {digest}' to cmake/abi.txt"

    grown = [text.replace("bool ground;", "bool ground, walls;") for text in headers]
    assert digest_of_types(grown)[:16] != digest
