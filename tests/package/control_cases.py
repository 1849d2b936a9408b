"""State, sensors, kinematics, cameras and many worlds from Python, against closed forms."""

import io

import numpy as np
import pytest
import simstage
from harness import PROJECT
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

G = 9.81

# A bob of 2 kg on a level rod of 1 m, which turns about y; and a box of 3 kg on the ground.
BENCH = """#usda 1.0
(upAxis = "Z"; metersPerUnit = 1)
class "Body" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]) {
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
def Sphere "Bob" (inherits = </Body>) {
    double radius = 0.125
    float physics:mass = 2
    double3 xformOp:translate = (1, 0, 3)
}
def PhysicsRevoluteJoint "Hinge" {
    rel physics:body1 = </Bob>
    point3f physics:localPos0 = (0, 0, 3)
    point3f physics:localPos1 = (-1, 0, 0)
    uniform token physics:axis = "Y"
    float physics:lowerLimit = -135
    float physics:upperLimit = 135
}
def Cube "Box" (inherits = </Body>) {
    double size = 1
    float physics:mass = 3
    token[] semantics:labels:class = ["crate"]
    double3 xformOp:translate = (5, 0, 0.5)
}
def Camera "Eye" {
    double3 xformOp:translate = (5, 0, 6)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
"""
INERTIA = 2 * (1 + 0.4 * 0.125**2)


@pytest.fixture
def stage(tmp_path):
    (tmp_path / "bench.usda").write_text(BENCH)
    with simstage.open(tmp_path / "bench.usda") as stage:
        yield stage


@pytest.fixture
def world(stage):
    return stage.simulate(ground=True)


@pytest.fixture
def worlds(stage):
    return stage.simulate_many(3, ground=True)


def test_the_names_and_limits(world):
    assert (world.dofs, world.free_bodies, world.bases) == (["/Hinge"], ["/Box"], ["/Box"])
    assert_allclose(world.dof_limits, np.radians([[-135, 135]]))
    assert_allclose(world.masses, [2, 3])


def test_targets_and_efforts_last(world):
    angle = world.dof_positions
    world.act(efforts=[-2 * G])
    world.step(0.5)
    assert abs(angle[0]) < 1e-6
    world.act(positions=[0.5], efforts=[-2 * G * np.cos(0.5)])
    world.step(2)
    assert angle[0] == pytest.approx(0.5, abs=1e-4)


def test_a_pose_shows_in_every_view(world):
    bob = world.positions[0]
    world.set_state(dof_positions=[0.5], dof_velocities=[2], free_poses=[[7, 8, 9, 0, 0, 0, 2]])
    assert_allclose(bob, [np.cos(0.5), 0, 3 - np.sin(0.5)], atol=1e-12)
    assert_allclose(world.frame("/Bob").velocity, [-2 * np.sin(0.5), 0, -2 * np.cos(0.5)])
    assert_allclose(world.free_poses, [[7, 8, 9, 0, 0, 0, 1]], atol=1e-12)
    assert_allclose(world.frame("/Box").apply([1, 0, 0]), [6, 8, 9])
    assert (world.joint_positions[0], world.time) == (pytest.approx(0.5), 0)


def test_a_restored_state_and_a_reset_repeat_exactly(world):
    world.step(0.3)
    state, first = world.save(), world.positions.copy()
    world.step(0.4)
    second = world.positions.copy()
    world.restore(state)
    assert world.time == pytest.approx(0.3)
    world.step(0.4)
    assert_array_equal(world.positions, second)
    world.reset()
    world.step(0.3)
    assert_array_equal(world.positions, first)


def test_sensors_at_rest(world):
    world.set_parameters(masses=[2, 4])
    world.act(efforts=[-2 * G])
    world.step(0.2)
    assert_allclose(world.reaction("/Hinge").force, [0, 0, 2 * G], atol=1e-4)
    assert_allclose(world.reaction().torque, [[0, -2 * G, 0]], atol=1e-4)
    assert_allclose(world.imu("/Box").specific_force, [0, 0, G], atol=1e-3)
    assert_allclose(world.contact_forces(), [[0, 0, 0], [0, 0, 4 * G]], atol=1e-2)
    assert_allclose(world.step_mean(0.1, "/Hinge.reaction_force_z"), [2 * G], atol=1e-4)

    [contact] = world.contacts()
    assert set(contact.bodies) == {"/Box", None} and "/Box" in contact.colliders
    assert_allclose(abs(contact.points - [5, 0, 0]), [[0.5, 0.5, 0]] * 4, atol=2e-3)
    assert_allclose(contact.forces.sum(axis=0), contact.force, atol=1e-9)


