// Poses, Jacobians, the mass matrix and inverse dynamics, against MuJoCo and against the engine.
#include "simstage/sensors.h"
#include "support/linkages.h"

enum { SEEDS = 200 };

#define TOLERANCE 1e-9

static const double zeros[MOST_COLUMNS];

// A random linkage at random positions.
typedef struct {
    twin_linkage twin;
    uint64_t seed;
    int width, nv;
    double positions[MOST_COLUMNS];
    double rates[MOST_COLUMNS][MOST_COLUMNS]; // MuJoCo's velocities for a unit rate of each column.
} linkage_trial;

static double greatest_error;

static void compare(const linkage_trial *trial, double value, double expected)
{
    greatest_error = sst_most(greatest_error, fabs(value - expected));
    assert_near(value, expected, TOLERANCE, trial->seed);
}

static void fill(uint64_t *seed, double *values, double size)
{
    for (int i = 0; i < MOST_COLUMNS; i++) {
        values[i] = random_between(seed, -size, size);
    }
}

static void begin(linkage_trial *trial, uint64_t seed)
{
    trial->seed = seed;
    trial->twin = twin_linkage_create(
        seed, (linkage_recipe){.has_tendon = seed % 4 == 3, .as_rows = seed % 7 == 0});
    trial->width = (int)trial->twin.layout.width;
    trial->nv = (int)trial->twin.model->nv;
    fill(&seed, trial->positions, 1.8);
    for (int i = 0; i < trial->width; i++) {
        double unit[MOST_COLUMNS] = {0};
        unit[i] = 1;
        twin_linkage_set(&trial->twin, trial->positions, unit, zeros);
        mju_copy(trial->rates[i], trial->twin.data->qvel, trial->nv);
    }
    twin_linkage_set(&trial->twin, trial->positions, zeros, zeros);
    mj_fwdPosition(trial->twin.model, trial->twin.data);
}

static void compare_site(const linkage_trial *trial, const char *name)
{
    const twin_linkage *twin = &trial->twin;
    int site = mj_name2id(twin->model, mjOBJ_SITE, name);
    sst_pose pose;
    assert_int_equal(sst_world_pose_at(twin->world, name, trial->positions, &pose), SST_OK);
    for (int i = 0; i < 3; i++) {
        compare(trial, sst_component(pose.position, i), twin->data->site_xpos[3 * site + i]);
        for (int k = 0; k < 3; k++) {
            compare(trial, sst_component(sst_rotate(pose.orientation, sst_axis(k)), i),
                    twin->data->site_xmat[9 * site + 3 * i + k]);
        }
    }

    double own[6 * MOST_COLUMNS];
    double theirs[6 * MOST_COLUMNS];
    assert_int_equal(sst_world_jacobian(twin->world, name, trial->positions, own), SST_OK);
    mj_jacSite(twin->model, twin->data, theirs, theirs + 3 * (ptrdiff_t)trial->nv, site);
    for (ptrdiff_t row = 0; row < 6; row++) {
        for (int i = 0; i < trial->width; i++) {
            compare(trial, own[row * trial->width + i],
                    mju_dot(theirs + row * trial->nv, trial->rates[i], trial->nv));
        }
    }
}

static void compare_mass_matrix(const linkage_trial *trial)
{
    static double matrix[MOST_COLUMNS * MOST_COLUMNS];
    const twin_linkage *twin = &trial->twin;
    assert_int_equal(sst_world_mass_matrix(twin->world, trial->positions, matrix), SST_OK);
    for (int i = 0; i < trial->width; i++) {
        double momentum[MOST_COLUMNS];
        mj_mulM(twin->model, twin->data, momentum, trial->rates[i]);
        for (int k = 0; k < trial->width; k++) {
            compare(trial, matrix[i * trial->width + k],
                    mju_dot(momentum, trial->rates[k], trial->nv));
            assert_true(matrix[i * trial->width + k] == matrix[k * trial->width + i]);
        }
    }
}

static void compare_forces(const linkage_trial *trial, const double *velocities,
                           const double *accelerations, const double *forces)
{
    const twin_linkage *twin = &trial->twin;
    twin_linkage_set(twin, trial->positions, velocities, accelerations);
    mj_inverse(twin->model, twin->data);

    // MuJoCo's result stands for all outside forces, among them those that scale gravity.
    for (ptrdiff_t body = 1; body < twin->model->nbody; body++) {
        const double force[3] = {0, 0, -twin->data->xfrc_applied[6 * body + 2]};
        mj_applyFT(twin->model, twin->data, force, zeros, twin->data->xipos + 3 * body, (int)body,
                   twin->data->qfrc_inverse);
    }
    for (int i = 0; i < trial->width; i++) {
        compare(trial, forces[i], mju_dot(twin->data->qfrc_inverse, trial->rates[i], trial->nv));
    }
}

