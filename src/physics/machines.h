// A machine is a set of bodies that joints, couplings and tendons connect.
#pragma once

#include "physics/physics.h"

// For each body, the least index in its machine. Only with `through_all` does a body that is not
// dynamic connect others; the world never does. Release the result with free().
int *sst_scene_machines(const sst_scene *scene, bool through_all);
