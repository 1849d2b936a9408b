"""Twins: what lasts, what is saved, and what happens when the process or the disk fails."""

import http.client
import os
import random
import resource
import threading

import pytest
from harness import PROJECT, report, rules, simstage
from program_scenes import puck
from scenes import prim, write
from serving import Served, replace, save, twin, until

KILL_ROUNDS = int(os.environ.get("KILL_ROUNDS", "25"))  # bench/serve.sh runs 200.
COMMENTED = (
    '\ufeff#usda 1.0\r\n\r\n# caf\u00e9\r\ndef Sphere "A"\r\n{\r\n\tdouble radius = 1  # m\r\n}\r\n'
)


def pair(folder):
    return twin(folder, *(prim("Sphere", name, (), "double radius = 1") for name in "AB"))


def test_edits_undo_and_redo_outlast_a_restart_and_only_save_writes(tmp_path):
    folder = twin(tmp_path)
    scene = folder / "scene.usda"
    scene.write_bytes(COMMENTED.encode())
    with Served(folder) as server:
        server.refusal(409, "Undo")
        for radius in (2, 3, 4):
            server.set("/A", "radius", radius, gesture="drag")
        server.set("/A", "radius", 5)
        server.set("/A", "radius", 6)
        state = server("Undo")
        assert state["lasting"] and state["unsaved"] and state["redo"] == "Set /A.radius"
    assert scene.read_bytes() == COMMENTED.encode()
    with Served(folder / "twin.toml") as server:
        assert server.value("/A", "radius") == 5
        server("Redo")
        assert not server("Save")["unsaved"]
    assert scene.read_bytes() == COMMENTED.replace("= 1 ", "= 6 ").encode()
    with Served(folder) as server:
        for radius in (5, 4, 1):
            assert server("Undo")["unsaved"] and server.value("/A", "radius") == radius
        server("Save")
    assert scene.read_bytes() == COMMENTED.encode()


@pytest.mark.parametrize("name", ["scene.usda", "scene.usdc"])
def test_a_raw_file_changes_only_by_a_save(tmp_path, name):
    scene = tmp_path / "served" / name
    scene.parent.mkdir()
    simstage("convert", write(tmp_path, puck()), "-o", scene)
    before = scene.read_bytes()
    with Served(scene) as server:
        assert not server.set("/Puck", "radius", 2)["lasting"]
        assert server.rules() == ["twin/not-lasting"]
    assert scene.read_bytes() == before and list(scene.parent.iterdir()) == [scene]
    with Served(scene) as server:
        assert server.value("/Puck", "radius") == 0.1
        server.set("/Puck", "radius", 3)
        assert not server("Save")["unsaved"] and not server.rules()
    assert scene.read_bytes()[:8] == before[:8]
    assert report("inspect", scene)["prims"]["/Puck"]["bounds"][1] == pytest.approx([3, 3, 3])


def test_a_package_is_served_and_not_edited(tmp_path):
    simstage("convert", write(tmp_path, puck()), "-o", tmp_path / "a.usdz")
    with Served(tmp_path / "a.usdz") as server:
        assert "package" in server.refusal(
            422, "SetAttribute", path="/Puck", name="radius", value=2
        )


@pytest.mark.parametrize("running", [True, False])
def test_a_change_on_disk_is_merged_with_unsaved_edits(tmp_path, running):
    folder = pair(tmp_path)
    scene = folder / "scene.usda"
    theirs = "7".join(scene.read_text().rsplit("1", 1)) + "# theirs\n"
    with Served(folder) as server:
        server.set("/A", "radius", 2)
        if running:
            save(scene, theirs)
            until(lambda: server.value("/B", "radius") == 7)
    save(scene, theirs)
    with Served(folder) as server:
        server("Save")
    assert scene.read_text() == theirs.replace("radius = 1", "radius = 2")


