// Random mechanisms with nothing that dissipates, against the laws of conservation and MuJoCo.
#include <mujoco/mujoco.h>

#include "physics/joint.h"
#include "simstage/world.h"
#include "support/support.h"

enum { SEEDS = 30, MOST_BODIES = 6 };

typedef struct {
    bool floats;    // It has no joint to the world, and no gravity.
    bool as_rows;   // Every joint is excluded from the tree.
    bool has_loop;  // A ball joins the last body to the first.
    int cut;        // The joint of that loop to exclude.
    bool is_moving; // The bodies start with a velocity.
} mechanism_recipe;

static sst_vec3 random_vector(uint64_t *seed, double size)
{
    double x = random_between(seed, -size, size);
    double y = random_between(seed, -size, size);
    return (sst_vec3){x, y, random_between(seed, -size, size)};
}

static void add_joint(sst_physics *physics, uint64_t *seed, sst_joint_type type, int parent,
                      int child, bool excluded)
{
    const sst_scene *scene = sst_physics_scene(physics);
    sst_joint joint = sst_joint_defaults(type, (int)random_below(seed, 3));
    size_t side = random_below(seed, 2);
    joint.bodies[side] = child;
    joint.bodies[1 - side] = parent;
    joint.excluded = excluded;

    sst_pose frame = {sst_add(scene->bodies[child].pose.position, random_vector(seed, 0.2)),
                      SST_NO_TURN};
    frame.orientation = sst_quat_from_turn(random_vector(seed, 2));
    for (int i = 0; i < 2; i++) {
        joint.frames[i] = sst_pose_in(sst_pose_of(scene, joint.bodies[i]), frame);
    }
    if (type == SST_PRISMATIC_JOINT || (type == SST_REVOLUTE_JOINT && random_below(seed, 3) == 0)) {
        double stiffness = type == SST_PRISMATIC_JOINT ? 400 : 3;
        joint.freedoms[sst_joint_freedom(&joint)].drive =
            (sst_drive){.enabled = true, .stiffness = stiffness, .max_force = INFINITY};
    }
    assert_int_not_equal(sst_physics_add_joint(physics, &joint), SST_NONE);
}

static sst_physics *mechanism(uint64_t seed, mechanism_recipe recipe)
{
    static const char *const names[MOST_BODIES] = {"a", "b", "c", "d", "e", "f"};
    static const sst_joint_type types[] = {SST_REVOLUTE_JOINT, SST_REVOLUTE_JOINT,
                                           SST_SPHERICAL_JOINT, SST_PRISMATIC_JOINT,
                                           SST_FIXED_JOINT};
    sst_physics *physics = sst_physics_create(2, (sst_sink){0});
    if (recipe.floats) {
        sst_physics_set_gravity(physics, (sst_vec3){0, 0, 0});
    }

    int count = recipe.has_loop ? 4 : 2 + (int)random_below(&seed, MOST_BODIES - 1);
    for (int i = 0; i < count; i++) {
        sst_body body = sst_body_defaults();
        body.label.name = names[i];
        body.pose.position = sst_add((sst_vec3){0.25 * i, 0, 0}, random_vector(&seed, 0.1));
        body.pose.orientation = sst_quat_from_turn(random_vector(&seed, 2));
        double mass = pow(10, random_between(&seed, -1, 0.7));
        sst_vec3 d = sst_add((sst_vec3){0.012, 0.012, 0.012}, random_vector(&seed, 0.01));
        body.mass =
            (sst_mass){.mass = mass,
                       .inertia = sst_scale((sst_vec3){d.y + d.z, d.x + d.z, d.x + d.y}, mass / 4),
                       .axes = SST_NO_TURN};
        body.velocity = random_vector(&seed, recipe.is_moving ? 2 : 0);
        body.angular_velocity = random_vector(&seed, recipe.is_moving ? 15 : 0);
        sst_physics_add_body(physics, &body);

        int parent = recipe.has_loop || i == 0 ? i - 1 : (int)random_below(&seed, (size_t)i);
        sst_joint_type type = types[random_below(&seed, i == 0 || recipe.has_loop ? 3 : 5)];
        if (i > 0 || !recipe.floats) {
            add_joint(physics, &seed, type, parent, i,
                      recipe.as_rows || (i > 0 && i == recipe.cut));
        }
    }
    if (recipe.has_loop) {
        add_joint(physics, &seed, SST_SPHERICAL_JOINT, 0, count - 1, recipe.cut == 0);
    }
    return physics;
}

static sst_world *world_of(uint64_t seed, mechanism_recipe recipe)
{
    sst_physics *physics = mechanism(seed, recipe);
    sst_world *world = NULL;
    assert_int_equal(sst_world_create(physics, NULL, &world), SST_OK);
    sst_physics_destroy(physics);
    return world;
}

typedef struct {
    double energy, kinetic;
    sst_vec3 momentum, angular_momentum;
} mechanism_totals;

