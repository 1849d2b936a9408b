#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop.h"
#include "cli/programs.h"
#include "cli/run_result.h"
#include "simstage/test.h"

enum { STEPS_BETWEEN_LOOKS = 8 };

#define PROGRESS_INTERVAL 0.1

typedef struct {
    double seconds, rate;
    const char *keyframe;
    sst_world_options world;
    word_list outputs, watched, settings, commands;
} run_request;

static void show_progress(double time, double seconds)
{
    static const char bar[] = "##############################";
    (void)fprintf(stderr, "\r[%-30.*s] %.2f of %g s", (int)(30 * time / seconds), bar, time,
                  seconds);
}

// Sends the commands that are due after `since` and by now, and returns when the next is.
static double send_commands(invocation *call, sst_world *world, const run_request *request,
                            double since)
{
    double next = INFINITY;
    for (size_t i = 0; i < request->commands.count; i++) {
        timed_command command = read_command(request->commands.items[i]);
        if (command.time > sst_world_time(world)) {
            next = fmin(next, command.time);
        } else if (command.time > since) {
            send_command(call, world, command);
        }
    }
    return next;
}

// Waits until the wall clock has caught up with a world that started at `start`.
static void keep_pace(const sst_world *world, double start)
{
    double lead = sst_world_time(world) - (sst_wall_clock() - start);
    if (lead > 0) {
        usleep((useconds_t)(1e6 * lead));
    }
}

// Runs whole steps, a few at a time, so that the result does not depend on the looks in between.
static sst_status simulate(invocation *call, sst_world *world, const run_request *request)
{
    double start = sst_wall_clock();
    double shown = start;
    double next_command = send_commands(call, world, request, -1);
    sst_status status = SST_OK;
    while (status == SST_OK && !sst_stop_requested() && sst_world_time(world) < request->seconds) {
        double since = sst_world_time(world);
        double step = sst_world_step(world); // It may have become shorter.
        double goal = (round(since / step) + STEPS_BETWEEN_LOOKS) * step;
        status = sst_world_run(world, fmin(fmin(goal, next_command), request->seconds));
        if (sst_world_time(world) >= next_command) {
            next_command = send_commands(call, world, request, since);
        }

        if (request->world.realtime) {
            keep_pace(world, start);
        }
        if (sst_wall_clock() - shown > PROGRESS_INTERVAL) {
            shown = sst_wall_clock();
            if (request->world.realtime) {
                sst_world_reload(world);
            }
            if (isatty(STDERR_FILENO)) {
                show_progress(sst_world_time(world), request->seconds);
            }
        }
    }

    if (shown > start && isatty(STDERR_FILENO)) {
        (void)fputs("\r\033[K", stderr);
    }
    return status;
}

// The number in "PORT=V"; NaN if there is none.
static double value_of(const char *setting)
{
    const char *equals = strrchr(setting, '=');
    return equals ? finite_number(equals + 1) : NAN;
}

static sst_status load_keyframe(invocation *call, sst_world *world, const char *name)
{
    json_t *parameters = json_pack("{s:s}", "name", name);
    char *text = json_dumps(parameters, JSON_COMPACT);
    json_t *reply = run_command_aloud(call, world, "LoadKeyframe", text);
    sst_status status = json_object_get(reply, "error") ? SST_ERROR_INPUT : SST_OK;
    json_decref(reply);
    json_decref(parameters);
    free(text);
    return status;
}

static sst_status prepare(invocation *call, sst_world *world, const run_request *request)
{
    sst_status status = request->keyframe ? load_keyframe(call, world, request->keyframe) : SST_OK;
    for (size_t i = 0; status == SST_OK && i < request->settings.count; i++) {
        const char *setting = request->settings.items[i];
        size_t length = (size_t)(strrchr(setting, '=') - setting);
        const char *port = sst_arena_text(&call->arena, setting, length);
        status = sst_world_set(world, port, value_of(setting));
    }

    for (size_t i = 0; status == SST_OK && i < request->watched.count; i++) {
        status = sst_world_get(world, request->watched.items[i], &(double){0});
    }
    for (size_t i = 0; status == SST_OK && i < request->outputs.count; i++) {
        status = sst_world_record(world, request->outputs.items[i], request->rate,
                                  request->watched.items, request->watched.count);
    }
    return status;
}

