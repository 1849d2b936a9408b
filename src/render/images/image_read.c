#include <math.h>
#include <png.h>
#include <stdio.h>
#include <turbojpeg.h>

#include "render/images/image.h"

typedef struct {
    const uint8_t *at, *end;
    sst_image *image;
    sst_phrase *fault;
} decoder;

static bool fail(const decoder *self, const char *cause)
{
    (void)snprintf(self->fault->text, sizeof self->fault->text, "%s", cause);
    return false;
}

// No format here packs more than a few thousand texels into a byte.
static bool make_room(const decoder *self, size_t width, size_t height, int depth, size_t file_size)
{
    if (!width || !height || width > SST_MOST_TEXELS / height) {
        return fail(self, "it has no pixels, or more than 8,192 by 8,192");
    }
    if (width * height / 16384 > file_size) {
        return fail(self, "the file is too short for its size in pixels");
    }
    *self->image =
        (sst_image){width, height, depth, sst_allocate(width * height, 4 * (size_t)depth), false};
    return true;
}

static void stop_png(png_structp png, png_const_charp cause)
{
    fail(png_get_error_ptr(png), cause);
    png_longjmp(png, 1);
}

// libpng warns only of chunks that leave the pixels as they are.
static void pass_over_warning(png_structp png, png_const_charp cause)
{
    (void)png;
    (void)cause;
}

static void feed_png(png_structp png, png_bytep to, size_t size)
{
    decoder *self = png_get_io_ptr(png);
    if (size > (size_t)(self->end - self->at)) {
        png_error(png, "the file ends too soon");
    }
    memcpy(to, self->at, size);
    self->at += size;
}

// As in OpenUSD: the file's gamma decides, and otherwise only 8-bit colour is sRGB.
static bool png_is_srgb(png_structp png, png_infop info)
{
    double gamma;
    if (png_get_gAMA(png, info, &gamma) && (fabs(gamma - 0.45455) < 0.1 || fabs(gamma - 1) < 0.1)) {
        return gamma < 0.7;
    }
    return png_get_bit_depth(png, info) <= 8 &&
           (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR);
}

static bool read_png_rows(decoder *self, png_structp png, png_infop info)
{
    size_t file_size = (size_t)(self->end - self->at);
    png_set_read_fn(png, self, feed_png);
    png_read_info(png, info);
    if (!make_room(self, png_get_image_width(png, info), png_get_image_height(png, info),
                   png_get_bit_depth(png, info) == 16 ? 2 : 1, file_size)) {
        return false;
    }

    sst_image *image = self->image;
    image->srgb = png_is_srgb(png, info);
    png_set_expand(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t stride = 4 * image->width * (size_t)image->depth;
    for (size_t row = 0; row < (size_t)passes * image->height; row++) {
        png_read_row(png, (png_bytep)image->texels + row % image->height * stride, NULL);
    }
    return true;
}

static bool guard_png(decoder *self, png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    return read_png_rows(self, png, info);
}

static bool read_png(decoder *self)
{
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, self, stop_png, pass_over_warning);
    png_infop info = png_create_info_struct(png);
    bool read = info ? guard_png(self, png, info) : fail(self, "libpng does not start");
    png_destroy_read_struct(&png, &info, NULL);
    return read;
}

static bool read_jpeg(decoder *self)
{
    size_t size = (size_t)(self->end - self->at);
    int width = 0;
    int height = 0;
    int sampling;
    int space;
    tjhandle jpeg = tjInitDecompress();
    bool read =
        tjDecompressHeader3(jpeg, self->at, size, &width, &height, &sampling, &space) == 0 ||
        fail(self, tjGetErrorStr2(jpeg));
    read = read && make_room(self, (size_t)width, (size_t)height, 1, size);
    if (read) {
        self->image->srgb = space != TJCS_GRAY;
        read = tjDecompress2(jpeg, self->at, size, self->image->texels, width, 0, height, TJPF_RGBA,
                             TJFLAG_LIMITSCANS | TJFLAG_STOPONWARNING) == 0 ||
               fail(self, tjGetErrorStr2(jpeg));
    }
    tjDestroy(jpeg);
    return read;
}

