#include "physics/joint.h"

#include "support/support.h"

static void gradients_match_finite_differences(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (int trial = 0; trial < 600; trial++) {
        int twist = trial % 3;
        double values[SST_FREEDOMS];
        double measured[SST_FREEDOMS];
        for (int i = 0; i < SST_FREEDOMS; i++) {
            // The twist takes several turns. One trial in four has a tiny swing and offset.
            double scale = trial % 4 ? 1 : 1e-3;
            if (i == SST_ROT_X + twist) {
                scale = 9;
            }
            values[i] = random_between(&seed, -1.9, 1.9) * scale;
        }
        sst_pose pose = sst_joint_place(twist, values);
        sst_joint_measure(pose, twist, values[SST_ROT_X + twist] + 1, measured);
        sst_vec3 gradients[SST_FREEDOMS];
        sst_joint_gradients(pose, twist, measured, gradients);
        sst_vec3 nudge = {random_between(&seed, -1e-7, 1e-7), 4e-8,
                          random_between(&seed, -1e-7, 1e-7)};
        sst_pose moved = {sst_add(pose.position, nudge),
                          sst_quat_mul(sst_quat_from_turn(nudge), pose.orientation)};
        double after[SST_FREEDOMS];
        sst_joint_measure(moved, twist, measured[SST_ROT_X + twist], after);
        for (int i = 0; i < SST_FREEDOMS; i++) {
            assert_true(i == SST_DISTANCE || fabs(measured[i] - values[i]) < 1e-12);
            assert_true(fabs(after[i] - measured[i] - sst_dot(gradients[i], nudge)) < 1e-10);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gradients_match_finite_differences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
