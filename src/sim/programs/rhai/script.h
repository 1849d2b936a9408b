// What the parts of the Rhai adapter share, with each other and with behaviour trees.
#pragma once

#include "lang/rhai/rhai.h"
#include "lang/tree/tree.h"
#include "sim/programs/command.h"

extern const sst_backend sst_rhai_backend;

// One for each scene: an engine, the prelude, and each source compiled once.
typedef struct {
    sst_runtime *runtime;
    sst_rhai *vm;
    sst_rhai_script *prelude;
    uint64_t revision; // Of the runtime's files, when these were compiled.
    sst_map scripts;   // By text and base script.
    SST_VECTOR(sst_rhai_script *) compiled;
    SST_VECTOR(sst_name) prelude_files;

    uint64_t tick;          // The tick that `seconds_in_tick` is about.
    double seconds_in_tick; // How long the scripts have taken in it so far.
    double last_long_turn;  // When the last turn that was timed ended, by the wall clock.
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
    sst_rhai_value this_map, context; // The script's `this`, and the hooks' `ctx`.
    const sst_rhai_function *hooks[SST_HOOKS];
    bool has_context[SST_HOOKS];
    double *values; // By variable.
    uint64_t draws; // Of random numbers.
    sst_rhai_usage usage;
    sst_location site; // The hook or the tree's node that is being served.
    bool listens;
    sst_signals heard;                          // Borrowed, during a tick.
    SST_VECTOR(sst_subscription) subscriptions; // With none, it hears every event.

    sst_tree task;
    sst_rhai_value task_source; // The value of `this.task` that `task` was built from.
    bool task_done;
} sst_script;

// ---- compile.c ----

// Readies the state that `program->state` points at. False after reporting a fault of the prelude.
bool sst_script_open(sst_program *program);

// Compiles over `base`, with all that it imports. Borrowed; NULL after a report.
sst_rhai_script *sst_script_compile(sst_program *program, const char *name, const char *text,
                                    size_t size, sst_rhai_script *base);

// Reports the engine's last error, at `site` if it has no place in the user's own text. Returns
// false.
bool sst_script_report(sst_program *program, sst_location site);

void sst_script_close(sst_program *program);
void sst_scripting_destroy(void *state);

// The file that paths in a source of this name are relative to; may be NULL.
const char *sst_script_origin(const sst_program *program, const char *name);

// ---- script.c ----

void sst_script_set(sst_program *program, size_t variable, double value);
double sst_script_get(const sst_program *program, size_t variable);
bool sst_script_begin(sst_program *program); // Makes the instance, and runs the top level.

// ---- budget.c ----

// A program's start, each of its ticks, and its stop are one turn each.
void sst_script_begin_turn(sst_program *program);
void sst_script_end_turn(sst_program *program);

bool sst_script_is_one_off(const sst_program *program); // Code that RunRhai runs.

// Counts the handling of a value as operations. False after raising an error.
bool sst_script_spend_on_json(sst_rhai *vm, const json_t *value);
size_t sst_command_cost(const char *name); // In operations, without its parameters and its reply.

// The `spend` of a tree whose `user` is a program.
bool sst_tree_spend_as_script(sst_tree *tree, const sst_tree_node *node, size_t operations);

// ---- keys.c ----

typedef struct {
    const char *name;
    unsigned types; // A bit for each type that its value may have, besides ().
    const char *meaning;
} sst_map_key;

extern const sst_map_key sst_step_keys[]; // Of a task's leaf. A list of keys ends with a NULL name.

// False after appending to `problem` what is wrong with the map, which is called `what`.
bool sst_check_keys(sst_rhai_value map, const sst_map_key *keys, const char *what,
                    sst_text *problem);

// Checks the maps that are written out in a script's calls. False after reporting an error.
bool sst_check_passed_keys(sst_program *program, const sst_rhai_script *script);

// Where the name is absent, the keys have been offered to `nearest`, which may be NULL.
bool sst_keys_have(const sst_rhai_keys *keys, const char *name, sst_suggestion *nearest);

void sst_define_key_checks(sst_rhai *vm);

// ---- task.c ----

bool sst_script_tick_task(sst_program *program);
void sst_script_rebuild_task(sst_program *program); // From `task_source`, which may be ().

// ---- snapshot.c ----

// The `sst_script` of every program that has one.
void sst_scripts_snapshot(sst_runtime *runtime, sst_snapshot *snapshot);

// ---- host.c, vectors.c ----

void sst_define_host(sst_scripting *shared);
void sst_define_vectors(sst_rhai *vm);

// Runs a command for a script or a tree. If the command fails, the request says so, and that is
// also a warning, once. False after raising an error, where the script has passed a limit.
bool sst_script_command(sst_request *request, const char *name);

sst_rhai_value sst_rhai_vector(sst_vec3 vector);

// ---- json.c ----

// NULL after raising an error: the value is too large or too deep, or the script has passed a
// limit.
json_t *sst_rhai_to_json(sst_rhai *vm, sst_rhai_value value);
sst_rhai_value sst_rhai_from_json(const json_t *json); // NULL gives ().
