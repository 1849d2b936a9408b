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
} slot;

typedef struct {
    sst_model *model; // NULL in a program that does nothing.
    sst_model_options options;
    SST_VECTOR(sst_model_setting) settings;
    slot *slots;
    bool is_outdated, is_muted, has_values, has_ended;
    double horizon;

    sst_allowance allowance;
    bool is_running; // And not being compiled, which is bounded by its count of steps.
    bool is_spent;   // The allowance has run out, which has been reported.
    double cpu_polled, wall_polled; // At the last poll. The first is NaN as each call begins.
} participant;

static bool may_go_on(void *user)
{
    sst_program *program = user;
    participant *it = program->state;
    if (!it || !it->is_running) {
        // A model that is not compiled yet has nothing to finish, so it gets no grace.
        sst_allowance unlimited = {.program = program, .limit = INFINITY};
        return sst_allowance_spend(&unlimited, INFINITY) == SST_ALLOWANCE_LEFT;
    }

    // Somebody waits for a stop, so then the wall clock counts, however loaded the machine is.
    double cpu = sst_read_clock(CLOCK_THREAD_CPUTIME_ID);
    double wall = sst_wall_clock();
    double spent = sst_stop_requested() ? wall - it->wall_polled : cpu - it->cpu_polled;
    if (isnan(it->cpu_polled)) {
        spent = 0;
    }

    it->cpu_polled = cpu;
    it->wall_polled = wall;

    sst_allowance_state state = sst_allowance_spend(&it->allowance, spent);
    if (state == SST_ALLOWANCE_OVERDUE) {
        sst_allowance_report(&it->allowance, &mo_rule_limit,
                             "the model did not get through one period");
    }
    it->is_spent = state != SST_ALLOWANCE_LEFT;
    return !it->is_spent;
}

// Comes before each call that runs the model.
static sst_model *timed(participant *it)
{
    it->is_running = true;
    it->cpu_polled = NAN;
    return it->model;
}

// Nobody has the text of a generated model open, so its faults are shown at the prim.
static void report(void *user, const sst_rule *rule, sst_location where, const char *message)
{
    sst_program *program = user;
    const participant *it = program->state;
    if (!it || !it->is_muted) {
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
        if (*at != ']' && *at != '\'') {
            *end++ = (char)(*at == '.' ? ':' : *at == '[' || *at == ',' ? '_' : *at);
        }
    }
    *end = '\0';
    return port;
}

static bool compile_model(sst_program *program, participant *it)
{
    sst_model_free(it->model);
    it->options.settings = it->settings.items;
    it->options.setting_count = it->settings.count;
    it->is_outdated = it->has_values = it->is_running = false;
    return sst_drafts_compile(program, &it->options, &it->model) == SST_OK;
}

static const char *with_dots(sst_program *program, const char *port)
{
    char *name = sst_arena_text(&program->arena, port, strlen(port));
    for (char *at = name; (at = strchr(at, ':'));) {
        *at = '.';
    }
    return name;
}

