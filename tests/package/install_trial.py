"""The archive, the installed library and the Python package, as their users meet them.

These build the project several times over, so only `make test-package` runs them.
"""

import os
import re
import shutil
import subprocess
import sys
import urllib.request

import pytest
from harness import PROJECT

FUNCTION = r"^(?!static |typedef )\w.*?\b(sst_\w+)\("
ENVIRONMENT = PROJECT / ".env/build"
CONSUMER = """cmake_minimum_required(VERSION 3.22)
project(consumer C)
%s
add_executable(consumer simulate.c)
target_link_libraries(consumer PRIVATE simstage::simstage)
"""


def run(*command, cwd=None, **variables):
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=os.environ | variables
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an archive")
    [archive] = (PROJECT / "build-package").glob("*.tar.gz")
    run("tar", "-xf", archive, cwd=folder)
    return folder / "simstage"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as a commit, so that what is being tried need not be one yet."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=PROJECT).split("\0")[:-1]:
        if (PROJECT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, folder / name)
    run("git", "init", "-qb", "main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "Try", cwd=folder)
    return f"file://{folder}"


def test_the_archive_uses_nothing_of_the_checkout(tree, tmp_path):
    def simstage(*arguments):
        printed = run(
            tree / "bin/simstage",
            *arguments,
            cwd=tmp_path,
            LD_DEBUG="files",
            LD_DEBUG_OUTPUT="loaded",
        )
        assert str(PROJECT) not in printed
        return printed

    examples = tree / "share/simstage/examples"
    for scene in examples.rglob("*.usda"):
        simstage("check", scene)
        simstage("run", scene, "--seconds=0.5", "-o", "motion.usda")
    simstage("render", examples / "demo.usda", "--size=64x48", "-o", "picture.png")
    simstage("convert", examples / "demo.usda", "-o", "model.xml")
    (tmp_path / "mesh.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    simstage("convert", "mesh.obj", "-o", "mesh.usda")
    assert "Qhull 2020.2" in simstage("--version")
    loaded = {
        it
        for log in tmp_path.glob("loaded.*")
        for it in re.findall("calling init: (.*)", log.read_text())
    }
    assert all(any(name in it for it in loaded) for name in ("assimp", "embree", "mujoco"))
    assert {it for it in loaded if not it.startswith((str(tree), "/lib", "/usr/lib"))} == set()


def test_the_archive_serves_the_workbench(tree, tmp_path):
    scene = shutil.copy(tree / "share/simstage/examples/demo.usda", tmp_path)
    command = [tree / "bin/simstage", "serve", scene, "--port=0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            address = next(
                found[0]
                for line in server.stdout
                if (found := re.search(r"http://127\.0\.0\.1:\d+", line))
            )
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<script" in opener.open(address, timeout=10).read()
        finally:
            server.terminate()


def test_it_has_licences_a_man_page_and_completions(tree):
    index = (tree / "share/doc/simstage/licences/INDEX.txt").read_text()
    assert "qhull 2020.2" in index and list(tree.glob("share/doc/simstage/licences/qhull/*"))
    assert "\\-\\-sweep" in (tree / "share/man/man1/simstage.1").read_text()
    complete = 'source "$1"; COMP_WORDS=(simstage run --sec); COMP_CWORD=2; '
    complete += '_simstage "$2"; echo $COMPREPLY'
    assert (
        run(
            "bash",
            "-c",
            complete,
            "-",
            tree / "share/bash-completion/completions/simstage",
            tree / "bin/simstage",
        )
        == "--seconds\n"
    )


def test_the_shared_library_exports_the_public_functions_alone(tree):
    symbols = run(
        "nm", "-D", "--defined-only", "--format=just-symbols", tree / "lib/libsimstage.so"
    ).split()
    headers = "".join(
        re.sub("//.*", "", it.read_text()) for it in tree.glob("include/simstage/*.h")
    )
    declared = {f"{it}@@SIMSTAGE_0" for it in re.findall(FUNCTION, headers, re.M)}
    assert set(symbols) - {"SIMSTAGE_0"} == declared

    version = (PROJECT / "cmake/abi.txt").read_text().splitlines()[-1].split()[0]
    assert f"[libsimstage.so.{version}]" in run("readelf", "-d", tree / "lib/libsimstage.so")


def consumer_output(folder, finding, *options):
    folder.mkdir(exist_ok=True)
    (folder / "CMakeLists.txt").write_text(CONSUMER % finding)
    shutil.copy(PROJECT / "examples/simulate.c", folder)
    run("cmake", "-GNinja", "-Bbuild", *options, cwd=folder)
    run("cmake", "--build", "build", "--target", "consumer", cwd=folder)
    return run(folder / "build/consumer", PROJECT / "examples/demo.usda")


def test_cmake_and_pkg_config_find_the_installed_library(tree, tmp_path):
    found = consumer_output(
        tmp_path, "find_package(simstage 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={tree}"
    )
    assert "/World/Crank" in found
    (tmp_path / "plain").symlink_to(tree)
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "simstage",
        PKG_CONFIG_PATH=f"{tmp_path}/plain/lib/pkgconfig",
    )
    run("cc", "simulate.c", *flags.split(), "-o", "by_hand", cwd=tmp_path)
    assert run(tmp_path / "by_hand", PROJECT / "examples/demo.usda") == found

    [code] = re.findall("```c\n(.*?)```", (PROJECT / "docs/installing.md").read_text(), re.S)
    (tmp_path / "spheres.c").write_text(code)
    run("cc", "-Wall", "-Werror", "spheres.c", *flags.split(), "-o", "spheres", cwd=tmp_path)
    assert "/World/Ball 0." in run(tmp_path / "spheres", PROJECT / "examples/demo.usda")


def test_fetch_content_builds_it(repository, tmp_path):
    finding = f"""include(FetchContent)
FetchContent_Declare(simstage GIT_REPOSITORY {repository} GIT_TAG main)
FetchContent_MakeAvailable(simstage)"""
    options = [f"-DCMAKE_PREFIX_PATH={ENVIRONMENT}", "-DCMAKE_BUILD_TYPE=Debug"]
    assert "/World/Crank" in consumer_output(tmp_path, finding, *options)


def test_pip_installs_a_module_that_passes_its_tests(repository, tmp_path):
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--no-deps",
        "--no-index",
    ]
    run(*pip, "--target", tmp_path, f"git+{repository}", CMAKE_OPTIONS="-DCMAKE_BUILD_TYPE=Debug")
    cases = PROJECT / "tests/package/module_cases.py"
    assert " passed" in run(sys.executable, "-m", "pytest", "-q", cases, PYTHONPATH=str(tmp_path))
