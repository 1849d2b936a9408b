#include "geometry/convex/hull.h"
#include "geometry/shapes/box_tree.h"
#include "geometry/shapes/primitive.h"
#include "support/support.h"

static double signed_volume(const sst_mesh *mesh)
{
    double sum = 0;
    for (const uint32_t *at = mesh->corners; at < mesh->corners + 3 * mesh->triangle_count;
         at += 3) {
        sum += sst_determinant(
                   (sst_mat3){mesh->points[at[0]], mesh->points[at[1]], mesh->points[at[2]]}) /
               6;
    }
    return sum;
}

static void closed_forms_agree_with_integrals_over_meshes(void **state)
{
    (void)state;
    sst_arena arena = {0};
    for (sst_form form = SST_BOX; form <= SST_CONE; form++) {
        sst_vec3 half = {0.3, form <= SST_SPHERE ? 0.5 : 0.3, 0.7};
        sst_mesh mesh = sst_primitive_mesh(form, half, &arena);
        sst_solid exact = sst_primitive_solid(form, half);
        sst_solid summed = sst_mesh_solid(&mesh);
        assert_true(sst_mesh_is_closed(&mesh));
        assert_true(fabs(signed_volume(&mesh) / exact.volume - 1) < 0.005);
        assert_true(sst_distance(summed.centre, exact.centre) < 1e-9);
        assert_true(fabs(summed.inertia.x.x / exact.inertia.x.x - 1) < 0.008);
        assert_true(fabs(summed.inertia.z.z / exact.inertia.z.z - 1) < 0.008);
    }
    sst_arena_free(&arena);
}

static void flat_points_give_a_plate_and_a_line_gives_nothing(void **state)
{
    (void)state;
    sst_arena arena = {0};
    const sst_vec3 points[] = {{0, 0, 0}, {1, 1, 1}, {2, 2, 2}, {0, 1, 0}};
    bool flat = false;
    assert_int_equal(sst_convex_hull(points, 3, &arena, &flat).triangle_count, 0);
    assert_int_equal(sst_convex_hull(points, 1, &arena, &flat).triangle_count, 0);
    assert_int_equal(sst_convex_hull(points, 4, &arena, &flat).point_count, 6);
    assert_true(flat);
    sst_arena_free(&arena);
}

static void a_concave_face_keeps_its_area(void **state)
{
    (void)state;
    sst_stage *stage = open_text("def Mesh \"U\" {\n"
                                 "point3f[] points = [(0,0,0), (3,0,0), (3,2,0), (2,2,0), (2,1,0), "
                                 "(1,1,0), (1,2,0), (0,2,0)]\n"
                                 "int[] faceVertexCounts = [8]\n"
                                 "int[] faceVertexIndices = [0, 1, 2, 3, 4, 5, 6, 7]\n}",
                                 NULL);
    sst_arena arena = {0};
    sst_mesh mesh;
    assert_true(sst_mesh_read(stage->root->first_child, 0, false, &arena, &mesh, NULL));
    double area = 0;
    for (const uint32_t *at = mesh.corners; at < mesh.corners + 3 * mesh.triangle_count; at += 3) {
        sst_vec3 first = mesh.points[at[0]];
        area += sst_length(sst_cross(sst_sub(mesh.points[at[1]], first),
                                     sst_sub(mesh.points[at[2]], first))) /
                2;
    }
    assert_true(area == 5);
    sst_arena_free(&arena);
    sst_stage_close(stage);
}

static void the_box_tree_finds_what_a_scan_finds(void **state)
{
    (void)state;
    uint64_t seed = 3;
    sst_bounds boxes[300];
    for (size_t i = 0; i < SST_COUNT(boxes); i++) {
        sst_vec3 at = {(double)random_below(&seed, 6), random_between(&seed, 0, 9), 0};
        boxes[i] = i % 7 == 6 ? boxes[i - 1]
                              : sst_bounds_grow((sst_bounds){at, at}, random_between(&seed, 0, 1));
    }
    sst_box_tree tree = {0};
    sst_indices found = {0};
    sst_box_tree_build(&tree, boxes, SST_COUNT(boxes));
    for (size_t i = 0; i < SST_COUNT(boxes); i++) {
        sst_box_tree_find(&tree, boxes[i], &found);
        size_t count = 0;
        for (size_t k = 0; k < SST_COUNT(boxes); k++) {
            count += sst_bounds_meet(&boxes[i], &boxes[k]);
            assert_true(k >= found.count || sst_bounds_meet(&boxes[i], &boxes[found.items[k]]));
        }
        assert_int_equal(found.count, count);
    }
    free(tree.items);
    free(found.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closed_forms_agree_with_integrals_over_meshes),
        cmocka_unit_test(flat_points_give_a_plate_and_a_line_gives_nothing),
        cmocka_unit_test(a_concave_face_keeps_its_area),
        cmocka_unit_test(the_box_tree_finds_what_a_scan_finds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
