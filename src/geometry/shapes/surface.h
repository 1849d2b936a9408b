// The tessellator: any Gprim as triangles, in its own space and the stage's units.
#pragma once

#include "geometry/primvar.h"
#include "geometry/shapes/mesh.h"

// In each primvar here, an element is a corner of a triangle: see sst_primvar_at.
typedef struct {
    sst_mesh mesh;         // Points and corners only.
    const uint32_t *faces; // The authored face, curve or point of each triangle.
    size_t face_count;
    sst_primvar normals;   // No values where the triangles are flat. Not of unit length.
    sst_primvars primvars; // Shapes and patches that author no "st" are given one.
} sst_surface;

// The surface has no triangles after a report. Without `shading` it may lack normals and primvars.
// Any thread may call it.
sst_surface sst_tessellate(const sst_prim *prim, double time, bool shading, sst_arena *arena);

// Equal for prims of one stage that tessellate alike at one time. `animated` is set where the
// result may change with time.
uint64_t sst_surface_key(const sst_prim *prim, double time, bool *animated);

// Steps through the GeomSubsets that may bind materials to faces. `previous` is NULL for the first.
const sst_prim *sst_next_subset(const sst_prim *prim, const sst_prim *previous);
uint32_t sst_subset_count(const sst_prim *prim);

// The subset of each face, counted from 1, or 0 for a face in none. NULL where the prim has no
// subsets.
const uint32_t *sst_subsets_read(const sst_prim *prim, double time, size_t face_count,
                                 sst_arena *arena);
