// Inverse kinematics: goals that are known to be in reach, limits, mimics, loops and bad requests.
#include "support/linkages.h"
#include "support/mechanism.h"

enum { SEEDS = 300 };

static sst_ik_result reach(sst_world *world, const char *prim, const sst_ik_goal *goal,
                           double *solution)
{
    sst_ik_result result;
    assert_int_equal(sst_world_inverse_kinematics(world, prim, goal, NULL, solution, &result),
                     SST_OK);

    sst_pose pose;
    assert_int_equal(sst_world_pose_at(world, prim, solution, &pose), SST_OK);
    assert_near(result.position_error, sst_distance(pose.position, goal->pose.position), 1e-12, 0);
    return result;
}

static sst_ik_goal goal_at(double x, double y, double z)
{
    sst_ik_goal goal = sst_ik_goal_defaults();
    goal.pose.position = (sst_vec3){x, y, z};
    return goal;
}

// ---- Random trees ----

static void choose_within_limits(const sst_scene *scene, uint64_t seed, double *positions)
{
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        double lean = 0.7 * sst_least(3, sst_least(joint->cone[0], joint->cone[1]));
        for (int k = 0; k < SST_DISTANCE; k++) {
            const sst_freedom *freedom = &joint->freedoms[k];
            if (!sst_is_locked(freedom)) {
                *positions++ = random_between(&seed, sst_most(freedom->low, -lean),
                                              sst_least(freedom->high, lean));
            }
        }
    }
}

static void assert_within_limits(const sst_scene *scene, const double *positions)
{
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        double values[SST_FREEDOMS] = {0};
        for (int k = 0; k < SST_DISTANCE; k++) {
            if (!sst_is_locked(&joint->freedoms[k])) {
                values[k] = *positions++;
                assert_true(values[k] >= joint->freedoms[k].low &&
                            values[k] <= joint->freedoms[k].high);
            }
        }
        assert_true(hypot(values[SST_ROT_X + (joint->axis + 2) % 3] / joint->cone[0],
                          values[SST_ROT_X + (joint->axis + 1) % 3] / joint->cone[1]) < 1 + 1e-12);
    }
}

static void goals_in_reach_are_reached_within_the_limits(void **state)
{
    int iterations = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        twin_linkage twin = twin_linkage_create(seed, (linkage_recipe){.is_limited = seed % 3});
        const char *tip = twin.scene->sites[twin.scene->site_count - 1].label.name;
        double positions[MOST_COLUMNS];
        sst_ik_goal goal = sst_ik_goal_defaults();
        goal.oriented = seed % 2;
        choose_within_limits(twin.scene, seed, positions);
        assert_int_equal(sst_world_pose_at(twin.world, tip, positions, &goal.pose), SST_OK);

        sst_ik_result result = reach(twin.world, tip, &goal, positions);
        assert_near(result.position_error + result.angle_error, 0, 2e-6, seed);
        assert_true(result.reached);
        assert_within_limits(twin.scene, positions);
        iterations += result.iterations;

        // A goal that is far out of reach presses the joints against their limits.
        goal.pose.position.x += 50;
        goal.restarts = 1;
        reach(twin.world, tip, &goal, positions);
        assert_within_limits(twin.scene, positions);
        twin_linkage_destroy(&twin);
    }
    print_message("%.1f iterations for each goal\n", (double)iterations / SEEDS);
}

// These have disabled joints, kinematic bodies, distance joints, and ties that cannot all hold.
static void any_mechanism_gives_a_finite_solution_that_repeats(void **state)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        sst_physics *physics = random_mechanism(seed, false, (sst_sink){0});
        sst_world *world;
        assert_int_equal(sst_world_create(physics, NULL, &world), SST_OK);
        const char *tip = physics->scene.bodies[physics->scene.body_count - 1].label.name;
        size_t count = sst_world_kinematic_layout(world).dof_count;
        sst_ik_goal goal = goal_at(0.5, 0.5, 0.5);
        goal.restarts = 2;

        double solutions[2][64];
        assert_true(isfinite(reach(world, tip, &goal, solutions[0]).position_error));
        reach(world, tip, &goal, solutions[1]);
        assert_memory_equal(solutions[0], solutions[1], count * sizeof(double));
        sst_world_close(world);
        sst_physics_destroy(physics);
    }
}

