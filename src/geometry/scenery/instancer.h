// The instances of a PointInstancer.
#pragma once

#include "geometry/primvar.h"

typedef struct {
    sst_affine placement; // In the instancer's space.
    uint32_t prototype, index;
} sst_instance;

typedef struct {
    const sst_prim **prototypes; // NULL for one that is not on the stage.
    size_t prototype_count;
    sst_instance *items; // The instances that are active and visible, and have a prototype.
    size_t count, authored_count;
} sst_instances;

// Instances that are at fault are reported and left out. The result is in the arena.
sst_instances sst_instances_read(const sst_prim *prim, double time, sst_arena *arena);
