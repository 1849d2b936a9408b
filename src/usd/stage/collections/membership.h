// Whether a prim is among those that a path expression selects.
#pragma once

#include "usd/stage/stage.h"

// The expression is absolute, and names no other collection. A part that cannot be evaluated
// matches nothing, and *unsupported is set to it.
bool sst_expression_matches(const char *expression, const sst_prim *prim, const char **unsupported);
