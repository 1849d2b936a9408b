// Random descriptions that use every kind of item and every field.
#pragma once

#include "physics/physics.h"
#include "support/support.h"

// Names are awkward, and unlike within their kind. Only a package can hold it if it is `textured`.
sst_physics *random_mechanism(uint64_t seed, bool textured, sst_sink sink);
