// The back end for .mo files. A parameter is compiled into the model, so setting one compiles
// again.
#include "sim/programs/modelica/modelica.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"
#include "lang/modelica/rules.h"
#include "sim/programs/allowance.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/programs/modelica/network.h"
#include "sim/rules.h"
#include "usd/stage/assets/asset_cache.h"

typedef struct {
    const char *name; // In the model.
    int port;
    bool given;
    double value;
} port_binding;

typedef struct {
    sst_model *model; // NULL in a program that does nothing.
    sst_model_options options;
    SST_VECTOR(sst_model_setting) settings;
    port_binding *bindings;
    bool is_outdated; // A parameter has changed since the model was compiled.
    bool is_muted;    // Its findings are dropped.
    bool has_values, has_ended;
    double horizon; // The end of the present period, past which the solver must not step.

    sst_allowance allowance;
    bool is_running; // False while it compiles, which a count of steps bounds instead of time.
    bool is_spent;   // The allowance has run out, which has been reported.
    double cpu_polled, wall_polled; // At the last poll. The first is NaN as each call begins.
} modelica_program;

static bool may_go_on(void *user)
{
    sst_program *program = user;
    modelica_program *state = program->state;
    if (!state || !state->is_running) {
        // A model that is not compiled yet has nothing to finish, so it gets no grace.
        sst_allowance unlimited = {.program = program, .limit = INFINITY};
        return sst_allowance_spend(&unlimited, INFINITY) == SST_ALLOWANCE_LEFT;
    }

    // Somebody waits for a stop, so then the wall clock counts, however loaded the machine is.
    double cpu = sst_read_clock(CLOCK_THREAD_CPUTIME_ID);
    double wall = sst_wall_clock();
    double spent = sst_stop_requested() ? wall - state->wall_polled : cpu - state->cpu_polled;
    if (isnan(state->cpu_polled)) {
        spent = 0;
    }

    state->cpu_polled = cpu;
    state->wall_polled = wall;

    sst_allowance_state left = sst_allowance_spend(&state->allowance, spent);
    if (left == SST_ALLOWANCE_OVERDUE) {
        sst_allowance_report(&state->allowance, &mo_rule_limit,
                             "the model did not get through one period");
    }
    state->is_spent = left != SST_ALLOWANCE_LEFT;
    return !state->is_spent;
}

// Gives the model for a call that runs it, and starts to time that call.
static sst_model *timed(modelica_program *state)
{
    state->is_running = true;
    state->cpu_polled = NAN;
    return state->model;
}

// Nobody has the text of a generated model open, so its faults are shown at the prim.
static void report(void *user, const sst_rule *rule, sst_location where, const char *message)
{
    sst_program *program = user;
    const modelica_program *state = program->state;
    if (!state || !state->is_muted) {
        bool generated = where.source && sst_equal(where.source->name, sst_acausal_source_name);
        sst_program_report(program, rule, generated ? (sst_location){0} : where, "%s", message);
    }
}

static void watch(void *program, const char *file)
{
    sst_program_watch(program, file);
}

sst_model_options sst_modelica_options(sst_program *program, const char *file,
                                       const char *const *files, size_t count)
{
    const char **libraries = SST_NEW(&program->arena, const char *, count + 1);
    sst_copy((void *)libraries, (const void *)files, count * sizeof *files);
    const char *library = sst_program_library(program);
    libraries[count] = library ? sst_file_join(&program->arena, library, "models") : NULL;

    if (!file) { // Text that is in no file finds classes beside the scene.
        const char *scene = program->runtime->files->home;
        file = sst_file_join(&program->arena, scene ? sst_file_folder(&program->arena, scene) : ".",
                             "(generated).mo");
    }

    const sst_runtime *runtime = program->runtime;
    sst_file_reader reader = runtime->entities->mounts.count
                                 ? runtime->entities->mounts.items[0]->stage->assets->reader
                                 : (sst_file_reader){0};
    return (sst_model_options){.file = file,
                               .allows = reader.allows,
                               .guard = reader.user,
                               .libraries = libraries,
                               .library_count =
                                   count + (library && sst_folder_exists(libraries[count])),
                               .report = report,
                               .depends_on = watch,
                               .may_go_on = may_go_on,
                               .user = program};
}

