// The cache of files, packages and layers. asset_path.c decides which one a path names.
#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

#include "usd/layer/rules.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/rules.h"

enum { MAX_PACKAGE_NESTING = 8, MAX_OVERLAYS = 16 };

// Members may be compressed, packages nested, and the same bytes listed under many names.
#define UNPACKED_ALLOWANCE ((size_t)64 << 20)
enum { UNPACKED_PER_BYTE = 64 };

// Each stage of loading is tried once, under the entry's own lock, so that different assets load
// side by side. An entry may lock its package, but never the reverse.
typedef struct {
    sst_asset asset;
    const sst_member *member;
    pthread_mutex_t lock;
    sst_arena arena;
    bool tried_bytes, tried_package, tried_layer;
    sst_file file;
    const char *bytes;
    size_t size;
    const sst_package *package;
    sst_layer *layer;
} entry;

const char *sst_nearest_library(sst_arena *arena, const char *file)
{
    for (const char *folder = file; folder[1] && strchr(folder, '/');) {
        folder = sst_file_folder(arena, folder);
        const char *beside = sst_file_join(arena, folder, "assets");
        if (sst_equal(sst_file_name(folder), "assets")) {
            return folder;
        }
        if (sst_folder_exists(beside)) {
            return beside;
        }
    }
    return NULL;
}

