// Variable expressions, such as `"./robot_${MODEL}.usda"`, in asset paths and variant selections.
#pragma once

#include "usd/layer/value.h"

// Evaluates text that is in back quotes, and returns any other text as it is. None gives the empty
// name. Returns NULL after reporting an error at `where`, on `prim`.
sst_name sst_expand_variables(sst_context *context, sst_name text, sst_value variables,
                              sst_location where, const sst_path *prim);
