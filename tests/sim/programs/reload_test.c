// Hot reload: what stops, what starts, and what is left alone.
#include "base/file.h"
#include "simstage/world.h"
#include "support/support.h"

static const char scene[] =
    "(metersPerUnit = 1; upAxis = \"Z\")\n"
    "def Sphere \"Ball\" (apiSchemas = [\"PhysicsRigidBodyAPI\", \"PhysicsCollisionAPI\"]) {\n"
    "  def Scope \"Pilot\" (apiSchemas = [\"LunCoProgramAPI\"]) {\n"
    "    asset info:sourceAsset = @pilot.rhai@\n"
    "    float inputs:u = 3\n"
    "    float outputs:y\n"
    "  }\n"
    "}\n"
    "def Scope \"Other\" (apiSchemas = [\"LunCoProgramAPI\"]) {\n"
    "  asset info:sourceAsset = @other.rhai@\n"
    "  float inputs:y.connect = </Ball/Pilot.outputs:y>\n"
    "  float outputs:n\n"
    "}\n";

typedef struct {
    sst_text log; // Findings and printed lines, as they come.
    sst_stage *stage;
    sst_world *world;
} reload_fixture;

static void keep_line(void *user, double time, const char *path, const char *line)
{
    sst_text_format(user, "[%s]", line);
}

static void save(const char *name, const char *text)
{
    assert_int_equal(sst_file_write(scratch_path(name), text, strlen(text)), 0);
}

static void save_pilot(int version)
{
    sst_text text = {0};
    sst_text_format(&text,
                    "import \"gain\" as gain;\n"
                    "fn on_start(me) { print(`start %d ${this.len()}`); this.old = true; }\n"
                    "fn on_tick(me) { output(\"y\", %d * gain::of(input(\"u\"))); }\n"
                    "fn on_stop(me) { print(\"stop %d\"); }",
                    version, version, version);
    save("pilot.rhai", sst_text_string(&text));
    free(text.items);
}

static void start(reload_fixture *fixture)
{
    save("gain.rhai", "fn of(x) { x }");
    save("other.rhai", "fn on_tick(me) { this.n = (this.n ?? 0) + 1; output(\"n\", this.n); }");
    sst_world_options options = sst_world_defaults();
    options.print = keep_line;
    options.user = &fixture->log;
    fixture->stage = open_text(scene, &fixture->log);
    assert_int_equal(sst_world_open(fixture->stage, &options, &fixture->world), SST_OK);
    assert_int_equal(sst_world_run(fixture->world, 0.5), SST_OK);
}

// Reloads, runs on for half a second, and checks that the rest of the scene has not noticed.
static void reload_and_run(reload_fixture *fixture, size_t replaced, double output)
{
    double time = sst_world_time(fixture->world) + 0.5;
    double value;
    fixture->log.count = 0;
    assert_int_equal(sst_world_reload(fixture->world), replaced);
    assert_int_equal(sst_world_run(fixture->world, time), SST_OK);
    sst_world_get(fixture->world, "/Other.inputs:y", &value);
    assert_double_equal(value, output, 0);
    sst_world_get(fixture->world, "/Other.n", &value);
    assert_double_equal(value, 60 * time, 0);
    assert_double_equal(sst_world_body(fixture->world, 0).pose.position.z, -9.81 * time * time / 2,
                        1e-6);
}

static void finish(reload_fixture *fixture)
{
    sst_world_close(fixture->world);
    sst_stage_close(fixture->stage);
    free(fixture->log.items);
}

static void the_old_program_stops_before_the_new_one_starts_afresh(void **state)
{
    reload_fixture fixture = {0};
    save_pilot(1);
    start(&fixture);
    reload_and_run(&fixture, 0, 3);
    save_pilot(2);
    reload_and_run(&fixture, 1, 6);
    assert_true(
        sst_starts_with(sst_text_string(&fixture.log), "[stop 1]program/reloaded /Ball/Pilot"));
    assert_true(sst_ends_with(fixture.log.items, "[start 2 0]"));
    save("gain.rhai", "fn of(x) { 10.0 * x }");
    reload_and_run(&fixture, 1, 60);
    finish(&fixture);
}

static void a_source_that_does_not_compile_leaves_the_old_one_running(void **state)
{
    reload_fixture fixture = {0};
    save_pilot(1);
    start(&fixture);
    save("pilot.rhai", "\nfn on_tick(me) { let = 1; }");
    reload_and_run(&fixture, 0, 3);
    assert_contains(sst_text_string(&fixture.log), "rhai/syntax /Ball/Pilot 2:");
    assert_null(strstr(fixture.log.items, "[stop"));
    save_pilot(2);
    save("gain.rhai", "fn of(x) {");
    reload_and_run(&fixture, 0, 3);
    save("gain.rhai", "fn of(x) { x }");
    reload_and_run(&fixture, 1, 6);
    finish(&fixture);
}

static void saving_a_cure_revives_a_faulted_program(void **state)
{
    reload_fixture fixture = {0};
    save("pilot.rhai", "fn (");
    start(&fixture);
    save("pilot.rhai",
         "fn on_tick(me) { output(\"y\", 7); if elapsed_seconds() > 0.7 { throw 1; } }");
    reload_and_run(&fixture, 1, 7);
    assert_contains(sst_text_string(&fixture.log), "rhai/runtime");
    save_pilot(4);
    reload_and_run(&fixture, 1, 12);
    finish(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_old_program_stops_before_the_new_one_starts_afresh),
        cmocka_unit_test(a_source_that_does_not_compile_leaves_the_old_one_running),
        cmocka_unit_test(saving_a_cure_revives_a_faulted_program)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
