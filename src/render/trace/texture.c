#include "render/trace/texture.h"

#include "base/assert.h"
#include "base/parallel.h"
#include "geometry/rules.h"

typedef struct {
    const sst_image_file *files;
    sst_image *images;
} decoding_job;

static void decode(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const decoding_job *job = user;
    const sst_image_file *file = &job->files[index];
    size_t size;
    const char *bytes = sst_assets_bytes(file->prim->stage->assets, file->asset, &size);
    sst_phrase fault;
    job->images[index] = (sst_image){0};
    if (bytes && !sst_image_decode(bytes, size, &job->images[index], &fault)) {
        sst_prim_report(file->prim, file->attribute, &sst_rule_texture_image,
                        "the image %s cannot be read: %s", file->asset->name, fault.text);
    }
}

void sst_textures_load(sst_textures *textures, const sst_scenery *scenery)
{
    size_t known = textures->images.count;
    size_t count = scenery->images.files.count;
    if (count == known) {
        return;
    }

    SST_RESERVE(&textures->images, count);
    textures->images.count = count;
    decoding_job fresh = {scenery->images.files.items + known, textures->images.items + known};
    sst_parallel_for(scenery->stage->context->threads, count - known, decode, &fresh);
    for (int i = 0; i < 256; i++) {
        textures->from_srgb[i] = sst_from_srgb((float)i / 255);
    }
}

void sst_textures_free(sst_textures *textures)
{
    for (size_t i = 0; i < textures->images.count; i++) {
        free(textures->images.items[i].texels);
    }
    free(textures->images.items);
}

const sst_image *sst_textures_image(const sst_textures *textures, int number)
{
    SST_ASSERT(number == SST_NO_IMAGE || (size_t)number < textures->images.count);
    return number != SST_NO_IMAGE && textures->images.items[number].texels
               ? &textures->images.items[number]
               : NULL;
}

// The texel that an index stands for. The result is negative for the black beyond the border.
static int64_t wrapped(int64_t index, int64_t count, sst_wrap wrap)
{
    if (index >= 0 && index < count) {
        return index;
    }
    if (wrap == SST_BLACK) {
        return -1;
    }
    if (wrap == SST_CLAMP) {
        return index < 0 ? 0 : count - 1;
    }

    int64_t period = wrap == SST_MIRROR ? 2 * count : count;
    index = (index % period + period) % period;
    return index < count ? index : period - 1 - index;
}

static sst_rgb texel(const sst_textures *textures, const sst_image *image, int64_t x, int64_t y,
                     bool srgb)
{
    if (x < 0 || y < 0) {
        return (sst_rgb){0};
    }

    size_t first = 4 * ((size_t)y * image->width + (size_t)x);
    if (image->depth == 1) {
        const uint8_t *at = (const uint8_t *)image->texels + first;
        const float *linear = textures->from_srgb;
        return srgb ? (sst_rgb){linear[at[0]], linear[at[1]], linear[at[2]], (float)at[3] / 255}
                    : (sst_rgb){at[0], at[1], at[2], at[3]} / 255;
    }

    sst_rgb value;
    for (size_t i = 0; i < 4; i++) {
        value[i] = image->depth == 2 ? (float)((const uint16_t *)image->texels)[first + i] / 65535
                                     : ((const float *)image->texels)[first + i];
        if (srgb && i < 3) {
            value[i] = sst_from_srgb(value[i]);
        }
    }
    return value;
}

