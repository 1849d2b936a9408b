// GET /api/scene/image: the file that an attribute names. No file can be asked for by its name.
#include <sys/stat.h>

#include "base/file.h"
#include "geometry/materials/network.h"
#include "geometry/rules.h"
#include "serve/http/scene.h"

static const char *file_on_disk(const sst_asset *asset)
{
    while (asset->package) {
        asset = asset->package;
    }
    return asset->path;
}

// Read through the stage, so that the file is watched like a layer.
const char *sst_exchange_asset(const sst_exchange *exchange, const sst_stage *stage,
                               const sst_asset *asset, size_t *size)
{
    return sst_exchange_may_read(exchange, file_on_disk(asset))
               ? sst_assets_bytes(stage->assets, asset, size)
               : NULL;
}

static bool is_image(const sst_asset *asset)
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".tga", ".hdr"};
    bool known = false;
    for (size_t i = 0; i < SST_COUNT(extensions); i++) {
        known |= sst_has_extension(asset->path, extensions[i]);
    }
    return known;
}

// Changes when the file does.
static uint64_t version_of(const sst_asset *asset)
{
    struct stat status = {0};
    (void)stat(file_on_disk(asset), &status);
    uint64_t moment =
        sst_hash_pair((uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec);
    return sst_hash_pair(sst_hash_pair(moment, (uint64_t)status.st_ino),
                         sst_hash_bytes(asset->path, strlen(asset->path)));
}

json_t *sst_scene_image(sst_wardrobe *wardrobe, int number, int tile)
{
    if (number == SST_NO_IMAGE) {
        return json_null();
    }

    const sst_image_file *file = &wardrobe->scenery->images.files.items[number];
    const char *problem = !is_image(file->asset) ? "is not PNG, JPEG, TGA or Radiance HDR"
                          : !sst_exchange_may_read(wardrobe->exchange, file_on_disk(file->asset))
                              ? "is outside the scene's, the twin's and the library's folders"
                              : NULL;
    if (problem) {
        sst_prim_report(file->prim, file->attribute, &sst_rule_texture_image, "the image %s %s",
                        file->asset->name, problem);
        return json_null();
    }
    return json_pack("{sIsssssiso}", "stage", (json_int_t)wardrobe->mount, "prim",
                     sst_prim_path(file->prim), "attribute", file->attribute, "tile", tile,
                     "version", sst_scene_hash(version_of(file->asset)));
}

static const sst_asset *asset_named(sst_exchange *exchange, sst_socket at, double time)
{
    static const char mark[] = "<UDIM>";
    const char *authored = sst_prim_text(at.prim, at.name, time, "");
    const char *udim = strstr(authored, mark);
    const char *tile = sst_exchange_query(exchange, "tile");
    if (udim && tile) {
        authored = sst_arena_format(&exchange->arena, "%.*s%ld%s", (int)(udim - authored), authored,
                                    strtol(tile, NULL, 10), udim + strlen(mark));
    }
    return *authored ? sst_socket_resolve(at, authored).asset : NULL;
}

void sst_answer_image(sst_exchange *exchange)
{
    const char *path = sst_exchange_query(exchange, "prim");
    const char *attribute = sst_exchange_query(exchange, "attribute");
    if (!path || !attribute) {
        sst_exchange_fail(exchange, 422, "give the prim and the attribute that name the image");
        return;
    }

    const sst_runtime *runtime = exchange->runtime;
    const char *number = sst_exchange_query(exchange, "stage");
    size_t index = number ? strtoul(number, NULL, 10) : 0;
    const sst_mount *mount =
        index < runtime->entities->mounts.count ? runtime->entities->mounts.items[index] : NULL;
    const sst_path *parsed =
        mount && mount->stage ? sst_path_parse(mount->stage->context, path, &sst_root_path) : NULL;
    const sst_prim *prim = parsed ? sst_stage_prim(mount->stage, parsed) : NULL;
    const sst_spec *spec = prim ? sst_prim_property(prim, attribute) : NULL;
    const sst_asset *asset =
        spec && spec->kind == SST_SPEC_ATTRIBUTE && sst_equal(spec->type_name, "asset")
            ? asset_named(exchange, (sst_socket){prim, attribute}, sst_mount_time(runtime, mount))
            : NULL;
    if (!asset || !is_image(asset)) {
        sst_exchange_fail(exchange, 404, "%s.%s names no image", path, attribute);
        return;
    }

    size_t size;
    const char *bytes = sst_exchange_asset(exchange, prim->stage, asset, &size);
    if (!bytes) {
        sst_exchange_fail(exchange, 403, "%s is outside the scene's folders, or cannot be read",
                          asset->name);
        return;
    }
    exchange->type = "application/octet-stream";
    sst_text_append(&exchange->body, bytes, size);
}
