// Freeing and copying values.
#include "lang/rhai/engine.h"

// Values that wait to be freed, so that a deep one does not exhaust the C stack.
typedef SST_VECTOR(rhai_value) rhai_free_queue;

enum { DEEPEST_FREE = 32 };

static void destroy(rhai_value value, rhai_free_queue *queue, int depth);

static void drop(rhai_value value, rhai_free_queue *queue, int depth)
{
    if (value.type < SST_RHAI_STRING || --value.object->references) {
        return;
    }
    if (depth < DEEPEST_FREE) {
        destroy(value, queue, depth + 1);
    } else {
        SST_PUSH(queue, value);
    }
}

static void destroy(rhai_value value, rhai_free_queue *queue, int depth)
{
    size_t bytes = RHAI_OBJECT_BYTES;
    switch (value.type) {
    case SST_RHAI_STRING:
        bytes += value.string->capacity;
        break;
    case SST_RHAI_ARRAY:
    case SST_RHAI_BLOB:
        bytes += rhai_block_bytes(value.array);
        for (size_t i = 0; i < value.array->count; i++) {
            drop(value.array->items[i], queue, depth);
        }
        free(value.array->block);
        break;
    case SST_RHAI_MAP:
        bytes += rhai_entry_bytes(value.map);
        for (size_t i = 0; i < value.map->count; i++) {
            drop(rhai_string_value(value.map->entries[i].key), queue, depth);
            drop(value.map->entries[i].value, queue, depth);
        }
        if (value.map->entries != value.map->inline_entries) {
            free(value.map->entries);
            free(value.map->slots);
        }
        break;
    case SST_RHAI_POINTER:
        drop(value.pointer->curried, queue, depth);
        drop(rhai_module_value(value.pointer->instance), queue, depth);
        if (value.pointer->closure) {
            sst_rhai_script_free(value.pointer->closure->script);
        }
        break;
    case SST_RHAI_CELL:
        rhai_link_remove(&value.cell->link);
        drop(value.cell->value, queue, depth);
        break;
    case SST_RHAI_MODULE:
        bytes = 0; // An instance does not count as a script's memory.
        rhai_link_remove(&value.module->link);
        for (size_t i = 0; i < value.module->script->global_count; i++) {
            drop(value.module->globals[i], queue, depth);
        }
        drop(value.module->provided, queue, depth);
        drop(value.module->exports, queue, depth);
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

    rhai_free_queue queue = {0};
    destroy(value, &queue, 0);
    while (queue.count) {
        destroy(queue.items[--queue.count], &queue, 0);
    }
    if (queue.items) {
        free(queue.items);
    }
}

void sst_rhai_unshare(rhai_value *value)
{
    SST_ASSERT(value->type == SST_RHAI_STRING || value->type == SST_RHAI_MAP ||
               rhai_is_list(*value));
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
    SST_ASSERT(value.type < SST_COUNT(names));
    bool inclusive = value.type == SST_RHAI_RANGE && value.range->kind == RHAI_INCLUSIVE;
    return inclusive ? "range=" : names[value.type];
}
