// From many paths to a clean picture.
#pragma once

#include "render/trace/path.h"

// What the smoothing must not reach across.
typedef struct {
    float normal[3], depth; // Zero where nothing is seen.
} sst_guide;

// By rows from the top.
typedef struct {
    size_t width, height;
    sst_rgb *colours; // Linear. The fourth is the coverage, which the others are multiplied by.
    sst_guide *guides;
} sst_film;

sst_film sst_film_expose(const sst_shot *shot, int samples, unsigned threads);
void sst_film_free(sst_film *film);

// Smooths two images of light, each with the variance of its luminance as its fourth, where they
// differ by little more than their noise.
void sst_film_denoise(const sst_film *film, const sst_view *view, sst_rgb *lights[2],
                      unsigned threads);

// As sRGB bytes, three or four to a pixel, in rows that are `stride` bytes apart.
void sst_film_develop(const sst_film *film, size_t channels, uint8_t *bytes, size_t stride);

// What to multiply the stage's lights by, and the share of what is seen that they reach.
typedef struct {
    double gain, reach;
} sst_metering;

sst_metering sst_shot_meter(const sst_shot *shot);
