// The light that reaches the camera along one ray.
#pragma once

#include "render/camera/view.h"
#include "render/trace/lighting.h"

// All that a picture is made from.
typedef struct {
    const sst_tracer *tracer;
    const sst_lighting *lighting;
    const sst_view *view;
    sst_rgb backdrop;
    bool transparent;    // There is no backdrop.
    bool shows_domes;    // They take its place.
    const sst_coat *sky; // So does this, unless NULL.
    int up;
    double floor; // The height of a floor that shows only as shadows on the backdrop; NaN for none.
    sst_bounds casters; // Of what can cast those.
} sst_shot;

// Its parts are kept apart, so that noise can be smoothed without blurring edges and textures.
// The colour is plain + diffuse + gloss.
typedef struct {
    sst_rgb plain;          // Emission and backdrop; the fourth is the coverage.
    sst_rgb albedo;         // What `diffuse` would be under a white sky.
    sst_rgb diffuse, gloss; // These have the noise.
    sst_vec3 normal;        // Of the first surface, like the rest; zero for none.
    double depth;
    const void *identity;
} sst_sample_light;

void sst_path_trace(const sst_shot *shot, sst_light_ray ray, sst_sampler *sampler,
                    sst_sample_light *light);

// How bright a white surface would be where the ray lands, with no bounced light; NaN for a miss.
double sst_path_meter(const sst_shot *shot, sst_light_ray ray, sst_sampler *sampler);
