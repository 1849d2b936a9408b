// A twin: a folder with a twin.toml, which one process holds at a time.
#pragma once

#include "base/findings.h"

// Zeroed is no twin. Paths are absolute.
typedef struct {
    const char *name, *folder, *scene;
    const char *journal; // NULL where the manifest asks for none.
    int lock;            // A descriptor, while `name` is set.
    sst_arena arena;
} sst_twin;

bool sst_is_twin(const char *path); // A folder, or a file that is called twin.toml.

// Reads the manifest, and locks the twin. Close the twin, also after a failure.
sst_status sst_twin_open(sst_twin *twin, const char *path, sst_findings *findings);
void sst_twin_close(sst_twin *twin);

// Writes the server's address in the lock file, for another process that finds the twin locked.
void sst_twin_announce(const sst_twin *twin, const char *address);
