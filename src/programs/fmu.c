// The back end for .fmu files: the calls of FMI 2.0 (section 4.2) and 3.0 (sections 2 and 4.2).
#include "programs/fmu.h"

#include <dlfcn.h>
#include <stdio.h>

#include "programs/rules.h"

enum { FMI_OK, FMI_WARNING, FMI_DISCARD, FMI2_CO_SIMULATION = 1, FMI2_TERMINATED = 3 };

typedef struct {
    void (*log)(void *fmu, const char *instance, int status, const char *category,
                const char *format, ...);
    void *(*allocate)(size_t count, size_t size);
    void (*release)(void *block);
    void (*step_finished)(void *fmu, int status);
    void *fmu;
} fmi2_callbacks;

typedef union {
    double float64;
    float float32;
    int8_t int8;
    uint8_t uint8;
    int16_t int16;
    uint16_t uint16;
    int32_t int32;
    uint32_t uint32;
    int64_t int64;
    uint64_t uint64;
} fmi_value;

typedef int fmi_plain(void *instance);
typedef int fmi2_access(void *instance, const uint32_t *references, size_t count, void *values);
typedef int fmi3_access(void *instance, const uint32_t *references, size_t count, void *values,
                        size_t value_count);

static void log2_message(void *fmu, const char *instance, int status, const char *category,
                         const char *format, ...)
{
    (void)instance, (void)category;
    va_list arguments;
    va_start(arguments, format);
    if (fmu && format && status != FMI_OK) {
        (void)vsnprintf(((sst_fmu *)fmu)->complaint, sizeof((sst_fmu *)fmu)->complaint, format,
                        arguments);
    }
    va_end(arguments);
}

static void log3_message(void *fmu, int status, const char *category, const char *message)
{
    log2_message(fmu, NULL, status, category, "%s", message ? message : "");
}

static bool fail(const sst_program *program, const char *what)
{
    sst_fmu *it = program->state;
    it->phase = SST_FMU_FAILED;
    return sst_program_report(program, &sst_rule_fmu_call, (sst_location){0}, "at %g s, %s%s%s",
                              it->time, what, *it->complaint ? ": " : "", it->complaint);
}

static void *function(const sst_fmu *it, const char *verb, const char *noun)
{
    char name[64];
    (void)snprintf(name, sizeof name, "fmi%d%s%s", it->version, verb, noun);
    return dlsym(it->library, name);
}

static bool call(const sst_fmu *it, const char *name)
{
    fmi_plain *found = function(it, name, "");
    return found && found(it->instance) <= FMI_WARNING;
}

static const char *file_uri(sst_arena *arena, const char *path)
{
    const char *uri = "file://";
    for (const char *at = path; *at; at++) {
        bool plain = strchr("/-_.", *at) || (*at >= '0' && *at <= '9') ||
                     ((*at | 32) >= 'a' && (*at | 32) <= 'z');
        uri = sst_arena_format(arena, plain ? "%s%c" : "%s%%%02X", uri, (unsigned char)*at);
    }
    return uri;
}

static void instantiate(sst_program *program, sst_fmu *it)
{
    const char *resources = sst_file_join(&program->arena, it->folder, "resources");
    if (it->version == 2) {
        void *(*create)(const char *, int, const char *, const char *, const fmi2_callbacks *, int,
                        int) = function(it, "Instantiate", "");
        fmi2_callbacks *callbacks = SST_NEW(&program->arena, fmi2_callbacks, 1);
        *callbacks = (fmi2_callbacks){log2_message, calloc, free, NULL, it};
        it->instance = create
                           ? create(it->identifier, FMI2_CO_SIMULATION, it->token,
                                    file_uri(&program->arena, resources), callbacks, false, false)
                           : NULL;
        return;
    }
    void *(*create)(const char *, const char *, const char *, bool, bool, bool, bool,
                    const uint32_t *, size_t, void *,
                    void (*)(void *, int, const char *, const char *), void *) =
        function(it, "InstantiateCoSimulation", "");
    it->instance = create ? create(it->identifier, it->token,
                                   sst_arena_format(&program->arena, "%s/", resources), false,
                                   false, false, false, NULL, 0, it, log3_message, NULL)
                          : NULL;
}

static bool enter_initialisation(const sst_fmu *it)
{
    if (it->version == 2) {
        int (*set_up)(void *, int, double, double, int, double) =
            function(it, "SetupExperiment", "");
        return set_up && set_up(it->instance, false, 0, it->time, false, 0) <= FMI_WARNING &&
               call(it, "EnterInitializationMode");
    }
    int (*enter)(void *, bool, double, double, bool, double) =
        function(it, "EnterInitializationMode", "");
    return enter && enter(it->instance, false, 0, it->time, false, 0) <= FMI_WARNING;
}

static bool transfer(const sst_fmu *it, void *accessor, const sst_fmu_slot *slot, fmi_value *value)
{
    return accessor &&
           (it->version == 2 ? ((fmi2_access *)accessor)(it->instance, &slot->reference, 1, value)
                             : ((fmi3_access *)accessor)(it->instance, &slot->reference, 1, value,
                                                         1)) <= FMI_WARNING;
}

// A whole number is written into the low bytes, which come first.
static bool send(const sst_program *program, size_t variable)
{
    const sst_fmu *it = program->state;
    const sst_fmu_slot *slot = &it->slots.items[variable];
    fmi_value value = {.int64 =
                           slot->type == SST_FMI_BOOLEAN ? slot->value != 0 : llround(slot->value)};
    value = slot->type == SST_FMI_FLOAT64   ? (fmi_value){.float64 = slot->value}
            : slot->type == SST_FMI_FLOAT32 ? (fmi_value){.float32 = (float)slot->value}
                                            : value;
    if (transfer(it, it->setters[slot->type], slot, &value)) {
        return true;
    }
    char what[256];
    (void)snprintf(what, sizeof what, "the FMU refuses %g for %s", slot->value,
                   program->variables[variable].name);
    return fail(program, what);
}

