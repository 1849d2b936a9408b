// Sparse edits of a weaker opinion's array, as in `int[] a = edit [append 1; erase [0]]`.
#pragma once

#include "usd/layer/value.h"

// The numbers are those of the usdc format. "Literal" arguments index the edit's literals, and
// "item" arguments the array, from its end if negative.
typedef enum {
    SST_WRITE_LITERAL,  // literal, item
    SST_WRITE_ITEM,     // item, item
    SST_INSERT_LITERAL, // literal, item
    SST_INSERT_ITEM,    // item, item
    SST_ERASE,          // item
    SST_MIN_SIZE,       // size
    SST_MIN_SIZE_FILL,  // size, literal
    SST_RESIZE,         // size
    SST_RESIZE_FILL,    // size, literal
    SST_MAX_SIZE,       // size
    SST_ARRAY_ACTIONS
} sst_array_action;

#define SST_ARRAY_END INT64_MIN // As the place of an insertion.

typedef struct {
    sst_array_action action;
    int64_t first, second;
} sst_array_step;

typedef struct {
    sst_value literals; // An array, which every literal argument lies within.
    const sst_array_step *steps;
    size_t count;
} sst_array_edit;

static inline bool sst_array_action_is_binary(sst_array_action action)
{
    return action <= SST_INSERT_ITEM || action == SST_MIN_SIZE_FILL || action == SST_RESIZE_FILL;
}

static inline bool sst_array_action_inserts(sst_array_action action)
{
    return action == SST_INSERT_LITERAL || action == SST_INSERT_ITEM;
}

// The step's literal argument; NULL if it has none.
const int64_t *sst_array_step_literal(const sst_array_step *step);

// `weaker` is an array, or none. Steps that point outside the array do nothing, as in OpenUSD.
// None where the result would be past the limit for an edited array.
sst_value sst_array_edit_apply(sst_arena *arena, sst_value edit, sst_value weaker);
