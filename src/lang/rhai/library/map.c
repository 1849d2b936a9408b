// The standard functions of object maps.
#include "lang/rhai/library/library.h"

static bool contains(sst_rhai_native_call *call)
{
    const rhai_value *given = call->arguments;
    return rhai_return(call, sst_rhai_bool(sst_rhai_lookup(given[0].map, given[1].string)));
}

static bool get(sst_rhai_native_call *call)
{
    return sst_rhai_index(call->vm, call->arguments[0], call->arguments[1], &call->result);
}

static bool set(sst_rhai_native_call *call)
{
    rhai_assign(sst_rhai_insert(rhai_receiver(call)->map, call->arguments[1].string),
                sst_rhai_retain(call->arguments[2]));
    return true;
}

static bool clear(sst_rhai_native_call *call)
{
    rhai_assign(call->arguments, sst_rhai_map());
    return true;
}

static bool remove_key(sst_rhai_native_call *call)
{
    return rhai_return(call, sst_rhai_remove(rhai_receiver(call)->map, call->arguments[1].string));
}

enum { OVERWRITE, KEEP_EXISTING };

// mixin() and fill_with().
static bool merge(sst_rhai_native_call *call)
{
    rhai_map *map = rhai_receiver(call)->map;
    const rhai_map *other = call->arguments[1].map;
    for (const rhai_entry *entry = other->entries; entry < other->entries + other->count; entry++) {
        if (rhai_variant(call) == OVERWRITE || !sst_rhai_lookup(map, entry->key)) {
            rhai_assign(sst_rhai_insert(map, entry->key), sst_rhai_retain(entry->value));
        }
    }
    return true;
}

enum { KEYS, VALUES };

static bool list(sst_rhai_native_call *call)
{
    rhai_map *map = call->arguments->map;
    if (!map->sorted) { // Sorting costs an operation for each entry.
        rhai_charge(call->vm, (size_t)map->count * RHAI_BYTES_PER_OPERATION);
    }
    const rhai_entry *entries = sst_rhai_sorted(map);

    call->result = sst_rhai_list(SST_RHAI_ARRAY, map->count);
    for (size_t i = 0; i < map->count; i++) {
        rhai_value item =
            rhai_variant(call) == VALUES ? entries[i].value : rhai_string_value(entries[i].key);
        rhai_append(call->result.array, sst_rhai_retain(item));
    }
    return true;
}

const rhai_standard sst_rhai_map_functions[] = {{"contains", "=ms", contains, 0},
                                                {"get", "=ms", get, 0},
                                                {"set", "=&ms*", set, 0},
                                                {"clear", "&m", clear, 0},
                                                {"remove", "=&ms", remove_key, 0},
                                                {"mixin", "&mm", merge, OVERWRITE},
                                                {"fill_with", "&mm", merge, KEEP_EXISTING},
                                                {"keys", "m", list, KEYS},
                                                {"values", "m", list, VALUES},
                                                {0}};
