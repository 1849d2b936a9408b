// `run model.mo`: a Modelica model alone.
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/findings.h"
#include "base/json.h"
#include "base/stop.h"
#include "cli/cli.h"
#include "simstage/modelica.h"

enum { MOST_SHOWN = 20 };

#define PROGRESS_INTERVAL 0.1

typedef struct {
    double stop;     // The time at which the run is to end.
    double shown_at; // The wall clock when progress was last shown, or the run began.
    bool is_shown;   // There is a line of it on the terminal.
} model_progress;

static void show_progress(void *user, double time)
{
    model_progress *line = user;
    double now = sst_wall_clock();
    if (now - line->shown_at > PROGRESS_INTERVAL) {
        line->shown_at = now;
        line->is_shown = isatty(STDERR_FILENO);
        if (line->is_shown) {
            (void)fprintf(stderr, "\r\033[K%g of %g s", time, line->stop);
        }
    }
}

// NAME=NUMBER, NAME=true or NAME=false. Anything else is all name, with a value that is refused.
static sst_modelica_setting read_setting(const char *text, sst_arena *arena)
{
    const char *equals = strrchr(text, '=');
    double value = equals ? finite_number(equals + 1) : NAN;
    if (equals && (sst_equal(equals, "=true") || sst_equal(equals, "=false"))) {
        value = sst_equal(equals, "=true");
    }

    if (!equals || isnan(value)) {
        return (sst_modelica_setting){text, NAN};
    }
    return (sst_modelica_setting){sst_arena_text(arena, text, (size_t)(equals - text)), value};
}

static const char *printable(sst_arena *arena, const char *text)
{
    return sst_printable(arena, text, strlen(text));
}

static void print_result(const sst_modelica *model, size_t most, sst_arena *arena)
{
    sst_modelica_state state = sst_modelica_about(model);
    printf("Simulated %s (%zu equations) to %g s", printable(arena, state.name), state.equations,
           state.time);
    if (state.ended) {
        printf(": %s", printable(arena, state.ended));
    }
    puts("\n");

    sst_modelica_variable *variables = SST_NEW(arena, sst_modelica_variable, most);
    size_t count = sst_modelica_variables(model, true, variables, most);
    count = SST_MIN(count, most);
    for (const sst_modelica_variable *variable = variables; variable < variables + count;
         variable++) {
        printf("  %s = %g%s%s\n", printable(arena, variable->name), variable->value,
               *variable->unit ? " " : "", printable(arena, variable->unit));
    }
}

static void add_result(json_t *result, const sst_modelica *model, sst_arena *arena)
{
    size_t count = sst_modelica_variables(model, false, NULL, 0);
    sst_modelica_variable *variables = SST_NEW(arena, sst_modelica_variable, count);
    sst_modelica_variables(model, false, variables, count);
    json_t *values = json_object();
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(values, printable(arena, variables[i].name),
                            sst_json_number(variables[i].value));
    }

    sst_modelica_state state = sst_modelica_about(model);
    const char *ended = state.ended ? printable(arena, state.ended) : NULL;
    json_object_update_new(
        result, json_pack("{s:s, s:I, s:f, s:s*, s:o, s:b}", "model", printable(arena, state.name),
                          "equations", (json_int_t)state.equations, "time", state.time,
                          "terminated", ended, "ports", values, "interrupted", false));
}

// The model may have been cut short within a step, so it has no values to show.
static void show_interruption(json_t *result, double time, double stop)
{
    if (result) {
        json_object_set_new(result, "time", sst_json_number(time));
        json_object_set_new(result, "interrupted", json_true());
    } else if (isnan(time)) {
        puts("Stopped before the start");
    } else {
        printf("Stopped at %g of %g s\n", time, stop);
    }
}

// What led up to a fault is worth keeping, so the recordings are written after one too.
static sst_status write_recordings(const invocation *call, sst_modelica *model, word_list outputs)
{
    bool has_rows = !isnan(sst_modelica_about(model).time);
    sst_status status = sst_modelica_finish(model);
    for (size_t i = 0; i < outputs.count && status == SST_OK && !call->result; i++) {
        if (has_rows || !sst_has_extension(outputs.items[i], ".svg")) {
            printf("%sWrote %s\n", i ? "" : "\n", outputs.items[i]);
        }
    }
    return status;
}

static sst_status simulate(invocation *call, const sst_modelica_options *options, word_list outputs,
                           sst_arena *arena)
{
    sst_modelica *model;
    sst_status status = sst_modelica_open(call->operands.items[0], options, &model);
    if (status == SST_CANCELLED) {
        show_interruption(call->result, NAN, NAN);
    }
    for (size_t i = 0; status == SST_OK && i < outputs.count; i++) {
        status = sst_modelica_record(model, outputs.items[i]);
    }
    if (status != SST_OK) {
        sst_modelica_close(model);
        return status;
    }

    model_progress *progress = options->user;
    *progress = (model_progress){sst_modelica_about(model).stop, .shown_at = sst_wall_clock()};
    status = sst_modelica_run(model, progress->stop);
    if (progress->is_shown) {
        (void)fputs("\r\033[K", stderr);
    }

    double time = sst_modelica_about(model).time;
    if (status == SST_CANCELLED) {
        show_interruption(call->result, time, progress->stop);
    } else if (status == SST_OK && call->result) {
        add_result(call->result, model, arena);
    } else if (status == SST_OK) {
        print_result(model, options->watched_count ? options->watched_count : MOST_SHOWN, arena);
    }

    // A run that is stopped before its start must not replace an earlier recording with nothing.
    sst_status written = SST_OK;
    if (status != SST_CANCELLED || !isnan(time)) {
        written = write_recordings(call, model, outputs);
    }
    sst_modelica_close(model);
    return written == SST_OK ? status : written;
}

bool names_model(const invocation *call)
{
    bool found = false;
    for (int i = 0; i < call->argument_count; i++) {
        const char *word = call->arguments[i];
        bool is_output = i > 0 && sst_equal(call->arguments[i - 1], "-o");
        if (!is_output && strcasestr(sst_file_name(word), ".usd")) {
            return false;
        }
        found |= sst_has_extension(word, ".mo");
    }
    return found;
}

int run_model(invocation *call)
{
    sst_modelica_options model = sst_modelica_defaults();
    word_list outputs = {0};
    word_list watched = {0};
    word_list given = {0};
    const option options[] = {
        {"--class", "NAME", "the model, where the file has several", .text = &model.class_name},
        {"--seconds", "S", "how long to simulate (default: the model's experiment, or 1)",
         .positive = &model.seconds},
        {"--set", "NAME=V", "give a parameter or an input a value", .list = &given},
        {"--watch", "NAME", "print and record this variable, and not all", .list = &watched},
        {"-o", "OUT", "record to a .csv table or an .svg plot", .list = &outputs},
        {"--rate", "HZ", "records for each second (default: 500 in all)", .positive = &model.rate},
        {"--tolerance", "T", "the relative error of a step (default: the model's, or 1e-9)",
         .positive = &model.tolerance}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    sst_modelica_setting *settings = SST_NEW(&call->arena, sst_modelica_setting, given.count);
    for (size_t i = 0; i < given.count; i++) {
        settings[i] = read_setting(given.items[i], &call->arena);
    }

    model_progress progress = {0};
    model.sink = call->open.sink;
    model.library = call->open.library;
    model.settings = settings;
    model.setting_count = given.count;
    model.watched = watched.items;
    model.watched_count = watched.count;
    model.progress = show_progress;
    model.user = &progress;

    sst_stop_on_signals();
    return finish(call, simulate(call, &model, outputs, &call->arena));
}
