// Giving files to the textures of an imported model, for a layer that is saved.
#include "usd/layer/asset_paths.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/export/export.h"

typedef struct {
    sst_assets *assets;
    const char *folder; // Absolute.
    sst_arena arena;
    sst_status status;
} texture_saver;

static sst_name save_texture(void *user, const sst_asset_use *use)
{
    texture_saver *saver = user;
    sst_arena *arena = &saver->arena;
    const sst_asset *asset =
        sst_assets_attached(saver->assets, sst_file_join(arena, saver->folder, use->path));
    if (!asset || saver->status) {
        return use->path;
    }

    size_t size;
    const char *bytes = sst_assets_bytes(saver->assets, asset, &size);
    const char *file =
        sst_arena_format(arena, "%s/textures/%s", saver->folder, sst_file_name(asset->path));
    int error = sst_file_write_beside(arena, &file, bytes, size);
    if (error) {
        saver->status = sst_report_io(&saver->assets->context->findings, "write", file, error);
    }
    return sst_name_of(saver->assets->context,
                       *use->path == '/' ? file : sst_file_relative(arena, saver->folder, file));
}

sst_status sst_save_attached(sst_assets *assets, sst_layer *layer, const char *folder)
{
    texture_saver saver = {.assets = assets};
    saver.folder = sst_file_absolute(&saver.arena, folder);
    if (assets->has_attached) {
        sst_layer_visit_assets(layer, save_texture, &saver);
    }
    sst_arena_free(&saver.arena);
    return saver.status;
}
