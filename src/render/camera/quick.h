// The quick mode: one ray through the centre of each pixel, traced in packets.
#pragma once

#include "render/camera/film.h"
#include "render/labels.h"
#include "simstage/camera.h"

// The colour is diffuse light with no shadows. Without it, the shot needs only a tracer and a view.
// The view must stand at the tracer's origin.
void sst_quick_draw(const sst_shot *shot, const sst_labels *labels, const sst_srgb_table *srgb,
                    unsigned threads, const sst_camera_images *images);
