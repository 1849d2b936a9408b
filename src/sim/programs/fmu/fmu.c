// The back end for .fmu files: their ports and their clock. A child process makes the calls.
#include "sim/programs/fmu/fmu.h"

#include <errno.h>
#include <sys/mman.h>

#include "sim/ports/ports.h"
#include "sim/programs/adapter.h"
#include "sim/rules.h"

#define OFFLINE_LIMIT 60.0 // Seconds for one period.
#define EXIT_GRACE 2.0
#define SAME_TIME 1e-6 // As a share of a step.

enum { MOST_WARNINGS = 100 };

typedef struct {
    sst_fmu fmu;
    sst_program *program;
    sst_child child;
    enum { FMU_NEW, FMU_INITIALISING, FMU_STEPPING, FMU_ENDED, FMU_GONE } phase;

    // The FMU's own time is start + steps * step.
    double start, step;
    uint64_t steps, periods;

    sst_map warnings; // The hashes of those that have been shown.
} fmu_program;

static double fmu_time(const fmu_program *state)
{
    return state->start + (double)state->steps * state->step;
}

// A getter or the stop cannot return a failure, so the fault is raised here. Returns false.
static bool give_up(fmu_program *state)
{
    sst_runtime *runtime = state->program->runtime;
    sst_child_end(&state->child, EXIT_GRACE);
    state->phase = FMU_GONE;
    if (state->child.allowance.was_cut) {
        state->program->phase = SST_PROGRAM_STOPPED;
    } else {
        state->program->phase = SST_PROGRAM_FAULTED;
        sst_runtime_fault(runtime, "program-fault", false);
    }
    return false;
}

// ---- Talking to the child ----

// An FMU may say the same in every step, so each warning is shown once.
static void show_warning(fmu_program *state, const char *message)
{
    if (state->warnings.count > MOST_WARNINGS ||
        !sst_map_add(&state->warnings, 1, sst_hash_bytes(message, strlen(message)))) {
        return;
    }
    if (state->warnings.count > MOST_WARNINGS) {
        sst_program_report(state->program, &sst_rule_fmu_warning, (sst_location){0},
                           "at %g s, the FMU has given %d warnings, and no more are shown",
                           fmu_time(state), MOST_WARNINGS);
    } else {
        sst_program_report(state->program, &sst_rule_fmu_warning, (sst_location){0},
                           "at %g s, the FMU warns: %s", fmu_time(state), message);
    }
}

// Shows one line of an answer, and returns its kind.
static char show_line(fmu_program *state, const char *line)
{
    sst_program *program = state->program;
    if (!line[0]) {
        return SST_FMU_NOTE;
    }

    sst_arena arena = {0};
    const char *text = sst_printable(&arena, line + 1, strlen(line + 1));
    if (*line == SST_FMU_NOTE) {
        sst_runtime_print(program->runtime, program->path, text);
    } else if (*line == SST_FMU_WARNING) {
        show_warning(state, text);
    } else if (*line == SST_FMU_UNLOADABLE) {
        sst_program_report(program, &sst_rule_fmu_file, (sst_location){0}, "cannot load %s: %s",
                           program->source.name, text);
    } else if (*line != SST_FMU_DONE && *line != SST_FMU_ENDED) {
        sst_program_report(program, &sst_rule_fmu_call, (sst_location){0}, "%s", text);
    }
    sst_arena_free(&arena);
    return *line;
}

static bool send_request(fmu_program *state, sst_fmu_request request)
{
    if (!sst_child_send(&state->child, &request, sizeof request)) {
        return give_up(state);
    }

    char kind;
    do {
        const char *line = sst_child_receive(&state->child);
        if (!line) {
            return give_up(state);
        }
        kind = show_line(state, line);
    } while (kind == SST_FMU_NOTE || kind == SST_FMU_WARNING);

    if (kind == SST_FMU_ENDED && state->phase == FMU_STEPPING) {
        state->phase = FMU_ENDED;
        sst_program_emit(state->program, "MODEL_TERMINATED", NULL);
    }
    if (kind != SST_FMU_DONE && kind != SST_FMU_ENDED) {
        return give_up(state);
    }
    return true;
}

