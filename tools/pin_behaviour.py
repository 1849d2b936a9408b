#!/usr/bin/env python3
"""Hash what a simstage program does, to show that a change to the code has changed no behaviour.

    tools/pin_behaviour.py OLD/build/simstage before
    tools/pin_behaviour.py build/simstage after --against before

Each job is one command on one file of the examples, the library, the tests or ../shared. Its hash
covers the exit status, all that it prints and every file that it writes. What it printed is kept
beside hashes.tsv, to be compared with diff. Hashes hold for one machine and one set of libraries.
"""

import argparse
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

SCENE_SUFFIXES = {".usd", ".usda", ".usdc", ".usdz"}
PROGRAM_SUFFIXES = {".mo", ".rhai", ".btxml"}

# The commands, by the kind of job. {} stands for the file.
READING = {
    "check": "check {} --json",
    "profiles": "check {} --profile lunco --profile isaac --profile drawcall"
    " --profile simready-prop --profile simready-robot",
    "inspect": "inspect {} --json",
    "text": "convert {} -o out.usda",
    "binary": "convert {} -o out.usdc",
    "flatten": "convert {} --flatten --keep-going -o out.usda",
}
PHYSICS = {
    "describe": "inspect {} --physics --json",
    "describe-text": "inspect {} --physics",
    "export": "convert {} --physics -o out.usda",
    "mjcf": "convert {} -o out.xml",
    "run": "run {} --seconds 0.3 --json -o out.csv",
    "run-lunco": "run {} --seconds 0.3 --profile lunco --ground",
}
THOROUGH = {
    "tree": "inspect {}",
    "fix": "check {} --diff",
    "package": "convert {} -o out.usdz",
    "layout": "convert {} --layout isaac-robot -o laid/out.usda",
    "record": "run {} --seconds 2 --trust --json -o out.usda -o out.svg",
    "probe": "probe settle {} --seconds 0.5 --json",
    "render": "render {} --size 48x36 --show colliders,joints,mass --depth d.npy -o out.png",
}

# What differs from one run to the next: the time that a test or a run took by the wall clock.
UNSTEADY = re.compile(rb'"seconds": [-+.e\d]+(?=, "output")| in [\d.]+ s(?=, with steps)')


@dataclass
class Job:
    name: str
    arguments: list[str]


def files_under(folders: list[Path], suffixes: set[str]) -> list[Path]:
    found = [file for folder in folders for file in folder.rglob("*")]
    return sorted(file for file in found if file.suffix in suffixes and file.is_file())


def list_jobs(project: Path) -> Iterator[Job]:
    shared = project.parent / "shared"
    if not shared.is_dir():
        print(f"{shared} is missing, so its cases and its corpus are left out", file=sys.stderr)

    def jobs_of(file: Path, commands: dict[str, str]) -> Iterator[Job]:
        for kind, command in commands.items():
            arguments = [str(file) if word == "{}" else word for word in shlex.split(command)]
            yield Job(f"{kind} {os.path.relpath(file, project)}", arguments)

    small = [project / "examples", project / "library", shared / "cases", shared / "inputs"]
    for file in files_under(small, SCENE_SUFFIXES):
        yield from jobs_of(file, READING | PHYSICS | THOROUGH)
        own_command = re.search(r"^# run: (.*)$", file.read_text(errors="replace"), re.MULTILINE)
        if own_command:
            yield from jobs_of(file, {"case": own_command[1]})

    corpus = shared / "corpus"
    physical = [project / "tests", corpus / "lunco", corpus / "robots"]
    for file in files_under(physical, SCENE_SUFFIXES):
        yield from jobs_of(file, READING | PHYSICS)
    for file in files_under([corpus / "usd-wg"], SCENE_SUFFIXES):
        yield from jobs_of(file, READING | {"render": THOROUGH["render"]})
    for file in files_under([corpus / "openusd", corpus / "aousd"], SCENE_SUFFIXES):
        yield from jobs_of(file, READING)

    for file in files_under([*small, project / "tests"], PROGRAM_SUFFIXES):
        yield from jobs_of(file, {"check": READING["check"]})
        if file.suffix == ".mo":
            yield from jobs_of(file, {"model": "run {} --seconds 2 --json -o out.csv"})

    showcase = project / "examples/showcase/showcase.usda"
    yield from jobs_of(showcase, {"drive": "run {} --seconds 30 --json -o out.csv"})
    yield from jobs_of(project / "examples/hover", {"test": "test {} --json"})
    yield from jobs_of(project / "library", {"catalog": "catalog {} --json"})
    yield Job("rules", ["check", "--rules"])
    yield Job("manual", ["--man"])
    for preset in ("power_c13", "dc_barrel", "usb_c", "ethernet", "ribbon_idc", "db25"):
        command = f"generate cable --preset {preset} --count 3 --preview -o pack"
        yield Job(f"generate {preset}", command.split())


