// The separation of random convex shapes, against a search over directions.
#include "engine/collision/separation.h"
#include "geometry/convex/hull.h"
#include "geometry/shapes/mesh.h"
#include "support/support.h"

enum { PAIRS = 1500, TRIES = 600, HULL_POINTS = 30 };

#define SLOP 1e-4

static sst_vec3 random_vector(uint64_t *seed, double low, double high)
{
    double x = random_between(seed, low, high);
    double y = random_between(seed, low, high);
    return (sst_vec3){x, y, random_between(seed, low, high)};
}

static sst_collision_shape random_shape(uint64_t *seed, sst_arena *arena)
{
    sst_collision_shape shape = {.kind = (sst_shape_kind)random_below(seed, SST_SHAPE_HALF_SPACE)};
    shape.half = random_vector(seed, 0.1, 1);
    if (shape.kind == SST_SHAPE_BOX) {
        shape.polytope = sst_polytope_from_box(shape.half, arena);
    } else if (shape.kind == SST_SHAPE_HULL) {
        sst_vec3 points[HULL_POINTS];
        for (int i = 0; i < HULL_POINTS; i++) {
            points[i] = sst_times(shape.half, sst_unit(random_vector(seed, -1, 1)));
        }
        sst_mesh hull = sst_convex_hull(points, HULL_POINTS, arena, NULL);
        shape.polytope = sst_polytope_from_hull(&hull, arena);
        shape.centre = sst_mesh_solid(&hull).centre;
    } else if (shape.kind == SST_SHAPE_CAPSULE) {
        shape.radius = shape.half.x;
        shape.half = (sst_vec3){0, 0, shape.half.z};
    } else if (shape.kind == SST_SHAPE_CYLINDER) {
        shape.half.y = shape.half.x;
    }
    return shape;
}

// The gap along any direction is at most the true one, so no search may find a wider gap.
static double widest_gap(sst_convex pair[2], uint64_t *seed)
{
    sst_vec3 best = sst_unit(sst_sub(pair[1].position, pair[0].position));
    for (int i = 0; i < TRIES; i++) {
        sst_vec3 other = sst_unit(sst_add_scaled(best, random_vector(seed, -1, 1), pow(0.985, i)));
        if (sst_gap_along(pair, other) > sst_gap_along(pair, best)) {
            best = other;
        }
    }
    return sst_gap_along(pair, best);
}

static void no_direction_parts_two_shapes_better(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < PAIRS; round++) {
        uint64_t seed = round;
        sst_arena arena = {0};
        sst_collision_shape shapes[2];
        sst_convex pair[2] = {{.shape = &shapes[0]}, {.shape = &shapes[1]}};
        for (int side = 0; side < 2; side++) {
            shapes[side] = random_shape(&seed, &arena);
            sst_vec3 position = sst_scale(sst_unit(random_vector(&seed, -1, 1)), 5 * side);
            sst_quat turn = sst_quat_from_turn(random_vector(&seed, -2, 2));
            sst_convex_place(&pair[side], (sst_pose){position, round % 4 ? turn : SST_NO_TURN});
        }

        // Bring them to a known gap, which may be a slight overlap, and start from a poor guess.
        sst_separation far = sst_separate(pair, sst_guess_normal(pair), SLOP);
        double wanted = (double[]){0.1, 1e-3, 0, -1e-3}[random_below(&seed, 4)];
        pair[1].position = sst_add_scaled(pair[1].position, far.normal, wanted - far.gap);
        sst_separation near = sst_separate(pair, sst_unit(random_vector(&seed, -1, 1)), SLOP);
        double widest = widest_gap(pair, &seed);
        if (fabs(near.gap - sst_gap_along(pair, near.normal)) > 0.1 * SLOP ||
            near.gap < sst_most(wanted, widest) - (wanted < 0 ? 1e-3 : 0.5 * SLOP)) {
            fail_msg("round %d, kinds %d and %d: the gap is %g, but %g was set and %g was found",
                     (int)round, shapes[0].kind, shapes[1].kind, near.gap, wanted, widest);
        }
        sst_arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_direction_parts_two_shapes_better)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
