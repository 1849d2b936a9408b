// The standard functions of object maps.
#include "lang/rhai/library/library.h"

static bool contains(sst_rhai_native_call *call)
{
    const rhai_value *given = call->arguments;
    return rhai_give(call, sst_rhai_bool(sst_rhai_lookup(given[0].map, given[1].string)));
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
    return rhai_give(call, sst_rhai_remove(rhai_receiver(call)->map, call->arguments[1].string));
}

// mixin(), or with the variant fill_with(), which keeps the values that are there.
static bool merge(sst_rhai_native_call *call)
{
    rhai_map *map = rhai_receiver(call)->map;
    const rhai_map *other = call->arguments[1].map;
    for (const rhai_entry *it = other->entries; it < other->entries + other->count; it++) {
        if (!rhai_variant(call) || !sst_rhai_lookup(map, it->key)) {
            rhai_assign(sst_rhai_insert(map, it->key), sst_rhai_retain(it->value));
        }
    }
    return true;
}

// keys(), or with the variant values().
static bool list(sst_rhai_native_call *call)
{
    rhai_map *map = call->arguments->map;
    rhai_charge(call->vm, map->sorted ? 0 : (size_t)map->count * 256);
    const rhai_entry *entries = sst_rhai_sorted(map);
    call->result = sst_rhai_list(SST_RHAI_ARRAY, map->count);
    for (size_t i = 0; i < map->count; i++) {
        rhai_value item = rhai_variant(call) ? entries[i].value : rhai_string_value(entries[i].key);
        rhai_append(call->result.array, sst_rhai_retain(item));
    }
    return true;
}

const rhai_standard sst_rhai_map_functions[] = {
    {"contains", "=ms", contains, 0},  {"get", "=ms", get, 0},
    {"set", "=&ms*", set, 0},          {"clear", "&m", clear, 0},
    {"remove", "=&ms", remove_key, 0}, {"mixin", "&mm", merge, false},
    {"fill_with", "&mm", merge, true}, {"keys", "m", list, false},
    {"values", "m", list, true},       {0}};
