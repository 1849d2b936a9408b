// The few points that a manifold keeps must still carry the face that they came from.
#include "engine/collision/manifold.h"
#include "support/support.h"

#define SLOP 1e-5

// The points surround the centre if some of them lie well beyond it in every direction.
static double least_reach(const sst_manifold *manifold)
{
    double least = INFINITY;
    for (int degrees = 0; degrees < 360; degrees++) {
        sst_vec3 direction = {cos(degrees * SST_DEGREE), sin(degrees * SST_DEGREE), 0};
        double reach = -INFINITY;
        for (size_t i = 0; i < manifold->count; i++) {
            reach = sst_most(reach, sst_dot(direction, manifold->items[i].found_at));
        }
        least = sst_least(least, reach);
    }
    return least;
}

static void a_round_face_that_leans_keeps_points_around_its_centre(void **state)
{
    (void)state;
    for (int corners = 8; corners <= 32; corners += 4) {
        sst_manifold manifold = {0};
        for (int i = 0; i < corners; i++) {
            sst_vec3 point = {cos(2 * M_PI * i / corners), sin(2 * M_PI * i / corners), 0};
            SST_PUSH(&manifold,
                     (sst_manifold_point){.found_at = point, .found_gap = 10 * SLOP * point.x});
        }

        sst_manifold_reduce(&manifold, 0, SLOP);
        assert_true(least_reach(&manifold) > 0.3);
        free(manifold.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_face_that_leans_keeps_points_around_its_centre)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
