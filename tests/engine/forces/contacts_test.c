// What simstage/sensors.h tells of contacts, and of rays and means, against closed forms.
#include "simstage/sensors.h"
#include "support/linkages.h"

#define GRAVITY 9.81

static void add_floor(sst_physics *physics, int material)
{
    sst_collider floor = sst_collider_defaults();
    floor.geometry.form = SST_PLANE;
    floor.geometry.half = (sst_vec3){5, 5, 0};
    floor.material = material;
    sst_physics_add_collider(physics, &floor);
}

// A cube or a ball of 1 kg, which is 0.2 m across.
static void add_solid(sst_physics *physics, const char *name, sst_form form, sst_vec3 place,
                      int material)
{
    sst_body body = sst_body_defaults();
    body.label.name = name;
    body.pose.position = place;
    body.mass.mass = 1;
    sst_collider collider = sst_collider_defaults();
    collider.geometry.form = form;
    collider.geometry.half = (sst_vec3){0.1, 0.1, 0.1};
    collider.geometry.body = sst_physics_add_body(physics, &body);
    collider.material = material;
    sst_physics_add_collider(physics, &collider);
}

static sst_world *start(sst_physics *physics)
{
    sst_world *world;
    sst_physics_set_gravity(physics, (sst_vec3){0, 0, -GRAVITY});
    assert_int_equal(sst_world_create(physics, NULL, &world), SST_OK);
    sst_physics_destroy(physics);
    return world;
}

// The floor is the last collider, so the lower cube is the first of both pairs.
static sst_world *stack(void)
{
    sst_physics *physics = sst_physics_create(2, (sst_sink){0});
    add_solid(physics, "lower", SST_BOX, (sst_vec3){0, 0, 0.1}, SST_NONE);
    add_solid(physics, "upper", SST_BOX, (sst_vec3){0.04, 0, 0.3}, SST_NONE);
    add_floor(physics, SST_NONE);
    return start(physics);
}

static void a_stack_has_two_pairs_with_their_centres_of_pressure(void **state)
{
    const sst_contact_pair expected[] = {
        {{0, 1}, {0, 1}, {0, 0, GRAVITY}, .centre = {0.04, 0, 0.2}},
        {{0, 2}, {0, SST_NONE}, {0, 0, -2 * GRAVITY}, .centre = {0.02, 0, 0}}};
    sst_world *world = stack();
    assert_int_equal(sst_world_contact_report(world).pair_count, 0);
    assert_int_equal(sst_world_run(world, 2), SST_OK);

    sst_contact_report report = sst_world_contact_report(world);
    assert_int_equal(report.pair_count, 2);
    assert_int_equal(report.point_count, 8);
    for (size_t i = 0; i < 2; i++) {
        const sst_contact_pair *pair = &report.pairs[i];
        assert_memory_equal(pair->colliders, expected[i].colliders, sizeof pair->colliders);
        assert_memory_equal(pair->bodies, expected[i].bodies, sizeof pair->bodies);
        assert_near(sst_distance(pair->force, expected[i].force), 0, 1e-3, i);
        assert_near(sst_distance(pair->centre, expected[i].centre), 0, 1e-4, i);
        assert_near(sst_length(pair->torque), 0, 1e-3, i);

        sst_vec3 sum = {0, 0, 0};
        for (size_t k = 0; k < pair->point_count; k++) {
            const sst_contact_force *point = &report.points[pair->first_point + k];
            assert_near(point->normal.z, i ? -1 : 1, 1e-6, i);
            sum = sst_add(sum, point->force);
        }
        assert_near(sst_distance(sum, pair->force), 0, 1e-12, i);
    }
    sst_world_close(world);
}

static void means_over_many_calls_add_up_to_the_momentum(void **state)
{
    sst_physics *physics = sst_physics_create(2, (sst_sink){0});
    sst_material bouncy = sst_material_defaults();
    bouncy.restitution = 0.9;
    add_floor(physics, sst_physics_add_material(physics, &bouncy));
    add_solid(physics, "ball", SST_SPHERE, (sst_vec3){0, 0, 1}, 0);
    sst_world *world = start(physics);
    const char *const ports[] = {"ball.contact_force_z", "ball.velocity_z"};
    assert_true(sst_world_is_force(world, ports[0]));
    assert_false(sst_world_is_force(world, ports[1]));

    // The calls do not end at whole steps.
    double impulse = 0;
    for (int i = 1; i <= 100; i++) {
        double mean;
        assert_int_equal(sst_world_run_mean(world, 0.03 * i, ports, 1, &mean), SST_OK);
        impulse += 0.03 * mean;
    }
    assert_near(impulse, 3 * GRAVITY + sst_world_body(world, 0).velocity.z, 1e-6, 0);

    double means[2] = {7, 7};
    const char *const wrong[] = {ports[0], "ball.nothing"};
    assert_int_equal(sst_world_run_mean(world, 4, wrong, 2, means), SST_ERROR_ARGUMENT);
    assert_true(sst_world_time(world) == 3 && means[0] == 7);
    sst_world_close(world);
}

static void a_scan_gives_hits_and_misses_row_by_row(void **state)
{
    sst_world *world = stack();
    sst_ray_pattern pattern = sst_ray_pattern_defaults();
    pattern.rows = pattern.columns = 2;
    pattern.elevation[0] = -atan(0.5);
    pattern.azimuth[1] = M_PI / 2;
    sst_ray_hit hits[4];
    assert_int_equal(sst_world_scan(world, "upper", &pattern, hits), SST_OK);
    assert_near(sst_distance(hits[0].point, (sst_vec3){0.64, 0, 0}), 0, 1e-12, 0);
    assert_near(sst_distance(hits[1].point, (sst_vec3){0.04, 0.6, 0}), 0, 1e-12, 0);
    assert_true(hits[1].collider == 2 && hits[1].normal.z == 1);
    assert_true(hits[2].collider == SST_NONE && isinf(hits[3].distance));

    pattern.forward = pattern.up;
    assert_int_equal(sst_world_scan(world, "upper", &pattern, hits), SST_ERROR_ARGUMENT);
    sst_world_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_has_two_pairs_with_their_centres_of_pressure),
        cmocka_unit_test(means_over_many_calls_add_up_to_the_momentum),
        cmocka_unit_test(a_scan_gives_hits_and_misses_row_by_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
