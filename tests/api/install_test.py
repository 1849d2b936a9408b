"""`cmake --install` of the ordinary build."""

import subprocess

from harness import PROGRAM


def test_an_installed_program_finds_the_libraries_that_it_was_built_with(tmp_path):
    install = ["cmake", "--install", PROGRAM.parent, "--prefix", tmp_path]
    subprocess.run(install, check=True, capture_output=True)
    done = subprocess.run([tmp_path / "bin/simstage", "--version"], capture_output=True, text=True)
    assert "Qhull" in done.stdout, done.stderr
    assert "not found" not in subprocess.getoutput(f"ldd '{tmp_path}'/lib*/libsimstage.so")
