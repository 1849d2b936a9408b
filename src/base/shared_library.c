#include "base/shared_library.h"

#include <dlfcn.h>
#include <stdio.h>

static bool load(sst_library *library, const char *name, int flags)
{
    *library = (sst_library){.handle = dlopen(name, flags)};
    if (!library->handle) {
        (void)snprintf(library->problem, sizeof library->problem, "%s", dlerror());
    }
    return library->handle != NULL;
}

bool sst_library_load(sst_library *library, const char *path, const char *soname)
{
    return load(library, path, RTLD_LAZY) || load(library, soname, RTLD_LAZY);
}

bool sst_library_load_foreign(sst_library *library, const char *path)
{
    return load(library, path, RTLD_NOW | RTLD_LOCAL);
}

void *sst_library_find(const sst_library *library, const char *name)
{
    return dlsym(library->handle, name);
}

void *sst_library_require(sst_library *library, const char *name)
{
    void *symbol = sst_library_find(library, name);
    if (!symbol && !library->missing) {
        library->missing = name;
    }
    return symbol;
}
