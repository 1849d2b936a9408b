// The child process of one FMU: the calls of FMI 2.0 (section 4.2) and 3.0 (sections 2 and 4.2).
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/shared_library.h"
#include "sim/programs/fmu/fmu.h"

enum { FMI_OK, FMI_WARNING, FMI_DISCARD, FMI_ERROR, FMI_FATAL };
enum { FMI2_CO_SIMULATION = 1, FMI2_TERMINATED = 3 };
enum { LONGEST_MESSAGE = 1024, MOST_NOTES = 1000, MOST_ERRORS = 8 };

typedef struct {
    void (*log)(void *user, const char *instance, int status, const char *category,
                const char *format, ...);
    void *(*allocate)(size_t count, size_t size);
    void (*release)(void *block);
    void (*step_finished)(void *user, int status);
    void *user;
} fmi2_callbacks;

typedef void fmi3_logger(void *user, int status, const char *category, const char *message);
typedef int fmi2_access(void *instance, const uint32_t *references, size_t count, void *values);
typedef int fmi3_access(void *instance, const uint32_t *references, size_t count, void *values,
                        size_t value_count);

typedef union {
    double float64;
    float float32;
    int8_t int8;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    uint64_t uint64;
} fmi_value;

typedef struct {
    const sst_fmu *fmu;
    int channel;
    sst_library library;
    void *instance;
    void *getters[SST_FMI_TYPES], *setters[SST_FMI_TYPES], *do_step;
    fmi2_callbacks callbacks;
    bool has_ended, is_fatal;
    double time;
    sst_text buffer; // The values of one variable, in its own type.
    sst_arena arena;

    // The FMU may log from threads of its own.
    pthread_mutex_t log_lock;
    sst_text errors; // The errors that it has logged in the present call.
    int error_count, notes;
    bool has_warned; // In the present call.
} fmu_host;

// The process has one FMU, and some FMUs do not give the logger its pointer back.
static fmu_host *only_host;

// ---- Answers and the log ----

static void answer(const fmu_host *host, char kind, const char *format, ...) SST_PRINTF(3, 4);

