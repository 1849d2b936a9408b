// Reading PNG, JPEG, TGA and Radiance HDR images, and writing PNG and NumPy files.
#pragma once

#include "base/text.h"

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

// Pixels to write, by rows from the top.
typedef struct {
    size_t width, height, channels;
    const void *numbers;
} sst_raster;

// `depth` is the bytes in each number: 1 or 2. A picture is marked as sRGB; data is not.
void sst_png_encode(sst_raster raster, int depth, bool picture, sst_text *file);

// `type` is "f4" or "u4".
void sst_npy_encode(sst_raster raster, const char *type, sst_text *file);
