// A range finder: one ray, which is cast at each tick.
#pragma once

#include "sim/ports/ports.h"

// The state of the device.
typedef struct {
    sst_vec3 origin, direction; // In the frame of its entity.
    double reach;
    sst_hit hit;
    double sampled_at;
} sst_range_finder;

extern const sst_device_type sst_ray_device;
