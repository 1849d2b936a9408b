#include "render/images/channels.h"

#include "base/assert.h"

static sst_raster raster_of(const sst_channels *image, size_t channels, const void *numbers)
{
    return (sst_raster){image->width, image->height, channels, numbers};
}

// A PNG counts in millimetres, or in the least larger power of ten that reaches the farthest point.
static json_t *encode_depth(const sst_channels *image, bool numpy, sst_arena *arena, sst_text *file)
{
    size_t count = image->width * image->height;
    float *metres = SST_NEW(arena, float, count);
    int exponent = numpy ? 0 : -3;
    double unit = pow(10, exponent);
    for (size_t i = 0; i < count; i++) {
        metres[i] = image->readings[i].depth;
        while (!numpy && metres[i] > UINT16_MAX * unit) {
            unit = pow(10, ++exponent);
        }
    }

    if (numpy) {
        sst_npy_encode(raster_of(image, 1, metres), "f4", file);
    } else {
        uint16_t *steps = SST_NEW(arena, uint16_t, count);
        for (size_t i = 0; i < count; i++) {
            steps[i] =
                image->readings[i].placement ? (uint16_t)sst_most(1, round(metres[i] / unit)) : 0;
        }
        sst_png_encode(raster_of(image, 1, steps), 2, false, file);
    }
    return json_pack("{s:f}", "metres_per_unit", unit);
}

static json_t *encode_normals(const sst_channels *image, bool numpy, sst_arena *arena,
                              sst_text *file)
{
    size_t count = 3 * image->width * image->height;
    if (numpy) {
        float *numbers = SST_NEW(arena, float, count);
        for (size_t i = 0; i < count; i++) {
            numbers[i] = image->readings[i / 3].normal[i % 3];
        }
        sst_npy_encode(raster_of(image, 3, numbers), "f4", file);
    } else {
        uint8_t *bytes = SST_NEW(arena, uint8_t, count);
        for (size_t i = 0; i < count; i++) {
            const sst_reading *reading = &image->readings[i / 3];
            if (reading->placement) {
                bytes[i] = (uint8_t)lrintf(127.5F * (reading->normal[i % 3] + 1));
            }
        }
        sst_png_encode(raster_of(image, 3, bytes), 1, false, file);
    }
    return json_pack("{s:s}", "axes", "world");
}

// An odd factor gives each number below 2^24 a colour of its own, and leaves zero black.
static uint8_t colour_of(uint32_t number, size_t channel)
{
    return (uint8_t)(number * 0x9e4fd7 >> (16 - 8 * channel));
}

static json_t *names_of(sst_names labels, sst_arena *arena)
{
    json_t *list = json_array();
    for (size_t i = 0; i < labels.count; i++) {
        json_array_append_new(
            list, json_string(sst_printable(arena, labels.items[i], strlen(labels.items[i]))));
    }
    return list;
}

static json_t *describe(const sst_labels *labels, const sst_identity *identity, uint32_t number,
                        size_t pixels, sst_arena *arena)
{
    json_t *entry =
        json_pack("{s:I, s:[i, i, i], s:I, s:o}", "id", (json_int_t)number, "colour",
                  colour_of(number, 0), colour_of(number, 1), colour_of(number, 2), "pixels",
                  (json_int_t)pixels, "labels", names_of(identity->labels, arena));
    if (identity->prim) {
        json_object_set_new(entry, "path", json_string(sst_prim_path(identity->prim)));
        json_object_set_new(entry, "index",
                            identity->index == UINT32_MAX ? json_null()
                                                          : json_integer(identity->index));
        json_object_set_new(
            entry, "class",
            names_of(labels->classes.items[identity->class_number - 1].labels, arena));
    }
    return entry;
}

// The legend has every class, but only the instances that are seen.
static json_t *encode_mask(const sst_channels *image, bool of_classes, bool numpy, sst_arena *arena,
                           sst_text *file)
{
    const sst_labels *labels = image->labels;
    const sst_identity *all = of_classes ? labels->classes.items : labels->instances.items;
    size_t known = of_classes ? labels->classes.count : labels->instances.count;
    size_t count = image->width * image->height;
    uint32_t *numbers = SST_NEW(arena, uint32_t, count);
    size_t *pixels = SST_NEW(arena, size_t, known + 1);
    for (size_t i = 0; i < count; i++) {
        const sst_reading *reading = &image->readings[i];
        if (reading->placement && of_classes) {
            numbers[i] = sst_class_number(labels, reading->placement, reading->slot);
        } else if (reading->placement) {
            numbers[i] = sst_instance_number(labels, reading->placement, reading->slot);
        }
        SST_ASSERT(numbers[i] <= known);
        pixels[numbers[i]]++;
    }

    if (numpy) {
        sst_npy_encode(raster_of(image, 1, numbers), "u4", file);
    } else {
        uint8_t *bytes = SST_NEW(arena, uint8_t, 3 * count);
        for (size_t i = 0; i < 3 * count; i++) {
            bytes[i] = colour_of(numbers[i / 3], i % 3);
        }
        sst_png_encode(raster_of(image, 3, bytes), 1, false, file);
    }

    json_t *entries = json_array();
    for (uint32_t number = 1; number <= known; number++) {
        if (of_classes || pixels[number]) {
            json_array_append_new(
                entries, describe(labels, &all[number - 1], number, pixels[number], arena));
        }
    }
    return json_pack("{s:o}", of_classes ? "classes" : "instances", entries);
}

json_t *sst_channel_encode(const sst_channels *channels, sst_render_output kind, bool numpy,
                           sst_text *file)
{
    sst_arena arena = {0};
    json_t *legend;
    if (kind == SST_DEPTH) {
        legend = encode_depth(channels, numpy, &arena, file);
    } else if (kind == SST_NORMALS) {
        legend = encode_normals(channels, numpy, &arena, file);
    } else {
        SST_ASSERT(kind == SST_CLASS_MASK || kind == SST_INSTANCE_MASK);
        legend = encode_mask(channels, kind == SST_CLASS_MASK, numpy, &arena, file);
    }
    sst_arena_free(&arena);
    return legend;
}