// ---- Linkages in the plane z = 0 ----

static int add_link(sst_physics *physics, const char *name, double x, double y)
{
    sst_body body = sst_body_defaults();
    body.label.name = name;
    body.pose.position = (sst_vec3){x, y, 0};
    body.mass = (sst_mass){.mass = 1, .inertia = {1, 1, 1}, .axes = SST_NO_TURN};
    return sst_physics_add_body(physics, &body);
}

static sst_joint hinge_at(const sst_physics *physics, int first, int second, double x, double y)
{
    sst_joint joint = sst_joint_defaults(SST_REVOLUTE_JOINT, 2);
    joint.bodies[0] = first;
    joint.bodies[1] = second;
    for (int i = 0; i < 2; i++) {
        joint.frames[i].position =
            sst_sub((sst_vec3){x, y, 0}, sst_pose_of(&physics->scene, joint.bodies[i]).position);
    }
    return joint;
}

static void add_hinge(sst_physics *physics, int first, int second, double x, double y)
{
    sst_joint joint = hinge_at(physics, first, second, x, y);
    sst_physics_add_joint(physics, &joint);
}

static sst_world *start(sst_physics *physics)
{
    sst_world *world;
    assert_int_equal(sst_world_create(physics, NULL, &world), SST_OK);
    sst_physics_destroy(physics);
    return world;
}

// Two links of 1 m, stretched along x. The origin of each is at its far end.
static sst_physics *two_links(sst_sink sink)
{
    sst_physics *physics = sst_physics_create(2, sink);
    add_hinge(physics, SST_NONE, add_link(physics, "upper", 1, 0), 0, 0);
    add_hinge(physics, 0, add_link(physics, "tip", 2, 0), 1, 0);
    return physics;
}

static void a_stretched_arm_bends_and_stops_nearest_to_a_far_goal(void **state)
{
    sst_world *world = start(two_links((sst_sink){0}));
    double q[2];
    sst_ik_goal goal = goal_at(1, 0, 0);
    assert_true(reach(world, "tip", &goal, q).reached);
    assert_near(fabs(q[1]), 2 * M_PI / 3, 1e-5, 0);

    goal = goal_at(0, 3, 0);
    sst_ik_result result = reach(world, "tip", &goal, q);
    assert_false(result.reached);
    assert_near(result.position_error, 1, 1e-6, 0);
    assert_near(q[0], M_PI / 2, 1e-3, 0);

    goal = goal_at(1, 1, 0);
    goal.dofs = (int[]){1};
    goal.dof_count = 1;
    assert_true(reach(world, "tip", &goal, q).reached);
    assert_true(q[0] == 0);
    sst_world_close(world);
}

static void a_mimic_follows_whichever_joint_is_listed(void **state)
{
    // The elbow turns by twice the shoulder's angle, and a little more.
    sst_physics *physics = two_links((sst_sink){0});
    sst_physics_add_coupling(physics,
                             &(sst_coupling){.joints = {1, 0}, .gearing = -2, .higher = {-0.5}});
    sst_world *world = start(physics);
    for (int listed = 0; listed < 3; listed++) {
        double q[2];
        sst_ik_goal goal = goal_at(cos(0.4) + cos(1.28), sin(0.4) + sin(1.28), 0);
        goal.dofs = listed < 2 ? &listed : NULL;
        goal.dof_count = 1;
        assert_true(reach(world, "tip", &goal, q).reached);
        assert_near(q[0], 0.4, 1e-6, listed);

        goal.pose.position.y = -0.2;
        assert_false(reach(world, "tip", &goal, q).reached);
        assert_near(q[1], 2 * q[0] + 0.5 * q[0] * q[0], 1e-9, listed);
    }
    sst_world_close(world);
}

// Two cranks of 1 m stand 2 m apart, and a bar joins their tops. The bar never turns.
static sst_world *parallelogram(double limit)
{
    sst_physics *physics = sst_physics_create(2, (sst_sink){0});
    add_hinge(physics, SST_NONE, add_link(physics, "left", 0, 1), 0, 0);
    add_hinge(physics, SST_NONE, add_link(physics, "right", 2, 1), 2, 0);
    add_hinge(physics, 0, add_link(physics, "bar", 1, 1), 0, 1);
    sst_joint closing = hinge_at(physics, 1, 2, 2, 1);
    closing.freedoms[SST_ROT_X + 2].low = -limit;
    closing.freedoms[SST_ROT_X + 2].high = limit;
    sst_physics_add_joint(physics, &closing);
    return start(physics);
}

