// The cache of files, packages and layers. asset_path.c decides which one a path names.
#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

#include "base/task.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/rules.h"

enum { MAX_PACKAGE_NESTING = 8, MAX_OVERLAYS = 16 };

// Members may be compressed, packages nested, and the same bytes listed under many names. So the
// bytes that are unpacked are limited to an allowance, plus a multiple of the bytes read from disk.
#define UNPACKED_ALLOWANCE ((size_t)64 << 20)
enum { UNPACKED_PER_BYTE = 64 };

// An asset with its contents. Each step of loading is tried once, under the entry's own lock, so
// that different assets load side by side. An entry may lock its package, but never the reverse.
typedef struct {
    sst_asset asset; // First, so that a pointer to the asset is a pointer to the entry.
    const sst_member *member;
    pthread_mutex_t lock;
    sst_arena arena;
    bool tried_bytes, tried_package, tried_layer;
    bool attached; // It exists only in memory. The cache's lock guards this.
    sst_file file;
    const char *bytes;
    size_t size;
    const sst_package *package;
    sst_layer *layer;
} cached_asset;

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

    // Inside another program, such as Python, this code is in the installed shared library.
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

// Finds the entry for a path, or makes one that has `name` for its name in messages.
static cached_asset *find_entry(sst_assets *assets, const sst_asset *package, const char *path,
                                const char *name)
{
    sst_name key = sst_name_of(assets->context, path);

    sst_lock(&assets->lock);
    sst_word *slot = sst_map_at(&assets->by_path, SST_KEY(key), SST_KEY(package));
    if (!slot->pointer) {
        cached_asset *made = SST_NEW(&assets->arena, cached_asset, 1);
        made->asset = (sst_asset){sst_name_of(assets->context, name), key, package};
        pthread_mutex_init(&made->lock, NULL);
        slot->pointer = made;
        SST_PUSH(&assets->all, &made->asset);
    }
    cached_asset *found = slot->pointer;
    pthread_mutex_unlock(&assets->lock);
    return found;
}

