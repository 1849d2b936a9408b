// The box of least volume around a convex hull.
#pragma once

#include "geometry/shapes/mesh.h"

// The box's axes. They are the mesh's own unless others give a notably smaller box.
sst_quat sst_best_box_axes(const sst_mesh *hull);

sst_bounds sst_bounds_in_axes(const sst_mesh *mesh, sst_quat axes);
