#include "simstage/test.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/stop.h"
#include "cli/programs.h"

enum { LAST_LINES = 20, GRACE_SECONDS = 2, EXIT_INTERRUPTED = 130 };

static const char *const verdict_words[] = {"PASS", "FAIL", "NO-VERDICT"};

typedef struct {
    invocation *call;
    bool verbose;
    size_t counts[SST_TEST_NO_VERDICT + 1];
} session;

// A scene's warnings are for `check` to give, so only its errors interrupt the list.
static void filter_finding(void *user, const sst_finding *finding)
{
    const session *self = user;
    if (finding->severity == SST_ERROR || self->verbose || self->call->result) {
        (void)fflush(stdout);
        show_finding(self->call, finding);
    }
}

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

static void show_result(void *user, const sst_test_result *it)
{
    session *self = user;
    self->counts[it->verdict]++;
    if (self->call->result) {
        json_array_append_new(json_object_get(self->call->result, "scenes"),
                              json_pack("{s:o?, s:s, s:s, s:I, s:f, s:f, s:s}", "file",
                                        json_string(it->file), "verdict",
                                        verdict_words[it->verdict], "reason", it->reason, "ticks",
                                        (json_int_t)it->ticks, "time", it->time, "seconds",
                                        it->seconds, "output", it->output));
        return;
    }

    printf("%-10s %s (%.4g s simulated in %.2f s)%s%s\n", verdict_words[it->verdict], it->file,
           it->time, it->seconds, *it->reason ? ": " : "", it->reason);
    print_output(it->output, self->verbose                  ? SIZE_MAX
                             : it->verdict == SST_TEST_PASS ? 0
                                                            : LAST_LINES);
    (void)fflush(stdout);
}

static int run(invocation *call)
{
    session self = {.call = call};
    sst_test_options wish = sst_test_defaults();
    double ticks = (double)wish.max_ticks;
    const option options[] = {
        {"--max-ticks", "N", "give up after so many ticks (default: 20000)", .positive = &ticks},
        {"--verdict-channel", "NAME", "take a verdict only from this event", .text = &wish.channel},
        {"--junit", "FILE", "write a JUnit report", .text = &wish.junit},
        {"--verbose", NULL, "show warnings, and all that the programs print",
         .flag = &self.verbose},
        {"--dt", "H", "the longest step of the physics, in seconds", .positive = &wish.world.step},
        PROGRAM_OPTIONS(wish.world)};
    if (!parse_arguments(call, options, sizeof options / sizeof *options)) {
        return call->exit_status;
    }
    if (ticks != floor(ticks) || ticks > 1e15) {
        return usage_error(call, "--max-ticks takes a whole number");
    }

    wish.max_ticks = (uint64_t)ticks;
    wish.open = call->open;
    wish.open.sink = (sst_sink){filter_finding, &self};
    wish.world.lunco = wants_lunco(call);
    wish.report = show_result;
    wish.user = &self;
    if (call->result) {
        json_object_set_new(call->result, "scenes", json_array());
    }

    sst_stop_on_signals_within(GRACE_SECONDS);
    sst_status status = sst_test(call->operands.items, call->operands.count, &wish);
    const size_t *counts = self.counts;
    if (!call->result && counts[0] + counts[1] + counts[2]) {
        printf("simstage test %s: %zu passed, %zu failed, %zu without a verdict\n",
               verdict_words[counts[SST_TEST_FAIL]         ? SST_TEST_FAIL
                             : counts[SST_TEST_NO_VERDICT] ? SST_TEST_NO_VERDICT
                                                           : SST_TEST_PASS],
               counts[0], counts[1], counts[2]);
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
