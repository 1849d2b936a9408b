// A Modelica model alone: its settings, its clock, and when it is recorded.
#include <math.h>

#include "base/stop.h"
#include "lang/modelica/rules.h"
#include "sim/runtime/inputs.h"
#include "simstage/modelica.h"
#include "tools/model/recording.h"

enum { MOST_PLOTTED = 8, USUAL_ROWS = 500, MOST_ROWS = 100000000 };

struct sst_modelica {
    sst_findings findings;
    sst_arena arena;
    sst_model *compiled;
    const sst_model_facts *facts;
    sst_inputs inputs; // The files that no recording may replace.
    void (*progress)(void *user, double time);
    void *user;

    // Row n is due at start + n / rate, and the last row at the stop.
    double seconds, rate;
    int rows; // Taken so far.
    sst_model_ports watched;
    SST_VECTOR(sst_model_recording) recordings;

    double time;       // How far the run has soundly come; NaN before the start.
    bool is_over;      // The last event has been handled.
    sst_status status; // Once this is not SST_OK, the run cannot go on.
};

sst_modelica_options sst_modelica_defaults(void)
{
    return (sst_modelica_options){0};
}

// Every public call ends with this.
static sst_status end_call(sst_modelica *model, sst_status status)
{
    sst_findings_flush(&model->findings);
    return status;
}

static double stop_time(const sst_modelica *model)
{
    return model->facts->experiment.start + model->seconds;
}

// ---- Variables ----

// -1 after reporting that there is none.
static int find_port(sst_modelica *model, const char *name)
{
    int port = sst_model_find(model->compiled, name);
    if (port < 0) {
        sst_suggestion suggestion = {.wanted = name};
        for (size_t i = 0; i < model->facts->port_count; i++) {
            sst_suggest(&suggestion, model->facts->ports[i].name);
        }
        sst_report(&model->findings, &mo_rule_setting, (sst_location){0}, NULL,
                   "%s has no public '%s'%s", model->facts->name, name,
                   sst_suggestion_text(&suggestion).text);
    }
    return port;
}

// The input or parameter of that name; -1 after a report.
static int find_settable(sst_modelica *model, const char *name)
{
    int port = find_port(model, name);
    if (port >= 0 && model->facts->ports[port].role > SST_MODEL_PARAMETER) {
        sst_report(&model->findings, &mo_rule_setting, (sst_location){0}, NULL,
                   "the model itself decides '%s'", name);
        return -1;
    }
    return port;
}

// Why a running model cannot take the value; NULL if it can.
static const char *refusal_of(const sst_model_port *port, double value)
{
    if (port->role == SST_MODEL_PARAMETER) {
        return "is a parameter, so only the settings can change it";
    }
    if (port->is_boolean && value != 0 && value != 1) {
        return "takes 0 or 1";
    }
    if (port->is_whole && value != floor(value)) {
        return "takes a whole number";
    }
    return isfinite(value) ? NULL : "takes a finite number";
}

sst_status sst_modelica_set(sst_modelica *model, const char *name, double value)
{
    int port = find_settable(model, name);
    if (port < 0) {
        return end_call(model, SST_ERROR_ARGUMENT);
    }

    const char *refusal = refusal_of(&model->facts->ports[port], value);
    if (refusal) {
        sst_report(&model->findings, &mo_rule_setting, (sst_location){0}, NULL, "'%s' %s", name,
                   refusal);
        return end_call(model, SST_ERROR_ARGUMENT);
    }
    sst_model_set(model->compiled, port, value);
    return SST_OK;
}

sst_status sst_modelica_get(sst_modelica *model, const char *name, double *value)
{
    int port = find_port(model, name);
    if (port < 0) {
        return end_call(model, SST_ERROR_ARGUMENT);
    }
    if (isnan(model->time)) {
        sst_report(&model->findings, &mo_rule_setting, (sst_location){0}, NULL,
                   "'%s' has no value until the run has started", name);
        return end_call(model, SST_ERROR_ARGUMENT);
    }
    *value = sst_model_get(model->compiled, port);
    return SST_OK;
}

static bool is_output(const sst_model_port *port)
{
    return port->role == SST_MODEL_OUTPUT;
}

static bool is_state(const sst_model_port *port)
{
    return port->is_state;
}

static bool is_variable(const sst_model_port *port)
{
    return port->role != SST_MODEL_PARAMETER;
}

static sst_model_ports ports_where(const sst_modelica *model,
                                   bool (*is_wanted)(const sst_model_port *port))
{
    sst_model_ports ports = {0};
    for (size_t i = 0; i < model->facts->port_count; i++) {
        if (is_wanted(&model->facts->ports[i])) {
            SST_PUSH(&ports, (int)i);
        }
    }
    return ports;
}

// As sst_modelica_variables says.
static sst_model_ports chosen_ports(const sst_modelica *model, bool brief)
{
    sst_model_ports ports = {0};
    for (size_t i = 0; i < model->watched.count; i++) {
        SST_PUSH(&ports, model->watched.items[i]);
    }
    if (!ports.count && brief) {
        ports = ports_where(model, is_output);
    }
    if (!ports.count && brief) {
        ports = ports_where(model, is_state);
    }
    if (!ports.count) {
        ports = ports_where(model, is_variable);
    }
    return ports;
}