@pytest.mark.parametrize(("cure", "radius"), [("Revert", 9), ("Save", 2)])
def test_a_conflict_is_never_overwritten_silently(tmp_path, cure, radius):
    folder = pair(tmp_path)
    with Served(folder) as server:
        server.set("/A", "radius", 2)
        replace(folder / "scene.usda", "radius = 1", "radius = 9")
        assert "changed on disk" in server.refusal(409, "Save")
    with Served(folder) as server:
        assert server("GetState")["conflict"] and "twin/conflict" in server.rules()
        server.refusal(409, "Save")
        state = server(cure, **({"force": True} if cure == "Save" else {}))
        assert not state["conflict"] and not state["unsaved"]
        assert "twin/conflict" not in server.rules() and server.value("/A", "radius") == radius
    assert f"radius = {radius}" in (folder / "scene.usda").read_text()


def test_a_torn_last_record_is_dropped_with_a_warning(tmp_path):
    folder = pair(tmp_path)
    journal = folder / "history/scene.usda.journal"
    with Served(folder) as server:
        server.set("/A", "radius", 2)
        whole = journal.stat().st_size
        server.set("/A", "radius", 3)
    full = journal.read_bytes()
    cuts = [
        full[:size] for size in (whole + 1, whole + 9, whole + 30, len(full) - 2, len(full) - 1)
    ]
    for torn in (*cuts, full[:whole] + bytes(80), full[:-2] + b"4\n"):
        journal.write_bytes(torn)
        with Served(folder) as server:
            assert server.value("/A", "radius") == 2 and "twin/journal-torn" in server.rules()
            server.set("/A", "radius", 5)
        assert journal.with_suffix(".journal.dropped").read_bytes() == torn[whole:]
    with Served(folder) as server:
        assert server.value("/A", "radius") == 5 and "twin/journal-torn" not in server.rules()
    journal.write_bytes(b"something else")
    assert rules(report("serve", folder, "--port", 0, status=1)) == ["twin/journal"]


def test_a_journal_that_is_taken_away_is_written_again(tmp_path):
    folder = pair(tmp_path)
    with Served(folder) as server:
        server.set("/A", "radius", 2)
        (folder / "history/scene.usda.journal").unlink()
        server.set("/B", "radius", 3)
    with Served(folder) as server:
        assert (server.value("/A", "radius"), server.value("/B", "radius")) == (2, 3)


def test_a_full_disk_refuses_the_edit_and_loses_nothing(tmp_path):
    """A limit on the size of files cuts a write short, as a full disk does."""
    folder = pair(tmp_path)
    before = (folder / "scene.usda").read_bytes()
    with Served(folder) as server:
        server.set("/A", "radius", 2)
        size = (folder / "history/scene.usda.journal").stat().st_size
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        for room in (size + 20, 20):
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, usual[1]))
            assert "journal" in server.refusal(
                507, "SetAttribute", path="/A", name="radius", value=3
            )
            server.refusal(507, "Undo")
        server.refusal(507, "Save")
        assert server.value("/A", "radius") == 2 and (folder / "scene.usda").read_bytes() == before
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
        server.set("/B", "radius", 4)
    with Served(folder) as server:
        assert (server.value("/A", "radius"), server.value("/B", "radius")) == (2, 4)
        assert "twin/journal-torn" not in server.rules()


def test_sigkill_loses_no_acknowledged_edit(tmp_path):
    """The model is a list of values and a cursor. The command in flight may or may not count."""
    folder = pair(tmp_path)
    chance = random.Random(10)
    possible = [([1], 0)]
    acknowledged = 0
    for _ in range(KILL_ROUNDS + 1):
        with Served(folder) as server:
            found = (server.value("/A", "radius"), server.value("/B", "radius"))
            state = server("GetState")
            fitting = [
                (values, at)
                for values, at in possible
                if found == (values[at],) * 2 and (at + 1 < len(values)) == bool(state["redo"])
            ]
            assert fitting and not state["conflict"], (found, state)
            values, at = fitting[0]
            killer = threading.Timer(chance.uniform(0, 0.05), server.process.kill)
            killer.start()
            while True:
                name = chance.choice(["ApplyUsdOp"] * 3 + ["Undo"] * (at > 0) + ["Save"]
                                     + ["Redo"] * (at + 1 < len(values)))  # fmt: skip
                new = acknowledged + 2 + chance.random()
                ops = [
                    {"SetAttribute": {"path": p, "name": "radius", "json": new}}
                    for p in ("/A", "/B")
                ]
                after = {
                    "ApplyUsdOp": ([*values[: at + 1], new], at + 1),
                    "Undo": (values, at - 1),
                    "Redo": (values, at + 1),
                    "Save": (values, at),
                }[name]
                possible = [(values, at), after]
                try:
                    server(name, **({"op": ops} if name == "ApplyUsdOp" else {}))
                except (OSError, http.client.HTTPException):
                    break
                values, at = after
                acknowledged += 1
            killer.join()
    print(f"{KILL_ROUNDS} kills among {acknowledged} acknowledged commands lost none")
    assert acknowledged > 0


