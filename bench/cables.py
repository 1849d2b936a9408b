"""The figures of docs/cables.md. Exits with 1 if any trial fails."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = sys.argv[1]
failures = []


def simstage(*arguments):
    done = subprocess.run([PROGRAM, *map(str, arguments), "--json"], capture_output=True, text=True)
    if done.returncode:
        failures.append(" ".join(map(str, arguments)))
    return json.loads(done.stdout)


def generate(folder, preset, *options):
    simstage("generate", "cable", "--preset", preset, "-o", folder, "--force", *options)
    return folder / f"filaire_{preset}.usdc"


def probe(kind, file):
    return simstage("probe", kind, file)["measurements"]


def timed(command):
    """The least processor and wall seconds of three runs."""
    runs = []
    for _ in range(3):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs.append((sum(after[:2]) - sum(before[:2]), time.monotonic() - start))
    return [min(it) for it in zip(*runs, strict=True)]


def race(folder):
    ours = timed(
        [
            PROGRAM,
            *["generate", "cable", "--preset", "usb_c", "--count", "100", "--force", "-o"],
            folder,
        ]
    )
    theirs = timed(["usdcat", folder / "filaire_usb_c.usdc", "-o", folder.parent / "copy.usdc"])
    print("== A pack of 100 usb_c cables, beside usdcat rewriting its one usdc file")
    for clock, a, b in zip(("processor", "wall"), ours, theirs, strict=True):
        print(f"{clock}: simstage {a:.2f} s, usdcat {b:.2f} s; {b / a:.1f} times as fast")


def worst_error(measurements):
    errors = [(it["measured"] or 0) / it["theory"] - 1 for it in measurements]
    return f"{100 * max(errors, key=abs):+.2f} %"


def worst(measurements, name):
    return max(1e3 * (it["measured"] or 0) for it in measurements if it["name"] == name)


def try_presets(folder, presets):
    print("== Two cables of each preset")
    print("| Preset | Sag | Final speed, mm/s | Penetration, mm |\n|---|---|---|---|")
    for preset in presets:
        file = generate(folder, preset, "--count", 2)
        drop = probe("drop", file)
        print(
            f"| `{preset}` | {worst_error(probe('sag', file))} | {worst(drop, 'final speed'):.2f} "
            f"| {worst(drop, 'penetration'):.3f} |",
            flush=True,
        )
    for length in (0.25, 0.35, 1):
        file = generate(folder, "coiled_handset", "--count", 2, "--length", length)
        print(f"a coil of {length} m stretches by theory {worst_error(probe('coil', file))}")


def try_connectors(folder, connectors):
    print("== How far each plug goes in, in % of its depth: the panel, then the inline receptacle")
    print("| Connector | Keying | 0° | 90° | 180° |\n|---|---|---|---|---|")
    for name, it in connectors.items():
        mate = f"{name}_inline" if it["inline"] else "cut"
        ends = ("--end-a", f"{name}_plug", "--end-b", mate)
        file = generate(folder, "usb_c", "--count", 1, "--length", 0.1, *ends)
        shares = [f"{it['measured'] or 0:.0f}" for it in probe("insert", file)]
        cells = " | ".join(", ".join(shares[i::3]) for i in range(3))
        print(f"| `{name}` | {it['keying']} | {cells} |", flush=True)
        for step in probe("lock", file) if name == "bnc" else ():
            print(f"{step['name']}: {step['measured']:.1f} %")


with tempfile.TemporaryDirectory() as scratch:
    pack = Path(scratch) / "pack"
    catalog = simstage("generate", "cable", "--list")
    race(pack)
    try_connectors(pack, catalog["connectors"])
    try_presets(pack, catalog["presets"])
sys.exit("failed: " + "; ".join(failures) if failures else 0)
