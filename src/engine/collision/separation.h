// How two convex shapes lie against each other: the direction that parts them best.
#pragma once

#include "engine/collision/shape.h"

typedef struct {
    sst_vec3 normal;       // From the first shape to the second.
    double gap;            // Along the normal; negative where they overlap.
    sst_vec3 witnesses[2]; // The points of the cores that are nearest, or deepest.

    // The shapes only graze: a face of one that points another way parts them as well. So it is for
    // a crate and the side of the next slab in a flush floor.
    bool grazes;
} sst_separation;

// A direction to start from, where nothing is known of the pair.
sst_vec3 sst_guess_normal(sst_convex pair[2]);

// Improves on a guess of the normal. Lengths below `slop` count as none. A half space must be the
// first of the pair.
sst_separation sst_separate(sst_convex pair[2], sst_vec3 guess, double slop);

// gjk.c: the nearest points of two cores that are apart when the second is moved by `lift`.
typedef struct {
    sst_vec3 normal;
    sst_vec3 witnesses[2]; // Without the lift.
    bool on_face;          // Three points were needed, so the normal is that of their plane.
} sst_nearest_points;

// The result means nothing if the cores overlap. Each shape's `vertex` becomes the one that is
// nearest to its witness.
sst_nearest_points sst_gjk(sst_convex pair[2], sst_vec3 guess, sst_vec3 lift);
