// A mesh of triangles, ready to be collided with.
#pragma once

#include "engine/collision/shape.h"
#include "geometry/shapes/box_tree.h"

#define SST_BORDER UINT32_MAX

struct sst_collision_mesh {
    const sst_mesh *mesh;
    sst_box_tree tree;

    // For the edge from each corner to the next: the far point of the triangle on the other side of
    // that edge, or SST_BORDER.
    const uint32_t *beyond;
};

// The result is in the arena. The mesh must be welded, and last as long.
const sst_collision_mesh *sst_collision_mesh_create(const sst_mesh *mesh, sst_arena *arena);