static void answer(const fmu_host *host, char kind, const char *format, ...)
{
    sst_text line = {0};
    sst_text_append(&line, &kind, 1);
    va_list arguments;
    va_start(arguments, format);
    sst_text_vformat(&line, format, arguments);
    va_end(arguments);

    for (size_t i = 0; i < line.count; i++) {
        if (line.items[i] == '\n' || line.items[i] == '\r') {
            line.items[i] = ' ';
        }
    }

    while (line.items[line.count - 1] == ' ') {
        line.count--;
    }
    sst_text_add(&line, "\n");
    while (send(host->channel, line.items, line.count, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
    free(line.items);
}

static void keep_message(fmu_host *host, int status, const char *message)
{
    if (status == FMI_OK) {
        if (++host->notes <= MOST_NOTES) {
            answer(host, SST_FMU_NOTE, "%s", message);
        } else {
            answer(host, SST_FMU_NOTE,
                   "(from here on, only the FMU's warnings and errors are shown)");
        }
    } else if (status == FMI_WARNING || host->error_count == MOST_ERRORS) {
        host->has_warned = true;
        answer(host, SST_FMU_WARNING, "%s", message);
    } else {
        sst_text_format(&host->errors, "%s%s", host->error_count++ ? "; " : "", message);
    }
}

static void log_fmi2(void *user, const char *instance, int status, const char *category,
                     const char *format, ...)
{
    (void)user, (void)instance;
    fmu_host *host = only_host;
    pthread_mutex_lock(&host->log_lock);

    // Categories such as logFmi2Call only repeat each call that is made here.
    bool is_trace = category && strstr(category, "Call");
    if (format && (status != FMI_OK || (!is_trace && host->notes <= MOST_NOTES))) {
        char message[LONGEST_MESSAGE];
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        keep_message(host, status, message);
    }
    pthread_mutex_unlock(&host->log_lock);
}

static void log_fmi3(void *user, int status, const char *category, const char *message)
{
    log_fmi2(user, NULL, status, category, "%s", message ? message : "");
}

// Judges the status of one call, and passes on what was logged in it. `object` may be empty.
static bool check_status(fmu_host *host, int status, const char *action, const char *object)
{
    static const char *const names[] = {"OK", "Warning", "Discard", "Error", "Fatal"};
    const char *name = status >= FMI_OK && status <= FMI_FATAL ? names[status] : "unknown";
    bool fine = status == FMI_OK || status == FMI_WARNING;
    host->is_fatal |= status == FMI_FATAL;

    pthread_mutex_lock(&host->log_lock);
    const char *logged = sst_text_string(&host->errors);
    if (!fine) {
        answer(host, SST_FMU_FAILED, "at %g s, the FMU fails to %s%s (status %s)%s%s", host->time,
               action, object, name, *logged ? ": " : "", logged);
    } else if (*logged) {
        answer(host, SST_FMU_WARNING, "%s", logged);
    } else if (status == FMI_WARNING && !host->has_warned) {
        answer(host, SST_FMU_WARNING, "it gives a warning with no text when asked to %s%s", action,
               object);
    }

    host->errors.count = 0;
    host->error_count = 0;
    host->has_warned = false;
    pthread_mutex_unlock(&host->log_lock);
    return fine;
}

// ---- The library's functions ----

static void *find(const fmu_host *host, const char *verb, const char *noun)
{
    char name[64];
    (void)snprintf(name, sizeof name, "fmi%d%s%s", host->fmu->version, verb, noun);
    return sst_library_find(&host->library, name);
}

// NULL after answering that the library lacks it.
static void *require(const fmu_host *host, const char *verb, const char *noun)
{
    void *function = find(host, verb, noun);
    if (!function) {
        answer(host, SST_FMU_UNLOADABLE, "its library has no function fmi%d%s%s",
               host->fmu->version, verb, noun);
    }
    return function;
}

static bool call(fmu_host *host, const char *name, const char *action)
{
    int (*function)(void *instance) = require(host, name, "");
    return function && check_status(host, function(host->instance), action, "");
}

// ---- Values ----

static const char *type_name(const fmu_host *host, sst_fmi_type type)
{
    if (host->fmu->version == 3 || type == SST_FMI_BOOLEAN) {
        return sst_fmi_types[type].name;
    }
    return type == SST_FMI_INT32 ? "Integer" : "Real";
}

static size_t type_size(const fmu_host *host, sst_fmi_type type)
{
    return host->fmu->version == 2 && type == SST_FMI_BOOLEAN ? sizeof(int)
                                                              : sst_fmi_types[type].size;
}

// A whole number is in the low bytes of a value, which come first.
static fmi_value encode(sst_fmi_type type, double number)
{
    switch (type) {
    case SST_FMI_FLOAT64:
        return (fmi_value){.float64 = number};
    case SST_FMI_FLOAT32:
        return (fmi_value){.float32 = (float)number};
    case SST_FMI_BOOLEAN:
        return (fmi_value){.uint64 = number != 0};
    case SST_FMI_UINT64:
        return (fmi_value){.uint64 = (uint64_t)round(number)};
    default:
        return (fmi_value){.int64 = llround(number)};
    }
}

static double decode(sst_fmi_type type, fmi_value value)
{
    switch (type) {
    case SST_FMI_FLOAT64:
        return value.float64;
    case SST_FMI_FLOAT32:
        return value.float32;
    case SST_FMI_BOOLEAN:
        return value.uint64 != 0;
    case SST_FMI_INT8:
        return value.int8;
    case SST_FMI_INT16:
        return value.int16;
    case SST_FMI_INT32:
        return value.int32;
    case SST_FMI_INT64:
        return (double)value.int64;
    default:
        return (double)value.uint64;
    }
}

// Gets or sets a variable through `buffer`.
static bool transfer(fmu_host *host, const sst_fmu_variable *variable, bool to_set)
{
    void **accessor = to_set ? &host->setters[variable->type] : &host->getters[variable->type];
    if (!*accessor) {
        *accessor = require(host, to_set ? "Set" : "Get", type_name(host, variable->type));
    }
    if (!*accessor) {
        return false;
    }

    int status;
    if (host->fmu->version == 2) {
        status =
            ((fmi2_access *)*accessor)(host->instance, &variable->reference, 1, host->buffer.items);
    } else {
        status = ((fmi3_access *)*accessor)(host->instance, &variable->reference, 1,
                                            host->buffer.items, variable->count);
    }
    return check_status(host, status, to_set ? "take the new value of " : "give the value of ",
                        variable->name);
}

static bool set_marked(fmu_host *host, bool with_inputs)
{
    const sst_fmu *fmu = host->fmu;
    for (size_t i = 0; i < fmu->variables.count; i++) {
        const sst_fmu_variable *variable = &fmu->variables.items[i];
        if (!fmu->marks[i].to_set || (variable->causality == SST_FMI_INPUT && !with_inputs)) {
            continue;
        }

        fmu->marks[i].to_set = false;

        host->buffer.count = 0;
        for (size_t k = 0; k < variable->count; k++) {
            fmi_value value = encode(variable->type, fmu->values[variable->first + k]);
            sst_text_append(&host->buffer, &value, type_size(host, variable->type));
        }
        if (!transfer(host, variable, true)) {
            return false;
        }
    }
    return true;
}

static bool get_marked(fmu_host *host)
{
    const sst_fmu *fmu = host->fmu;
    for (size_t i = 0; i < fmu->variables.count; i++) {
        const sst_fmu_variable *variable = &fmu->variables.items[i];
        if (!fmu->marks[i].to_get) {
            continue;
        }

        size_t size = type_size(host, variable->type);
        host->buffer.count = 0;
        sst_text_repeat(&host->buffer, 0, variable->count * size);
        if (!transfer(host, variable, false)) {
            return false;
        }

        for (size_t k = 0; k < variable->count; k++) {
            fmi_value value = {.uint64 = 0};
            memcpy(&value, host->buffer.items + k * size, size);
            fmu->values[variable->first + k] = decode(variable->type, value);
        }
    }
    return true;
}

// ---- The life of the instance ----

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

// Logging is on, since an FMU that keeps to the standard is otherwise silent even about errors. It
// handles its own events, and may not return early from a step.
static bool instantiate(fmu_host *host)
{
    const sst_fmu *fmu = host->fmu;
    const char *resources = sst_file_join(&host->arena, fmu->folder, "resources");
    void *function = require(host, "Instantiate", fmu->version == 2 ? "" : "CoSimulation");
    if (!function) {
        return false;
    }

    if (fmu->version == 2) {
        void *(*create)(const char *name, int type, const char *guid, const char *resources,
                        const fmi2_callbacks *callbacks, int visible, int logging) = function;
        host->callbacks = (fmi2_callbacks){log_fmi2, calloc, free, NULL, host};
        host->instance = create(fmu->identifier, FMI2_CO_SIMULATION, fmu->token,
                                file_uri(&host->arena, resources), &host->callbacks, false, true);
    } else {
        void *(*create)(const char *name, const char *token, const char *resources, bool visible,
                        bool logging, bool event_mode, bool early_return,
                        const uint32_t *intermediates, size_t intermediate_count, void *user,
                        fmi3_logger *log, void *intermediate_update) = function;
        host->instance =
            create(fmu->identifier, fmu->token, sst_arena_format(&host->arena, "%s/", resources),
                   false, true, false, false, NULL, 0, host, log_fmi3, NULL);
    }
    return check_status(host, host->instance ? FMI_OK : FMI_ERROR, "make an instance", "");
}

static bool enter_initialisation(fmu_host *host)
{
    static const char action[] = "begin its initialisation";
    double tolerance = host->fmu->tolerance;
    if (host->fmu->version == 2) {
        int (*set_up)(void *instance, int has_tolerance, double tolerance, double start,
                      int has_stop, double stop) = require(host, "SetupExperiment", "");
        return set_up &&
               check_status(host,
                            set_up(host->instance, tolerance > 0, tolerance, host->time, false, 0),
                            "set up its experiment", "") &&
               call(host, "EnterInitializationMode", action);
    }

    int (*enter)(void *instance, bool has_tolerance, double tolerance, double start, bool has_stop,
                 double stop) = require(host, "EnterInitializationMode", "");
    return enter &&
           check_status(host, enter(host->instance, tolerance > 0, tolerance, host->time, false, 0),
                        action, "");
}

// Parameters go in before initialisation begins. FMI 2.0 takes inputs only after that.
static bool load(fmu_host *host)
{
    if (!sst_library_load_foreign(&host->library, host->fmu->library)) {
        answer(host, SST_FMU_UNLOADABLE, "%s", host->library.problem);
        return false;
    }
    host->do_step = require(host, "DoStep", "");
    return host->do_step && instantiate(host) && set_marked(host, false) &&
           enter_initialisation(host);
}

// In FMI 2, an FMU ends its simulation by discarding a step and then saying so.
static bool step_fmi2(fmu_host *host, double length)
{
    int (*do_step)(void *instance, double time, double length, int no_rollback) = host->do_step;
    int status = do_step(host->instance, host->time, length, true);
    if (status == FMI_DISCARD) {
        int (*ask)(void *instance, int kind, int *value) = find(host, "GetBooleanStatus", "");
        int terminated = false;
        host->has_ended =
            ask && ask(host->instance, FMI2_TERMINATED, &terminated) <= FMI_WARNING && terminated;
    }
    return check_status(host, host->has_ended ? FMI_OK : status, "take a step", "");
}

static bool step_fmi3(fmu_host *host, double length)
{
    int (*do_step)(void *instance, double time, double length, bool no_rollback, bool *has_event,
                   bool *ends, bool *is_early, double *reached) = host->do_step;
    bool has_event = false;
    bool is_early = false;
    double reached = host->time + length;
    int status = do_step(host->instance, host->time, length, true, &has_event, &host->has_ended,
                         &is_early, &reached);
    if (!check_status(host, host->has_ended && status == FMI_DISCARD ? FMI_OK : status,
                      "take a step", "")) {
        return false;
    }

    if (is_early && !host->has_ended && reached < host->time + length * (1 - 1e-6)) {
        answer(host, SST_FMU_FAILED,
               "at %g s, the FMU returns early from a step to %g s, which it was told not to do",
               reached, host->time + length);
        return false;
    }
    return true;
}

static bool take_steps(fmu_host *host, const sst_fmu_request *request)
{
    bool fine = set_marked(host, true);
    for (uint64_t i = 1; fine && i <= request->steps && !host->has_ended; i++) {
        if (host->fmu->version == 2) {
            fine = step_fmi2(host, request->length);
        } else {
            fine = step_fmi3(host, request->length);
        }
        host->time = request->time + (double)i * request->length;
    }
    return fine;
}

// False after answering why it fails.
static bool carry_out(fmu_host *host, const sst_fmu_request *request)
{
    host->time = request->time;
    if (!host->library.handle && !load(host)) {
        return false;
    }

    switch (request->action) {
    case SST_FMU_SETTLE:
        return set_marked(host, true) && get_marked(host);
    case SST_FMU_START:
        return set_marked(host, true) && call(host, "ExitInitializationMode", "initialise") &&
               get_marked(host);
    case SST_FMU_STEP:
        return take_steps(host, request) && get_marked(host);
    case SST_FMU_GET:
        return get_marked(host);
    default:
        if (!find(host, "Terminate", "")) {
            return true;
        }
        return call(host, "Terminate", "terminate");
    }
}

static void free_instance(fmu_host *host)
{
    void (*release)(void *instance) = host->instance ? find(host, "FreeInstance", "") : NULL;
    if (release && !host->is_fatal) {
        release(host->instance);
        check_status(host, FMI_OK, "free its instance", "");
    }
    host->instance = NULL;
}

void sst_fmu_serve(void *fmu, int channel)
{
    // It is never freed, since the FMU may log until the process has ended.
    fmu_host *host = sst_allocate(1, sizeof *host);
    only_host = host;
    *host = (fmu_host){.fmu = fmu, .channel = channel};
    pthread_mutex_init(&host->log_lock, NULL);

    for (;;) {
        sst_fmu_request request;
        ssize_t size = recv(channel, &request, sizeof request, MSG_WAITALL);
        if (size < 0 && errno == EINTR) {
            continue;
        }
        if (size != sizeof request || !carry_out(host, &request)) {
            break;
        }

        // An FMU may write its files as it is freed, so the answer waits for that.
        if (request.action == SST_FMU_TERMINATE) {
            free_instance(host);
        }
        answer(host, host->has_ended ? SST_FMU_ENDED : SST_FMU_DONE, "%s", "");
    }
    free_instance(host);
}
