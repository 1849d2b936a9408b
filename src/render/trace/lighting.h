// Light that arrives at a point: from the stage's lights, and from a studio that follows the
// camera.
#pragma once

#include "render/trace/sampler.h"
#include "render/trace/texture.h"

typedef struct {
    sst_light light;
    sst_rgb radiance;
    sst_affine inverse; // Of its placement.
    double drop;        // One less the cosine of a distant light's spread.
    sst_vec3 back;      // Its z.
    double cone_cosine;
    const sst_image *image; // Or NULL.
    const float *chances;   // Of a dome with an image: the running sum over its cells.
    bool sampled;           // Surfaces aim rays at it.
    bool met;               // Rays that surfaces scatter may run into it.
} sst_lamp;

// Zero all but the first.
typedef struct {
    const sst_textures *textures;
    SST_VECTOR(sst_lamp) lamps;
    bool has_dome;
    float sky;         // How much of the studio's soft light there is.
    sst_vec3 up, fill; // Where most of that comes from.
    sst_arena arena;
} sst_lighting;

void sst_lighting_add_stage(sst_lighting *lighting, const sst_scenery *scenery, double gain);

// A soft sky of that strength, and perhaps a key light from above the camera's left shoulder.
void sst_lighting_add_studio(sst_lighting *lighting, sst_quat camera, int up, double strength,
                             bool key);
void sst_lighting_free(sst_lighting *lighting);

typedef struct {
    sst_vec3 direction; // To the light.
    double distance;
    sst_rgb radiance;
    double density; // With which sst_lamp_sample chooses that direction.
} sst_beam;

// Both are false where no light comes that way.
bool sst_lamp_sample(const sst_lighting *lighting, const sst_lamp *lamp, sst_vec3 point,
                     sst_sample_point random, sst_beam *beam);
bool sst_lamp_meet(const sst_lighting *lighting, const sst_lamp *lamp, sst_vec3 point,
                   sst_vec3 direction, sst_beam *beam);

sst_rgb sst_studio_sky(const sst_lighting *lighting, sst_vec3 direction);

// Where a direction lies in a latitude and longitude image with +y at the top.
sst_sample_point sst_latlong(sst_vec3 direction);
