// What lasts from frame to frame, in one call of sst_render or in an sst_renderer.
#pragma once

#include "render/camera/film.h"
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

// Meters the lights unless that has been done, and reports what is seen from behind.
void sst_picture_meter(sst_session *session, const sst_tracer *tracer);

// Fills an empty lighting for a view, and chooses the backdrop.
sst_shot sst_picture_shot(const sst_session *session, const sst_tracer *tracer,
                          const sst_view *view, sst_lighting *lighting);

// Writes the scenery as it stands: three bytes for each pixel, or four with no background.
void sst_picture_draw(const sst_session *session, const sst_tracer *tracer, uint8_t *bytes);

// Meters, draws, and appends a PNG of the scenery as it stands.
void sst_picture_encode(sst_session *session, const sst_tracer *tracer, sst_text *file);
