#include "usd/layer/array_edit.h"

#include "base/assert.h"

// A few bytes of text can ask for any size, and for any amount of shifting, so both have a limit.
// Work is counted in bytes moved, and appending an item costs a little more than its size.
enum { MAX_GROWTH = 16 << 20, MAX_WORK = 2000 << 20, APPEND_COST = 16 };

typedef struct {
    sst_type type;
    size_t size; // Of one item.
    sst_text bytes;
    size_t work;
} edited_array;

const int64_t *sst_array_step_literal(const sst_array_step *step)
{
    if (step->action == SST_WRITE_LITERAL || step->action == SST_INSERT_LITERAL) {
        return &step->first;
    }
    bool fills = step->action == SST_MIN_SIZE_FILL || step->action == SST_RESIZE_FILL;
    return fills ? &step->second : NULL;
}

// NULL where the index is outside the array, extended by `slack` items.
static char *item_at(edited_array *array, int64_t index, int64_t slack)
{
    int64_t count = (int64_t)(array->bytes.count / array->size);
    if (index == SST_ARRAY_END) {
        index = count;
    } else if (index < 0) {
        index += count;
    }

    if (index < 0 || index >= count + slack) {
        return NULL;
    }
    return array->bytes.items + (size_t)index * array->size;
}

// New items are copies of `fill`; where that is NULL, they are zeros or empty texts.
static void resize(edited_array *array, size_t count, const void *fill)
{
    static const sst_any_item zeros;
    sst_name empty = sst_empty_name;
    if (!fill) {
        fill = sst_type_is_text(array->type) ? (const void *)&empty : &zeros;
    }

    while (array->bytes.count < count * array->size) {
        sst_text_append(&array->bytes, fill, array->size);
        array->work += APPEND_COST + array->size;
    }
    array->bytes.count = count * array->size;
}

// Writes, inserts or erases one item.
static void apply_item_step(edited_array *array, const sst_array_step *step, const void *literal)
{
    size_t size = array->size;
    bool inserts = sst_array_action_inserts(step->action);
    const char *end = sst_text_room(&array->bytes, size);
    const void *from = literal ? literal : item_at(array, step->first, 0);
    char *to = item_at(array, step->action == SST_ERASE ? step->first : step->second, inserts);
    if (!from || !to) {
        return;
    }

    size_t tail = (size_t)(end - to);
    if (step->action == SST_ERASE) {
        memmove(to, to + size, tail - size);
        array->bytes.count -= size;
        array->work += tail;
        return;
    }

    // The item is copied first, since making room may move it.
    sst_any_item item;
    SST_ASSERT(size <= sizeof item);
    memcpy(&item, from, size);
    if (inserts) {
        memmove(to + size, to, tail);
        array->bytes.count += size;
        array->work += tail;
    }
    memcpy(to, &item, size);
}

static size_t count_after(const sst_array_step *step, size_t count)
{
    size_t asked = (size_t)step->first;
    switch (step->action) {
    case SST_MIN_SIZE:
    case SST_MIN_SIZE_FILL:
        return SST_MAX(asked, count);
    case SST_MAX_SIZE:
        return SST_MIN(asked, count);
    default:
        return asked;
    }
}

sst_value sst_array_edit_apply(sst_arena *arena, sst_value edit, sst_value weaker)
{
    SST_ASSERT(edit.shape == SST_ARRAY_EDIT);
    const sst_array_edit *script = edit.data;
    edited_array array = {.type = edit.type, .size = sst_types[edit.type].size};
    if (weaker.type == edit.type && weaker.shape == SST_ARRAY) {
        sst_text_append(&array.bytes, sst_value_data(weaker), weaker.count * array.size);
    }

    size_t most_items = (array.bytes.count + MAX_GROWTH) / array.size;
    for (size_t i = 0; i < script->count && array.work <= MAX_WORK; i++) {
        const sst_array_step *step = &script->steps[i];
        const int64_t *index = sst_array_step_literal(step);
        const void *literal = index ? sst_value_item(script->literals, (size_t)*index).data : NULL;
        if (step->action <= SST_ERASE) {
            apply_item_step(&array, step, literal);
        } else if (step->first >= 0) {
            size_t count = count_after(step, array.bytes.count / array.size);
            if (count > most_items) {
                array.work = MAX_WORK + 1;
            } else {
                resize(&array, count, literal);
            }
        }
    }

    sst_value result = {0};
    if (array.work <= MAX_WORK) {
        result = sst_value_make(arena, array.type, SST_ARRAY, array.bytes.items,
                                array.bytes.count / array.size);
    }
    free(array.bytes.items);
    return result;
}
