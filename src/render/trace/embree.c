#include "render/trace/embree.h"

#include <stdio.h>

#include "base/shared_library.h"
#include "render/rules.h"

#define LOAD(name) embree->name = sst_library_require(&library, "rtc" #name);

bool sst_embree_open(sst_embree *embree, unsigned threads, sst_findings *findings)
{
    sst_library library;
    if (!sst_library_load(&library, SST_EMBREE_LIBRARY, "libembree4.so.4")) {
        sst_report(findings, &sst_rule_no_embree, (sst_location){0}, NULL,
                   "Embree cannot be loaded: %s", library.problem);
        return false;
    }

    SST_EMBREE_CALLS(LOAD)

    char settings[32];
    (void)snprintf(settings, sizeof settings, "threads=%u", threads);
    embree->device = library.missing ? NULL : embree->NewDevice(settings);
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
