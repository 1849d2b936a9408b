// The life of values, and lists.
#include "lang/rhai/engine.h"

// Values that wait to be freed, so that a deep one does not exhaust the C stack.
typedef SST_VECTOR(rhai_value) backlog;

enum { DEEPEST_FREE = 32 };

static size_t block_bytes(const rhai_array *array)
{
    if (!array->block) {
        return 0;
    }
    return ((size_t)(array->items - array->block) + array->capacity) * sizeof *array->items;
}

static void destroy(rhai_value value, backlog *later, int depth);

static void drop(rhai_value value, backlog *later, int depth)
{
    if (value.type < SST_RHAI_STRING || --value.object->references) {
        return;
    }
    if (depth < DEEPEST_FREE) {
        destroy(value, later, depth + 1);
    } else {
        SST_PUSH(later, value);
    }
}

static void destroy(rhai_value value, backlog *later, int depth)
{
    size_t bytes = RHAI_OBJECT_BYTES;
    switch (value.type) {
    case SST_RHAI_STRING:
        bytes += value.string->capacity;
        break;
    case SST_RHAI_ARRAY:
    case SST_RHAI_BLOB:
        bytes += block_bytes(value.array);
        for (size_t i = 0; i < value.array->count; i++) {
            drop(value.array->items[i], later, depth);
        }
        free(value.array->block);
        break;
    case SST_RHAI_MAP:
        bytes += rhai_entry_bytes(value.map);
        for (size_t i = 0; i < value.map->count; i++) {
            drop(rhai_string_value(value.map->entries[i].key), later, depth);
            drop(value.map->entries[i].value, later, depth);
        }

        if (value.map->entries != value.map->room) {
            free(value.map->entries);
            free(value.map->slots);
        }
        break;
    case SST_RHAI_POINTER:
        drop(value.pointer->curried, later, depth);
        drop(rhai_module_value(value.pointer->instance), later, depth);
        sst_rhai_script_free(value.pointer->closure ? value.pointer->closure->script : NULL);
        break;
    case SST_RHAI_CELL:
        rhai_link_remove(&value.cell->link);
        drop(value.cell->value, later, depth);
        break;
    case SST_RHAI_MODULE:
        bytes = 0; // An instance is no value that a script can make.
        rhai_link_remove(&value.module->link);
        for (size_t i = 0; i < value.module->script->global_count; i++) {
            drop(value.module->globals[i], later, depth);
        }
        drop(value.module->provided, later, depth);
        drop(value.module->exports, later, depth);
        sst_rhai_script_free(value.module->script);
        break;
    default:
        break;
    }
    rhai_count_bytes(bytes, 0);
    free(value.object);
}

void sst_rhai_free_object(rhai_value value)
{
    if (value.type == SST_RHAI_STRING) {
        rhai_count_bytes(RHAI_OBJECT_BYTES + value.string->capacity, 0);
        free(value.object);
        return;
    }
    backlog later = {0};
    destroy(value, &later, 0);
    while (later.count) {
        destroy(later.items[--later.count], &later, 0);
    }
    if (later.items) {
        free(later.items);
    }
}

void sst_rhai_unshare(rhai_value *value)
{
    if (value->object->references == 1) {
        return;
    }
    value->object->references--;
    if (value->type == SST_RHAI_STRING) {
        value->string = sst_rhai_new_string(rhai_view_of(value->string), 0).string;
    } else if (value->type == SST_RHAI_MAP) {
        value->map = sst_rhai_copy_map(value->map).map;
    } else {
        value->array = sst_rhai_slice(*value, 0, value->array->count).array;
    }
}

rhai_value sst_rhai_range(rhai_range_kind kind, rhai_value start, rhai_value end, rhai_value step)
{
    rhai_range *range = rhai_allocate_object(sizeof *range);
    *range = (rhai_range){{1}, kind, start, end, step};
    return (rhai_value){.range = range, .type = SST_RHAI_RANGE};
}

const char *sst_rhai_type_name(rhai_value value)
{
    static const char *const names[] = {"()",        "bool",   "i64",    "f64",   "char",
                                        "timestamp", "string", "array",  "map",   "blob",
                                        "range",     "Fn",     "shared", "module"};
    bool inclusive = value.type == SST_RHAI_RANGE && value.range->kind == RHAI_INCLUSIVE;
    return inclusive ? "range=" : names[value.type];
}

rhai_value sst_rhai_list(sst_rhai_type type, size_t capacity)
{
    enum { MOST_INLINE = 16 }; // Room that is outgrown stays with the array, so keep it small.
    size_t room = capacity <= MOST_INLINE ? capacity : 0;
    rhai_array *array = rhai_allocate_object(sizeof *array + room * sizeof(rhai_value));
    *array = (rhai_array){.header = {1}, .capacity = room, .items = array->room};
    sst_rhai_reserve(array, capacity);
    return (rhai_value){.array = array, .type = type};
}

void sst_rhai_reserve(rhai_array *array, size_t capacity)
{
    if (capacity <= array->capacity) {
        return;
    }

    size_t before = block_bytes(array);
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
    rhai_count_bytes(before, block_bytes(array));
}

void sst_rhai_splice(rhai_array *array, size_t start, size_t removed, const rhai_value *items,
                     size_t count)
{
    rhai_clear(array->items + start, array->items + start + removed);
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
    return rhai_is_list(value) ? value.array->items[index]
                               : sst_rhai_sorted(value.map)[index].value;
}