// What the prim authors may decide the size of an array, and so which ports there are.
static void gather_settings(sst_program *program, participant *it)
{
    sst_names names = sst_prim_properties(program->prim, &program->arena);
    for (size_t i = 0; i < names.count; i++) {
        bool input;
        const char *port = sst_property_port(names.items[i], &input);
        if (port && input && sst_is_scalar(program->prim, names.items[i]) &&
            sst_prim_has_value(program->prim, names.items[i])) {
            double value = sst_prim_real(program->prim, names.items[i], SST_DEFAULT_TIME, NAN);
            if (isfinite(value)) {
                SST_PUSH(&it->settings, (sst_model_setting){with_dots(program, port), value});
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

bool sst_modelica_load(sst_program *program, sst_model_options options,
                       const sst_model_links *links)
{
    participant *it = program->state = SST_NEW(&program->arena, participant, 1);
    it->options = options;
    it->allowance = sst_allowance_for(program, INFINITY);
    if (program->prim && !links) {
        gather_settings(program, it);
    }
    if (!compile_model(program, it)) {
        return false;
    }

    const sst_model_facts *facts = sst_model_about(it->model);
    size_t count = links ? links->count : facts->port_count;
    sst_variable *variables = SST_NEW(&program->arena, sst_variable, count);
    it->slots = SST_NEW(&program->arena, slot, count);
    for (size_t i = 0; i < count; i++) {
        if (links && !links->items[i].name) {
            variables[program->variable_count] = links->items[i].variable;
            variables[program->variable_count++].role = SST_ROLE_OUTPUT;
            continue;
        }

        int index = links ? sst_model_find(it->model, links->items[i].name) : (int)i;
        if (index < 0) {
            continue; // A parameter has taken this variable away.
        }
        const sst_model_port *port = &facts->ports[index];
        sst_variable *made = &variables[program->variable_count];
        *made = links ? links->items[i].variable
                      : (sst_variable){.name = sst_modelica_port_name(&program->arena, port->name)};
        if (!links && is_shadowed(program, it->model, port->name)) {
            continue;
        }

        made->role = port->role == SST_MODEL_INPUT       ? SST_ROLE_INPUT
                     : port->role == SST_MODEL_PARAMETER ? SST_ROLE_PARAMETER
                                                         : SST_ROLE_OUTPUT;
        if (made->is_connected) {
            made->role = SST_ROLE_OUTPUT;
        }
        made->unit = *port->unit ? sst_runtime_name(program->runtime, port->unit) : made->unit;
        it->slots[program->variable_count++] =
            (slot){.name = sst_runtime_name(program->runtime, port->name), .port = index};
    }
    program->variables = variables;
    return true;
}

void sst_modelica_idle(sst_program *program)
{
    program->state = SST_NEW(&program->arena, participant, 1);
    program->realtime_safe = true;
    ((participant *)program->state)->allowance = sst_allowance_for(program, INFINITY);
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

    // A file that is checked alone; or a part that waits for a network.
    sst_modelica_idle(program);
    if (program->prim) {
        sst_program_report(program, &sst_rule_network_idle, (sst_location){0},
                           "this part is in no network, so it is not simulated");
    }
    return program->runtime->programs->rehearsing ||
           sst_model_check(&options, program->findings) == SST_OK;
}

void sst_modelica_release(sst_program *program)
{
    participant *it = program->state;
    if (it) {
        sst_model_free(it->model);
        free(it->settings.items);
    }
}

void sst_modelica_set(sst_program *program, size_t variable, double value)
{
    participant *it = program->state;
    if (!it->model) {
        return;
    }

    slot *to = &it->slots[variable];
    to->given = true;
    to->value = value;
    if (program->variables[variable].role == SST_ROLE_INPUT) {
        sst_model_set(it->model, to->port, value);
    } else if (value != sst_model_get(it->model, to->port)) {
        size_t place = 0;
        while (place < it->settings.count && !sst_equal(it->settings.items[place].name, to->name)) {
            place++;
        }
        SST_RESERVE(&it->settings, place + 1);
        it->settings.count = SST_MAX(it->settings.count, place + 1);
        it->settings.items[place] = (sst_model_setting){to->name, value};
        it->is_outdated = true;
    }
}

double sst_modelica_get(const sst_program *program, size_t variable)
{
    const participant *it = program->state;
    bool is_known = it->model && it->slots[variable].name &&
                    (it->has_values || program->variables[variable].role != SST_ROLE_OUTPUT);
    return is_known ? sst_model_get(it->model, it->slots[variable].port) : 0;
}

static bool bring_up_to_date(sst_program *program, participant *it)
{
    if (!it->is_outdated) {
        return true;
    }
    if (!compile_model(program, it)) {
        return false;
    }

    for (size_t i = 0; i < program->variable_count; i++) {
        slot *next = &it->slots[i];
        next->port = next->name ? sst_model_find(it->model, next->name) : 0;
        if (next->port < 0) {
            sst_model_free(it->model);
            it->model = NULL;
            return sst_program_report(program, &sst_rule_program_port, (sst_location){0},
                                      "with the parameters that it is given, the model has no %s; "
                                      "author them on the prim",
                                      next->name);
        }
        if (next->given) {
            sst_model_set(it->model, next->port, next->value);
        }
    }
    return true;
}

// The inputs are not final yet, so a model that cannot start from them is not at fault.
bool sst_modelica_settle(sst_program *program, double time)
{
    participant *it = program->state;
    if (!bring_up_to_date(program, it)) {
        return false;
    }
    it->is_muted = true;
    it->has_values = it->model && sst_model_start(timed(it), time, program->period);
    it->is_muted = false;
    return !it->is_spent;
}

bool sst_modelica_start(sst_program *program, double time)
{
    participant *it = program->state;
    it->horizon = time;
    it->has_values = bring_up_to_date(program, it) &&
                     (!it->model || sst_model_start(timed(it), time, program->period));
    return it->has_values;
}

bool sst_modelica_tick(sst_program *program, double time)
{
    participant *it = program->state;
    it->horizon = time + program->period;
    sst_allowance_renew(&it->allowance);
    return true;
}

bool sst_modelica_advance(sst_program *program, double time)
{
    participant *it = program->state;
    if (!it->model || it->has_ended) {
        return true;
    }
    it->has_values = sst_model_advance(timed(it), time, it->horizon);
    const char *message = sst_model_ended(it->model);
    if (it->has_values && message) {
        it->has_ended = true;
        sst_program_emit(program, "MODEL_TERMINATED",
                         json_string(sst_printable(&program->arena, message, strlen(message))));
    }
    return it->has_values;
}

void sst_modelica_stop(sst_program *program)
{
    participant *it = program->state;
    if (!it->model || !it->has_values) {
        return;
    }
    it->allowance.used = 0;
    if (!sst_model_finish(timed(it)) && !it->allowance.was_cut) {
        program->phase = SST_PROGRAM_FAULTED;
        sst_runtime_fault(program->runtime, "program-fault", false);
    }
}

const sst_backend sst_modelica_backend = {.name = "Modelica",
                                          .extensions = (const char *const[]){".mo", NULL},
                                          .compile = compile,
                                          SST_MODELICA_METHODS};
