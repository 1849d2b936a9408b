"""Usage: bundle.py BUILD ENVIRONMENT TREE

Copies into an installed tree the libraries of a conda environment that it needs, with their
licences. Those libraries look for each other in their own folder, so the tree can then be moved.
"""

import json
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def needed_libraries(build: Path, environment: Path) -> dict[str, Path]:
    """By the name that each loads under. CMake also knows those that are loaded on first use."""
    found = re.findall(r"^\w+_LIBRARY:FILEPATH=(.*)$", (build / "CMakeCache.txt").read_text(), re.M)
    libraries = {}
    for root in (Path(it).resolve() for it in found):
        if root.is_relative_to(environment):
            name = re.search(r"SONAME\s+(\S+)", output_of("objdump", "-p", root))
            libraries[name[1] if name else root.name] = root
            for needed, path in re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", root)):
                libraries[needed] = Path(path).resolve()
    return {name: path for name, path in libraries.items() if path.is_relative_to(environment)}


def weaken_unique_symbols(library: bytearray) -> None:
    """The loader shares a "unique" symbol across the whole process, even between two libstdc++,
    whose tables of locales would then overwrite each other. It shares no weak symbol so."""
    dynamic_symbols, symbol_size, unique, weak = 11, 24, 10, 2
    start, header_size, count = struct.unpack_from("<40xQ10xHH", library)
    for header in range(start, start + count * header_size, header_size):
        kind, offset, size = struct.unpack_from("<4xI16xQQ", library, header)
        if kind == dynamic_symbols:
            for info in range(offset + 4, offset + size, symbol_size):
                if library[info] >> 4 == unique:
                    library[info] = weak << 4 | library[info] & 15


def make_private(files: list[Path]) -> None:
    """Renames each library that another of the files links, from libNAME to sstNAME.

    A process loads only one library of each name, and the host may have loaded an older one first:
    NumPy loads the system's libstdc++, and OpenUSD its own TBB. The new name has the same length,
    so it can replace the old one in place. The unwinder, libgcc_s, must stay one for the process.
    """
    linked = set(re.findall(r"NEEDED\s+(\S+)", output_of("objdump", "-p", *files)))
    names = [it.name for it in files if it.name in linked and not it.name.startswith("libgcc_s")]
    pattern = re.compile(rf"\0lib(?=({'|'.join(re.escape(it[3:]) for it in names)})\0)".encode())
    for file in files:
        binary = bytearray(pattern.sub(b"\0sst", file.read_bytes()))
        weaken_unique_symbols(binary)
        file.write_bytes(binary)
        if file.name in names:
            file.rename(file.with_name(f"sst{file.name[3:]}"))


def copy_licences(environment: Path, libraries: set[Path], folder: Path) -> None:
    lines = []
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if libraries & {environment / it for it in package["files"]}:
            lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
            texts = Path(package["extracted_package_dir"], "info/licenses")
            if texts.is_dir():
                shutil.copytree(texts, folder / package["name"])
            elif not texts.parent.is_dir():
                sys.exit(f"The package cache no longer has {package['name']}: remove .env/build.")
    (folder / "INDEX.txt").write_text("".join(lines))


def main(build: Path, environment: Path, tree: Path) -> None:
    libraries = needed_libraries(build, environment)
    if not libraries:
        sys.exit("A package bundles conda-forge's libraries: install micromamba, mamba or conda.")
    for name, path in libraries.items():
        shutil.copyfile(path, tree / "lib" / name)
    make_private(
        [tree / "bin/simstage", *(it for it in tree.glob("lib/*.so*") if not it.is_symlink())]
    )

    licences = tree / "share/doc/simstage/licences"
    licences.mkdir(parents=True)
    copy_licences(environment, set(libraries.values()), licences)
    # The workbench, which is inside the program, has three.js in it.
    for text in Path(__file__).parents[1].glob("web/node_modules/three/LICENSE"):
        shutil.copy(text, licences / "three.js")


if __name__ == "__main__":
    main(*(Path(it).resolve() for it in sys.argv[1:]))
