// The internals of an engine: symbols, scripts, frames, errors, and the slow paths that the
// interpreter loop calls.
#pragma once

#include <locale.h>

#include "lang/rhai/compile/code.h"
#include "lang/rhai/rules.h"

enum { RHAI_MOST_TYPED_ARGUMENTS = 4 };

// One overload of a standard function or of a host's function. The engine's arena owns it.
typedef struct rhai_native {
    struct rhai_native *next;
    sst_rhai_native run;
    void *user;
    size_t least, most;                        // The number of arguments.
    uint16_t types[RHAI_MOST_TYPED_ARGUMENTS]; // For each argument, a bit for each type it accepts.
    bool standard;                             // Only a standard function has types.
    bool changes_first;                        // It changes its first argument.
    bool is_property;                          // `x.name` calls it too.
    bool constant_time;                        // It is quick, and calls no other function.
} rhai_native;

// A range with a step counts as a type of its own, which the functions of ranges do not accept.
static inline unsigned rhai_type_bit(rhai_value value)
{
    enum { STEPPED_RANGE = SST_RHAI_MODULE + 1 };
    bool stepped = value.type == SST_RHAI_RANGE && value.range->kind == RHAI_STEPPED;
    return 1U << (stepped ? STEPPED_RANGE : value.type);
}

// An interned name: an engine has one symbol for each name, and owns it.
struct rhai_symbol {
    rhai_string *text;
    rhai_native *natives;  // The standard functions come first.
    bool has_typed_method; // Some script defines `fn type.name()`.
    bool is_provided;      // The host has called sst_rhai_declare().
};

static inline bool rhai_has_native_of_arity(const rhai_symbol *name, size_t count)
{
    for (const rhai_native *native = name->natives; native; native = native->next) {
        if (count >= native->least && count <= native->most) {
            return true;
        }
    }
    return false;
}

// The first overload that accepts the arguments, or NULL.
static inline const rhai_native *rhai_find_native(const rhai_symbol *name,
                                                  const rhai_value *arguments, size_t count)
{
    for (const rhai_native *native = name->natives; native; native = native->next) {
        bool fits = count >= native->least && count <= native->most;
        for (size_t i = 0; fits && native->standard && i < count && i < RHAI_MOST_TYPED_ARGUMENTS;
             i++) {
            fits = native->types[i] & rhai_type_bit(arguments[i]);
        }
        if (fits) {
            return native;
        }
    }
    return NULL;
}

// A compiled script. The host, instances, closures and later scripts hold references to it.
struct sst_rhai_script {
    size_t references;
    sst_rhai *vm;
    uint64_t serial; // Unique in the engine, so that a site can tell whose cache it holds.
    sst_arena arena;
    sst_source source;
    sst_rhai_script *prelude;
    sst_rhai_instance *shared; // Its constants, once it has run as a prelude; the engine owns it.
    const sst_rhai_function *top_level;
    SST_VECTOR(sst_rhai_function *) functions; // The top level and the closures too.
    SST_VECTOR(sst_rhai_function *) named;
    sst_map definitions; // Name, and this type with arity -> function.
    sst_map globals;     // Name -> slot + 1. An import's name ends with "::".
    size_t global_count;
    SST_VECTOR(sst_rhai_passed_key) passed_keys;
    bool is_library;

    // For snapshots, which find a script in another engine or compile it again.
    rhai_link link;
    uint64_t identity;    // A hash of all that it was compiled from.
    uint32_t function_at; // Of a fragment.
    const char *captures; // Of a fragment: "&name " for each cell, and "=name " for each constant.
};

// A global that has not been given its value yet is () with this payload.
enum { RHAI_UNSET = -1 };

// An instance is counted as a value is, since modules and function pointers refer to it.
struct sst_rhai_instance {
    struct sst_rhai_object header;
    rhai_link link;
    sst_rhai_script *script;
    void *user;
    rhai_value provided, exports; // Maps, or ().
    rhai_value globals[];
};

// A call that is under way.
typedef struct {
    const sst_rhai_function *function; // NULL in the frame below all others.
    const rhai_instruction *next;      // Where the call resumes.
    rhai_value *registers;
    rhai_value *first_owned; // The first register to empty: the receiver's, if there is one.
    rhai_value *result;
    rhai_value *self; // NULL where `this` is not bound.
    sst_rhai_instance *instance;
    rhai_value held;   // The pointer or module that was called, which keeps the function alive.
    rhai_cell *locked; // The cell that `self` points into.
    bool self_is_constant;
} rhai_frame;

// A module that has been imported. Each prelude gets an instance of its own.
typedef struct {
    rhai_symbol *name;
    const sst_rhai_script *prelude;
    sst_rhai_instance *instance;
    bool loading;
} rhai_module;