const char *sst_modelica_port_name(sst_arena *arena, const char *name)
{
    char *port = sst_arena_text(arena, name, strlen(name));
    char *end = port;
    for (const char *at = name; *at; at++) {
        if (*at == '.') {
            *end++ = ':';
        } else if (*at == '[' || *at == ',') {
            *end++ = '_';
        } else if (*at != ']' && *at != '\'') {
            *end++ = *at;
        }
    }
    *end = '\0';
    return port;
}

static bool compile_model(sst_program *program, modelica_program *state)
{
    sst_model_free(state->model);
    state->options.settings = state->settings.items;
    state->options.setting_count = state->settings.count;
    state->is_outdated = state->has_values = state->is_running = false;
    return sst_drafts_compile(program, &state->options, &state->model) == SST_OK;
}

static const char *with_dots(sst_program *program, const char *port)
{
    char *name = sst_arena_text(&program->arena, port, strlen(port));
    for (char *at = strchr(name, ':'); at; at = strchr(at, ':')) {
        *at = '.';
    }
    return name;
}

// What the prim authors may decide the size of an array, and so which ports there are.
static void gather_settings(sst_program *program, modelica_program *state)
{
    sst_names names = sst_prim_properties(program->prim, &program->arena);
    for (size_t i = 0; i < names.count; i++) {
        bool input;
        const char *port = sst_property_port(names.items[i], &input);
        if (port && input && sst_is_scalar(program->prim, names.items[i]) &&
            sst_prim_has_value(program->prim, names.items[i])) {
            double value = sst_prim_real(program->prim, names.items[i], SST_DEFAULT_TIME, NAN);
            if (isfinite(value)) {
                SST_PUSH(&state->settings, (sst_model_setting){with_dots(program, port), value});
            }
        }
    }
}

// x[1] and x_1 would be one port. It goes to the variable that is spelt like it.
static bool is_shadowed(sst_program *program, sst_model *model, const char *name)
{
    if (!strchr(name, '[')) {
        return false;
    }
    return sst_model_find(model,
                          with_dots(program, sst_modelica_port_name(&program->arena, name))) >= 0;
}

static sst_role_of_variable role_of(const sst_model_port *port)
{
    switch (port->role) {
    case SST_MODEL_INPUT:
        return SST_ROLE_INPUT;
    case SST_MODEL_PARAMETER:
        return SST_ROLE_PARAMETER;
    default:
        return SST_ROLE_OUTPUT;
    }
}

// Appends a variable that stands for the model's port at `index`.
static void add_variable(sst_program *program, sst_variable *variables, sst_variable variable,
                         int index)
{
    modelica_program *state = program->state;
    const sst_model_port *port = &sst_model_about(state->model)->ports[index];
    variable.role = variable.is_connected ? SST_ROLE_OUTPUT : role_of(port);
    if (*port->unit) {
        variable.unit = sst_runtime_name(program->runtime, port->unit);
    }

    state->bindings[program->variable_count] =
        (port_binding){.name = sst_runtime_name(program->runtime, port->name), .port = index};
    variables[program->variable_count++] = variable;
}

static void add_public_variables(sst_program *program, sst_model *model, sst_variable *variables)
{
    const sst_model_facts *facts = sst_model_about(model);
    for (size_t i = 0; i < facts->port_count; i++) {
        const char *name = facts->ports[i].name;
        if (!is_shadowed(program, model, name)) {
            sst_variable variable = {.name = sst_modelica_port_name(&program->arena, name)};
            add_variable(program, variables, variable, (int)i);
        }
    }
}

static void add_linked_variables(sst_program *program, sst_model *model,
                                 const sst_model_links *links, sst_variable *variables)
{
    for (size_t i = 0; i < links->count; i++) {
        sst_model_link link = links->items[i];
        if (!link.name) {
            link.variable.role = SST_ROLE_OUTPUT;
            variables[program->variable_count++] = link.variable;
            continue;
        }

        // A parameter may have taken the variable away.
        int index = sst_model_find(model, link.name);
        if (index >= 0) {
            add_variable(program, variables, link.variable, index);
        }
    }
}

