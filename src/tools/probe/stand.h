// Putting the robots of a description on stands, for the trials that command their joints.
#pragma once

#include "sim/world/world.h"

// Fixes each floating robot where it is, by its root, and lets it pass through the scenery that it
// would have stood on. Kinematic bodies stand still, and joints start within their limits.
//
// A loose body has no joint that moves, and hangs from nothing. With `keeps_loose` it gets a floor
// to lie on; otherwise it is taken out of the way.
void sst_put_on_stands(sst_physics *physics, bool keeps_loose);

// A world of a copy of the description. Each body's weight is greater by one, two or three times
// the share `disturbance`. NULL after an error has been reported.
sst_world *sst_world_of_copy(const sst_physics *physics, double disturbance);

// Rises from 0 to 1 as `share` does, with no jump in its slope.
static inline double sst_ease(double share)
{
    double x = sst_clamp(share, 0, 1);
    return x * x * (3 - 2 * x);
}
