// The tests that stand in braces in a path expression, such as `isa:Mesh and not kind:component`.
#pragma once

#include "usd/stage/stage.h"

// False where the predicate is malformed, or calls a function that OpenUSD does not have.
bool sst_predicate_test(const char *predicate, const sst_prim *prim, sst_arena *arena, bool *holds);