static bool launch(fmu_program *state)
{
    sst_fmu *fmu = &state->fmu;
    if (!sst_fmu_unpack(state->program, fmu)) {
        return give_up(state);
    }

    size_t size =
        (fmu->elements.count + 1) * sizeof *fmu->values + fmu->variables.count * sizeof *fmu->marks;
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int error = shared == MAP_FAILED ? errno : 0;
    if (shared != MAP_FAILED) {
        fmu->shared_size = size;
        fmu->values = shared;
        fmu->marks = (sst_fmu_marks *)(fmu->values + fmu->elements.count);
        for (size_t i = 0; i < fmu->elements.count; i++) {
            fmu->values[i] = fmu->elements.items[i].value;
        }
        error = sst_child_fork(&state->child, sst_fmu_serve, fmu, fmu->folder);
    }

    if (error) {
        sst_program_report(state->program, &sst_rule_fmu_call, (sst_location){0},
                           "cannot start a process for the FMU: %s", strerror(error));
        return give_up(state);
    }
    return true;
}

// ---- Values ----

static bool check_range(fmu_program *state, sst_fmu_variable *variable, double value)
{
    const sst_fmi_type_facts *type = &sst_fmi_types[variable->type];
    if (!(round(value) >= type->least && round(value) <= type->most)) {
        sst_program_report(state->program, &sst_rule_fmu_call, (sst_location){0},
                           "at %g s, %s is given %g, which its type, %s, cannot hold",
                           fmu_time(state), variable->name, value, type->name);
        return give_up(state);
    }

    if ((value < variable->min || value > variable->max) && !variable->left_range) {
        variable->left_range = true;
        sst_program_report(state->program, &sst_rule_fmu_warning, (sst_location){0},
                           "at %g s, %s is given %g, and its range is from %g to %g",
                           fmu_time(state), variable->name, value, variable->min, variable->max);
    }
    return true;
}

// Hands the child the inputs that have changed. It sets them just before it next steps, since FMI
// forbids a get between a set and the step that follows.
static bool hand_over_inputs(fmu_program *state)
{
    sst_fmu *fmu = &state->fmu;
    for (size_t i = 0; i < fmu->elements.count; i++) {
        sst_fmu_element *element = &fmu->elements.items[i];
        if (!element->is_dirty) {
            continue;
        }
        if (!check_range(state, &fmu->variables.items[element->variable], element->value)) {
            return false;
        }
        element->is_dirty = false;
        fmu->values[i] = element->value;
        fmu->marks[element->variable].to_set = true;
    }
    return true;
}

static void set(sst_program *program, size_t port, double value)
{
    fmu_program *state = program->state;
    sst_fmu_element *element = &state->fmu.elements.items[state->fmu.element_of_port.items[port]];
    const char *name = program->variables[port].name;
    if (element->set_by && element->set_by != name && element->value != value &&
        state->phase != FMU_GONE) {
        sst_program_report(program, &sst_rule_program_port, (sst_location){0},
                           "%s and %s are names of one variable, but are given %g and %g",
                           element->set_by, name, element->value, value);
        give_up(state);
    }

    element->is_dirty |= !element->is_set || value != element->value;
    element->is_set = true;
    element->set_by = name;
    element->value = value;
}

// Forgets which port set each element, once all the ports have been set for this round.
static void end_round(fmu_program *state)
{
    const sst_program *program = state->program;
    for (size_t i = 0; i < program->inputs.count; i++) {
        size_t element = state->fmu.element_of_port.items[program->inputs.items[i]->variable];
        state->fmu.elements.items[element].set_by = NULL;
    }
}

// The FMU is asked only for the variables that something reads, and from then on after each step.
static double get(const sst_program *program, size_t port)
{
    fmu_program *state = program->state;
    const sst_fmu *fmu = &state->fmu;
    size_t index = fmu->element_of_port.items[port];
    const sst_fmu_element *element = &fmu->elements.items[index];
    if (program->variables[port].role != SST_ROLE_OUTPUT || !fmu->values) {
        return element->value;
    }

    sst_fmu_marks *marks = &fmu->marks[element->variable];
    if (!marks->to_get && state->phase != FMU_GONE) {
        marks->to_get = true;
        send_request(state, (sst_fmu_request){.action = SST_FMU_GET, .time = fmu_time(state)});
    }

    bool is_output = fmu->variables.items[element->variable].causality == SST_FMI_OUTPUT;
    bool has_started = state->phase == FMU_STEPPING || state->phase == FMU_ENDED;
    if (is_output && has_started && !isfinite(fmu->values[index])) {
        sst_program_report(program, &sst_rule_fmu_call, (sst_location){0},
                           "at %g s, the FMU's output %s is %s", fmu_time(state),
                           program->variables[port].name,
                           isnan(fmu->values[index]) ? "not a number" : "infinite");
        give_up(state);
    }
    return fmu->values[index];
}

// ---- The clock ----

// An FMU with a fixed internal step can only be brought to whole multiples of that step.
static double choose_step(const sst_fmu *fmu, double period)
{
    if (fmu->internal_step == 0) {
        return period;
    }
    double multiple = round(period / fmu->internal_step);
    bool fits = multiple >= 1 && fabs(period / fmu->internal_step - multiple) < 1e-9 * multiple;
    return fits ? period : fmu->internal_step;
}

