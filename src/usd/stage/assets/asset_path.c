// Which file an asset path names.
#include "base/reads.h"
#include "base/task.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/assets/twin_path.h"

typedef struct {
    sst_assets *assets;
    sst_arena arena;
    sst_suggestion suggestion;
} asset_resolver;

static sst_resolved failure(const char *problem)
{
    return (sst_resolved){.problem = problem};
}

// The asset at a path in `package`, or on disk where that is NULL; NULL where there is none.
static const sst_asset *find_existing(asset_resolver *resolver, const sst_asset *package,
                                      const char *path)
{
    if (package) {
        return sst_assets_member(resolver->assets, package, path);
    }
    // To OpenUSD a package is not a folder, so "a.usdz/b.usda" names nothing.
    bool on_disk = sst_file_on_disk(&resolver->arena, path) == path;
    return on_disk && sst_file_exists(path) ? sst_assets_file(resolver->assets, path) : NULL;
}

static void consider_suggestion(void *user, const char *name)
{
    asset_resolver *resolver = user;
    sst_suggest(&resolver->suggestion, name);

    // The name lasts only for this call, so the best one is copied.
    if (resolver->suggestion.best == name) {
        resolver->suggestion.best = sst_arena_text(&resolver->arena, name, strlen(name));
    }
}

// The failure for a file that does not exist, with a similar name where its folder has one.
static sst_resolved missing(asset_resolver *resolver, const sst_asset *package, const char *path)
{
    enum { MAX_SUGGESTIONS = 64 }; // Each reads a folder.
    resolver->suggestion = (sst_suggestion){.wanted = sst_file_name(path)};
    if (!package && resolver->assets->reader.miss) {
        resolver->assets->reader.miss(resolver->assets->reader.user, path);
    }
    if (resolver->assets->misses++ < MAX_SUGGESTIONS) {
        sst_assets_list(resolver->assets, package, sst_file_folder(&resolver->arena, path),
                        consider_suggestion, resolver);
    }
    return failure(sst_arena_format(&resolver->arena, "%s%s",
                                    package ? "is not in the package" : "does not exist",
                                    sst_suggestion_text(&resolver->suggestion).text));
}

static sst_resolved look_up(asset_resolver *resolver, const sst_asset *package, const char *path)
{
    const sst_asset *found = find_existing(resolver, package, path);
    return found ? (sst_resolved){.asset = found} : missing(resolver, package, path);
}

static sst_resolved resolve_in_twin(asset_resolver *resolver, const char *path)
{
    const char *problem = NULL;
    const char *scene = sst_file_on_disk(&resolver->arena, resolver->assets->scene);
    const char *full = sst_twin_file(&resolver->arena, scene, path, &problem);
    return full ? look_up(resolver, NULL, full) : failure(problem);
}

static sst_resolved resolve_scheme(asset_resolver *resolver, const char *path, size_t scheme_length)
{
    if (sst_starts_with(path, "twin://")) {
        return resolve_in_twin(resolver, path);
    }
    if (!sst_starts_with(path, "lunco://")) {
        return failure(sst_arena_format(&resolver->arena,
                                        "uses the scheme %.*s://, which is not supported",
                                        (int)scheme_length, path));
    }

    const char *library = sst_assets_library(resolver->assets, &resolver->arena);
    const char *inner = sst_file_normalise(&resolver->arena, path + strlen("lunco://"));
    if (!library) {
        return failure("needs a library: no assets/ folder is near, so give --library");
    }
    if (sst_file_climbs_out(inner)) {
        return failure("leads out of the library");
    }

    const char *full = sst_file_join(&resolver->arena, library, inner);
    const sst_asset *found = find_existing(resolver, NULL, full);

    // An assets/ folder is laid over the built-in library, but a library that was asked for
    // replaces the built-in one.
    if (!found && !resolver->assets->library) {
        const char *built_in = sst_built_in_library(&resolver->arena);
        if (built_in) {
            found = find_existing(resolver, NULL, sst_file_join(&resolver->arena, built_in, inner));
        }
    }
    return found ? (sst_resolved){.asset = found} : missing(resolver, NULL, full);
}

