#include "geometry/convex/decompose.h"
#include "geometry/convex/simplify.h"
#include "support/support.h"

// A surface over the unit square, which closes on itself unless a test says otherwise.
typedef sst_vec3 surface(double u, double v);

static sst_vec3 turned(double radius, double height, double u)
{
    return (sst_vec3){radius * cos(2 * M_PI * u), radius * sin(2 * M_PI * u), height};
}

// A point of a polygon whose sides take equal shares of v.
static sst_vec3 along(const sst_vec3 *corners, int sides, double v)
{
    int side = SST_MIN((int)(v * sides), sides - 1);
    return sst_add_scaled(corners[side], sst_sub(corners[side + 1], corners[side]),
                          v * sides - side);
}

static sst_vec3 ring(double u, double v)
{
    v = fmod(v, 1);
    return turned(1 + 0.3 * cos(2 * M_PI * v), 0.3 * sin(2 * M_PI * v), u);
}

// It is 2 wide and 2 tall, with walls of 0.1.
static sst_vec3 cup(double u, double v)
{
    static const sst_vec3 profile[] = {{0, 0, 0},   {1, 0, 0},     {1, 2, 0},
                                       {0.9, 2, 0}, {0.9, 0.1, 0}, {0, 0.1, 0}};
    sst_vec3 at = along(profile, 5, v);
    return turned(at.x, at.y, u);
}

// Only the outside of that cup, with no thickness.
static sst_vec3 open_cup(double u, double v)
{
    return cup(u, 0.4 * v);
}

// A plate with a hole that is 3 % as wide as itself.
static sst_vec3 washer(double u, double v)
{
    static const sst_vec3 profile[] = {
        {0.03, 0, 0}, {1, 0, 0}, {1, 0.1, 0}, {0.03, 0.1, 0}, {0.03, 0, 0}};
    sst_vec3 at = along(profile, 4, v);
    return turned(at.x, at.y, u);
}

static sst_mesh tessellate(surface *shape, uint32_t columns, uint32_t rows, sst_arena *arena)
{
    sst_vec3 *points = SST_NEW(arena, sst_vec3, (size_t)columns * (rows + 1));
    uint32_t *corners = SST_NEW(arena, uint32_t, 6 * (size_t)columns * rows);
    sst_mesh mesh = {.points = points, .corners = corners};
    for (uint32_t row = 0; row <= rows; row++) {
        for (uint32_t column = 0; column < columns; column++) {
            sst_vec3 point = shape((double)column / columns, (double)row / rows);
            points[mesh.point_count++] = (sst_vec3){(float)point.x, (float)point.y, (float)point.z};
            uint32_t a = row * columns + column;
            uint32_t b = row * columns + (column + 1) % columns;
            if (row < rows) {
                const uint32_t quad[] = {a, b, b + columns, a, b + columns, a + columns};
                sst_copy(corners + 3 * mesh.triangle_count, quad, sizeof quad);
                mesh.triangle_count += 2;
            }
        }
    }
    return sst_mesh_welded(&mesh, arena);
}

// How far a point is outside the nearest hull, by the planes of its faces; negative inside.
static double height_above(sst_hulls hulls, sst_vec3 point)
{
    double least = INFINITY;
    for (const sst_mesh *hull = hulls.items; hull < hulls.items + hulls.count; hull++) {
        double most = -INFINITY;
        for (size_t i = 0; i < hull->triangle_count; i++) {
            sst_vec3 normal = sst_triangle_normal(hull, i);
            sst_vec3 from = sst_sub(point, hull->points[hull->corners[3 * i]]);
            if (sst_length(normal) > 1e-8) {
                most = sst_most(most, sst_dot(sst_unit(normal), from));
            }
        }
        least = sst_least(least, most);
    }
    return least;
}

static double volume_of(sst_hulls hulls)
{
    double volume = 0;
    for (size_t i = 0; i < hulls.count; i++) {
        volume += sst_mesh_solid(&hulls.items[i]).volume;
    }
    return volume;
}

