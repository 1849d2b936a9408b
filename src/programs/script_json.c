// Between Rhai's values and the JSON of commands and events.
#include "programs/script.h"

enum { DEEPEST = 64, MOST_VALUES = 1 << 20 };

// Values share their parts, so a small one can stand for a huge tree; `room` bounds that.
static json_t *convert(sst_rhai_value value, int depth, size_t *room)
{
    size_t size;
    const char *text = sst_rhai_as_text(value, &size);
    bool is_array = value.type == SST_RHAI_ARRAY;
    if (depth > DEEPEST || !*room) {
        return json_null();
    }
    *room -= SST_MIN(*room, 1 + (text ? size / 16 : 0));
    if (is_array || value.type == SST_RHAI_MAP) {
        json_t *all = is_array ? json_array() : json_object();
        for (size_t i = 0; i < sst_rhai_count(value) && *room; i++) {
            json_t *item = convert(sst_rhai_item(value, i), depth + 1, room);
            if (is_array) {
                json_array_append_new(all, item);
            } else {
                json_object_set_new_nocheck(all, sst_rhai_as_text(sst_rhai_key(value, i), NULL),
                                            item);
            }
        }
        return all;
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
    case SST_RHAI_STRING:
        return json_string_nocheck(text);
    default: {
        sst_text shown = {0};
        sst_rhai_format(&shown, value, SST_RHAI_DISPLAY);
        json_t *json = json_string_nocheck(sst_text_string(&shown));
        free(shown.items);
        return json;
    }
    }
}

json_t *sst_rhai_to_json(sst_rhai_value value)
{
    return convert(value, 0, &(size_t){MOST_VALUES});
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
