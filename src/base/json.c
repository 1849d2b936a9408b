#include "base/json.h"

#include "base/findings.h"

json_t *sst_json_text(const char *text)
{
    if (!text) {
        return json_null();
    }

    json_t *json = json_string(text);
    if (!json) {
        sst_arena arena = {0};
        json = json_string(sst_printable(&arena, text, strlen(text)));
        sst_arena_free(&arena);
    }
    return json;
}

json_t *sst_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *sst_json_vector(sst_vec3 value)
{
    return json_pack("[o, o, o]", sst_json_number(value.x), sst_json_number(value.y),
                     sst_json_number(value.z));
}

json_t *sst_json_quat(sst_quat value)
{
    return json_pack("[o, o, o, o]", sst_json_number(value.w), sst_json_number(value.x),
                     sst_json_number(value.y), sst_json_number(value.z));
}

size_t sst_json_bytes(const json_t *value)
{
    enum { BYTES_PER_VALUE = 64 };
    size_t bytes = value ? BYTES_PER_VALUE + json_string_length(value) : 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        bytes += sst_json_bytes(json_array_get(value, i));
    }

    json_t *object = (json_t *)value;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        bytes += strlen(json_object_iter_key(at)) + sst_json_bytes(json_object_iter_value(at));
    }
    return bytes;
}
