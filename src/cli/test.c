#include "simstage/test.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/stop.h"
#include "cli/programs.h"

enum { LAST_LINES = 20, GRACE_SECONDS = 2 };

static const char *const verdict_words[] = {"PASS", "FAIL", "NO-VERDICT"};

typedef struct {
    invocation *call;
    bool verbose;
    size_t counts[SST_TEST_NO_VERDICT + 1];
} test_tally;

// A scene's warnings are for `check` to give, so only its errors interrupt the list.
static void filter_finding(void *user, const sst_finding *finding)
{
    const test_tally *tally = user;
    if (finding->severity == SST_ERROR || tally->verbose || tally->call->result) {
        (void)fflush(stdout);
        show_finding(tally->call, finding);
    }
}

// Prints the last lines of a text.
static void print_output(const char *text, size_t most)
{
    size_t lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++) {
        lines++;
    }
    for (; lines; lines--, text = strchr(text, '\n') + 1) {
        if (lines <= most) {
            printf("    %.*s\n", (int)strcspn(text, "\n"), text);
        }
    }
}

static void show_result(void *user, const sst_test_result *result)
{
    test_tally *tally = user;
    tally->counts[result->verdict]++;
    if (tally->call->result) {
        json_array_append_new(json_object_get(tally->call->result, "scenes"),
                              json_pack("{s:o?, s:s, s:s, s:I, s:f, s:f, s:s}", "file",
                                        json_string(result->file), "verdict",
                                        verdict_words[result->verdict], "reason", result->reason,
                                        "ticks", (json_int_t)result->ticks, "time", result->time,
                                        "seconds", result->seconds, "output", result->output));
        return;
    }

    printf("%-10s %s (%.4g s simulated in %.2f s)%s%s\n", verdict_words[result->verdict],
           result->file, result->time, result->seconds, *result->reason ? ": " : "",
           result->reason);
    if (tally->verbose) {
        print_output(result->output, SIZE_MAX);
    } else if (result->verdict != SST_TEST_PASS) {
        print_output(result->output, LAST_LINES);
    }
    (void)fflush(stdout);
}

static void print_totals(const size_t *counts)
{
    sst_test_verdict overall;
    if (counts[SST_TEST_FAIL]) {
        overall = SST_TEST_FAIL;
    } else if (counts[SST_TEST_NO_VERDICT]) {
        overall = SST_TEST_NO_VERDICT;
    } else if (counts[SST_TEST_PASS]) {
        overall = SST_TEST_PASS;
    } else {
        return;
    }
    printf("simstage test %s: %zu passed, %zu failed, %zu without a verdict\n",
           verdict_words[overall], counts[SST_TEST_PASS], counts[SST_TEST_FAIL],
           counts[SST_TEST_NO_VERDICT]);
}

static int run(invocation *call)
{
    test_tally tally = {.call = call};
    sst_test_options test = sst_test_defaults();
    double ticks = (double)test.max_ticks;
    const option options[] = {
        {"--max-ticks", "N", "give up after so many ticks (default: 20000)", .positive = &ticks},
        {"--verdict-channel", "NAME", "take a verdict only from this event", .text = &test.channel},
        {"--junit", "FILE", "write a JUnit report", .text = &test.junit},
        {"--verbose", NULL, "show warnings, and all that the programs print",
         .flag = &tally.verbose},
        {"--dt", "H", "the longest step of the physics, in seconds", .positive = &test.world.step},
        PROGRAM_OPTIONS(test.world)};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }
    test.world.trust = call->open.import.trust;
    if (ticks != floor(ticks) || ticks > 1e15) {
        return usage_error(call, "--max-ticks takes a whole number");
    }

    test.max_ticks = (uint64_t)ticks;
    test.open = call->open;
    test.open.sink = (sst_sink){filter_finding, &tally};
    test.world.lunco = call->lunco;
    test.report = show_result;
    test.user = &tally;
    if (call->result) {
        json_object_set_new(call->result, "scenes", json_array());
    }

    sst_stop_on_signals_within(GRACE_SECONDS);
    sst_status status = sst_test(call->operands.items, call->operands.count, &test);
    if (!call->result) {
        print_totals(tally.counts);
    }

    call->errors = 0; // A scene may pass by a fault that it expects.
    int exit_status = finish(call, status);
    return sst_stop_requested() ? EXIT_INTERRUPTED : exit_status;
}

const subcommand test_command = {.name = "test",
                                 .operands = "PATH...",
                                 .fewest_operands = 1,
                                 .most_operands = SIZE_MAX,
                                 .summary = "Run scenes until their scripts say PASS or FAIL.",
                                 .example = "simstage test scenes/tests --junit report.xml",
                                 .run = run};
