// Descriptions are exported, and MuJoCo must then move them as closed forms say.
#include <mujoco/mujoco.h>

#include "physics/assembly.h"
#include "support/mechanism.h"

// A description with no gravity, its findings, and then its export.
typedef struct {
    sst_physics *physics;
    sst_text log;
    mjModel *model;
    mjData *data;
} exported;

static int set_up(void **state)
{
    exported *it = sst_allocate(1, sizeof *it);
    it->physics = sst_physics_create(2, logging_sink(&it->log));
    sst_physics_set_gravity(it->physics, (sst_vec3){0, 0, 0});
    *state = it;
    return 0;
}

static int tear_down(void **state)
{
    exported *it = *state;
    mj_deleteData(it->data);
    mj_deleteModel(it->model);
    sst_physics_destroy(it->physics);
    free(it->log.items);
    free(it);
    return 0;
}

static void load(exported *it)
{
    void *xml;
    size_t size;
    char error[1000] = "";
    if (sst_physics_encode(it->physics, ".xml", &xml, &size) != SST_OK) {
        fail_msg("%s", sst_text_string(&it->log));
    }
    mjSpec *spec = mj_parseXMLString(xml, NULL, error, sizeof error);
    assert_non_null(spec);
    it->model = mj_compile(spec, NULL);
    assert_non_null(it->model);
    it->data = mj_makeData(it->model);
    mj_resetDataKeyframe(it->model, it->data, 0);
    mj_deleteSpec(spec);
    free(xml);
}

static void run(exported *it, double seconds)
{
    for (long i = lround(seconds / it->model->opt.timestep); i > 0; i--) {
        mj_step(it->model, it->data);
    }
    mj_forward(it->model, it->data);
}

// 2 kg, and 0.5 kg m² about every axis.
static sst_body rotor_at(double x)
{
    sst_body body = sst_body_defaults();
    body.pose.position.x = x;
    body.mass = (sst_mass){2, 0, {0, 0, 0}, {0.5, 0.5, 0.5}, SST_NO_TURN};
    return body;
}

// Adds a body, and a joint from the world to it along z. Returns that joint's freedom.
static sst_freedom *add_mounted(exported *it, sst_joint_type type, sst_body body)
{
    sst_joint joint = sst_joint_defaults(type, 2);
    joint.bodies[1] = sst_physics_add_body(it->physics, &body);
    joint.frames[0] = body.pose;
    int index = sst_physics_add_joint(it->physics, &joint);
    return &sst_physics_edit_joint(it->physics, index)->freedoms[sst_joint_freedom(&joint)];
}

static sst_freedom *add_rotor(exported *it)
{
    return add_mounted(it, SST_REVOLUTE_JOINT, rotor_at((double)it->physics->scene.body_count));
}

static sst_drive servo(double stiffness, double damping, double max_force)
{
    return (sst_drive){
        .enabled = true, .stiffness = stiffness, .damping = damping, .max_force = max_force};
}

static void the_control_is_a_position_a_velocity_or_a_force(void **state)
{
    exported *it = *state;
    sst_freedom *aimed = add_rotor(it);
    aimed->drive = servo(200, 20, INFINITY);
    aimed->drive.position = aimed->position = 0.7;
    sst_freedom *turning = add_rotor(it);
    turning->drive = servo(0, 20, INFINITY);
    turning->drive.velocity = turning->velocity = 3;
    add_rotor(it)->drive = servo(0, 0, 0.5);
    load(it);
    assert_string_equal(sst_text_string(&it->log), "");

    // The first keyframe is a steady state.
    run(it, 0.1);
    assert_double_equal(it->data->ctrl[0], 0.7, 0);
    assert_double_equal(it->data->qpos[0], 0.7, 1e-9);
    assert_double_equal(it->data->qvel[1], 3, 1e-9);

    memcpy(it->data->ctrl, (double[]){-0.2, -1, 9}, 3 * sizeof(double));
    run(it, 1);
    assert_double_equal(it->data->qpos[0], -0.2, 1e-6);
    assert_double_equal(it->data->qvel[1], -1, 1e-6);
    assert_double_equal(it->data->qvel[2], 0.5 / 0.5, 1e-6);
}

