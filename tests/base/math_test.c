#include "base/math.h"

#include "support/support.h"

static sst_vec3 random_vector(uint64_t *seed, double size)
{
    return (sst_vec3){random_between(seed, -size, size), random_between(seed, -size, size),
                      random_between(seed, -size, size)};
}

static double difference(sst_mat3 a, sst_mat3 b)
{
    return sst_distance(a.x, b.x) + sst_distance(a.y, b.y) + sst_distance(a.z, b.z);
}

static void eigenvalues_ascend_and_rebuild_the_matrix(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        sst_vec3 values = sst_abs(random_vector(&seed, 1));
        values.y = i % 3 ? values.y : values.x;
        sst_quat turn = i % 5 ? sst_quat_from_turn(random_vector(&seed, 3)) : SST_NO_TURN;
        sst_mat3 m = sst_mat3_rotated(sst_mat3_diagonal(values), turn);
        sst_quat axes;
        sst_vec3 found = sst_mat3_eigen(m, &axes);
        assert_true(found.x <= found.y + 1e-12 && found.y <= found.z + 1e-12);
        assert_true(difference(m, sst_mat3_rotated(sst_mat3_diagonal(found), axes)) < 1e-12);
    }
}

static void a_transform_splits_into_its_rotation_and_scale(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        sst_quat turn = sst_quat_from_turn(random_vector(&seed, 3));
        sst_mat3 scale =
            sst_mat3_diagonal(sst_scale(sst_abs(random_vector(&seed, 9)), i % 2 ? 1 : -1));
        sst_mat3 stretch;
        sst_pose pose = sst_affine_split(
            (sst_affine){sst_mat3_mul(sst_mat3_from_quat(turn), scale), {0, 0, 0}}, &stretch);
        assert_true(sst_length(sst_turn_between(turn, pose.orientation)) < 1e-12);
        assert_true(difference(scale, stretch) < 1e-11);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eigenvalues_ascend_and_rebuild_the_matrix),
        cmocka_unit_test(a_transform_splits_into_its_rotation_and_scale)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
