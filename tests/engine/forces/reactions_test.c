// The reactions and accelerations of moving mechanisms, against MuJoCo.
#include "simstage/sensors.h"
#include "support/linkages.h"

enum { SEEDS = 60 };

static const double zeros[MOST_COLUMNS];

typedef struct {
    double error, size;
} greatest_difference;

static void note(greatest_difference *it, sst_vec3 value, sst_vec3 expected)
{
    it->error = sst_most(it->error, sst_distance(value, expected));
    it->size = sst_most(it->size, sst_length(expected));
}

static sst_vec3 vector_at(const double *values, ptrdiff_t index)
{
    return (sst_vec3){values[3 * index], values[3 * index + 1], values[3 * index + 2]};
}

// MuJoCo has what the parent applies to the child, about the centre of mass of the whole tree.
static sst_reaction reaction_in_mujoco(const twin_linkage *twin, size_t index, sst_vec3 anchor)
{
    int child = twin->children[index];
    ptrdiff_t id = mj_name2id(twin->model, mjOBJ_BODY, twin->scene->bodies[child].label.name);
    sst_vec3 centre = vector_at(twin->data->subtree_com, twin->model->body_rootid[id]);
    sst_vec3 force = vector_at(twin->data->cfrc_int, 2 * id + 1);
    sst_vec3 torque =
        sst_add(vector_at(twin->data->cfrc_int, 2 * id), sst_cross(sst_sub(centre, anchor), force));
    double sign = twin->scene->joints[index].bodies[1] == child ? 1 : -1;
    return (sst_reaction){sst_scale(force, sign), sst_scale(torque, sign)};
}

static void follow_in_mujoco(twin_linkage *twin)
{
    double positions[MOST_COLUMNS];
    double velocities[MOST_COLUMNS];
    read_linkage_state(twin->world, positions, velocities);
    twin_linkage_set(twin, positions, velocities, zeros);
    mj_forward(twin->model, twin->data);
    mj_rnePostConstraint(twin->model, twin->data);
}

static int site_in_mujoco(const twin_linkage *twin, size_t site)
{
    return mj_name2id(twin->model, mjOBJ_SITE, twin->scene->sites[site].label.name);
}

static sst_vec3 felt_in_mujoco(const twin_linkage *twin, size_t site)
{
    double felt[6];
    mj_objectAcceleration(twin->model, twin->data, mjOBJ_SITE, site_in_mujoco(twin, site), felt,
                          true);
    return vector_at(felt, 1);
}

// Returns the greatest error, as a share of the greatest force, torque or acceleration. The forces
// of a step are those of the state at its start, and its acceleration is the mean of both ends.
static double error_of_one_step(uint64_t seed, linkage_recipe recipe)
{
    twin_linkage twin = twin_linkage_create(seed, recipe);
    const sst_scene *scene = twin.scene;
    assert_int_equal(sst_world_run(twin.world, 0.04), SST_OK);
    follow_in_mujoco(&twin);

    sst_vec3 *at_start = sst_allocate(scene->site_count, sizeof *at_start);
    for (size_t i = 0; i < scene->site_count; i++) {
        at_start[i] = felt_in_mujoco(&twin, i);
    }

    sst_reaction expected[MOST_LINKS];
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        sst_pose pose = sst_world_body(twin.world, joint->bodies[1]).pose;
        expected[i] = reaction_in_mujoco(&twin, i, sst_pose_apply(pose, joint->frames[1].position));
    }

    sst_reaction reactions[MOST_LINKS];
    greatest_difference difference = {.size = 10};
    assert_int_equal(sst_world_run(twin.world, 0.04 + sst_world_step(twin.world)), SST_OK);
    sst_world_reactions(twin.world, reactions);
    for (size_t i = 0; i < scene->joint_count; i++) {
        note(&difference, reactions[i].force, expected[i].force);
        note(&difference, reactions[i].torque, expected[i].torque);
    }

    follow_in_mujoco(&twin);
    for (size_t i = 0; i < scene->site_count; i++) {
        const char *name = scene->sites[i].label.name;
        sst_imu_reading imu;
        assert_int_equal(sst_world_imu(twin.world, name, &imu), SST_OK);

        // MuJoCo gives zero for what is welded to the world.
        if (twin.model->body_weldid[twin.model->site_bodyid[site_in_mujoco(&twin, i)]]) {
            note(&difference, imu.specific_force,
                 sst_scale(sst_add(at_start[i], felt_in_mujoco(&twin, i)), 0.5));
        }
    }
    free(at_start);
    twin_linkage_destroy(&twin);
    return difference.error / difference.size;
}

static void compare(linkage_recipe recipe, double tolerance)
{
    double greatest = 0;
    recipe.moves_alike = true;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        double error = error_of_one_step(seed, recipe);
        assert_near(error, 0, tolerance, seed);
        greatest = sst_most(greatest, error);
    }
    print_message("the greatest error is %.2g\n", greatest);
}

static void joints_of_trees_agree_with_mujoco(void **state)
{
    compare((linkage_recipe){.step = 2e-4}, 1e-5);
}

static void joints_that_are_rows_agree_with_mujoco(void **state)
{
    compare((linkage_recipe){.step = 2e-4, .as_rows = true}, 1e-5);
}

// A step that is divided has its forces later, by up to half of it.
static void the_usual_step_agrees_with_a_short_one(void **state)
{
    double greatest = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        twin_linkage usual = twin_linkage_create(seed, (linkage_recipe){0});
        twin_linkage fine = twin_linkage_create(seed, (linkage_recipe){.step = 2.5e-4});
        sst_reaction reactions[MOST_LINKS];
        assert_int_equal(sst_world_run(usual.world, 0.044), SST_OK);
        sst_world_reactions(usual.world, reactions);

        double least = INFINITY;
        for (int k = 0; k <= 16; k++) {
            sst_reaction expected[MOST_LINKS];
            greatest_difference difference = {.size = 10};
            assert_int_equal(sst_world_run(fine.world, 0.04 + 2.5e-4 * k), SST_OK);
            sst_world_reactions(fine.world, expected);
            for (size_t i = 0; i < fine.scene->joint_count; i++) {
                note(&difference, reactions[i].force, expected[i].force);
                note(&difference, reactions[i].torque, expected[i].torque);
            }
            least = sst_least(least, difference.error / difference.size);
        }
        assert_near(least, 0, 5e-3, seed);
        greatest = sst_most(greatest, least);
        twin_linkage_destroy(&usual);
        twin_linkage_destroy(&fine);
    }
    print_message("the greatest error is %.2g\n", greatest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(joints_of_trees_agree_with_mujoco),
                                       cmocka_unit_test(the_usual_step_agrees_with_a_short_one),
                                       cmocka_unit_test(joints_that_are_rows_agree_with_mujoco)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