const sst_asset *sst_assets_file(sst_assets *assets, const char *path)
{
    sst_arena arena = {0};
    const char *name = assets->relative_names ? sst_file_relative(&arena, ".", path) : path;
    cached_asset *found =
        find_entry(assets, NULL, path, sst_starts_with(name, "./") ? name + 2 : name);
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

void sst_assets_import_with(sst_assets *assets, const sst_importer *importer,
                            const sst_import_options *options)
{
    assets->importer = importer;
    assets->import_options = options;
}

void sst_assets_attach(sst_assets *assets, const sst_asset *model, const char *name,
                       const char *bytes, size_t size)
{
    sst_arena arena = {0};
    cached_asset *entry = find_entry(assets, NULL, sst_file_join(&arena, model->path, name),
                                     sst_file_join(&arena, model->name, name));
    sst_arena_free(&arena);

    sst_lock(&assets->lock);
    assets->has_attached = entry->attached = entry->tried_bytes = true;
    entry->bytes = bytes;
    entry->size = size;
    pthread_mutex_unlock(&assets->lock);
}

const sst_asset *sst_assets_attached(sst_assets *assets, const char *path)
{
    sst_name key = assets->has_attached ? sst_intern_find(assets->context->names, path) : NULL;
    if (!key) {
        return NULL;
    }

    sst_lock(&assets->lock);
    const cached_asset *entry = sst_map_get(&assets->by_path, SST_KEY(key), 0).constant;
    bool attached = entry && entry->attached;
    pthread_mutex_unlock(&assets->lock);
    return attached ? &entry->asset : NULL;
}

void sst_assets_destroy(sst_assets *assets)
{
    if (!assets) {
        return;
    }

    for (size_t i = 0; i < assets->all.count; i++) {
        cached_asset *entry = (cached_asset *)assets->all.items[i];
        sst_layer_destroy(entry->layer);
        sst_file_close(&entry->file);
        sst_arena_free(&entry->arena);
        pthread_mutex_destroy(&entry->lock);
    }

    free((void *)assets->all.items);
    sst_map_free(&assets->by_path);
    sst_map_free(&assets->by_layer);
    sst_map_free(&assets->resolved);
    free(assets->missing.items);
    sst_arena_free(&assets->arena);
    pthread_mutex_destroy(&assets->lock);
    free(assets);
}

static void unpack(sst_assets *assets, cached_asset *entry)
{
    const cached_asset *owner = (const cached_asset *)entry->asset.package;
    SST_ASSERT(owner->package);
    entry->size = entry->member->size;
    if (atomic_fetch_add(&assets->unpacked_bytes, entry->size) + entry->size >
        UNPACKED_ALLOWANCE + UNPACKED_PER_BYTE * assets->file_bytes) {
        sst_report(&assets->context->findings, &sst_rule_limit,
                   (sst_location){&owner->package->source, 0}, NULL,
                   "the package unpacks to more than %d times its size", UNPACKED_PER_BYTE);
        return;
    }
    entry->bytes = sst_package_read(assets->context, &entry->arena, owner->package, entry->member);
}

// The caller holds the entry's lock.
static void load_bytes(sst_assets *assets, cached_asset *entry)
{
    if (entry->tried_bytes) {
        return;
    }

    entry->tried_bytes = true;
    if (entry->member) {
        unpack(assets, entry);
        return;
    }

    int error = assets->reader.read
                    ? assets->reader.read(assets->reader.user, entry->asset.path, &entry->file)
                    : sst_file_read(entry->asset.path, &entry->file);
    if (error) {
        sst_report_io(&assets->context->findings, "open", entry->asset.name, error);
        return;
    }

    entry->bytes = entry->file.bytes;
    entry->size = entry->file.size;
    assets->file_bytes += entry->size;
}

const char *sst_assets_bytes(sst_assets *assets, const sst_asset *asset, size_t *size)
{
    cached_asset *entry = (cached_asset *)asset;
    sst_lock(&entry->lock);
    load_bytes(assets, entry);
    pthread_mutex_unlock(&entry->lock);
    *size = entry->size;
    return entry->bytes;
}

static void list_members(sst_assets *assets, cached_asset *entry)
{
    unsigned nesting = 0;
    for (const sst_asset *outer = entry->asset.package; outer; outer = outer->package) {
        nesting++;
    }

    if (nesting >= MAX_PACKAGE_NESTING) {
        sst_report(&assets->context->findings, &sst_rule_limit,
                   (sst_location){&(sst_source){.name = entry->asset.name}, 0}, NULL,
                   "packages are nested more than %d deep", MAX_PACKAGE_NESTING);
        return;
    }

    entry->package = sst_package_open(assets->context, &entry->arena, entry->asset.name,
                                      entry->bytes, entry->size);

    // A member's name goes inside the brackets of the packages around it: a.usdz[b.usdz[c.usda]].
    const char *closings = entry->asset.name + strlen(entry->asset.name) - nesting;

    // Go backwards, so that of two members with one name the first counts.
    for (size_t i = entry->package ? entry->package->count : 0; i-- > 0;) {
        const sst_member *member = &entry->package->members[i];
        const char *name =
            sst_arena_format(&entry->arena, "%.*s[%s]%s", (int)(closings - entry->asset.name),
                             entry->asset.name, member->name, closings);
        find_entry(assets, &entry->asset, member->name, name)->member = member;
    }
}

const sst_package *sst_assets_package(sst_assets *assets, const sst_asset *asset)
{
    cached_asset *entry = (cached_asset *)asset;
    sst_lock(&entry->lock);
    load_bytes(assets, entry);
    if (entry->bytes && !entry->tried_package) {
        entry->tried_package = true;
        list_members(assets, entry);
    }
    pthread_mutex_unlock(&entry->lock);
    return entry->package;
}

const sst_asset *sst_assets_member(sst_assets *assets, const sst_asset *package, const char *name)
{
    if (!sst_assets_package(assets, package)) {
        return NULL;
    }
    sst_name key = sst_intern_find(assets->context->names, name);
    if (!key) {
        return NULL;
    }

    sst_lock(&assets->lock);
    const sst_asset *found = sst_map_get(&assets->by_path, SST_KEY(key), SST_KEY(package)).constant;
    pthread_mutex_unlock(&assets->lock);
    return found;
}

void sst_assets_list(sst_assets *assets, const sst_asset *package, const char *folder,
                     sst_name_visitor *visit, void *user)
{
    if (!package) {
        sst_folder_list(folder, visit, user);
        return;
    }

    const sst_package *listed = sst_assets_package(assets, package);
    size_t length = sst_equal(folder, ".") ? 0 : strlen(folder) + 1;
    for (size_t i = 0; listed && i < listed->count; i++) {
        const char *name = listed->members[i].name;
        if (sst_file_name(name) == name + length && (!length || sst_starts_with(name, folder))) {
            visit(user, name + length);
        }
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
    if (!package) {
        return NULL;
    }
    if (!sst_is_layer_name(package->members[0].name)) {
        sst_report(&assets->context->findings, &sst_rule_corrupt,
                   (sst_location){&package->source, 0}, NULL,
                   "the package's first file, '%s', is not a layer", package->members[0].name);
        return NULL;
    }
    return sst_assets_layer(assets, sst_assets_member(assets, asset, package->members[0].name));
}

// The caller holds the entry's lock, and has loaded its bytes.
static bool is_importable(const sst_assets *assets, const cached_asset *entry)
{
    return assets->importer && entry->bytes && !entry->member && !entry->attached &&
           assets->importer->takes(entry->asset.path, entry->bytes);
}

const sst_layer *sst_assets_layer(sst_assets *assets, const sst_asset *asset)
{
    if (sst_has_extension(asset->path, ".usdz")) {
        return root_of_package(assets, asset);
    }

    cached_asset *entry = (cached_asset *)asset;
    sst_lock(&entry->lock);
    load_bytes(assets, entry);
    if (entry->bytes && !entry->tried_layer) {
        entry->tried_layer = true;
        if (is_importable(assets, entry)) {
            entry->layer = assets->importer->read(assets, asset, entry->bytes, entry->size);
        } else {
            entry->layer = sst_layer_parse(assets->context, asset->name, entry->bytes, entry->size,
                                           !entry->member);
        }
        if (entry->layer) {
            assets->spec_count += entry->layer->spec_count;
            sst_lock(&assets->lock);
            sst_map_at(&assets->by_layer, SST_KEY(entry->layer), 0)->constant = asset;
            pthread_mutex_unlock(&assets->lock);
        }
    }
    pthread_mutex_unlock(&entry->lock);
    return entry->layer;
}

// The entry for the same file as an asset of another cache; NULL where there is none.
static cached_asset *counterpart(sst_assets *assets, const sst_asset *other)
{
    const cached_asset *package = other->package ? counterpart(assets, other->package) : NULL;
    sst_name key = sst_intern_find(assets->context->names, other->path);
    if (!key || (other->package && !package)) {
        return NULL;
    }

    sst_lock(&assets->lock);
    cached_asset *found = sst_map_get(&assets->by_path, SST_KEY(key), SST_KEY(package)).pointer;
    pthread_mutex_unlock(&assets->lock);
    return found;
}

const sst_layer *sst_assets_parsed(sst_assets *assets, const sst_asset *other)
{
    cached_asset *entry = counterpart(assets, other);
    if (!entry) {
        return NULL;
    }
    sst_lock(&entry->lock);
    const sst_layer *layer = entry->layer;
    pthread_mutex_unlock(&entry->lock);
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

static bool is_overlay(const sst_layer *layer)
{
    sst_value data = sst_spec_get(layer->root, sst_key_customLayerData);
    return sst_value_real(sst_dictionary_get(data, overlay_key), 0) != 0;
}

// An arc names a layer. Only an overlay, which simstage itself has made, may name an imported file.
static bool may_follow(sst_assets *assets, const sst_layer *from, const sst_asset *asset)
{
    if (sst_is_layer_name(asset->path)) {
        return true;
    }
    if (!is_overlay(from)) {
        return false;
    }

    cached_asset *entry = (cached_asset *)asset;
    sst_lock(&entry->lock);
    load_bytes(assets, entry);
    bool importable = is_importable(assets, entry);
    pthread_mutex_unlock(&entry->lock);
    return importable;
}

// The first sublayer of an overlay; NULL for any other layer.
static const sst_layer *layer_under(sst_assets *assets, const sst_layer *layer)
{
    sst_value sublayers = sst_spec_get(layer->root, sst_key_subLayers);
    if (!sublayers.count || !is_overlay(layer)) {
        return NULL;
    }
    const sst_arc *first = sublayers.data;
    const sst_asset *asset = sst_assets_resolve(assets, layer, first->asset).asset;
    return asset && may_follow(assets, layer, asset) ? sst_assets_layer(assets, asset) : NULL;
}

static void find_scene(sst_assets *assets, const sst_layer *root)
{
    const sst_layer *scene = root;
    for (int depth = 0; depth < MAX_OVERLAYS; depth++) {
        const sst_layer *under = layer_under(assets, scene);
        if (!under) {
            break;
        }
        scene = under;
    }
    assets->scene = sst_asset_file(&assets->arena, sst_assets_origin(assets, scene));
}

sst_status sst_assets_open_root(sst_assets *assets, const sst_layer **layer)
{
    size_t size;
    *layer = NULL;
    if (!sst_assets_bytes(assets, assets->root, &size)) {
        return SST_ERROR_IO;
    }
    *layer = sst_assets_layer(assets, assets->root);
    if (!*layer) {
        return SST_ERROR_INPUT;
    }

    find_scene(assets, *layer);
    return SST_OK;
}

const sst_asset *sst_assets_origin(sst_assets *assets, const sst_layer *layer)
{
    sst_lock(&assets->lock);
    const sst_asset *asset = sst_map_get(&assets->by_layer, SST_KEY(layer), 0).constant;
    pthread_mutex_unlock(&assets->lock);
    return asset;
}

const sst_layer *sst_assets_follow(sst_assets *assets, const sst_layer *from, sst_name authored,
                                   const char *arc, uint32_t offset, const sst_path *prim)
{
    sst_resolved found = sst_assets_resolve(assets, from, authored);
    const sst_rule *rule = &sst_rule_missing_asset;
    if (found.asset && !may_follow(assets, from, found.asset)) {
        rule = &sst_rule_unsupported_format;
        found.problem = "is not usda, usdc or usdz, the formats that a layer may name";
    } else if (found.asset) {
        const sst_layer *layer = sst_assets_layer(assets, found.asset);
        if (layer) {
            return layer;
        }
        rule = &sst_rule_broken_layer;
        found.problem = "cannot be read";
    }

    if (assets->sets_missing_aside && rule != &sst_rule_broken_layer) {
        sst_lock(&assets->lock);
        SST_PUSH(&assets->missing, (sst_missing_arc){rule, sst_layer_at(from, offset), prim, arc,
                                                     authored, found.problem});
        pthread_mutex_unlock(&assets->lock);
        return NULL;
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
