// The empty space around a shape, as a convex decomposition needs to know it: which points are in
// the shape, and a sample of those that a good hull must not cover.
#pragma once

#include "geometry/shapes/box_tree.h"
#include "geometry/shapes/mesh.h"

// A point outside the shape, and its distance from the surface.
typedef struct {
    sst_vec3 point;
    double clearance;
} sst_void;

typedef struct {
    sst_mesh mesh; // The shape, simplified. Its longest side is one.
    bool closed;
    sst_box_tree tree;
    SST_VECTOR(sst_void) voids;

    // All the work of the decomposition so far, in tests of a box or their like. It is counted and
    // not timed, so that the result does not depend on the machine's load.
    uint64_t work;
} sst_space;

// Finds voids inside `hull` with a clearance of at least `tolerance`. Set the space's `mesh` and
// `closed` first.
void sst_space_survey(sst_space *space, const sst_mesh *hull, double tolerance);
void sst_space_free(sst_space *space);

// The distance to the surface, up to `most`. The search ends once it is known to be below `least`.
double sst_space_clearance(sst_space *space, sst_vec3 point, double least, double most);

// Points that are spread evenly over the unit cube, however few are taken from the index 1 on.
sst_vec3 sst_even_point(int index);

// An open mesh has an inside only where it surrounds a point on all six sides.
bool sst_space_is_solid(sst_space *space, sst_vec3 point);