static void all_agree_with_mujoco(void **state)
{
    static linkage_trial trial;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        begin(&trial, seed);
        sst_world *world = trial.twin.world;
        for (size_t i = 0; i < trial.twin.scene->site_count; i++) {
            compare_site(&trial, trial.twin.scene->sites[i].label.name);
        }
        compare_mass_matrix(&trial);

        double velocities[MOST_COLUMNS];
        double accelerations[MOST_COLUMNS];
        double forces[MOST_COLUMNS];
        assert_int_equal(sst_world_gravity_forces(world, trial.positions, forces), SST_OK);
        compare_forces(&trial, zeros, zeros, forces);

        uint64_t random = seed;
        fill(&random, velocities, 2);
        fill(&random, accelerations, 3);
        assert_int_equal(
            sst_world_inverse_dynamics(world, trial.positions, velocities, accelerations, forces),
            SST_OK);
        compare_forces(&trial, velocities, accelerations, forces);
        twin_linkage_destroy(&trial.twin);
    }
    print_message("the greatest difference is %.2g\n", greatest_error);
}

static void the_present_is_that_of_the_running_world(void **state)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        twin_linkage twin = twin_linkage_create(seed, (linkage_recipe){0});
        size_t width = twin.layout.width;
        double positions[MOST_COLUMNS];
        double velocities[MOST_COLUMNS];
        assert_int_equal(sst_world_run(twin.world, 0.1), SST_OK);
        read_linkage_state(twin.world, positions, velocities);

        sst_frame_state frame;
        sst_pose pose;
        double jacobian[6 * MOST_COLUMNS];
        assert_int_equal(sst_world_frame(twin.world, "s1", &frame), SST_OK);
        assert_int_equal(sst_world_pose_at(twin.world, "s1", NULL, &pose), SST_OK);
        assert_int_equal(sst_world_jacobian(twin.world, "s1", NULL, jacobian), SST_OK);
        assert_near(sst_distance(pose.position, frame.pose.position), 0, 1e-6, seed);
        for (size_t i = 0; i < 3; i++) {
            assert_near(mju_dot(jacobian + i * width, velocities, (int)width),
                        sst_component(frame.velocity, (int)i), 1e-5, seed);
            assert_near(mju_dot(jacobian + (3 + i) * width, velocities, (int)width),
                        sst_component(frame.angular_velocity, (int)i), 1e-5, seed);
        }

        double implied[MOST_COLUMNS];
        double stated[MOST_COLUMNS];
        assert_int_equal(sst_world_inverse_dynamics(twin.world, NULL, NULL, NULL, implied), SST_OK);
        assert_int_equal(
            sst_world_inverse_dynamics(twin.world, positions, velocities, zeros, stated), SST_OK);
        assert_memory_equal(implied, stated, width * sizeof *implied);
        twin_linkage_destroy(&twin);
    }
}

static void a_body_floats_once_its_joint_has_broken(void **state)
{
    sst_physics *physics = sst_physics_create(2, (sst_sink){0});
    sst_body body = sst_body_defaults();
    body.mass = (sst_mass){.mass = 2, .inertia = {1, 1, 1}, .axes = SST_NO_TURN};
    sst_joint joint = sst_joint_defaults(SST_REVOLUTE_JOINT, 2);
    joint.bodies[1] = sst_physics_add_body(physics, &body);
    joint.break_force = 10;
    sst_physics_add_joint(physics, &joint);
    sst_world *world;
    assert_int_equal(sst_world_create(physics, NULL, &world), SST_OK);
    assert_int_equal(sst_world_kinematic_layout(world).width, 1);

    assert_int_equal(sst_world_run(world, 0.1), SST_OK);
    assert_int_equal(sst_world_kinematic_layout(world).width, 7);
    double matrix[7][7];
    assert_int_equal(sst_world_mass_matrix(world, NULL, matrix[0]), SST_OK);
    assert_true(matrix[0][0] == 0 && matrix[1][1] == 2);
    sst_world_close(world);
    sst_physics_destroy(physics);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_agree_with_mujoco),
                                       cmocka_unit_test(the_present_is_that_of_the_running_world),
                                       cmocka_unit_test(a_body_floats_once_its_joint_has_broken)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
