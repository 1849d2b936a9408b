// Convex hulls, by Qhull. Results are in the arena.
#pragma once

#include "geometry/shapes/mesh.h"

// The hull has no triangles where the points lie on one line. Points in one plane give a plate a
// thousandth as thick as it is wide, and set `flat`, which may be NULL.
sst_mesh sst_convex_hull(const sst_vec3 *points, size_t count, sst_arena *arena, bool *flat);

typedef struct {
    const sst_mesh *items;
    size_t count;
} sst_hulls;

// The hull of some of the points, 360 at most, such that no other is further than `error`
// outside it unless that limit is reached. With an error of zero it is the hull of them all.
sst_mesh sst_convex_hull_within(const sst_vec3 *points, size_t count, double error,
                                sst_arena *arena);

// The points x with normal·x = level. The normal is a unit vector.
typedef struct {
    sst_vec3 normal;
    double level;
} sst_plane;

typedef struct {
    const sst_plane *items;
    size_t count;
} sst_planes;

// The planes of a hull's faces, with their normals outward.
sst_planes sst_hull_planes(const sst_mesh *hull, sst_arena *arena);

// Whether normal·point <= level for every plane. False where there are no planes.
bool sst_planes_hold(sst_planes planes, sst_vec3 point);