// The budget of the outermost turn.
typedef struct {
    size_t depth;           // How many turns are open.
    int64_t reserve;        // Operations left after the present slice.
    int64_t held;           // Bytes from earlier turns, and those that the host keeps.
    int64_t bytes_at_start; // sst_rhai_bytes_in_use, when the turn began.
    double seconds, most_seconds;
    uint64_t clock_reads;
    double last_clock; // The last reading of the coarse clock.
    double processor;  // The last reading of processor time; 0 until it is read.
} rhai_turn;

struct sst_rhai {
    rhai_frame *frame, *frames, *last_frame;
    rhai_value *stack, *stack_end; // The stack never moves, because `this` may point into it.
    rhai_value *top;               // The first free register, while a native function runs.
    int64_t budget;                // Operations left in this slice of the turn.
    rhai_turn turn;
    size_t entries; // How many calls from C are under way.
    sst_rhai_instance *running;
    sst_rhai_options options;

    sst_arena arena;
    rhai_value symbols; // Text -> index in `symbol_list`.
    SST_VECTOR(rhai_symbol *) symbol_list;
    rhai_symbol *call, *contains, *len, *push, *tag; // Names that the machine treats specially.
    uint64_t last_serial;
    SST_VECTOR(rhai_module) modules;
    SST_VECTOR(sst_rhai_instance *) preludes;
    rhai_link cells, instances, scripts;
    sst_text scratch;
    locale_t locale; // For changing case; made when first needed.

    sst_rhai_error error;
    const char *error_kind; // Rhai's name for the error; NULL for a thrown value.
    rhai_value thrown;
    bool exiting;                  // exit() unwinds as an error does, with its value in `thrown`.
    sst_rhai_script *error_script; // A reference that keeps the error's location valid.
    sst_text message, trace;
};

static inline const char *rhai_name(const rhai_symbol *symbol)
{
    return symbol->text->bytes;
}

// Borrowed.
static inline rhai_value rhai_module_value(sst_rhai_instance *instance)
{
    return (rhai_value){.module = instance, .type = SST_RHAI_MODULE};
}

static inline sst_rhai_script *rhai_keep_script(sst_rhai_script *script)
{
    if (script) {
        script->references++;
    }
    return script;
}

static inline rhai_value *rhai_frame_operand(const rhai_frame *frame, uint32_t operand)
{
    return rhai_operand(frame->registers, frame->function->constants, operand);
}

// ---- engine.c ----

// Interns a name.
rhai_symbol *sst_rhai_symbol(sst_rhai *vm, const char *text, size_t size);
rhai_symbol *sst_rhai_known_symbol(const sst_rhai *vm, const char *text); // NULL if it is new.
void sst_rhai_add_native(sst_rhai *vm, rhai_symbol *name, rhai_native native);
rhai_value sst_rhai_new_cell(sst_rhai *vm, rhai_value value); // Takes `value`.

// Empties every cell and instance, through which every cycle of references passes.
void sst_rhai_break_cycles(sst_rhai *vm);

// Takes `curried`.
rhai_value sst_rhai_new_pointer(sst_rhai_instance *instance, rhai_symbol *name,
                                const sst_rhai_function *closure, rhai_value curried);

// ---- run/error.c ----

// These raise an error, and those that return a bool return false. `script` may be NULL. `kind` is
// Rhai's name for the error.
void sst_rhai_vraise(sst_rhai *vm, const sst_rule *rule, sst_rhai_script *script, uint32_t offset,
                     const char *format, va_list arguments) SST_PRINTF(5, 0);
bool sst_rhai_raise(sst_rhai *vm, const char *kind, const char *format, ...) SST_PRINTF(3, 4);
bool sst_rhai_raise_limit(sst_rhai *vm, const char *format, ...) SST_PRINTF(2, 3);
bool sst_rhai_raise_mismatch(sst_rhai *vm, const char *what, const char *wanted, rhai_value found);
bool sst_rhai_raise_data_race(sst_rhai *vm);
bool sst_rhai_raise_unbound_this(sst_rhai *vm);
bool sst_rhai_throw(sst_rhai *vm, rhai_value value); // Takes `value`.
bool sst_rhai_raise_no_function(sst_rhai *vm, const sst_rhai_script *script,
                                const rhai_symbol *name, const rhai_value *arguments, size_t count);

// Appends a hint about the nearest match for a call that found no function.
void sst_rhai_add_advice(sst_text *text, const sst_rhai_script *script, const rhai_symbol *name);

// Raises an error and returns false if a string, list or map of that size would pass its limit.
bool sst_rhai_check_size(sst_rhai *vm, uint32_t type, size_t size);

