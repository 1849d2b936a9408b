// List editing: an opinion that replaces a weaker list, or changes it.
#pragma once

#include "usd/layer/value.h"

// In the order in which they are applied, after SST_EXPLICIT.
typedef enum {
    SST_EXPLICIT,
    SST_DELETE,
    SST_ADD,
    SST_PREPEND,
    SST_APPEND,
    SST_REORDER,
    SST_LIST_EDITS
} sst_list_edit;

// "", "delete", "add" and so on.
extern const char *const sst_list_edit_words[SST_LIST_EDITS];

typedef struct {
    const void *items;
    uint32_t count;
    uint32_t offset; // Where the list's statement is in the layer's text.
} sst_items;

typedef struct {
    bool is_explicit;
    sst_items lists[SST_LIST_EDITS];
} sst_list_op;

// NULL unless the value is a list op of that type of item.
static inline const sst_list_op *sst_value_list_op(sst_value value, sst_type type)
{
    return value.shape == SST_LIST_OP && value.type == type ? value.data : NULL;
}

// `previous`, which may be none, with one list set. An explicit list and edits replace each other.
// The items are not copied.
sst_value sst_list_op_with(sst_arena *arena, sst_value previous, sst_type type, sst_list_edit edit,
                           sst_items items);

bool sst_items_repeat(sst_type type, sst_items items);

// One item of a list being composed. Items with the same `identity` are the same item.
typedef struct {
    uint64_t identity;
    const void *item;  // In the list op that put it there.
    const void *owner; // Whatever the caller said that the list op belongs to.
    uint32_t offset;
} sst_listed;

typedef SST_VECTOR(sst_listed) sst_listing;

// What tells list items apart: a number, the address of a name or path, or the hash of an arc.
uint64_t sst_item_identity(sst_type type, const void *item);

// May change the identity of an item, as when a path is mapped; false leaves the item out.
typedef bool sst_list_filter(void *user, sst_list_edit edit, sst_listed *listed);

// Applies one opinion to the list that weaker opinions composed. `filter` may be NULL.
void sst_list_op_apply(sst_listing *listing, sst_value list_op, const void *owner,
                       sst_list_filter *filter, void *user);

// Puts the named items in the given order. Each takes along the unnamed items that follow it.
void sst_listing_reorder(sst_listing *listing, const sst_listed *order, size_t count);
