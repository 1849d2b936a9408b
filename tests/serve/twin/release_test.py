"""A twin that the first release made opens whole.

samples/first_release was served by that release. With both radii at 1, it got: a drag of A through
2 to 3; A = 99, undone; A = 4; Save; A = 5; B = 7 on disk; B = 8; and A = 6, undone.
"""

import shutil
from pathlib import Path

from serving import Served, replace

SAMPLE = Path(__file__).parent / "samples/first_release"


def radii(server):
    return [server.value(f"/World/{name}", "radius") for name in "AB"]


def test_the_twin_has_its_unsaved_edits_and_every_step_of_undo(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "lab")
    with Served(folder) as server:
        state = server("GetState")
        assert state["unsaved"] and not state["conflict"] and radii(server) == [5, 8]
        assert not any(rule.startswith("twin/") for rule in server.rules())
        assert server("Redo")["redo"] is None and radii(server) == [6, 8]
        for step in ([5, 8], [5, 7], [5, 1], [4, 1], [3, 1], [1, 1]):
            state = server("Undo")
            assert radii(server) == step
        assert state["undo"] is None
    with Served(folder) as server:
        for _ in range(6):
            server("Redo")
        server("Save")
    saved = (SAMPLE / "scene.usda").read_text()
    assert (folder / "scene.usda").read_text() == saved.replace("= 4", "= 6").replace("= 7", "= 8")


def test_the_twin_merges_what_has_changed_on_disk_since(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "lab")
    replace(folder / "scene.usda", "radius = 7", "radius = 9")
    with Served(folder) as server:
        assert [it["path"] for it in server("GetState")["conflicts"]] == ["/World/B.radius"]
        server("Revert")
        assert radii(server) == [5, 9]
