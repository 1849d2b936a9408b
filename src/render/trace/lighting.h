// Light that arrives at a point: from the stage's lights, and from a studio that follows the
// camera.
#pragma once

#include "render/trace/sampler.h"
#include "render/trace/texture.h"

// A light, prepared for sampling.
typedef struct {
    sst_light light;
    sst_rgb radiance;
    sst_affine inverse; // Of the light's placement.
    double versine;     // 1 - cos(spread), for a distant light.
    sst_vec3 back;      // The light's z axis: it shines the other way.
    double cone_cosine;
    const sst_image *image; // Or NULL.
    const float *chances;   // The cumulative distribution over the cells of a dome's image.
    bool sampled;           // Surfaces aim shadow rays at the light.
    bool intersected;       // Rays that surfaces scatter may run into the light.
} sst_emitter;

// All the lights of one view. Set `textures` and zero the rest.
typedef struct {
    const sst_textures *textures;
    bool never_samples_domes; // May be set first, to save the weighing of their images.
    SST_VECTOR(sst_emitter) emitters;
    bool has_dome;
    float sky;         // How much of the studio's soft light there is.
    sst_vec3 up, fill; // The directions from which most of the soft light comes.
    sst_arena arena;
} sst_lighting;

void sst_lighting_add_stage(sst_lighting *lighting, const sst_scenery *scenery, double gain);

// Adds a soft sky of that strength. With `key`, also a light from above the camera's left shoulder.
void sst_lighting_add_studio(sst_lighting *lighting, sst_quat camera, int up, double strength,
                             bool key);
void sst_lighting_free(sst_lighting *lighting);

// The light that reaches a point from one direction, if nothing is in the way.
typedef struct {
    sst_vec3 direction; // To the light.
    double distance;
    sst_rgb radiance;
    double density; // Per steradian, with which sst_emitter_sample chooses that direction.
} sst_light_sample;

// The first chooses a direction to the light, and the second follows a given one. Both are false
// where no light comes that way.
bool sst_emitter_sample(const sst_lighting *lighting, const sst_emitter *emitter, sst_vec3 point,
                        sst_sample_point random, sst_light_sample *sample);
bool sst_emitter_intersect(const sst_lighting *lighting, const sst_emitter *emitter, sst_vec3 point,
                           sst_vec3 direction, sst_light_sample *sample);

sst_rgb sst_studio_sky(const sst_lighting *lighting, sst_vec3 direction);

// Where a direction lies in a latitude and longitude image with +y at the top.
sst_sample_point sst_latlong(sst_vec3 direction);
