// The standard functions: tables of them, and what they share.
#pragma once

#include "lang/rhai/engine.h"

// A row of a table of standard functions. `names` and `signatures` may each list several, with
// spaces between them. A signature has a letter for each argument:
//   * any   b bool   i integer   f float   n number   c char   s string   t string or char
//   a array   B BLOB   l array or BLOB   m map   r range   T timestamp
//   p function pointer   P function pointer, or its name   ~ any but a function pointer
// The arguments after '|' are optional, and '+' allows any number more. A signature may start with
// marks that say what the function does:
//   & changes its first argument   . is a property too   = is quick and calls nothing
typedef struct {
    const char *names, *signatures;
    sst_rhai_native run;
    int variant; // Tells `run` which job to do, where it serves several rows.
} rhai_standard;

// Each table ends with a row of zeroes.
extern const rhai_standard sst_rhai_core_functions[], sst_rhai_math_functions[],
    sst_rhai_string_functions[], sst_rhai_list_functions[], sst_rhai_visit_functions[],
    sst_rhai_map_functions[], sst_rhai_binary_functions[];

static inline int rhai_variant(const sst_rhai_native_call *call)
{
    return ((const rhai_standard *)call->user)->variant;
}

// Sets the result of a call, and returns true. Takes `value`.
static inline bool rhai_return(sst_rhai_native_call *call, rhai_value value)
{
    call->result = value;
    return true;
}

// The first argument, made safe to change.
static inline rhai_value *rhai_receiver(const sst_rhai_native_call *call)
{
    rhai_make_unique(call->vm, call->arguments);
    return call->arguments;
}

// The argument at `at` if it is given and is an integer, or else `fallback`.
static inline int64_t rhai_integer_or(const sst_rhai_native_call *call, size_t at, int64_t fallback)
{
    bool given = at < call->count && call->arguments[at].type == SST_RHAI_INT;
    return given ? call->arguments[at].integer : fallback;
}

// A start and a count as a script gives them, before they are fitted to a length.
typedef struct {
    int64_t start, count;
} rhai_extent;

// The extent that the arguments after the first ask for. They are a range, a start and a count, or
// a start alone; with no arguments the extent is everything. `fewest` is as for
// sst_rhai_range_count().
rhai_extent sst_rhai_extent(const sst_rhai_native_call *call, int64_t fewest);

// The part of `length` items that those arguments select. In most of Rhai's functions, 3..=1
// selects the item at 3.
rhai_span sst_rhai_selection(const sst_rhai_native_call *call, size_t length);

rhai_value sst_rhai_blob_text(sst_rhai *vm, const rhai_array *blob);
rhai_value sst_rhai_text_blob(rhai_value text);
bool sst_rhai_replace_all(sst_rhai *vm, rhai_value *string, rhai_value pattern, rhai_view with);
bool sst_rhai_pointer_named(sst_rhai *vm, rhai_value name, rhai_value *pointer);

// Standard functions that are listed in the table of another file.
bool sst_rhai_append(sst_rhai_native_call *call);
bool sst_rhai_parse_json(sst_rhai_native_call *call);
