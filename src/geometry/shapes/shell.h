// What hollow shapes weigh. With no thickness, the `volume` of each result is the shape's area.
#pragma once

#include "geometry/shapes/mesh.h"

// The wall lies inside the surface. Any form but a plane or a mesh.
sst_solid sst_primitive_shell(sst_form form, sst_vec3 half, double thickness);

// The wall is thin, so all its mass lies on the triangles.
sst_solid sst_mesh_shell(const sst_mesh *mesh, double thickness);
