"""Servos, efforts, sensors and lists of small mechanisms, against closed forms."""

import numpy as np
import pytest
import simstage
import simstage.gym
from numpy.testing import assert_allclose

G = 9.81
HEADER = """#usda 1.0
(upAxis = "Z"; metersPerUnit = 1)
class "Body" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]) {
    uniform token[] xformOpOrder = ["xformOp:translate"]
    double size = 0.2
    float physics:mass = 1
}
"""


def cube(name="B", at=(0, 0, 0)):
    return f'def Cube "{name}" (inherits = </Body>) {{ double3 xformOp:translate = {at}\n}}\n'


def joint(kind, *lines, body="B"):
    text = "\n".join([f"rel physics:body1 = </{body}>", *lines])
    return f'def Physics{kind}Joint "{body}J" {{\n{text}\n}}\n'


BALL = cube(at=(0, 0, -0.5)) + joint("Spherical", "point3f physics:localPos1 = (0, 0, 0.5)")
LIFT = cube() + joint("Prismatic", 'uniform token physics:axis = "Z"')
RAIL = cube() + joint("Prismatic")
FRAIL = cube() + joint("Revolute", "float physics:breakForce = 1")


@pytest.fixture
def scene(tmp_path):
    def open_text(*parts):
        (tmp_path / "scene.usda").write_text(HEADER + "".join(parts))
        return simstage.open(tmp_path / "scene.usda")

    return open_text


def angle_between(a, b):
    return 2 * np.arccos(min(abs(a @ b), 1))


# ---- Servos ----


def test_a_ball_settles_at_any_target(scene):
    world = scene(BALL).simulate()
    targets = [[1, 1, -1], [2.5, -1.5, 1.5], [2, 1, 1], [-3, 0.5, 2.5], [0, 0, np.pi]]
    for target in [*targets, *np.random.default_rng(0).uniform(-3, 3, (20, 3))]:
        world.act(positions=target)
        world.step(1)
        assert angle_between(world.orientations[0], world.pose_at("/B", target).orientation) < 1e-3
        assert np.linalg.norm(world.dof_velocities) < 1e-4


@pytest.mark.parametrize("gains", [(20, 20, 20), (30, 10, 2), (2000, 2000, 2000)])
def test_the_springs_of_a_ball_keep_its_energy(scene, gains):
    world = scene(BALL).simulate()
    world.set_parameters(stiffnesses=gains)
    world.set_state(dof_positions=[1, 1.5, -1])
    world.act(positions=[0, 0, 0])

    def energy():
        w, *axis = world.orientations[0] * np.sign(world.orientations[0, 0])
        turn = 2 * np.arccos(w) * np.array(axis) / np.linalg.norm(axis)
        spin = world.dof_velocities
        twice = gains @ turn**2 + spin @ world.mass_matrix() @ spin
        return twice / 2 + G * (world.positions[0, 2] + 0.5)

    start = energy()
    for _ in range(20):
        world.step(0.1)
        assert energy() == pytest.approx(start, rel=1e-3)


def test_the_servo_of_an_act_is_stiff_and_that_of_a_port_is_soft(scene):
    world = scene(LIFT).simulate()
    world.act(positions=[0])
    world.step(1)
    assert world.dof_positions[0] == pytest.approx(-G / (2 * np.pi * 50) ** 2, rel=1e-2)
    world["/BJ.displacement"] = 0
    world.step(3)
    assert world.dof_positions[0] == pytest.approx(-G / (2 * np.pi * 3) ** 2, rel=1e-2)


@pytest.mark.parametrize(("damping", "speed"), [(0, G), (10, G / 10 * (1 - np.exp(-10)))])
def test_given_gains_are_used_as_they_are(scene, damping, speed):
    world = scene(LIFT).simulate()
    world.set_parameters(stiffnesses=[0], dampings=[damping])
    for command in (
        lambda: world.act(positions=[0]),
        lambda: world.act(velocities=[0]),
        lambda: world.__setitem__("/BJ.displacement", 0),
    ):
        command()
        world.step(1)
        assert world.dof_velocities[0] == pytest.approx(-speed, rel=1e-4)
        world.reset()


@pytest.mark.parametrize(("bound", "effort"), [("", 3 + 2 * 0.5), ('actuatorfrcrange="-2 2"', 2)])
def test_efforts_include_actuators(tmp_path, bound, effort):
    (tmp_path / "motors.xml").write_text(
        f"""<mujoco><worldbody>
        <body><joint name="a" {bound}/><geom size=".2"/></body>
        <body pos="1 0 0"><joint name="b"/><geom size=".2"/></body></worldbody>
        <tendon><fixed name="t"><joint joint="b" coef="-4"/></fixed></tendon>
        <actuator><motor joint="a" gear="3"/><motor joint="a" gear="2"/>
        <motor tendon="t" gear="2"/></actuator></mujoco>"""
    )
    world = simstage.open(tmp_path / "motors.xml").simulate()
    world.act(controls=[1, 0.5, 1])
    world.step()
    assert_allclose(world.dof_efforts, [effort, -8])
    assert_allclose(world.joint_forces, [effort, -8])
    assert_allclose(world.mass_matrix() @ world.dof_velocities / world.dt, [effort, -8], rtol=1e-6)


# ---- Lists ----