static sst_resolved resolve_file(asset_resolver *resolver, const sst_asset *from, const char *path)
{
    // A single letter before the colon is a drive, and not a scheme.
    size_t scheme_length = strcspn(path, ":/");
    if (scheme_length > 1 && sst_starts_with(path + scheme_length, "://")) {
        return resolve_scheme(resolver, path, scheme_length);
    }

    const sst_asset *attached =
        sst_assets_attached(resolver->assets, sst_file_join(&resolver->arena, from->path, path));
    if (attached) {
        return (sst_resolved){.asset = attached};
    }

    const sst_asset *package = from->package;
    const char *full =
        sst_file_join(&resolver->arena, sst_file_folder(&resolver->arena, from->path), path);
    if (package && sst_file_climbs_out(full)) {
        return failure("leads out of its package");
    }
    if (*path == '/') {
        sst_note_read(SST_READ_ABSOLUTE, full);
    }

    const sst_asset *found = find_existing(resolver, package, full);

    // As in OpenUSD, a path with no leading dot is also sought in the working folder, and beside
    // the root layer of the stage or the package.
    bool searched = !sst_file_climbs_out(path) && !sst_starts_with(path, "./");
    if (!found && searched && !package) {
        found = find_existing(resolver, NULL, sst_file_absolute(&resolver->arena, path));
    }
    if (!found && searched) {
        const char *root = package ? sst_assets_package(resolver->assets, package)->members->name
                                   : sst_file_on_disk(&resolver->arena, resolver->assets->scene);
        found = find_existing(
            resolver, package,
            sst_file_join(&resolver->arena, sst_file_folder(&resolver->arena, root), path));
    }
    return found ? (sst_resolved){.asset = found} : missing(resolver, package, full);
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

static sst_resolved resolve(asset_resolver *resolver, const sst_asset *from, const char *authored)
{
    // Drop any file format arguments, and take backslashes for slashes.
    const char *arguments = strstr(authored, ":SDF_FORMAT_ARGS:");
    char *path = sst_arena_text(&resolver->arena, authored,
                                arguments ? (size_t)(arguments - authored) : strlen(authored));
    for (char *slash = strchr(path, '\\'); slash; slash = strchr(slash, '\\')) {
        *slash = '/';
    }
    if (!*path) {
        return failure("is empty");
    }

    // Resolve the outermost file, and then each member inside it.
    char *member = split_member(path);
    sst_resolved found = resolve_file(resolver, from, path);
    while (member && found.asset) {
        char *inner = split_member(member);
        found = look_up(resolver, found.asset, sst_file_normalise(&resolver->arena, member));
        member = inner;
    }
    return found;
}

sst_resolved sst_assets_resolve_from(sst_assets *assets, const sst_asset *from, sst_name authored)
{
    asset_resolver resolver = {.assets = assets};
    sst_resolved found = resolve(&resolver, from, authored);
    if (found.problem) {
        found.problem = sst_name_of(assets->context, found.problem);
    }
    sst_arena_free(&resolver.arena);
    return found;
}

sst_resolved sst_assets_resolve(sst_assets *assets, const sst_layer *layer, sst_name authored)
{
    sst_lock(&assets->lock);
    const sst_resolved *known =
        sst_map_get(&assets->resolved, SST_KEY(layer), SST_KEY(authored)).constant;
    pthread_mutex_unlock(&assets->lock);
    if (known) {
        return *known;
    }

    // Resolving reads the disk, so it holds no lock. Two threads may both resolve one path.
    const sst_asset *from = sst_assets_origin(assets, layer);
    sst_resolved found = sst_assets_resolve_from(assets, from ? from : assets->root, authored);
    sst_lock(&assets->lock);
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
