#include "base/walk.h"

#include <dirent.h>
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

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

// By bytes, so that the order does not depend on the locale.
static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool goes_on(const sst_walker *walker)
{
    return !walker->ended && !sst_stop_requested();
}

static bool enters(const sst_walker *walker, const char *folder)
{
    return !walker->enters || walker->enters(walker->user, folder);
}

static void walk_folder(sst_walker *walker, const char *folder, path_list *links);

static void walk_entry(sst_walker *walker, const char *path, unsigned char type, path_list *links)
{
    if (type == DT_REG) {
        walker->visit(walker->user, path);
        return;
    }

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
    } else if (is_link) {
        SST_PUSH(links, path);
    } else if (enters(walker, path)) {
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

    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, compare_names);
    if (count < 0) {
        fail(walker, folder, "list the folder", errno);
        return;
    }

    for (int i = 0; i < count; i++) {
        if (goes_on(walker)) {
            const char *path = sst_file_join(walker->arena, folder, entries[i]->d_name);
            walk_entry(walker, path, entries[i]->d_type, links);
        }
        free(entries[i]);
    }
    free((void *)entries);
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