// The link is light and has a mimic, whose constraint MuJoCo solves without the servo's damping.
static void a_servo_of_any_gains_comes_to_rest_at_its_target(void **state)
{
    exported *it = *state;
    static const double gains[][3] = {{3.4e6, 3.4e5, 100},
                                      {3.4e6, 3.4e5, INFINITY},
                                      {1e7, 0, 10},
                                      {1e14, 0, INFINITY},
                                      {5, 0, 1e3}};
    for (int i = 0; i < (int)SST_COUNT(gains); i++) {
        sst_body light = rotor_at(i);
        light.mass.inertia = (sst_vec3){2e-5, 2e-5, 2e-5};
        add_mounted(it, SST_REVOLUTE_JOINT, light)->drive =
            servo(gains[i][0], gains[i][1], gains[i][2]);
        add_mounted(it, SST_REVOLUTE_JOINT, light);
        sst_physics_add_coupling(it->physics,
                                 &(sst_coupling){.joints = {2 * i + 1, 2 * i}, .gearing = -1});
    }
    load(it);
    assert_contains(sst_text_string(&it->log), "servo stiffness from 3.4e+06 to 5e+03");
    assert_double_equal(it->model->opt.timestep, 1e-3, 0);

    // The first two keep their time constant of 0.1 s.
    mju_fill(it->data->ctrl, 0.1, (int)it->model->nu);
    run(it, 0.1);
    assert_double_equal(it->data->qpos[0], 0.1 * (1 - exp(-1)), 2e-3);
    assert_double_equal(it->data->qpos[2], 0.1 * (1 - exp(-1)), 2e-3);
    run(it, 1.4);
    for (int i = 0; i < it->model->nv; i++) {
        assert_double_equal(it->data->qpos[i], 0.1, 1e-4);
        assert_double_equal(it->data->qvel[i], 0, 1e-3);
    }
}

static void springs_losses_and_soft_limits_keep_their_values(void **state)
{
    exported *it = *state;
    sst_freedom *sprung = add_rotor(it);
    sprung->stiffness = 400;
    sprung->damping = 40;
    sprung->per_inertia = true;
    sprung->rest = 0.3;

    sst_freedom *rubbing = add_rotor(it);
    rubbing->armature = 1.5;
    rubbing->friction = 0.2;
    rubbing->velocity = 1;

    sst_freedom *stopped = add_rotor(it);
    stopped->high = 0;
    stopped->limit_stiffness = 100;
    stopped->limit_damping = 15;
    stopped->drive = servo(0, 0, INFINITY);
    stopped->drive.effort = 5;

    load(it);
    assert_string_equal(sst_text_string(&it->log), "");
    assert_double_equal(it->model->jnt_stiffness[0], 400 * 0.5, 1e-9);
    run(it, 2);
    assert_double_equal(it->data->qpos[0], 0.3, 1e-6);
    assert_double_equal(it->data->qvel[1], 1 - 2 * 0.2 / 2, 1e-3);
    assert_double_equal(it->data->qpos[2], 5.0 / 100, 1e-4);
}

// The leader is held at 0.5, away from its start, and a force of 1 pulls each follower.
static void couplings_follow_their_polynomial_and_yield_by_their_stiffness(void **state)
{
    exported *it = *state;
    sst_freedom *leader = add_rotor(it);
    leader->drive = servo(1e5, 500, INFINITY);
    leader->drive.position = 0.5;
    leader->position = 0.2;
    for (int i = 1; i <= 2; i++) {
        sst_freedom *follower = add_rotor(it);
        follower->drive = servo(0, 0, INFINITY);
        follower->drive.effort = 1;
    }

    sst_coupling rigid = {.joints = {1, 0}, .gearing = 1, .offset = -0.1, .higher = {2, 3, 4}};
    sst_coupling soft = {
        .joints = {2, 0}, .gearing = -2, .stiffness = 900, .damping = 140, .per_inertia = true};
    sst_physics_add_coupling(it->physics, &rigid);
    sst_physics_add_coupling(it->physics, &soft);
    load(it);
    run(it, 2);

    double y = it->data->qpos[0];
    double inertia = 1 / (1 / 0.5 + 4 / 0.5);
    assert_double_equal(y, 0.5, 1e-3);
    assert_double_equal(it->data->qpos[1], 0.1 - y - 2 * y * y - 3 * pow(y, 3) - 4 * pow(y, 4),
                        1e-5);
    assert_double_equal(it->data->qpos[2] - 2 * y, 1 / (900 * inertia), 1e-5);
}

