// The images that a layout takes along. Those of an imported model exist only in memory, and so are
// always written out. An edited asset is a new one, and gets copies of all its images.
#include "physics/usd/writer.h"
#include "tools/layout/layout.h"
#include "usd/layer/asset_paths.h"
#include "usd/stage/assets/asset_cache.h"

typedef struct {
    sst_restructuring *layout;
    const char *folder;
    sst_map copies; // The absolute path of each copy, by asset.
    sst_map names;  // Those that have been given out.
} texture_gathering;

bool sst_is_image_address(const char *address)
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".exr",  ".avif", ".hdr",
                                             ".tga", ".bmp", ".tif",  ".tiff", ".tx",   ".dds"};
    sst_arena arena = {0};
    size_t length = strlen(address);
    while (length && address[length - 1] == ']') {
        length--;
    }

    const char *name = sst_arena_text(&arena, address, length);
    bool found = false;
    for (size_t i = 0; i < SST_COUNT(extensions); i++) {
        found |= sst_has_extension(name, extensions[i]);
    }
    sst_arena_free(&arena);
    return found;
}

static bool needs_copy(const texture_gathering *gathering, const sst_asset *asset)
{
    const sst_restructuring *layout = gathering->layout;
    if (asset->package) {
        return layout->editor != NULL;
    }
    return sst_assets_attached(layout->stage->assets, asset->path) ||
           (layout->editor && !sst_file_is_within(asset->path, gathering->folder));
}

// NULL after reporting that the image cannot be read.
static sst_name plan_copy(texture_gathering *gathering, const sst_asset *asset)
{
    sst_restructuring *layout = gathering->layout;
    sst_context *context = layout->stage->context;
    sst_texture texture = {.label.name = asset->path};
    texture.bytes = sst_assets_bytes(layout->stage->assets, asset, &texture.size);
    if (!texture.bytes) {
        return NULL;
    }

    const char *name =
        sst_texture_file(context, &layout->arena, gathering->folder, &texture, &gathering->names);
    const char *path = sst_file_join(&layout->arena, gathering->folder, name);
    if (!sst_file_exists(path)) {
        SST_PUSH(&layout->textures, (sst_layout_texture){path, texture.bytes, texture.size});
    }
    return sst_name_of(context, path);
}

static sst_name name_copy(void *user, const sst_asset_use *use)
{
    texture_gathering *gathering = user;
    sst_stage *stage = gathering->layout->stage;

    // A path with <UDIM> stands for many files, which stay where they are.
    bool is_image =
        sst_is_image_address(use->path) || sst_assets_attached(stage->assets, use->path);
    if (!is_image || strchr(use->path, '<')) {
        return use->path;
    }
    const sst_asset *asset = sst_assets_resolve(stage->assets, stage->root_layer, use->path).asset;
    if (!asset || !needs_copy(gathering, asset)) {
        return use->path;
    }

    sst_word *copy = sst_map_at(&gathering->copies, SST_KEY(asset), 0);
    if (!copy->constant) {
        copy->constant = plan_copy(gathering, asset);
    }
    return copy->constant ? copy->constant : use->path;
}

void sst_layout_gather_textures(sst_restructuring *layout, const char *folder)
{
    texture_gathering gathering = {.layout = layout, .folder = folder};
    for (size_t i = 0; i < layout->files.count; i++) {
        sst_layer_visit_assets(layout->files.items[i].layer, name_copy, &gathering);
    }
    sst_map_free(&gathering.copies);
    sst_map_free(&gathering.names);
}
