// Writing PNG and NumPy files.
#pragma once

#include "base/text.h"

// Pixels to write, by rows from the top.
typedef struct {
    size_t width, height, channels;
    const void *numbers;
} sst_raster;

// `depth` is the bytes in each number: 1 or 2. A picture is marked as sRGB; data is not.
void sst_png_encode(sst_raster raster, int depth, bool picture, sst_text *file);

// `type` is "f4" or "u4".
void sst_npy_encode(sst_raster raster, const char *type, sst_text *file);
