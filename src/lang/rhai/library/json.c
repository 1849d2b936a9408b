// parse_json(): JSON text as values.
#include <jansson.h>

#include "lang/rhai/library/library.h"

// After a failure, *value still holds a reference to release.
static bool convert(sst_rhai *vm, json_t *json, rhai_value *value)
{
    if (!rhai_count_operation(vm)) {
        return false;
    }

    if (json_is_object(json)) {
        *value = sst_rhai_map();
        for (void *member = json_object_iter(json); member;
             member = json_object_iter_next(json, member)) {
            rhai_value item = sst_rhai_unit();
            bool done = convert(vm, json_object_iter_value(member), &item);
            sst_rhai_set(value, json_object_iter_key(member), item);
            if (!done) {
                return false;
            }
        }
    } else if (json_is_array(json)) {
        *value = sst_rhai_list(SST_RHAI_ARRAY, json_array_size(json));
        for (size_t i = 0; i < json_array_size(json); i++) {
            rhai_append(value->array, sst_rhai_unit());
            if (!convert(vm, json_array_get(json, i), &value->array->items[i])) {
                return false;
            }
        }
    } else if (json_is_string(json)) {
        *value = sst_rhai_string_sized(json_string_value(json), json_string_length(json));
    } else if (json_is_integer(json)) {
        *value = sst_rhai_int(json_integer_value(json));
    } else if (json_is_real(json)) {
        *value = sst_rhai_float(json_real_value(json));
    } else if (json_is_boolean(json)) {
        *value = sst_rhai_bool(json_is_true(json));
    }

    return sst_rhai_check_size(vm, value->type, rhai_size(*value));
}

bool sst_rhai_parse_json(sst_rhai_native_call *call)
{
    const rhai_string *text = call->arguments->string;

    // Parsing cannot be interrupted, so it is paid for first, at an operation for two bytes.
    if (!sst_rhai_spend(call->vm, text->size / 2)) {
        return false;
    }

    json_error_t error;
    json_t *json = json_loadb(text->bytes, text->size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (!json) {
        return sst_rhai_raise(call->vm, "ErrorParsing", "this is not JSON: %s, on its line %d",
                              error.text, error.line);
    }

    bool done = convert(call->vm, json, &call->result);
    json_decref(json);
    return done;
}
