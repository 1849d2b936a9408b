// The standard functions: tables of them, and what they share.
#pragma once

#include "lang/rhai/engine.h"

// `names` may list several, with spaces between. A form has a letter for each argument:
//   * any   b bool   i integer   f float   n number   c char   s string   t string or char
//   a array   B BLOB   l array or BLOB   m map   r range   T timestamp
//   p function pointer   P function pointer, or its name   ~ any but a function pointer
// Those after '|' may be left out, and '+' admits any more. Before them may stand:
//   & it changes its first argument   . it is a property too   = it is quick and calls nothing
// Several forms have spaces between them.
typedef struct {
    const char *names, *forms;
    sst_rhai_native run;
    int variant;
} rhai_standard;

// Each ends with a row of zeroes.
extern const rhai_standard sst_rhai_core_functions[], sst_rhai_math_functions[],
    sst_rhai_string_functions[], sst_rhai_list_functions[], sst_rhai_visit_functions[],
    sst_rhai_map_functions[], sst_rhai_binary_functions[];

static inline int rhai_variant(const sst_rhai_native_call *call)
{
    return ((const rhai_standard *)call->user)->variant;
}

// Takes `value`.
static inline bool rhai_give(sst_rhai_native_call *call, rhai_value value)
{
    call->result = value;
    return true;
}

// The first argument, made safe to change.
static inline rhai_value *rhai_receiver(const sst_rhai_native_call *call)
{
    rhai_own(call->vm, call->arguments);
    return call->arguments;
}

static inline int64_t rhai_integer_or(const sst_rhai_native_call *call, size_t at, int64_t fallback)
{
    bool given = at < call->count && call->arguments[at].type == SST_RHAI_INT;
    return given ? call->arguments[at].integer : fallback;
}

typedef struct {
    int64_t start, count;
} rhai_extent;

// What the arguments after the first ask for: a range; a start and a count; a start; or all.
// `fewest` is as for sst_rhai_range_count.
rhai_extent sst_rhai_extent(const sst_rhai_native_call *call, int64_t fewest);

// That part of `length` items. In most of Rhai's functions, 3..=1 selects the item at 3.
rhai_span sst_rhai_selection(const sst_rhai_native_call *call, size_t length);

rhai_value sst_rhai_blob_text(sst_rhai *vm, const rhai_array *blob);
rhai_value sst_rhai_text_blob(rhai_value text);
bool sst_rhai_replace_all(sst_rhai *vm, rhai_value *string, rhai_value pattern, rhai_view with);
bool sst_rhai_pointer_named(sst_rhai *vm, rhai_value name, rhai_value *pointer);
bool sst_rhai_parse_json(sst_rhai_native_call *call);
