// The one lifecycle of every program: discover, resolve, compile, check, admit, run, stop.
#include "sim/programs/lifecycle.h"

#include "base/clock.h"
#include "sim/ports/wires.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

#define SLOW_PERIOD 0.1 // Seconds; see sst_departures.slow_models.
#define AT_REST 1e-12   // Initialisation ends when no wire changes by more than this.

enum { EXTRA_SETTLING_ROUNDS = 200 };

static const char realtime_safe_name[] = "lunco:program:realtimeSafe";
static const char period_name[] = "lunco:program:communicationPeriod";

// ---- Compiling and installing ----

static bool is_realtime_safe(sst_program *program, const sst_prim *prim)
{
    sst_value value = sst_prim_value(prim, realtime_safe_name, SST_DEFAULT_TIME, &program->arena);
    if (value.type && (value.type != SST_TYPE_BOOL || value.shape != SST_SINGLE)) {
        return sst_program_report(program, &sst_rule_program_setting,
                                  sst_prim_location(prim, realtime_safe_name),
                                  "%s is not a bool, so nothing is promised", realtime_safe_name);
    }
    return sst_value_real(value, 0) != 0;
}

static void read_period(sst_program *program)
{
    const sst_runtime *runtime = program->runtime;
    const sst_prim *prim = program->prim;
    for (size_t i = 0; i < program->members.count && !sst_prim_has_value(prim, period_name); i++) {
        prim = program->members.items[i];
    }

    bool slow = runtime->departures.slow_models && program->backend->continuous;
    double usual = slow ? SLOW_PERIOD : runtime->tick;
    double seconds = sst_prim_real(prim, period_name, SST_DEFAULT_TIME, usual);
    double wanted = seconds > 0 && seconds < 1e9 ? seconds : usual;
    double ticks = fmax(1, round(wanted / runtime->tick));
    program->period_ticks = (uint64_t)ticks;
    program->period = ticks * runtime->tick;

    if (sst_prim_has_value(prim, period_name) && !(fabs(seconds / program->period - 1) < 1e-3)) {
        sst_program_report(program, &sst_rule_program_setting, sst_prim_location(prim, period_name),
                           "a period of %g s is no whole number of ticks, so %g s is used", seconds,
                           program->period);
    }
}

static void read_settings(sst_program *program)
{
    // A network keeps time if each of its members does.
    bool all = program->members.count > 0;
    for (size_t i = 0; i < program->members.count; i++) {
        all &= is_realtime_safe(program, program->members.items[i]);
    }
    program->realtime_safe |= is_realtime_safe(program, program->prim) || all;
    read_period(program);
}

static bool may_compile(sst_program *program)
{
    const sst_runtime *runtime = program->runtime;
    if (program->backend->native && !runtime->options.trust && !sst_is_checking(runtime)) {
        return sst_program_report(program, &sst_rule_program_trust, (sst_location){0},
                                  "%s code can do all that you can, so it runs only under --trust",
                                  program->backend->name);
    }
    return !runtime->programs->rehearsing || sst_drafts_concern(program);
}

static bool compile(sst_program *program)
{
    if (program->prim) {
        read_settings(program);
        if (program->backend->open) {
            sst_interface_declare(program);
        }
    }
    return program->backend->compile(program) && sst_interface_check(program);
}

bool sst_program_compile(sst_program *program)
{
    program->compiled = may_compile(program);
    program->is_sound = program->compiled && compile(program);
    if (program->is_sound) {
        return true;
    }

    program->phase = SST_PROGRAM_FAULTED;
    program->variable_count = 0;
    sst_map_clear(&program->by_name);
    return false;
}

sst_program *sst_program_prepare(sst_runtime *runtime, sst_entity *entity,
                                 const sst_backend *network)
{
    sst_program *program = sst_program_create(runtime, entity);
    program->prim = entity->prim;

    // A program on a Scope, or on a prim with no type, belongs to the parent.
    const char *type = entity->prim->type_name;
    if ((!*type || sst_equal(type, "Scope")) && entity->parent->id) {
        program->owner = entity->parent;
    }

    program->backend = network;
    if (network) {
        network->gather(entity->prim, &program->members);
    }
    if (network || sst_program_from_prim(program)) {
        sst_program_compile(program);
    } else {
        program->phase = SST_PROGRAM_FAULTED;
    }
    return program;
}

