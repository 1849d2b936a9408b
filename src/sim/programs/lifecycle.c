// The one lifecycle of every program: discover, resolve, compile, check, admit, run, stop.
#include "sim/programs/lifecycle.h"

#include "base/clock.h"
#include "sim/ports/wires.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

#define SLOW_PERIOD 0.1 // Seconds; see sst_departures.slow_models.
#define AT_REST 1e-12

enum { EXTRA_SETTLING_ROUNDS = 200 };

static const char promise[] = "lunco:program:realtimeSafe";
static const char period[] = "lunco:program:communicationPeriod";

static bool promises(sst_program *program, const sst_prim *prim)
{
    sst_value value = sst_prim_value(prim, promise, SST_DEFAULT_TIME, &program->arena);
    if (value.type && (value.type != SST_TYPE_BOOL || value.shape != SST_SINGLE)) {
        return sst_program_report(program, &sst_rule_program_setting,
                                  sst_prim_location(prim, promise),
                                  "%s is not a bool, so nothing is promised", promise);
    }
    return sst_value_real(value, 0) != 0;
}

static void read_period(sst_program *program)
{
    const sst_runtime *runtime = program->runtime;
    const sst_prim *prim = program->prim;
    for (size_t i = 0; i < program->members.count && !sst_prim_has_value(prim, period); i++) {
        prim = program->members.items[i];
    }

    bool slow = runtime->departures.slow_models && program->backend->continuous;
    double usual = slow ? SLOW_PERIOD : runtime->tick;
    double seconds = sst_prim_real(prim, period, SST_DEFAULT_TIME, usual);
    double ticks = fmax(1, round((seconds > 0 && seconds < 1e9 ? seconds : usual) / runtime->tick));
    program->period_ticks = (uint64_t)ticks;
    program->period = ticks * runtime->tick;
    if (sst_prim_has_value(prim, period) && !(fabs(seconds / program->period - 1) < 1e-3)) {
        sst_program_report(program, &sst_rule_program_setting, sst_prim_location(prim, period),
                           "a period of %g s is no whole number of ticks, so %g s is used", seconds,
                           program->period);
    }
}

static void read_settings(sst_program *program)
{
    // A network keeps time if each of its members does.
    bool all = program->members.count > 0;
    for (size_t i = 0; i < program->members.count; i++) {
        all &= promises(program, program->members.items[i]);
    }
    program->realtime_safe |= promises(program, program->prim) || all;
    read_period(program);
}

bool sst_program_compile(sst_program *program)
{
    const sst_backend *backend = program->backend;
    const sst_runtime *runtime = program->runtime;
    bool fine = backend->native && !runtime->options.trust && !sst_is_checking(runtime)
                    ? sst_program_report(program, &sst_rule_program_trust, (sst_location){0},
                                         "%s code can do all that you can, so it runs only under "
                                         "--trust",
                                         backend->name)
                    : !runtime->programs->rehearsing || sst_drafts_concern(program);
    if (fine && program->prim) {
        read_settings(program);
        if (backend->open) {
            sst_interface_declare(program);
        }
    }

    program->compiled = fine;
    fine = fine && backend->compile(program) && sst_interface_check(program);
    if (!fine) {
        program->phase = SST_PROGRAM_FAULTED;
        program->variable_count = 0;
        sst_map_clear(&program->by_name);
    }
    return fine;
}

sst_program *sst_program_prepare(sst_runtime *runtime, sst_entity *entity,
                                 const sst_backend *network)
{
    sst_program *program = sst_program_create(runtime, entity);
    program->prim = entity->prim;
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

    // A replacement keeps the old one's place in the order of a tick.
    SST_PUSH(&runtime->programs->all, old ? old : program);
    for (size_t i = 0; old && i + 1 < runtime->programs->all.count; i++) {
        runtime->programs->all.items[i] =
            runtime->programs->all.items[i] == old ? program : runtime->programs->all.items[i];
    }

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
    const sst_backend *found = NULL;
    for (const sst_backend *const *it = sst_backends; *it && !found; it++) {
        sst_members members = {0};
        found = (*it)->gather && (*it)->gather(prim, &members) ? *it : NULL;
        free((void *)members.items);
    }
    return found;
}