static void a_loop_stays_closed_and_within_the_limit_of_its_last_joint(void **state)
{
    for (int trial = 0; trial < 4; trial++) {
        double angle = trial < 2 ? 0.9 : 0.5;
        sst_world *world = parallelogram(trial < 2 ? 1.2 : 0.5);
        sst_ik_goal goal = goal_at(1 - sin(0.9), cos(0.9), 0);
        goal.dofs = trial % 2 ? (const int[]){1} : NULL;
        goal.dof_count = 1;

        double q[4];
        assert_int_equal(reach(world, "bar", &goal, q).reached, trial < 2);
        for (int i = 0; i < 4; i++) {
            assert_near(q[i], i < 2 ? angle : -angle, 2e-6, trial);
        }
        sst_world_close(world);
    }
}

static void a_rod_that_is_a_distance_joint_keeps_its_length(void **state)
{
    sst_physics *physics = two_links((sst_sink){0});
    sst_joint rod = sst_joint_defaults(SST_DISTANCE_JOINT, 0);
    rod.bodies[1] = 1;
    rod.frames[0].position = (sst_vec3){2, 1, 0};
    rod.freedoms[SST_DISTANCE].low = rod.freedoms[SST_DISTANCE].high = 1;
    sst_physics_add_joint(physics, &rod);
    sst_world *world = start(physics);

    double q[3];
    sst_ik_goal goal = goal_at(0.5, 1, 0);
    sst_ik_result result = reach(world, "tip", &goal, q);
    assert_false(result.reached);
    assert_near(result.position_error, 0.5, 1e-6, 0);
    assert_true(q[2] == 1);
    sst_world_close(world);
}

static void bad_requests_are_refused_and_write_nothing(void **state)
{
    sst_text log = {0};
    sst_world *world = start(two_links(logging_sink(&log)));
    double q[2] = {7, 7};
    sst_ik_result result;
    sst_ik_goal goals[] = {goal_at(NAN, 0, 0),
                           goal_at(1, 1, 0),
                           goal_at(1, 1, 0),
                           goal_at(1, 1, 0),
                           {.iterations = 1}};
    goals[1].dofs = (int[]){2};
    goals[1].dof_count = 1;
    goals[2].oriented = true;
    goals[2].pose.orientation.w = 0;
    goals[3].restarts = -1;
    const char *const words[] = {"position of the goal", "no dof 2: the world has 2",
                                 "orientation of the goal", "not 100 and -1", "tolerances"};
    for (size_t i = 0; i < SST_COUNT(goals); i++) {
        assert_int_equal(sst_world_inverse_kinematics(world, "tip", &goals[i], NULL, q, &result),
                         SST_ERROR_ARGUMENT);
        assert_contains(sst_text_string(&log), words[i]);
    }

    assert_int_equal(sst_world_gravity_forces(world, (double[]){0, NAN}, q), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&log), "entry 1 of the positions is nan");
    assert_int_equal(sst_world_inverse_dynamics(world, NULL, (double[]){INFINITY, 0}, NULL, q),
                     SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&log), "entry 0 of the velocities is inf");
    assert_int_equal(sst_world_pose_at(world, "uper", NULL, &(sst_pose){0}), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&log), "world/no-such-prim");
    assert_contains(sst_text_string(&log), "the nearest is upper");
    assert_true(q[0] == 7 && q[1] == 7);
    sst_world_close(world);
    free(log.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(goals_in_reach_are_reached_within_the_limits),
        cmocka_unit_test(any_mechanism_gives_a_finite_solution_that_repeats),
        cmocka_unit_test(a_stretched_arm_bends_and_stops_nearest_to_a_far_goal),
        cmocka_unit_test(a_mimic_follows_whichever_joint_is_listed),
        cmocka_unit_test(a_loop_stays_closed_and_within_the_limit_of_its_last_joint),
        cmocka_unit_test(a_rod_that_is_a_distance_joint_keeps_its_length),
        cmocka_unit_test(bad_requests_are_refused_and_write_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