static void adopt_ports(sst_program *program, sst_entity *entity)
{
    entity->program = program;
    for (sst_port *port = entity->first_port; port; port = port->next) {
        port->program = NULL;
        sst_program_bind(program, port);
    }
}

// A replacement takes the place of the old program, which waits at the end to be swept.
static void add_to_tick_order(sst_program_set *programs, sst_program *program, sst_program *old)
{
    if (!old) {
        SST_PUSH(&programs->all, program);
        return;
    }
    for (size_t i = 0; i < programs->all.count; i++) {
        if (programs->all.items[i] == old) {
            programs->all.items[i] = program;
        }
    }
    SST_PUSH(&programs->all, old);
}

void sst_program_install(sst_program *program, sst_program **slot)
{
    sst_runtime *runtime = program->runtime;
    sst_program *old = *slot;
    if (old) {
        sst_program_retire(old);
    }
    if (*slot && *slot != old) {
        sst_program_retire(*slot); // The stop hook has put it there.
    }

    add_to_tick_order(runtime->programs, program, old);
    *slot = program;
    runtime->programs->has_unstarted = true;
    if (slot == &program->entity->program) {
        adopt_ports(program, program->entity);
    }

    for (size_t i = 0; i < program->members.count; i++) {
        sst_entity *member = sst_entity_of(runtime, program->members.items[i]);
        if (member) {
            member->member = true;
            adopt_ports(program, member);
        }
    }
}

const sst_backend *sst_gatherer_of(const sst_prim *prim)
{
    for (const sst_backend *const *backend = sst_backends; *backend; backend++) {
        sst_members members = {0};
        bool gathers = (*backend)->gather && (*backend)->gather(prim, &members);
        free((void *)members.items);
        if (gathers) {
            return *backend;
        }
    }
    return NULL;
}

static void discover(sst_runtime *runtime, sst_entity *entity, const sst_backend *network)
{
    sst_program_install(sst_program_prepare(runtime, entity, network), &entity->program);
    if (entity->program->phase == SST_PROGRAM_FAULTED && !runtime->interrupted) {
        sst_runtime_fault(runtime, "program-fault", false);
    }
}

void sst_programs_discover(sst_runtime *runtime, size_t first)
{
    // Networks go first, since their members get no programs of their own.
    for (size_t i = first; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        if (entity->prim && !entity->program &&
            !sst_prim_has_api(entity->prim, "LunCoProgramAPI")) {
            const sst_backend *network = sst_gatherer_of(entity->prim);
            if (network) {
                discover(runtime, entity, network);
            }
        }
    }

    for (size_t i = first; i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        if (entity->prim && !entity->program && sst_prim_has_api(entity->prim, "LunCoProgramAPI")) {
            discover(runtime, entity, NULL);
        }
    }
}

// ---- Stopping ----

static void mark_held(sst_program *program)
{
    const sst_runtime *runtime = program->runtime;
    for (size_t i = 0; program->possessed && i < runtime->entities->all.count; i++) {
        sst_entity *entity = runtime->entities->all.items[i];
        if (entity->controller == program->path && !entity->held && !entity->removed) {
            entity->held = true;
            sst_program_report(program, &sst_rule_program_held, (sst_location){0},
                               "the program has stopped, and still holds control of <%s>",
                               entity->path);
        }
    }
}

static void stop(sst_program *program, sst_program_phase phase)
{
    bool running = program->phase == SST_PROGRAM_RUNNING;
    if (program->phase != SST_PROGRAM_FAULTED) {
        program->phase = phase;
    }
    if (!running) {
        return;
    }

    if (program->backend->stop) {
        program->backend->stop(program);
    }
    mark_held(program);
}

// Stops the program unless its last call was `fine`. Returns whether the program may go on.
static bool stop_if_failed(sst_program *program, bool fine)
{
    if (!fine && program->runtime->interrupted) {
        stop(program, SST_PROGRAM_STOPPED);
    } else if (!fine) {
        stop(program, SST_PROGRAM_FAULTED);
        sst_runtime_fault(program->runtime, "program-fault", false);
    }
    return fine && program->phase <= SST_PROGRAM_RUNNING;
}

void sst_program_retire(sst_program *program)
{
    sst_entity *entity = program->entity;
    stop(program, SST_PROGRAM_STOPPED);
    program->retired = true;
    program->runtime->programs->has_retired = true;

    if (entity->scenario == program) {
        entity->scenario = NULL;
    }
    if (entity->autopilot == program) {
        entity->autopilot = NULL;
    }
}