static sst_actuator servo_actuator(double stiffness, double damping, double control)
{
    sst_actuator actuator = sst_actuator_defaults();
    actuator.gain[0] = stiffness;
    actuator.bias[1] = -stiffness;
    actuator.bias[2] = -damping;
    actuator.input.control = control;
    return actuator;
}

// The length is 0.3 + a + 2 b, and equal rotors share a change of it as 1 to 2.
static void a_fixed_tendon_keeps_its_offset(void **state)
{
    exported *it = *state;
    add_rotor(it);
    add_rotor(it);
    sst_tendon tendon = sst_tendon_defaults();
    tendon.joints = (sst_tendon_joint[]){{0, 1, 1}, {1, 2, 2}};
    tendon.joint_count = 2;
    tendon.offset = 0.3;
    sst_actuator actuator = servo_actuator(20, 3, 0.8);
    actuator.tendon = sst_physics_add_tendon(it->physics, &tendon);
    sst_physics_add_actuator(it->physics, &actuator);
    load(it);
    run(it, 3);
    assert_double_equal(it->data->qpos[0], 0.1, 2e-3);
    assert_double_equal(it->data->qpos[1], 0.2, 2e-3);
}

// Each mass hangs by a rope that is geared 2 to 1, and so sinks by m g / 4 k. The second rope is
// far too stiff for MuJoCo's springs.
static void spatial_tendons_stretch_by_their_stiffness(void **state)
{
    exported *it = *state;
    const double stiffnesses[] = {500, 5e6};
    sst_physics_set_gravity(it->physics, (sst_vec3){0, 0, -10});
    for (int i = 0; i < 2; i++) {
        add_mounted(it, SST_PRISMATIC_JOINT, rotor_at(i))->damping = 100;
        sst_site hook = {.body = SST_NONE, .pose = {{i, 0, 1}, SST_NO_TURN}};
        sst_tendon rope = sst_tendon_defaults();
        rope.sites = (sst_tendon_site[]){
            {sst_physics_add_site(it->physics, &hook), 0},
            {sst_physics_add_site(it->physics, &(sst_site){.body = i, .pose = SST_NO_MOVE}), 2}};
        rope.site_count = 2;
        rope.stiffness = stiffnesses[i];
        sst_physics_add_tendon(it->physics, &rope);
    }
    load(it);
    run(it, 1);
    for (int i = 0; i < 2; i++) {
        assert_double_equal(it->data->qpos[i] * stiffnesses[i], -2 * 10 / 4.0, 1e-3);
    }
}

static void actuators_keep_their_gears_lags_delays_and_integrals(void **state)
{
    exported *it = *state;
    sst_actuator laws[] = {sst_actuator_defaults(), sst_actuator_defaults(),
                           sst_actuator_defaults(), servo_actuator(200, 20, 0)};
    laws[0].gear = 0.25;
    laws[0].control_range[1] = 2;
    laws[1].activation = SST_FILTER;
    laws[1].lag = 0.5;
    laws[2].delay = 0.25;
    laws[3].integral_gain = 1000;
    for (int i = 0; i < 4; i++) {
        sst_freedom *freedom = add_rotor(it);
        freedom->stiffness = i == 3 ? 50 : 0;
        freedom->actuator_range[1] = i == 2 ? 1 : INFINITY;
        laws[i].joint = i;
        sst_physics_add_actuator(it->physics, &laws[i]);
    }

    sst_body free_body = rotor_at(9);
    sst_site nozzle = {.body = sst_physics_add_body(it->physics, &free_body),
                       .pose = {{0, 0, 0}, sst_quat_from_turn((sst_vec3){0, M_PI / 2, 0})}};
    sst_actuator thruster = sst_actuator_defaults();
    thruster.site = sst_physics_add_site(it->physics, &nozzle);
    thruster.site_force.z = 4;
    sst_physics_add_actuator(it->physics, &thruster);

    load(it);
    assert_string_equal(sst_text_string(&it->log), "");
    mju_fill(it->data->ctrl, 3, 5);
    run(it, 2);
    assert_double_equal(it->data->qvel[0], 0.25 * 2 * 2 / 0.5, 1e-6);
    assert_double_equal(it->data->qvel[1], 3 * (2 - 0.5 * (1 - exp(-4))) / 0.5, 1e-2);
    assert_double_equal(it->data->qvel[2], 1 * (2 - 0.25) / 0.5, 1e-2);
    assert_double_equal(it->data->qpos[3], 3, 1e-3);
    assert_double_equal(it->data->qvel[4], 3 * 4 * 2 / 2.0, 1e-6);
}