def test_init_makes_a_twin_that_checks_clean_and_overwrites_nothing(tmp_path):
    folder = tmp_path / "new" / "rover"
    simstage("init", folder)
    assert 'name = "rover"' in (folder / "twin.toml").read_text()
    assert not report("check", folder, "--strict")["findings"]
    assert rules(report("init", folder, status=2)) == ["twin/exists"]
    for option in (("--name", 'a"b'), ("--scene", "../a.usda"), ("--scene", "a.usdc")):
        assert rules(report("init", tmp_path / "other", *option, status=2)) == ["twin/manifest"]
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('name = "a"\n[usd]\ndefault_scen = "a.usda"', 3, "did you mean 'default_scene'"),
        ('name = 7\n[usd]\ndefault_scene = "a.usda"', 1, "text"),
        ('name = "a"\n[usd]\ndefault_scene = "../a.usda"', 3, "inside"),
        ('name = "a"', 1, "default_scene"),
    ],
)
def test_a_faulty_manifest_is_refused_at_its_line(tmp_path, text, line, words):
    (tmp_path / "twin.toml").write_text(text)
    (finding,) = report("serve", tmp_path, "--port", 0, status=1)["findings"]
    assert finding["line"] == line and words in finding["message"]


def test_a_manifest_may_turn_the_journal_off(tmp_path):
    folder = pair(tmp_path)
    with (folder / "twin.toml").open("a") as manifest:
        manifest.write("[journal]\npersist = false\n[sysml]\n")
    with Served(folder) as server:
        assert not server.set("/A", "radius", 2)["lasting"]
        assert {"twin/unused-setting", "twin/not-lasting"} <= set(server.rules())
    assert not (folder / "history").exists()


@pytest.mark.parametrize(
    ("address", "words"),
    [("lab/part.usda", None), ("other/part.usda", "'lab'"), ("lab/../part.usda", "leads out")],
)
def test_every_command_knows_twin_addresses(tmp_path, address, words):
    folder = twin(tmp_path, f'def "A" (references = @twin://{address}@</Puck>) {{}}\n')
    write(folder, puck(), name="part.usda")
    result = report("inspect", folder / "scene.usda", status=int(bool(words)))
    assert (
        words in result["findings"][0]["message"] if words else result["prims"]["/A"]["triangles"]
    )


def test_the_catalog_comes_from_files_alone(tmp_path):
    def asset(path, spawnable="true", body=""):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        flag = f"uniform bool lunco:spawnable = {spawnable}"
        write(
            tmp_path,
            prim("Xform", "A", (), flag, body),
            head='defaultPrim = "A"; doc = "Words."',
            name=path,
        )

    asset("vessels/lunar_rovers/six_wheel.usda")
    asset("vessels/part.usda", "false")
    asset("vessels/broken.usda", body="= =")
    asset("with/six_wheel.usda")
    result = report("catalog", tmp_path)
    assert result["entries"] == [
        {
            "id": "six_wheel",
            "title": "Six Wheel",
            "category": "Lunar Rovers",
            "description": "Words.",
            "address": "vessels/lunar_rovers/six_wheel.usda",
        }
    ]
    assert rules(result) == ["twin/catalog"] * 2
    assert "Rovers" in simstage("catalog", PROJECT / "library").stdout
    simstage("catalog", tmp_path / "none", status=2)
