"""Builds the C library with `make`, and a module over it that carries the libraries it needs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

TREE = Path("build-package/tree/simstage")
VERSION = re.findall(r"project\(simstage VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]


class BuildWithLibrary(build_ext):
    def run(self) -> None:
        # pip's own variables would lead the environment's Python to pip's packages.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        subprocess.run(["make", "tree"], check=True, env=environment)
        super().run()
        package = Path(self.build_lib, "simstage")
        (package / "lib").mkdir(exist_ok=True)
        for library in (TREE / "lib").glob("*.so*"):
            if library.name != "libsimstage.so":
                shutil.copy(library, package / "lib")
        for folder in ("share/simstage/library", "share/doc/simstage/licences"):
            shutil.copytree(TREE / folder, package / folder, dirs_exist_ok=True)


native = Extension(
    "simstage._native",
    ["python/native.c", "python/session.c"],
    include_dirs=["include"],
    libraries=["simstage"],
    library_dirs=[str(TREE / "lib")],
    extra_link_args=["-Wl,-rpath,$ORIGIN/lib"],
)
setup(version=VERSION, ext_modules=[native], cmdclass={"build_ext": BuildWithLibrary})