void sst_programs_discover(sst_runtime *runtime, size_t first)
{
    // Networks go first, since their members get no programs of their own.
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = first; i < runtime->entities->all.count; i++) {
            sst_entity *entity = runtime->entities->all.items[i];
            if (!entity->prim || entity->program) {
                continue;
            }

            bool applied = sst_prim_has_api(entity->prim, "LunCoProgramAPI");
            const sst_backend *network = pass || applied ? NULL : sst_gatherer_of(entity->prim);
            if (network || (pass && applied)) {
                sst_program_install(sst_program_prepare(runtime, entity, network),
                                    &entity->program);
            }
            if (entity->program && entity->program->phase == SST_PROGRAM_FAULTED &&
                !runtime->interrupted) {
                sst_runtime_fault(runtime, "program-fault", false);
            }
        }
    }
}

static void mark_held(sst_program *program)
{
    const sst_runtime *runtime = program->runtime;
    for (size_t i = 0; program->possessed && i < runtime->entities->all.count; i++) {
        sst_entity *it = runtime->entities->all.items[i];
        if (it->controller == program->path && !it->held && !it->removed) {
            it->held = true;
            sst_program_report(program, &sst_rule_program_held, (sst_location){0},
                               "the program has stopped, and still holds control of <%s>",
                               it->path);
        }
    }
}

static void stop(sst_program *program, sst_program_phase phase)
{
    bool running = program->phase == SST_PROGRAM_RUNNING;
    program->phase = program->phase == SST_PROGRAM_FAULTED ? program->phase : phase;
    if (running && program->backend->stop) {
        program->backend->stop(program);
    }
    if (running) {
        mark_held(program);
    }
}

// Returns `fine`; and if that is false, stops the program.
static bool survives(sst_program *program, bool fine)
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
    program->retired = program->runtime->programs->has_retired = true;
    entity->scenario = entity->scenario == program ? NULL : entity->scenario;
    entity->autopilot = entity->autopilot == program ? NULL : entity->autopilot;
}

static void unbind(const sst_program *program, sst_port *const *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ports[i]->program = ports[i]->program == program ? NULL : ports[i]->program;
    }
}

void sst_programs_sweep(sst_runtime *runtime)
{
    size_t kept = 0;
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *it = runtime->programs->all.items[i];
        if (!it->retired) {
            runtime->programs->all.items[kept++] = it;
            continue;
        }

        unbind(it, it->inputs.items, it->inputs.count);
        unbind(it, it->outputs.items, it->outputs.count);
        for (size_t k = 0; k <= it->members.count; k++) {
            sst_entity *entity =
                k ? sst_entity_ever_of(runtime, it->members.items[k - 1]) : it->entity;
            if (entity && entity->program == it) {
                entity->program = NULL;
            }
        }
        sst_program_destroy(it);
    }
    runtime->programs->all.count = kept;
    runtime->programs->has_retired = false;
}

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

// Calls one of the adapter's optional functions, and times it where a promise is at stake.
static bool call(sst_program *program, bool (*function)(sst_program *, double))
{
    const sst_runtime *runtime = program->runtime;
    if (runtime->interrupted) {
        return false; // Some outputs are stale, so nothing more can be computed from them.
    }

    bool timed = runtime->options.realtime && program->realtime_safe;
    double start = timed ? sst_wall_clock() : 0;
    bool fine = !function || function(program, runtime->time);
    program->spent += timed ? sst_wall_clock() - start : 0;
    return survives(program, fine);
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
        sst_program *it = runtime->programs->all.items[i];
        if (it->phase == SST_PROGRAM_RUNNING && it->backend->advance && runtime->ticks >= it->due &&
            sst_program_catch_up(it)) {
            take_outputs(it);
        }
    }
}

