// File names as text. Only sst_file_absolute and sst_file_on_disk ask the system anything.
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

const char *sst_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool sst_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path);
    size_t tail = strlen(extension);
    return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}

char *sst_file_stem(sst_arena *arena, const char *path)
{
    const char *name = sst_file_name(path);
    const char *dot = strrchr(name, '.');
    return sst_arena_text(arena, name, dot ? (size_t)(dot - name) : strlen(name));
}

char *sst_file_folder(sst_arena *arena, const char *path)
{
    size_t length = (size_t)(sst_file_name(path) - path);
    if (!length) {
        return sst_arena_text(arena, ".", 1);
    }

    // The last slash is dropped, unless it is the root.
    return sst_arena_text(arena, path, length > 1 ? length - 1 : 1);
}

char *sst_file_normalise(sst_arena *arena, const char *path)
{
    char *result = sst_arena_take(arena, strlen(path) + 3);
    size_t root = *path == '/';
    size_t length = root; // Each part is followed by a slash until the end.
    size_t fixed = root;  // Leading ".." parts cannot be undone.
    result[0] = '/';

    while (*path) {
        size_t size = strcspn(path, "/");
        bool is_parent = size == 2 && path[0] == '.' && path[1] == '.';
        bool is_current = size == 0 || (size == 1 && *path == '.');
        if (is_parent && length > fixed) {
            // Drop the last part.
            length--;
            while (length > fixed && result[length - 1] != '/') {
                length--;
            }
        } else if (!is_current && !(is_parent && root)) {
            memcpy(result + length, path, size);
            length += size;
            result[length++] = '/';
            if (is_parent) {
                fixed = length;
            }
        }
        path += size + (path[size] == '/');
    }

    if (!length) {
        result[length++] = '.';
    } else if (length > root) {
        length--;
    }
    result[length] = '\0';
    return result;
}

char *sst_file_join(sst_arena *arena, const char *folder, const char *path)
{
    const char *joined = *path == '/' ? path : sst_arena_format(arena, "%s/%s", folder, path);
    return sst_file_normalise(arena, joined);
}

char *sst_file_absolute(sst_arena *arena, const char *path)
{
    char here[PATH_MAX];
    return sst_file_join(arena, *path != '/' && getcwd(here, sizeof here) ? here : ".", path);
}

char *sst_file_relative(sst_arena *arena, const char *folder, const char *path)
{
    const char *from = sst_file_absolute(arena, folder);
    if (!sst_equal(from, "/")) {
        from = sst_arena_format(arena, "%s/", from);
    }
    const char *to = sst_file_absolute(arena, path);

    // Find the folders that both paths start with.
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
        if (from[i] == '/') {
            shared = i + 1;
        }
    }

    // Climb out of each of the other folders.
    sst_text text = {0};
    for (const char *at = from + shared; *at; at++) {
        if (*at == '/') {
            sst_text_add(&text, "../");
        }
    }

    char *result =
        sst_arena_format(arena, "%s%s", text.count ? sst_text_string(&text) : "./", to + shared);
    free(text.items);
    return result;
}

const char *sst_file_on_disk(sst_arena *arena, const char *path)
{
    for (const char *at = strcasestr(path, ".usdz/"); at; at = strcasestr(at + 1, ".usdz/")) {
        const char *package = sst_arena_text(arena, path, (size_t)(at - path) + strlen(".usdz"));
        struct stat status;
        if (stat(package, &status) == 0 && S_ISREG(status.st_mode)) {
            return package;
        }
    }
    return path;
}

bool sst_file_climbs_out(const char *path)
{
    return *path == '/' || sst_equal(path, "..") || sst_starts_with(path, "../");
}

bool sst_file_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return sst_starts_with(path, folder) &&
           (!path[length] || path[length] == '/' || sst_equal(folder, "/"));
}

const char *sst_file_common_folder(sst_arena *arena, const char *folder, const char *path)
{
    while (folder[1] && !sst_file_is_within(path, folder)) {
        folder = sst_file_folder(arena, folder);
    }
    return folder;
}
