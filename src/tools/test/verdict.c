#include "tools/test/verdict.h"

#include "base/stop.h"
#include "sim/ports/wires.h"
#include "sim/programs/lifecycle.h"

struct sst_judge {
    sst_runtime *runtime;
    const char *channel;
    sst_name decided_by; // The event; NULL until there is a verdict.
    bool passed;
    sst_name
        mission_failure; // MISSION_FAILED or TREE_FAILED, which decide where nothing else does.
    sst_name expected_fault;
    SST_VECTOR(sst_name) expected_ports;
};

static void observe(void *user, const sst_signal *signal)
{
    sst_judge *judge = user;
    if (!judge->channel &&
        (sst_equal(signal->name, "MISSION_FAILED") || sst_equal(signal->name, "TREE_FAILED"))) {
        judge->mission_failure = signal->name;
    }

    const char *value = json_string_value(signal->value);
    if (!value) {
        return;
    }
    if (sst_equal(signal->name, "EXPECT_FAULT")) {
        SST_PUSH(&judge->expected_ports, sst_runtime_name(judge->runtime, value));
    } else if (sst_equal(signal->name, "EXPECT_RUNTIME_FAULT")) {
        judge->expected_fault = sst_runtime_name(judge->runtime, value);
    } else if (!judge->channel || sst_equal(judge->channel, signal->name)) {
        // A FAIL overturns a PASS, and nothing overturns a FAIL.
        bool passes = sst_equal(value, "PASS") && !judge->decided_by;
        bool fails = sst_equal(value, "FAIL") && (!judge->decided_by || judge->passed);
        if (passes || fails) {
            judge->decided_by = signal->name;
            judge->passed = passes;
        }
    }
}

// The first name that is in one list and not in the other; NULL where there is none.
static sst_name first_absent(const sst_name *names, size_t count, const sst_name *among,
                             size_t total)
{
    for (size_t i = 0; i < count; i++) {
        size_t k = 0;
        while (k < total && among[k] != names[i]) {
            k++;
        }
        if (k == total) {
            return names[i];
        }
    }
    return NULL;
}

static bool came_as_expected(const sst_judge *judge)
{
    const char *fault = judge->runtime->fault;
    return fault && judge->expected_fault && sst_equal(fault, judge->expected_fault);
}

static bool has_live_program(const sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        if (runtime->programs->all.items[i]->phase <= SST_PROGRAM_RUNNING) {
            return true;
        }
    }
    return false;
}

static bool can_go_on(const sst_judge *judge)
{
    const sst_runtime *runtime = judge->runtime;
    bool has_begun = runtime->ticks > 0;
    if (runtime->interrupted ||
        (has_begun && !judge->expected_fault && !has_live_program(runtime))) {
        return false;
    }

    // A fault from before the start waits one tick, in which a script may say what it expects.
    bool awaits_fault = judge->expected_fault && !came_as_expected(judge) && !runtime->halted;
    if (runtime->fault && has_begun && !awaits_fault) {
        return false;
    }
    return !judge->decided_by || (judge->passed && awaits_fault);
}

static sst_test_verdict conclude(const sst_judge *judge, sst_text *reason)
{
    const sst_runtime *runtime = judge->runtime;
    const char *fault = runtime->fault;
    size_t dangling_count;
    const sst_name *dangling = sst_wires_dangling(runtime->wires, &dangling_count);
    sst_name unexpected = first_absent(dangling, dangling_count, judge->expected_ports.items,
                                       judge->expected_ports.count);
    sst_name missed = first_absent(judge->expected_ports.items, judge->expected_ports.count,
                                   dangling, dangling_count);
    if (judge->decided_by && !judge->passed) {
        sst_text_format(reason, "%s said FAIL", judge->decided_by);
    } else if (came_as_expected(judge)) {
        sst_text_format(reason, "the expected fault came: %s", fault);
        return SST_TEST_PASS;
    } else if (fault) {
        sst_text_format(reason, "the run had the fault %s", fault);
    } else if (judge->expected_fault) {
        sst_text_format(reason, "the expected fault %s never came", judge->expected_fault);
    } else if (!judge->decided_by && judge->mission_failure) {
        sst_text_format(reason, "%s was sent, and no event said PASS", judge->mission_failure);
    } else if (!judge->decided_by) {
        sst_text_format(reason, runtime->programs->all.count ? "no event said PASS or FAIL"
                                                             : "the scene has no program");
        return SST_TEST_NO_VERDICT;
    } else if (unexpected) {
        sst_text_format(reason, "a wire names the missing port %s", unexpected);
    } else if (missed) {
        sst_text_format(reason, "no wire to %s was broken, although that was expected", missed);
    } else if (runtime->findings->errors > dangling_count) {
        sst_text_add(reason, "the scene has errors");
    } else {
        return SST_TEST_PASS;
    }
    return SST_TEST_FAIL;
}

sst_judge *sst_judge_start(sst_world *world, const char *channel)
{
    sst_judge *judge = sst_allocate(1, sizeof *judge);
    *judge = (sst_judge){.runtime = world->runtime, .channel = channel};
    sst_events_observe(world->runtime->events, (sst_observer){observe, judge});
    return judge;
}

static sst_test_verdict dismiss(sst_judge *judge, sst_text *reason)
{
    sst_events_stop_observing(judge->runtime->events, judge);
    sst_test_verdict verdict = conclude(judge, reason);
    free((void *)judge->expected_ports.items);
    free(judge);
    return verdict;
}

sst_test_verdict sst_judge_finish(sst_judge *judge, char **reason)
{
    sst_text text = {0};
    sst_test_verdict verdict = dismiss(judge, &text);
    if (reason) {
        *reason = sst_duplicate(sst_text_string(&text));
    }
    free(text.items);
    return verdict;
}

bool sst_world_is_test(const sst_world *world)
{
    const sst_runtime *runtime = world->runtime;
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const char *text = runtime->programs->all.items[i]->source.text;
        if (text && (strstr(text, "report_verdict(") || strstr(text, "\"PASS\""))) {
            return true;
        }
    }
    return false;
}

sst_test_verdict sst_world_judge(sst_world *world, const sst_test_options *options,
                                 sst_text *reason)
{
    sst_runtime *runtime = world->runtime;
    sst_judge *judge = sst_judge_start(world, options->channel);
    for (uint64_t tick = 1; tick <= options->max_ticks && can_go_on(judge) && !sst_stop_requested();
         tick++) {
        sst_status status = sst_world_run(world, (double)tick * runtime->tick);
        if (status == SST_ERROR_INPUT && !runtime->halted) {
            sst_runtime_fault(runtime, "physics-diverged", true);
        }
    }

    bool skips_hooks = runtime->departures.tests_skip_stop_hooks;
    if (!skips_hooks) {
        sst_world_stop(world);
    }

    sst_test_verdict verdict = dismiss(judge, reason);
    for (size_t i = 0; skips_hooks && i < runtime->programs->all.count; i++) {
        runtime->programs->all.items[i]->phase = SST_PROGRAM_STOPPED;
    }
    return verdict;
}