static void stacked_joints_share_one_body(void **state)
{
    exported *it = *state;
    sst_body between = rotor_at(0);
    between.mass = (sst_mass){1e-9, 0, {0, 0, 0}, {1e-12, 1e-12, 1e-12}, SST_NO_TURN};
    between.carries = 1;
    add_mounted(it, SST_REVOLUTE_JOINT, between)->position = M_PI / 2;

    sst_body bob = rotor_at(1);
    sst_joint pitch = sst_joint_defaults(SST_REVOLUTE_JOINT, 1);
    pitch.bodies[0] = 0;
    pitch.bodies[1] = sst_physics_add_body(it->physics, &bob);
    pitch.frames[1].position.x = -1;
    sst_physics_add_joint(it->physics, &pitch);
    load(it);
    assert_int_equal(it->model->nbody, 2);
    assert_int_equal(it->model->body_jntnum[1], 2);

    memcpy(it->data->qpos, (double[]){0.3, 0.4}, 2 * sizeof(double));
    run(it, 0);
    assert_double_equal(it->data->xpos[3], cos(0.4) * cos(0.3), 1e-9);
    assert_double_equal(it->data->xpos[4], cos(0.4) * sin(0.3), 1e-9);
    assert_double_equal(it->data->xpos[5], -sin(0.4), 1e-9);
}

// A slider that is driven, and limited, closes the loop of a slider that is free.
static void a_joint_that_closes_a_loop_keeps_its_drive_and_limit(void **state)
{
    exported *it = *state;
    add_mounted(it, SST_PRISMATIC_JOINT, rotor_at(0));
    sst_joint second = it->physics->scene.joints[0];
    second.freedoms[2].drive = servo(0, 0, INFINITY);
    second.freedoms[2].drive.effort = 1;
    second.freedoms[2].high = 0.3;
    sst_physics_add_joint(it->physics, &second);
    load(it);
    run(it, 1);
    assert_double_equal(it->data->qpos[0], 0.5 * 1 / 2, 1e-3);
    run(it, 1);
    assert_double_equal(it->data->qpos[0], 0.3, 1e-3);
}

// Gravity pulls the bob sideways, while it spins about its own axis.
static void a_cone_stops_a_swing_and_not_a_twist(void **state)
{
    exported *it = *state;
    sst_physics_set_gravity(it->physics, (sst_vec3){10, 0, 0});
    sst_body bob = rotor_at(0);
    bob.mass = (sst_mass){2, 0, {0, 0, 1}, {1e-3, 1e-3, 1e-3}, SST_NO_TURN};
    bob.angular_velocity.z = 2;
    sst_joint ball = sst_joint_defaults(SST_SPHERICAL_JOINT, 2);
    ball.bodies[1] = sst_physics_add_body(it->physics, &bob);
    ball.cone[0] = ball.cone[1] = 0.5;
    sst_physics_add_joint(it->physics, &ball);
    load(it);
    run(it, 2);
    assert_string_equal(sst_text_string(&it->log), "");
    assert_double_equal(acos(it->data->xipos[5]), 0.5, 2e-3);
    assert_double_equal(it->data->qvel[2], 2, 5e-2);
}

