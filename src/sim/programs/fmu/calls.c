// The child process of one FMU: the calls of FMI 2.0 (section 4.2) and 3.0 (sections 2 and 4.2).
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/shared_library.h"
#include "sim/programs/fmu/fmu.h"

enum { FMI_OK, FMI_WARNING, FMI_DISCARD, FMI_ERROR, FMI_FATAL };
enum { FMI2_CO_SIMULATION = 1, FMI2_TERMINATED = 3 };
enum { LONGEST_MESSAGE = 1024, MOST_NOTES = 1000, MOST_COMPLAINTS = 8 };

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
    sst_text complaints; // The errors that it has logged in the present call.
    int complaint_count, notes;
    bool has_warned; // In the present call.
} host;

// The process has one FMU, and some FMUs do not give the logger its pointer back.
static host *only_host;

// ---- Answers and the log ----

static void answer(const host *self, char kind, const char *format, ...) SST_PRINTF(3, 4);

static void answer(const host *self, char kind, const char *format, ...)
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
    while (send(self->channel, line.items, line.count, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
    free(line.items);
}

static void keep_message(host *self, int status, const char *message)
{
    if (status == FMI_OK) {
        if (++self->notes <= MOST_NOTES) {
            answer(self, SST_FMU_NOTE, "%s", message);
        } else {
            answer(self, SST_FMU_NOTE,
                   "(from here on, only the FMU's warnings and errors are shown)");
        }
    } else if (status == FMI_WARNING || self->complaint_count == MOST_COMPLAINTS) {
        self->has_warned = true;
        answer(self, SST_FMU_WARNING, "%s", message);
    } else {
        sst_text_format(&self->complaints, "%s%s", self->complaint_count++ ? "; " : "", message);
    }
}

static void log_fmi2(void *user, const char *instance, int status, const char *category,
                     const char *format, ...)
{
    (void)user, (void)instance;
    host *self = only_host;
    pthread_mutex_lock(&self->log_lock);

    // Categories such as logFmi2Call only repeat each call that is made here.
    bool is_trace = category && strstr(category, "Call");
    if (format && (status != FMI_OK || (!is_trace && self->notes <= MOST_NOTES))) {
        char message[LONGEST_MESSAGE];
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        keep_message(self, status, message);
    }
    pthread_mutex_unlock(&self->log_lock);
}

static void log_fmi3(void *user, int status, const char *category, const char *message)
{
    log_fmi2(user, NULL, status, category, "%s", message ? message : "");
}

// Judges the status of one call, and passes on what was logged in it. `object` may be empty.
static bool succeeds(host *self, int status, const char *action, const char *object)
{
    static const char *const names[] = {"OK", "Warning", "Discard", "Error", "Fatal"};
    const char *name = status >= FMI_OK && status <= FMI_FATAL ? names[status] : "unknown";
    bool fine = status == FMI_OK || status == FMI_WARNING;
    self->is_fatal |= status == FMI_FATAL;

    pthread_mutex_lock(&self->log_lock);
    const char *logged = sst_text_string(&self->complaints);
    if (!fine) {
        answer(self, SST_FMU_FAILED, "at %g s, the FMU fails to %s%s (status %s)%s%s", self->time,
               action, object, name, *logged ? ": " : "", logged);
    } else if (*logged) {
        answer(self, SST_FMU_WARNING, "%s", logged);
    } else if (status == FMI_WARNING && !self->has_warned) {
        answer(self, SST_FMU_WARNING, "it gives a warning with no text when asked to %s%s", action,
               object);
    }

    self->complaints.count = 0;
    self->complaint_count = 0;
    self->has_warned = false;
    pthread_mutex_unlock(&self->log_lock);
    return fine;
}

// ---- The library's functions ----

static void *find(const host *self, const char *verb, const char *noun)
{
    char name[64];
    (void)snprintf(name, sizeof name, "fmi%d%s%s", self->fmu->version, verb, noun);
    return sst_library_find(&self->library, name);
}

// NULL after answering that the library lacks it.
static void *require(const host *self, const char *verb, const char *noun)
{
    void *function = find(self, verb, noun);
    if (!function) {
        answer(self, SST_FMU_UNLOADABLE, "its library has no function fmi%d%s%s",
               self->fmu->version, verb, noun);
    }
    return function;
}

static bool call(host *self, const char *name, const char *action)
{
    int (*function)(void *instance) = require(self, name, "");
    return function && succeeds(self, function(self->instance), action, "");
}

// ---- Values ----

static const char *type_name(const host *self, sst_fmi_type type)
{
    if (self->fmu->version == 3 || type == SST_FMI_BOOLEAN) {
        return sst_fmi_types[type].name;
    }
    return type == SST_FMI_INT32 ? "Integer" : "Real";
}

static size_t type_size(const host *self, sst_fmi_type type)
{
    return self->fmu->version == 2 && type == SST_FMI_BOOLEAN ? sizeof(int)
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
static bool transfer(host *self, const sst_fmu_variable *variable, bool to_set)
{
    void **accessor = to_set ? &self->setters[variable->type] : &self->getters[variable->type];
    if (!*accessor) {
        *accessor = require(self, to_set ? "Set" : "Get", type_name(self, variable->type));
    }
    if (!*accessor) {
        return false;
    }

    int status;
    if (self->fmu->version == 2) {
        status =
            ((fmi2_access *)*accessor)(self->instance, &variable->reference, 1, self->buffer.items);
    } else {
        status = ((fmi3_access *)*accessor)(self->instance, &variable->reference, 1,
                                            self->buffer.items, variable->count);
    }
    return succeeds(self, status, to_set ? "take the new value of " : "give the value of ",
                    variable->name);
}

static bool set_marked(host *self, bool with_inputs)
{
    const sst_fmu *fmu = self->fmu;
    for (size_t i = 0; i < fmu->variables.count; i++) {
        const sst_fmu_variable *variable = &fmu->variables.items[i];
        if (!fmu->marks[i].to_set || (variable->causality == SST_FMI_INPUT && !with_inputs)) {
            continue;
        }

        fmu->marks[i].to_set = false;

        self->buffer.count = 0;
        for (size_t k = 0; k < variable->count; k++) {
            fmi_value value = encode(variable->type, fmu->values[variable->first + k]);
            sst_text_append(&self->buffer, &value, type_size(self, variable->type));
        }
        if (!transfer(self, variable, true)) {
            return false;
        }
    }
    return true;
}

static bool get_marked(host *self)
{
    const sst_fmu *fmu = self->fmu;
    for (size_t i = 0; i < fmu->variables.count; i++) {
        const sst_fmu_variable *variable = &fmu->variables.items[i];
        if (!fmu->marks[i].to_get) {
            continue;
        }

        size_t size = type_size(self, variable->type);
        self->buffer.count = 0;
        sst_text_repeat(&self->buffer, 0, variable->count * size);
        if (!transfer(self, variable, false)) {
            return false;
        }

        for (size_t k = 0; k < variable->count; k++) {
            fmi_value value = {.uint64 = 0};
            memcpy(&value, self->buffer.items + k * size, size);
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
static bool instantiate(host *self)
{
    const sst_fmu *fmu = self->fmu;
    const char *resources = sst_file_join(&self->arena, fmu->folder, "resources");
    void *function = require(self, "Instantiate", fmu->version == 2 ? "" : "CoSimulation");
    if (!function) {
        return false;
    }

    if (fmu->version == 2) {
        void *(*create)(const char *name, int type, const char *guid, const char *resources,
                        const fmi2_callbacks *callbacks, int visible, int logging) = function;
        self->callbacks = (fmi2_callbacks){log_fmi2, calloc, free, NULL, self};
        self->instance = create(fmu->identifier, FMI2_CO_SIMULATION, fmu->token,
                                file_uri(&self->arena, resources), &self->callbacks, false, true);
    } else {
        void *(*create)(const char *name, const char *token, const char *resources, bool visible,
                        bool logging, bool event_mode, bool early_return,
                        const uint32_t *intermediates, size_t intermediate_count, void *user,
                        fmi3_logger *log, void *intermediate_update) = function;
        self->instance =
            create(fmu->identifier, fmu->token, sst_arena_format(&self->arena, "%s/", resources),
                   false, true, false, false, NULL, 0, self, log_fmi3, NULL);
    }
    return succeeds(self, self->instance ? FMI_OK : FMI_ERROR, "make an instance", "");
}

static bool enter_initialisation(host *self)
{
    static const char action[] = "begin its initialisation";
    double tolerance = self->fmu->tolerance;
    if (self->fmu->version == 2) {
        int (*set_up)(void *instance, int has_tolerance, double tolerance, double start,
                      int has_stop, double stop) = require(self, "SetupExperiment", "");
        return set_up &&
               succeeds(self,
                        set_up(self->instance, tolerance > 0, tolerance, self->time, false, 0),
                        "set up its experiment", "") &&
               call(self, "EnterInitializationMode", action);
    }

    int (*enter)(void *instance, bool has_tolerance, double tolerance, double start, bool has_stop,
                 double stop) = require(self, "EnterInitializationMode", "");
    return enter &&
           succeeds(self, enter(self->instance, tolerance > 0, tolerance, self->time, false, 0),
                    action, "");
}

// Parameters go in before initialisation begins. FMI 2.0 takes inputs only after that.
static bool load(host *self)
{
    if (!sst_library_load_foreign(&self->library, self->fmu->library)) {
        answer(self, SST_FMU_UNLOADABLE, "%s", self->library.problem);
        return false;
    }
    self->do_step = require(self, "DoStep", "");
    return self->do_step && instantiate(self) && set_marked(self, false) &&
           enter_initialisation(self);
}

// In FMI 2, an FMU ends its simulation by discarding a step and then saying so.
static bool step_fmi2(host *self, double length)
{
    int (*do_step)(void *instance, double time, double length, int no_way_back) = self->do_step;
    int status = do_step(self->instance, self->time, length, true);
    if (status == FMI_DISCARD) {
        int (*ask)(void *instance, int kind, int *value) = find(self, "GetBooleanStatus", "");
        int terminated = false;
        self->has_ended =
            ask && ask(self->instance, FMI2_TERMINATED, &terminated) <= FMI_WARNING && terminated;
    }
    return succeeds(self, self->has_ended ? FMI_OK : status, "take a step", "");
}

static bool step_fmi3(host *self, double length)
{
    int (*do_step)(void *instance, double time, double length, bool no_way_back, bool *has_event,
                   bool *ends, bool *is_early, double *reached) = self->do_step;
    bool has_event = false;
    bool is_early = false;
    double reached = self->time + length;
    int status = do_step(self->instance, self->time, length, true, &has_event, &self->has_ended,
                         &is_early, &reached);
    if (!succeeds(self, self->has_ended && status == FMI_DISCARD ? FMI_OK : status, "take a step",
                  "")) {
        return false;
    }

    if (is_early && !self->has_ended && reached < self->time + length * (1 - 1e-6)) {
        answer(self, SST_FMU_FAILED,
               "at %g s, the FMU returns early from a step to %g s, which it was told not to do",
               reached, self->time + length);
        return false;
    }
    return true;
}

static bool take_steps(host *self, const sst_fmu_order *order)
{
    bool fine = set_marked(self, true);
    for (uint64_t i = 1; fine && i <= order->steps && !self->has_ended; i++) {
        fine = (self->fmu->version == 2 ? step_fmi2 : step_fmi3)(self, order->length);
        self->time = order->time + (double)i * order->length;
    }
    return fine;
}

// False after answering why it fails.
static bool carry_out(host *self, const sst_fmu_order *order)
{
    self->time = order->time;
    if (!self->library.handle && !load(self)) {
        return false;
    }

    switch (order->action) {
    case SST_FMU_SETTLE:
        return set_marked(self, true) && get_marked(self);
    case SST_FMU_START:
        return set_marked(self, true) && call(self, "ExitInitializationMode", "initialise") &&
               get_marked(self);
    case SST_FMU_STEP:
        return take_steps(self, order) && get_marked(self);
    case SST_FMU_GET:
        return get_marked(self);
    default:
        return !find(self, "Terminate", "") || call(self, "Terminate", "terminate");
    }
}

static void free_instance(host *self)
{
    void (*release)(void *instance) = self->instance ? find(self, "FreeInstance", "") : NULL;
    if (release && !self->is_fatal) {
        release(self->instance);
        succeeds(self, FMI_OK, "free its instance", "");
    }
    self->instance = NULL;
}

void sst_fmu_obey(void *fmu, int channel)
{
    // It is never freed, since the FMU may log until the process has ended.
    host *self = only_host = sst_allocate(1, sizeof *self);
    *self = (host){.fmu = fmu, .channel = channel};
    pthread_mutex_init(&self->log_lock, NULL);

    for (;;) {
        sst_fmu_order order;
        ssize_t size = recv(channel, &order, sizeof order, MSG_WAITALL);
        if (size < 0 && errno == EINTR) {
            continue;
        }
        if (size != sizeof order || !carry_out(self, &order)) {
            break;
        }

        // An FMU may write its files as it is freed, so the answer waits for that.
        if (order.action == SST_FMU_TERMINATE) {
            free_instance(self);
        }
        answer(self, self->has_ended ? SST_FMU_ENDED : SST_FMU_DONE, "%s", "");
    }
    free_instance(self);
}
