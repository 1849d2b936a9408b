// The folders that the requests and programs of a served scene may reach.
//
// Folders are added only while the scene opens, so any thread may ask afterwards. Folders and files
// are compared with their symbolic links followed, so no link leads out of the sandbox.
#pragma once

#include "base/text.h"

// A zeroed sandbox allows nothing.
typedef struct sst_sandbox {
    SST_VECTOR(const char *) folders; // These may be read and written.
    const char *built_in_library;     // This may only be read. May be NULL.
    sst_arena arena;
} sst_sandbox;

void sst_sandbox_free(sst_sandbox *sandbox);

void sst_sandbox_allow(sst_sandbox *sandbox, const char *folder); // Ignores NULL.
void sst_sandbox_allow_built_in_library(sst_sandbox *sandbox);

// The first has the type of sst_open_options.allows.
bool sst_sandbox_may_read(const void *sandbox, const char *file);
bool sst_sandbox_may_write(const sst_sandbox *sandbox, const char *file);
