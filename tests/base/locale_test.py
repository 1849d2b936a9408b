"""A host's locale changes no byte that the library writes, and no number that it reads."""

import os
import subprocess

from harness import PROGRAM, PROJECT

# Only the numbers of this locale are defined, so localedef needs none of the system's sources.
COMMAS = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
CHARMAP = (
    "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n"
    + "".join(f"<U{i:04X}> /x{i:02x}\n" for i in range(128))
    + "END CHARMAP\n"
)


def outputs(folder, **environment):
    folder.mkdir()
    done = subprocess.run(
        [PROGRAM.parent / "locale_tool", PROJECT / "examples/showcase/showcase.usda"],
        cwd=folder,
        env={**os.environ, "LC_ALL": "", "LANG": "C", **environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    mark, _, findings = done.stdout.partition("\n")
    files = {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}
    return mark, findings, files


def test_decimal_commas_change_nothing(tmp_path):
    (tmp_path / "source").write_text(COMMAS)
    (tmp_path / "charmap").write_text(CHARMAP)
    subprocess.run(
        ["localedef", "--quiet", "-c", "-i", "./source", "-f", "./charmap", "./commas"],
        cwd=tmp_path,
    )
    point, *plain = outputs(tmp_path / "a", LC_NUMERIC="C")
    comma, *local = outputs(tmp_path / "b", LC_NUMERIC="commas", LOCPATH=str(tmp_path))
    assert (point, comma) == (".", ",") and len(plain[1]) > 6
    assert local == plain
