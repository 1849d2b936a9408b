// The sizes of prims, in metres and in the world, from their triangles.
#pragma once

#include "geometry/scenery/scenery.h"

typedef struct {
    sst_bounds bounds;
    double area, volume; // The volume is NaN where a surface is not closed.
    uint64_t triangles;
} sst_measure;

// Zeroed is empty.
typedef struct {
    sst_map by_prim;
    sst_arena arena;
} sst_measures;

// A Gprim counts even when hidden. A PointInstancer sums its instances, and any other prim what is
// shown under it.
sst_measures sst_scenery_measure(const sst_scenery *scenery);
void sst_measures_free(sst_measures *measures);

// NULL for a prim with no geometry.
static inline const sst_measure *sst_measure_of(const sst_measures *measures, const sst_prim *prim)
{
    return sst_map_get(&measures->by_prim, SST_KEY(prim), 0).constant;
}
