// Where prims are: xformOps, composed down the tree. Results are in the stage's own units.
#pragma once

#include "base/math.h"
#include "usd/stage/resolve/resolve.h"

// `resets` is set where the prim ignores its ancestors. An op that cannot be read is reported.
sst_affine sst_local_transform(const sst_prim *prim, double time, bool *resets);
sst_affine sst_world_transform(const sst_prim *prim, double time);

// The world transforms of many prims at one time, each worked out once. Zero all but `time`.
typedef struct {
    double time;
    sst_map known; // Of prims with children. Most prims have none, and are asked about in a row.
    const sst_prim *leaf;
    sst_affine of_leaf;
    sst_arena arena;
} sst_transforms;

sst_affine sst_transforms_get(sst_transforms *transforms, const sst_prim *prim);
void sst_transforms_free(sst_transforms *transforms);

typedef SST_VECTOR(double) sst_time_codes;

// Adds the time codes at which an attribute has samples, or for a spline each of the stage's codes.
void sst_attribute_times(const sst_prim *prim, const char *name, sst_time_codes *times);

// The same for the ops of the prim and of its ancestors below `top`, which may be NULL; sorted.
void sst_transform_times(const sst_prim *prim, const sst_prim *top, sst_time_codes *times);
