"""Sweep tables, as people type and save them."""

import csv
import io
import random

import pytest
from batches import SCENE, TABLE, batch, column, contents, program, rows, sweep, write
from harness import rules, simstage


@pytest.fixture
def here(tmp_path):
    write(tmp_path, {"ball.usda": SCENE})
    return tmp_path


def test_each_row_moves_as_newton_says(here):
    assert sweep(here, TABLE)["jobs"] == 2
    first, second = rows(here / "out/results.csv")
    height = "/World/Ball.position_z"
    assert float(first[height]) == pytest.approx(
        1.5 * 0.5 + (10 / 2.5 - 1.62) * 0.5**2 / 2, abs=1e-4
    )
    assert float(second[height]) == pytest.approx((-1.25 / 4 - 9.81) * 0.25**2 / 2, abs=1e-4)
    assert (first["name"], second["name"], second["/World/Rail.force"]) == (
        "Äiti",
        "'-1+2",
        "-1.25",
    )


def european(text):
    header, body = text.replace(",", ";").split("\n", 1)
    return f"{header}\n{body.replace('.', ',')}"


@pytest.mark.parametrize(
    "saved",
    [
        european(TABLE),
        "\ufeffsep=;\r\n" + european(TABLE).replace("\n", "\r\n"),
        TABLE.replace(",", "\t"),
        "Loads, second try\n\n" + TABLE.replace("\n", ",,\n,,,\n\n"),
        TABLE.replace("World/Ball.physics", "WORLD/ball.Physics")
        .replace("force", "Force")
        .replace("seconds", "Seconds")
        .replace("Moon", "moon"),
        TABLE.replace("2.5", '"2,5"').replace(",10,", ", 10 ,").replace("0 0 1.5", '"(0, 0, 1.5)"'),
        TABLE.replace("-1.25", "\u22121.25").replace("\n", "\r"),
        f"```csv\n{TABLE}```\n",
        TABLE.replace("0 0 1.5", '"0,0,1.5"') + "# That is all, for now.\n",
        TABLE.replace("\n-1", f"\n{TABLE.splitlines()[0]}\n-1"),
        "".join(f"| {it.replace(',', ' | ')} |\n" for it in TABLE.splitlines()).replace(
            "\n", "\n|---|:--|--:|---|---|---|\n", 1
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(here, saved):
    sweep(here, TABLE, "clean")
    sweep(here, saved)
    assert contents(here / "out") == contents(here / "clean")


@pytest.mark.parametrize(
    ("table", "line", "words"),
    [
        (TABLE.replace("Ball.physics:mass", "Bal.physics:mass"), 1, "did you mean 'Ball'"),
        (TABLE.replace("physics:mass", "physics:mas"), 1, "did you mean 'physics:mass'"),
        (TABLE.replace("seconds", "secs"), 1, "'secs'"),
        (TABLE.replace("2.5", "2.5 kg"), 2, "no unit"),
        (TABLE.replace("2.5", '"1,500"'), 2, "thousands"),
        (TABLE.replace("0 0 1.5", "0 0 1,5"), 2, "decimal comma"),
        (TABLE.replace("0 0 1.5", "0 1.5"), 2, "vector3f"),
        (TABLE.replace("-1+2", '"open'), 3, "never closed"),
        (TABLE + "Total,6.5\n", 4, "no job"),
        (TABLE.encode("cp1252"), 2, "UTF-8"),
        (TABLE.encode("utf-16"), 0, "UTF-16"),
        (TABLE.replace("/World:planet", "planet"), 1, "did you mean '/World:planet'"),
        (TABLE.replace("/World/Rail", "World/Rail"), 1, "is no path"),
        (TABLE.replace("/World/Rail.force", "force"), 1, "holds numbers"),
        (TABLE.replace("seconds", "Seconds (s)"), 1, "did you mean '--seconds'"),
        (TABLE.replace("0.25", "15 min"), 3, "no unit"),
        (TABLE.replace("2.5", "1e39"), 2, "float"),
        (TABLE.replace("2.5", "(2.5)"), 2, "float"),
        (european(TABLE).replace(";4;", ";1.500;"), 3, "thousands"),
        (TABLE.replace(",", "\t").replace("2.5", "1,500"), 2, "thousands"),
        ("seconds,note\n0,5,\n", 2, "decimal comma"),
        (TABLE + "Exported on Monday\n", 4, "caption"),
        (TABLE + ",,,,,\nExported on Monday,,,,,\n", 5, "caption"),
        (TABLE + "#old,1,1,,1,\n", 4, "comment"),
        (f"```\n{TABLE}```\nmore,1,1,,1,\n", 6, "code fence"),
        ("seconds,-o\n1,../motion.csv\n", 2, "its own folder"),
        ("mass,force\n1,2\n", 1, "no row is a header"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause_before_any_job(here, table, line, words):
    [finding] = sweep(here, table, status=1)["findings"]
    assert words in finding["message"] and finding["line"] == line
    assert not (here / "out").exists()


def test_a_camera_and_a_colour_are_no_numbers(here):
    write(here, {"table.csv": 'camera,background,time,Remarks\n"30,20",1e5000,"0,5s",checked\n'})
    batch(here, "render ball.usda --sweep table.csv -- --size 24x16 --camera top")
    alone = "--camera 30,20 --background 1e5000 --time 0.5s --size 24x16 -o alone.png"
    simstage("render", "ball.usda", *alone.split(), cwd=here)
    assert (here / "out/jobs/0/image.png").read_bytes() == (here / "alone.png").read_bytes()
    [row] = rows(here / "out/results.csv")
    assert (row["camera"], row["time"], row["Remarks"]) == ("30,20", "0.5s", "checked")


def test_a_misspelt_option_is_no_column_of_remarks(here):
    write(here, {"table.csv": "size,camra\n8,top\n"})
    [finding] = batch(here, "render ball.usda --sweep table.csv", status=1)["findings"]
    assert "did you mean '--camera'" in finding["message"]


def test_rows_run_whatever_they_are_called(here):
    table = "name,seconds\ntotal,0.01\nsum,0.05\nbaseline,\n#2,0.03\naverage,0.03\n"
    assert rules(sweep(here, table)) == ["batch/sweep-row"]
    assert column(here, "name") == ["total", "sum", "baseline", "#2", "average"]


def test_remarks_come_back_as_they_were_typed(here):
    """Only a cell that could be a formula is marked, and the results' own columns stay theirs."""
    draw = random.Random(1)
    pieces = ['"', ",", ";", "\n", "=", "-", "+", "@", "1,5", "007", "é\u00a0ü", "total", "```"]
    remarks = ["".join(draw.choices(pieces, k=4)).strip() + "." for _ in range(12)]
    table = io.StringIO()
    header = ["seconds", "Status", "# kg"]
    csv.writer(table).writerows([header, *([0.01, it, "1,50"] for it in remarks)])
    assert rules(sweep(here, table.getvalue())) == ["batch/sweep-remarks"]
    assert column(here, "Status (table)") == ["'" * (it[0] in "=-+@") + it for it in remarks]
    assert set(column(here, "status")) == {"ok"} and set(column(here, "# kg")) == {"1,50"}


def test_a_programs_port_keeps_its_capitals(here):
    scene = program("p.rhai", "float inputs:Gain = 1", "float outputs:y = 0")
    script = 'fn on_tick(me) { output("y", 2 * input("Gain")); }'
    write(here, {"a.usda": scene, "p.rhai": script, "table.csv": "/Program.Gain\n4\n"})
    batch(here, "run a.usda --sweep table.csv -- --seconds 0.1")
    assert column(here, "/Program.outputs:y") == ["8"]


def test_notes_may_share_a_header(here):
    sweep(here, "note,seconds,Note\na,0.01,b\n")
    assert (column(here, "note"), column(here, "note (2)")) == (["a"], ["b"])


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ("/Program.inputs:b\n1\n2\n", "", "name the column '/Program.b'"),
        ("/Program.inputs:a\n1\n2\n", " -- --set /Program.a=3", "would override this column"),
        ("throttle,seconds\n1,1\n0.5,1\nn/a,1\n", "", "holds numbers"),
    ],
)
def test_a_column_that_would_have_no_effect_is_refused(tmp_path, table, options, words):
    ports = "double inputs:a = 1", "double inputs:b.connect = </Program.inputs:a>"
    write(tmp_path, {"s.usda": program("p.rhai", *ports), "p.rhai": "1", "t.csv": table})
    (finding,) = batch(tmp_path, f"run s.usda --sweep t.csv{options}", 1)["findings"]
    assert words in finding["message"]