static bool send_given(const sst_program *program)
{
    const sst_fmu *it = program->state;
    for (size_t i = 0; i < it->slots.count; i++) {
        if (it->slots.items[i].given && !send(program, i)) {
            return false;
        }
        it->slots.items[i].given = false;
    }
    return true;
}

static bool load(sst_program *program, sst_fmu *it)
{
    const char *path = sst_fmu_unpack(program, it);
    if (!path) {
        return false;
    }
    // It stays mapped, since it may have left handlers or threads behind.
    it->library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!it->library) {
        return sst_program_report(program, &sst_rule_fmu_file, (sst_location){0},
                                  "cannot load %s: %s", program->source.name, dlerror());
    }
    for (sst_fmi_type type = 0; type < SST_FMI_TYPES; type++) {
        const char *noun = it->version == 3 || type == SST_FMI_BOOLEAN ? sst_fmi_type_names[type]
                           : type == SST_FMI_INT32                     ? "Integer"
                                                                       : "Real";
        it->getters[type] = function(it, "Get", noun);
        it->setters[type] = function(it, "Set", noun);
    }
    it->do_step = function(it, "DoStep", "");
    instantiate(program, it);
    return (it->instance && it->do_step) || fail(program, "the FMU cannot be instantiated");
}

static bool compile(sst_program *program)
{
    sst_fmu *it = program->state = SST_NEW(&program->arena, sst_fmu, 1);
    bool fine = sst_fmu_read(program, it);
    program->variables = it->variables.items;
    program->variable_count = it->variables.count;
    return fine;
}

static void release(sst_program *program)
{
    sst_fmu *it = program->state;
    void (*free_instance)(void *) = it->instance ? function(it, "FreeInstance", "") : NULL;
    if (free_instance) {
        free_instance(it->instance);
    }
    if (it->library) {
        dlclose(it->library);
    }
    sst_fmu_close_archive(it);
    free(it->variables.items);
    free(it->slots.items);
}

static void set(sst_program *program, size_t variable, double value)
{
    sst_fmu_slot *slot = &((sst_fmu *)program->state)->slots.items[variable];
    slot->given |= value != slot->value;
    slot->value = value;
}

static double get(const sst_program *program, size_t variable)
{
    const sst_fmu *it = program->state;
    sst_fmu_slot *slot = &it->slots.items[variable];
    fmi_value value = {.uint64 = 0};
    bool readable = program->variables[variable].role == SST_ROLE_OUTPUT &&
                    it->phase > SST_FMU_NEW && it->phase < SST_FMU_FAILED;
    if (readable && transfer(it, it->getters[slot->type], slot, &value)) {
        const double as[] = {value.float64,        value.float32,    value.int8,
                             value.uint8,          value.int16,      value.uint16,
                             value.int32,          value.uint32,     (double)value.int64,
                             (double)value.uint64, value.uint64 != 0};
        slot->value = as[slot->type];
    }
    return slot->value;
}

static bool settle(sst_program *program, double time)
{
    sst_fmu *it = program->state;
    if (it->phase == SST_FMU_NEW) {
        it->time = time;
        if (!load(program, it) || !send_given(program)) {
            return false;
        }
        it->phase = SST_FMU_INITIALISING;
        return enter_initialisation(it) || fail(program, "the FMU does not begin to initialise");
    }
    return send_given(program);
}

static bool start(sst_program *program, double time)
{
    sst_fmu *it = program->state;
    if (!settle(program, time)) {
        return false;
    }
    it->phase = SST_FMU_STEPPING;
    return call(it, "ExitInitializationMode") || fail(program, "the FMU does not initialise");
}

static bool step(sst_fmu *it, double length)
{
    bool ends = false;
    int status;
    if (it->version == 2) {
        int (*ask)(void *, int, int *) = function(it, "GetBooleanStatus", "");
        int terminated = false;
        status = ((int (*)(void *, double, double, int))it->do_step)(it->instance, it->time, length,
                                                                     true);
        ends = status == FMI_DISCARD && ask &&
               ask(it->instance, FMI2_TERMINATED, &terminated) == FMI_OK && terminated;
    } else {
        bool has_event = false;
        bool early = false;
        double reached = 0;
        status =
            ((int (*)(void *, double, double, bool, bool *, bool *, bool *, double *))it->do_step)(
                it->instance, it->time, length, true, &has_event, &ends, &early, &reached);
    }
    it->phase = ends ? SST_FMU_ENDED : it->phase;
    return status <= FMI_WARNING || (ends && status == FMI_DISCARD);
}

// Steps are whole periods, as some FMUs require; so looking at one does not change its results.
static bool advance(sst_program *program, double time)
{
    sst_fmu *it = program->state;
    while (it->phase == SST_FMU_STEPPING && time - it->time > program->period * (1 - 1e-6)) {
        if (!send_given(program)) {
            return false;
        }
        if (!step(it, program->period)) {
            return fail(program, "a step of the FMU fails");
        }
        it->time += program->period;
        if (it->phase == SST_FMU_ENDED) {
            sst_program_emit(program, "MODEL_TERMINATED", NULL);
        }
    }
    return true;
}

static void stop(sst_program *program)
{
    sst_fmu *it = program->state;
    if (it->phase == SST_FMU_STEPPING || it->phase == SST_FMU_ENDED) {
        call(it, "Terminate");
    }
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
                                     .advance = advance,
                                     .stop = stop};
