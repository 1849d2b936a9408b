// Rays against the triangles of a scenery. Any thread may trace.
#pragma once

#include "render/trace/embree.h"
#include "render/trace/texture.h"

// One of Embree's geometries: a placement's triangles in the world, or the instances of a mesh.
typedef struct {
    const sst_mesh *mesh;
    const sst_placement **placements;
    size_t count;
    bool instanced;
} sst_embree_geometry;

// It borrows Embree, the textures and the scenery, and owns Embree's scene.
typedef struct {
    const sst_embree *embree;
    const sst_textures *textures;
    sst_vec3 origin; // Embree's floats count from here, so they are most exact near the camera.
    bool is_movable; // Each mesh is an instance, so that sst_tracer_move need not build it again.
    RTCScene scene;
    SST_VECTOR(sst_embree_geometry) batches;
    bool lets_light_through; // Some part is translucent, is additive, or casts no shadows.
    sst_arena arena;
} sst_tracer;

// Set the first four fields and zero the rest. False after a report; free it either way.
bool sst_tracer_build(sst_tracer *tracer, const sst_scenery *scenery);
void sst_tracer_free(sst_tracer *tracer);

// Follows a rigid move of the placements that it was built from. False after a report.
bool sst_tracer_move(sst_tracer *tracer, const sst_scenery *scenery, sst_vec3 origin);

// Whether a part may be translucent, is additive, or casts no shadows.
bool sst_lets_light_through(const sst_part *part);

typedef struct {
    sst_vec3 origin;
    sst_vec3 direction; // Of unit length.
    double near, far;
} sst_light_ray;

// Every ray passes through what an opacityThreshold cuts away. Each kind also passes through:
typedef enum {
    SST_SIGHT_RAY,  // the back of what is not double-sided;
    SST_SENSOR_RAY, // those backs, and what is additive or wholly clear;
    SST_LIGHT_RAY   // what is additive or wholly clear, and what casts no shadows.
} sst_ray_kind;

typedef struct {
    sst_spot spot;
    const sst_embree_geometry *batch;
    float distance, opacity;
    sst_vec3 facing; // The triangle's unit normal, on the side that the ray came from.
    bool behind;     // The ray came from behind the triangle.
} sst_tracer_hit;

bool sst_trace(const sst_tracer *tracer, const sst_light_ray *ray, sst_ray_kind kind,
               sst_tracer_hit *hit);

// The share of light that gets along a ray.
float sst_trace_shadow(const sst_tracer *tracer, const sst_light_ray *ray);

// The point that was hit, lifted just clear of the triangle as Embree has it.
sst_vec3 sst_hit_point(const sst_tracer *tracer, const sst_tracer_hit *hit);

// The shading normal, from the surface's normals and any normal map. It has unit length, and is on
// the side of `facing`.
sst_vec3 sst_hit_normal(const sst_tracer *tracer, const sst_tracer_hit *hit);
