// `run model.mo`: a Modelica model alone.
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/markup.h"
#include "base/number.h"
#include "base/stop.h"
#include "cli/physics.h"
#include "lang/modelica/modelica.h"
#include "lang/modelica/rules.h"
#include "sim/runtime/inputs.h"
#include "sim/world/recording/plot.h"

enum { EXIT_INTERRUPTED = 130, MOST_SHOWN = 20, MOST_PLOTTED = 8, MOST_ROWS = 100000000 };

#define PROGRESS_INTERVAL 0.1

typedef struct {
    double seconds, rate, tolerance;
    const char *class_name;
    word_list outputs, watched, settings;
} request;

typedef SST_VECTOR(int) port_list;

typedef struct {
    const char *file;
    bool is_plot;
    sst_output output;
    port_list ports;

    sst_plot_rows plotted;
} recording;

typedef struct {
    sst_findings findings;
    sst_arena arena;
    sst_model *model;
    const sst_model_facts *facts;
    port_list watched;
    SST_VECTOR(recording) recordings;
    sst_inputs inputs;

    double stop;       // The time at which the run is to end.
    double recorded;   // The time of the last row; NaN before the first.
    double shown_at;   // The wall clock when progress was last shown, or the run began.
    bool has_progress; // There is a line of it on the terminal.
    bool interrupted;
} session;

static void note_input(void *user, const char *file)
{
    sst_inputs_add(&((session *)user)->inputs, file);
}

// Shows the progress on the way, since one record of a slow model may take long.
static bool may_go_on(void *user)
{
    session *it = user;
    double now = sst_wall_clock();
    if (!isnan(it->recorded) && now - it->shown_at > PROGRESS_INTERVAL) {
        it->shown_at = now;
        it->has_progress = isatty(STDERR_FILENO);
        if (it->has_progress) {
            (void)fprintf(stderr, "\r\033[K%g of %g s", sst_model_time(it->model), it->stop);
        }
    }
    it->interrupted = sst_stop_requested();
    return !it->interrupted;
}

// -1 after saying that there is none.
static int find_port(session *it, const char *name)
{
    int port = sst_model_find(it->model, name);
    if (port < 0) {
        sst_suggestion suggestion = {.wanted = name};
        for (size_t i = 0; i < it->facts->port_count; i++) {
            sst_suggest(&suggestion, it->facts->ports[i].name);
        }
        sst_report(&it->findings, &mo_rule_setting, (sst_location){0}, NULL,
                   "%s has no public '%s'%s", it->facts->name, name,
                   sst_suggestion_text(&suggestion).text);
    }
    return port;
}

static sst_status compile(session *it, const invocation *call, const request *wish)
{
    sst_model_setting *settings = SST_NEW(&it->arena, sst_model_setting, wish->settings.count);
    for (size_t i = 0; i < wish->settings.count; i++) {
        const char *text = wish->settings.items[i];
        const char *value = strrchr(text, '=');
        char *end = NULL;
        settings[i].value = !value                       ? NAN
                            : sst_equal(value, "=true")  ? 1
                            : sst_equal(value, "=false") ? 0
                                                         : strtod(value + 1, &end);
        if (!value || !isfinite(settings[i].value) || (end && (*end || end == value + 1))) {
            sst_report(&it->findings, &mo_rule_setting, (sst_location){0}, NULL,
                       "--set takes NAME=NUMBER, not '%s'", text);
            return SST_ERROR_ARGUMENT;
        }
        settings[i].name = sst_arena_text(&it->arena, text, (size_t)(value - text));
    }

    sst_model_options options = {.file = call->operands.items[0],
                                 .class_name = wish->class_name,
                                 .libraries = &call->open.library,
                                 .library_count = call->open.library != NULL,
                                 .settings = settings,
                                 .setting_count = wish->settings.count,
                                 .tolerance = wish->tolerance,
                                 .user = it,
                                 .depends_on = note_input,
                                 .may_go_on = may_go_on};
    sst_status status = sst_model_compile(&options, &it->findings, &it->model);
    if (status != SST_OK) {
        return status;
    }

    it->facts = sst_model_about(it->model);
    for (size_t i = 0; i < wish->settings.count; i++) {
        int port = find_port(it, settings[i].name);
        if (port >= 0 && it->facts->ports[port].role > SST_MODEL_PARAMETER) {
            sst_report(&it->findings, &mo_rule_setting, (sst_location){0}, NULL,
                       "the model itself decides '%s'", settings[i].name);
        } else if (port >= 0) {
            sst_model_set(it->model, port, settings[i].value);
        }
    }

    for (size_t i = 0; i < wish->watched.count; i++) {
        int port = find_port(it, wish->watched.items[i]);
        SST_PUSH(&it->watched, port);
    }
    return it->findings.errors ? SST_ERROR_ARGUMENT : SST_OK;
}

