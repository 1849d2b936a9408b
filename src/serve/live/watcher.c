#include "serve/live/watcher.h"

#include <math.h>

#include "base/assert.h"
#include "base/clock.h"
#include "base/task.h"

#define POLL_PERIOD 0.02 // Seconds.
#define POLL_SHARE 0.05  // With very many files, polling takes this share of the time.

void sst_watcher_init(sst_watcher *watcher)
{
    *watcher = (sst_watcher){0};
    pthread_mutex_init(&watcher->lock, NULL);
}

void sst_watcher_free(sst_watcher *watcher)
{
    pthread_mutex_destroy(&watcher->lock);
    free(watcher->files.items);
    sst_map_free(&watcher->known);
    sst_arena_free(&watcher->arena);
}

static struct stat status_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

void sst_watcher_add(sst_watcher *watcher, const char *path)
{
    size_t length = strlen(path);
    sst_lock(&watcher->lock);
    if (sst_map_add(&watcher->known, sst_hash_bytes(path, length) | 1, length)) {
        const char *copy = sst_arena_text(&watcher->arena, path, length);
        SST_PUSH(&watcher->files, (sst_polled_file){copy, status_of(path)});
    }
    pthread_mutex_unlock(&watcher->lock);
}

const struct stat *sst_watcher_scene(const sst_watcher *watcher)
{
    SST_ASSERT(watcher->files.count > 0);
    return &watcher->files.items[0].status;
}

// Returns whether the file has changed.
static bool poll_file(sst_polled_file *file)
{
    struct stat before = file->status;
    struct stat now = status_of(file->path);
    file->status = now;
    return now.st_ino != before.st_ino || now.st_size != before.st_size ||
           now.st_ctim.tv_sec != before.st_ctim.tv_sec ||
           now.st_ctim.tv_nsec != before.st_ctim.tv_nsec;
}

sst_changed_files sst_watcher_poll(sst_watcher *watcher)
{
    double start = sst_wall_clock();
    sst_changed_files changed = {.scene = poll_file(&watcher->files.items[0])};
    for (size_t i = 1; i < watcher->files.count; i++) {
        changed.others |= poll_file(&watcher->files.items[i]);
    }

    watcher->next_poll = start + fmax(POLL_PERIOD, (sst_wall_clock() - start) / POLL_SHARE);
    return changed;
}

bool sst_watcher_is_due(const sst_watcher *watcher)
{
    return sst_wall_clock() >= watcher->next_poll;
}

void sst_watcher_note_write(sst_watcher *watcher)
{
    watcher->next_poll = 0;
}

bool sst_watcher_has_unpolled_write(const sst_watcher *watcher)
{
    return watcher->next_poll == 0;
}
