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

// The camera's angles, in degrees.
#define ASSET_ELEVATION 65.0
#define CONNECTOR_ELEVATION 22.0
#define CONNECTOR_AZIMUTH 35.0

typedef struct {
    const char *scratch; // A file for one tile at a time.
    SST_VECTOR(sst_image) tiles;
    sst_map seen; // The connectors that have a tile, by the hash of their extent.
    sst_arena arena;
    bool failed;
} contact_sheet;

static void add_tile(contact_sheet *sheet, const sst_prim *subject, double azimuth,
                     double elevation)
{
    if (sheet->failed || sheet->tiles.count == MOST_TILES) {
        return;
    }

    sst_render_options options = sst_render_defaults();
    options.files[SST_PICTURE] = sheet->scratch;
    options.width = TILE_WIDTH;
    options.height = TILE_HEIGHT;
    options.subject = sst_prim_path(subject);
    options.camera = sst_arena_format(&sheet->arena, "%.0f,%.0f", azimuth, elevation);
    sst_file file;
    if (sst_render(subject->stage, &options, NULL) != SST_OK ||
        sst_file_read(sheet->scratch, &file) != 0) {
        sheet->failed = true;
        return;
    }

    sst_image tile;
    sheet->failed = !sst_image_decode(file.bytes, file.size, &tile, &(sst_phrase){0});
    SST_PUSH(&sheet->tiles, tile);
    sst_file_close(&file);
}

// Views a connector from a little to one side of where its mate would come from. Connectors with
// the same extent count as one kind, and get one tile.
static void add_connector(contact_sheet *sheet, const sst_prim *frame)
{
    double extent[6] = {0};
    for (const sst_prim *prim = frame->parent->first_child; prim; prim = prim->next) {
        sst_value value = sst_prim_value(prim, "extent", SST_DEFAULT_TIME, &sheet->arena);
        if (sst_value_real_count(value) == SST_COUNT(extent)) {
            sst_value_to_reals(value, extent);
        }
    }

    if (!sst_map_add(&sheet->seen, sst_hash_bytes(extent, sizeof extent) | 1, 0)) {
        return;
    }

    sst_transforms transforms = {.time = SST_DEFAULT_TIME};
    sst_vec3 facing = sst_transforms_get(&transforms, frame).linear.z;
    sst_transforms_free(&transforms);
    facing = sst_scale(facing, extent[2] < 0 ? 1 : -1); // A receptacle lies beyond its frame.
    double azimuth = atan2(facing.x, -facing.y) / SST_DEGREE + CONNECTOR_AZIMUTH;
    add_tile(sheet, frame->parent, azimuth, CONNECTOR_ELEVATION);
}

static bool is_mate_frame(const sst_prim *prim)
{
    return prim->parent && sst_equal(prim->path->name, "MateFrame");
}

// Whether an asset is just a connector, such as a socket.
static bool is_connector_alone(const sst_prim *asset)
{
    const sst_prim *prim = asset;
    while (prim && !(is_mate_frame(prim) && prim->parent->parent == asset)) {
        prim = sst_prim_walk(prim, asset, true);
    }
    return prim;
}

static void add_stage(contact_sheet *sheet, const sst_stage *stage)
{
    size_t assets = 0;
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        if (prim->parent && sst_prim_has_value(prim, "primvaria:preset") &&
            !is_connector_alone(prim) && assets++ < MOST_ASSETS) {
            add_tile(sheet, prim, 0, ASSET_ELEVATION);
        }
    }

    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        if (is_mate_frame(prim)) {
            add_connector(sheet, prim);
        }
    }
}

static int save_sheet(const contact_sheet *sheet, const char *picture)
{
    size_t columns = SST_MIN(sheet->tiles.count, COLUMNS);
    size_t rows = (sheet->tiles.count + COLUMNS - 1) / COLUMNS;
    sst_raster raster = {columns * (TILE_WIDTH + GUTTER) + GUTTER,
                         rows * (TILE_HEIGHT + GUTTER) + GUTTER, 3, NULL};
    uint8_t *pixels = sst_allocate(raster.width * raster.height, 3);
    memset(pixels, 0xff, raster.width * raster.height * 3);

    // The tiles are RGBA, and the sheet is RGB on white.
    for (size_t i = 0; i < sheet->tiles.count; i++) {
        size_t left = GUTTER + i % COLUMNS * (TILE_WIDTH + GUTTER);
        size_t top = GUTTER + i / COLUMNS * (TILE_HEIGHT + GUTTER);
        for (size_t k = 0; k < (size_t)TILE_WIDTH * TILE_HEIGHT; k++) {
            memcpy(pixels + 3 * ((top + k / TILE_WIDTH) * raster.width + left + k % TILE_WIDTH),
                   (const uint8_t *)sheet->tiles.items[i].texels + 4 * k, 3);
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
    contact_sheet sheet = {.scratch = picture};
    sst_open_options options = sst_open_defaults();
    options.sink = pack->layers[0]->context->findings.sink;
    options.threads = pack->layers[0]->context->threads;
    for (size_t i = 0; !sheet.failed && i < pack->layer_count; i++) {
        sst_stage *stage;
        const char *file = sst_file_join(&sheet.arena, folder, pack->layers[i]->source.name);
        sheet.failed = sst_stage_open(file, &options, &stage) != SST_OK;
        if (!sheet.failed) {
            add_stage(&sheet, stage);
        }
        sst_stage_close(stage);
    }

    bool done = !sheet.failed && !save_sheet(&sheet, picture);

    for (size_t i = 0; i < sheet.tiles.count; i++) {
        free(sheet.tiles.items[i].texels);
    }
    free(sheet.tiles.items);
    sst_map_free(&sheet.seen);
    sst_arena_free(&sheet.arena);
    return done ? SST_OK : SST_ERROR_IO;
}
