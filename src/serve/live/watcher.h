// Noticing, by polling, that the files of a served scene have changed on disk.
//
// The first file is the scene's own. The rest are all that any stage has read or found missing, and
// none is ever dropped. Any thread may add a file, since a stage reads on several threads. The
// other calls belong to the server's thread, and are never made while a stage reads.
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "base/map.h"
#include "base/text.h"

typedef struct {
    const char *path;
    struct stat status; // At the last poll. Zeroed while the file is missing.
} sst_polled_file;

typedef struct sst_watcher {
    pthread_mutex_t lock; // Guards the next three while files are added.
    SST_VECTOR(sst_polled_file) files;
    sst_map known; // The hashes of the files' paths.
    sst_arena arena;

    double next_poll; // By the wall clock. Zero asks for a poll at once.
} sst_watcher;

void sst_watcher_init(sst_watcher *watcher);
void sst_watcher_free(sst_watcher *watcher);

void sst_watcher_add(sst_watcher *watcher, const char *path); // Ignores a path that it has.

// The status of the scene's own file at the last poll.
const struct stat *sst_watcher_scene(const sst_watcher *watcher);

typedef struct {
    bool scene, others;
} sst_changed_files;

// Says which files have changed since the last poll, and sets the time of the next.
sst_changed_files sst_watcher_poll(sst_watcher *watcher);
bool sst_watcher_is_due(const sst_watcher *watcher);

// The server notes that it has written a file itself, so that the next poll is not delayed.
void sst_watcher_note_write(sst_watcher *watcher);
bool sst_watcher_has_unpolled_write(const sst_watcher *watcher);