const char *sst_built_in_library(sst_arena *arena)
{
    char program[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    program[SST_MAX(length, 0)] = '\0';

    // In another program, this code is in the installed shared library.
    static const char built[] = SST_LIBRARY;
    Dl_info own;
    const char *places[] = {program, dladdr(built, &own) ? own.dli_fname : ""};
    for (size_t i = 0; i < SST_COUNT(places); i++) {
        const char *installed = sst_file_join(arena, places[i], "../../share/simstage/library");
        if (*places[i] == '/' && sst_folder_exists(installed)) {
            return installed;
        }
    }
    return sst_folder_exists(built) ? built : NULL;
}

const char *sst_assets_library(sst_assets *assets, sst_arena *arena)
{
    if (assets->library) {
        return assets->library;
    }
    const char *found = sst_nearest_library(arena, sst_file_on_disk(arena, assets->scene));
    return found ? found : sst_built_in_library(arena);
}

static entry *find_entry(sst_assets *assets, const sst_asset *package, const char *path,
                         const char *name)
{
    sst_name key = sst_name_of(assets->context, path);
    pthread_mutex_lock(&assets->lock);
    sst_word *slot = sst_map_at(&assets->by_path, SST_KEY(key), SST_KEY(package));
    if (!slot->pointer) {
        entry *made = SST_NEW(&assets->arena, entry, 1);
        made->asset = (sst_asset){sst_name_of(assets->context, name), key, package};
        pthread_mutex_init(&made->lock, NULL);
        slot->pointer = made;
        SST_PUSH(&assets->all, &made->asset);
    }
    entry *found = slot->pointer;
    pthread_mutex_unlock(&assets->lock);
    return found;
}

const sst_asset *sst_assets_file(sst_assets *assets, const char *path)
{
    sst_arena arena = {0};
    const char *name = assets->relative_names ? sst_file_relative(&arena, ".", path) : path;
    entry *found = find_entry(assets, NULL, path, sst_starts_with(name, "./") ? name + 2 : name);
    sst_arena_free(&arena);
    return &found->asset;
}

void sst_assets_add_schemas(sst_assets *assets, const sst_open_options *options)
{
    sst_arena arena = {0};
    for (size_t i = 0; i < options->schema_count; i++) {
        const char *folder = sst_file_absolute(&arena, options->schemas[i]);
        sst_assets_file(assets, sst_file_join(&arena, folder, "plugInfo.json"));
        sst_assets_file(assets, sst_file_join(&arena, folder, "generatedSchema.usda"));
    }
    sst_arena_free(&arena);
}

sst_assets *sst_assets_create(sst_context *context, const char *root_file, const char *library)
{
    sst_assets *assets = sst_allocate(1, sizeof *assets);
    assets->context = context;
    pthread_mutex_init(&assets->lock, NULL);
    assets->library = library ? sst_file_absolute(&assets->arena, library) : NULL;
    assets->relative_names = *root_file != '/';
    const char *path = sst_file_absolute(&assets->arena, root_file);
    assets->root = &find_entry(assets, NULL, path, root_file)->asset;
    assets->scene = path;
    return assets;
}

void sst_assets_destroy(sst_assets *assets)
{
    if (!assets) {
        return;
    }

    for (size_t i = 0; i < assets->all.count; i++) {
        entry *it = (entry *)assets->all.items[i];
        sst_layer_destroy(it->layer);
        sst_file_close(&it->file);
        sst_arena_free(&it->arena);
        pthread_mutex_destroy(&it->lock);
    }

    free((void *)assets->all.items);
    sst_map_free(&assets->by_path);
    sst_map_free(&assets->by_layer);
    sst_map_free(&assets->resolved);
    sst_arena_free(&assets->arena);
    pthread_mutex_destroy(&assets->lock);
    free(assets);
}

static void unpack(sst_assets *assets, entry *it)
{
    const entry *owner = (const entry *)it->asset.package;
    it->size = it->member->size;
    if (atomic_fetch_add(&assets->unpacked_bytes, it->size) + it->size >
        UNPACKED_ALLOWANCE + UNPACKED_PER_BYTE * assets->file_bytes) {
        sst_report(&assets->context->findings, &sst_rule_limit,
                   (sst_location){&owner->package->source, 0}, NULL,
                   "the package unpacks to more than %d times its size", UNPACKED_PER_BYTE);
        return;
    }
    it->bytes = sst_package_read(assets->context, &it->arena, owner->package, it->member);
}

static void load_bytes(sst_assets *assets, entry *it)
{
    if (it->tried_bytes) {
        return;
    }

    it->tried_bytes = true;
    if (it->member) {
        unpack(assets, it);
        return;
    }

    int error = assets->reader.read
                    ? assets->reader.read(assets->reader.user, it->asset.path, &it->file)
                    : sst_file_read(it->asset.path, &it->file);
    if (error) {
        sst_report_io(&assets->context->findings, "open", it->asset.name, error);
        return;
    }
    it->bytes = it->file.bytes;
    it->size = it->file.size;
    assets->file_bytes += it->size;
}

const char *sst_assets_bytes(sst_assets *assets, const sst_asset *asset, size_t *size)
{
    entry *it = (entry *)asset;
    pthread_mutex_lock(&it->lock);
    load_bytes(assets, it);
    pthread_mutex_unlock(&it->lock);
    *size = it->size;
    return it->bytes;
}

static void list_members(sst_assets *assets, entry *it)
{
    unsigned nesting = 0;
    for (const sst_asset *outer = it->asset.package; outer; outer = outer->package) {
        nesting++;
    }

    if (nesting >= MAX_PACKAGE_NESTING) {
        sst_report(&assets->context->findings, &sst_rule_limit,
                   (sst_location){&(sst_source){.name = it->asset.name}, 0}, NULL,
                   "packages are nested more than %d deep", MAX_PACKAGE_NESTING);
        return;
    }

    it->package =
        sst_package_open(assets->context, &it->arena, it->asset.name, it->bytes, it->size);
    // A member's name goes inside the brackets of the packages around it: a.usdz[b.usdz[c.usda]].
    const char *closings = it->asset.name + strlen(it->asset.name) - nesting;

    // Of two members with one name, the first counts.
    for (size_t i = it->package ? it->package->count : 0; i-- > 0;) {
        const sst_member *member = &it->package->members[i];
        const char *name =
            sst_arena_format(&it->arena, "%.*s[%s]%s", (int)(closings - it->asset.name),
                             it->asset.name, member->name, closings);
        find_entry(assets, &it->asset, member->name, name)->member = member;
    }
}

const sst_package *sst_assets_package(sst_assets *assets, const sst_asset *asset)
{
    entry *it = (entry *)asset;
    pthread_mutex_lock(&it->lock);
    load_bytes(assets, it);
    if (it->bytes && !it->tried_package) {
        it->tried_package = true;
        list_members(assets, it);
    }
    pthread_mutex_unlock(&it->lock);
    return it->package;
}

const sst_asset *sst_assets_member(sst_assets *assets, const sst_asset *package, const char *name)
{
    sst_name key =
        sst_assets_package(assets, package) ? sst_intern_find(assets->context->names, name) : NULL;
    pthread_mutex_lock(&assets->lock);
    const sst_asset *found =
        key ? sst_map_get(&assets->by_path, SST_KEY(key), SST_KEY(package)).constant : NULL;
    pthread_mutex_unlock(&assets->lock);
    return found;
}

void sst_assets_list(sst_assets *assets, const sst_asset *package, const char *folder,
                     sst_name_visitor *visit, void *user)
{
    const sst_package *listed = package ? sst_assets_package(assets, package) : NULL;
    size_t length = sst_equal(folder, ".") ? 0 : strlen(folder) + 1;
    for (size_t i = 0; listed && i < listed->count; i++) {
        const char *name = listed->members[i].name;
        if (sst_file_name(name) == name + length && (!length || sst_starts_with(name, folder))) {
            visit(user, name + length);
        }
    }
    if (!package) {
        sst_folder_list(folder, visit, user);
    }
}

bool sst_is_layer_name(const char *path)
{
    sst_encoding encoding;
    return sst_encoding_for(path, &encoding) || sst_has_extension(path, ".usdz");
}

static const sst_layer *root_of_package(sst_assets *assets, const sst_asset *asset)
{
    const sst_package *package = sst_assets_package(assets, asset);
    if (package && !sst_is_layer_name(package->members[0].name)) {
        sst_report(&assets->context->findings, &sst_rule_corrupt,
                   (sst_location){&package->source, 0}, NULL,
                   "the package's first file, '%s', is not a layer", package->members[0].name);
        return NULL;
    }
    return package ? sst_assets_layer(assets,
                                      sst_assets_member(assets, asset, package->members[0].name))
                   : NULL;
}

const sst_layer *sst_assets_layer(sst_assets *assets, const sst_asset *asset)
{
    if (sst_has_extension(asset->path, ".usdz")) {
        return root_of_package(assets, asset);
    }

    entry *it = (entry *)asset;
    pthread_mutex_lock(&it->lock);
    load_bytes(assets, it);
    if (it->bytes && !it->tried_layer) {
        it->tried_layer = true;
        it->layer = sst_layer_parse(assets->context, asset->name, it->bytes, it->size, !it->member);
        if (it->layer) {
            assets->spec_count += it->layer->spec_count;
            pthread_mutex_lock(&assets->lock);
            sst_map_at(&assets->by_layer, SST_KEY(it->layer), 0)->constant = asset;
            pthread_mutex_unlock(&assets->lock);
        }
    }
    pthread_mutex_unlock(&it->lock);
    return it->layer;
}

// The entry for the same file as an asset of another cache; NULL where there is none.
static entry *counterpart(sst_assets *assets, const sst_asset *other)
{
    const entry *package = other->package ? counterpart(assets, other->package) : NULL;
    sst_name key = sst_intern_find(assets->context->names, other->path);
    if (!key || (other->package && !package)) {
        return NULL;
    }
    pthread_mutex_lock(&assets->lock);
    entry *found = sst_map_get(&assets->by_path, SST_KEY(key), SST_KEY(package)).pointer;
    pthread_mutex_unlock(&assets->lock);
    return found;
}

const sst_layer *sst_assets_parsed(sst_assets *assets, const sst_asset *other)
{
    entry *it = counterpart(assets, other);
    if (!it) {
        return NULL;
    }
    pthread_mutex_lock(&it->lock);
    const sst_layer *layer = it->layer;
    pthread_mutex_unlock(&it->lock);
    return layer;
}

static const char overlay_key[] = "simstage:overlay";

void sst_mark_overlay(sst_layer *layer)
{
    const uint8_t yes = true;
    sst_entry mark = {sst_name_of(layer->context, overlay_key),
                      sst_value_of(&layer->arena, SST_TYPE_BOOL, &yes)};
    sst_value own = sst_dictionary_make(&layer->arena, SST_TYPE_DICTIONARY, &mark, 1);
    sst_value others = sst_spec_get(layer->root, sst_key_customLayerData);
    sst_spec_set(layer, layer->root, sst_key_customLayerData,
                 sst_dictionary_over(&layer->arena, own, others));
}

// The first sublayer of an overlay; otherwise NULL.
static const sst_layer *layer_under(sst_assets *assets, const sst_layer *layer)
{
    sst_value data = sst_spec_get(layer->root, sst_key_customLayerData);
    sst_value sublayers = sst_spec_get(layer->root, sst_key_subLayers);
    if (!sublayers.count || sst_value_real(sst_dictionary_get(data, overlay_key), 0) == 0) {
        return NULL;
    }
    const sst_arc *first = sublayers.data;
    const sst_asset *asset = sst_assets_resolve(assets, layer, first->asset).asset;
    return asset && sst_is_layer_name(asset->path) ? sst_assets_layer(assets, asset) : NULL;
}

static void find_scene(sst_assets *assets, const sst_layer *root)
{
    const sst_layer *scene = root;
    for (int depth = 0; depth < MAX_OVERLAYS && (root = layer_under(assets, scene)); depth++) {
        scene = root;
    }
    assets->scene = sst_asset_file(&assets->arena, sst_assets_origin(assets, scene));
}

sst_status sst_assets_open_root(sst_assets *assets, const sst_layer **layer)
{
    size_t size;
    bool readable = sst_assets_bytes(assets, assets->root, &size) != NULL;
    *layer = readable ? sst_assets_layer(assets, assets->root) : NULL;
    if (!*layer) {
        return readable ? SST_ERROR_INPUT : SST_ERROR_IO;
    }
    find_scene(assets, *layer);
    return SST_OK;
}

const sst_asset *sst_assets_origin(sst_assets *assets, const sst_layer *layer)
{
    pthread_mutex_lock(&assets->lock);
    const sst_asset *asset = sst_map_get(&assets->by_layer, SST_KEY(layer), 0).constant;
    pthread_mutex_unlock(&assets->lock);
    return asset;
}

const sst_layer *sst_assets_follow(sst_assets *assets, const sst_layer *from, sst_name authored,
                                   const char *arc, uint32_t offset, const sst_path *prim)
{
    sst_resolved found = sst_assets_resolve(assets, from, authored);
    const sst_rule *rule = &sst_rule_missing_asset;
    if (found.asset && !sst_is_layer_name(found.asset->path)) {
        rule = &sst_rule_unsupported_format;
        found.problem = "is not usda, usdc or usdz, the formats that simstage reads";
    } else if (found.asset) {
        const sst_layer *layer = sst_assets_layer(assets, found.asset);
        if (layer) {
            return layer;
        }
        rule = &sst_rule_broken_layer;
        found.problem = "cannot be read";
    }

    sst_report(&assets->context->findings, rule, sst_layer_at(from, offset),
               sst_path_text(assets->context, prim), "the %s @%s@ %s", arc, authored,
               found.problem);
    return NULL;
}

size_t sst_assets_spec_count(const sst_assets *assets)
{
    return assets->spec_count;
}
