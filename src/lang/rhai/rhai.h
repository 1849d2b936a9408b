// Embedding Rhai (https://rhai.rs/book): values, an engine, compiled scripts and their instances.
//
//     sst_rhai *vm = sst_rhai_create(NULL);
//     sst_rhai_define(vm, "dt", 0, 0, host_dt, world);
//     sst_rhai_script *script = sst_rhai_compile(vm, "drive.rhai", text, size, NULL);
//     sst_rhai_instance *instance = sst_rhai_instantiate(script, program); // One per user.
//     sst_rhai_run(instance, NULL);                                        // The top level.
//     const sst_rhai_function *tick = sst_rhai_find(script, "on_tick", 1);
//     if (!sst_rhai_call(instance, tick, &state, &me, NULL)) { sst_rhai_report(vm, ...); }
//
// An engine and everything that it makes belong to one thread at a time. A call that returns false
// or NULL leaves the reason in sst_rhai_last_error(). Native functions may call back into the
// engine.
#pragma once

#include "base/findings.h"
#include "base/snapshot.h"

typedef struct sst_rhai sst_rhai;
typedef struct sst_rhai_script sst_rhai_script;
typedef struct sst_rhai_instance sst_rhai_instance;
typedef struct sst_rhai_function sst_rhai_function;

// ---- Values ----
//
// Values are counted references that are copied when written, so a copy is cheap and never sees a
// later change. A function that returns a value hands over a reference, to be released, unless it
// says "borrowed"; a value that is passed in is borrowed, unless the function "takes" it.

typedef enum {
    SST_RHAI_UNIT,
    SST_RHAI_BOOL,
    SST_RHAI_INT,
    SST_RHAI_FLOAT,
    SST_RHAI_CHAR,
    SST_RHAI_TIMESTAMP,
    SST_RHAI_STRING, // This type and all that follow are on the heap.
    SST_RHAI_ARRAY,
    SST_RHAI_MAP,
    SST_RHAI_BLOB,
    SST_RHAI_RANGE,
    SST_RHAI_POINTER, // A function pointer or a closure.
    SST_RHAI_CELL,    // A captured variable. A host never sees a cell or a module.
    SST_RHAI_MODULE
} sst_rhai_type;

// A zeroed value is ().
typedef struct {
    union {
        int64_t integer; // Also a bool, as 0 or 1, and a char, as its code.
        double real;
        struct sst_rhai_object *object;
        struct sst_rhai_string *string;
        struct sst_rhai_array *array;
        struct sst_rhai_map *map;
        struct sst_rhai_range *range;
        struct sst_rhai_pointer *pointer;
        struct sst_rhai_cell *cell;
        sst_rhai_instance *module;
    };
    uint32_t type; // An sst_rhai_type.
    int32_t tag;   // For the script's use, through tag() and set_tag().
} sst_rhai_value;

// Every value on the heap starts with this header.
struct sst_rhai_object {
    size_t references;
};

// Only sst_rhai_release() calls this, for the last reference.
void sst_rhai_free_object(sst_rhai_value value);

static inline sst_rhai_value sst_rhai_retain(sst_rhai_value value)
{
    if (value.type >= SST_RHAI_STRING) {
        value.object->references++;
    }
    return value;
}

static inline void sst_rhai_release(sst_rhai_value value)
{
    if (value.type >= SST_RHAI_STRING && --value.object->references == 0) {
        sst_rhai_free_object(value);
    }
}

static inline sst_rhai_value sst_rhai_unit(void)
{
    return (sst_rhai_value){.type = SST_RHAI_UNIT};
}

static inline sst_rhai_value sst_rhai_bool(bool truth)
{
    return (sst_rhai_value){.integer = truth, .type = SST_RHAI_BOOL};
}

static inline sst_rhai_value sst_rhai_int(int64_t integer)
{
    return (sst_rhai_value){.integer = integer, .type = SST_RHAI_INT};
}

