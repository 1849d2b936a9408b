#include "serve/live/sandbox.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "usd/stage/assets/assets.h"

void sst_sandbox_free(sst_sandbox *sandbox)
{
    free((void *)sandbox->folders.items);
    sst_arena_free(&sandbox->arena);
}

// The path with its links followed, as far as it exists. NULL where its place cannot be known, as
// for a broken link.
static const char *real_path(sst_arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    if (real) {
        const char *copy = sst_arena_format(arena, "%s", real);
        free(real);
        return copy;
    }

    // A file that does not exist yet will be in the real folder of its path.
    bool is_missing = errno == ENOENT;
    const char *name = sst_file_name(path);
    struct stat link;
    if (!is_missing || *path != '/' || !*name || sst_equal(name, "..") || lstat(path, &link) == 0) {
        return NULL;
    }
    const char *folder = real_path(arena, sst_file_folder(arena, path));
    return folder ? sst_file_join(arena, folder, name) : NULL;
}

void sst_sandbox_allow(sst_sandbox *sandbox, const char *folder)
{
    if (!folder) {
        return;
    }
    const char *real = real_path(&sandbox->arena, sst_file_absolute(&sandbox->arena, folder));
    if (real) {
        SST_PUSH(&sandbox->folders, real);
    }
}

void sst_sandbox_allow_built_in_library(sst_sandbox *sandbox)
{
    const char *library = sst_built_in_library(&sandbox->arena);
    sandbox->built_in_library = library ? real_path(&sandbox->arena, library) : NULL;
}

static bool is_within(const char *path, const char *folder)
{
    return path && folder && sst_file_is_within(path, folder);
}

static bool may_reach(const sst_sandbox *sandbox, const char *file, bool to_write)
{
    sst_arena arena = {0};

    // A member of a package may be read if the package may. It can never be written.
    const char *normal = sst_file_normalise(&arena, file);
    const char *package = sst_file_on_disk(&arena, normal);
    const char *real = real_path(&arena, package != normal && !to_write ? package : file);

    bool inside = !to_write && is_within(real, sandbox->built_in_library);
    for (size_t i = 0; i < sandbox->folders.count; i++) {
        inside |= is_within(real, sandbox->folders.items[i]);
    }
    sst_arena_free(&arena);
    return inside;
}

bool sst_sandbox_may_read(const void *sandbox, const char *file)
{
    return may_reach(sandbox, file, false);
}

bool sst_sandbox_may_write(const sst_sandbox *sandbox, const char *file)
{
    return may_reach(sandbox, file, true);
}
