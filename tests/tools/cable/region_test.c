// Regions, against sampling: a point is in exactly one piece if it is in the region, else in none.
#include "tools/cable/region.h"

#include "support/support.h"

// On a coarse grid, so that sides coincide and corners touch.
static sst_polygon random_polygon(uint64_t *seed, sst_arena *arena)
{
    sst_rounded_box box = {
        .centre = {(double)random_below(seed, 7), (double)random_below(seed, 7)},
        .size = {(double)random_below(seed, 6) + 2, (double)random_below(seed, 6) + 2}};
    size_t kind = random_below(seed, 5);
    if (kind == 0) {
        box.radius = sst_least(box.size.x, box.size.y) / 2;
    } else if (kind == 1) {
        box.radius = 0.5;
    } else if (kind == 2) {
        box.top_chamfer = 0.5;
    }

    sst_polygon polygon = sst_outline_polygon(&box, 0.05, arena);
    return kind == 3 ? sst_polygon_rotated(&polygon, random_between(seed, 0, 1), arena) : polygon;
}

static size_t holders(const sst_polygon *polygons, size_t count, sst_point point)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        found += sst_polygon_contains(&polygons[i], point);
    }
    return found;
}

static void pieces_fill_a_region_once(void **state)
{
    for (uint64_t turn = 0; turn < 1000; turn++) {
        uint64_t seed = turn;
        sst_arena arena = {0};
        sst_polygon all[7];
        for (size_t i = 0; i < SST_COUNT(all); i++) {
            all[i] = random_polygon(&seed, &arena);
        }
        sst_section within = {all, all + 3, 3, 2};
        sst_section without = {all + 5, all + 6, 1, 1};
        sst_contours pieces = {0};
        sst_region_pieces(&(sst_region){&within, &without, 1, 1}, &arena, &pieces);
        for (int i = 0; i < 400; i++) {
            sst_point at = {random_between(&seed, -4, 10), random_between(&seed, -4, 10)};
            bool inside = holders(all, 3, at) && !holders(all + 3, 2, at) &&
                          !(holders(all + 5, 1, at) && !holders(all + 6, 1, at));
            if (holders(pieces.items, pieces.count, at) != inside) {
                fail_msg("seed %d, at %g, %g", (int)turn, at.x, at.y);
            }
        }
        free(pieces.items);
        sst_arena_free(&arena);
    }
}

static void a_grown_rectangle_has_the_moments_of_a_larger_one(void **state)
{
    sst_arena arena = {0};
    sst_polygon small =
        sst_outline_polygon(&(sst_rounded_box){.centre = {1, 2}, .size = {3, 1}}, 0, &arena);
    sst_polygon large = sst_polygon_offset(&small, (sst_point){0.5, 1}, &arena);
    sst_moments m = {0};
    sst_moments_add(&m, &large);
    const double found[] = {m.area, m.x, m.y, m.xx, m.yy, m.xy};
    const double wanted[] = {12, 12, 24, 12 + 16, 48 + 9, 24};
    for (size_t i = 0; i < SST_COUNT(found); i++) {
        assert_true(fabs(found[i] - wanted[i]) < 1e-9);
    }
    assert_int_equal(sst_polygon_offset(&small, (sst_point){-0.6, -0.6}, &arena).count, 0);
    sst_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_fill_a_region_once),
        cmocka_unit_test(a_grown_rectangle_has_the_moments_of_a_larger_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
