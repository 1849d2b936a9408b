"""What the commands make of MJCF, and say about it. read_test.c has the motion."""

import math

import pytest
from harness import report, rules, simstage
from provoking import assert_finding, report_without
from pytest import approx

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
ROBOT = """
<compiler meshdir="meshes"/>
<default>
  <joint armature=".1" damping=".2" frictionloss=".3" stiffness="4" springref="90"/>
</default>
<asset>
  <mesh file="part.obj" scale=".1 .2 .3"/>
  <texture name="grid" type="2d" builtin="checker" width="8" height="8"/>
  <material name="grid" texture="grid"/>
  <hfield name="hill" nrow="2" ncol="2" size="1 1 .2 .1" elevation="0 0 0 1"/>
</asset>
<worldbody>
  <light pos="0 0 3"/>
  <geom type="plane" size="2 2 1" material="grid"/>
  <geom name="hill" type="hfield" hfield="hill" pos="5 0 0"/>
  <body name="upper arm" pos="0 0 1">
    <joint name="shoulder" axis="0 1 0" range="-90 90"/>
    <geom type="mesh" mesh="part"/>
    <camera name="eye"/>
    <include file="parts/lower.xml"/>
  </body>
</worldbody>
<tendon><fixed name="belt" range="-1 2"><joint joint="elbow" coef="3"/></fixed></tendon>
<equality><joint name="gear" joint1="elbow" joint2="shoulder" polycoef="0 2 3 0 0"/></equality>
<actuator><position name="servo" joint="shoulder" kp="7" kv="2" ctrlrange="-1 1"/></actuator>
<keyframe><key name="home" qpos=".1 .23" ctrl=".1"/></keyframe>
"""
LOWER = """<mujocoinclude>
<body name="lower" pos=".5 0 0">
  <joint name="elbow" axis="0 1 0"/>
  <geom type="mesh" mesh="part"/>
  <site name="tip" pos="0 0 .3"/>
</body>
</mujocoinclude>
"""


def model(folder, content):
    path = folder / "model.xml"
    path.write_text(f'<mujoco model="arm">\n{content}\n</mujoco>\n')
    return path


def robot(folder, lower=LOWER):
    for name, text in (("meshes/part.obj", TETRAHEDRON), ("parts/lower.xml", lower)):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return model(folder, ROBOT)


def body(*lines):
    return "\n".join(['<worldbody><body name="b">', *lines, "</body></worldbody>"])


def test_inspect_shows_all_that_a_model_holds(tmp_path):
    path = robot(tmp_path)
    scene = report("inspect", path, "--physics")
    shoulder, elbow = "/arm/Joints/shoulder", "/arm/Joints/elbow"
    wanted = {"armature": 0.1, "damping": 0.2, "friction": 0.3, "stiffness": 4, "rest": math.pi / 2}
    freedom = scene["joints"][shoulder]["freedoms"]["rotY"]
    assert {key: freedom[key] for key in wanted} == approx(wanted)

    (servo,) = scene["actuators"].values()
    assert (servo["joint"], servo["gain"], servo["bias"]) == (shoulder, [7, 0, 0], [0, -7, -2])
    assert servo["control_range"] == [-1, 1] and "force_range" not in servo
    (belt,) = scene["tendons"].values()
    assert (belt["joints"], belt["low"], belt["high"]) == ([{"joint": elbow, "gearing": 3}], -1, 2)
    (gear,) = scene["couplings"].values()
    assert gear["joints"] == [elbow, shoulder]
    assert [gear["gearing"], *gear["higher_powers"]] == approx([-2, -3, 0, 0])
    assert scene["sites"]["/arm/lower/Sites/tip"]["pose"]["position"] == approx([0, 0, 0.3])
    (home,) = scene["states"].values()
    assert {it["joint"]: it["position"] for it in home["joints"]} == {shoulder: 0.1, elbow: 0.23}
    assert home["actuators"][0]["control"] == 0.1
    assert (scene["cameras"], scene["lights"]) == (1, 1)

    text = simstage("inspect", path, "--physics").stdout
    for words in ("(0 -7 -2)", f"joint {elbow}, gearing 3", "stiffness 4", "position 0.23"):
        assert words in text


