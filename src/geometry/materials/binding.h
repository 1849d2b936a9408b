// Which material a prim has: UsdShade's direct and collection bindings, with strength and purpose.
#pragma once

#include "usd/stage/collections/collection.h"

// Caches the bindings of each prim that it has read. Set `purpose` and zero the rest.
typedef struct {
    const char *purpose; // "physics" or "preview"; bindings for all purposes come second.
    sst_map by_prim;
    sst_arena arena;
    SST_VECTOR(sst_collection *) collections;
} sst_bindings;

// NULL where no material is bound.
const sst_prim *sst_bound_material(sst_bindings *bindings, const sst_prim *prim);
void sst_bindings_free(sst_bindings *bindings);
