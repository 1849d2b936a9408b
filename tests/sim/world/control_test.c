// Acting on a world, posing it and changing its parameters, against closed forms.
#include "physics/physics.h"
#include "support/episodes.h"

#define BODY "(apiSchemas = [\"PhysicsRigidBodyAPI\", \"PhysicsCollisionAPI\", \"PhysicsMassAPI\"])"

// A mass of 2 kg on a spring of 200 N/m that aims at 0.1 m, and a box on the ground.
static const char bench[] =
    "(upAxis = \"Z\"\n metersPerUnit = 1)\n"
    "def Plane \"Ground\" (apiSchemas = [\"PhysicsCollisionAPI\"]) {}\n"
    "def Cube \"Slider\" " BODY " {\n double size = 0.2\n float physics:mass = 2\n"
    " double3 xformOp:translate = (0, 5, 1)\n"
    " uniform token[] xformOpOrder = [\"xformOp:translate\"]\n}\n"
    "def PhysicsPrismaticJoint \"Rail\" (apiSchemas = [\"PhysicsDriveAPI:linear\"]) {\n"
    " rel physics:body1 = </Slider>\n point3f physics:localPos0 = (0, 5, 1)\n"
    " float drive:linear:physics:stiffness = 200\n float drive:linear:physics:damping = 40\n"
    " float drive:linear:physics:targetPosition = 0.1\n}\n"
    "def Cube \"Box\" " BODY " {\n double size = 0.2\n double3 xformOp:translate = (0, 0, 0.1)\n"
    " uniform token[] xformOpOrder = [\"xformOp:translate\"]\n}\n";

typedef struct {
    sst_text log;
    sst_stage *stage;
    sst_world *world;
} fixture;

static void open_scene(fixture *it, const char *text)
{
    *it = (fixture){0};
    it->stage = open_text(text, &it->log);
    assert_int_equal(sst_world_open(it->stage, NULL, &it->world), SST_OK);
}

static void close_scene(fixture *it)
{
    sst_world_close(it->world);
    sst_stage_close(it->stage);
    free(it->log.items);
}

#define ARRAY(...)                                                                                 \
    ((sst_doubles){(const double[]){__VA_ARGS__}, SST_COUNT(((const double[]){__VA_ARGS__}))})

static double number(sst_world *world, sst_quantity quantity, size_t index)
{
    double values[MOST_NUMBERS];
    assert_int_equal(sst_world_read(world, quantity, values, sst_world_size(world, quantity)),
                     SST_OK);
    return values[index];
}

static double settle(sst_world *world, sst_quantity quantity)
{
    assert_int_equal(sst_world_run(world, sst_world_time(world) + 3), SST_OK);
    return number(world, quantity, 0);
}

static void dofs_have_names_and_limits(void **state)
{
    fixture it;
    open_scene(&it, workshop);
    size_t count;
    const sst_world_dof *dofs = sst_world_dofs(it.world, &count);
    const char *names[] = {"/Rail", "/Shoulder", "/Wrist.rotX", "/Wrist.rotY", "/Wrist.rotZ"};
    assert_int_equal(count, SST_COUNT(names));
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(dofs[i].name, names[i]);
    }
    assert_true(dofs[0].low == -1 && dofs[0].high == 1 && isinf(dofs[1].high));

    const int *bodies = sst_world_free_bodies(it.world, &count);
    assert_int_equal(count, 2);
    assert_string_equal(sst_world_scene(it.world)->bodies[bodies[0]].label.path, "/Resting");

    // The list outlasts a reset.
    assert_int_equal(sst_world_reset(it.world), SST_OK);
    assert_ptr_equal(sst_world_dofs(it.world, &count), dofs);
    assert_string_equal(dofs[4].name, names[4]);
    close_scene(&it);
}

