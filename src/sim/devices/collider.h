// The sense of touch, which bodies and colliders both have.
#pragma once

#include "sim/ports/ports.h"

double sst_read_contact(sst_device *device, int unused);       // 1 while anything touches it.
double sst_read_contact_force(sst_device *device, int unused); // The sum of the normal forces.
