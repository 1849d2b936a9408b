// Which file an asset path names.
#include "base/reads.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/assets/twin_path.h"

typedef struct {
    sst_assets *assets;
    sst_arena arena;
    sst_suggestion suggestion;
} resolver;

static sst_resolved failure(const char *problem)
{
    return (sst_resolved){.problem = problem};
}

static const sst_asset *existing(resolver *r, const sst_asset *package, const char *path)
{
    if (package) {
        return sst_assets_member(r->assets, package, path);
    }
    // To OpenUSD a package is no folder.
    bool on_disk = sst_file_on_disk(&r->arena, path) == path;
    return on_disk && sst_file_exists(path) ? sst_assets_file(r->assets, path) : NULL;
}

static void consider(void *user, const char *name)
{
    resolver *r = user;
    sst_suggest(&r->suggestion, name);
    if (r->suggestion.best == name) {
        r->suggestion.best = sst_arena_text(&r->arena, name, strlen(name));
    }
}

static sst_resolved missing(resolver *r, const sst_asset *package, const char *path)
{
    enum { MAX_SUGGESTIONS = 64 }; // Each reads a folder.
    r->suggestion = (sst_suggestion){.wanted = sst_file_name(path)};
    if (!package && r->assets->reader.miss) {
        r->assets->reader.miss(r->assets->reader.user, path);
    }
    if (r->assets->misses++ < MAX_SUGGESTIONS) {
        sst_assets_list(r->assets, package, sst_file_folder(&r->arena, path), consider, r);
    }
    return failure(sst_arena_format(&r->arena, "%s%s",
                                    package ? "is not in the package" : "does not exist",
                                    sst_suggestion_text(&r->suggestion).text));
}

static sst_resolved resolve_in_twin(resolver *r, const char *path)
{
    const char *problem = NULL;
    const char *scene = sst_file_on_disk(&r->arena, r->assets->scene);
    const char *full = sst_twin_file(&r->arena, scene, path, &problem);
    const sst_asset *found = full ? existing(r, NULL, full) : NULL;
    return found  ? (sst_resolved){.asset = found}
           : full ? missing(r, NULL, full)
                  : failure(problem);
}

static sst_resolved resolve_scheme(resolver *r, const char *path, size_t scheme_length)
{
    if (sst_starts_with(path, "twin://")) {
        return resolve_in_twin(r, path);
    }
    if (!sst_starts_with(path, "lunco://")) {
        return failure(sst_arena_format(&r->arena,
                                        "uses the scheme %.*s://, which is not supported",
                                        (int)scheme_length, path));
    }

    const char *library = sst_assets_library(r->assets, &r->arena);
    const char *inner = sst_file_normalise(&r->arena, path + strlen("lunco://"));
    if (!library || sst_file_climbs_out(inner)) {
        return failure(library ? "leads out of the library"
                               : "needs a library: no assets/ folder is near, so give --library");
    }

    const char *full = sst_file_join(&r->arena, library, inner);
    const sst_asset *found = existing(r, NULL, full);

    // An assets/ folder lies over the built-in library; one that was asked for replaces it.
    const char *spare = found || r->assets->library ? NULL : sst_built_in_library(&r->arena);
    found = spare ? existing(r, NULL, sst_file_join(&r->arena, spare, inner)) : found;
    return found ? (sst_resolved){.asset = found} : missing(r, NULL, full);
}

static sst_resolved resolve_file(resolver *r, const sst_asset *from, const char *path)
{
    size_t scheme_length = strcspn(path, ":/");
    if (scheme_length > 1 && sst_starts_with(path + scheme_length, "://")) {
        return resolve_scheme(r, path, scheme_length);
    }

    const sst_asset *package = from->package;
    const char *full = sst_file_join(&r->arena, sst_file_folder(&r->arena, from->path), path);
    if (package && sst_file_climbs_out(full)) {
        return failure("leads out of its package");
    }
    if (*path == '/') {
        sst_note_read(SST_READ_ABSOLUTE, full);
    }

    const sst_asset *found = existing(r, package, full);

    // As in OpenUSD, a path with no leading dot is also sought in the working folder, and beside
    // the root layer of the stage or the package.
    bool searched = !sst_file_climbs_out(path) && !sst_starts_with(path, "./");
    if (!found && searched && !package) {
        found = existing(r, NULL, sst_file_absolute(&r->arena, path));
    }
    if (!found && searched) {
        const char *root = package ? sst_assets_package(r->assets, package)->members->name
                                   : sst_file_on_disk(&r->arena, r->assets->scene);
        found =
            existing(r, package, sst_file_join(&r->arena, sst_file_folder(&r->arena, root), path));
    }
    return found ? (sst_resolved){.asset = found} : missing(r, package, full);
}

// Cuts "a.usdz[b]" into "a.usdz" and "b", which it returns; NULL for any other path.
static char *split_member(char *path)
{
    char *open = strcasestr(path, ".usdz[");
    if (!open || !sst_ends_with(path, "]")) {
        return NULL;
    }
    path[strlen(path) - 1] = '\0';
    open += strlen(".usdz");
    *open = '\0';
    return open + 1;
}

static sst_resolved resolve(resolver *r, const sst_asset *from, const char *authored)
{
    const char *arguments = strstr(authored, ":SDF_FORMAT_ARGS:");
    char *path = sst_arena_text(&r->arena, authored,
                                arguments ? (size_t)(arguments - authored) : strlen(authored));
    for (char *slash = path; (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }

    if (!*path) {
        return failure("is empty");
    }
    char *member = split_member(path);
    sst_resolved found = resolve_file(r, from, path);
    while (member && found.asset) {
        char *inner = split_member(member);
        const char *name = sst_file_normalise(&r->arena, member);
        const sst_asset *asset = existing(r, found.asset, name);
        found = asset ? (sst_resolved){.asset = asset} : missing(r, found.asset, name);
        member = inner;
    }
    return found;
}

sst_resolved sst_assets_resolve_from(sst_assets *assets, const sst_asset *from, sst_name authored)
{
    resolver r = {.assets = assets};
    sst_resolved found = resolve(&r, from, authored);
    found.problem = found.problem ? sst_name_of(assets->context, found.problem) : NULL;
    sst_arena_free(&r.arena);
    return found;
}

sst_resolved sst_assets_resolve(sst_assets *assets, const sst_layer *layer, sst_name authored)
{
    pthread_mutex_lock(&assets->lock);
    const sst_resolved *known =
        sst_map_get(&assets->resolved, SST_KEY(layer), SST_KEY(authored)).constant;
    pthread_mutex_unlock(&assets->lock);
    if (known) {
        return *known;
    }

    const sst_asset *from = sst_assets_origin(assets, layer);
    sst_resolved found = sst_assets_resolve_from(assets, from ? from : assets->root, authored);
    pthread_mutex_lock(&assets->lock);
    sst_map_at(&assets->resolved, SST_KEY(layer), SST_KEY(authored))->constant =
        sst_arena_copy(&assets->arena, &found, sizeof found);
    pthread_mutex_unlock(&assets->lock);
    return found;
}

const char *sst_asset_address(sst_arena *arena, const sst_asset *asset)
{
    const char *address = asset->path;
    for (const sst_asset *outer = asset->package; outer; outer = outer->package) {
        address = sst_arena_format(arena, "%s[%s]", outer->path, address);
    }
    return address;
}

const char *sst_asset_file(sst_arena *arena, const sst_asset *asset)
{
    if (!asset->package) {
        return asset->path;
    }
    return sst_arena_format(arena, "%s/%s", sst_asset_file(arena, asset->package), asset->path);
}