@pytest.mark.parametrize(
    ("name", "options"), [("a.usda", []), ("a.usdz", []), ("a.usda", ["--layout", "isaac-robot"])]
)
def test_the_usd_is_valid_and_stands_alone(tmp_path, name, options):
    import validators

    (tmp_path / "in").mkdir()
    (tmp_path / "out").mkdir()
    path = robot(tmp_path / "in")
    before = report("run", path, "--seconds", 0.2, "--keyframe", "home")["bodies"].values()
    simstage("convert", path, "-o", tmp_path / "out" / name, *options)
    (tmp_path / "in").rename(tmp_path / "gone")
    output = (tmp_path / "out").rename(tmp_path / "moved") / name

    assert validators.complaints(output) == []
    simstage("check", output, "--strict")
    after = report("run", output, "--seconds", 0.2, "--keyframe", "home")["bodies"].values()
    for first, second in zip(before, after, strict=True):
        assert second["position"] == approx(first["position"], abs=1e-5)


def test_meshes_and_height_fields_keep_their_size_and_are_stored_once(tmp_path):
    output = tmp_path / "out.usda"
    simstage("convert", robot(tmp_path), "-o", output)
    prims = report("inspect", output)["prims"]
    assert prims["/arm/lower/Visuals/part"]["volume"] == approx(0.001)
    hill = prims["/arm/Visuals/hill"]["bounds"]
    assert [*hill[0], *hill[1]] == approx([4, -1, -0.1, 6, 1, 0.2])

    # The part, the hill, and the floor, which is a mesh for the sake of its texture.
    assert output.read_text().count("point3f[] points") == 3


def test_a_fault_of_physics_has_the_line_of_the_included_file(tmp_path):
    path = robot(tmp_path, LOWER.replace('"elbow"', '"elbow" range="10 20"'))
    rule = "usd/joint-starts-outside-limits"
    assert_finding(report("check", path), rule, "10", "lower.xml", "elbow", "/arm/Joints/elbow")


@pytest.mark.parametrize(
    ("old", "new", "words", "at"),
    [
        ("<site", "<site sze='1'", "'sze'", "sze"),
        ('mesh="part"', 'mesh="other"', "'other'", "other"),
        ("</body>", "", "malformed", "<body"),
    ],
)
def test_what_mujoco_refuses_has_the_line_of_the_included_file(tmp_path, old, new, words, at):
    result = report("check", robot(tmp_path, LOWER.replace(old, new)), status=1)
    assert_finding(result, "mjcf/invalid", words, "lower.xml", at)


def test_a_missing_mesh_is_named_in_the_folder_where_it_belongs(tmp_path):
    robot(tmp_path)
    (tmp_path / "meshes/part.obj").unlink()
    (tmp_path / "scene.xml").write_text('<mujoco><include file="model.xml"/></mujoco>')
    result = report("check", tmp_path / "scene.xml", status=1)
    assert_finding(result, "mjcf/missing-file", "meshes/part.obj", "model.xml", "<mesh")


def test_a_model_reads_the_same_as_windows_saves_it(tmp_path):
    path = robot(tmp_path)
    plain = report("inspect", path, "--physics")
    text = path.read_text().replace("parts/lower", "Parts\\lower").replace(".obj", ".OBJ")
    path.write_bytes(("\ufeff<!-- <root> -->\n" + text).replace("\n", "\r\n").encode())
    assert report("inspect", path, "--physics") == plain


