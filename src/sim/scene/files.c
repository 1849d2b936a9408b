#include "sim/scene/files.h"

#include <errno.h>

#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/assets/twin_path.h"

enum { LARGEST_SOURCE = 16 << 20 };

void sst_scene_files_free(sst_scene_files *files)
{
    free((void *)files->watched.items);
    free((void *)files->named_programs.items);
    sst_map_free(&files->watched_by_path);
}

// ---- Where the scene is ----

void sst_runtime_place(sst_runtime *runtime, sst_assets *assets)
{
    sst_scene_files *files = runtime->files;
    const char *library = sst_assets_library(assets, &runtime->arena);
    files->library = library ? sst_runtime_name(runtime, library) : NULL;
    files->spare_library = assets->library ? NULL : sst_built_in_library(&runtime->arena);
    sst_runtime_follow(runtime, assets);
}

void sst_runtime_place_program(sst_runtime *runtime, const char *file, const char *library)
{
    sst_scene_files *files = runtime->files;
    sst_arena *arena = &runtime->arena;
    if (library) {
        files->library = sst_file_absolute(arena, library);
        return;
    }

    files->spare_library = sst_built_in_library(arena);
    const char *nearest = sst_nearest_library(arena, sst_file_absolute(arena, file));
    files->library = nearest ? nearest : files->spare_library;
}

void sst_runtime_follow(sst_runtime *runtime, const sst_assets *assets)
{
    runtime->files->scene = assets->root->path;
    runtime->files->home = sst_runtime_name(runtime, assets->scene);
}

// ---- Addresses ----

// The path of a source, from its name in findings: "a.usdz[b.rhai]" is "/folder/a.usdz/b.rhai".
static const char *path_of_source(sst_arena *arena, const char *name)
{
    char *path = sst_file_absolute(arena, name);
    for (char *at = path; sst_ends_with(path, "]") && (at = strcasestr(at, ".usdz["));) {
        at[strlen(".usdz")] = '/';
        path[strlen(path) - 1] = '\0';
    }
    return path;
}

// The library that the package around a file carries for its programs; NULL where there is none.
static const char *packed_library(sst_arena *arena, const char *file)
{
    if (!file || sst_file_on_disk(arena, file) == file) {
        return NULL;
    }
    const char *library = sst_nearest_library(arena, file);
    return library && sst_file_on_disk(arena, library) != library ? library : NULL;
}

// The first library that has the file or folder gives it.
static const char *find_in_library(const sst_scene_files *files, sst_arena *arena, const char *from,
                                   const char *inner)
{
    if (!files->library || sst_file_climbs_out(inner)) {
        return NULL;
    }

    const char *libraries[] = {packed_library(arena, from), files->library, files->spare_library};
    for (size_t i = 0; i < SST_COUNT(libraries); i++) {
        const char *path = libraries[i] ? sst_file_join(arena, libraries[i], inner) : NULL;
        if (path && (sst_file_exists(path) || sst_folder_exists(path))) {
            return path;
        }
    }
    return sst_file_join(arena, files->library, inner);
}

static const char *find_in_twin(sst_runtime *runtime, sst_arena *arena, const char *from,
                                const char *address)
{
    // A program in a package uses the twin that was packed with it. Any other uses the scene's.
    bool packed = from && sst_file_on_disk(arena, from) != from;
    if (!packed && runtime->files->home) {
        from = runtime->files->home;
    }

    const char *problem;
    const char *found = sst_twin_file(arena, from, address, &problem);
    if (found) {
        sst_runtime_watch(runtime,
                          sst_file_join(arena, sst_nearest_twin(arena, from), "twin.toml"));
    }
    return found;
}

static bool may_read(const sst_host *host, const char *file)
{
    return !host->may_read || host->may_read(host->guard, file);
}