// Pops frames until one catches the error, and returns true. If none above `entry` does, returns
// false.
bool sst_rhai_unwind(sst_rhai *vm, const rhai_frame *entry);

// ---- run/budget.c ----

// Refills a budget that is below zero. False if a limit is passed.
bool sst_rhai_next_slice(sst_rhai *vm);

bool sst_rhai_within_memory(sst_rhai *vm);
bool sst_rhai_sleep(sst_rhai *vm, double seconds);

enum {
    RHAI_BYTES_PER_OPERATION = 256,
    RHAI_TEXT_WEIGHT = 16,   // Making text a character at a time costs this many times a copy.
    RHAI_SCRIPT_BYTES = 4096 // About what a script takes, however short it is.
};

static inline bool rhai_within_budget(sst_rhai *vm)
{
    return vm->budget >= 0 || sst_rhai_next_slice(vm);
}

static inline bool rhai_count_operation(sst_rhai *vm)
{
    vm->budget--;
    return rhai_within_budget(vm);
}

// Counts work on that many bytes as operations. The budget is checked at the next operation.
static inline void rhai_charge(sst_rhai *vm, size_t bytes)
{
    vm->budget -= (int64_t)(bytes / RHAI_BYTES_PER_OPERATION);
}

// The size that limits apply to: bytes for a string, and items for a list or a map.
static inline size_t rhai_size(rhai_value value)
{
    return value.type == SST_RHAI_STRING ? value.string->size : sst_rhai_count(value);
}

static inline size_t rhai_bytes(rhai_value value)
{
    return rhai_size(value) * (value.type == SST_RHAI_STRING ? 1 : sizeof value);
}

// Makes a string, list or map safe to change, by copying it if it is shared.
static inline void rhai_make_unique(sst_rhai *vm, rhai_value *value)
{
    if (value->object->references > 1) {
        rhai_charge(vm, rhai_bytes(*value));
        sst_rhai_unshare(value);
    }
}

// ---- script.c ----

// False if the script already has a function of the same name, type and arity.
bool sst_rhai_add_definition(sst_rhai_function *function);

// The function that a name means in a script or its preludes. `this_type` may be NULL.
const sst_rhai_function *sst_rhai_resolve(const sst_rhai_script *script, const rhai_symbol *name,
                                          const rhai_symbol *this_type, size_t arity);
bool sst_rhai_defines(const sst_rhai_script *script, const rhai_symbol *name); // At any arity.

// The script or prelude that defines a top-level constant or import of that name; or NULL.
const sst_rhai_script *sst_rhai_global_owner(const sst_rhai_script *script,
                                             const rhai_symbol *name);

// Compiles part of a source as a closure over `captures`, which maps names to cells or constants.
// The part is the function whose parameters start at `function_at`, or if that is 0, the text of
// eval().
sst_rhai_script *sst_rhai_compile_fragment(sst_rhai *vm, const sst_source *source,
                                           uint32_t function_at, rhai_value captures);

// As sst_rhai_resolve, through the site's cache.
static inline const sst_rhai_function *
rhai_site_function(rhai_site *site, const sst_rhai_script *script, size_t arity)
{
    if (site->script != script->serial) {
        site->script = script->serial;
        site->function = sst_rhai_resolve(script, site->name, NULL, arity);
    }
    return site->function;
}

// ---- run/module.c ----

bool sst_rhai_get_global(sst_rhai *vm, rhai_site *site, bool may_be_absent, rhai_value *result);
bool sst_rhai_import(sst_rhai *vm, rhai_value *path_then_module);
bool sst_rhai_get_export(sst_rhai *vm, const rhai_site *site, bool is_module,
                         rhai_value *module_then_value);
bool sst_rhai_call_export(sst_rhai *vm, const rhai_instruction *instruction);

// ---- run/eval.c ----

bool sst_rhai_eval(sst_rhai *vm, const rhai_instruction *instruction);

// ---- run/operators.c ----

// *left = *left op right, in place where that is possible; unchanged after a failure.
bool sst_rhai_update(sst_rhai *vm, unsigned op, rhai_value *left, rhai_value right);
bool sst_rhai_unary(sst_rhai *vm, rhai_unary_operator op, rhai_value *value);

// Appends a value to a string as to_string() gives it.
bool sst_rhai_write(sst_rhai *vm, rhai_value *string, rhai_value value);

// The value as text in the engine's scratch buffer.
bool sst_rhai_to_text(sst_rhai *vm, rhai_value value, sst_rhai_style style, rhai_view *text);

// ---- run/compare.c ----

