// Reading PNG, JPEG, TGA and Radiance HDR images.
#pragma once

#include "base/raster.h"

enum { SST_MOST_TEXELS = 1 << 26 };

// Red, green, blue and alpha, by rows from the top. Release with free(image.texels).
typedef struct {
    size_t width, height;
    int depth; // Bytes in each number: 1 and 2 are unsigned, and 4 a float.
    void *texels;
    bool srgb; // The file's format and metadata suggest that its colours are sRGB.
} sst_image;

// On failure the image has no texels, and `fault` has the cause.
bool sst_image_decode(const void *bytes, size_t size, sst_image *image, sst_phrase *fault);
