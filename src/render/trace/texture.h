// The values of a material's inputs at a point of a triangle.
#pragma once

#include "geometry/scenery/scenery.h"
#include "render/images/image.h"
#include "render/trace/colour.h"

// The images of a scenery, by their numbers. Zeroed is empty.
typedef struct {
    SST_VECTOR(sst_image) images;
    float from_srgb[256];
} sst_textures;

// Decodes the images that are new. An image that cannot be read is reported, and has no texels.
void sst_textures_load(sst_textures *textures, const sst_scenery *scenery);
void sst_textures_free(sst_textures *textures);

// NULL for SST_NO_IMAGE, and for an image that could not be read.
const sst_image *sst_textures_image(const sst_textures *textures, int number);

// Filters an image bilinearly. (0, 0) is its bottom left corner.
sst_rgb sst_image_at(const sst_textures *textures, const sst_image *image, double s, double t,
                     const sst_wrap wraps[2], sst_colour_space space);

// A point on a triangle of a placement.
typedef struct {
    const sst_placement *placement;
    const sst_material_slot *slot;
    size_t triangle;
    float u, v; // The barycentric weights of the triangle's second and third corners.
} sst_spot;

sst_rgb sst_lookup_at(const sst_textures *textures, const sst_lookup *lookup, double s, double t);

// The slow path of sst_input_at, for an input that has a primvar or a texture.
sst_rgb sst_input_varied(const sst_textures *textures, const sst_spot *spot, sst_input_kind kind);

// The value of an input at a point. An input that is a single number is the first of the result.
static inline sst_rgb sst_input_at(const sst_textures *textures, const sst_spot *spot,
                                   sst_input_kind kind)
{
    const sst_input *input = &spot->slot->preview->inputs[kind];
    if (spot->slot->feeds[kind] || input->lookup) {
        return sst_input_varied(textures, spot, kind);
    }
    return (sst_rgb){(float)input->value[0], (float)input->value[1], (float)input->value[2], 0};
}

// The opacity, from 0 to 1. With an opacityThreshold it is exactly 0 or 1.
float sst_opacity_at(const sst_textures *textures, const sst_spot *spot);

// Whether an input may be other than `value` anywhere on the surface.
static inline bool sst_input_may_differ(const sst_material_slot *slot, sst_input_kind kind,
                                        double value)
{
    const sst_input *input = &slot->preview->inputs[kind];
    return slot->feeds[kind] || input->lookup || input->value[0] != value;
}
