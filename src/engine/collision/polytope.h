// A convex polyhedron, with the adjacency that collision needs.
#pragma once

#include "base/math.h"
#include "base/memory.h"
#include "simstage/physics.h"

// The points with normal · x = level. Its corners run anticlockwise, seen from outside.
typedef struct {
    sst_vec3 normal;
    double level;
    double area;
    uint32_t first, count; // In the polytope's `corners`.
} sst_polytope_face;

// A list for each vertex: that of vertex i runs from first[i] up to first[i + 1].
typedef struct {
    const uint32_t *first, *items;
} sst_vertex_lists;

typedef struct {
    const sst_vec3 *vertices;
    const sst_polytope_face *faces;
    const uint32_t *corners;
    uint32_t vertex_count, face_count;
    sst_vertex_lists neighbours, faces_at;
    uint32_t extremes[6]; // The vertices farthest along -x, x, -y, y, -z and z.
} sst_polytope;

// The results are in the arena. Triangles of a hull that lie in one plane become one face.
const sst_polytope *sst_polytope_from_hull(const sst_mesh *hull, sst_arena *arena);

// Bit k of a vertex's index says whether its coordinate k is positive.
const sst_polytope *sst_polytope_from_box(sst_vec3 half, sst_arena *arena);

// A triangle is a polytope with two faces. `polytope` points into the struct, so do not copy it.
typedef struct {
    sst_polytope polytope;
    sst_vec3 vertices[3];
    sst_polytope_face faces[2];
} sst_triangle_polytope;

// Sets all but `vertices`, from those. False where the triangle has no area.
bool sst_triangle_polytope_finish(sst_triangle_polytope *triangle);

// The vertex that lies farthest along a direction. The search is quickest from a `hint` nearby.
uint32_t sst_polytope_support(const sst_polytope *polytope, sst_vec3 direction, uint32_t hint);
