// The inside of an engine: names, scripts, frames, errors, and the steps that the machine calls.
#pragma once

#include <locale.h>

#include "lang/rhai/compile/code.h"
#include "lang/rhai/rules.h"

enum { RHAI_MOST_TYPED_ARGUMENTS = 4 };

// One form of a standard or a host function.
typedef struct rhai_native {
    struct rhai_native *next;
    sst_rhai_native run;
    void *user;
    size_t least, most;
    uint16_t types[RHAI_MOST_TYPED_ARGUMENTS]; // For each argument, a bit for each type it accepts.
    bool standard, changes_first, is_property, constant_time;
} rhai_native;

// A range with a step is no `range` to the standard functions.
static inline unsigned rhai_type_bit(rhai_value value)
{
    bool stepped = value.type == SST_RHAI_RANGE && value.range->kind == RHAI_STEPPED;
    return 1U << (stepped ? SST_RHAI_MODULE + 1 : value.type);
}

// An engine has one symbol for each name.
struct rhai_symbol {
    rhai_string *text;
    rhai_native *natives; // The standard ones first.
    bool has_typed_method, is_provided;
};

static inline const rhai_native *rhai_find_native(const rhai_symbol *name,
                                                  const rhai_value *arguments, size_t count)
{
    for (const rhai_native *it = name->natives; it; it = it->next) {
        bool fits = count >= it->least && count <= it->most;
        for (size_t i = 0; fits && it->standard && i < count && i < RHAI_MOST_TYPED_ARGUMENTS;
             i++) {
            fits = it->types[i] & rhai_type_bit(arguments[i]);
        }
        if (fits) {
            return it;
        }
    }
    return NULL;
}

struct sst_rhai_script {
    size_t references;
    sst_rhai *vm;
    uint64_t serial;
    sst_arena arena;
    sst_source source;
    sst_rhai_script *prelude;
    sst_rhai_instance *shared; // Its constants, once it has run as a prelude; the engine owns it.
    const sst_rhai_function *top_level;
    SST_VECTOR(sst_rhai_function *) functions; // All of them.
    SST_VECTOR(sst_rhai_function *) named;
    sst_map definitions; // Name, and this type with arity -> function.
    sst_map globals;     // Name -> slot + 1. An import's name ends with "::".
    size_t global_count;
    SST_VECTOR(sst_rhai_passed_key) passed_keys;
    bool is_library;
};

// A global that has not been given its value yet is () with this payload.
enum { RHAI_UNSET = -1 };

struct sst_rhai_instance {
    struct sst_rhai_object header;
    rhai_link link;
    sst_rhai_script *script;
    void *user;
    rhai_value provided, exports; // Maps, or ().
    rhai_value globals[];
};

typedef struct {
    const sst_rhai_function *function; // NULL in the frame below all others.
    const rhai_instruction *next;
    rhai_value *registers;
    rhai_value *floor; // The first register to empty: that of the receiver, if there is one.
    rhai_value *result;
    rhai_value *self; // NULL where `this` is not bound.
    sst_rhai_instance *instance;
    rhai_value held;   // Keeps the function alive.
    rhai_cell *locked; // The cell that `self` points into.
    bool self_is_constant;
} rhai_frame;

typedef struct {
    rhai_symbol *name;
    const sst_rhai_script *prelude;
    sst_rhai_instance *instance;
    bool loading;
} rhai_module;

// The allowance of the outermost turn.
typedef struct {
    size_t depth;
    int64_t reserve;        // Operations left after the present slice.
    int64_t held;           // Bytes from earlier turns, and those that the host keeps.
    int64_t bytes_at_start; // sst_rhai_bytes_in_use, when it began.
    double seconds, most_seconds;
    uint64_t looks;              // At the clock.
    double last_look, processor; // The coarse clock and the processor's; 0 until they are read.
} rhai_turn;

struct sst_rhai {
    rhai_frame *frame, *frames, *last_frame;
    rhai_value *stack, *stack_end; // It never moves, because `this` may point into it.
    rhai_value *top;               // The first free register, while a native function runs.
    int64_t budget;                // Operations left in this slice of the turn.
    rhai_turn turn;
    size_t entries; // How many calls from C are under way.
    sst_rhai_instance *running;
    sst_rhai_options options;

    sst_arena arena;
    rhai_value symbols; // Text -> index in `symbol_list`.
    SST_VECTOR(rhai_symbol *) symbol_list;
    rhai_symbol *call, *contains, *len, *push, *tag;
    uint64_t last_serial;
    SST_VECTOR(rhai_module) modules;
    SST_VECTOR(sst_rhai_instance *) preludes;
    rhai_link cells, instances;
    sst_text scratch;
    locale_t letters; // For changing case; made when first needed.

