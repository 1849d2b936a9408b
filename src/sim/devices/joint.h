// Joints as devices. A slider slides along one axis, and every other joint counts as a hinge.
#pragma once

#include "sim/ports/ports.h"

extern const sst_device_type sst_hinge_device, sst_slider_device, sst_axes_device;
