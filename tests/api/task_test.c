// Tasks: cancelling, and running out of memory at any point of a call.
#include <unistd.h>

#include "simstage/simstage.h"
#include "support/support.h"

// A call that is left by a jump loses its small blocks, as task.h says.
const char *__asan_default_options(void); // NOLINT(bugprone-reserved-identifier)
const char *__asan_default_options(void)  // NOLINT(bugprone-reserved-identifier)
{
    return "detect_leaks=0";
}

#define DEMO PROJECT_DIR "/examples/demo.usda"

static sst_status open_and_run(void *scene)
{
    sst_stage *stage;
    sst_world *world = NULL;
    sst_status status = sst_stage_open(scene, NULL, &stage);
    if (status == SST_OK) {
        status = sst_world_open(stage, NULL, &world);
    }
    if (status == SST_OK) {
        status = sst_world_run(world, 0.05);
    }
    sst_world_close(world);
    sst_stage_close(stage);
    return status;
}

static sst_status check_on_four_threads(void *folder)
{
    sst_check_options options = sst_check_defaults();
    options.open.threads = 4;
    return sst_check(&(const char *){folder}, 1, &options, NULL);
}

// Raises the limit a little at a time, so that memory runs out at many places, until it is enough.
static void sweep(sst_status (*work)(void *), const char *path)
{
    int refusals = 0;
    sst_status status = SST_ERROR_MEMORY;
    for (size_t limit = 4000; status == SST_ERROR_MEMORY; limit += 4096 + limit / 16) {
        sst_task *task = sst_task_create(&(sst_task_options){.memory_limit = limit});
        status = sst_task_run(task, work, (void *)path);
        if (status == SST_ERROR_MEMORY) {
            assert_int_equal(sst_task_run(task, work, (void *)path), SST_ERROR_MEMORY);
            refusals++;
        }
        sst_task_destroy(task);
    }
    assert_int_equal(status, SST_OK);
    assert_true(refusals > 20);
}

static void memory_may_run_out_anywhere(void **state)
{
    sweep(open_and_run, DEMO);
    sweep(open_and_run, PROJECT_DIR "/examples/showcase/showcase.usda");
    sweep(check_on_four_threads, PROJECT_DIR "/examples");
}

static sst_status open_demo(void *stage)
{
    return sst_stage_open(DEMO, NULL, stage);
}

static void a_stage_outlives_the_task_that_opened_it(void **state)
{
    sst_stage *stage;
    sst_task *task = sst_task_create(NULL);
    assert_int_equal(sst_task_run(task, open_demo, (void *)&stage), SST_OK);
    sst_task_destroy(task);
    assert_non_null(sst_stage_find(stage, "/World/Ball"));
    sst_stage_close(stage);
}

static bool always(void *user)
{
    return true;
}

static bool has_moved(void *world)
{
    return sst_world_time(world) > 0;
}

static sst_status run_for_ages(void *world)
{
    return sst_world_run(world, 1e9);
}

static void a_cancelled_world_goes_on_as_if_it_had_not_been(void **state)
{
    sst_stage *stage;
    sst_world *worlds[2];
    assert_int_equal(open_demo((void *)&stage), SST_OK);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(sst_world_open(stage, NULL, &worlds[i]), SST_OK);
    }

    // A request that comes early cancels the next run, before it begins.
    sst_task *task = sst_task_create(&(sst_task_options){0, has_moved, worlds[0]});
    sst_task_cancel(task);
    assert_int_equal(sst_task_run(task, run_for_ages, worlds[0]), SST_CANCELLED);
    assert_true(sst_world_time(worlds[0]) == 0);

    assert_int_equal(sst_task_run(task, run_for_ages, worlds[0]), SST_CANCELLED);
    double end = sst_world_time(worlds[0]) + 0.1;
    assert_true(end > 0.1);
    sst_task_destroy(task);

    sst_pose poses[2];
    for (int i = 0; i < 2; i++) {
        assert_int_equal(sst_world_run(worlds[i], end), SST_OK);
        poses[i] = sst_world_body(worlds[i], (int)sst_world_scene(worlds[i])->body_count - 1).pose;
        sst_world_close(worlds[i]);
    }
    assert_memory_equal(&poses[0], &poses[1], sizeof *poses);
    sst_stage_close(stage);
}

static sst_status render_for_ages(void *stage)
{
    sst_render_options options = sst_render_defaults();
    options.samples = 4096;
    options.files[SST_PICTURE] = scratch_path("cancelled.png");
    return sst_render(stage, &options, NULL);
}

static sst_status probe_for_ages(void *stage)
{
    sst_probe_options options = sst_probe_defaults();
    options.seconds = 1e6;
    sst_probe_check checks[SST_PROBE_CHECKS];
    return sst_probe(stage, &options, checks);
}

static sst_status generate_for_ages(void *unused)
{
    sst_cable_options options = sst_cable_defaults();
    options.preset = "usb_c";
    options.count = 1000;
    return sst_cable_generate(&options, scratch_path("pack"));
}

static void other_long_calls_stop_and_write_nothing(void **state)
{
    sst_stage *stage;
    assert_int_equal(open_demo((void *)&stage), SST_OK);
    sst_task *task = sst_task_create(&(sst_task_options){.should_cancel = always});
    assert_int_equal(sst_task_run(task, render_for_ages, stage), SST_CANCELLED);
    assert_int_equal(sst_task_run(task, probe_for_ages, stage), SST_CANCELLED);
    assert_int_equal(sst_task_run(task, generate_for_ages, NULL), SST_CANCELLED);
    assert_int_not_equal(access(scratch_path("cancelled.png"), F_OK), 0);
    assert_int_not_equal(access(scratch_path("pack"), F_OK), 0);
    sst_stage_close(stage);
    sst_task_destroy(task);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_may_run_out_anywhere),
        cmocka_unit_test(a_stage_outlives_the_task_that_opened_it),
        cmocka_unit_test(a_cancelled_world_goes_on_as_if_it_had_not_been),
        cmocka_unit_test(other_long_calls_stop_and_write_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
