// The points at which two shapes touch, or may touch within a substep.
#pragma once

#include "engine/collision/separation.h"

// A point that can be placed at any poses of the two shapes, near those at which it was found.
typedef struct {
    sst_anchor anchors[2];
    int reference;   // The side whose face or edge gives the normal, or SST_NONE for neither.
    sst_vec3 normal; // From the first to the second: in that side's frame, or else in the world.

    // At the poses where it was found.
    sst_vec3 found_at, found_normal;
    double found_gap;
} sst_manifold_point;

typedef SST_VECTOR(sst_manifold_point) sst_manifold;

// A manifold point at some poses.
typedef struct {
    sst_vec3 point; // On the side that is not the reference.
    sst_vec3 normal;
    double gap;
    sst_vec3 cores[2]; // Where the anchors' fixed points are.
    bool rolls[2];
} sst_placed_point;

sst_placed_point sst_manifold_point_place(const sst_manifold_point *point,
                                          const sst_collision_shape *const shapes[2],
                                          sst_pose first, sst_pose second);

// Adds the points of two convex shapes whose gap is less than `margin`.
void sst_manifold_add(sst_manifold *manifold, sst_convex pair[2], const sst_separation *separation,
                      double margin, double slop);

// Keeps the few of the points from `first` on that span their patch.
void sst_manifold_reduce(sst_manifold *manifold, size_t first, double slop);

// ---- continuous.c and surface.c ----

// Two shapes over one substep. A half space or a surface must be the first.
typedef struct {
    const sst_collision_shape *shapes[2];
    sst_shape_sweep sweeps[2];
    double margin; // Points are wanted up to this gap.
    double slop;   // An overlap below this is no collision.
} sst_pair_motion;

// What a search leaves for the next one of the same pair. Zeroed is nothing.
typedef struct {
    sst_vec3 normal;
    uint32_t vertices[2];
} sst_separation_cache;

// Places two convex shapes where they first collide, or else at the end of the substep. False if
// they stay farther apart than the margin.
bool sst_find_encounter(const sst_pair_motion *motion, sst_separation_cache *cache,
                        sst_convex pair[2], sst_separation *separation);

// Adds the points of any two shapes, of which the second is convex.
void sst_collide(const sst_pair_motion *motion, sst_separation_cache *cache,
                 sst_manifold *manifold);

// The same for a surface.
void sst_collide_surface(const sst_pair_motion *motion, sst_manifold *manifold);