// Those that are watched; or else all variables; or of those only the outputs, or the states.
static port_list chosen_ports(const session *it, size_t most)
{
    port_list all = {0};
    for (size_t i = 0; i < it->watched.count; i++) {
        SST_PUSH(&all, it->watched.items[i]);
    }

    for (int choice = most == SIZE_MAX ? 2 : 0; !all.count && choice < 3; choice++) {
        for (size_t i = 0; i < it->facts->port_count && all.count < most; i++) {
            const sst_model_port *port = &it->facts->ports[i];
            if (choice == 0   ? port->role == SST_MODEL_OUTPUT
                : choice == 1 ? port->is_state
                              : port->role != SST_MODEL_PARAMETER) {
                SST_PUSH(&all, (int)i);
            }
        }
    }
    return all;
}

static sst_status open_recording(session *it, const char *file)
{
    recording made = {.file = file, .is_plot = sst_has_extension(file, ".svg")};
    if (!made.is_plot && !sst_has_extension(file, ".csv")) {
        sst_report(&it->findings, &mo_rule_output, (sst_location){0}, NULL,
                   "cannot record a model to '%s'", file);
        return SST_ERROR_ARGUMENT;
    }
    if (!sst_inputs_allow(&it->inputs, file, &it->findings)) {
        return SST_ERROR_ARGUMENT;
    }

    int error = sst_output_open(&made.output, file);
    if (error) {
        return sst_report_io(&it->findings, "write", file, error);
    }

    made.ports = chosen_ports(it, made.is_plot ? MOST_PLOTTED : SIZE_MAX);
    if (!made.is_plot) {
        sst_text_add(&made.output.buffer, "time");
        for (size_t i = 0; i < made.ports.count; i++) {
            sst_text_add(&made.output.buffer, ",");
            sst_text_add_csv(&made.output.buffer, it->facts->ports[made.ports.items[i]].name);
        }
        sst_text_add(&made.output.buffer, "\n");
    }
    SST_PUSH(&it->recordings, made);
    return SST_OK;
}

static void add_to_plot(const session *it, recording *plot)
{
    double *row = sst_allocate(plot->ports.count + 1, sizeof *row);
    row[0] = sst_model_time(it->model);
    for (size_t i = 0; i < plot->ports.count; i++) {
        row[i + 1] = sst_model_get(it->model, plot->ports.items[i]);
    }
    sst_plot_add(&plot->plotted, row, plot->ports.count + 1);
    free(row);
}

static void add_to_table(const session *it, recording *table)
{
    sst_text *text = &table->output.buffer;
    sst_text_add_double(text, sst_model_time(it->model));
    for (size_t i = 0; i < table->ports.count; i++) {
        sst_text_add(text, ",");
        sst_text_add_double(text, sst_model_get(it->model, table->ports.items[i]));
    }
    sst_text_add(text, "\n");
    sst_output_drain(&table->output);
}

static void take_rows(session *it)
{
    it->recorded = sst_model_time(it->model);
    for (size_t i = 0; i < it->recordings.count; i++) {
        recording *to = &it->recordings.items[i];
        (to->is_plot ? add_to_plot : add_to_table)(it, to);
    }
}

static sst_status simulate(session *it, const request *wish)
{
    sst_experiment authored = it->facts->experiment;
    double seconds = isnan(authored.stop) ? 1 : authored.stop - authored.start;
    if (wish->seconds > 0) {
        seconds = wish->seconds;
    }

    double span = seconds > 0 ? seconds : 1; // An experiment may ask for the start alone.
    double rate = authored.interval > 0 ? 1 / authored.interval : 500 / span;
    if (wish->rate > 0) {
        rate = wish->rate;
    }
    if (!(seconds * rate <= MOST_ROWS)) {
        sst_report(&it->findings, &mo_rule_output, (sst_location){0}, NULL,
                   "%g s at %g Hz is more than %d rows", seconds, rate, MOST_ROWS);
        return SST_ERROR_ARGUMENT;
    }

    double stop = it->stop = authored.start + seconds;
    it->shown_at = sst_wall_clock();
    bool sound = sst_model_start(it->model, authored.start, fmin(1 / rate, span / 100));
    for (int row = 1; sound && sst_model_time(it->model) < stop && !sst_model_ended(it->model);
         row++) {
        take_rows(it);
        double time = row < seconds * rate - 1e-6 ? fmin(authored.start + row / rate, stop) : stop;
        sound = may_go_on(it) && sst_model_advance(it->model, time, stop);
    }

    sound = sound && sst_model_finish(it->model);
    if (sound) {
        take_rows(it);
    }

    if (it->has_progress) {
        (void)fputs("\r\033[K", stderr);
    }
    return sound ? SST_OK : SST_ERROR_INPUT;
}

static void draw(session *it, recording *plot)
{
    size_t count = plot->ports.count;
    sst_curve *curves = SST_NEW(&it->arena, sst_curve, count);
    for (size_t i = 0; i < count; i++) {
        const sst_model_port *port = &it->facts->ports[plot->ports.items[i]];
        curves[i] = (sst_curve){port->name, port->unit};
    }
    sst_plot(&plot->output.buffer, curves, count, &plot->plotted);
}