// A row is plain RGBE; or 2, 2, its width, and then each of the four in runs.
static bool read_radiance_row(decoder *self, uint8_t *row, size_t width)
{
    const uint8_t *at = self->at;
    if (self->end - at < 4 || at[0] != 2 || at[1] != 2 || (size_t)(at[2] << 8 | at[3]) != width) {
        bool whole = (size_t)(self->end - at) >= 4 * width;
        sst_copy(row, at, whole ? 4 * width : 0);
        self->at += whole ? 4 * width : 0;
        return whole;
    }

    at += 4;
    for (size_t done = 0; done < 4 * width;) {
        size_t code = at < self->end ? *at++ : 0;
        size_t count = code > 128 ? code - 128 : code;
        size_t used = code > 128 ? 1 : count;
        if (!count || count > width - done % width || used > (size_t)(self->end - at)) {
            return false;
        }
        for (size_t i = 0; i < count; i++, done++) {
            row[4 * (done % width) + done / width] = at[used > 1 ? i : 0];
        }
        at += used;
    }
    self->at = at;
    return true;
}

static bool read_radiance(decoder *self)
{
    size_t size = (size_t)(self->end - self->at);
    const uint8_t *line = memmem(self->at, size, "\n\n-Y ", 5);
    const uint8_t *end = line ? memchr(line + 5, '\n', (size_t)(self->end - line - 5)) : NULL;
    char words[32] = "";
    sst_copy(words, end ? line + 5 : NULL,
             end ? SST_MIN((size_t)(end - line - 5), sizeof words - 1) : 0);
    char *rest;
    size_t height = strtoul(words, &rest, 10);
    if (!end || !sst_starts_with(rest, " +X ")) {
        return fail(self, "its header has no line \"-Y height +X width\"");
    }

    size_t width = strtoul(rest + 4, NULL, 10);
    if (!make_room(self, width, height, 4, size / 1024 + 1)) {
        return false;
    }

    self->at = end + 1;
    uint8_t *row = sst_allocate(width, 4);
    float *out = self->image->texels;
    bool whole = true;
    for (size_t y = 0; y < height && (whole = read_radiance_row(self, row, width)); y++) {
        for (const uint8_t *rgbe = row; rgbe < row + 4 * width; rgbe += 4) {
            for (int i = 0; i < 3; i++) {
                *out++ = rgbe[3] ? ldexpf(rgbe[i], SST_MIN(rgbe[3], 200) - 136) : 0;
            }
            *out++ = 1;
        }
    }
    free(row);
    return whole || fail(self, "a row is cut short or damaged");
}

// TGA has no signature. This knows its grey and true-colour kinds, plain (2, 3) or in runs (10,
// 11).
static bool is_targa(const uint8_t *bytes, size_t size)
{
    return size > 18 && !bytes[1] && (bytes[2] & ~9) == 2 &&
           (bytes[2] & 1 ? bytes[16] == 8 : bytes[16] == 24 || bytes[16] == 32);
}

static bool read_targa(decoder *self)
{
    const uint8_t *header = self->at;
    size_t size = (size_t)(self->end - header);
    size_t width = (size_t)(header[12] | header[13] << 8);
    size_t height = (size_t)(header[14] | header[15] << 8);
    size_t channels = header[16] / 8;
    if (!make_room(self, width, height, 1, size / 256 + 1)) {
        return false;
    }

    self->image->srgb = channels > 1;
    size_t at = 18 + (size_t)header[0];
    for (size_t done = 0; done < width * height;) {
        size_t code = header[2] & 8 && at < size ? header[at++] : 0;
        for (size_t left = (code & 127) + 1; left && done < width * height; left--, done++) {
            if (at + channels > size) {
                return fail(self, "the file ends too soon");
            }

            size_t x = header[17] & 16 ? width - 1 - done % width : done % width;
            size_t y = header[17] & 32 ? done / width : height - 1 - done / width;
            uint8_t *out = (uint8_t *)self->image->texels + 4 * (y * width + x);
            for (size_t i = 0; i < 3; i++) {
                out[i] = header[at + (channels > 1 ? 2 - i : 0)];
            }
            out[3] = channels == 4 ? header[at + 3] : 255;
            at += code < 128 || left == 1 ? channels : 0;
        }
    }
    return true;
}

static bool starts_with(const decoder *self, const char *signature)
{
    size_t length = strlen(signature);
    return (size_t)(self->end - self->at) >= length && memcmp(self->at, signature, length) == 0;
}

bool sst_image_decode(const void *bytes, size_t size, sst_image *image, sst_phrase *fault)
{
    *image = (sst_image){0};
    decoder self = {bytes, (const uint8_t *)bytes + size, image, fault};
    bool read = starts_with(&self, "\x89PNG")        ? read_png(&self)
                : starts_with(&self, "\xff\xd8\xff") ? read_jpeg(&self)
                : starts_with(&self, "#?")           ? read_radiance(&self)
                : is_targa(bytes, size) ? read_targa(&self)
                                        : fail(&self, "it is not PNG, JPEG, TGA or Radiance HDR");
    if (!read) {
        free(image->texels);
        *image = (sst_image){0};
    }
    return read;
}
