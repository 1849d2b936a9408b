// A rigid body as a device. Thrusters and the like act through it.
#pragma once

#include "sim/ports/ports.h"

// Adds to what pushes a body in this round of inputs, in its own axes and about its centre of mass.
void sst_body_push(const sst_entity *body, sst_wrench own);
