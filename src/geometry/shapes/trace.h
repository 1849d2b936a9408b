// Following a ray to the nearest triangle.
#pragma once

#include "geometry/shapes/box_tree.h"
#include "geometry/shapes/mesh.h"

// Distances are in lengths of the direction.
typedef struct {
    sst_vec3 origin, direction;
    double reach;    // Shrinks to the nearest hit so far.
    sst_vec3 normal; // At that hit, facing the ray.
} sst_trace;

// Whether the ray passes through a box within its reach.
bool sst_trace_crosses(const sst_bounds *box, const sst_trace *ray);

// Each is true where it finds a hit within the ray's reach, and then keeps that hit.
bool sst_trace_accept(sst_trace *ray, double distance, sst_vec3 normal);
bool sst_trace_triangle(sst_trace *ray, const sst_mesh *mesh, size_t triangle);
bool sst_trace_mesh(sst_trace *ray, const sst_mesh *mesh, const sst_box_tree *tree);

// A tree whose items are the mesh's triangles.
void sst_triangle_tree_build(sst_box_tree *tree, const sst_mesh *mesh);
