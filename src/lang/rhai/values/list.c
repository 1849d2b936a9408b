// Arrays and BLOBs.
#include "lang/rhai/values/value.h"

rhai_value sst_rhai_list(sst_rhai_type type, size_t capacity)
{
    enum { MOST_INLINE = 16 }; // Inline items take memory even once they are outgrown.
    size_t inline_count = capacity <= MOST_INLINE ? capacity : 0;
    rhai_array *array = rhai_allocate_object(sizeof *array + inline_count * sizeof(rhai_value));
    *array = (rhai_array){.header = {1}, .capacity = inline_count, .items = array->inline_items};
    sst_rhai_reserve(array, capacity);
    return (rhai_value){.array = array, .type = type};
}

void sst_rhai_reserve(rhai_array *array, size_t capacity)
{
    if (capacity <= array->capacity) {
        return;
    }

    size_t before = rhai_block_bytes(array);
    array->capacity = SST_MAX(SST_MAX(capacity, 4), 2 * array->count);
    if (array->items == array->block) {
        array->block = sst_reallocate(array->block, array->capacity, sizeof(rhai_value));
    } else {
        rhai_value *block = sst_reallocate(NULL, array->capacity, sizeof *block);
        sst_copy(block, array->items, array->count * sizeof *block);
        free(array->block);
        array->block = block;
    }
    array->items = array->block;
    rhai_count_bytes(before, rhai_block_bytes(array));
}

void sst_rhai_splice(rhai_array *array, size_t start, size_t removed, const rhai_value *items,
                     size_t count)
{
    SST_ASSERT(start + removed <= array->count);
    rhai_clear(array->items + start, array->items + start + removed);

    // Removing from the front moves no items.
    if (start == 0 && count <= removed) {
        array->items += removed - count;
        array->capacity -= removed - count;
    } else {
        sst_rhai_reserve(array, array->count - removed + count);
        memmove(array->items + start + count, array->items + start + removed,
                (array->count - start - removed) * sizeof *items);
    }

    for (size_t i = 0; i < count; i++) {
        array->items[start + i] = sst_rhai_retain(items[i]);
    }
    array->count = array->count - removed + count;
}

rhai_value sst_rhai_slice(rhai_value list, size_t start, size_t count)
{
    rhai_value slice = sst_rhai_list(list.type, count);
    sst_rhai_splice(slice.array, 0, 0, list.array->items + start, count);
    return slice;
}

rhai_value sst_rhai_array(void)
{
    return sst_rhai_list(SST_RHAI_ARRAY, 4);
}

void sst_rhai_push(rhai_value *array, rhai_value item)
{
    sst_rhai_unshare(array);
    rhai_append(array->array, item);
}

size_t sst_rhai_count(rhai_value value)
{
    if (value.type == SST_RHAI_MAP) {
        return value.map->count;
    }
    return rhai_is_list(value) ? value.array->count : 0;
}

rhai_value sst_rhai_item(rhai_value value, size_t index)
{
    if (index >= sst_rhai_count(value)) {
        return sst_rhai_unit();
    }
    if (value.type == SST_RHAI_MAP) {
        return sst_rhai_sorted(value.map)[index].value;
    }
    return value.array->items[index];
}