static inline sst_rhai_value sst_rhai_float(double real)
{
    return (sst_rhai_value){.real = real, .type = SST_RHAI_FLOAT};
}

// Reads an integer or a float. False for any other value.
static inline bool sst_rhai_as_number(sst_rhai_value value, double *number)
{
    if (value.type != SST_RHAI_INT && value.type != SST_RHAI_FLOAT) {
        return false;
    }
    *number = value.type == SST_RHAI_INT ? (double)value.integer : value.real;
    return true;
}

// Bytes that are not UTF-8 become U+FFFD.
sst_rhai_value sst_rhai_string(const char *text);
sst_rhai_value sst_rhai_string_sized(const char *text, size_t size);

// The text of a string, borrowed and with a NUL after it; NULL for any other value. `size` may be
// NULL.
const char *sst_rhai_as_text(sst_rhai_value value, size_t *size);

sst_rhai_value sst_rhai_array(void);
void sst_rhai_push(sst_rhai_value *array, sst_rhai_value item); // Takes `item`.

// The number of items in an array or a map; 0 for any other value.
size_t sst_rhai_count(sst_rhai_value value);

// Borrowed: item `index` of an array, or the value or key `index` of a map in the order of its
// keys.
sst_rhai_value sst_rhai_item(sst_rhai_value value, size_t index);
sst_rhai_value sst_rhai_key(sst_rhai_value map, size_t index);

sst_rhai_value sst_rhai_map(void);
void sst_rhai_set(sst_rhai_value *map, const char *key, sst_rhai_value item); // Takes `item`.

// Borrowed; () where the key is absent or the value is not a map.
sst_rhai_value sst_rhai_get(sst_rhai_value map, const char *key);

const char *sst_rhai_type_name(sst_rhai_value value); // As type_of() gives it.

// Appends the value as to_string(), to_debug() or to_json() would.
typedef enum { SST_RHAI_DISPLAY, SST_RHAI_DEBUG, SST_RHAI_JSON } sst_rhai_style;
void sst_rhai_format(sst_text *out, sst_rhai_value value, sst_rhai_style style);

// Printing and comparing stop at this depth of nesting. A host that walks a value should stop there
// too.
enum { SST_RHAI_MAX_NESTING = 256 };

// ---- The engine ----

// A limit of 0 means no limit. Operations and memory are counted for each turn; see
// sst_rhai_begin_turn().
typedef struct {
    uint64_t operations;
    size_t call_depth;
    size_t string_size; // In bytes.
    size_t array_size;  // In items; also a BLOB's bytes.
    size_t map_size;
    size_t modules;
    size_t memory; // In bytes, of all the values that a script holds.
} sst_rhai_limits;

typedef struct {
    sst_rhai_limits limits;

    // Receives print() and debug(), without a line end. NULL writes to standard output.
    void (*print)(void *user, const char *text, bool debug, sst_location where);

    // Serves `import "path"` in the script named `importer`. It appends the module's source to
    // `text`, and to `name` its unique name, which is also its file in findings. On failure it
    // appends the reason to `text` and returns false. If this is NULL, modules are files beside the
    // importer, with .rhai as the default extension.
    bool (*resolve)(void *user, const char *importer, const char *path, sst_text *name,
                    sst_text *text);
    void *user;
} sst_rhai_options;

sst_rhai_options sst_rhai_defaults(void);
sst_rhai *sst_rhai_create(const sst_rhai_options *options); // NULL means the defaults.

// Free the engine's instances and scripts first, and release the host's function pointers.
void sst_rhai_destroy(sst_rhai *vm);

// Modules are compiled and run once for each engine. After this, the next import reads them again.
void sst_rhai_forget_modules(sst_rhai *vm);

// An error stays valid until the engine is next used.
typedef struct {
    const sst_rule *rule; // rhai/syntax, rhai/runtime or rhai/limit.
    const char *message;
    const char *trace;  // A line "in f (file:line)" for each call that was under way; may be empty.
    sst_location where; // Has no source if no script was running.
} sst_rhai_error;

