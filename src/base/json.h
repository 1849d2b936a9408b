// What jansson lacks.
#pragma once

#include <jansson.h>

// Empty where the object has no text under that key.
static inline const char *sst_json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
