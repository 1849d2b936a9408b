// What the ray through the centre of each pixel meets, with nothing blended.
#pragma once

#include "render/camera/view.h"

typedef struct {
    const sst_placement *placement; // NULL where the ray meets nothing; the rest is then zero.
    uint32_t slot;                  // The material slot of the placement's part.
    float depth;                    // In metres along the camera's axis.
    float normal[3];                // In the world's axes.
} sst_reading;

// Fills rows that are `stride` readings apart.
void sst_sense(const sst_tracer *tracer, const sst_view *view, unsigned threads,
               sst_reading *readings, size_t stride);
