// A contact sheet: the first assets of each file, and a close view of each kind of connector.
#include "geometry/transform.h"
#include "render/images/image.h"
#include "simstage/render.h"
#include "tools/pack/pack.h"
#include "usd/stage/resolve/resolve.h"

enum {
    TILE_WIDTH = 320,
    TILE_HEIGHT = 240,
    COLUMNS = 4,
    GUTTER = 4,
    MOST_ASSETS = 12,
    MOST_TILES = 32
};

typedef struct {
    const char *scratch; // A file for one tile at a time.
    SST_VECTOR(sst_image) tiles;
    sst_map seen;
    sst_arena arena;
    bool failed;
} sheet;

static void add_tile(sheet *self, const sst_prim *subject, double azimuth, double elevation)
{
    sst_render_options options = sst_render_defaults();
    options.files[SST_PICTURE] = self->scratch;
    options.width = TILE_WIDTH;
    options.height = TILE_HEIGHT;
    options.subject = sst_prim_path(subject);
    options.camera = sst_arena_format(&self->arena, "%.0f,%.0f", azimuth, elevation);
    sst_file file;
    if (self->failed || self->tiles.count == MOST_TILES) {
        return;
    }

    self->failed =
        sst_render(subject->stage, &options, NULL) != SST_OK || sst_file_read(self->scratch, &file);
    if (!self->failed) {
        sst_image tile;
        self->failed = !sst_image_decode(file.bytes, file.size, &tile, &(sst_phrase){0});
        SST_PUSH(&self->tiles, tile);
        sst_file_close(&file);
    }
}

// From a little to one side of where its mate would come from. A body is known by its extent.
static void add_connector(sheet *self, const sst_prim *frame)
{
    double extent[6] = {0};
    for (const sst_prim *it = frame->parent->first_child; it; it = it->next) {
        sst_value value = sst_prim_value(it, "extent", SST_DEFAULT_TIME, &self->arena);
        if (sst_value_real_count(value) == SST_COUNT(extent)) {
            sst_value_to_reals(value, extent);
        }
    }

    if (!sst_map_add(&self->seen, sst_hash_bytes(extent, sizeof extent) | 1, 0)) {
        return;
    }
    sst_transforms transforms = {.time = SST_DEFAULT_TIME};
    sst_vec3 facing = sst_transforms_get(&transforms, frame).linear.z;
    sst_transforms_free(&transforms);
    facing = sst_scale(facing, extent[2] < 0 ? 1 : -1); // A receptacle lies beyond its frame.
    add_tile(self, frame->parent, atan2(facing.x, -facing.y) / SST_DEGREE + 35, 22);
}

static bool is_mate_frame(const sst_prim *prim)
{
    return prim->parent && sst_equal(prim->path->name, "MateFrame");
}

static bool is_connector_alone(const sst_prim *asset)
{
    const sst_prim *it = asset;
    while (it && !(is_mate_frame(it) && it->parent->parent == asset)) {
        it = sst_prim_walk(it, asset, true);
    }
    return it;
}

static void add_stage(sheet *self, const sst_stage *stage)
{
    size_t assets = 0;
    for (const sst_prim *it = stage->root; it; it = sst_prim_walk(it, stage->root, true)) {
        if (it->parent && sst_prim_has_value(it, "primvaria:preset") && !is_connector_alone(it) &&
            assets++ < MOST_ASSETS) {
            add_tile(self, it, 0, 65);
        }
    }
    for (const sst_prim *it = stage->root; it; it = sst_prim_walk(it, stage->root, true)) {
        if (is_mate_frame(it)) {
            add_connector(self, it);
        }
    }
}

static int save_sheet(const sheet *self, const char *picture)
{
    size_t columns = SST_MIN(self->tiles.count, COLUMNS);
    size_t rows = (self->tiles.count + COLUMNS - 1) / COLUMNS;
    sst_raster raster = {columns * (TILE_WIDTH + GUTTER) + GUTTER,
                         rows * (TILE_HEIGHT + GUTTER) + GUTTER, 3, NULL};
    uint8_t *pixels = sst_allocate(raster.width * raster.height, 3);
    memset(pixels, 0xff, raster.width * raster.height * 3);
    for (size_t i = 0; i < self->tiles.count; i++) {
        size_t left = GUTTER + i % COLUMNS * (TILE_WIDTH + GUTTER);
        size_t top = GUTTER + i / COLUMNS * (TILE_HEIGHT + GUTTER);
        for (size_t k = 0; k < (size_t)TILE_WIDTH * TILE_HEIGHT; k++) {
            memcpy(pixels + 3 * ((top + k / TILE_WIDTH) * raster.width + left + k % TILE_WIDTH),
                   (const uint8_t *)self->tiles.items[i].texels + 4 * k, 3);
        }
    }

    sst_text bytes = {0};
    raster.numbers = pixels;
    sst_png_encode(raster, 1, true, &bytes);
    int error = sst_file_write(picture, bytes.items, bytes.count);
    free(bytes.items);
    free(pixels);
    return error;
}

sst_status sst_pack_preview(const sst_pack *pack, const char *folder, const char *picture)
{
    sheet self = {.scratch = picture};
    sst_open_options options = sst_open_defaults();
    options.sink = pack->layers[0]->context->findings.sink;
    options.threads = pack->layers[0]->context->threads;
    for (size_t i = 0; !self.failed && i < pack->layer_count; i++) {
        sst_stage *stage;
        const char *file = sst_file_join(&self.arena, folder, pack->layers[i]->source.name);
        self.failed = sst_stage_open(file, &options, &stage) != SST_OK;
        if (!self.failed) {
            add_stage(&self, stage);
        }
        sst_stage_close(stage);
    }

    bool done = !self.failed && !save_sheet(&self, picture);
    for (size_t i = 0; i < self.tiles.count; i++) {
        free(self.tiles.items[i].texels);
    }

    free(self.tiles.items);
    sst_map_free(&self.seen);
    sst_arena_free(&self.arena);
    return done ? SST_OK : SST_ERROR_IO;
}
