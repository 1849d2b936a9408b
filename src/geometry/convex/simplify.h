// Coarser copies of meshes, for work whose cost must not grow with the mesh.
#pragma once

#include "geometry/shapes/mesh.h"

// A mesh of at most `most` triangles, whose points are some of the original's. It keeps corners and
// creases, but may lose what is thin. A mesh that is small enough is returned as it is.
sst_mesh sst_mesh_simplified(const sst_mesh *mesh, size_t most, sst_arena *arena);
