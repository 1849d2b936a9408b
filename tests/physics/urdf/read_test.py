"""What a URDF's links and joints become, against closed forms and OpenUSD."""

import math

import numpy as np
import pytest
from harness import report, rules, simstage
from pytest import approx
from urdfs import (
    converted,
    inertial,
    joint,
    link,
    origin,
    robot,
    rotation,
    save,
    shape,
    shapes_of,
    surface_of,
    words,
    world_matrix,
    write,
)

G = 9.81
RANGE = '<limit lower="-0.5" upper="0.25"/>'
BALL = '<sphere radius="0.1"/>'


def run(folder, seconds, *parts, options=()):
    return report("run", write(folder, *parts), "--seconds", seconds, "--dt", 5e-4, *options)


def mounted(kind, *parts, child=None):
    return [link("a"), child or link("b"), joint("j", kind, "a", "b", *parts)]


def position(result, name="j"):
    return result["joints"][f"/r/Joints/{name}"]["position"]


def test_origins_compose_as_roll_pitch_and_yaw(tmp_path):
    first, second = (0.3, -1.1, 2.0), (1.0, 0.4, -0.7)
    chain = [*mounted("continuous", origin((1, 2, 3), first)), link("c")]
    chain.append(joint("k", "fixed", "b", "c", origin((0.5, 0, -1), second)))
    stage, result = converted(write(tmp_path, *chain))
    matrix = world_matrix(stage.GetPrimAtPath("/r/c"))
    assert matrix[3, :3] == approx((1, 2, 3) + rotation(first) @ (0.5, 0, -1))
    assert matrix[:3, :3].transpose() == approx(rotation(first) @ rotation(second))
    assert rules(result) == []


@pytest.mark.parametrize("axis", [(0, 1, 0), (0, -1, 0), (1, 2, -2), (-3, 0.5, 1)])
def test_a_pendulum_starts_to_swing_as_its_tensor_and_axis_say(tmp_path, axis):
    centre, turn = np.array([0.3, 0.2, -0.1]), (0.4, -0.9, 1.3)
    tensor = np.array([[0.5, 0.05, -0.1], [0.05, 0.4, 0.08], [-0.1, 0.08, 0.3]])
    bob = link("b", inertial(2, tensor[np.triu_indices(3)], origin(centre, turn)))
    result = run(tmp_path, 0.01, *mounted("continuous", f'<axis xyz="{words(axis)}"/>', child=bob))

    unit = np.array(axis) / np.linalg.norm(axis)
    own = unit @ rotation(turn) @ tensor @ rotation(turn).T @ unit
    moment = own + 2 * np.linalg.norm(np.cross(unit, centre)) ** 2
    torque = np.cross(centre, (0, 0, -2 * G)) @ unit
    speed = result["joints"]["/r/Joints/j"]["velocity"]
    assert speed == approx(0.01 * torque / moment, rel=1e-3)


@pytest.mark.parametrize(
    ("part", "speed"),
    [
        ('<dynamics damping="20"/>', G / 20),
        ('<dynamics friction="4"/>', G - 4),
        ('<dynamics friction="10"/>', 0),
        ('<limit lower="-9" upper="9" velocity="0.3"/>', 0.3),
    ],
)
def test_a_slider_falls_against_its_losses(tmp_path, part, speed):
    result = run(tmp_path, 1, *mounted("prismatic", '<axis xyz="0 0 -1"/>', part))
    assert result["joints"]["/r/Joints/j"]["velocity"] == approx(speed, abs=1e-3)


@pytest.mark.parametrize(("sign", "stop"), [(1, 0.25), (-1, -0.5)])
def test_limits_keep_their_sides_on_a_reversed_axis(tmp_path, sign, stop):
    bob = link("b", inertial(place=origin((1, 0, 0))))
    hinge = mounted("revolute", f'<axis xyz="0 {sign} 0"/>', RANGE, child=bob)
    assert position(run(tmp_path, 0.6, *hinge)) == approx(stop, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "direction"),
    [("planar", (0.5, 0, -0.5)), ("floating", (0, 0, -1)), ("spherical", (0, 0, 0))],
)
def test_joints_of_several_freedoms_fall_where_they_can(tmp_path, kind, direction):
    result = run(tmp_path, 0.1, *mounted(kind, '<axis xyz="1 0 1"/>'))
    assert result["bodies"]["/r/b"]["velocity"] == approx(0.1 * G * np.array(direction), abs=1e-3)


def test_a_mimic_keeps_its_multiplier_and_offset(tmp_path):
    mimic = '<mimic joint="j" multiplier="-2" offset="0.1"/>'
    slider = mounted("prismatic", '<axis xyz="0 0 1"/>', RANGE)
    result = run(tmp_path, 1, *slider, link("c"), joint("k", "continuous", "a", "c", mimic))
    assert (position(result), position(result, "k")) == approx((-0.5, 1.1), abs=1e-3)


@pytest.mark.parametrize(
    ("mount", "options", "falls"),
    [
        (None, [], False),
        (None, ["--base", "floating"], True),
        ("fixed", [], False),
        ("fixed", ["--base", "floating"], True),
        ("floating", [], True),
        ("floating", ["--base", "fixed"], False),
    ],
)
def test_the_world_is_no_body_and_the_base_can_be_chosen(tmp_path, mount, options, falls):
    world = ['<link name="world"/>', joint("m", mount, "world", "a")] if mount else []
    bodies = run(tmp_path, 0.1, link("a"), *world, options=options)["bodies"]
    assert list(bodies) == ["/r/a"]
    assert bodies["/r/a"]["velocity"][2] == approx(-0.1 * G * falls, abs=1e-3)