static void each_act_replaces_the_last(void **state)
{
    fixture it;
    open_scene(&it, bench);
    sst_world_act(it.world, &(sst_action){.positions = ARRAY(0.5), .efforts = ARRAY(20)});
    assert_near(settle(it.world, SST_DOF_POSITIONS), 0.5 + 20.0 / 200, 1e-6);
    sst_world_act(it.world, &(sst_action){.velocities = ARRAY(-0.25)});
    assert_near(settle(it.world, SST_DOF_VELOCITIES), -0.25, 1e-6);
    sst_world_act(it.world, &(sst_action){.efforts = ARRAY(40)});
    assert_near(settle(it.world, SST_DOF_POSITIONS), 0.1 + 40.0 / 200, 1e-6);
    close_scene(&it);
}

static void the_later_of_a_port_and_an_act_decides(void **state)
{
    fixture it;
    open_scene(&it, bench);
    sst_world_set(it.world, "/Rail.velocity", 1);
    sst_world_set(it.world, "/Rail.force", 30);
    sst_world_act(it.world, &(sst_action){.positions = ARRAY(0.5), .efforts = ARRAY(20)});
    assert_near(settle(it.world, SST_DOF_POSITIONS), 0.6, 1e-6);

    sst_world_set(it.world, "/Rail.displacement", -0.2);
    assert_near(settle(it.world, SST_DOF_POSITIONS), -0.2, 1e-6);
    sst_world_act(it.world, &(sst_action){.efforts = ARRAY(0)});
    assert_near(settle(it.world, SST_DOF_POSITIONS), 0.1, 1e-6);
    close_scene(&it);
}

// With no damping x = x₀ + (x - x₀) cos ω t + (v / ω) sin ω t, where ω² = k / m.
static void a_spring_swings_as_its_new_state_and_parameters_say(void **state)
{
    fixture it;
    open_scene(&it, bench);
    sst_world_run(it.world, 0.3);
    sst_parameters parameters = {
        .masses = ARRAY(8, 1), .stiffnesses = ARRAY(72), .dampings = ARRAY(0)};
    assert_int_equal(sst_world_set_parameters(it.world, &parameters), SST_OK);

    for (int episode = 0; episode < 3; episode++) {
        sst_posture posture = {.dof_positions = ARRAY(0.4), .dof_velocities = ARRAY(0.6)};
        assert_int_equal(sst_world_set_state(it.world, &posture), SST_OK);
        sst_world_run(it.world, sst_world_time(it.world) + 1);
        assert_near(number(it.world, SST_DOF_POSITIONS, 0), 0.1 + 0.3 * cos(3) + 0.2 * sin(3),
                    2e-5);
        assert_int_equal(sst_world_reset(it.world), SST_OK);
    }
    close_scene(&it);
}

// A box slides for v² / (2 μ g), also after it has slept.
static void a_box_slides_as_its_new_friction_says(void **state)
{
    fixture it;
    open_scene(&it, bench);
    sst_world_run(it.world, 1);
    sst_world_set_parameters(it.world, &(sst_parameters){.frictions = ARRAY(0.1, 0.1, 0.3)});
    sst_posture posture = {.free_poses = ARRAY(1, 2, 0.1, 3, 0, 0, 0),
                           .free_velocities = ARRAY(2, 0, 0, 0, 0, 0)};
    assert_int_equal(sst_world_set_state(it.world, &posture), SST_OK);
    assert_near(settle(it.world, SST_FREE_POSES), 1 + 4 / (2 * 0.2 * 9.81), 1e-3);
    close_scene(&it);
}

static void gains_change_under_a_command(void **state)
{
    fixture it;
    open_scene(&it, bench);
    sst_world_act(it.world, &(sst_action){.positions = ARRAY(0), .efforts = ARRAY(20)});
    sst_world_set_parameters(it.world, &(sst_parameters){.stiffnesses = ARRAY(400)});
    assert_near(settle(it.world, SST_DOF_POSITIONS), 20.0 / 400, 1e-6);

    sst_world_set(it.world, "/Rail.velocity", 1);
    sst_world_run(it.world, 3.1);
    assert_true(number(it.world, SST_STIFFNESSES, 0) == 400);
    sst_world_set_parameters(it.world, &(sst_parameters){.stiffnesses = ARRAY(500)});
    assert_near(settle(it.world, SST_DOF_VELOCITIES), 1, 1e-6);
    assert_true(number(it.world, SST_STIFFNESSES, 0) == 500);
    close_scene(&it);
}