static void unbind_ports(const sst_program *program, sst_port *const *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (ports[i]->program == program) {
            ports[i]->program = NULL;
        }
    }
}

static void unbind_entity(const sst_program *program, sst_entity *entity)
{
    if (entity && entity->program == program) {
        entity->program = NULL;
    }
}

void sst_programs_sweep(sst_runtime *runtime)
{
    size_t kept = 0;
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (!program->retired) {
            runtime->programs->all.items[kept++] = program;
            continue;
        }

        unbind_ports(program, program->inputs.items, program->inputs.count);
        unbind_ports(program, program->outputs.items, program->outputs.count);
        unbind_entity(program, program->entity);
        for (size_t k = 0; k < program->members.count; k++) {
            unbind_entity(program, sst_entity_ever_of(runtime, program->members.items[k]));
        }
        sst_program_destroy(program);
    }
    runtime->programs->all.count = kept;
    runtime->programs->has_retired = false;
}

// ---- Running ----

void sst_program_give_inputs(sst_program *program)
{
    for (size_t i = 0; i < program->inputs.count; i++) {
        const sst_port *port = program->inputs.items[i];
        if (port->given && (program->phase == SST_PROGRAM_READY ||
                            program->variables[port->variable].role == SST_ROLE_INPUT)) {
            program->backend->set(program, port->variable, port->value);
        }
    }
}

static void take_outputs(sst_program *program)
{
    for (size_t i = 0; i < program->outputs.count; i++) {
        sst_port *port = program->outputs.items[i];
        port->value = program->backend->get(program, port->variable);
    }
}

// Calls one of the adapter's optional functions, and times it if realtimeSafe is enforced.
static bool call(sst_program *program, bool (*function)(sst_program *, double))
{
    const sst_runtime *runtime = program->runtime;
    if (runtime->interrupted) {
        return false; // Some outputs are stale, so nothing more can be computed from them.
    }

    bool timed = runtime->options.realtime && program->realtime_safe;
    double began = timed ? sst_wall_clock() : 0;
    bool fine = !function || function(program, runtime->time);
    if (timed) {
        program->spent += sst_wall_clock() - began;
    }
    return stop_if_failed(program, fine);
}

bool sst_program_catch_up(sst_program *program)
{
    if (program->phase != SST_PROGRAM_RUNNING) {
        return false;
    }
    if (program->reached >= program->runtime->time) {
        return true;
    }
    program->reached = program->runtime->time;
    return call(program, program->backend->advance);
}

double sst_port_look(const sst_port *port)
{
    sst_program *program = port->program;
    bool computed = program && (!port->input || sst_port_is_internal(port));
    if (computed && program->backend->continuous && sst_program_catch_up(program)) {
        return program->backend->get(program, port->variable);
    }
    return sst_port_read(port);
}

void sst_programs_publish(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->phase == SST_PROGRAM_RUNNING && program->backend->advance &&
            runtime->ticks >= program->due && sst_program_catch_up(program)) {
            take_outputs(program);
        }
    }
}

// Has each model that has not started work out its outputs. False where there is no such model.
static bool settle_once(sst_runtime *runtime, size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->phase == SST_PROGRAM_READY && program->backend->settle) {
            any = true;
            sst_program_give_inputs(program);
            if (call(program, program->backend->settle)) {
                take_outputs(program);
            }
        }
    }
    return any;
}

static void report_unsettled(const sst_program *program)
{
    for (size_t i = 0; program->phase == SST_PROGRAM_READY && i < program->inputs.count; i++) {
        const sst_port *port = program->inputs.items[i];
        if (!port->wired) {
            continue;
        }
        double used = program->backend->get(program, port->variable);
        if (fabs(port->value - used) > 1e-6 * (1 + fabs(port->value))) {
            sst_program_report(program, &sst_rule_program_unsettled, (sst_location){0},
                               "its input %s does not come to rest before the start", port->name);
        }
    }
}

// Coupled initialisation, by fixed-point iteration: the models work out their outputs, and the
// wires carry those to the inputs, until nothing changes. A chain needs one round for each link.
static void settle(sst_runtime *runtime, size_t count)
{
    double change = 1;
    size_t rounds = count + sst_wire_count(runtime->wires) + EXTRA_SETTLING_ROUNDS;
    for (size_t round = 0; round < rounds && change > AT_REST; round++) {
        if (!settle_once(runtime, count)) {
            return;
        }
        change = sst_wires_propagate(runtime);
    }

    for (size_t i = 0; i < count && change > 1e-6; i++) {
        report_unsettled(runtime->programs->all.items[i]);
    }
}

