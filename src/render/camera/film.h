// From many paths to a clean picture.
#pragma once

#include "render/trace/path.h"

// The surface in a pixel. The denoiser does not blend across a change in it.
typedef struct {
    float normal[3], depth; // Zero where nothing is seen.
} sst_guide;

// An image, by rows from the top. Release it with sst_film_free.
typedef struct {
    size_t width, height;
    sst_rgb *colours; // Linear, and premultiplied by the coverage, which is the fourth number.
    sst_guide *guides;
} sst_film;

sst_film sst_film_expose(const sst_shot *shot, int samples, unsigned threads);
void sst_film_free(sst_film *film);

// Smooths two images of light where neighbours differ by little more than their noise. The fourth
// number of each pixel is the variance of its luminance.
void sst_film_denoise(const sst_film *film, const sst_view *view, sst_rgb *lights[2],
                      unsigned threads);

enum { SST_SRGB_LEVELS = 1 << 14 };

// The sRGB byte for each level of light from 0 to 1.
typedef struct {
    uint8_t codes[SST_SRGB_LEVELS + 1];
} sst_srgb_table;

void sst_srgb_table_fill(sst_srgb_table *table);

static inline void sst_srgb_encode(const sst_srgb_table *table, sst_rgb colour, uint8_t bytes[3])
{
    colour = sst_rgb_within(colour, 1) * SST_SRGB_LEVELS + 0.5F;
    for (int i = 0; i < 3; i++) {
        bytes[i] = table->codes[(int)colour[i]];
    }
}

// Writes the film as sRGB bytes, three or four to a pixel, in rows that are `stride` bytes apart.
void sst_film_develop(const sst_film *film, size_t channels, uint8_t *bytes, size_t stride);

// What to multiply the stage's lights by, and the share of what is seen that they reach.
typedef struct {
    double gain, reach;
} sst_metering;

sst_metering sst_shot_meter(const sst_shot *shot);
