// Keeping a world's step short enough for its scene.
#pragma once

#include "sim/world/world.h"

// Before the first step: shortens the step so that a whole number of them makes a tick.
void sst_world_align_step(sst_world *world);

// Shortens a step that is too long for the scene as it is now, and reports that.
void sst_world_fit_step(sst_world *world);
