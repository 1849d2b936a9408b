// Closing a mesh that was meant to be closed, so that it has a volume to weigh.
#pragma once

#include "geometry/shapes/mesh.h"

// Winds each face of a welded mesh as most of its neighbours are wound, and covers the mesh's
// holes. False where the holes are over a tenth of the surface: such a mesh is a shell.
bool sst_mesh_mend(const sst_mesh *mesh, sst_arena *arena, sst_mesh *closed);