@pytest.mark.parametrize(
    ("content", "rule", "words"),
    [
        ('<include file="model.xml"/>', "mjcf/invalid", "already included"),
        ('<include file="gone.xml"/>', "mjcf/missing-file", "gone.xml"),
        (
            '<asset><mesh file="gone.stl"/><mesh file="too.stl"/></asset>',
            "mjcf/missing-file",
            "gone.stl",
        ),
        ("<body>" * 600, "mjcf/invalid", "depth exceeded"),
        ('<size nuser_body="2000000000"/>', "import/limit", "numbers"),
        ('<asset><mesh builtin="supersphere" params="3e4 1 1"/></asset>', "import/limit", "mesh"),
        ('<asset><texture width="99999" height="99999"/></asset>', "import/limit", "pixels"),
        ('<replicate count="999"><replicate count="999"/></replicate>', "import/limit", "repeated"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_refused_at_its_line_and_nothing_is_written(tmp_path, content, rule, words):
    result = report("convert", model(tmp_path, content), "-o", tmp_path / "out.usda", status=1)
    assert_finding(result, rule, words, "model.xml", content[:12])
    assert [it.name for it in tmp_path.iterdir()] == ["model.xml"]


HINGED = body('<joint name="j"/>', '<geom size="1"/>')
MUSCLE = '<actuator>\n<muscle name="biceps" joint="j" lengthrange="0 1"/></actuator>'
FLEX = '<worldbody>\n<flexcomp name="cloth" count="2 2 1" dim="2"><edge equality="true"/>'


@pytest.mark.parametrize(
    ("content", "words", "at"),
    [
        ('<option viscosity=".1"/>' + HINGED, "fluid", "viscosity"),
        ('<option timestep=".1"\n wind="1 0 0" density="1"/>' + HINGED, "fluid", "<option"),
        (body("<freejoint/>", '<geom size="1" solref=".02 .1"/>'), "rebound", "solref"),
        (body('<joint range="0 1" solreflimit="-100 -20"/>', '<geom size="1"/>'), "yield", "-100"),
        (
            body('<joint name="j"/><joint name="k" type="ball"/>', '<geom size="1"/>')
            + '<tendon>\n<fixed><joint joint="j" coef="1"/>'
            + '<joint joint="k" coef="1"/></fixed></tendon>',
            "a ball",
            "<fixed>",
        ),
        (HINGED + MUSCLE, "muscle", "biceps"),
        (FLEX + "</flexcomp></worldbody>", "the flex", "cloth"),
        ('<extension>\n<plugin plugin="mujoco.pid"/></extension>', "mujoco.pid", "<plugin"),
    ],
)
def test_what_is_not_simulated_is_named(tmp_path, content, words, at):
    result = report("check", model(tmp_path, content))
    result["findings"] = [it for it in result["findings"] if words in it["message"]]
    assert_finding(
        result, "mjcf/not-simulated", words, "model.xml", at, result["findings"][0]["path"]
    )
    assert result["findings"][0]["severity"] == "warning"


def test_what_does_not_move_the_mechanism_is_a_note(tmp_path):
    path = model(tmp_path, HINGED + '\n<sensor><jointpos joint="j"/></sensor>')
    assert_finding(report("check", path), "mjcf/left-out", "sensors", "model.xml", "<sensor")


def test_a_warning_of_mujoco_is_passed_on(tmp_path):
    path = model(tmp_path, body('<geom size="1" user="nan"/>'))
    assert_finding(report("check", path), "mjcf/doubtful", "NaN", "model.xml", "<mujoco")


def test_a_base_that_cannot_be_changed_is_reported(tmp_path):
    result = report("inspect", model(tmp_path, HINGED), "--base", "floating")
    assert_finding(result, "mjcf/base-unchanged", "--base", "model.xml", "<joint", "j")


def test_the_root_element_tells_a_model_from_a_tree(tmp_path):
    path = tmp_path / "any.xml"
    path.write_text('<!-- <mujoco> --><root BTCPP_format="4"><BehaviorTree ID="a"/></root>')
    assert {it.split("/")[0] for it in rules(report("check", path, status=1))} == {"tree"}
    path.write_text(LOWER)
    assert_finding(report("check", path, status=1), "mjcf/invalid", "mujocoinclude", "any.xml", "<")


def test_without_mujoco_the_library_is_named(tmp_path):
    result = report_without("libmujoco.so", tmp_path, "check", model(tmp_path, HINGED))
    assert "MuJoCo" in result["findings"][0]["message"]
