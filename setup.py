"""Builds the C library with `make`, and a module over it that carries the libraries it needs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

TREE = Path("build-package/tree/simstage")
VERSION = re.findall(r"project\(simstage VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]


# From 3.11 on, the stable interface has all that the module needs, so one wheel serves them all.
IS_STABLE = sys.version_info >= (3, 11)
BUILD = Path("build-package/wheel")


class BuildWithLibrary(build_ext):
    def build_extensions(self) -> None:
        # A conda Python links with a path to its own libraries, which a wheel must not keep.
        self.compiler.linker_so = [it for it in self.compiler.linker_so if "-rpath" not in it]
        super().build_extensions()

    def run(self) -> None:
        # pip's own variables would lead the environment's Python to pip's packages.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        subprocess.run(["make", "tree"], check=True, env=environment)
        super().run()
        package = Path(self.build_lib, "simstage")
        (package / "lib").mkdir()
        for library in (TREE / "lib").glob("*.so*"):
            if library.name != "libsimstage.so":
                shutil.copy(library, package / "lib")
        for folder in ("share/simstage/library", "share/doc/simstage/licences"):
            shutil.copytree(TREE / folder, package / folder)


native = Extension(
    "simstage._native",
    sorted(map(str, Path("python/native").glob("*.c"))),
    include_dirs=["include"],
    libraries=["simstage"],
    library_dirs=[str(TREE / "lib")],
    define_macros=[("Py_LIMITED_API", "0x030b0000")] if IS_STABLE else [],
    py_limited_api=IS_STABLE,
    extra_compile_args=["-fvisibility=hidden", "-g0"],
    extra_link_args=["-Wl,-rpath,$ORIGIN/lib"],
)

# setuptools packs whatever an earlier build has left.
shutil.rmtree(BUILD, ignore_errors=True)
setup(
    version=VERSION,
    ext_modules=[native],
    cmdclass={"build_ext": BuildWithLibrary},
    options={
        "build": {"build_base": str(BUILD)},
        "bdist_wheel": {"py_limited_api": "cp311"} if IS_STABLE else {},
    },
)