const char *sst_runtime_resolve(sst_runtime *runtime, const char *from, const char *path)
{
    static const char scheme[] = "lunco://";
    sst_arena arena = {0};
    char *address = sst_arena_text(&arena, path, strlen(path));
    for (char *at = strchr(address, '\\'); at; at = strchr(at, '\\')) {
        *at = '/';
    }
    from = from ? path_of_source(&arena, from) : runtime->files->home;

    const char *found = NULL;
    if (sst_starts_with(address, scheme)) {
        const char *inner = sst_file_normalise(&arena, address + strlen(scheme));
        found = find_in_library(runtime->files, &arena, from, inner);
    } else if (sst_starts_with(address, "twin://")) {
        found = find_in_twin(runtime, &arena, from, address);
    } else if (!strstr(address, "://")) {
        const char *folder = from ? sst_file_folder(&arena, from) : ".";
        found = sst_file_absolute(&arena, sst_file_join(&arena, folder, address));
    }

    bool allowed = found && may_read(&runtime->host, sst_file_on_disk(&arena, found));
    found = allowed ? sst_runtime_name(runtime, found) : NULL;
    sst_arena_free(&arena);
    return found;
}

const char *sst_runtime_library(sst_runtime *runtime, const char *file)
{
    sst_arena arena = {0};
    const char *packed = packed_library(&arena, file ? file : runtime->files->home);
    const char *library = packed ? sst_runtime_name(runtime, packed) : runtime->files->library;
    sst_arena_free(&arena);
    return library;
}

// ---- Watching and reading ----

sst_watched *sst_runtime_watch(sst_runtime *runtime, const char *file)
{
    sst_name path = sst_runtime_name(runtime, file);
    sst_word *slot = sst_map_at(&runtime->files->watched_by_path, SST_KEY(path), 0);
    if (!slot->pointer) {
        sst_watched *watched = slot->pointer = SST_NEW(&runtime->arena, sst_watched, 1);
        watched->path = path;
        (void)stat(path, &watched->seen);
        SST_PUSH(&runtime->files->watched, watched);
    }
    return slot->pointer;
}

// Returns 0 or an errno value.
static int read_text(sst_arena *arena, sst_watched *watched)
{
    sst_file contents;
    int error = sst_file_read(watched->path, &contents);
    if (error) {
        return error;
    }

    if (contents.size > LARGEST_SOURCE) {
        error = EFBIG;
    } else {
        const char *text = sst_arena_text(arena, contents.bytes, contents.size);
        size_t mark = sst_byte_order_mark(text);
        watched->text = text + mark;
        watched->size = contents.size - mark;
    }
    sst_file_close(&contents);
    return error;
}

const char *sst_runtime_read(sst_runtime *runtime, const char *file, size_t *size)
{
    sst_watched *watched = sst_runtime_watch(runtime, file);
    if (!watched->text) {
        errno = read_text(&runtime->arena, watched);
    }
    *size = watched->size;
    return watched->text;
}

static bool differs(const struct stat *now, const struct stat *seen)
{
    return now->st_ino != seen->st_ino || now->st_size != seen->st_size ||
           now->st_mtim.tv_sec != seen->st_mtim.tv_sec ||
           now->st_mtim.tv_nsec != seen->st_mtim.tv_nsec;
}

bool sst_runtime_look(sst_runtime *runtime)
{
    sst_scene_files *files = runtime->files;
    bool any = false;
    for (size_t i = 0; i < files->watched.count; i++) {
        sst_watched *watched = files->watched.items[i];

        // A file that is absent is taken to be in the middle of being saved.
        struct stat now;
        if (stat(watched->path, &now) == 0 && differs(&now, &watched->seen)) {
            watched->seen = now;
            watched->text = NULL;
            watched->changed = any = true;
        }
    }
    files->revision += any;
    return any;
}

void sst_runtime_clear_changes(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->files->watched.count; i++) {
        runtime->files->watched.items[i]->changed = false;
    }
}

uint64_t sst_watched_stamp(const sst_runtime *runtime, size_t count, bool afresh)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        const sst_watched *file = runtime->files->watched.items[i];
        struct stat status = file->seen;
        if (afresh && stat(file->path, &status)) {
            status = (struct stat){0};
        }
        const int64_t stamp[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
        hash = sst_hash_pair(hash, sst_hash_bytes(stamp, sizeof stamp));
    }
    return hash;
}
