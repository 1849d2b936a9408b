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

// The file is read through the stage, so that it is watched as a layer is.
const char *sst_exchange_asset(const sst_exchange *exchange, const sst_stage *stage,
                               const sst_asset *asset, size_t *size)
{
    if (!sst_exchange_may_read(exchange, file_on_disk(asset))) {
        return NULL;
    }
    return sst_assets_bytes(stage->assets, asset, size);
}

static bool is_image(const sst_asset *asset)
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".tga", ".hdr"};
    for (size_t i = 0; i < SST_COUNT(extensions); i++) {
        if (sst_has_extension(asset->path, extensions[i])) {
            return true;
        }
    }
    return false;
}

// A hash that changes when the file does, so that the page knows when to fetch the image again.
static uint64_t version_of(const sst_asset *asset)
{
    struct stat status = {0};
    (void)stat(file_on_disk(asset), &status);
    uint64_t modified =
        sst_hash_pair((uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec);
    return sst_hash_pair(sst_hash_pair(modified, (uint64_t)status.st_ino),
                         sst_hash_bytes(asset->path, strlen(asset->path)));
}

json_t *sst_scene_image(sst_material_exporter *exporter, int number, int tile)
{
    if (number == SST_NO_IMAGE) {
        return json_null();
    }

    const sst_image_file *file = &exporter->scenery->images.files.items[number];
    const char *problem = NULL;
    if (!is_image(file->asset)) {
        problem = "is not PNG, JPEG, TGA or Radiance HDR";
    } else if (!sst_exchange_may_read(exporter->exchange, file_on_disk(file->asset))) {
        problem = "is outside the scene's, the twin's and the library's folders";
    }
    if (problem) {
        sst_prim_report(file->prim, file->attribute, &sst_rule_texture_image, "the image %s %s",
                        file->asset->name, problem);
        return json_null();
    }

    return json_pack("{s:I, s:s, s:s, s:i, s:o}", "stage", (json_int_t)exporter->mount, "prim",
                     sst_prim_path(file->prim), "attribute", file->attribute, "tile", tile,
                     "version", sst_scene_hash(version_of(file->asset)));
}

// The asset that an attribute names, with the query's `tile` in place of <UDIM>. May be NULL.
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

// The mount that the query's `stage` numbers, or else the scene's own. NULL if it has no stage.
static const sst_mount *requested_mount(const sst_exchange *exchange)
{
    const sst_entity_tree *entities = exchange->runtime->entities;
    const char *number = sst_exchange_query(exchange, "stage");
    size_t index = number ? strtoul(number, NULL, 10) : 0;
    if (index >= entities->mounts.count) {
        return NULL;
    }
    const sst_mount *mount = entities->mounts.items[index];
    return mount->stage ? mount : NULL;
}

// NULL unless the prim is there, and has that attribute with the type `asset`.
static const sst_asset *find_asset(sst_exchange *exchange, const sst_mount *mount, const char *path,
                                   const char *attribute)
{
    const sst_path *parsed = sst_path_parse(mount->stage->context, path, &sst_root_path);
    const sst_prim *prim = parsed ? sst_stage_prim(mount->stage, parsed) : NULL;
    const sst_spec *spec = prim ? sst_prim_property(prim, attribute) : NULL;
    if (!spec || spec->kind != SST_SPEC_ATTRIBUTE || !sst_equal(spec->type_name, "asset")) {
        return NULL;
    }
    return asset_named(exchange, (sst_socket){prim, attribute},
                       sst_mount_time(exchange->runtime, mount));
}

void sst_answer_image(sst_exchange *exchange)
{
    const char *path = sst_exchange_query(exchange, "prim");
    const char *attribute = sst_exchange_query(exchange, "attribute");
    if (!path || !attribute) {
        sst_exchange_fail(exchange, 422, "give the prim and the attribute that name the image");
        return;
    }

    const sst_mount *mount = requested_mount(exchange);
    const sst_asset *asset = mount ? find_asset(exchange, mount, path, attribute) : NULL;
    if (!asset || !is_image(asset)) {
        sst_exchange_fail(exchange, 404, "%s.%s names no image", path, attribute);
        return;
    }

    size_t size;
    const char *bytes = sst_exchange_asset(exchange, mount->stage, asset, &size);
    if (!bytes) {
        sst_exchange_fail(exchange, 403, "%s is outside the scene's folders, or cannot be read",
                          asset->name);
        return;
    }
    exchange->type = "application/octet-stream";
    sst_text_append(&exchange->body, bytes, size);
}