// Coupled initialisation: models that have not started answer their inputs, and the wires carry the
// answers on, until nothing changes. A chain needs one round for each link.
static void settle(sst_runtime *runtime, size_t count)
{
    double change = 1;
    size_t rounds = count + sst_wire_count(runtime->wires) + EXTRA_SETTLING_ROUNDS;
    for (size_t round = 0; round < rounds && change > AT_REST; round++) {
        bool settling = false;
        for (size_t i = 0; i < count; i++) {
            sst_program *it = runtime->programs->all.items[i];
            if (it->phase == SST_PROGRAM_READY && it->backend->settle) {
                settling = true;
                sst_program_give_inputs(it);
                if (call(it, it->backend->settle)) {
                    take_outputs(it);
                }
            }
        }
        if (!settling) {
            return;
        }
        change = sst_wires_propagate(runtime);
    }

    for (size_t i = 0; i < count && change > 1e-6; i++) {
        const sst_program *it = runtime->programs->all.items[i];
        for (size_t k = 0; it->phase == SST_PROGRAM_READY && k < it->inputs.count; k++) {
            const sst_port *port = it->inputs.items[k];
            if (port->wired && fabs(port->value - it->backend->get(it, port->variable)) >
                                   1e-6 * (1 + fabs(port->value))) {
                sst_program_report(it, &sst_rule_program_unsettled, (sst_location){0},
                                   "its input %s does not come to rest before the start",
                                   port->name);
            }
        }
    }
}

void sst_programs_start(sst_runtime *runtime)
{
    size_t count = runtime->programs->all.count;
    runtime->programs->has_unstarted = false;
    for (size_t i = 0; i < count; i++) {
        sst_program *it = runtime->programs->all.items[i];
        for (size_t k = 0; it->phase == SST_PROGRAM_READY && k < it->outputs.count; k++) {
            sst_port *port = it->outputs.items[k];
            if (it->backend->open) {
                port->value = isnan(port->authored) ? 0 : port->authored;
                it->backend->set(it, port->variable, port->value);
            }
        }
    }

    settle(runtime, count);
    for (size_t i = 0; i < count; i++) {
        sst_program *it = runtime->programs->all.items[i];
        if (it->phase == SST_PROGRAM_READY) {
            sst_program_give_inputs(it);
        }
        if (it->phase == SST_PROGRAM_READY && !runtime->interrupted) {
            it->phase = SST_PROGRAM_RUNNING;
            it->reached = runtime->time;
            it->due = runtime->ticks;
            if (call(it, it->backend->start)) {
                take_outputs(it);
            }
            it->spent = 0;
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

static void check_promise(sst_program *program)
{
    if (program->spent > program->period && !program->overran) {
        program->overran = true;
        sst_program_report(program, &sst_rule_program_overrun, (sst_location){0},
                           "it promises realtimeSafe, but took %.3g ms for a period of %.3g ms",
                           1e3 * program->spent, 1e3 * program->period);
    }
    program->spent = 0;
}

void sst_programs_run(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count && !runtime->halted; i++) {
        sst_program *it = runtime->programs->all.items[i];
        bool collects =
            it->phase == SST_PROGRAM_RUNNING && it->period_ticks > 1 && it->backend->open;
        for (size_t k = 0; collects && k < runtime->events->heard.count; k++) {
            SST_PUSH(&it->inbox, runtime->events->heard.items[k]);
            json_incref(runtime->events->heard.items[k].value);
        }

        if (it->phase != SST_PROGRAM_RUNNING || it->paused || runtime->ticks < it->due) {
            continue;
        }
        it->due = runtime->ticks + it->period_ticks;
        sst_program_give_inputs(it);
        if (survives(it, keeps_parameters(it)) && call(it, it->backend->tick) &&
            !it->backend->advance) {
            take_outputs(it);
        }
        sst_signals_clear(&it->inbox);
        check_promise(it);
    }
}

void sst_programs_stop(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *it = runtime->programs->all.items[i];
        if (it->phase == SST_PROGRAM_RUNNING && it->backend->advance && sst_program_catch_up(it)) {
            take_outputs(it);
        }
        stop(it, SST_PROGRAM_STOPPED);
    }
}
