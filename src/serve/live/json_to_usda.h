// Printing JSON values as usda.
#pragma once

#include <jansson.h>

#include "usd/layer/value.h"

// `kind` is from sst_value_kind. NULL where the value is not of that kind.
const char *sst_json_to_usda(sst_arena *arena, sst_value kind, const json_t *value);
