// Convex parts that together stand for a mesh.
#pragma once

#include "geometry/convex/hull.h"

enum { SST_MOST_HULLS = 128 };

typedef struct {
    sst_hulls hulls; // None where a stop was requested.

    // Where the limits ended the work early: the depth of the deepest hollow that the parts fill,
    // up to a tenth of the mesh's longest side. Otherwise zero.
    double filled_depth;
} sst_decomposition;

// Takes a welded mesh that is not flat. It shows its progress under `name` where standard error is
// a terminal. The same mesh gives the same parts, which are in the arena.
sst_decomposition sst_decompose(const sst_mesh *mesh, const char *name, sst_arena *arena);

// The same, where a part may reach `tolerance` into empty space. That is a share of the longest
// side, and at most 0.05. Parts may then overlap, so that fewer are needed. With `solid`, the mesh
// counts as closed whatever gaps it has.
sst_decomposition sst_decompose_within(const sst_mesh *mesh, double tolerance, bool solid,
                                       const char *name, sst_arena *arena);

// Decomposes a mesh through a cache of earlier answers in the user's cache folder.
sst_decomposition sst_decompose_cached(const sst_mesh *mesh, const char *name, sst_arena *arena);