const sst_rhai_error *sst_rhai_last_error(const sst_rhai *vm);

// Reports the last error against the prim `path`, which may be NULL.
void sst_rhai_report(const sst_rhai *vm, sst_findings *findings, const char *path);

// ---- Turns ----
//
// The runs and calls between the beginning and the end of a turn share one budget of operations,
// memory and time. A turn that begins inside another is part of the outer turn. A call outside any
// turn is a turn of its own, with no time limit.

typedef struct {
    int64_t bytes;  // The memory that a script holds. The host keeps this between turns.
    double seconds; // The processor time and sleep of the last turn; 0 if that turn was short.
} sst_rhai_usage;

void sst_rhai_begin_turn(sst_rhai *vm, sst_rhai_usage usage, double most_seconds);

// Whether the outermost turn has ended; only then is *usage set.
bool sst_rhai_end_turn(sst_rhai *vm, sst_rhai_usage *usage);

// Counts the host's own work as operations. Raises an error and returns false at a limit.
bool sst_rhai_spend(sst_rhai *vm, size_t operations);

// Counts memory that the host keeps for the script; a negative number gives it back.
void sst_rhai_hold(sst_rhai *vm, int64_t bytes);

// ---- Native functions ----

typedef struct {
    sst_rhai *vm;
    void *user;                // As given to sst_rhai_define().
    const char *name;          // The function's name.
    sst_rhai_value *arguments; // Borrowed. `x.f(y)` is `f(x, y)`.
    size_t count;
    sst_rhai_value result; // Starts as (); the engine takes it.
} sst_rhai_native_call;

// Returns false after sst_rhai_fail(), or after a call into the engine has failed.
typedef bool (*sst_rhai_native)(sst_rhai_native_call *call);

// Defines a host function. A call looks first for a script's function of that name and arity, then
// for the prelude's, and then for this one. A standard function comes before it only for the
// argument types that the standard function accepts, so a host's get(id, name) leaves
// array.get(index) alone. `name` may be qualified, as in "assembly::attach". Define native
// functions before running anything.
void sst_rhai_define(sst_rhai *vm, const char *name, size_t least_arguments, size_t most_arguments,
                     sst_rhai_native native, void *user);

// Tells sst_rhai_lint() about a name that the host will give through sst_rhai_provide().
void sst_rhai_declare(sst_rhai *vm, const char *name);

// Raises an error, which the script may catch, at the call. Returns false.
bool sst_rhai_fail(sst_rhai *vm, const char *format, ...) SST_PRINTF(2, 3);

// The `user` of the instance that the host is now running or calling; NULL outside any.
void *sst_rhai_running_user(const sst_rhai *vm);

// The location of the call that a native function is serving. Calls inside a library are skipped.
sst_location sst_rhai_here(const sst_rhai *vm);

// ---- Scripts ----

// Copies the name and the text. `prelude`, which may be NULL and may have a prelude of its own,
// lends its functions, top-level constants and imports as if the two texts were merged: either may
// call the other, and the later definition wins. So chain a prelude of several files in their
// order, once, and share the last. A prelude's top level runs once, when it is first needed.
sst_rhai_script *sst_rhai_compile(sst_rhai *vm, const char *name, const char *text, size_t size,
                                  sst_rhai_script *prelude);

// Makes the script a library. An error inside a library is located at the call that led into it,
// and has no location if the host made that call.
void sst_rhai_mark_library(sst_rhai_script *script);

// Accepts NULL. The script lives on while an instance, a function pointer or a script uses it.
void sst_rhai_script_free(sst_rhai_script *script);

// The script's own function, or else its prelude's; NULL where there is none.
const sst_rhai_function *sst_rhai_find(const sst_rhai_script *script, const char *name,
                                       size_t arity);

// Offers `nearest` the name of each function of the script and its prelude, except the wanted name.
void sst_rhai_suggest_functions(const sst_rhai_script *script, sst_suggestion *nearest);

