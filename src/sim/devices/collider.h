#pragma once

#include "sim/ports/device.h"

// Of the device's body, or else of its collider: whether it is touched; the sum of the normal
// forces on it; and one axis of the sum of the forces on it.
double sst_read_contact(sst_device *device, int unused);
double sst_measure_contact_load(sst_device *device, int unused, sst_force_measure measure);
double sst_measure_contact_force(sst_device *device, int axis, sst_force_measure measure);
