#include "base/walk.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/stop.h"

typedef SST_VECTOR(const char *) path_list;

static void fail(sst_walker *walker, const char *path, const char *action, int error)
{
    char reason[128];
    walker->fail(walker->user, path,
                 sst_arena_format(walker->arena, "cannot %s: %s", action,
                                  strerror_r(error, reason, sizeof reason)));
}

static bool goes_on(const sst_walker *walker)
{
    return !walker->ended && (walker->ignores_stop || !sst_stop_requested());
}

static bool enters(const sst_walker *walker, const char *folder)
{
    return !walker->enters || walker->enters(walker->user, folder);
}

static void walk_folder(sst_walker *walker, const char *folder, path_list *links);

// Visits a file, enters a folder, or keeps a link to a folder for later.
static void walk_entry(sst_walker *walker, const char *path, path_list *links)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        fail(walker, path, "examine the file", errno);
        return;
    }

    bool is_link = S_ISLNK(status.st_mode);
    if (is_link && stat(path, &status) != 0) {
        fail(walker, path, "follow the link", errno);
        return;
    }

    if (!S_ISDIR(status.st_mode)) {
        walker->visit(walker->user, path);
    } else if (is_link && !walker->skips_folder_links) {
        SST_PUSH(links, path);
    } else if (!is_link && enters(walker, path)) {
        walk_folder(walker, path, links);
    }
}

static void walk_folder(sst_walker *walker, const char *folder, path_list *links)
{
    struct stat status;
    if (stat(folder, &status) == 0) {
        sst_word *walked = sst_map_at(&walker->walked, (uint64_t)status.st_dev + 1, status.st_ino);
        if (walked->number) {
            return;
        }
        walked->number = true;
    }

    sst_folder_entries entries;
    int error = sst_folder_read(folder, walker->arena, &entries);
    if (error) {
        fail(walker, folder, "list the folder", error);
        return;
    }

    for (size_t i = 0; i < entries.count && goes_on(walker); i++) {
        sst_folder_entry entry = entries.items[i];
        if (*entry.name == '.') {
            continue;
        }

        const char *path = sst_file_join(walker->arena, folder, entry.name);
        if (entry.is_regular_file) {
            walker->visit(walker->user, path);
        } else {
            walk_entry(walker, path, links);
        }
    }
}

static bool has_walked(const sst_walker *walker, const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 &&
           sst_map_get(&walker->walked, (uint64_t)status.st_dev + 1, status.st_ino).number;
}

// Whether a link leads to a folder that holds the link itself.
static bool leads_upward(sst_walker *walker, const char *link)
{
    char *real = realpath(sst_file_folder(walker->arena, link), NULL);
    const char *above = real;
    while (above && above[1] && !sst_same_file(above, link)) {
        above = sst_file_folder(walker->arena, above);
    }
    bool found = above && sst_same_file(above, link);
    free(real);
    return found;
}

void sst_walk(sst_walker *walker, const char *folder)
{
    path_list links = {0};
    walk_folder(walker, folder, &links);

    // Links come last, so that a folder with two names is known by its real one.
    for (size_t i = 0; i < links.count && goes_on(walker); i++) {
        const char *link = links.items[i];
        if (has_walked(walker, link) || !enters(walker, link)) {
            continue;
        }
        if (leads_upward(walker, link)) {
            walker->fail(walker->user, link,
                         "cannot follow the link: it loops to a folder above the one searched");
        } else {
            walk_folder(walker, link, &links);
        }
    }
    free((void *)links.items);
}

void sst_walker_free(sst_walker *walker)
{
    sst_map_free(&walker->walked);
}