// Servos that act has made get their gains from the inertia, so they too must follow the masses.
static void new_masses_move_as_described_ones_do(void **state)
{
    sst_stage *stage = open_text(workshop, NULL);
    sst_physics *physics;
    assert_int_equal(sst_physics_read(stage, &physics), SST_OK);
    sst_world *worlds[2];
    assert_int_equal(sst_world_create(physics, NULL, &worlds[0]), SST_OK);

    double masses[6];
    for (int i = 0; i < 6; i++) {
        masses[i] = (i + 1) * 0.1 * number(worlds[0], SST_MASSES, (size_t)i);
        sst_physics_edit_body(physics, i)->mass.mass = masses[i];
    }
    assert_int_equal(sst_world_create(physics, NULL, &worlds[1]), SST_OK);
    play(worlds[0], 1, 5);
    sst_world_set_parameters(worlds[0], &(sst_parameters){.masses = {masses, 6}});
    sst_world_reset(worlds[0]);

    play(worlds[0], 2, 10);
    play(worlds[1], 2, 10);
    for (size_t i = 0; i < 5; i++) {
        assert_near(number(worlds[0], SST_DOF_POSITIONS, i),
                    number(worlds[1], SST_DOF_POSITIONS, i), 1e-7);
    }
    sst_world_close(worlds[0]);
    sst_world_close(worlds[1]);
    sst_physics_destroy(physics);
    sst_stage_close(stage);
}

// The velocities that are read back are measured from the bodies.
static void a_state_that_is_set_reads_back(void **state)
{
    fixture it;
    open_scene(&it, workshop);
    uint64_t seed = 5;
    for (int trial = 0; trial < 20; trial++) {
        double q[5];
        double v[5];
        for (size_t i = 0; i < 5; i++) {
            q[i] = random_between(&seed, -1, 1) * (i == 1 ? 20 : 1);
            v[i] = random_between(&seed, -3, 3);
        }
        sst_world_set_state(it.world, &(sst_posture){.dof_positions = {q, 5}});
        double height = number(it.world, SST_BODY_POSES, 2 * 7 + 2);
        sst_world_set_state(it.world, &(sst_posture){.dof_velocities = {v, 5}});
        assert_true(number(it.world, SST_BODY_POSES, 2 * 7 + 2) == height);
        for (size_t i = 0; i < 5; i++) {
            assert_near(number(it.world, SST_DOF_POSITIONS, i), q[i], 1e-12);
            assert_near(number(it.world, SST_DOF_VELOCITIES, i), v[i], 1e-9);
        }

        // The velocities of a ball are its spin in the axes of its second frame.
        sst_body_state hand = sst_world_body(it.world, 2);
        sst_vec3 spin =
            sst_sub(hand.angular_velocity, sst_world_body(it.world, 1).angular_velocity);
        assert_near(
            sst_distance(sst_unrotate(hand.pose.orientation, spin), (sst_vec3){v[2], v[3], v[4]}),
            0, 1e-9);
        assert_near(sst_world_joint(it.world, 3).gap, 0, 1e-12);
    }
    close_scene(&it);
}

static void a_posed_world_forgets_where_it_was(void **state)
{
    uint64_t digests[2];
    for (int i = 0; i < 2; i++) {
        fixture it;
        open_scene(&it, bench);
        sst_world_set_state(it.world, &(sst_posture){.free_velocities = ARRAY(i, 0, i, i, 0, 0)});
        play(it.world, (uint64_t)i, 10);
        sst_world_act(it.world, &(sst_action){.positions = ARRAY(0)});
        sst_world_set_state(it.world,
                            &(sst_posture){ARRAY(0.2), ARRAY(1), ARRAY(0, 0, 0.2, 1, 0.2, 0, 0),
                                           ARRAY(1, 0, 0, 0, 2, 0)});
        digests[i] = play(it.world, 7, 20);
        close_scene(&it);
    }
    assert_int_equal(digests[0], digests[1]);
}

