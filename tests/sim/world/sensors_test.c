// Sensors and kinematics in a world that is posed and taken back in time.
#include "simstage/simstage.h"
#include "support/linkages.h"

static const char scene[] =
    "(upAxis = \"Z\"; metersPerUnit = 1)\n"
    "def Plane \"Floor\" (apiSchemas = [\"PhysicsCollisionAPI\"]) {}\n"
    "def Sphere \"Bob\" (apiSchemas = [\"PhysicsRigidBodyAPI\", \"PhysicsCollisionAPI\"]) {\n"
    "    double radius = 0.1\n"
    "    double3 xformOp:translate = (1, 0, 0.3)\n"
    "    uniform token[] xformOpOrder = [\"xformOp:translate\"]\n"
    "    custom int simstage:scan:columns = 3\n"
    "    custom float2 simstage:scan:elevation = (-60, -60)\n"
    "}\n"
    "def PhysicsRevoluteJoint \"Hinge\" {\n"
    "    uniform token physics:axis = \"Y\"\n"
    "    rel physics:body1 = </Bob>\n"
    "    point3f physics:localPos0 = (0, 0, 0.3)\n"
    "    point3f physics:localPos1 = (-1, 0, 0)\n"
    "}\n";

static const char *const ports[] = {"/Hinge.reaction_force_x", "/Bob.contact_force_z",
                                    "/Bob.imu_accel_z", "/Bob.scan_distance_2"};
enum { PORTS = SST_COUNT(ports), FORCES = 3 };

static void read_ports(sst_world *world, double values[PORTS])
{
    for (size_t i = 0; i < PORTS; i++) {
        assert_int_equal(sst_world_get(world, ports[i], &values[i]), SST_OK);
    }
}

static void assert_no_forces(sst_world *world)
{
    double values[PORTS];
    read_ports(world, values);
    for (size_t i = 0; i < FORCES; i++) {
        assert_true(values[i] == 0);
    }
}

static void readings_come_back_with_a_state_and_end_with_a_new_posture(void **state)
{
    sst_stage *stage = open_text(scene, NULL);
    sst_world *world;
    sst_state *saved;
    double readings[2][2][PORTS];
    assert_int_equal(sst_world_open(stage, NULL, &world), SST_OK);
    assert_int_equal(sst_world_run(world, 0.1), SST_OK);
    assert_int_equal(sst_world_save(world, &saved), SST_OK);
    for (int i = 0; i < 2; i++) {
        read_ports(world, readings[i][0]);
        assert_int_equal(sst_world_run_mean(world, 0.5, ports, PORTS, readings[i][1]), SST_OK);
        assert_int_equal(sst_world_restore(world, saved), SST_OK);
    }
    assert_memory_equal(readings[0], readings[1], sizeof readings[0]);
    assert_true(readings[0][0][0] < -1 && readings[0][1][1] > 1);

    assert_int_equal(
        sst_world_set_state(world, &(sst_posture){.dof_positions = {(double[]){-1}, 1}}), SST_OK);
    assert_no_forces(world);
    assert_int_equal(sst_world_run(world, 2), SST_OK);
    assert_int_equal(sst_world_reset(world), SST_OK);
    assert_no_forces(world);
    sst_state_destroy(saved);
    sst_world_close(world);
    sst_stage_close(stage);
}

static void a_posture_is_what_the_kinematics_foretold(void **state)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        twin_linkage twin = twin_linkage_create(seed, (linkage_recipe){0});
        size_t count = twin.layout.dof_count;
        size_t width = twin.layout.width;
        assert_int_equal(sst_world_size(twin.world, SST_DOF_POSITIONS), count);
        assert_int_equal(sst_world_size(twin.world, SST_FREE_VELOCITIES), width - count);

        uint64_t random = seed;
        double positions[MOST_COLUMNS];
        double velocities[MOST_COLUMNS];
        for (size_t i = 0; i < width; i++) {
            positions[i] = random_between(&random, -1.5, 1.5);
            velocities[i] = random_between(&random, -2, 2);
        }

        const char *tip = twin.scene->sites[twin.scene->site_count - 1].label.name;
        sst_pose pose;
        double jacobian[6 * MOST_COLUMNS];
        assert_int_equal(sst_world_pose_at(twin.world, tip, positions, &pose), SST_OK);
        assert_int_equal(sst_world_jacobian(twin.world, tip, positions, jacobian), SST_OK);

        sst_frame_state frame;
        sst_posture posture = {.dof_positions = {positions, count},
                               .dof_velocities = {velocities, count},
                               .free_velocities = {velocities + count, width - count}};
        assert_int_equal(sst_world_set_state(twin.world, &posture), SST_OK);
        assert_int_equal(sst_world_frame(twin.world, tip, &frame), SST_OK);
        assert_near(sst_distance(frame.pose.position, pose.position), 0, 1e-12, seed);
        for (size_t i = 0; i < 3; i++) {
            assert_near(sst_component(frame.velocity, (int)i),
                        mju_dot(jacobian + i * width, velocities, (int)width), 1e-6, seed);
            assert_near(sst_component(frame.angular_velocity, (int)i),
                        mju_dot(jacobian + (3 + i) * width, velocities, (int)width), 1e-6, seed);
        }
        twin_linkage_destroy(&twin);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readings_come_back_with_a_state_and_end_with_a_new_posture),
        cmocka_unit_test(a_posture_is_what_the_kinematics_foretold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