bool sst_rhai_compare(sst_rhai *vm, rhai_operator op, rhai_value a, rhai_value b, bool *truth);
bool sst_rhai_in_range(const rhai_range *range, rhai_value number);

// Whether a value matches a case of a switch.
bool sst_rhai_matches(sst_rhai *vm, rhai_value value, rhai_value pattern, bool *truth);

// ---- run/access.c ----

typedef struct {
    size_t start, count;
} rhai_span;

// The part of `length` items that a start and a count select. A negative start is from the end.
rhai_span sst_rhai_span(size_t length, int64_t start, int64_t count);

// How many items a range selects as the argument of a function. A negative start counts as 0. An
// inclusive range that ends before it starts selects `fewest` items.
int64_t sst_rhai_range_count(const rhai_range *range, int64_t fewest);

// Turns an index, which is from the end if negative, into a position. False if it is out of bounds.
static inline bool rhai_position(size_t length, int64_t index, size_t *position)
{
    *position = (size_t)index + (index < 0 ? length : 0);
    return *position < length;
}

bool sst_rhai_index(sst_rhai *vm, rhai_value container, rhai_value key, rhai_value *result);
bool sst_rhai_set_index(sst_rhai *vm, rhai_value *container, rhai_value key, rhai_value item);
bool sst_rhai_property(sst_rhai *vm, rhai_value object, const rhai_symbol *name,
                       rhai_value *result);
bool sst_rhai_set_tag(sst_rhai *vm, rhai_value *value, rhai_value tag);

// These follow a path in the current frame. sst_rhai_locate() unshares each container on the way,
// and returns NULL if the path leads to no stored value.
bool sst_rhai_read_path(sst_rhai *vm, const rhai_instruction *path, rhai_value *result);
rhai_value *sst_rhai_locate(sst_rhai *vm, const rhai_instruction *path);
bool sst_rhai_store(sst_rhai *vm, const rhai_instruction *path, unsigned op, rhai_value value);
bool sst_rhai_path_is_constant(const rhai_frame *frame, const rhai_instruction *path);
void sst_rhai_consume_path(const rhai_frame *frame, const rhai_instruction *path);

// ---- run/call.c ----

// A call whose arguments are the highest live registers. Starting a call either pushes a frame or
// runs the call to its end. The arguments are emptied whether or not the call succeeds.
typedef struct {
    sst_rhai_instance *instance;
    rhai_value *base; // The receiver, if there is one, then the arguments.
    size_t count;     // With the receiver.
    rhai_value *result;
    bool has_receiver;
    const rhai_instruction *path; // Where the receiver is stored, if a script makes the call.
    rhai_value *place;            // Where the receiver is stored, if C makes the call.
    rhai_value held;              // A reference for the frame to keep; borrowed.
} rhai_call;

// The call of a CALL_EXPORT or an EVAL, whose arguments follow register A.
static inline rhai_call rhai_call_after(const rhai_frame *frame,
                                        const rhai_instruction *instruction)
{
    return (rhai_call){.instance = frame->instance,
                       .base = frame->registers + instruction->a + 1,
                       .count = instruction->b,
                       .result = frame->registers + instruction->d};
}

bool sst_rhai_start_function(sst_rhai *vm, rhai_call *call, const sst_rhai_function *function);
bool sst_rhai_start_native(sst_rhai *vm, rhai_call *call, const rhai_symbol *name);
bool sst_rhai_start_pointer(sst_rhai *vm, rhai_call *call, rhai_value pointer);
bool sst_rhai_start_method(sst_rhai *vm, const rhai_instruction *instruction);
bool sst_rhai_drop_arguments(const rhai_call *call); // Empties the registers, and returns false.
bool sst_rhai_pointer_accepts(const rhai_pointer *pointer, size_t count);

static inline void rhai_pop_frame(sst_rhai *vm, size_t live_registers)
{
    SST_ASSERT(vm->frame > vm->frames);
    rhai_frame *frame = vm->frame--;
    rhai_clear(frame->first_owned, frame->registers + live_registers);
    if (frame->locked) {
        frame->locked->locked = false;
    }
    sst_rhai_release(frame->held);
}

// ---- instance.c ----

// Makes a call from C and runs it to its end. It calls `function`, or `pointer` if that is NULL.
bool sst_rhai_invoke(sst_rhai_instance *instance, const sst_rhai_function *function,
                     rhai_value pointer, rhai_value *self, const rhai_value *arguments,
                     size_t count, rhai_value *result);

// ---- run/machine.c ----

// Runs until the frame above `entry` has returned or failed.
bool sst_rhai_execute(sst_rhai *vm, const rhai_frame *entry);

// ---- library/library.c ----

void sst_rhai_add_library(sst_rhai *vm);