def test_a_fixed_link_with_no_mass_is_a_frame_whose_shapes_move_with_its_parent(tmp_path):
    tool = link("tool", shape("collision", BALL, origin((0, 1, 0))))
    weld = joint("k", "fixed", "b", "tool", origin((2, 0, 0)))
    stage, result = converted(write(tmp_path, *mounted("continuous"), tool, weld))
    (collider,) = [it for it in shapes_of(stage) if it.HasAPI("PhysicsCollisionAPI")]
    assert collider.GetPath().HasPrefix("/r/b") and rules(result) == []
    assert world_matrix(collider)[3, :3] == approx((2, 1, 0))
    (frame,) = [it for it in stage.Traverse() if it.GetName() == "tool"]
    assert frame.GetPath().HasPrefix("/r/b") and world_matrix(frame)[3, :3] == approx((2, 0, 0))


def test_a_link_with_no_mass_between_two_joints_adds_nothing(tmp_path):
    chain = mounted("prismatic", '<axis xyz="1 0 0"/>', RANGE, child='<link name="b"/>')
    slide = joint("k", "prismatic", "b", "c", '<axis xyz="1 0 -1"/>', RANGE)
    result = run(tmp_path, 0.1, *chain, link("c"), slide)
    assert result["bodies"]["/r/c"]["velocity"] == approx((0, 0, -0.1 * G), abs=1e-3)


def test_names_that_usd_cannot_spell_stay_apart_and_are_kept(tmp_path):
    names = {"a-b": "a-b", "a.b": "a.b", "1 &lt;x&quot;": '1 <x"', "Joints": "Joints", "臂": "臂"}
    parts = [link(it) + joint(it, "continuous", "a", it) for it in names]
    stage, _ = converted(write(tmp_path, link("a"), *parts))
    bodies = [it for it in stage.Traverse() if it.HasAPI("PhysicsRigidBodyAPI")]
    assert [it.GetDisplayName() or it.GetName() for it in bodies] == ["a", *names.values()]


def test_shapes_keep_their_sizes_and_colliders_are_guides(tmp_path):
    forms = ['<box size="1 2 3"/>', '<cylinder radius="1" length="5"/>', BALL]
    forms.append('<capsule radius="1" length="2"/>')
    shapes = [shape(tag, it) for tag in ("visual", "collision") for it in forms]
    stage, _ = converted(write(tmp_path, link("a", inertial(), *shapes)))
    prims = shapes_of(stage)
    sizes = [2 * np.array(it.GetAttribute("extent").Get()[1]) @ world_matrix(it)[:3, :3]
             for it in prims]  # fmt: skip
    assert np.array(sizes) == approx(np.array(2 * [(1, 2, 3), (2, 2, 5), (0.2,) * 3, (2, 2, 4)]))
    roles = [(it.GetAttribute("purpose").Get(), it.HasAPI("PhysicsCollisionAPI")) for it in prims]
    assert roles == 4 * [("default", False)] + 4 * [("guide", True)]


def test_a_colour_becomes_linear_and_its_name_serves_other_visuals(tmp_path):
    named = shape("visual", BALL, '<material name="m"/>')
    defined = shape("visual", BALL, '<material name="m"><color rgba="1 0.5 0 0.25"/></material>')
    stage, _ = converted(write(tmp_path, link("a", inertial(), named, defined)))
    first, second = map(surface_of, shapes_of(stage))
    assert first.GetPath() == second.GetPath()
    assert tuple(first.GetInput("diffuseColor").Get()) == approx((1, 0.21404, 0), abs=1e-5)
    assert first.GetInput("opacity").Get() == 0.25


PLAIN = robot(link("é"), link("b"), joint("j", "continuous", "é", "b", origin((1, 0.5, -2))))
SAVED = {
    "a byte order mark": PLAIN.encode("utf-8-sig"),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "UTF-16": PLAIN.encode("utf-16"),
    "Latin-1": b'<?xml version="1.0" encoding="ISO-8859-1"?>' + PLAIN.encode("latin-1"),
    "Latin-1 in a comment": b"<!-- \xe9 -->" + PLAIN.encode(),
    "odd spacing": PLAIN.replace("1 0.5 -2", " +1.\t 5e-1\n-2 "),
    "commas and spaces": PLAIN.replace("1 0.5 -2", "1, 0.5, -2"),
    "a comment first": "\n<!-- a -- b -->\n" + PLAIN,
    "a NUL last": PLAIN + "\0",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, way):
    for name, content in (("plain", PLAIN), ("saved", SAVED[way])):
        file = save(tmp_path / f"{name}.urdf", content)
        assert simstage("convert", file, "-o", file.with_suffix(".usda")).stderr == ""
    assert (tmp_path / "saved.usda").read_text() == (tmp_path / "plain.usda").read_text()


def test_a_long_chain_needs_no_deep_stack(tmp_path):
    count = 5000
    links = [f'<link name="l{i}"/>' for i in range(1, count)]
    step = origin((1e-3, 0, 0))
    joints = [joint(f"j{i}", "fixed", f"l{i}", f"l{i + 1}", step) for i in range(count)]
    result = run(tmp_path, 1e-3, link("l0"), *links, link(f"l{count}"), *joints)
    assert math.isclose(result["bodies"][f"/r/l{count}"]["position"][0], 5, rel_tol=1e-6)
