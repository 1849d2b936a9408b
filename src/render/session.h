// One call of sst_render: what lasts from frame to frame.
#pragma once

#include "render/images/channels.h"
#include "render/overlay/overlay.h"
#include "render/plan.h"

typedef struct {
    sst_view view;
    size_t left, top; // In the picture.
} sst_tile;

typedef struct {
    sst_stage *stage;
    sst_plan plan;
    sst_embree embree;
    sst_scenery *scenery;
    sst_textures textures;
    sst_labels labels;
    sst_overlay *overlay;
    sst_tile tiles[SST_SHEET_VIEWS]; // The last is the main view.
    size_t tile_count;
    double floor;          // The height of the floor that catches shadows; NaN for none.
    sst_metering metering; // Taken once, so that a sequence does not flicker.
    bool metered;
} sst_session;

// Appends a PNG of the scenery as it stands.
void sst_picture_encode(sst_session *session, const sst_tracer *tracer, sst_text *file);
