// The libFuzzer target for catalogs of cables: a text is refused, or its connectors can be built.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/cable/fitting.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void build(const sst_connector *connector)
{
    sst_arena arena = {0};
    const sst_fitting *plug =
        sst_fitting_make((sst_end){"", SST_PLUG, connector}, NULL, NULL, &arena);
    const sst_fitting *socket =
        sst_fitting_make((sst_end){"", SST_PANEL, connector}, NULL, NULL, &arena);
    sst_fitting_keying(plug, socket, &(sst_keying){0});
    sst_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int file = memfd_create("catalog", 0);
    char path[64];
    if (file < 0 || write(file, bytes, size) != (ssize_t)size) {
        abort();
    }
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){0});
    sst_cable_catalog catalog;
    bool loaded = sst_cable_catalog_load(&catalog, (const char *[]){path}, 1, &findings) == SST_OK;
    for (size_t i = 0; loaded && i < catalog.entries[SST_CONNECTORS].count; i++) {
        const sst_connector *connector = (const void *)catalog.entries[SST_CONNECTORS].items[i];
        if (sst_equal(connector->entry.where.source->name, path)) {
            build(connector);
        }
    }
    sst_findings_free(&findings);
    sst_cable_catalog_free(&catalog);
    close(file);
    return 0;
}