def test_a_fan_of_rays(world):
    angles = np.linspace(-0.4, 0.4, 5)
    scan = world.scan("/Eye", columns=5, azimuth=(-0.4, 0.4), forward=(0, 0, -1), up=(0, 1, 0))
    assert_allclose(scan.distances, [[6, 6, 5, 6, 6] / np.cos(angles)])
    assert world.colliders[scan.colliders[0, 2]] == "/Box"
    assert world.scan("/Eye").distances[0, 0] == np.inf


def test_the_kinematics_of_a_pendulum(world):
    sine, cosine = np.sin(0.7), np.cos(0.7)
    assert_allclose(world.jacobian("/Bob", [0.7])[:, 0], [-sine, 0, -cosine, 0, 1, 0], atol=1e-12)
    assert_allclose(np.diag(world.mass_matrix()), [INERTIA, 3, 3, 3, 0.5, 0.5, 0.5])
    assert_allclose(world.gravity_forces([0.7])[:4], [-2 * G * cosine, 0, 0, 3 * G], atol=1e-5)
    forces = world.inverse_dynamics(accelerations=[1, 0, 0, 0, 0, 0, 0])
    assert forces[0] == pytest.approx(INERTIA - 2 * G)

    solution = world.inverse_kinematics("/Bob", world.pose_at("/Bob", [0.7]).position)
    assert solution.reached and solution.positions == pytest.approx([0.7], abs=1e-5)
    beyond = world.inverse_kinematics("/Bob", [3, 0, 3], dofs="/Hinge")
    assert not beyond.reached and beyond.position_error == pytest.approx(2)


def test_a_camera_sees_the_box_where_it_is(world):
    world.set_state(free_poses=[[5, 0, 1.5, 1, 0, 0, 0]])
    picture = world.render(size=(64, 48), camera="/Eye")
    assert (picture.depth[24, 32], picture.depth[0, 0]) == pytest.approx((4, 6))
    assert picture.class_names[picture.classes[24, 32]] == "crate"
    assert picture.instance_paths[picture.instances[24, 32]] == "/Box"
    assert (picture.depth[24] < 5).sum() == pytest.approx(picture.focal_length / 4, abs=1)
    assert_array_equal(Image.open(io.BytesIO(picture.png())), picture.color)
    assert Image.open(io.BytesIO(world._repr_png_())).size == (400, 300)
    with pytest.raises(AttributeError, match="not drawn"):
        _ = world.render(size=(4, 4), images="depth").color


def test_each_of_many_worlds_equals_one_alone(world, worlds):
    efforts = np.array([[-5.0], [0], [7]])
    angles, last = worlds.dof_positions, worlds[-1].dof_positions
    worlds.act(efforts=efforts)
    worlds.step(0.3)
    depths = worlds.render(size=(16, 12), camera="front").depth
    for i in range(3):
        world.reset()
        world.act(efforts=efforts[i])
        world.step(0.3)
        assert angles[i] == world.dof_positions == worlds["/Hinge.angle"][i]
        assert_array_equal(worlds.positions[i], world.positions)
        assert_array_equal(worlds.joint_velocities[i], world.joint_velocities)
        assert_array_equal(worlds.reaction().force[i], world.reaction().force)
        assert_array_equal(worlds.contact_forces()[i], world.contact_forces())
        assert_array_equal(worlds.jacobian("/Bob")[i], world.jacobian("/Bob"))
        assert_array_equal(depths[i], world.render(size=(16, 12), camera="front").depth)
    assert last == angles[2] != angles[1]

    goals = worlds.frame("/Bob").position[::-1]
    assert_allclose(worlds.inverse_kinematics("/Bob", goals).positions, angles[::-1], atol=1e-5)


def test_masks_and_states_of_many_worlds(world, worlds):
    worlds.set_state(dof_positions=[[0.1], [np.nan], [0.3]], mask=[True, False, True])
    state = worlds.save()
    worlds.step(0.2)
    worlds.reset(np.array([False, False, True]))
    worlds.restore(state, mask=[True, False, False])
    assert_allclose(worlds.time, [0, 0.2, 0])
    assert_allclose(worlds.dof_positions[[0, 2], 0], [0.1, 0], atol=1e-12)

    world.step(0.1)
    worlds.restore(world.save())
    assert_array_equal(worlds.dof_positions, [world.dof_positions] * 3)


