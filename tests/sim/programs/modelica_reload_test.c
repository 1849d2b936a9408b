// Saving a file that a model is made from compiles it again.
#include "base/file.h"
#include "simstage/world.h"
#include "support/support.h"

static const char scene[] = "def Scope \"Amplifier\" (apiSchemas = [\"LunCoProgramAPI\"]) {\n"
                            "  asset info:sourceAsset = @Amplifier.mo@\n"
                            "  float inputs:u = 3\n"
                            "  float outputs:y\n"
                            "}\n";

static void save(const char *name, const char *text)
{
    assert_int_equal(sst_file_write(scratch_path(name), text, strlen(text)), 0);
}

static void go_on(sst_world *world, size_t replaced, double expected)
{
    double value = 0;
    assert_int_equal(sst_world_reload(world), replaced);
    sst_world_run(world, sst_world_time(world) + 0.1);
    assert_int_equal(sst_world_get(world, "/Amplifier.outputs:y", &value), SST_OK);
    assert_true(value == expected);
}

static void a_change_to_a_dependency_reloads_and_a_fault_does_not(void **state)
{
    save("Amplifier.mo", "model Amplifier input Real u; output Real y = Gain.k*u; end Amplifier;");
    save("Gain.mo", "package Gain constant Real k = 2; end Gain;");
    sst_text log = {0};
    sst_stage *stage = open_text(scene, &log);
    sst_world_options options = sst_world_defaults();
    sst_world *world;
    assert_int_equal(sst_world_open(stage, &options, &world), SST_OK);
    go_on(world, 0, 6);
    save("Gain.mo", "package Gain constant Real k = 10; end Gain;");
    go_on(world, 1, 30);
    save("Other.mo", "package Other constant Real k = ; end Other;");
    save("Gain.mo", "package Gain constant Real k = Other.k; end Gain;");
    go_on(world, 0, 30);
    save("Other.mo", "package Other constant Real k = 5; end Other;");
    go_on(world, 1, 15);
    sst_world_close(world);
    sst_stage_close(stage);
    free(log.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_to_a_dependency_reloads_and_a_fault_does_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
