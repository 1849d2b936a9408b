// Writing a description as MJCF, MuJoCo's XML format.
#pragma once

#include "physics/physics.h"

// Appends one self-contained document. Each thing that MJCF cannot hold raises a warning.
void sst_write_mjcf(sst_physics *physics, sst_text *text);