// A scene that is no test, and has no fault, gets no verdict.
static void add_verdict(json_t *result, const sst_world *world, sst_judge *judge)
{
    static const char *const words[] = {"PASS", "FAIL", "NO-VERDICT"};
    char *reason;
    sst_test_verdict verdict = sst_judge_finish(judge, &reason);
    if (result && (verdict != SST_TEST_NO_VERDICT || sst_world_is_test(world))) {
        json_object_set_new(result, "verdict", json_string(words[verdict]));
        json_object_set_new(result, "reason", json_string(reason));
    }
    free(reason);
}

static sst_status perform(invocation *call, sst_world *world, const run_request *request)
{
    double start = sst_wall_clock();
    sst_judge *judge = sst_judge_start(world, NULL);
    start_programs(call, world);
    sst_status status = simulate(call, world, request);
    if (call->result) {
        add_world_json(call->result, world, request->watched);
        json_object_set_new(call->result, "interrupted", json_boolean(sst_stop_requested()));
    } else {
        print_world(world, request->watched, sst_wall_clock() - start);
    }

    sst_status written = sst_world_finish(world);
    stop_programs(call, world);
    add_verdict(call->result, world, judge);
    for (size_t i = 0; !call->result && written == SST_OK && i < request->outputs.count; i++) {
        printf("%sWrote %s\n", i ? "" : "\n", request->outputs.items[i]);
    }
    return written == SST_OK ? status : written;
}

static int run(invocation *call)
{
    if (names_model(call)) {
        return run_model(call);
    }

    run_request request = {.seconds = 5, .rate = 100, .world = sst_world_defaults()};
    const option options[] = {
        {"--seconds", "S", "how long to simulate (default: 5)", .positive = &request.seconds},
        {"--dt", "H", "the longest step, in seconds (default: chosen from the scene)",
         .positive = &request.world.step},
        {"--ground", NULL, "add a floor under an asset that has none",
         .flag = &request.world.ground},
        {"--keep-going", NULL, "go on without missing files that are only visual",
         .flag = &call->open.skip_missing_visuals},
        {"--realtime", NULL, "keep pace with the clock, and reload programs that change",
         .flag = &request.world.realtime},
        {"--set", "PORT=V", "hold a port at a value, as /Hinge.angle=0.5",
         .list = &request.settings},
        {"--watch", "PORT", "print and record a value, as /Ball.position_z",
         .list = &request.watched},
        {"-o", "OUT", "record to a USD layer, a .csv table or an .svg plot",
         .list = &request.outputs},
        {"--rate", "HZ", "records for each second (default: 100)", .positive = &request.rate},
        {"--keyframe", "NAME", "start from the state that an MjcKeyframe holds",
         .text = &request.keyframe},
        {"--command", "'[T] NAME [JSON]'", "send a command, at the time T or before the start",
         .list = &request.commands},
        PROGRAM_OPTIONS(request.world)};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }
    request.world.trust = call->open.import.trust;

    for (size_t i = 0; i < request.settings.count; i++) {
        if (isnan(value_of(request.settings.items[i]))) {
            return usage_error(call, "--set takes PORT=NUMBER, not '%s'",
                               request.settings.items[i]);
        }
    }

    for (size_t i = 0; i < request.commands.count; i++) {
        timed_command command = read_command(request.commands.items[i]);
        if (!command.name[0] || !(command.time >= 0 && command.time <= request.seconds)) {
            return usage_error(call, "--command takes a time within the run, a name and a JSON "
                                     "object, as '2 DetachJoint {\"target\": \"/Pin\"}'");
        }
    }

    request.world.lunco = call->lunco;
    request.world.print = show_line;
    request.world.user = call;
    sst_stage *stage;
    sst_world *world = NULL;
    sst_status status = sst_stage_open(call->operands.items[0], &call->open, &stage);
    sst_stop_on_signals();

    // A closed pipe or a full quota is an error like any other, after which recordings are written.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    if (status == SST_OK) {
        status = sst_world_open(stage, &request.world, &world);
    }
    if (status == SST_OK) {
        status = prepare(call, world, &request);
    }

    // A run that is stopped while it loads must not replace an earlier recording with nothing.
    if (status == SST_OK && !sst_stop_requested()) {
        status = perform(call, world, &request);
    } else if (status == SST_OK && call->result) {
        json_object_set_new(call->result, "interrupted", json_true());
    }

    sst_world_close(world);
    sst_stage_close(stage);
    return finish(call, status == SST_OK && sst_stop_requested() ? SST_CANCELLED : status);
}

const subcommand run_command = {.name = "run",
                                .operands = "FILE",
                                .fewest_operands = 1,
                                .most_operands = 1,
                                .summary = "Simulate a stage, and record how it moves.",
                                .example =
                                    "simstage run robot.usd --ground --seconds 3 -o motion.usda",
                                .run = run};