size_t sst_modelica_variables(const sst_modelica *model, bool brief,
                              sst_modelica_variable *variables, size_t room)
{
    sst_model_ports ports = chosen_ports(model, brief);
    for (size_t i = 0; i < SST_MIN(ports.count, room); i++) {
        const sst_model_port *port = &model->facts->ports[ports.items[i]];
        double value = isnan(model->time) ? NAN : sst_model_get(model->compiled, ports.items[i]);
        variables[i] = (sst_modelica_variable){port->name, port->unit, value};
    }
    free(ports.items);
    return ports.count;
}

// ---- Opening ----

static void note_input(void *user, const char *file)
{
    sst_modelica *model = user;
    sst_inputs_add(&model->inputs, file);
}

static bool may_go_on(void *user)
{
    sst_modelica *model = user;
    if (model->progress && !isnan(model->time)) {
        model->progress(model->user, sst_model_time(model->compiled));
    }
    if (sst_stop_requested()) {
        model->status = SST_CANCELLED;
    }
    return model->status != SST_CANCELLED;
}

static sst_status compile(sst_modelica *model, const char *file,
                          const sst_modelica_options *options)
{
    sst_model_setting *settings = SST_NEW(&model->arena, sst_model_setting, options->setting_count);
    for (size_t i = 0; i < options->setting_count; i++) {
        settings[i].name = sst_arena_format(&model->arena, "%s", options->settings[i].name);
        settings[i].value = options->settings[i].value;
        if (!isfinite(settings[i].value)) {
            sst_report(&model->findings, &mo_rule_setting, (sst_location){0}, NULL,
                       "--set takes NAME=NUMBER, not '%s'", settings[i].name);
            return SST_ERROR_ARGUMENT;
        }
    }

    sst_model_options compiling = {.file = sst_arena_format(&model->arena, "%s", file),
                                   .class_name = options->class_name,
                                   .libraries = &options->library,
                                   .library_count = options->library != NULL,
                                   .settings = settings,
                                   .setting_count = options->setting_count,
                                   .tolerance = options->tolerance,
                                   .user = model,
                                   .depends_on = note_input,
                                   .may_go_on = may_go_on};
    sst_status status = sst_model_compile(&compiling, &model->findings, &model->compiled);
    if (status != SST_OK) {
        return model->status == SST_CANCELLED ? SST_CANCELLED : status;
    }

    model->facts = sst_model_about(model->compiled);
    for (size_t i = 0; i < options->setting_count; i++) {
        int port = find_settable(model, settings[i].name);
        if (port >= 0) {
            sst_model_set(model->compiled, port, settings[i].value);
        }
    }
    for (size_t i = 0; i < options->watched_count; i++) {
        int port = find_port(model, options->watched[i]);
        SST_PUSH(&model->watched, port);
    }
    return model->findings.errors ? SST_ERROR_ARGUMENT : SST_OK;
}

// An experiment may ask for the start alone, and then one second sets the scale of time.
static double time_scale(const sst_modelica *model)
{
    return model->seconds > 0 ? model->seconds : 1;
}

static sst_status plan_rows(sst_modelica *model, const sst_modelica_options *options)
{
    sst_experiment authored = model->facts->experiment;
    if (options->seconds > 0) {
        model->seconds = options->seconds;
    } else {
        model->seconds = isnan(authored.stop) ? 1 : authored.stop - authored.start;
    }

    if (options->rate > 0) {
        model->rate = options->rate;
    } else if (authored.interval > 0) {
        model->rate = 1 / authored.interval;
    } else {
        model->rate = USUAL_ROWS / time_scale(model);
    }

    if (!(model->seconds * model->rate <= MOST_ROWS)) {
        sst_report(&model->findings, &mo_rule_output, (sst_location){0}, NULL,
                   "%g s at %g Hz is more than %d rows", model->seconds, model->rate, MOST_ROWS);
        return SST_ERROR_ARGUMENT;
    }
    return SST_OK;
}

sst_status sst_modelica_open(const char *file, const sst_modelica_options *options,
                             sst_modelica **model)
{
    sst_modelica_options given = options ? *options : sst_modelica_defaults();
    sst_modelica *opened = sst_allocate(1, sizeof *opened);
    *opened = (sst_modelica){.progress = given.progress, .user = given.user, .time = NAN};
    sst_findings_init(&opened->findings, given.sink);

    sst_status status = SST_OK;
    if (!(given.seconds >= 0 && given.rate >= 0 && given.tolerance >= 0)) {
        sst_report(&opened->findings, &mo_rule_setting, (sst_location){0}, NULL,
                   "the seconds, the rate and the tolerance must not be negative");
        status = SST_ERROR_ARGUMENT;
    }
    if (status == SST_OK) {
        status = compile(opened, file, &given);
    }
    if (status == SST_OK) {
        status = plan_rows(opened, &given);
    }

    sst_findings_flush(&opened->findings);
    if (status != SST_OK) {
        sst_modelica_close(opened);
        opened = NULL;
    }
    *model = opened;
    return status;
}

