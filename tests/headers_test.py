"""The public headers compile alone and together, in C and in C++."""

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