static mechanism_totals totals_of(const sst_world *world)
{
    const sst_scene *scene = sst_world_scene(world);
    mechanism_totals sum = {0};
    for (int i = 0; i < (int)scene->body_count; i++) {
        sst_body_state it = sst_world_body(world, i);
        sst_quat axes = sst_quat_mul(it.pose.orientation, it.mass.axes);
        sst_vec3 p = sst_scale(it.velocity, it.mass.mass);
        sst_vec3 l =
            sst_rotate(axes, sst_times(it.mass.inertia, sst_unrotate(axes, it.angular_velocity)));
        sum.kinetic += (sst_dot(p, it.velocity) + sst_dot(l, it.angular_velocity)) / 2;
        sum.energy -= it.mass.mass * sst_dot(scene->gravity, it.pose.position);
        sum.momentum = sst_add(sum.momentum, p);
        sum.angular_momentum =
            sst_add(sum.angular_momentum, sst_add(l, sst_cross(it.pose.position, p)));
    }
    for (int i = 0; i < (int)scene->joint_count; i++) {
        int freedom = sst_joint_freedom(&scene->joints[i]);
        if (freedom != SST_NONE) {
            double x = sst_world_joint(world, i).position;
            sum.energy += scene->joints[i].freedoms[freedom].drive.stiffness * x * x / 2;
        }
    }
    sum.energy += sum.kinetic;
    return sum;
}

static void require_below(double value, double bound, const char *what, uint64_t seed)
{
    if (!(value < bound)) {
        fail_msg("seed %d: %s is %g, and not below %g", (int)seed, what, value, bound);
    }
}

static void energy_and_momentum_keep(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2 * (uint64_t)SEEDS; seed++) {
        mechanism_recipe recipe = {.floats = seed % 2,
                                   .as_rows = seed % 3 == 0,
                                   .has_loop = seed % 5 == 0,
                                   .is_moving = true};
        sst_world *world = world_of(seed, recipe);
        mechanism_totals start = totals_of(world);
        double greatest = start.kinetic;
        double error = 0;
        for (int i = 1; i <= 50; i++) {
            assert_int_equal(sst_world_run(world, 0.1 * i), SST_OK);
            mechanism_totals now = totals_of(world);
            greatest = sst_most(greatest, now.kinetic);
            error = sst_most(error, fabs(now.energy - start.energy));
            if (recipe.floats) {
                require_below(sst_distance(now.momentum, start.momentum), 1e-6,
                              "the change of momentum", seed);
                require_below(sst_distance(now.angular_momentum, start.angular_momentum),
                              1e-3 * sst_length(start.angular_momentum), "that of angular momentum",
                              seed);
            }
        }
        require_below(error / greatest, 0.01, "the change of energy", seed);
        sst_world_close(world);
    }
}

static double distance_after(sst_world *first, sst_world *second, double time)
{
    assert_int_equal(sst_world_run(first, time), SST_OK);
    assert_int_equal(sst_world_run(second, time), SST_OK);
    double farthest = 0;
    for (int i = 0; i < (int)sst_world_scene(first)->body_count; i++) {
        farthest = sst_most(farthest, sst_distance(sst_world_body(first, i).pose.position,
                                                   sst_world_body(second, i).pose.position));
    }
    sst_world_close(first);
    sst_world_close(second);
    return farthest;
}

static void a_joint_moves_alike_in_a_tree_and_as_rows(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sst_world *tree = world_of(seed, (mechanism_recipe){.is_moving = true});
        sst_world *rows = world_of(seed, (mechanism_recipe){.is_moving = true, .as_rows = true});
        require_below(distance_after(tree, rows, 0.5), 2e-4, "the distance", seed);
    }
}

static void a_loop_moves_alike_wherever_it_is_cut(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        mechanism_recipe recipe = {.has_loop = true, .is_moving = true};
        sst_world *first = world_of(seed, recipe);
        recipe.cut = 1 + (int)(seed % 3);
        require_below(distance_after(first, world_of(seed, recipe), 0.5), 2e-4, "the distance",
                      seed);
    }
}

static mjModel *compile(sst_physics *physics)
{
    void *xml = NULL;
    size_t size = 0;
    char error[1000] = "";
    assert_int_equal(sst_physics_encode(physics, ".xml", &xml, &size), SST_OK);
    mjSpec *spec = mj_parseXMLString(xml, NULL, error, sizeof error);
    assert_non_null(spec);
    mjModel *model = mj_compile(spec, NULL);
    assert_non_null(model);
    mj_deleteSpec(spec);
    free(xml);
    return model;
}

static void free_motion_agrees_with_mujocos_rk4(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sst_physics *physics = mechanism(seed, (mechanism_recipe){0});
        mjModel *model = compile(physics);
        mjData *data = mj_makeData(model);
        model->opt.integrator = mjINT_RK4;
        model->opt.timestep = 2e-4;
        for (int i = 0; i < 3000; i++) {
            mj_step(model, data);
        }
        mj_kinematics(model, data);

        sst_world *world = world_of(seed, (mechanism_recipe){0});
        assert_int_equal(sst_world_run(world, 0.6), SST_OK);
        for (int i = 0; i < (int)physics->scene.body_count; i++) {
            int id = mj_name2id(model, mjOBJ_BODY, physics->scene.bodies[i].label.name);
            const double *at = data->xpos + 3 * (ptrdiff_t)id;
            sst_vec3 own = sst_world_body(world, i).pose.position;
            require_below(sst_distance(own, (sst_vec3){at[0], at[1], at[2]}), 1e-3, "the distance",
                          seed);
        }
        sst_world_close(world);
        mj_deleteData(data);
        mj_deleteModel(model);
        sst_physics_destroy(physics);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(energy_and_momentum_keep),
                                       cmocka_unit_test(a_joint_moves_alike_in_a_tree_and_as_rows),
                                       cmocka_unit_test(a_loop_moves_alike_wherever_it_is_cut),
                                       cmocka_unit_test(free_motion_agrees_with_mujocos_rk4)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
