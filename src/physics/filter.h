// Which colliders pass through each other: by body, joint, articulation, pair or group.
#pragma once

#include "physics/physics.h"

// An index over a scene, which must outlive it.
typedef struct {
    const sst_scene *scene;
    sst_map pairs;  // For two bodies or colliders: how many joints and filters keep them apart.
    sst_map groups; // The pairs of groups in which the first lists the second as filtered.

    // For each body: its articulation if that has no self-collision; otherwise SST_NONE.
    int *articulation;

    // The groups of collider i are member_of[first[i]] up to, but not including, [first[i + 1]].
    size_t *first;
    int *member_of;
} sst_filters;

sst_filters sst_filters_make(const sst_scene *scene);
void sst_filters_free(sst_filters *filters);

// Whether two colliders pass through each other.
bool sst_filters_separate(const sst_filters *filters, int first_collider, int second_collider);

// Stops a joint from keeping its bodies apart, as when the joint breaks.
void sst_filters_release(sst_filters *filters, const sst_joint *joint);
