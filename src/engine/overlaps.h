// The colliders that start inside each other.
#pragma once

#include "engine/engine.h"

typedef struct {
    int colliders[2];
    double depth;
} sst_overlap;

typedef SST_VECTOR(sst_overlap) sst_overlaps;

// Lists the colliders that would push each other apart, and overlap by more than `least_depth`, in
// an engine that has taken no step. Release the result with free(overlaps.items).
//
// A decomposition takes seconds, so the caller may give such a collider its hull instead, and mark
// it in `concave`. Where that hull overlaps something, samples of the mesh itself give the depth.
sst_overlaps sst_engine_overlaps(const sst_engine *engine, const bool *concave, double least_depth);
