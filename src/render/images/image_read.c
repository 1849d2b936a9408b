// Decodes PNG, JPEG, Radiance HDR and TGA images.
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <turbojpeg.h>

#include "render/images/image.h"

typedef struct {
    const uint8_t *at, *end;
    sst_image *image;
    sst_phrase *fault;
} image_decoder;

static bool fail(const image_decoder *decoder, const char *cause)
{
    (void)snprintf(decoder->fault->text, sizeof decoder->fault->text, "%s", cause);
    return false;
}

// A file that is far too short for its size is refused before memory is taken for it: no format
// here packs more than a few thousand texels into a byte.
static bool make_room(const image_decoder *decoder, size_t width, size_t height, int depth,
                      size_t file_size)
{
    if (!width || !height || width > SST_MOST_TEXELS / height) {
        return fail(decoder, "it has no pixels, or more than 8,192 by 8,192");
    }
    if (width * height / 16384 > file_size) {
        return fail(decoder, "the file is too short for its size in pixels");
    }
    *decoder->image =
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
    image_decoder *decoder = png_get_io_ptr(png);
    if (size > (size_t)(decoder->end - decoder->at)) {
        png_error(png, "the file ends too soon");
    }
    memcpy(to, decoder->at, size);
    decoder->at += size;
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

static bool read_png_rows(image_decoder *decoder, png_structp png, png_infop info)
{
    size_t file_size = (size_t)(decoder->end - decoder->at);
    png_set_read_fn(png, decoder, feed_png);
    png_read_info(png, info);
    if (!make_room(decoder, png_get_image_width(png, info), png_get_image_height(png, info),
                   png_get_bit_depth(png, info) == 16 ? 2 : 1, file_size)) {
        return false;
    }

    sst_image *image = decoder->image;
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

static bool guard_png(image_decoder *decoder, png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    return read_png_rows(decoder, png, info);
}

static bool read_png(image_decoder *decoder)
{
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, decoder, stop_png, pass_over_warning);
    png_infop info = png_create_info_struct(png);
    bool read = false;
    if (info) {
        read = guard_png(decoder, png, info);
    } else {
        fail(decoder, "libpng does not start");
    }
    png_destroy_read_struct(&png, &info, NULL);
    return read;
}

static bool read_jpeg_with(image_decoder *decoder, tjhandle jpeg)
{
    size_t size = (size_t)(decoder->end - decoder->at);
    int width = 0;
    int height = 0;
    int sampling;
    int space;
    if (tjDecompressHeader3(jpeg, decoder->at, size, &width, &height, &sampling, &space) != 0) {
        return fail(decoder, tjGetErrorStr2(jpeg));
    }
    if (!make_room(decoder, (size_t)width, (size_t)height, 1, size)) {
        return false;
    }

    decoder->image->srgb = space != TJCS_GRAY;
    if (tjDecompress2(jpeg, decoder->at, size, decoder->image->texels, width, 0, height, TJPF_RGBA,
                      TJFLAG_LIMITSCANS | TJFLAG_STOPONWARNING) != 0) {
        return fail(decoder, tjGetErrorStr2(jpeg));
    }
    return true;
}

static bool read_jpeg(image_decoder *decoder)
{
    tjhandle jpeg = tjInitDecompress();
    bool read = read_jpeg_with(decoder, jpeg);
    tjDestroy(jpeg);
    return read;
}

// A row is plain RGBE pixels; or the bytes 2, 2, its width in two bytes, and then each of the four
// channels in runs. A run is a code over 128 and one byte to repeat code - 128 times, or a lesser
// code and that many bytes.
static bool read_radiance_row(image_decoder *decoder, uint8_t *row, size_t width)
{
    const uint8_t *at = decoder->at;
    if (decoder->end - at < 4 || at[0] != 2 || at[1] != 2 ||
        (size_t)(at[2] << 8 | at[3]) != width) {
        if ((size_t)(decoder->end - at) < 4 * width) {
            return false;
        }
        sst_copy(row, at, 4 * width);
        decoder->at += 4 * width;
        return true;
    }

    at += 4;
    for (size_t done = 0; done < 4 * width;) {
        size_t code = at < decoder->end ? *at++ : 0;
        size_t count = code > 128 ? code - 128 : code;
        size_t used = code > 128 ? 1 : count;
        if (!count || count > width - done % width || used > (size_t)(decoder->end - at)) {
            return false;
        }
        for (size_t i = 0; i < count; i++, done++) {
            row[4 * (done % width) + done / width] = at[used > 1 ? i : 0];
        }
        at += used;
    }
    decoder->at = at;
    return true;
}

// The header ends with an empty line and "-Y height +X width". A pixel (r, g, b, e) stands for
// (r, g, b) * 2^(e - 136), or for black where e is zero.
static bool read_radiance(image_decoder *decoder)
{
    size_t size = (size_t)(decoder->end - decoder->at);
    const uint8_t *line = memmem(decoder->at, size, "\n\n-Y ", 5);
    const uint8_t *end = line ? memchr(line + 5, '\n', (size_t)(decoder->end - line - 5)) : NULL;
    char words[32] = "";
    if (end) {
        sst_copy(words, line + 5, SST_MIN((size_t)(end - line - 5), sizeof words - 1));
    }
    char *rest;
    size_t height = strtoul(words, &rest, 10);
    if (!end || !sst_starts_with(rest, " +X ")) {
        return fail(decoder, "its header has no line \"-Y height +X width\"");
    }

    size_t width = strtoul(rest + 4, NULL, 10);
    if (!make_room(decoder, width, height, 4, size / 1024 + 1)) {
        return false;
    }

    decoder->at = end + 1;
    uint8_t *row = sst_allocate(width, 4);
    float *out = decoder->image->texels;
    bool whole = true;
    for (size_t y = 0; y < height && whole; y++) {
        whole = read_radiance_row(decoder, row, width);
        for (const uint8_t *rgbe = row; whole && rgbe < row + 4 * width; rgbe += 4) {
            for (int i = 0; i < 3; i++) {
                *out++ = rgbe[3] ? ldexpf(rgbe[i], SST_MIN(rgbe[3], 200) - 136) : 0;
            }
            *out++ = 1;
        }
    }
    free(row);
    return whole || fail(decoder, "a row is cut short or damaged");
}

// The places of the fields in a TGA header. The width and the height have two bytes, low first.
enum {
    TGA_ID_LENGTH = 0,
    TGA_COLOUR_MAP = 1,
    TGA_TYPE = 2,
    TGA_WIDTH = 12,
    TGA_HEIGHT = 14,
    TGA_BITS = 16,
    TGA_DESCRIPTOR = 17,
    TGA_HEADER_SIZE = 18
};
enum { TGA_TRUE_COLOUR = 2, TGA_GREY = 3, TGA_IN_RUNS = 8 }; // The type, and a flag in it.
enum { TGA_FROM_RIGHT = 16, TGA_FROM_TOP = 32 };             // Flags of the descriptor.

// TGA has no signature, so this looks for the header of a grey or a true-colour image.
static bool is_targa(const uint8_t *bytes, size_t size)
{
    if (size <= TGA_HEADER_SIZE || bytes[TGA_COLOUR_MAP]) {
        return false;
    }
    int type = bytes[TGA_TYPE] & ~TGA_IN_RUNS;
    int bits = bytes[TGA_BITS];
    return (type == TGA_GREY && bits == 8) ||
           (type == TGA_TRUE_COLOUR && (bits == 24 || bits == 32));
}

// Pixels are grey, BGR or BGRA. A run starts with a code, and has (code & 127) + 1 pixels. With a
// code of 128 or more, one pixel is repeated.
static bool read_targa(image_decoder *decoder)
{
    const uint8_t *header = decoder->at;
    size_t size = (size_t)(decoder->end - header);
    size_t width = (size_t)(header[TGA_WIDTH] | header[TGA_WIDTH + 1] << 8);
    size_t height = (size_t)(header[TGA_HEIGHT] | header[TGA_HEIGHT + 1] << 8);
    size_t channels = header[TGA_BITS] / 8;
    if (!make_room(decoder, width, height, 1, size / 256 + 1)) {
        return false;
    }

    decoder->image->srgb = channels > 1;
    size_t at = TGA_HEADER_SIZE + (size_t)header[TGA_ID_LENGTH];
    for (size_t done = 0; done < width * height;) {
        size_t code = header[TGA_TYPE] & TGA_IN_RUNS && at < size ? header[at++] : 0;
        for (size_t left = (code & 127) + 1; left && done < width * height; left--, done++) {
            if (at + channels > size) {
                return fail(decoder, "the file ends too soon");
            }

            size_t x =
                header[TGA_DESCRIPTOR] & TGA_FROM_RIGHT ? width - 1 - done % width : done % width;
            size_t y =
                header[TGA_DESCRIPTOR] & TGA_FROM_TOP ? done / width : height - 1 - done / width;
            uint8_t *out = (uint8_t *)decoder->image->texels + 4 * (y * width + x);
            for (size_t i = 0; i < 3; i++) {
                out[i] = header[at + (channels > 1 ? 2 - i : 0)];
            }
            out[3] = channels == 4 ? header[at + 3] : 255;
            at += code < 128 || left == 1 ? channels : 0;
        }
    }
    return true;
}

static bool starts_with(const image_decoder *decoder, const char *signature)
{
    size_t length = strlen(signature);
    return (size_t)(decoder->end - decoder->at) >= length &&
           memcmp(decoder->at, signature, length) == 0;
}

static bool read_any_format(image_decoder *decoder)
{
    if (starts_with(decoder, "\x89PNG")) {
        return read_png(decoder);
    }
    if (starts_with(decoder, "\xff\xd8\xff")) {
        return read_jpeg(decoder);
    }
    if (starts_with(decoder, "#?")) {
        return read_radiance(decoder);
    }
    if (is_targa(decoder->at, (size_t)(decoder->end - decoder->at))) {
        return read_targa(decoder);
    }
    return fail(decoder, "it is not PNG, JPEG, TGA or Radiance HDR");
}

bool sst_image_decode(const void *bytes, size_t size, sst_image *image, sst_phrase *fault)
{
    *image = (sst_image){0};
    image_decoder decoder = {bytes, (const uint8_t *)bytes + size, image, fault};
    bool read = read_any_format(&decoder);
    if (!read) {
        free(image->texels);
        *image = (sst_image){0};
    }
    return read;
}