// The outputs of a script start at their authored values, or else at zero.
static void preset_outputs(sst_program *program)
{
    for (size_t i = 0; i < program->outputs.count; i++) {
        sst_port *port = program->outputs.items[i];
        port->value = isnan(port->authored) ? 0 : port->authored;
        program->backend->set(program, port->variable, port->value);
    }
}

static void start(sst_program *program)
{
    const sst_runtime *runtime = program->runtime;
    program->phase = SST_PROGRAM_RUNNING;
    program->reached = runtime->time;
    program->due = runtime->ticks;
    if (call(program, program->backend->start)) {
        take_outputs(program);
    }
    program->spent = 0;
}

void sst_programs_start(sst_runtime *runtime)
{
    // A program that a start hook adds waits for the next call.
    size_t count = runtime->programs->all.count;
    runtime->programs->has_unstarted = false;
    for (size_t i = 0; i < count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->phase == SST_PROGRAM_READY && program->backend->open) {
            preset_outputs(program);
        }
    }

    settle(runtime, count);

    for (size_t i = 0; i < count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->phase == SST_PROGRAM_READY) {
            sst_program_give_inputs(program);
        }

        // An FMU may have faulted on its inputs.
        if (program->phase == SST_PROGRAM_READY && !runtime->interrupted) {
            start(program);
        }
    }
}

// A parameter is read once, so a run in which its wire or its time samples move on would be wrong.
static bool keeps_parameters(sst_program *program)
{
    sst_runtime *runtime = program->runtime;
    for (size_t i = 0; i < program->inputs.count; i++) {
        const sst_port *port = program->inputs.items[i];
        if (program->variables[port->variable].role != SST_ROLE_PARAMETER || !port->given ||
            port->row) {
            continue;
        }

        double used = program->backend->get(program, port->variable);
        if (!(fabs(port->value - used) > 1e-6 * fabs(used))) {
            continue;
        }

        bool forgiven = runtime->departures.parameters_may_drift;
        if (sst_runtime_first_time(runtime, SST_KEY(port), SST_KEY(program)) || !forgiven) {
            sst_program_report(
                program, forgiven ? &sst_rule_program_setting : &sst_rule_program_port,
                (sst_location){0},
                "at %g s, %s is given %g, but it is a parameter and has been %g since the start; "
                "make it an input of the model",
                runtime->time, port->name, port->value, used);
        }
        if (!forgiven) {
            return false;
        }
    }
    return true;
}

static void check_overrun(sst_program *program)
{
    if (program->spent > program->period && !program->overran) {
        program->overran = true;
        sst_program_report(program, &sst_rule_program_overrun, (sst_location){0},
                           "it promises realtimeSafe, but took %.3g ms for a period of %.3g ms",
                           1e3 * program->spent, 1e3 * program->period);
    }
    program->spent = 0;
}

// A script whose period is longer than a tick hears the events of the whole period at once.
static void collect_events(sst_program *program)
{
    const sst_signals *heard = &program->runtime->events->heard;
    for (size_t i = 0; i < heard->count; i++) {
        SST_PUSH(&program->inbox, heard->items[i]);
        json_incref(heard->items[i].value);
    }
}

static void begin_period(sst_program *program)
{
    program->due = program->runtime->ticks + program->period_ticks;
    sst_program_give_inputs(program);

    // A program that integrates has new outputs only after it has advanced.
    bool ticked =
        stop_if_failed(program, keeps_parameters(program)) && call(program, program->backend->tick);
    if (ticked && !program->backend->advance) {
        take_outputs(program);
    }

    sst_signals_clear(&program->inbox);
    check_overrun(program);
}

void sst_programs_run(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count && !runtime->halted; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->phase != SST_PROGRAM_RUNNING) {
            continue;
        }
        if (program->period_ticks > 1 && program->backend->open) {
            collect_events(program);
        }
        if (!program->paused && runtime->ticks >= program->due) {
            begin_period(program);
        }
    }
}

void sst_programs_stop(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->phase == SST_PROGRAM_RUNNING && program->backend->advance &&
            sst_program_catch_up(program)) {
            take_outputs(program);
        }
        stop(program, SST_PROGRAM_STOPPED);
    }
}