// What led up to a fault is worth keeping, so a recording is written after one too.
static sst_status write_recordings(session *it, bool keep, bool quiet)
{
    sst_status status = SST_OK;
    for (size_t i = 0; i < it->recordings.count; i++) {
        recording *made = &it->recordings.items[i];
        if (keep && made->plotted.values.count) {
            draw(it, made);
        }
        if (keep && (made->plotted.values.count || !made->is_plot)) {
            int error = sst_output_commit(&made->output);
            status = error ? sst_report_io(&it->findings, "write", made->file, error) : status;
            if (!error && !quiet) {
                printf("%sWrote %s\n", i ? "" : "\n", made->file);
            }
        } else {
            sst_output_discard(&made->output);
        }
        free(made->ports.items);
        free(made->plotted.values.items);
    }
    return status;
}

static const char *printable(session *it, const char *text)
{
    return sst_printable(&it->arena, text, strlen(text));
}

static void show_result(session *it, json_t *result)
{
    port_list ports = chosen_ports(it, result ? SIZE_MAX : MOST_SHOWN);
    const char *ended = sst_model_ended(it->model);
    json_t *values = result ? json_object() : NULL;
    if (!result) {
        printf("Simulated %s (%zu equations) to %g s%s%s\n\n", printable(it, it->facts->name),
               it->facts->equations, sst_model_time(it->model), ended ? ": " : "",
               ended ? printable(it, ended) : "");
    }

    for (size_t i = 0; i < ports.count; i++) {
        const sst_model_port *port = &it->facts->ports[ports.items[i]];
        double value = sst_model_get(it->model, ports.items[i]);
        if (result) {
            json_object_set_new(values, printable(it, port->name), sst_json_number(value));
        } else {
            printf("  %s = %g%s%s\n", printable(it, port->name), value, *port->unit ? " " : "",
                   printable(it, port->unit));
        }
    }

    if (result) {
        json_object_update_new(
            result, json_pack("{s:s, s:I, s:f, s:s*, s:o}", "model", printable(it, it->facts->name),
                              "equations", (json_int_t)it->facts->equations, "time",
                              sst_model_time(it->model), "terminated",
                              ended ? printable(it, ended) : NULL, "ports", values));
        json_object_set_new(result, "interrupted", json_false());
    }
    free(ports.items);
}

// The model may have been cut short within a step, so it has no values to show.
static void show_interruption(const session *it, json_t *result)
{
    if (result) {
        json_object_set_new(result, "time", sst_json_number(it->recorded));
        json_object_set_new(result, "interrupted", json_true());
    } else if (isnan(it->recorded)) {
        puts("Stopped before the start");
    } else {
        printf("Stopped at %g of %g s\n", it->recorded, it->stop);
    }
}

bool names_model(const invocation *call)
{
    bool found = false;
    for (int i = 0; i < call->argument_count; i++) {
        const char *word = call->arguments[i];
        if (strcasestr(sst_file_name(word), ".usd") &&
            !(i && sst_equal(call->arguments[i - 1], "-o"))) {
            return false;
        }
        found |= sst_has_extension(word, ".mo");
    }
    return found;
}

int run_model(invocation *call)
{
    request wish = {0};
    const option options[] = {
        {"--class", "NAME", "the model, where the file has several", .text = &wish.class_name},
        {"--seconds", "S", "how long to simulate (default: the model's experiment, or 1)",
         .positive = &wish.seconds},
        {"--set", "NAME=V", "give a parameter or an input a value", .list = &wish.settings},
        {"--watch", "NAME", "print and record this variable, and not all", .list = &wish.watched},
        {"-o", "OUT", "record to a .csv table or an .svg plot", .list = &wish.outputs},
        {"--rate", "HZ", "records for each second (default: 500 in all)", .positive = &wish.rate},
        {"--tolerance", "T", "the relative error of a step (default: the model's, or 1e-9)",
         .positive = &wish.tolerance}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    session it = {.recorded = NAN};
    sst_stop_on_signals();
    sst_findings_init(&it.findings, call->open.sink);
    sst_status status = compile(&it, call, &wish);
    for (size_t i = 0; status == SST_OK && i < wish.outputs.count; i++) {
        status = open_recording(&it, wish.outputs.items[i]);
    }

    bool is_ready = status == SST_OK;
    status = is_ready ? simulate(&it, &wish) : status;
    if (status == SST_OK) {
        show_result(&it, call->result);
    } else if (it.interrupted) {
        show_interruption(&it, call->result);
        status = SST_OK;
    }

    sst_status written = write_recordings(
        &it, is_ready && status != SST_ERROR_ARGUMENT && (!it.interrupted || !isnan(it.recorded)),
        call->result != NULL);
    sst_findings_flush(&it.findings);
    sst_model_free(it.model);
    sst_findings_free(&it.findings);
    sst_arena_free(&it.arena);
    free(it.watched.items);
    free(it.recordings.items);
    sst_inputs_free(&it.inputs);

    int exit_status = finish(call, written == SST_OK ? status : written);
    return it.interrupted && exit_status == EXIT_FINE ? EXIT_INTERRUPTED : exit_status;
}
