// Between Rhai's values and the JSON of commands and events.
#include "sim/programs/rhai/script.h"

enum { DEEPEST = 64, OPERATIONS_PER_VALUE = 4, BYTES_PER_OPERATION = 8 };

static json_t *convert(sst_rhai *vm, sst_rhai_value value, int depth);

static json_t *convert_items(sst_rhai *vm, sst_rhai_value value, int depth)
{
    if (depth > DEEPEST) {
        sst_rhai_fail(vm, "a value in a command, an event or a blackboard may be at most %d deep",
                      DEEPEST);
        return NULL;
    }

    json_t *all = value.type == SST_RHAI_ARRAY ? json_array() : json_object();
    for (size_t i = 0; i < sst_rhai_count(value); i++) {
        size_t key_size = 0;
        const char *key = sst_rhai_as_text(sst_rhai_key(value, i), &key_size);
        json_t *item = NULL;
        if (sst_rhai_spend(vm, key_size / BYTES_PER_OPERATION)) {
            item = convert(vm, sst_rhai_item(value, i), depth + 1);
        }
        if (!item) {
            json_decref(all);
            return NULL;
        }
        if (key) {
            json_object_set_new_nocheck(all, key, item);
        } else {
            json_array_append_new(all, item);
        }
    }
    return all;
}

// A string; or what JSON has no form for, as it is printed.
static json_t *convert_to_text(sst_rhai *vm, sst_rhai_value value)
{
    sst_text text = {0};
    sst_rhai_format(&text, value, SST_RHAI_DISPLAY);
    json_t *json = NULL;
    if (sst_rhai_spend(vm, text.count / BYTES_PER_OPERATION)) {
        json = json_string_nocheck(sst_text_string(&text));
    }
    free(text.items);
    return json;
}

// Values share their parts, so a small one can stand for a huge tree; the budget bounds that.
static json_t *convert(sst_rhai *vm, sst_rhai_value value, int depth)
{
    if (!sst_rhai_spend(vm, OPERATIONS_PER_VALUE)) {
        return NULL;
    }

    switch (value.type) {
    case SST_RHAI_UNIT:
        return json_null();
    case SST_RHAI_BOOL:
        return json_boolean(value.integer);
    case SST_RHAI_INT:
        return json_integer(value.integer);
    case SST_RHAI_FLOAT:
        return sst_json_number(value.real);
    case SST_RHAI_ARRAY:
    case SST_RHAI_MAP:
        return convert_items(vm, value, depth);
    default:
        return convert_to_text(vm, value);
    }
}

json_t *sst_rhai_to_json(sst_rhai *vm, sst_rhai_value value)
{
    return convert(vm, value, 1);
}

sst_rhai_value sst_rhai_from_json(const json_t *json)
{
    sst_rhai_value all;
    switch (json ? json_typeof(json) : JSON_NULL) {
    case JSON_OBJECT:
        all = sst_rhai_map();
        for (void *at = json_object_iter((json_t *)json); at;
             at = json_object_iter_next((json_t *)json, at)) {
            sst_rhai_set(&all, json_object_iter_key(at),
                         sst_rhai_from_json(json_object_iter_value(at)));
        }
        return all;
    case JSON_ARRAY:
        all = sst_rhai_array();
        for (size_t i = 0; i < json_array_size(json); i++) {
            sst_rhai_push(&all, sst_rhai_from_json(json_array_get(json, i)));
        }
        return all;
    case JSON_STRING:
        return sst_rhai_string_sized(json_string_value(json), json_string_length(json));
    case JSON_INTEGER:
        return sst_rhai_int(json_integer_value(json));
    case JSON_REAL:
        return sst_rhai_float(json_real_value(json));
    case JSON_NULL:
        return sst_rhai_unit();
    default:
        return sst_rhai_bool(json_is_true(json));
    }
}
