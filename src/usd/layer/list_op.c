#include "usd/layer/list_op.h"

#include "base/assert.h"

const char *const sst_list_edit_words[SST_LIST_EDITS] = {"",        "delete", "add",
                                                         "prepend", "append", "reorder"};

sst_value sst_list_op_with(sst_arena *arena, sst_value previous, sst_type type, sst_list_edit edit,
                           sst_items items)
{
    const sst_list_op *old = sst_value_list_op(previous, type);
    sst_list_op *op = SST_NEW(arena, sst_list_op, 1);
    if (old && old->is_explicit == (edit == SST_EXPLICIT)) {
        *op = *old;
    }
    op->is_explicit = edit == SST_EXPLICIT;
    op->lists[edit] = items;
    return (sst_value){.type = (uint8_t)type, .shape = SST_LIST_OP, .count = 1, .data = op};
}

uint64_t sst_item_identity(sst_type type, const void *item)
{
    if (type == SST_TYPE_REFERENCE || type == SST_TYPE_PAYLOAD) {
        const sst_arc *arc = item;
        uint64_t target = sst_hash_pair(SST_KEY(arc->asset), SST_KEY(arc->prim));
        uint64_t timing = sst_hash_bytes(&arc->retiming, sizeof arc->retiming);
        return sst_hash_pair(target + sst_value_hash(arc->custom_data), timing);
    }
    if (type == SST_TYPE_UNREGISTERED) {
        return sst_value_hash(*(const sst_value *)item);
    }

    // Any other item is a number or an interned pointer, and so is its own identity.
    uint64_t identity = 0;
    SST_ASSERT(sst_types[type].size <= sizeof identity);
    memcpy(&identity, item, sst_types[type].size);
    return identity;
}

static const void *item_at(sst_type type, sst_items items, size_t index)
{
    return (const char *)items.items + index * sst_types[type].size;
}

bool sst_items_repeat(sst_type type, sst_items items)
{
    sst_map seen = {0};
    bool repeats = false;
    for (size_t i = 0; items.count > 1 && i < items.count && !repeats; i++) {
        repeats = !sst_map_add(&seen, 1, sst_item_identity(type, item_at(type, items, i)));
    }
    sst_map_free(&seen);
    return repeats;
}

// Appends the items that have not been seen, and marks them as seen.
static void add_new(sst_listing *to, sst_map *seen, const sst_listing *from)
{
    for (size_t i = 0; i < from->count; i++) {
        if (sst_map_add(seen, 1, from->items[i].identity)) {
            SST_PUSH(to, from->items[i]);
        }
    }
}

static void apply_edit(sst_listing *listing, sst_list_edit edit, const sst_listing *named)
{
    sst_listing result = {0};
    sst_map seen = {0};
    switch (edit) {
    case SST_DELETE:
    case SST_APPEND:
        // Both take the named items out of their places.
        for (size_t i = 0; i < named->count; i++) {
            sst_map_add(&seen, 1, named->items[i].identity);
        }
        add_new(&result, &seen, listing);
        if (edit == SST_APPEND) {
            sst_map_clear(&seen);
            add_new(&result, &seen, named);
        }
        break;
    case SST_ADD:
        add_new(&result, &seen, listing);
        add_new(&result, &seen, named);
        break;
    default:
        // An explicit list is prepended to a listing that has been emptied.
        SST_ASSERT(edit == SST_PREPEND || (edit == SST_EXPLICIT && !listing->count));
        add_new(&result, &seen, named);
        add_new(&result, &seen, listing);
    }

    sst_map_free(&seen);
    free(listing->items);
    *listing = result;
}

void sst_listing_reorder(sst_listing *listing, const sst_listed *order, size_t count)
{
    // Find which items the order names, and the place of each in the listing, counted from 1.
    sst_map places = {0};
    for (size_t i = 0; i < count; i++) {
        sst_map_add(&places, 1, order[i].identity);
    }
    bool *named = sst_allocate(listing->count, sizeof *named);
    for (size_t i = 0; i < listing->count; i++) {
        named[i] = !sst_map_add(&places, 1, listing->items[i].identity);
        sst_map_at(&places, 1, listing->items[i].identity)->number = i + 1;
    }

    // The items before the first named item stay in front.
    sst_listing result = {0};
    for (size_t i = 0; i < listing->count && !named[i]; i++) {
        SST_PUSH(&result, listing->items[i]);
    }

    // Each named item comes once, with the unnamed items that follow it.
    for (size_t i = 0; i < count; i++) {
        sst_word *place = sst_map_at(&places, 1, order[i].identity);
        if (!place->number) {
            continue;
        }
        size_t at = place->number - 1;
        do {
            SST_PUSH(&result, listing->items[at]);
            at++;
        } while (at < listing->count && !named[at]);
        place->number = 0;
    }

    free(named);
    sst_map_free(&places);
    free(listing->items);
    *listing = result;
}

void sst_list_op_apply(sst_listing *listing, sst_value list_op, const void *owner,
                       sst_list_filter *filter, void *user)
{
    SST_ASSERT(list_op.shape == SST_LIST_OP);
    const sst_list_op *op = list_op.data;
    if (op->is_explicit) {
        listing->count = 0;
    }

    sst_listing named = {0};
    for (sst_list_edit edit = SST_EXPLICIT; edit < SST_LIST_EDITS; edit++) {
        sst_items items = op->lists[edit];
        if (!items.count || op->is_explicit != (edit == SST_EXPLICIT)) {
            continue;
        }

        named.count = 0;
        for (size_t i = 0; i < items.count; i++) {
            const void *item = item_at(list_op.type, items, i);
            sst_listed listed = {sst_item_identity(list_op.type, item), item, owner, items.offset};
            if (!filter || filter(user, edit, &listed)) {
                SST_PUSH(&named, listed);
            }
        }

        if (!named.count) {
            continue;
        }
        if (edit == SST_REORDER) {
            sst_listing_reorder(listing, named.items, named.count);
        } else if (edit != SST_DELETE && named.count == 1 && !listing->count) {
            // Most lists have one item, and need no search for repeats.
            SST_PUSH(listing, named.items[0]);
        } else {
            apply_edit(listing, edit, &named);
        }
    }
    free(named.items);
}