sst_rgb sst_image_at(const sst_textures *textures, const sst_image *image, double s, double t,
                     const sst_wrap wraps[2], sst_colour_space space)
{
    bool srgb = space == SST_AUTO_SPACE ? image->srgb : space == SST_SRGB_SPACE;
    const double place[2] = {s, 1 - t};
    const size_t counts[2] = {image->width, image->height};
    int64_t at[2][2];
    double shares[2];
    for (int axis = 0; axis < 2; axis++) {
        // Inside the image, its edge does not fade into the black.
        bool inside = place[axis] >= 0 && place[axis] <= 1;
        sst_wrap wrap = wraps[axis] == SST_BLACK && inside ? SST_CLAMP : wraps[axis];
        double exact = (fabs(place[axis]) < 1e9 ? place[axis] : 0) * (double)counts[axis] - 0.5;
        int64_t low = (int64_t)exact - (exact < 0);
        shares[axis] = exact - (double)low;
        at[axis][0] = wrapped(low, (int64_t)counts[axis], wrap);
        at[axis][1] = wrapped(low + 1, (int64_t)counts[axis], wrap);
    }

    sst_rgb rows[2];
    for (int row = 0; row < 2; row++) {
        rows[row] = sst_mix(texel(textures, image, at[0][0], at[1][row], srgb),
                            texel(textures, image, at[0][1], at[1][row], srgb), shares[0]);
    }
    return sst_mix(rows[0], rows[1], shares[1]);
}

static sst_rgb rgba_of(const double numbers[4])
{
    return (sst_rgb){(float)numbers[0], (float)numbers[1], (float)numbers[2], (float)numbers[3]};
}

sst_rgb sst_lookup_at(const sst_textures *textures, const sst_lookup *lookup, double s, double t)
{
    double x = lookup->st[0][0] * s + lookup->st[0][1] * t + lookup->st[0][2];
    double y = lookup->st[1][0] * s + lookup->st[1][1] * t + lookup->st[1][2];
    int number = lookup->image;
    if (lookup->tiles && x >= 0 && x < 10 && y >= 0 && y < 10) {
        number = lookup->tiles[10 * (int)y + (int)x];
        x -= (int)x;
        y -= (int)y;
    }

    const sst_image *image = sst_textures_image(textures, number);
    sst_rgb value = rgba_of(lookup->fallback);
    if (image) {
        sst_rgb texel_value = sst_image_at(textures, image, x, y, lookup->wraps, lookup->space);
        value = texel_value * rgba_of(lookup->scale) + rgba_of(lookup->bias);
    }
    return lookup->channel == SST_COLOUR_CHANNELS ? value : sst_grey(value[lookup->channel]);
}

static sst_rgb item_of(const sst_primvar *primvar, size_t element)
{
    const double *item = sst_primvar_at(primvar, element);
    if (primvar->width == 1) {
        return sst_grey(*item);
    }
    return (sst_rgb){(float)item[0], (float)item[1], primvar->width > 2 ? (float)item[2] : 0, 0};
}

// a + (b - a) u + (c - a) v, over the values at the triangle's corners.
static sst_rgb interpolate(const sst_primvar *primvar, const sst_spot *spot)
{
    sst_rgb first = item_of(primvar, 3 * spot->triangle);
    return first + (item_of(primvar, 3 * spot->triangle + 1) - first) * spot->u +
           (item_of(primvar, 3 * spot->triangle + 2) - first) * spot->v;
}

sst_rgb sst_input_varied(const sst_textures *textures, const sst_spot *spot, sst_input_kind kind)
{
    const sst_input *input = &spot->slot->preview->inputs[kind];
    const sst_feed *source = spot->slot->feeds[kind];
    sst_rgb value;
    if (!source) {
        value = rgba_of(input->value);
    } else if (source->constant) {
        value = item_of(&source->primvar, 0);
    } else if (source->per_instance) {
        value = item_of(&source->primvar, spot->placement->instance);
    } else {
        value = interpolate(&source->primvar, spot);
    }
    return input->lookup ? sst_lookup_at(textures, input->lookup, value[0], value[1]) : value;
}

float sst_opacity_at(const sst_textures *textures, const sst_spot *spot)
{
    float opacity = sst_input_at(textures, spot, SST_IN_OPACITY)[0];
    float threshold = sst_input_at(textures, spot, SST_IN_OPACITY_THRESHOLD)[0];
    return threshold > 0 ? (float)(opacity >= threshold) : sst_rgb_within(sst_grey(opacity), 1)[0];
}
