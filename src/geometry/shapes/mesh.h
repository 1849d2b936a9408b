// Triangle meshes: reading them from Mesh prims, and measuring them. Results are in the arena.
#pragma once

#include "base/math.h"
#include "simstage/physics.h"
#include "usd/stage/resolve/resolve.h"

// The authored faces as triangles. With `shading`, also normals and texture coordinates.
// `faces`, unless NULL, gets the face of each triangle. False after reporting bad topology.
bool sst_mesh_read(const sst_prim *prim, double time, bool shading, sst_arena *arena,
                   sst_mesh *mesh, const uint32_t **faces);

// Keeps the outside outside, even in a mirror.
sst_mesh sst_mesh_stretched(const sst_mesh *mesh, sst_mat3 stretch, sst_arena *arena);

// With one point for each distinct position, no triangle that repeats a point, and no shading.
sst_mesh sst_mesh_welded(const sst_mesh *mesh, sst_arena *arena);

// As long as twice the triangle's area.
static inline sst_vec3 sst_triangle_normal(const sst_mesh *mesh, size_t triangle)
{
    const uint32_t *corners = mesh->corners + 3 * triangle;
    sst_vec3 first = mesh->points[corners[0]];
    return sst_cross(sst_sub(mesh->points[corners[1]], first),
                     sst_sub(mesh->points[corners[2]], first));
}

sst_bounds sst_mesh_bounds(const sst_mesh *mesh);
uint64_t sst_mesh_hash(const sst_mesh *mesh); // Of points and triangles.

// Of a welded mesh: whether each edge is run along as often one way as the other.
bool sst_mesh_is_closed(const sst_mesh *mesh);

// What a shape weighs at a density of one.
typedef struct {
    double volume;
    sst_vec3 centre;
    sst_mat3 inertia; // About the centre.
} sst_solid;

// Of a closed mesh, whichever way it faces.
sst_solid sst_mesh_solid(const sst_mesh *mesh);
