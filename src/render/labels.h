// Classes and instances from UsdSemantics labels, numbered from 1 in the order of the prims.
#pragma once

#include "geometry/scenery/scenery.h"

typedef struct {
    sst_names labels; // None for what is unlabelled.

    // Only an instance has these.
    const sst_prim *prim;
    uint32_t class_number;
    uint32_t index; // In a PointInstancer; otherwise UINT32_MAX.
} sst_identity;

// Set `taxonomy` and zero the rest. The numbers stay the same from one time to the next.
typedef struct {
    const char *taxonomy;
    SST_VECTOR(sst_identity) classes, instances;
    sst_map class_numbers, instance_numbers;
    sst_map by_slot;
    sst_arena arena;
} sst_labels;

// Numbers what is new in a scenery that has just been read.
void sst_labels_read(sst_labels *labels, const sst_scenery *scenery);
void sst_labels_free(sst_labels *labels);

uint32_t sst_class_number(const sst_labels *labels, const sst_placement *placement, uint32_t slot);
uint32_t sst_instance_number(const sst_labels *labels, const sst_placement *placement,
                             uint32_t slot);
