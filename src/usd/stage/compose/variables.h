// Variable expressions, such as `"./robot_${MODEL}.usda"`, in asset paths and variant selections.
#pragma once

#include "usd/layer/value.h"

// The text itself unless it is in back quotes; then its result, which is empty for None.
// NULL after an error has been reported at `where`, on `prim`.
sst_name sst_expand_variables(sst_context *context, sst_name text, sst_value variables,
                              sst_location where, const sst_path *prim);
