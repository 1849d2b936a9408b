// Shared libraries that are loaded on first use. Linked outright, they would slow the start of
// every command. A library stays loaded, since its own threads may outlive the caller.
#pragma once

#include <stdbool.h>

typedef struct {
    void *handle;
    char problem[512];   // Why the library could not be loaded.
    const char *missing; // The first name that `sst_library_require` did not find, or NULL.
} sst_library;

// Loads a library that simstage was built against. The build's own copy at `path` comes first,
// because its version is that of the headers; then the system is asked for `soname`.
bool sst_library_load(sst_library *library, const char *path, const char *soname);

// Loads a user's library, such as an FMU's. A symbol that it lacks is found now, not at a call.
bool sst_library_load_foreign(sst_library *library, const char *path);

// Both return NULL if the library lacks the symbol. The second also keeps `name` in `missing`.
void *sst_library_find(const sst_library *library, const char *name);
void *sst_library_require(sst_library *library, const char *name);