static void free_recordings(sst_modelica *model)
{
    for (size_t i = 0; i < model->recordings.count; i++) {
        sst_model_recording_free(&model->recordings.items[i]);
    }
    model->recordings.count = 0;
}

void sst_modelica_close(sst_modelica *model)
{
    if (!model) {
        return;
    }

    free_recordings(model);
    free(model->recordings.items);
    free(model->watched.items);
    sst_model_free(model->compiled);
    sst_inputs_free(&model->inputs);
    sst_findings_free(&model->findings);
    sst_arena_free(&model->arena);
    free(model);
}

sst_modelica_state sst_modelica_about(const sst_modelica *model)
{
    return (sst_modelica_state){.name = model->facts->name,
                                .equations = model->facts->equations,
                                .start = model->facts->experiment.start,
                                .stop = stop_time(model),
                                .time = model->time,
                                .ended = sst_model_ended(model->compiled)};
}

// ---- Recording ----

sst_status sst_modelica_record(sst_modelica *model, const char *file)
{
    sst_model_recording recording = {.file = sst_arena_format(&model->arena, "%s", file),
                                     .is_plot = sst_has_extension(file, ".svg")};
    if (!recording.is_plot && !sst_has_extension(file, ".csv")) {
        sst_report(&model->findings, &mo_rule_output, (sst_location){0}, NULL,
                   "cannot record a model to '%s'", file);
        return end_call(model, SST_ERROR_ARGUMENT);
    }
    if (!sst_inputs_allow(&model->inputs, file, &model->findings)) {
        return end_call(model, SST_ERROR_ARGUMENT);
    }

    recording.ports = chosen_ports(model, recording.is_plot);
    if (recording.is_plot && !model->watched.count) {
        recording.ports.count = SST_MIN(recording.ports.count, MOST_PLOTTED);
    }

    int error = sst_model_recording_open(&recording, model->compiled);
    if (error) {
        sst_model_recording_free(&recording);
        return end_call(model, sst_report_io(&model->findings, "write", file, error));
    }
    SST_PUSH(&model->recordings, recording);
    return SST_OK;
}

sst_status sst_modelica_finish(sst_modelica *model)
{
    sst_status status = SST_OK;
    for (size_t i = 0; i < model->recordings.count; i++) {
        sst_model_recording *recording = &model->recordings.items[i];
        int error = sst_model_recording_save(recording, model->compiled);
        if (error) {
            status = sst_report_io(&model->findings, "write", recording->file, error);
        }
    }
    free_recordings(model);
    return end_call(model, status);
}

// ---- Running ----

static double next_row_time(const sst_modelica *model)
{
    double start = model->facts->experiment.start;
    if (model->rows < model->seconds * model->rate - 1e-6) {
        return fmin(start + model->rows / model->rate, stop_time(model));
    }
    return stop_time(model);
}

// After the model has started or advanced: handles the last event, and takes a row that is due.
static bool arrive(sst_modelica *model)
{
    sst_model *compiled = model->compiled;
    model->is_over = sst_model_time(compiled) >= stop_time(model) || sst_model_ended(compiled);
    if (model->is_over && !sst_model_finish(compiled)) {
        return false;
    }

    model->time = sst_model_time(compiled);
    if (model->is_over || model->time >= next_row_time(model)) {
        model->rows++;
        for (size_t i = 0; i < model->recordings.count; i++) {
            sst_model_recording_add(&model->recordings.items[i], compiled);
        }
    }
    return true;
}

static bool run_until(sst_modelica *model, double time)
{
    if (isnan(model->time)) {
        double longest_step = fmin(1 / model->rate, time_scale(model) / 100);
        if (!sst_model_start(model->compiled, model->facts->experiment.start, longest_step) ||
            !arrive(model)) {
            return false;
        }
    } else if (time == model->time && !model->is_over) {
        // No time passes, but the inputs may have changed.
        return sst_model_advance(model->compiled, time, time);
    }

    while (!model->is_over && model->time < time) {
        double goal = fmin(next_row_time(model), time);
        if (!may_go_on(model) || !sst_model_advance(model->compiled, goal, time) ||
            !arrive(model)) {
            return false;
        }
    }
    return true;
}

sst_status sst_modelica_run(sst_modelica *model, double time)
{
    // A sum of equal steps may miss the stop by rounding.
    if (fabs(time - stop_time(model)) <= 1e-12 * fabs(stop_time(model))) {
        time = stop_time(model);
    }

    double now = isnan(model->time) ? model->facts->experiment.start : model->time;
    if (!(time >= fmin(now, stop_time(model)) && time <= stop_time(model))) {
        sst_report(&model->findings, &mo_rule_setting, (sst_location){0}, NULL,
                   "cannot run from %g s to %g s, in a run that stops at %g s", now, time,
                   stop_time(model));
        return end_call(model, SST_ERROR_ARGUMENT);
    }

    if (model->status == SST_OK && !run_until(model, time) && model->status == SST_OK) {
        model->status = SST_ERROR_INPUT;
    }
    return end_call(model, model->status);
}
