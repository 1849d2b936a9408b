// The files of a running scene: where its addresses lead, which files it may read, and noticing
// that a file which a program was made from has changed.
#pragma once

#include <sys/stat.h>

#include "sim/scene/state.h"
#include "usd/stage/assets/assets.h"

// A file that some program was made from.
typedef struct sst_watched {
    sst_name path;
    struct stat seen;
    bool changed;     // Since the last reload.
    const char *text; // In the runtime's arena; NULL until it is read.
    size_t size;
} sst_watched;

typedef struct sst_scene_files {
    // Each of these may be NULL.
    const char *scene;         // The scene's own layer.
    const char *home;          // Where the scene is, as in sst_assets.scene.
    const char *library;       // The root of lunco://.
    const char *spare_library; // The built-in library, where `library` is an assets/ folder.

    SST_VECTOR(sst_watched *) watched;
    sst_map watched_by_path;
    uint64_t revision; // Goes up when a watched file changes.

    // Under SST_TO_LIST_FILES: the files that scripts may start as programs.
    SST_VECTOR(const char *) named_programs;
} sst_scene_files;

void sst_scene_files_free(sst_scene_files *files);

// Tells the runtime where the scene and its library are.
void sst_runtime_place(sst_runtime *runtime, sst_assets *assets);

// The same for a program that is checked alone, with no scene. `library` may be NULL.
void sst_runtime_place_program(sst_runtime *runtime, const char *file, const char *library);

// Follows the scene to another composition of its stage. The library stays the same.
void sst_runtime_follow(sst_runtime *runtime, const sst_assets *assets);

// The file that a script or a command names, which may use lunco:// or twin://. A relative path
// starts from the file `from`, which may be NULL. The result is NULL where the address leads out of
// the library, the twin, or the folders of a served scene.
const char *sst_runtime_resolve(sst_runtime *runtime, const char *from, const char *path);

// The root of lunco:// for a program's file, which may be NULL. A package may carry its own.
const char *sst_runtime_library(sst_runtime *runtime, const char *file);

sst_watched *sst_runtime_watch(sst_runtime *runtime, const char *file);

// The text of a file, which is read once for each change to it. NULL with errno set.
const char *sst_runtime_read(sst_runtime *runtime, const char *file, size_t *size);

// A hash of the sizes and times of the first `count` watched files: as they were when they were
// last looked at, or with `afresh` as they are now.
uint64_t sst_watched_stamp(const sst_runtime *runtime, size_t count, bool afresh);

// Marks the watched files that have changed. Returns whether any has since the last look.
bool sst_runtime_look(sst_runtime *runtime);
void sst_runtime_clear_changes(sst_runtime *runtime);