// Decomposes a mesh, and requires that the parts cover random points of its surface.
static sst_hulls covering_parts(const sst_mesh *mesh, sst_arena *arena)
{
    sst_decomposition parts = sst_decompose(mesh, "mesh", arena);
    assert_true(parts.filled_depth == 0);
    uint64_t seed = 1;
    for (int i = 0; i < 200; i++) {
        const uint32_t *at = mesh->corners + 3 * random_below(&seed, mesh->triangle_count);
        sst_vec3 sum = sst_add(mesh->points[at[0]], mesh->points[at[1]]);
        sst_vec3 middle = sst_scale(sst_add(sum, mesh->points[at[2]]), 1.0 / 3);
        assert_true(height_above(parts.hulls, middle) < 0.01);
    }
    return parts.hulls;
}

static void a_fine_ring_keeps_its_hole_and_its_volume(void **state)
{
    sst_arena arena = {0};
    sst_mesh mesh = tessellate(ring, 250, 100, &arena);
    sst_hulls parts = covering_parts(&mesh, &arena);
    for (int i = 0; i < 100; i++) {
        assert_true(height_above(parts, turned(0.66, 0, i / 100.0)) > 0);
        assert_true(height_above(parts, turned(1, 0, i / 100.0)) < 1e-6);
    }
    assert_float_equal(volume_of(parts) / (2 * M_PI * M_PI * 0.3 * 0.3), 1, 0.04);
    sst_arena_free(&arena);
}

static void a_cup_stays_hollow_however_it_is_turned_or_wound(void **state)
{
    surface *shapes[] = {cup, open_cup};
    sst_mat3 turn = sst_mat3_from_quat(sst_quat_from_turn((sst_vec3){0.4, -0.9, 0.3}));
    for (size_t i = 0; i < SST_COUNT(shapes); i++) {
        sst_arena arena = {0};
        sst_mesh upright = tessellate(shapes[i], 12, 10, &arena);
        sst_mesh mesh = sst_mesh_stretched(&upright, sst_mat3_scale(turn, -1), &arena);
        mesh.corners = upright.corners; // Mirrored, and so inside out.
        sst_hulls parts = covering_parts(&mesh, &arena);
        uint64_t seed = 2;
        for (int k = 0; k < 300; k++) {
            sst_vec3 inside = turned(random_between(&seed, 0, 0.83), random_between(&seed, 0.14, 2),
                                     random_between(&seed, 0, 1));
            assert_true(height_above(parts, sst_scale(sst_mat3_apply(turn, inside), -1)) > 0);
        }
        if (shapes[i] == cup) {
            assert_float_equal(volume_of(parts) / sst_mesh_solid(&mesh).volume, 1, 0.12);
        }
        sst_arena_free(&arena);
    }
}

static void a_narrow_hole_stays_open_and_the_parts_repeat(void **state)
{
    sst_arena arena = {0};
    sst_mesh mesh = tessellate(washer, 16, 4, &arena);
    sst_hulls parts = covering_parts(&mesh, &arena);
    assert_true(height_above(parts, (sst_vec3){0, 0, 0.05}) > 0.01);

    sst_hulls again = sst_decompose(&mesh, "mesh", &arena).hulls;
    assert_int_equal(again.count, parts.count);
    for (size_t i = 0; i < parts.count; i++) {
        assert_int_equal(sst_mesh_hash(&again.items[i]), sst_mesh_hash(&parts.items[i]));
    }
    sst_arena_free(&arena);
}

static void a_simplified_mesh_keeps_its_volume(void **state)
{
    sst_arena arena = {0};
    sst_mesh fine = tessellate(ring, 200, 100, &arena);
    sst_mesh coarse = sst_mesh_simplified(&fine, 4000, &arena);
    assert_uint_in_range(coarse.triangle_count, 1000, 4000);
    assert_float_equal(sst_mesh_solid(&coarse).volume / sst_mesh_solid(&fine).volume, 1, 0.02);
    sst_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fine_ring_keeps_its_hole_and_its_volume),
        cmocka_unit_test(a_cup_stays_hollow_however_it_is_turned_or_wound),
        cmocka_unit_test(a_narrow_hole_stays_open_and_the_parts_repeat),
        cmocka_unit_test(a_simplified_mesh_keeps_its_volume)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
