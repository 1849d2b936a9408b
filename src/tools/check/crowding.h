// Which colliders are near enough to others that they may overlap them.
#pragma once

#include "physics/assembly.h"

// For each collider, whether the bounds of its body reach over `depth` into those of another body
// or static collider, where one of the two is dynamic. NULL where that is so of none. Release the
// result with free().
bool *sst_find_crowded(sst_physics *physics, const sst_assembly *assembly, double depth);
