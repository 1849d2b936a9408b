// Fans and grids of rays, as simstage/sensors.h describes them.
#pragma once

#include "engine/engine.h"

// Why a pattern cannot be cast; NULL if it can.
const char *sst_ray_pattern_fault(const sst_ray_pattern *pattern);

// A pattern where its frame is now. It lasts until the engine next changes.
typedef struct {
    const sst_engine *engine;
    const sst_ray_pattern *pattern;
    int body;
    sst_vec3 origin, forward, left, up; // In the world.
} sst_scan;

sst_scan sst_scan_begin(const sst_engine *engine, sst_body_frame frame,
                        const sst_ray_pattern *pattern);

// Rays are counted row by row.
sst_ray_hit sst_scan_cast(const sst_scan *scan, size_t index);