bool sst_modelica_load(sst_program *program, sst_model_options options,
                       const sst_model_links *links)
{
    modelica_program *state = SST_NEW(&program->arena, modelica_program, 1);
    program->state = state;
    state->options = options;
    state->allowance = sst_allowance_for(program, INFINITY);
    if (program->prim && !links) {
        gather_settings(program, state);
    }
    if (!compile_model(program, state)) {
        return false;
    }

    size_t count = links ? links->count : sst_model_about(state->model)->port_count;
    sst_variable *variables = SST_NEW(&program->arena, sst_variable, count);
    state->bindings = SST_NEW(&program->arena, port_binding, count);
    if (links) {
        add_linked_variables(program, state->model, links, variables);
    } else {
        add_public_variables(program, state->model, variables);
    }
    program->variables = variables;
    return true;
}

void sst_modelica_idle(sst_program *program)
{
    program->state = SST_NEW(&program->arena, modelica_program, 1);
    program->realtime_safe = true;
    ((modelica_program *)program->state)->allowance = sst_allowance_for(program, INFINITY);
    if (program->prim) {
        sst_interface_declare(program);
    }
}

static bool compile(sst_program *program)
{
    sst_model_options options = sst_modelica_options(program, program->file, NULL, 0);
    options.name = program->source.name;
    options.text = program->source.text;
    options.size = program->source.size;
    options.class_name = program->sub_identifier;
    if (program->prim && !sst_has_connectors(program->prim)) {
        return sst_modelica_load(program, options, NULL);
    }

    // This is a file that is checked alone, or a part that is in no network.
    sst_modelica_idle(program);
    if (program->prim) {
        sst_program_report(program, &sst_rule_network_idle, (sst_location){0},
                           "this part is in no network, so it is not simulated");
    }
    if (program->runtime->programs->rehearsing) {
        return true;
    }
    return sst_model_check(&options, program->findings) == SST_OK;
}

void sst_modelica_release(sst_program *program)
{
    modelica_program *state = program->state;
    if (state) {
        sst_model_free(state->model);
        free(state->settings.items);
    }
}

static void set_parameter(modelica_program *state, const char *name, double value)
{
    for (size_t i = 0; i < state->settings.count; i++) {
        if (sst_equal(state->settings.items[i].name, name)) {
            state->settings.items[i].value = value;
            return;
        }
    }
    SST_PUSH(&state->settings, (sst_model_setting){name, value});
}

void sst_modelica_program_set(sst_program *program, size_t variable, double value)
{
    modelica_program *state = program->state;
    if (!state->model) {
        return;
    }

    port_binding *binding = &state->bindings[variable];
    binding->given = true;
    binding->value = value;
    if (program->variables[variable].role == SST_ROLE_INPUT) {
        sst_model_set(state->model, binding->port, value);
    } else if (value != sst_model_get(state->model, binding->port)) {
        set_parameter(state, binding->name, value);
        state->is_outdated = true;
    }
}

double sst_modelica_program_get(const sst_program *program, size_t variable)
{
    const modelica_program *state = program->state;
    bool is_known = state->model && state->bindings[variable].name &&
                    (state->has_values || program->variables[variable].role != SST_ROLE_OUTPUT);
    return is_known ? sst_model_get(state->model, state->bindings[variable].port) : 0;
}

static bool bring_up_to_date(sst_program *program, modelica_program *state)
{
    if (!state->is_outdated) {
        return true;
    }
    if (!compile_model(program, state)) {
        return false;
    }

    for (size_t i = 0; i < program->variable_count; i++) {
        port_binding *binding = &state->bindings[i];
        binding->port = binding->name ? sst_model_find(state->model, binding->name) : 0;
        if (binding->port < 0) {
            sst_model_free(state->model);
            state->model = NULL;
            return sst_program_report(program, &sst_rule_program_port, (sst_location){0},
                                      "with the parameters that it is given, the model has no %s; "
                                      "author them on the prim",
                                      binding->name);
        }
        if (binding->given) {
            sst_model_set(state->model, binding->port, binding->value);
        }
    }
    return true;
}