@contextmanager
def installed(program: Path, project: Path) -> Iterator[Path]:
    """A copy of the program whose built-in library is the project's. Outputs name that library."""
    prefix = project / "build/pin"
    library = prefix / "share/simstage/library"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        library.symlink_to(project / "library")
    with tempfile.TemporaryDirectory(dir=prefix) as folder:
        yield Path(shutil.copy(program, folder))


def observe(program: Path, job: Job) -> bytes:
    """All that one job does, as text. A file that it writes is given by its hash."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [program, *job.arguments], cwd=folder, capture_output=True, timeout=600
        )

        def steady(text: bytes) -> bytes:
            return UNSTEADY.sub(b"CLOCK", text.replace(os.fsencode(folder), b"SCRATCH"))

        seen = b"status %d\n%s\n%s\n" % (done.returncode, steady(done.stdout), steady(done.stderr))
        for file in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
            digest = hashlib.sha256(steady(file.read_bytes())).hexdigest()
            seen += f"{file.relative_to(folder)} {digest}\n".encode()
    return seen


def transcript(folder: Path, name: str) -> Path:
    return folder / (re.sub(r"[^\w.-]+", "_", name) + ".txt")


def pin(program: Path, jobs: list[Job], output: Path, workers: int) -> dict[str, str]:
    hashes = {}
    with ThreadPoolExecutor(workers) as pool:
        for job, seen in zip(jobs, pool.map(partial(observe, program), jobs), strict=True):
            transcript(output, job.name).write_bytes(seen)
            hashes[job.name] = hashlib.sha256(seen).hexdigest()
            if sys.stderr.isatty():
                print(f"{len(hashes)} of {len(jobs)}", end="\r", file=sys.stderr)
    return hashes


def read_hashes(folder: Path) -> dict[str, str]:
    rows = [line.split("\t") for line in (folder / "hashes.tsv").read_text().splitlines()]
    return {name: digest for digest, name in rows}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="a build of simstage")
    parser.add_argument("output", type=Path, help="the folder for the hashes")
    parser.add_argument("--against", type=Path, help="such a folder, to compare with")
    parser.add_argument("--only", default="", help="a regular expression for the names of jobs")
    parser.add_argument("--inputs", type=Path, default=Path(__file__).parents[1], help="a checkout")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    project = options.inputs.resolve()
    jobs = [job for job in list_jobs(project) if re.search(options.only, job.name)]
    if not jobs:
        parser.error(f"no job's name matches {options.only}")
    options.output.mkdir(parents=True, exist_ok=True)

    with installed(options.program, project) as program:
        hashes = pin(program, jobs, options.output, options.jobs)
    rows = [f"{digest}\t{name}\n" for name, digest in hashes.items()]
    (options.output / "hashes.tsv").write_text("".join(rows))

    if not options.against:
        print(f"{len(hashes)} jobs pinned")
        return 0
    earlier = read_hashes(options.against)
    changed = [name for name, digest in hashes.items() if earlier.get(name) != digest]
    for name in changed:
        print(f"diff {transcript(options.against, name)} {transcript(options.output, name)}")
    print(f"{len(changed)} of {len(hashes)} jobs differ")
    return 1 if changed else 0


if __name__ == "__main__":
    sys.exit(main())
