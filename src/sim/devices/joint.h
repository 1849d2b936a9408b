// Joints as devices. A slider slides along one axis, and every other joint counts as a hinge.
#pragma once

#include "sim/devices/servo.h"

extern const sst_device_type sst_hinge_device, sst_slider_device, sst_axes_device;

// NULL until a port of the joint has been commanded.
sst_servo *sst_joint_servo(const sst_runtime *runtime, int joint, int freedom);