def test_a_world_that_diverges_stops_alone(worlds):
    worlds.set_state(free_velocities=np.full((3, 1, 6), 1e11), mask=[False, True, False])
    worlds.step(0.1)
    assert worlds.failed.tolist() == [False, True, False]
    worlds.reset(worlds.failed)
    worlds.step(0.1)
    assert_allclose(worlds.time, [0.2, 0.1, 0.2])


def test_names_and_views_follow_a_spawn(world, worlds, tmp_path):
    (tmp_path / "ball.usda").write_text(
        '#usda 1.0\n(defaultPrim = "Ball"; upAxis = "Z"; metersPerUnit = 1)\n'
        'def Sphere "Ball" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}'
    )
    before = world.positions
    world.command("SpawnEntity", entry_id="ball.usda", position=np.array([0, 9, 9]))
    world.step(0.5)
    assert (len(world.bodies), len(world.free_bodies), before.shape) == (3, 2, (2, 3))
    assert_allclose(world.positions[2], [0, 9, 9 - G / 8])

    # The worlds of a set share arrays only while they have the same bodies.
    with pytest.raises(simstage.UsageError, match="one of many worlds"):
        worlds[1].command("SpawnEntity", entry_id="ball.usda", position=[0, 9, 9])
    assert worlds.positions.shape == (3, 2, 3)


FAULTS = {
    r"shape \(2,\), and needs \(1,\)": lambda it: it.act(positions=[1, 2]),
    r"shape \(\), and needs \(1,\)": lambda it: it.act(efforts=1),
    r"needs \(1, 7\)": lambda it: it.set_state(dof_positions=[1], free_poses=np.ones(7)),
    "finite": lambda it: it.set_state(dof_positions=[1], dof_velocities=[np.nan]),
    "finite|inf": lambda it: it.act(positions=[1], efforts=[np.inf]),
    "not real numbers": lambda it: it.act(positions=["1"]),
    "mass": lambda it: it.set_parameters(masses=[1, -1]),
    "not finite": lambda it: it.__setitem__("/Hinge.angle", np.nan),
    "no mask": lambda it: it.reset([True]),
    "time|second|duration": lambda it: it.step(np.nan),
    "time|second|duration|back": lambda it: it.step(-1),
    "/Nobody": lambda it: it.frame("/Nobody"),
    "no joint '/Bob'": lambda it: it.reaction("/Bob"),
    "finite|NaN": lambda it: it.jacobian("/Bob", [np.nan]),
    "no dof": lambda it: it.inverse_kinematics("/Bob", [0, 0, 0], dofs=["/Box"]),
    "0 rays": lambda it: it.scan("/Eye", columns=0),
    "no camera": lambda it: it.render(camera="/Box"),
    "too large": lambda it: it.render(size=(10**6, 10**6)),
    "images cannot be 'colour'": lambda it: it.render(images="colour"),
    "null byte": lambda it: it.frame("/Bob\0"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_call_says_so_and_changes_nothing(stage, world, message):
    with pytest.raises(ValueError, match=message):
        FAULTS[message](world)
    other = stage.simulate(ground=True)
    world.step(0.1)
    other.step(0.1)
    assert_array_equal(world.positions, other.positions)


def test_bad_calls_on_many_worlds_change_none(world, worlds):
    foreign = simstage.open(PROJECT / "examples/demo.usda").simulate().save()
    for message, call in {
        r"needs \(3, 1\)": lambda: worlds.act(positions=[1, 1, 1]),
        "finite": lambda: worlds.set_state(dof_positions=[[1], [1], [np.nan]]),
        "not finite": lambda: worlds.__setitem__("/Hinge.angle", [1, 1, np.nan]),
        "needs bool": lambda: worlds.reset([0, 1, 2]),
        "another stage": lambda: worlds.restore(foreign),
        "of 3 worlds, not of 1": lambda: world.restore(worlds.save()),
    }.items():
        with pytest.raises(simstage.UsageError, match=message):
            call()
    world.step(0.1)
    worlds.step(0.1)
    assert_array_equal(worlds.positions, [world.positions] * 3)