// The inputs are not final yet, so a model that cannot start from them is not at fault.
bool sst_modelica_settle(sst_program *program, double time)
{
    modelica_program *state = program->state;
    if (!bring_up_to_date(program, state)) {
        return false;
    }

    state->is_muted = true;
    state->has_values = state->model && sst_model_start(timed(state), time, program->period);
    state->is_muted = false;
    return !state->is_spent;
}

bool sst_modelica_start(sst_program *program, double time)
{
    modelica_program *state = program->state;
    state->horizon = time;
    state->has_values = bring_up_to_date(program, state);
    if (state->has_values && state->model) {
        state->has_values = sst_model_start(timed(state), time, program->period);
    }
    return state->has_values;
}

bool sst_modelica_tick(sst_program *program, double time)
{
    modelica_program *state = program->state;
    state->horizon = time + program->period;
    sst_allowance_renew(&state->allowance);
    return true;
}

bool sst_modelica_advance(sst_program *program, double time)
{
    modelica_program *state = program->state;
    if (!state->model || state->has_ended) {
        return true;
    }

    state->has_values = sst_model_advance(timed(state), time, state->horizon);
    const char *message = sst_model_ended(state->model);
    if (state->has_values && message) {
        state->has_ended = true;
        sst_program_emit(program, "MODEL_TERMINATED",
                         json_string(sst_printable(&program->arena, message, strlen(message))));
    }
    return state->has_values;
}

void sst_modelica_stop(sst_program *program)
{
    modelica_program *state = program->state;
    if (!state->model || !state->has_values) {
        return;
    }
    state->allowance.used = 0;
    if (!sst_model_finish(timed(state)) && !state->allowance.was_cut) {
        program->phase = SST_PROGRAM_FAULTED;
        sst_runtime_fault(program->runtime, "program-fault", false);
    }
}

// Returns whether loading has changed them.
static bool snapshot_settings(sst_program *program, sst_snapshot *snapshot)
{
    modelica_program *state = program->state;
    size_t before = state->settings.count;
    SST_SNAPSHOT_LENGTH(snapshot, &state->settings);
    bool changed = state->settings.count != before;
    for (size_t i = 0; i < state->settings.count; i++) {
        sst_model_setting *setting = &state->settings.items[i];
        sst_model_setting old = i < before ? *setting : (sst_model_setting){"", NAN};
        sst_snapshot_name(program->runtime, snapshot, &setting->name);
        SST_SNAPSHOT(snapshot, &setting->value);
        changed |= !sst_equal(setting->name, old.name) || setting->value != old.value;
    }
    return changed;
}

bool sst_modelica_snapshot(sst_program *program, sst_snapshot *snapshot)
{
    modelica_program *state = program->state;
    if (!state->bindings) {
        return true;
    }

    bool changed = snapshot_settings(program, snapshot);
    for (size_t i = 0; i < program->variable_count; i++) {
        SST_SNAPSHOT(snapshot, &state->bindings[i].given);
        SST_SNAPSHOT(snapshot, &state->bindings[i].value);
    }

    // A model that is to be compiled again, or has failed to be, has no state.
    bool has_state = sst_snapshot_number(snapshot, state->model && !state->is_outdated);
    if (sst_is_loading(snapshot)) {
        state->is_outdated |= changed || !has_state || !state->model;
        state->allowance = sst_allowance_for(program, INFINITY);
        state->is_spent = state->is_running = false;
    }
    if (has_state &&
        !(bring_up_to_date(program, state) && sst_model_snapshot(state->model, snapshot))) {
        return false;
    }

    SST_SNAPSHOT(snapshot, &state->has_values);
    SST_SNAPSHOT(snapshot, &state->has_ended);
    SST_SNAPSHOT(snapshot, &state->horizon);
    return true;
}

const sst_backend sst_modelica_backend = {.name = "Modelica",
                                          .extensions = (const char *const[]){".mo", NULL},
                                          .compile = compile,
                                          SST_MODELICA_METHODS};
