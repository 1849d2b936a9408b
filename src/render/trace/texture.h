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

// Decodes those that are new. One that cannot be read is reported, and has no texels.
void sst_textures_load(sst_textures *textures, const sst_scenery *scenery);
void sst_textures_free(sst_textures *textures);

// NULL where there is none.
const sst_image *sst_textures_image(const sst_textures *textures, int number);

// Bilinear, with (0, 0) at the bottom left.
sst_rgb sst_image_at(const sst_textures *textures, const sst_image *image, double s, double t,
                     const sst_wrap wraps[2], sst_colour_space space);

// A point of a placement.
typedef struct {
    const sst_placement *placement;
    const sst_coat *coat;
    size_t triangle;
    float u, v; // The weights of its second and third corners.
} sst_spot;

sst_rgb sst_primvar_between(const sst_primvar *primvar, const sst_spot *spot);
sst_rgb sst_lookup_at(const sst_textures *textures, const sst_lookup *lookup, double s, double t);
sst_rgb sst_input_varied(const sst_textures *textures, const sst_spot *spot, sst_input_kind kind);

// A single number is in the first place.
static inline sst_rgb sst_input_at(const sst_textures *textures, const sst_spot *spot,
                                   sst_input_kind kind)
{
    const sst_input *input = &spot->coat->preview->inputs[kind];
    return spot->coat->feeds[kind] || input->lookup
               ? sst_input_varied(textures, spot, kind)
               : (sst_rgb){(float)input->value[0], (float)input->value[1], (float)input->value[2],
                           0};
}

// From 0 to 1; just those two under an opacityThreshold.
float sst_opacity_at(const sst_textures *textures, const sst_spot *spot);

// Whether an input is anywhere other than `value`.
static inline bool sst_input_departs(const sst_coat *coat, sst_input_kind kind, double value)
{
    const sst_input *input = &coat->preview->inputs[kind];
    return coat->feeds[kind] || input->lookup || input->value[0] != value;
}
