// The BSDF of a UsdPreviewSurface: a Lambertian base, a GGX specular lobe, and a GGX clearcoat.
#pragma once

#include "render/trace/sampler.h"
#include "render/trace/tracer.h"

typedef struct {
    sst_rgb head_on, grazing; // The reflectances F0 and F90.
    double alpha;             // The square of the roughness.
    double share;             // The chance that a specular sample comes from this lobe.
} sst_ggx_lobe;

enum { SST_SPECULAR_LOBE, SST_CLEARCOAT_LOBE, SST_GGX_LOBES };

// The BSDF at one hit, for one direction of view.
typedef struct {
    sst_mat3 axes;   // z is the shading normal.
    sst_vec3 eye;    // The way back along the ray, in those axes.
    sst_rgb diffuse; // The albedo, less what the GGX lobes reflect first.
    sst_rgb emission;
    float occlusion;
    float specular_albedo; // About how much the GGX lobes reflect.
    sst_ggx_lobe lobes[SST_GGX_LOBES];
} sst_bsdf;

// No lobe is made smoother than `least_roughness`.
void sst_bsdf_at(const sst_tracer *tracer, const sst_tracer_hit *hit, sst_vec3 direction,
                 double least_roughness, sst_bsdf *bsdf);

// The GGX lobes times the cosine, for light from a direction of the world. `density` gets the
// probability density with which sst_bsdf_sample_specular chooses that direction.
sst_rgb sst_bsdf_specular(const sst_bsdf *bsdf, sst_vec3 direction, double *density);

// Chooses a direction of the world from the GGX lobes.
sst_vec3 sst_bsdf_sample_specular(const sst_bsdf *bsdf, sst_sample_point random);