def test_a_joint_that_locks_nothing_has_the_dofs_of_its_body(scene):
    world = scene(cube(), joint("")).simulate()
    assert (len(world.dofs), world.free_bodies, world.bases) == (6, [], [])
    assert_allclose(world.jacobian("/B"), np.eye(6), atol=1e-12)
    world.set_state(dof_positions=[0.1] * 6, dof_velocities=[1] * 6)
    assert_allclose([world.dof_positions, world.dof_velocities], [[0.1] * 6, [1] * 6])
    world.step(1)
    assert_allclose(world.positions[0], [1.1, 1.1, 1.1 - G / 2])


def test_the_lists_after_a_break_and_a_deletion(scene):
    world = scene(FRAIL, cube("C", (2, 0, 0))).simulate()
    whole = world.save()
    world.step(0.1)
    assert (world.free_bodies, world.bases) == (["/C"], ["/B", "/C"])
    world.restore(whole)
    assert world.free_bodies == world.bases == ["/C"]
    world.command("DeleteEntity", target="/C")
    assert (world.bodies, world.free_bodies, world.bases) == (["/B", "/C"], [], [])
    world.reset()
    world.step(0.1)
    world.command("DeleteEntity", target="/C")
    assert world.free_bodies == world.bases == ["/B"]


def test_many_worlds_keep_their_arrays(scene):
    worlds = scene(FRAIL, cube("C", (2, 0, 0))).simulate_many(2)
    poses = worlds.free_poses
    for name, target in [("DeleteEntity", "/C"), ("DetachJoint", "/BJ")]:
        with pytest.raises(simstage.UsageError, match="one of many worlds"):
            worlds[1].command(name, target=target)
    worlds.step(0.1)
    worlds.reset([True, False])
    assert_allclose(poses[:, 0, 2], [0, -G * 0.1**2 / 2], atol=1e-12)


# ---- Sensors and kinematics ----


def test_an_imu_reads_the_change_of_velocity(scene):
    world = scene(RAIL).simulate()
    for effort in (10, -10, 0, 3, 0):
        world.act(efforts=[effort])
        world.step()
        assert_allclose(world.imu("/B").specific_force, [effort, 0, G], atol=1e-6)


def test_an_imu_follows_a_bounce_and_changes_nothing(scene):
    stage = scene(cube(at=(0, 0, 0.2)))
    felt, unfelt = stage.simulate(ground=True), stage.simulate(ground=True)
    for _ in range(60):
        before = felt.velocities[0, 2]
        felt.step()
        unfelt.step()
        change = (felt.velocities[0, 2] - before) / felt.dt
        assert felt.imu("/B").specific_force[2] == pytest.approx(change + G, abs=1e-6)
    assert np.array_equal(felt.positions, unfelt.positions)


def test_a_scan_has_the_pattern_of_its_prim(scene):
    eye = """def Xform "Eye" {
        custom int simstage:scan:columns = 3
        custom float2 simstage:scan:elevation = (-30, -30)
        double3 xformOp:translate = (0, 0, 1)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def Plane "Floor" (apiSchemas = ["PhysicsCollisionAPI"]) {}
    """
    world = scene(eye, cube(at=(0, 5, 1))).simulate()
    assert_allclose(world.scan("/Eye").distances, [[2, 2, 2]])
    assert_allclose(world.scan("/Eye", columns=1).distances, [[2]])
    assert_allclose(world.scan("/Eye", reach=1).distances, [[np.inf] * 3])


def test_inverse_kinematics_brings_every_dof_within_its_limits(scene):
    limits = ["float physics:lowerLimit = -1", "float physics:upperLimit = 1"]
    cone = ["float physics:coneAngle0Limit = 45", "float physics:coneAngle1Limit = 45"]
    others = joint("Prismatic", *limits, body="C") + joint("Spherical", *cone, body="D")
    world = scene(RAIL, cube("C"), cube("D"), others).simulate()
    solution = world.inverse_kinematics("/B", (0.5, 0, 0), start=[0, 3, 0.2, 2, 0])
    assert solution.reached
    assert_allclose(solution.positions, [0.5, 1, 0.2, np.pi / 4, 0], atol=1e-5)
    assert_allclose(world.pose_at("/B").position, world.positions[0], atol=1e-12)


# ---- Mistakes ----


def test_no_assignment_is_ignored(scene):
    stage = scene(RAIL)
    world = stage.simulate()
    for it in (stage, stage["/B"], world, world.save(), stage.simulate_many(2)):
        for name in ("dt", "positions", "gravity"):
            with pytest.raises(AttributeError, match="cannot be set"):
                setattr(it, name, 0.001)


def test_an_env_takes_its_own_kind_of_world(scene):
    stage = scene(RAIL)
    with pytest.raises(TypeError, match="a VectorEnv takes Worlds"):
        simstage.gym.Env(stage.simulate_many(2))
    with pytest.raises(TypeError, match="an Env takes a World"):
        simstage.gym.VectorEnv(stage.simulate())


def test_an_edit_refuses_a_number_that_overflows(scene, tmp_path):
    scene(RAIL)
    with simstage.edit(tmp_path / "scene.usda") as document:
        for value, kind in [(1e60, "float"), (7e4, "half"), ([(np.inf, 1e39)], "float2[]")]:
            with pytest.raises(simstage.Error, match="too large"):
                document.set("/B.a", value, type=kind)
        document.set("/B.a", (-np.inf, 3e38), type="float2")
        document.set("/B.b", 1e60, type="double")
        document.save()
    assert simstage.open(tmp_path / "scene.usda")["/B"]["b"] == 1e60
