// Random robots: trees with stacked joints, springs, tendons, actuators and named states.
#pragma once

#include "physics/physics.h"
#include "support/support.h"

// It has only what MJCF holds exactly, unless `everything` asks for all that USD holds too.
sst_physics *random_robot(uint64_t seed, bool everything, sst_sink sink);
