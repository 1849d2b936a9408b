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
    bool transparent;             // There is no backdrop.
    bool shows_domes;             // Dome lights are seen in place of the backdrop.
    const sst_material_slot *sky; // A skybox material that is seen in place of both, or NULL.
    int up;
    double floor; // The height of a floor that shows only as shadows on the backdrop; NaN for none.
    sst_bounds casters; // The bounds of all that can cast shadows on the floor.
} sst_shot;

// The light along one ray. Its colour is plain + diffuse + specular. The terms are kept apart, so
// that noise can be smoothed without blurring edges and textures.
typedef struct {
    sst_rgb plain;             // Emission and backdrop. The fourth number is the coverage.
    sst_rgb albedo;            // What `diffuse` would be under a white sky.
    sst_rgb diffuse, specular; // These have the noise.

    // These describe the first surface, and are zero where there is none.
    sst_vec3 normal;
    double depth;
    const void *identity; // Differs between parts, and between the material slots of one part.
} sst_path_result;

void sst_path_trace(const sst_shot *shot, sst_light_ray ray, sst_sampler *sampler,
                    sst_path_result *light);

// What is seen along a ray that meets nothing.
sst_rgb sst_shot_backdrop(const sst_shot *shot, const sst_light_ray *ray);

// How bright a white surface would be where the ray lands, with no bounced light; NaN for a miss.
double sst_path_meter(const sst_shot *shot, sst_light_ray ray, sst_sampler *sampler);
