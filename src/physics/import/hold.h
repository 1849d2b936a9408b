// `--drives hold`, for a model of any format.
#pragma once

#include "physics/physics.h"

// Gives each hinge, slider and ball of the kinematic trees a critically damped drive to where it
// starts. A joint that has a drive with a gain, or that follows another, is left as it is.
void sst_add_holding_drives(sst_physics *physics);
