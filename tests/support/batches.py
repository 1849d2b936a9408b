"""What the tests of batches share: a scene, a table, and ways to look at a batch's folder."""

import csv
import json
import subprocess
import time

from harness import PROGRAM, simstage

SCENE = """#usda 1.0
(defaultPrim = "World"; upAxis = "Z"; metersPerUnit = 1)
def Xform "World" (variantSets = "planet"; variants = { string planet = "Earth" }) {
    def Sphere "Ball" (
        apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]
    ) {
    }
    def PhysicsPrismaticJoint "Rail" (apiSchemas = ["PhysicsDriveAPI:linear"]) {
        rel physics:body1 = </World/Ball>
        uniform token physics:axis = "Z"
    }
    variantSet "planet" = {
        "Earth" {
        }
        "Moon" {
            def PhysicsScene "Scene" {
                float physics:gravityMagnitude = 1.62
            }
        }
    }
}
"""
TABLE = """name,/World/Ball.physics:mass,/World/Rail.force,/World:planet,seconds,\
/World/Ball.physics:velocity
Äiti,2.5,10,Moon,0.5,0 0 1.5
-1+2,4,-1.25,,0.25,
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def program(source, *attributes):
    """A scene whose one program, /Program, is in the file `source`."""
    lines = "\n".join([f"uniform asset info:sourceAsset = @{source}@", *attributes])
    return f'#usda 1.0\ndef Scope "Program" (apiSchemas = ["LunCoProgramAPI"]) {{\n{lines}\n}}\n'


def rows(file):
    with file.open(newline="") as text:
        return list(csv.DictReader(text))


def column(here, name, output="out"):
    return [row[name] for row in rows(here / output / "results.csv")]


def contents(folder):
    return {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def batch(here, command, status=0):
    """Run `simstage batch`, into out/ unless the words of `command` name another folder."""
    own, dashes, options = command.partition(" -- ")
    words = [*own.split(), *([] if " -o " in own else ["-o", "out"]), "--json"]
    done = simstage("batch", *words, *dashes.split(), *options.split(), status=status, cwd=here)
    return json.loads(done.stdout)


def sweep(here, table, output="out", status=0):
    write(here, {"table.csv": table})
    return batch(here, f"run ball.usda --sweep table.csv -o {output}", status)


def redone(here, command, status=0):
    """Run a batch again, and return the numbers of the jobs that it ran."""

    def stamps():
        files = sorted((here / "out/jobs").glob("*/fingerprint.json"))
        return [(it.stat().st_ino, it.stat().st_mtime_ns) for it in files]

    before = stamps()
    batch(here, command, status)
    return [job for job, stamp in enumerate(stamps()) if stamp not in before]


def start(here, command, **options):
    return subprocess.Popen([PROGRAM, "batch", *command.split()], cwd=here, **options)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value
