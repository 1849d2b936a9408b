"""The shape of the source tree, as docs/architecture.md gives it."""

import re

from harness import PROJECT

SOURCES = sorted((PROJECT / "src").glob("*/*.[ch]"))
ARCHITECTURE = (PROJECT / "docs/architecture.md").read_text()


def ranks():
    """Each folder's row in the table; folders in one row do not know of each other."""
    rows = [re.findall(r"`src/(\w+)`", line.split("|")[1]) for line in table_lines()]
    return {folder: rank for rank, row in enumerate(rows) for folder in row}


def table_lines():
    return [line for line in ARCHITECTURE.splitlines() if line.startswith("| `src/")]


def includes(source):
    return re.findall(r'^#include ["<]([\w-]+)/', source.read_text(), re.MULTILINE)


def test_dependencies_point_up_the_table():
    rank = ranks()
    assert {source.parent.name for source in SOURCES} <= rank.keys()
    wrong = [
        f"{source.parent.name}/{source.name} includes {folder}/"
        for source in SOURCES
        for folder in includes(source)
        if folder != source.parent.name and rank.get(folder, -1) >= rank[source.parent.name]
    ]
    assert not wrong


def test_the_languages_use_base_alone():
    for source in SOURCES:
        if source.parent.name in ("rhai", "modelica"):
            assert ranks().keys() & includes(source) <= {"base", source.parent.name}, source


def test_only_the_engine_includes_mujoco():
    assert {source.parent.name for source in SOURCES if "mujoco" in includes(source)} == {"engine"}


def test_public_headers_include_no_private_one():
    for header in (PROJECT / "include/simstage").glob("*.h"):
        assert set(includes(header)) <= {"simstage"}, header


def test_the_library_reads_and_writes_no_number_by_the_hosts_locale():
    by_locale = r"\b(strtod|strtof|atof|sscanf)\(|\bv?[fs]?n?printf\([^;]*%[-+\d.*]*[efg]"
    for source in SOURCES:
        if source.parent.name not in ("cli", "mpi") and source.name != "number.c":
            assert not re.search(by_locale, source.read_text()), source
