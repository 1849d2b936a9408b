// Colliders, joints and masses, drawn over the visuals.
#pragma once

#include "physics/physics.h"
#include "render/camera/film.h"

typedef struct sst_overlay sst_overlay;

// `shown` is a sum of SST_SHOW_ flags. NULL after reporting that the physics cannot be read.
sst_overlay *sst_overlay_create(sst_stage *stage, unsigned shown);
void sst_overlay_destroy(sst_overlay *overlay); // Accepts NULL.

// The first adds colliders to what a camera frames, and the second draws. In both, bodies are where
// their prims are at that time code.
void sst_overlay_frame(sst_overlay *overlay, double time, sst_subject *subject);
void sst_overlay_draw(sst_overlay *overlay, double time, const sst_view *view, sst_film *film);
