// How a UsdPreviewSurface scatters light: a diffuse base, a GGX gloss, and a GGX clear coat.
#pragma once

#include "render/trace/sampler.h"
#include "render/trace/tracer.h"

typedef struct {
    sst_rgb head_on, grazing; // Its reflectance.
    double alpha;             // The square of its roughness.
    double share;             // Of the glossy samples.
} sst_gloss;

typedef struct {
    sst_mat3 axes;   // z is the shading normal.
    sst_vec3 eye;    // The way back along the ray, in those axes.
    sst_rgb diffuse; // Less what the gloss reflects first.
    sst_rgb emission;
    float occlusion;
    float shine; // About how much the gloss and the coat reflect.
    sst_gloss layers[2];
} sst_finish;

// No gloss is smoother than `least_roughness`.
void sst_finish_at(const sst_tracer *tracer, const sst_tracer_hit *hit, sst_vec3 direction,
                   double least_roughness, sst_finish *finish);

// The glossy reflectance times the cosine, for light from a direction of the world.
sst_rgb sst_gloss_toward(const sst_finish *finish, sst_vec3 direction, double *density);

// A direction of the world, chosen with that density.
sst_vec3 sst_gloss_sample(const sst_finish *finish, sst_sample_point random);
