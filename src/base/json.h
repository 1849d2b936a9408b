// Helpers that jansson lacks. Each function that returns JSON returns a new reference.
#pragma once

#include <jansson.h>

#include "base/math.h"

// Empty where the object has no text under that key.
static inline const char *sst_json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

// Text that is not UTF-8 is mended, and NULL becomes null.
json_t *sst_json_text(const char *text);

// JSON has no infinity or NaN, so such numbers become null.
json_t *sst_json_number(double value);
json_t *sst_json_vector(sst_vec3 value); // [x, y, z]
json_t *sst_json_quat(sst_quat value);   // [w, x, y, z]

// About how much memory a value takes. Accepts NULL.
size_t sst_json_bytes(const json_t *value);
