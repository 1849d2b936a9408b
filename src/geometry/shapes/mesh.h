// Triangle meshes: reading them from Mesh prims, and measuring them. Results are in the arena.
#pragma once

#include "base/math.h"
#include "simstage/physics.h"
#include "usd/stage/resolve/resolve.h"

// The authored faces as triangles. With `shading`, also normals and texture coordinates.
// `faces`, unless NULL, gets the face of each triangle. False after reporting bad topology.
bool sst_mesh_read(const sst_prim *prim, double time, bool shading, sst_arena *arena,
                   sst_mesh *mesh, const uint32_t **faces);

// Applies a matrix to a mesh. A mirror reverses the triangles, so that the outside stays outside.
sst_mesh sst_mesh_stretched(const sst_mesh *mesh, sst_mat3 stretch, sst_arena *arena);

// Moves the points alone, so the transform must not mirror, and the mesh must have no normals.
sst_mesh sst_mesh_transformed(const sst_mesh *mesh, sst_affine transform, sst_arena *arena);

// A copy with one point for each distinct position, no triangle that repeats a point, and no
// shading.
sst_mesh sst_mesh_welded(const sst_mesh *mesh, sst_arena *arena);

// The corner that follows one in its triangle.
static inline size_t sst_next_corner(size_t corner)
{
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

// A map's entry for the edge between two points, whichever way that edge runs.
static inline sst_word *sst_edge_word(sst_map *edges, uint64_t a, uint64_t b)
{
    return sst_map_at(edges, SST_MAX(a, b) + 1, SST_MIN(a, b));
}

// The root of an item's set in a union-find forest. The search halves the path as it goes.
static inline uint32_t sst_set_root(uint32_t *parents, uint32_t item)
{
    while (parents[item] != item) {
        parents[item] = parents[parents[item]];
        item = parents[item];
    }
    return item;
}

// The normal's length is twice the triangle's area.
static inline sst_vec3 sst_triangle_normal(const sst_mesh *mesh, size_t triangle)
{
    const uint32_t *corners = mesh->corners + 3 * triangle;
    sst_vec3 first = mesh->points[corners[0]];
    return sst_cross(sst_sub(mesh->points[corners[1]], first),
                     sst_sub(mesh->points[corners[2]], first));
}

sst_bounds sst_points_bounds(const sst_vec3 *points, size_t count);
sst_bounds sst_mesh_bounds(const sst_mesh *mesh);
double sst_mesh_area(const sst_mesh *mesh);
uint64_t sst_mesh_hash(const sst_mesh *mesh); // Of points and triangles.

// Whether the triangles of a welded mesh run along each edge as often one way as the other.
bool sst_mesh_is_closed(const sst_mesh *mesh);

// What a shape weighs at a density of one.
typedef struct {
    double volume;
    sst_vec3 centre;
    sst_mat3 inertia; // About the centre.
} sst_solid;

// The mesh must be closed, and may face inwards or outwards.
sst_solid sst_mesh_solid(const sst_mesh *mesh);
