#include "base/raster.h"

#include <png.h>

static void append_png(png_structp png, png_bytep bytes, size_t size)
{
    sst_text_append(png_get_io_ptr(png), bytes, size);
}

static void flush_png(png_structp png)
{
    (void)png;
}

// With a valid size, libpng fails only for want of memory, and then ends the process.
void sst_png_encode(sst_raster raster, int depth, bool picture, sst_text *file)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    SST_ASSERT(raster.channels >= 1 && raster.channels <= SST_COUNT(types));
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, file, append_png, flush_png);
    png_set_IHDR(png, info, (png_uint_32)raster.width, (png_uint_32)raster.height, 8 * depth,
                 types[raster.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, 4);
    if (picture) {
        png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    }

    png_write_info(png, info);
    png_set_swap(png);
    size_t stride = raster.width * raster.channels * (size_t)depth;
    for (size_t row = 0; row < raster.height; row++) {
        png_write_row(png, (png_const_bytep)raster.numbers + row * stride);
    }
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
}

// Version 1.0 of the format: a signature, the length of the header, a Python dictionary that is
// padded so that the data starts at byte 128, and the data.
void sst_npy_encode(sst_raster raster, const char *type, sst_text *file)
{
    SST_ASSERT(file->count == 0);
    sst_text_append(file, "\x93NUMPY\x01\x00\x76\x00", 10);
    sst_text_format(file, "{'descr': '<%s', 'fortran_order': False, 'shape': (%zu, %zu", type,
                    raster.height, raster.width);
    if (raster.channels > 1) {
        sst_text_format(file, ", %zu", raster.channels);
    }
    sst_text_add(file, ")}");
    sst_text_repeat(file, ' ', 127 - file->count);
    sst_text_add(file, "\n");
    sst_text_append(file, raster.numbers, 4 * raster.width * raster.height * raster.channels);
}