static void assert_refused(fixture *it, sst_status status, const char *words)
{
    assert_int_equal(status, SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&it->log), "world/array");
    assert_contains(sst_text_string(&it->log), words);
    it->log.count = 0;
}

static void a_bad_array_changes_nothing(void **state)
{
    fixture it;
    open_scene(&it, bench);
    sst_world *world = it.world;
    uint64_t before = digest(world);

    sst_action action = {.positions = ARRAY(1), .efforts = ARRAY(1, 2)};
    assert_refused(&it, sst_world_act(world, &action),
                   "efforts has 2 numbers, but needs 1: 1 for each of 1 dofs");
    action.efforts = ARRAY(NAN);
    assert_refused(&it, sst_world_act(world, &action), "efforts[0] is not finite");

    sst_posture posture = {.dof_positions = ARRAY(1), .free_poses = ARRAY(0, 0, 1, 0, 0, 0, 0)};
    assert_refused(&it, sst_world_set_state(world, &posture), "its quaternion is zero");
    posture.free_poses = ARRAY(0, 0, 1e300, 1, 0, 0, 0);
    assert_refused(&it, sst_world_set_state(world, &posture), "free_poses[0] is beyond");

    sst_parameters parameters = {.masses = ARRAY(3, 3), .dampings = ARRAY(-1)};
    assert_refused(&it, sst_world_set_parameters(world, &parameters), "which is negative");
    parameters = (sst_parameters){.masses = ARRAY(3, 0)};
    assert_refused(&it, sst_world_set_parameters(world, &parameters), "masses[1] is 0");

    double values[3];
    assert_refused(&it, sst_world_read(world, SST_FREE_POSES, values, 3), "needs 7");
    assert_int_equal(digest(world), before);
    assert_near(settle(world, SST_DOF_POSITIONS), 0.1, 1e-6);
    close_scene(&it);
}

static void a_dof_with_an_actuator_takes_only_controls(void **state)
{
    fixture it = {0};
    it.stage = open_text(bench, &it.log);
    sst_physics *physics;
    assert_int_equal(sst_physics_read(it.stage, &physics), SST_OK);
    sst_actuator motor = sst_actuator_defaults();
    motor.label.name = "motor";
    motor.joint = 0;
    sst_physics_add_actuator(physics, &motor);
    assert_int_equal(sst_world_create(physics, NULL, &it.world), SST_OK);
    sst_physics_destroy(physics);

    assert_refused(&it, sst_world_act(it.world, &(sst_action){.positions = ARRAY(1)}),
                   "the actuator motor moves /Rail");
    sst_world_act(it.world, &(sst_action){.positions = ARRAY(0), .controls = ARRAY(10)});
    assert_near(settle(it.world, SST_DOF_POSITIONS), 0.1 + 10.0 / 200, 1e-6);
    close_scene(&it);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dofs_have_names_and_limits),
        cmocka_unit_test(each_act_replaces_the_last),
        cmocka_unit_test(the_later_of_a_port_and_an_act_decides),
        cmocka_unit_test(a_spring_swings_as_its_new_state_and_parameters_say),
        cmocka_unit_test(a_box_slides_as_its_new_friction_says),
        cmocka_unit_test(gains_change_under_a_command),
        cmocka_unit_test(new_masses_move_as_described_ones_do),
        cmocka_unit_test(a_state_that_is_set_reads_back),
        cmocka_unit_test(a_posed_world_forgets_where_it_was),
        cmocka_unit_test(a_bad_array_changes_nothing),
        cmocka_unit_test(a_dof_with_an_actuator_takes_only_controls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
