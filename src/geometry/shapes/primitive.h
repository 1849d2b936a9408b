// Cubes, spheres, capsules, cylinders, cones and planes.
#pragma once

#include "geometry/shapes/mesh.h"

bool sst_prim_is_primitive(const sst_prim *prim);

// Sets the form, size and pose of a primitive that `placement` puts in the world. One that it
// distorts into no primitive becomes a `mesh` in the arena. False after reporting a bad size.
bool sst_primitive_read(const sst_prim *prim, double time, sst_affine placement, sst_arena *arena,
                        sst_geometry *geometry, sst_mesh *mesh);

// Equal for primitives of the same form, size and axis; 0 where the size is bad.
uint64_t sst_primitive_key(const sst_prim *prim, double time);

// Makes a closed, convex mesh of any form but a plane. Round forms have 64 sides.
sst_mesh sst_primitive_mesh(sst_form form, sst_vec3 half, sst_arena *arena);

sst_solid sst_primitive_solid(sst_form form, sst_vec3 half);

// The point of a primitive that lies farthest along a direction.
sst_vec3 sst_primitive_support(sst_form form, sst_vec3 half, sst_vec3 direction);
