// What a host can learn of a running world: its drives, and the events of its programs.
#include "simstage/simstage.h"
#include "support/support.h"

static const char scene[] =
    "(upAxis = \"Z\"\n metersPerUnit = 1)\n"
    "def Cube \"Wheel\" (apiSchemas = [\"PhysicsRigidBodyAPI\", \"PhysicsCollisionAPI\"]) {}\n"
    "def PhysicsRevoluteJoint \"Axle\" {\n rel physics:body1 = </Wheel>\n}\n"
    "def Scope \"Test\" (apiSchemas = [\"LunCoProgramAPI\"]) {\n"
    "  uniform token info:implementationSource = \"sourceCode\"\n"
    "  uniform string info:sourceCode = "
    "'fn on_start(me) { emit(\"READY\", [1, 2.5]); emit(\"VERDICT\", \"PASS\"); }'\n"
    "}\n";

static void a_drive_changes_in_the_world_and_not_in_its_description(void **state)
{
    sst_stage *stage = open_text(scene, NULL);
    sst_world *world;
    assert_int_equal(sst_world_open(stage, NULL, &world), SST_OK);

    int freedom = sst_joint_freedom(&sst_world_scene(world)->joints[0]);
    sst_drive motor = {.enabled = true, .damping = 1e9, .max_force = INFINITY, .velocity = 2};
    assert_int_equal(sst_world_drive(world, 0, freedom, &motor), SST_OK);
    assert_int_equal(sst_world_run(world, 0.5), SST_OK);

    assert_true(fabs(sst_world_joint(world, 0).velocity - 2) < 1e-6);
    assert_true(sst_world_drive_of(world, 0, freedom).velocity == 2);
    assert_false(sst_world_scene(world)->joints[0].freedoms[freedom].drive.enabled);
    assert_false(sst_world_drive_of(world, 1, freedom).enabled);
    sst_world_close(world);
    sst_stage_close(stage);
}

static void note_emission(void *log, const sst_emission *emission)
{
    sst_text_format(log, "%s=%s;", emission->name, emission->value);
}

static void a_listener_and_a_judge_hear_the_events(void **state)
{
    sst_stage *stage = open_text(scene, NULL);
    sst_world *world;
    assert_int_equal(sst_world_open(stage, NULL, &world), SST_OK);
    sst_text log = {0};
    sst_world_listen(world, note_emission, &log);
    sst_judge *judge = sst_judge_start(world, NULL);

    assert_int_equal(sst_world_run(world, 0.1), SST_OK);
    assert_string_equal(sst_text_string(&log), "READY=[1, 2.5];VERDICT=\"PASS\";");
    assert_int_equal(sst_judge_finish(judge, NULL), SST_TEST_PASS);
    sst_world_close(world);
    sst_stage_close(stage);
    free(log.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drive_changes_in_the_world_and_not_in_its_description),
        cmocka_unit_test(a_listener_and_a_judge_hear_the_events)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