// Where a function is defined. There is no location for NULL, or for a function of a library.
sst_location sst_rhai_function_place(const sst_rhai_function *function);

typedef struct {
    const char *name;
    size_t arity;
    sst_location where;
} sst_rhai_signature;

// The script's own named functions, in the order of the text; false past the last.
bool sst_rhai_function_at(const sst_rhai_script *script, size_t index,
                          sst_rhai_signature *signature);

// Without running anything, reports as rhai/unknown-name warnings each variable and function that
// the script names and that neither it, its prelude nor the engine defines.
void sst_rhai_lint(const sst_rhai_script *script, sst_findings *findings, const char *path);

// ---- The keys of maps, as far as a script's text shows them ----

typedef struct {
    SST_VECTOR(const char *) names; // The caller frees `items`.
    bool complete;                  // There can be no other keys.
} sst_rhai_keys;

// The keys that a function reads from its last parameter, and those of the maps that it returns.
// The calls that it makes are followed, as `script` resolves them.
sst_rhai_keys sst_rhai_keys_read(const sst_rhai_script *script, const sst_rhai_function *function);
sst_rhai_keys sst_rhai_keys_returned(const sst_rhai_script *script,
                                     const sst_rhai_function *function);

// Whether the script or its prelude names that key anywhere.
bool sst_rhai_mentions(const sst_rhai_script *script, const char *key);

// A key of a map that is written out as the last argument of a call.
typedef struct {
    const char *function;
    size_t arity;
    const char *subject; // The first argument, if that is a literal string; or else NULL.
    const char *key;
    sst_location where;
} sst_rhai_passed_key;

const sst_rhai_passed_key *sst_rhai_passed_keys(const sst_rhai_script *script, size_t *count);

// ---- Instances ----

// An instance holds only the script's top-level constants and imports, which its functions can see.
// Making an instance is a single small allocation, and runs nothing.
sst_rhai_instance *sst_rhai_instantiate(sst_rhai_script *script, void *user);
void sst_rhai_instance_free(sst_rhai_instance *instance); // Accepts NULL.

// Gives a value to a name that the script reads and does not declare, such as `params`. Takes
// `value`.
void sst_rhai_provide(sst_rhai_instance *instance, const char *name, sst_rhai_value value);

// In the next three functions `result` and `self` may be NULL. *result is () after a failure.
// `self` is bound to `this` and is changed in place, so leave it alone until the call returns.

// Runs the top level; its last expression is the result.
bool sst_rhai_run(sst_rhai_instance *instance, sst_rhai_value *result);

// `arguments` holds as many as the function's arity.
bool sst_rhai_call(sst_rhai_instance *instance, const sst_rhai_function *function,
                   sst_rhai_value *self, const sst_rhai_value *arguments, sst_rhai_value *result);

// Calls a function pointer or a closure.
bool sst_rhai_call_pointer(sst_rhai_instance *instance, sst_rhai_value pointer,
                           sst_rhai_value *self, const sst_rhai_value *arguments, size_t count,
                           sst_rhai_value *result);

// Whether the value is a function pointer that can be called with that many arguments.
bool sst_rhai_accepts(sst_rhai_instance *instance, sst_rhai_value pointer, size_t count);

// ---- Snapshots (base/snapshot.h) ----
//
// Between two calls, these save the values that the host holds, or replace them by saved ones. The
// host must go through all that it holds, since loading empties every older cell and instance.

typedef struct sst_rhai_snapshot sst_rhai_snapshot;

sst_rhai_snapshot *sst_rhai_snapshot_begin(sst_rhai *vm, sst_snapshot *bytes);
void sst_rhai_snapshot_value(sst_rhai_snapshot *self, sst_rhai_value *value);
void sst_rhai_snapshot_instance(sst_rhai_snapshot *self, sst_rhai_instance **instance, void *user);
void sst_rhai_snapshot_end(sst_rhai_snapshot *self);