// They arrive at different moments within a step.
static void a_limit_does_not_rebound(void **state)
{
    exported *it = *state;
    for (int i = 0; i < 5; i++) {
        sst_freedom *slider = add_mounted(it, SST_PRISMATIC_JOINT, rotor_at(i));
        slider->high = 0.05 + 2e-4 * i;
        slider->velocity = 1;
    }
    load(it);
    run(it, 0.2);
    for (int i = 0; i < 5; i++) {
        assert_double_equal(it->data->qvel[i], 0, 0.03);
    }
}

static void a_conveyor_carries_a_body_whose_axes_are_locked(void **state)
{
    exported *it = *state;
    sst_physics_set_gravity(it->physics, (sst_vec3){0, 0, -10});
    sst_body bodies[] = {sst_body_defaults(), rotor_at(0)};
    bodies[0].motion = SST_KINEMATIC;
    bodies[0].surface_velocity = (sst_vec3){0.2, 0.1, 0};
    bodies[1].pose.position.z = 1;
    bodies[1].gravity_scale = 0.5;
    bodies[1].locked = 1 << 1 | 7 << SST_ROT_X;
    for (int i = 0; i < 2; i++) {
        sst_collider box = sst_collider_defaults();
        box.geometry.body = sst_physics_add_body(it->physics, &bodies[i]);
        box.geometry.pose.orientation = sst_quat_from_turn((sst_vec3){0, 0, 0.4 * i + 0.3});
        box.contact_dimension = i ? 1 : 4;
        box.priority = -i;
        sst_physics_add_collider(it->physics, &box);
    }
    load(it);
    run(it, 1);
    assert_int_equal(it->model->nv, 2);
    assert_int_equal(it->data->contact[0].dim, 4);
    assert_double_equal(it->data->qvel[0], 0.2, 1e-2);
    assert_double_equal(it->data->qfrc_gravcomp[1], 0.5 * 2 * 10, 1e-9);
}

static void assert_placed(exported *it, const sst_assembly *assembly, const sst_scene *scene)
{
    run(it, 0);
    for (size_t i = 0; i < scene->body_count; i++) {
        const sst_placed_body *placed = &assembly->bodies[i];
        int id = mj_name2id(it->model, mjOBJ_BODY, scene->bodies[i].label.name);
        const double *q = it->data->xquat + 4 * id;
        const double *p = it->data->xpos + 3 * id;
        double twist[6];
        mj_objectVelocity(it->model, it->data, mjOBJ_BODY, id, twist, 0);

        sst_quat turn = {q[0], q[1], q[2], q[3]};
        assert_true(sst_distance((sst_vec3){p[0], p[1], p[2]}, placed->pose.position) < 1e-9);
        assert_true(sst_length(sst_turn_between(turn, placed->pose.orientation)) < 1e-9);
        assert_true(sst_distance((sst_vec3){twist[0], twist[1], twist[2]},
                                 placed->angular_velocity) < 1e-9);
        assert_true(sst_distance((sst_vec3){twist[3], twist[4], twist[5]}, placed->velocity) <
                    1e-9);
    }
}

