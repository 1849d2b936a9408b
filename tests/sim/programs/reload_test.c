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
} fixture;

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

static void start(fixture *it)
{
    save("gain.rhai", "fn of(x) { x }");
    save("other.rhai", "fn on_tick(me) { this.n = (this.n ?? 0) + 1; output(\"n\", this.n); }");
    sst_world_options options = sst_world_defaults();
    options.print = keep_line;
    options.user = &it->log;
    it->stage = open_text(scene, &it->log);
    assert_int_equal(sst_world_open(it->stage, &options, &it->world), SST_OK);
    assert_int_equal(sst_world_run(it->world, 0.5), SST_OK);
}

// Reloads, runs on for half a second, and checks that the rest of the scene has not noticed.
static void go_on(fixture *it, size_t replaced, double output)
{
    double time = sst_world_time(it->world) + 0.5;
    double value;
    it->log.count = 0;
    assert_int_equal(sst_world_reload(it->world), replaced);
    assert_int_equal(sst_world_run(it->world, time), SST_OK);
    sst_world_get(it->world, "/Other.inputs:y", &value);
    assert_double_equal(value, output, 0);
    sst_world_get(it->world, "/Other.n", &value);
    assert_double_equal(value, 60 * time, 0);
    assert_double_equal(sst_world_body(it->world, 0).pose.position.z, -9.81 * time * time / 2,
                        1e-6);
}

static void finish(fixture *it)
{
    sst_world_close(it->world);
    sst_stage_close(it->stage);
    free(it->log.items);
}

static void the_old_program_stops_before_the_new_one_starts_afresh(void **state)
{
    fixture it = {0};
    save_pilot(1);
    start(&it);
    go_on(&it, 0, 3);
    save_pilot(2);
    go_on(&it, 1, 6);
    assert_true(sst_starts_with(sst_text_string(&it.log), "[stop 1]program/reloaded /Ball/Pilot"));
    assert_true(sst_ends_with(it.log.items, "[start 2 0]"));
    save("gain.rhai", "fn of(x) { 10.0 * x }");
    go_on(&it, 1, 60);
    finish(&it);
}

static void a_source_that_does_not_compile_leaves_the_old_one_running(void **state)
{
    fixture it = {0};
    save_pilot(1);
    start(&it);
    save("pilot.rhai", "\nfn on_tick(me) { let = 1; }");
    go_on(&it, 0, 3);
    assert_contains(sst_text_string(&it.log), "rhai/syntax /Ball/Pilot 2:");
    assert_null(strstr(it.log.items, "[stop"));
    save_pilot(2);
    save("gain.rhai", "fn of(x) {");
    go_on(&it, 0, 3);
    save("gain.rhai", "fn of(x) { x }");
    go_on(&it, 1, 6);
    finish(&it);
}

static void saving_a_cure_revives_a_faulted_program(void **state)
{
    fixture it = {0};
    save("pilot.rhai", "fn (");
    start(&it);
    save("pilot.rhai",
         "fn on_tick(me) { output(\"y\", 7); if elapsed_seconds() > 0.7 { throw 1; } }");
    go_on(&it, 1, 7);
    assert_contains(sst_text_string(&it.log), "rhai/runtime");
    save_pilot(4);
    go_on(&it, 1, 12);
    finish(&it);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_old_program_stops_before_the_new_one_starts_afresh),
        cmocka_unit_test(a_source_that_does_not_compile_leaves_the_old_one_running),
        cmocka_unit_test(saving_a_cure_revives_a_faulted_program)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
