// One step of Catmull-Clark or Loop subdivision, with OpenSubdiv's rules for creases and corners.
//
// The points and each primvar are nets over the same faces. A net has edges of its own, so the
// seams of a face-varying primvar are simply its boundaries.
#pragma once

#include "geometry/shapes/polygons.h"

#define SST_SHARP 10.0 // A sharpness that never wears off.

typedef struct {
    sst_faces faces;
    const float *creases; // The sharpness of the edge that leaves each slot; or NULL.
    int depth;            // How many steps led here.
    bool loop, smooth_triangles;
} sst_level;

typedef struct {
    uint32_t ends[2];
    uint32_t faces[2], slots[2]; // The first two that run along it.
    uint32_t face_count;
    float sharpness; // SST_SHARP unless it has exactly two faces.
} sst_edge;

typedef struct {
    sst_edge *items;
    size_t count;
    const uint32_t *of_slots;
} sst_edges;

typedef struct {
    sst_primvar data;
    bool linear;
    const float *corners; // The sharpness of each of the first items, before any step.
    size_t corner_count;
    bool straight_boundaries;
} sst_net;

static inline uint32_t sst_next_slot(const sst_faces *faces, size_t face, uint32_t slot)
{
    return slot + 1 == faces->starts[face + 1] ? faces->starts[face] : slot + 1;
}

sst_edges sst_edges_find(const sst_level *level, const uint32_t *indices, sst_arena *arena);

sst_level sst_level_refine(const sst_level *level, sst_arena *arena);

// The new items are those of the old ones, then of the edges, then (unless `loop`) of the faces.
const double *sst_net_refine(const sst_level *level, const sst_net *net, const sst_edges *edges,
                             sst_arena *arena);
const uint32_t *sst_indices_refine(const sst_level *level, const sst_primvar *data,
                                   const sst_edges *edges, sst_arena *arena);

// Where endless steps would take each item. The level must have come from at least one.
const double *sst_net_limit(const sst_level *level, const sst_net *net, const sst_edges *edges,
                            sst_arena *arena);
