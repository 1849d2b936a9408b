// Visiting every file under a folder. Whatever cannot be visited is reported, so that a caller
// never mistakes a part of the folder for the whole.
#pragma once

#include "base/map.h"

// Set the members down to `ignores_stop` as needed, and zero the rest.
typedef struct {
    sst_arena *arena; // Holds the paths that the callbacks get.
    void *user;
    void (*visit)(void *user, const char *file);
    bool (*enters)(void *user, const char *folder); // NULL enters every folder.

    // `problem` is a whole message, such as "cannot list the folder: Permission denied".
    void (*fail)(void *user, const char *path, const char *problem);

    bool skips_folder_links; // Links to folders are passed over, not followed.
    bool ignores_stop;       // The walk goes on after a request to stop.

    bool ended;     // A callback may set this to end the walk early.
    sst_map walked; // Folders, by device and inode.
} sst_walker;

// Visits the files in the order of their names, and passes over hidden files and folders. Links to
// folders are followed last, and a walker visits no folder twice. A request to stop ends the walk.
void sst_walk(sst_walker *walker, const char *folder);
void sst_walker_free(sst_walker *walker);
