// Closing a mesh that was meant to be closed, so that it has a volume to weigh.
#pragma once

#include "geometry/shapes/mesh.h"

// Turns each face of a welded mesh the way of most of those around it, and covers its holes. False
// where the holes are over a tenth of the surface: such a mesh is a shell.
bool sst_mesh_mend(const sst_mesh *mesh, sst_arena *arena, sst_mesh *closed);
