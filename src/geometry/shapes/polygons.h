// A Mesh prim on its way to triangles: read, perhaps subdivided, then triangulated.
#pragma once

#include "geometry/shapes/surface.h"

// A slot is one corner of one face. Faces run anticlockwise, and have at least three corners.
typedef struct {
    size_t count;
    const uint32_t *starts;  // The first slot of each face, and then the number of slots.
    const uint32_t *origins; // The authored face that each comes from.
} sst_faces;

// In each primvar here, an element is a slot. Primvars with a value for each point share the
// indices of `points`.
typedef struct {
    const sst_prim *prim;
    double time;
    sst_arena *scratch; // Holds all the arrays below.
    sst_faces faces;
    size_t authored_faces;
    bool *holes; // For each authored face.
    sst_primvar points, normals;
    sst_primvars primvars;
} sst_polygons;

// Also reads the outside of a TetMesh. False after reporting bad topology.
bool sst_polygons_read(const sst_prim *prim, double time, bool shading, sst_arena *scratch,
                       sst_polygons *polygons);

// Replaces the faces with faces on the limit surface of the prim's subdivision scheme, if it has
// one.
void sst_polygons_subdivide(sst_polygons *polygons, bool shading);

sst_surface sst_polygons_triangulate(const sst_polygons *polygons, sst_arena *arena);
