// Convex stand-ins for meshes. Results are in the arena.
#pragma once

#include "geometry/mesh.h"

// It has no triangles where the points lie on one line. Points in one plane give a plate a
// thousandth as thick as it is wide, and set `flat`, which may be NULL.
sst_mesh sst_convex_hull(const sst_vec3 *points, size_t count, sst_arena *arena, bool *flat);

typedef struct {
    const sst_mesh *items;
    size_t count;
} sst_hulls;

// Hulls that together fill a welded mesh, from CoACD or from the cache of its earlier answers.
// None where that library cannot be loaded or gives none.
sst_hulls sst_decompose(const sst_mesh *mesh, sst_arena *arena);
