// Where prims are: xformOps, composed down the tree. Results are in the stage's own units.
#pragma once

#include "base/math.h"
#include "usd/stage/resolve/resolve.h"

// `resets` is set where the prim ignores its ancestors. An op that cannot be read is reported.
sst_affine sst_local_transform(const sst_prim *prim, double time, bool *resets);
sst_affine sst_world_transform(const sst_prim *prim, double time);

// Caches the world transforms of many prims at one time. Set `time` and zero the rest.
typedef struct {
    double time;
    sst_map known; // The transforms of prims that have children.
    const sst_prim
        *leaf; // The last prim with none: callers ask about one leaf several times in a row.
    sst_affine of_leaf;
    sst_arena arena;
} sst_transforms;

sst_affine sst_transforms_get(sst_transforms *transforms, const sst_prim *prim);
void sst_transforms_free(sst_transforms *transforms);

typedef SST_VECTOR(double) sst_time_codes;

// Adds the time codes at which an attribute has samples. A spline adds each of the stage's codes.
void sst_attribute_times(const sst_prim *prim, const char *name, sst_time_codes *times);

// Adds those of the ops of a prim and of its ancestors below `top`, which may be NULL. Then it
// sorts the times and removes repeats.
void sst_transform_times(const sst_prim *prim, const sst_prim *top, sst_time_codes *times);
