// Depth, normals and masks as files.
#pragma once

#include <jansson.h>

#include "render/camera/sensor.h"
#include "render/labels.h"
#include "simstage/render.h"

typedef struct {
    size_t width, height;
    const sst_reading *readings;
    const sst_labels *labels; // For masks.
} sst_channels;

// Appends a NumPy file or a PNG to `file`, and returns its legend.
json_t *sst_channel_encode(const sst_channels *channels, sst_render_output kind, bool numpy,
                           sst_text *file);
