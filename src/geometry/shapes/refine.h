// One step of Catmull-Clark or Loop subdivision, with OpenSubdiv's rules for creases and corners.
//
// The points and each primvar are control nets over the same faces. A net has edges of its own, so
// the seams of a face-varying primvar are simply its boundaries.
#pragma once

#include "geometry/shapes/polygons.h"

#define SST_SHARP 10.0 // A sharpness that never wears off.

// The faces after some steps of subdivision.
typedef struct {
    sst_faces faces;
    const float *creases; // The sharpness of the edge that leaves each slot; or NULL.
    int depth;            // How many steps led here.
    bool loop, smooth_triangles;
} sst_level;

typedef struct {
    uint32_t ends[2];
    uint32_t faces[2], slots[2]; // The first two faces that run along the edge, and where they do.
    uint32_t face_count;
    float sharpness; // SST_SHARP unless it has exactly two faces.
} sst_edge;

typedef struct {
    sst_edge *items;
    size_t count;
    const uint32_t *of_slots; // The edge that leaves each slot.
} sst_edges;

// A control net: the values that are subdivided, which are called its items.
typedef struct {
    sst_primvar data;
    bool linear;          // The items are interpolated, and not smoothed.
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

// The new items are in this order: one for each old item, one for each edge, and, for
// Catmull-Clark, one for each face.
const double *sst_net_refine(const sst_level *level, const sst_net *net, const sst_edges *edges,
                             sst_arena *arena);
const uint32_t *sst_indices_refine(const sst_level *level, const sst_primvar *data,
                                   const sst_edges *edges, sst_arena *arena);

// Where endless steps would take each item. The level must come from at least one step.
const double *sst_net_limit(const sst_level *level, const sst_net *net, const sst_edges *edges,
                            sst_arena *arena);