    sst_rhai_error error;
    const char *error_kind; // Rhai's name for it; NULL for a thrown value.
    rhai_value thrown;
    bool exiting; // exit() unwinds as an error does, with its value in `thrown`.
    sst_rhai_script *error_script;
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

rhai_symbol *sst_rhai_symbol(sst_rhai *vm, const char *text, size_t size);
rhai_symbol *sst_rhai_known_symbol(const sst_rhai *vm, const char *text); // Or NULL.
void sst_rhai_add_native(sst_rhai *vm, rhai_symbol *name, rhai_native native);
rhai_value sst_rhai_new_cell(sst_rhai *vm, rhai_value value); // Takes `value`.

// Takes `curried`.
rhai_value sst_rhai_new_pointer(sst_rhai_instance *instance, rhai_symbol *name,
                                const sst_rhai_function *closure, rhai_value curried);

// ---- error.c: each of these that returns a bool returns false when it has raised an error ----

// Starts an error at an offset in a script, which may be NULL.
void sst_rhai_vraise(sst_rhai *vm, const sst_rule *rule, sst_rhai_script *script, uint32_t offset,
                     const char *format, va_list arguments) SST_PRINTF(5, 0);
bool sst_rhai_raise(sst_rhai *vm, const char *kind, const char *format, ...) SST_PRINTF(3, 4);
bool sst_rhai_exceed(sst_rhai *vm, const char *format, ...) SST_PRINTF(2, 3);
bool sst_rhai_mismatch(sst_rhai *vm, const char *what, const char *wanted, rhai_value found);
bool sst_rhai_throw(sst_rhai *vm, rhai_value value); // Takes `value`.
bool sst_rhai_no_function(sst_rhai *vm, const sst_rhai_script *script, const rhai_symbol *name,
                          const rhai_value *arguments, size_t count);

// Says what comes closest to a call that nothing answers.
void sst_rhai_add_advice(sst_text *text, const sst_rhai_script *script, const rhai_symbol *name);

// Whether a string, list or map may have that size.
bool sst_rhai_allow(sst_rhai *vm, uint32_t type, size_t size);

// Pops frames down to one that catches the error, and returns true; or else down to `entry`.
bool sst_rhai_unwind(sst_rhai *vm, const rhai_frame *entry);

// ---- budget.c ----

bool sst_rhai_next_slice(sst_rhai *vm); // For a budget below zero. False if a limit is passed.
bool sst_rhai_within_memory(sst_rhai *vm);
bool sst_rhai_sleep(sst_rhai *vm, double seconds);

static inline bool rhai_within_budget(sst_rhai *vm)
{
    return vm->budget >= 0 || sst_rhai_next_slice(vm);
}

static inline bool rhai_count_operation(sst_rhai *vm)
{
    vm->budget--;
    return rhai_within_budget(vm);
}

// Work on many bytes counts as operations.
static inline void rhai_charge(sst_rhai *vm, size_t bytes)
{
    vm->budget -= (int64_t)(bytes / 256);
}

static inline size_t rhai_size(rhai_value value)
{
    return value.type == SST_RHAI_STRING ? value.string->size : sst_rhai_count(value);
}

static inline size_t rhai_bytes(rhai_value value)
{
    return rhai_size(value) * (value.type == SST_RHAI_STRING ? 1 : sizeof value);
}

// Makes a string, list or map safe to change.
static inline void rhai_own(sst_rhai *vm, rhai_value *value)
{
    if (value->object->references > 1) {
        rhai_charge(vm, rhai_bytes(*value));
        sst_rhai_unshare(value);
    }
}

// ---- script.c ----

bool sst_rhai_add_definition(sst_rhai_function *function); // Whether it is the first of its form.

// The function that a name means in a script or its preludes. `this_type` may be NULL.
const sst_rhai_function *sst_rhai_resolve(const sst_rhai_script *script, const rhai_symbol *name,
                                          const rhai_symbol *this_type, size_t arity);
bool sst_rhai_defines(const sst_rhai_script *script, const rhai_symbol *name); // At any arity.
const sst_rhai_script *sst_rhai_global_owner(const sst_rhai_script *script,
                                             const rhai_symbol *name);

// Compiles eval()'s text, or the function whose parameters are at `function_at`, as a closure over
// `captures`: a map of names to cells or constants.
sst_rhai_script *sst_rhai_compile_fragment(sst_rhai *vm, const sst_source *source,
                                           uint32_t function_at, rhai_value captures);

static inline const sst_rhai_function *
rhai_site_function(rhai_site *site, const sst_rhai_script *script, size_t arity)
{
    if (site->script != script->serial) {
        site->script = script->serial;
        site->function = sst_rhai_resolve(script, site->name, NULL, arity);
    }
    return site->function;
}

// ---- module.c ----

bool sst_rhai_get_global(sst_rhai *vm, rhai_site *site, bool may_be_absent, rhai_value *result);
bool sst_rhai_import(sst_rhai *vm, rhai_value *path_then_module);
bool sst_rhai_get_export(sst_rhai *vm, const rhai_site *site, bool is_module,
                         rhai_value *module_then_value);
bool sst_rhai_call_export(sst_rhai *vm, const rhai_instruction *in);
bool sst_rhai_eval(sst_rhai *vm, const rhai_instruction *in);

// ---- operators.c ----

// *left = *left op right, in place where that is possible; unchanged after a failure.
bool sst_rhai_update(sst_rhai *vm, unsigned op, rhai_value *left, rhai_value right);
bool sst_rhai_unary(sst_rhai *vm, char op, rhai_value *value);

// Appends a value to a string as to_string() gives it.
bool sst_rhai_write(sst_rhai *vm, rhai_value *string, rhai_value value);

// The value as text in the engine's scratch buffer.
bool sst_rhai_show(sst_rhai *vm, rhai_value value, sst_rhai_style style, rhai_view *text);

// ---- compare.c ----

bool sst_rhai_compare(sst_rhai *vm, rhai_operator op, rhai_value a, rhai_value b, bool *truth);
bool sst_rhai_in_range(const rhai_range *range, rhai_value number);
bool sst_rhai_matches(sst_rhai *vm, rhai_value value, rhai_value pattern, bool *truth);

// ---- access.c ----

typedef struct {
    size_t start, count;
} rhai_span;

// The part of `length` items that a start, from the end if negative, and a count select.
rhai_span sst_rhai_span(size_t length, int64_t start, int64_t count);

// How many items a range selects as the argument of a function, where its start is at least 0.
// An inclusive range that ends before it starts selects `fewest`.
int64_t sst_rhai_range_count(const rhai_range *range, int64_t fewest);

// Whether an index, from the end if negative, is within `length` items.
static inline bool rhai_position(size_t length, int64_t index, size_t *position)
{
    *position = (size_t)index + (index < 0 ? length : 0);
    return *position < length;
}

bool sst_rhai_index(sst_rhai *vm, rhai_value container, rhai_value key, rhai_value *result);
bool sst_rhai_set_index(sst_rhai *vm, rhai_value *container, rhai_value key, rhai_value item);
bool sst_rhai_property(sst_rhai *vm, rhai_value object, const rhai_symbol *name,
                       rhai_value *result);
bool sst_rhai_raced(sst_rhai *vm);
bool sst_rhai_unbound(sst_rhai *vm);

// These follow a path in the current frame. Locating makes each container on the way unshared,
// and gives NULL where the path leads to no stored value.
bool sst_rhai_read_path(sst_rhai *vm, const rhai_instruction *path, rhai_value *result);
rhai_value *sst_rhai_locate(sst_rhai *vm, const rhai_instruction *path);
bool sst_rhai_store(sst_rhai *vm, const rhai_instruction *path, unsigned op, rhai_value value);
bool sst_rhai_path_is_constant(const rhai_frame *frame, const rhai_instruction *path);
void sst_rhai_consume_path(const rhai_frame *frame, const rhai_instruction *path);

// ---- call.c ----

// A call whose arguments are the highest live registers. Starting it either pushes a frame or
// finishes it; they are emptied in the end, whatever happens.
typedef struct {
    sst_rhai_instance *instance;
    rhai_value *base; // The receiver, if there is one, then the arguments.
    size_t count;     // With the receiver.
    rhai_value *result;
    bool has_receiver;
    const rhai_instruction *path; // Where the receiver came from: this, or `place`, or neither.
    rhai_value *place;
    rhai_value held; // A reference for the frame to keep; borrowed.
} rhai_call;

bool sst_rhai_start_function(sst_rhai *vm, rhai_call *call, const sst_rhai_function *function);
bool sst_rhai_start_native(sst_rhai *vm, rhai_call *call, const rhai_symbol *name);
bool sst_rhai_start_pointer(sst_rhai *vm, rhai_call *call, rhai_value pointer);
bool sst_rhai_start_method(sst_rhai *vm, const rhai_instruction *in);
bool sst_rhai_abandon(const rhai_call *call); // Empties the registers, and returns false.
bool sst_rhai_pointer_accepts(const rhai_pointer *pointer, size_t count);

static inline void rhai_pop_frame(sst_rhai *vm, size_t live_registers)
{
    rhai_frame *frame = vm->frame--;
    rhai_clear(frame->floor, frame->registers + live_registers);
    if (frame->locked) {
        frame->locked->locked = false;
    }
    sst_rhai_release(frame->held);
}

// ---- instance.c ----

// Calls from C, to the end: `function`, or if that is NULL, `pointer`.
bool sst_rhai_invoke(sst_rhai_instance *instance, const sst_rhai_function *function,
                     rhai_value pointer, rhai_value *self, const rhai_value *arguments,
                     size_t count, rhai_value *result);

// ---- machine.c ----

// Runs until the frame above `entry` has returned or failed.
bool sst_rhai_execute(sst_rhai *vm, const rhai_frame *entry);

// ---- library.c ----

void sst_rhai_add_library(sst_rhai *vm);