// A floating chain of ball joints and of generic joints with limits, in both orders of bodies.
static void keyframes_put_every_body_where_its_state_does(void **state)
{
    exported *it = *state;
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    uint64_t seed = 5;
    sst_joint_setting settings[4 * 3];
    for (int i = 0; i < 5; i++) {
        sst_body body = rotor_at(i);
        body.label.name = names[i];
        body.mass.centre = (sst_vec3){0.1, 0.2, 0.3};
        body.pose.orientation = sst_quat_from_turn((sst_vec3){0.3, 0.1 * i, 0.5});
        sst_physics_add_body(it->physics, &body);
    }
    for (int i = 0; i < 4; i++) {
        sst_joint joint =
            sst_joint_defaults(i < 2 ? SST_SPHERICAL_JOINT : SST_GENERIC_JOINT, i % 2);
        joint.bodies[i % 2] = i;
        joint.bodies[1 - i % 2] = i + 1;
        joint.frames[0] = (sst_pose){{0.2, 0.1, 0}, sst_quat_from_turn((sst_vec3){0.2, 0.4, 0.1})};
        for (int k = 0; k < 3; k++) {
            sst_freedom *turn = &joint.freedoms[SST_ROT_X + k];
            turn->position = random_between(&seed, -0.8, 0.8);
            turn->velocity = random_between(&seed, -1, 1);
            turn->low = i < 2 ? -INFINITY : -2 + 0.1 * (i == 2 ? k : -k);
            turn->high = -turn->low;
            sst_lock_freedom(&joint.freedoms[k]);
            settings[3 * i + k] = (sst_joint_setting){
                i, SST_ROT_X + k, random_between(&seed, -0.8, 0.8), random_between(&seed, -1, 1)};
        }
        sst_physics_add_joint(it->physics, &joint);
    }

    sst_body_setting root = {
        0, {{1, 2, 3}, sst_quat_from_turn((sst_vec3){1, 0, 1})}, {1, 0, 0}, {0, 2, 0}};
    sst_named_state home = {.label.name = "home",
                            .joints = settings,
                            .joint_count = SST_COUNT(settings),
                            .bodies = &root,
                            .body_count = 1};
    assert_int_equal(sst_physics_add_state(it->physics, &home), 0);
    load(it);

    sst_arena arena = {0};
    sst_assembly assembly = sst_assemble(it->physics, &arena);
    assert_placed(it, &assembly, &it->physics->scene);

    sst_physics_start_from(it->physics, 0);
    assembly = sst_assemble(it->physics, &arena);
    mj_resetDataKeyframe(it->model, it->data, mj_name2id(it->model, mjOBJ_KEY, "home"));
    assert_placed(it, &assembly, &it->physics->scene);
    sst_arena_free(&arena);
}

static void a_large_scene_is_tried_in_parts_and_its_last_part_can_fail(void **state)
{
    exported *it = *state;
    for (int i = 0; i < 1100; i++) {
        sst_body body = rotor_at(i);
        body.motion = SST_STATIC;
        sst_physics_add_body(it->physics, &body);
    }
    add_rotor(it)->drive = servo(3.4e6, 3.4e5, 1000);
    load(it);
    assert_contains(sst_text_string(&it->log), "tried the model in 5 parts");
    it->data->ctrl[0] = 0.1;
    run(it, 1);
    assert_double_equal(it->data->qpos[0], 0.1, 1e-4);

    void *xml;
    size_t size;
    add_rotor(it)->velocity = 1e11;
    assert_int_equal(sst_physics_encode(it->physics, ".xml", &xml, &size), SST_ERROR_INPUT);
    assert_contains(sst_text_string(&it->log), "physics/unstable-in-mujoco");
}

static int heard;

static void count_message(const mjLogMessage *message)
{
    heard++;
}

static void the_hosts_handler_hears_nothing_of_a_trial_and_stays(void **state)
{
    exported *it = *state;
    void *xml;
    size_t size;
    mjfLogHandler before = mju_setLogHandler(count_message);
    add_rotor(it)->velocity = 1e11;
    assert_int_equal(sst_physics_encode(it->physics, ".xml", &xml, &size), SST_ERROR_INPUT);
    assert_int_equal(heard, 0);
    mju_warning("of the host's own");
    assert_int_equal(heard, 1);
    mju_setLogHandler(before);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_control_is_a_position_a_velocity_or_a_force),
        TEST(a_servo_of_any_gains_comes_to_rest_at_its_target),
        TEST(springs_losses_and_soft_limits_keep_their_values),
        TEST(couplings_follow_their_polynomial_and_yield_by_their_stiffness),
        TEST(a_fixed_tendon_keeps_its_offset),
        TEST(spatial_tendons_stretch_by_their_stiffness),
        TEST(actuators_keep_their_gears_lags_delays_and_integrals),
        TEST(stacked_joints_share_one_body),
        TEST(a_joint_that_closes_a_loop_keeps_its_drive_and_limit),
        TEST(a_cone_stops_a_swing_and_not_a_twist),
        TEST(a_limit_does_not_rebound),
        TEST(a_conveyor_carries_a_body_whose_axes_are_locked),
        TEST(keyframes_put_every_body_where_its_state_does),
        TEST(a_large_scene_is_tried_in_parts_and_its_last_part_can_fail),
        TEST(the_hosts_handler_hears_nothing_of_a_trial_and_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
