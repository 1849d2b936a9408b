// The rays that a prim declares with simstage:scan: attributes.
#pragma once

#include "sim/scene/entities.h"
#include "simstage/sensors.h"

// The default pattern where the entity is no scanner.
sst_ray_pattern sst_scanner_pattern(const sst_entity *entity);
