"""The shape of the source tree, as docs/architecture.md gives it."""

import re
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

from harness import PROGRAM, PROJECT

SRC = PROJECT / "src"
SOURCES = sorted(path.relative_to(SRC) for path in SRC.rglob("*.[ch]"))
PUBLIC_HEADERS = sorted((PROJECT / "include/simstage").glob("*.h"))
ARCHITECTURE = (PROJECT / "docs/architecture.md").read_text()

# Each folder's row in the table. Folders in one row do not know of each other.
ROWS = [line.split("|")[1] for line in ARCHITECTURE.splitlines() if line.startswith("| `src/")]
RANKS = {
    folder: rank for rank, row in enumerate(ROWS) for folder in re.findall(r"`src/(.*?)`", row)
}


def folder_of(source):
    """The folder of the table that holds a file. The rules of all of sim/ go with its first."""
    if source.parent == Path("sim"):
        return "sim/scene"
    [folder] = [str(parent) for parent in source.parents if str(parent) in RANKS]
    return folder


@cache
def code_of(source):
    """Without comments, strings and characters."""
    return re.sub(r"""//.*|"(\\.|[^"\\])*"|'(\\.|[^'\\])'""", " ", (SRC / source).read_text())


def includes(source):
    return re.findall(r'^#include ["<](.*)[">]', (SRC / source).read_text(), re.MULTILINE)


@cache
def symbols():
    """The file that defines each symbol, and the symbols that each file takes from others."""
    objects = {
        str(built): source
        for source in SOURCES
        for target in ("simstage", "simstage_cli")
        if (built := PROGRAM.parent / f"CMakeFiles/{target}.dir/src/{source}.o").exists()
    }
    assert len(objects) > 400
    listing = subprocess.run(["nm", "-APg", *objects], capture_output=True, text=True, check=True)
    homes, taken = {}, defaultdict(set)
    for built, name, kind in re.findall(r"^(.*\.o): (\S+) (\w)", listing.stdout, re.MULTILINE):
        if kind == "U":
            taken[objects[built]].add(name)
        else:
            homes[name] = objects[built]
    return homes, taken


def dependencies():
    """Each use of one file by another, through an include or a symbol."""
    for source in SOURCES:
        for header in includes(source):
            if (SRC / header).is_file():
                yield source, Path(header), header
    homes, taken = symbols()
    for source, names in taken.items():
        for name in names & homes.keys():
            yield source, homes[name], name


def test_the_table_names_the_folders_that_there_are():
    assert {folder_of(source) for source in SOURCES} == RANKS.keys()


def test_includes_and_symbols_point_up_the_table():
    wrong = [
        f"{user} takes {what} from {used}"
        for user, used, what in dependencies()
        if folder_of(user) != folder_of(used)
        and RANKS[folder_of(used)] >= RANKS[folder_of(user)]
        # The checker's catalog lists the constants that name every folder's findings.
        and (str(user), used.name) != ("tools/check/catalog.c", "rules.c")
    ]
    assert not wrong


def test_the_languages_and_compat_use_base_alone():
    for user, used, what in dependencies():
        if user.parts[0] in ("lang", "compat"):
            assert folder_of(used) in ("base", folder_of(user)), (user, what)


def test_the_cli_uses_base_and_the_public_headers_alone():
    public = set(re.findall(r"\bsst_\w+", "".join(it.read_text() for it in PUBLIC_HEADERS)))
    for user, used, what in dependencies():
        if folder_of(user) == "cli" and folder_of(used) not in ("cli", "base"):
            assert what in public, (user, what)


def test_mujoco_is_reached_only_through_its_loader():
    users = [it for it in SOURCES if any(name.startswith("mujoco/") for name in includes(it))]
    assert set(map(str, users)) == {"physics/mjcf/library.h", "tools/version/version.c"}
    assert not [
        name for names in symbols()[1].values() for name in names if re.match("mj.?_", name)
    ]


def test_public_headers_include_no_private_one():
    for header in PUBLIC_HEADERS:
        for name in re.findall(r'#include "(.*)"', header.read_text()):
            assert name.startswith("simstage/"), header


def test_no_cast_makes_a_description_writable():
    header = (PROJECT / "include/simstage/physics.h").read_text()
    types = "|".join([*re.findall(r"^\} (sst_\w+);", header, re.MULTILINE), "sst_physics"])
    assert "sst_joint" in types
    assert [it for it in SOURCES if re.search(rf"\(({types}) \*\)", code_of(it))] == []


def test_only_compat_and_the_cli_know_the_flag_for_lunco():
    knowing = {folder_of(it) for it in SOURCES if re.search(r"(\.|->)lunco\b", code_of(it))}
    assert knowing == {"compat", "cli"}


def test_each_type_name_has_one_meaning():
    homes = defaultdict(set)
    for source in [*SOURCES, *PUBLIC_HEADERS]:
        code = code_of(source)
        names = re.findall(r"^\} (\w+);|^struct (\w+) \{", code, re.MULTILINE)
        names += re.findall(r"^typedef (?!struct \w+ \w+;).*?(\w+);()", code, re.MULTILINE)
        for name in map("".join, names):
            homes[name].add(str(source))
    assert len(homes) > 500
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_the_library_reads_and_writes_no_number_by_the_hosts_locale():
    by_locale = r"\b(strtod|strtof|atof|sscanf)\(|\bv?[fs]?n?printf\([^;]*%[-+\d.*]*[efg]"
    for source in SOURCES:
        if folder_of(source) != "cli" and source.name != "number.c":
            assert not re.search(by_locale, (SRC / source).read_text()), source
