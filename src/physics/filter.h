// Which colliders pass through each other: by body, joint, articulation, pair or group.
#pragma once

#include "physics/physics.h"

typedef struct {
    const sst_scene *scene;
    sst_map pairs;     // Of bodies and colliders; each counts the reasons for it.
    sst_map groups;    // The pairs of groups of which the first names the second.
    int *articulation; // For each body: its articulation if that ignores itself, or SST_NONE.
    size_t *first;     // For each collider, and one more: where its groups start in `member_of`.
    int *member_of;
} sst_filters;

sst_filters sst_filters_make(const sst_scene *scene);
void sst_filters_free(sst_filters *filters);

bool sst_filters_separate(const sst_filters *filters, int first_collider, int second_collider);

// Takes away the reason that a joint gave, as when it breaks.
void sst_filters_release(sst_filters *filters, const sst_joint *joint);
