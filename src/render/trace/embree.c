#include "render/trace/embree.h"

#include <dlfcn.h>
#include <stdio.h>

#include "render/rules.h"

#define LOAD(name) whole &= (embree->name = dlsym(library, "rtc" #name)) != NULL;

bool sst_embree_open(sst_embree *embree, unsigned threads, sst_findings *findings)
{
    // It stays loaded, since its worker threads outlive the device.
    void *library = dlopen("libembree4.so.4", RTLD_LAZY | RTLD_NODELETE);
    library = library ? library : dlopen(SST_EMBREE_LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    if (!library) {
        sst_report(findings, &sst_rule_no_embree, (sst_location){0}, NULL,
                   "Embree cannot be loaded: %s", dlerror());
        return false;
    }
    bool whole = true;
    SST_EMBREE_CALLS(LOAD)
    dlclose(library);
    char settings[32];
    (void)snprintf(settings, sizeof settings, "threads=%u", threads);
    embree->device = whole ? embree->NewDevice(settings) : NULL;
    if (!embree->device) {
        sst_report(findings, &sst_rule_no_embree, (sst_location){0}, NULL, "Embree does not start");
    }
    return embree->device != NULL;
}

void sst_embree_close(sst_embree *embree)
{
    if (embree->device) {
        embree->ReleaseDevice(embree->device);
    }
}