static bool take_steps(fmu_program *state, uint64_t count)
{
    sst_fmu_request request = {SST_FMU_STEP, fmu_time(state), state->step, count};
    if (state->fmu.takes_any_step) {
        request.length = (double)count * state->step;
        request.steps = 1;
    }
    bool fine = send_request(state, request);
    state->steps += count;
    return fine;
}

// Takes the steps that end within the next period. Each sees the inputs of the time at which it
// begins, so a step that began in an earlier period is taken before the new inputs are handed over.
static bool run_period(fmu_program *state)
{
    double steps_per_period = state->program->period / state->step;
    double begin = (double)state->periods * steps_per_period - SAME_TIME;
    state->periods++;
    uint64_t due = (uint64_t)((double)state->periods * steps_per_period + SAME_TIME);

    if ((double)state->steps < begin && state->steps < due) {
        if (!take_steps(state, 1)) {
            return false;
        }
    }
    if ((double)state->steps < begin || state->phase != FMU_STEPPING) {
        return true;
    }

    if (!hand_over_inputs(state)) {
        return false;
    }
    if (state->steps >= due) {
        return true;
    }
    return take_steps(state, due - state->steps);
}

// Only whole periods are run, so looking at an FMU does not change its results.
static bool advance(sst_program *program, double time)
{
    fmu_program *state = program->state;
    double periods = floor((time - state->start) / program->period + SAME_TIME);
    while (state->phase == FMU_STEPPING && (double)state->periods < periods) {
        if (!run_period(state)) {
            return false;
        }
    }
    return true;
}

// ---- The rest of the back end ----

static bool compile(sst_program *program)
{
    fmu_program *state = SST_NEW(&program->arena, fmu_program, 1);
    program->state = state;
    state->program = program;
    state->child = (sst_child){.allowance = sst_allowance_for(program, OFFLINE_LIMIT),
                               .name = "the FMU",
                               .rule = &sst_rule_fmu_call};
    bool fine = sst_fmu_read(program, &state->fmu);
    program->variables = state->fmu.ports.items;
    program->variable_count = state->fmu.ports.count;
    return fine;
}

static bool settle(sst_program *program, double time)
{
    fmu_program *state = program->state;
    if (state->phase == FMU_NEW) {
        state->start = time;
        state->step = choose_step(&state->fmu, program->period);
        state->phase = FMU_INITIALISING;
        launch(state);
    }
    end_round(state);
    return state->phase != FMU_GONE && hand_over_inputs(state) &&
           send_request(state, (sst_fmu_request){.action = SST_FMU_SETTLE, .time = time});
}

static bool start(sst_program *program, double time)
{
    fmu_program *state = program->state;
    if (!settle(program, time)) {
        return false;
    }
    state->phase = FMU_STEPPING;
    return send_request(state, (sst_fmu_request){.action = SST_FMU_START, .time = time});
}

static bool tick(sst_program *program, double time)
{
    (void)time;
    fmu_program *state = program->state;
    sst_allowance_renew(&state->child.allowance);
    end_round(state);
    return state->phase != FMU_GONE;
}

static void stop(sst_program *program)
{
    fmu_program *state = program->state;
    if (state->phase == FMU_STEPPING || state->phase == FMU_ENDED) {
        state->child.allowance.used = 0;
        send_request(state,
                     (sst_fmu_request){.action = SST_FMU_TERMINATE, .time = fmu_time(state)});
    }
    sst_child_end(&state->child, EXIT_GRACE);
    state->phase = FMU_GONE;
}

static void release(sst_program *program)
{
    fmu_program *state = program->state;
    sst_fmu *fmu = &state->fmu;
    sst_child_end(&state->child, EXIT_GRACE);
    sst_fmu_close_archive(fmu);
    if (fmu->values) {
        munmap(fmu->values, fmu->shared_size);
    }
    free(fmu->variables.items);
    free(fmu->elements.items);
    free(fmu->ports.items);
    free(fmu->element_of_port.items);
    sst_map_free(&state->warnings);
}

const sst_backend sst_fmu_backend = {.name = "FMU",
                                     .extensions = (const char *const[]){".fmu", NULL},
                                     .native = true,
                                     .binary = true,
                                     .continuous = true,
                                     .compile = compile,
                                     .release = release,
                                     .set = set,
                                     .get = get,
                                     .settle = settle,
                                     .start = start,
                                     .tick = tick,
                                     .advance = advance,
                                     .stop = stop};
