// Linear colours as four floats, with the arithmetic operators.
#pragma once

#include "base/math.h"

// Red, green and blue. Each use says what the fourth number is, such as a coverage or a variance.
typedef float sst_rgb __attribute__((vector_size(16), aligned(4)));

static inline sst_rgb sst_grey(double value)
{
    return (sst_rgb){(float)value, (float)value, (float)value, 0};
}

static inline sst_rgb sst_rgb_of(sst_vec3 v)
{
    return (sst_rgb){(float)v.x, (float)v.y, (float)v.z, 0};
}

// With the weights of Rec. 709.
static inline float sst_luminance(sst_rgb colour)
{
    return 0.2126F * colour[0] + 0.7152F * colour[1] + 0.0722F * colour[2];
}

static inline float sst_brightest(sst_rgb colour)
{
    float most = colour[0] > colour[1] ? colour[0] : colour[1];
    return most > colour[2] ? most : colour[2];
}

static inline sst_rgb sst_mix(sst_rgb from, sst_rgb to, double share)
{
    return from + (to - from) * (float)share;
}

// Clamps a colour between 0 and `most`. NaN becomes zero, and so does the fourth number.
static inline sst_rgb sst_rgb_within(sst_rgb colour, float most)
{
    for (int i = 0; i < 3; i++) {
        float positive = colour[i] > 0 ? colour[i] : 0;
        colour[i] = positive < most ? positive : most;
    }
    colour[3] = 0;
    return colour;
}

// The transfer function of sRGB, and its inverse.
static inline float sst_from_srgb(float value)
{
    return value <= 0.04045F ? value / 12.92F : powf((value + 0.055F) / 1.055F, 2.4F);
}

static inline float sst_to_srgb(float value)
{
    return value <= 0.0031308F ? value * 12.92F : 1.055F * powf(value, 1 / 2.4F) - 0.055F;
}

static inline sst_rgb sst_rgb_from_code(int code) // 0xRRGGBB in sRGB.
{
    sst_rgb colour = {0};
    for (int i = 0; i < 3; i++) {
        colour[i] = sst_from_srgb((float)(code >> (16 - 8 * i) & 255) / 255);
    }
    return colour;
}
