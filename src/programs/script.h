// What the parts of the Rhai adapter share, with each other and with behaviour trees.
#pragma once

#include "programs/command.h"
#include "programs/tree.h"
#include "rhai/rhai.h"

extern const sst_backend sst_rhai_backend;

// One for each scene: an engine, the prelude, and each source compiled once.
typedef struct {
    sst_runtime *runtime;
    sst_rhai *vm;
    sst_rhai_script *prelude;
    uint64_t revision; // Of the runtime's files, when these were compiled.
    sst_map scripts;   // By text and name.
    SST_VECTOR(sst_rhai_script *) compiled;
    SST_VECTOR(sst_name) prelude_files;
} sst_scripting;

typedef enum {
    SST_ON_START,
    SST_ON_TICK,
    SST_ON_EVENT,
    SST_ON_STOP,
    SST_TASK,
    SST_MISSION,
    SST_HOOKS
} sst_hook;

typedef struct {
    sst_name name;
    bool prefix;
} sst_subscription;

// The state of a Rhai program, and the first member of a tree's.
typedef struct {
    sst_scripting *shared;
    sst_rhai_script *script;
    sst_rhai_instance *instance;
    sst_rhai_value self, context;
    const sst_rhai_function *hooks[SST_HOOKS];
    bool has_context[SST_HOOKS];
    double *values; // By variable.
    uint64_t draws; // Of random numbers.
    bool listens;
    sst_signals heard;                          // Borrowed, during a tick.
    SST_VECTOR(sst_subscription) subscriptions; // With none, it hears every event.

    sst_tree task;
    sst_rhai_value task_source; // `this.task`, as that was built from.
    bool task_done;
} sst_script;

// ---- script_compile.c ----

// Readies the state that `program->state` points at. False after reporting a fault of the prelude.
bool sst_script_open(sst_program *program);

// Compiles over `base`, with all that it imports. Borrowed; NULL after a report.
sst_rhai_script *sst_script_compile(sst_program *program, const char *name, const char *text,
                                    size_t size, sst_rhai_script *base);

bool sst_script_report(sst_program *program); // The engine's last error. Returns false.
void sst_script_close(sst_program *program);
void sst_scripting_destroy(void *shared);

// The file that paths in a source of this name are relative to; may be NULL.
const char *sst_script_origin(const sst_program *program, const char *name);

// ---- script.c ----

void sst_script_set(sst_program *program, size_t variable, double value);
double sst_script_get(const sst_program *program, size_t variable);
bool sst_script_begin(sst_program *program); // Makes the instance, and runs the top level.

// ---- script_task.c ----

bool sst_script_tick_task(sst_program *program);

// ---- script_host.c, script_vectors.c ----

void sst_define_host(sst_scripting *shared);
void sst_define_vectors(sst_rhai *vm);

// Runs a command for a script or a tree. A failure is also a warning at `where`, once.
bool sst_script_command(sst_request *request, const char *name, sst_location where);

sst_rhai_value sst_rhai_vector(sst_vec3 vector);

// ---- script_json.c ----

json_t *sst_rhai_to_json(sst_rhai_value value);
sst_rhai_value sst_rhai_from_json(const json_t *json); // NULL gives ().
