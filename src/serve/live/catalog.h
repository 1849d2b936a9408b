// The assets that a served scene can spawn.
//
// The folders are scanned when the catalog is first needed, and again only on request. They are not
// watched, so an entry may name a file that has since gone.
#pragma once

#include <jansson.h>

#include "serve/twin/twin.h"
#include "simstage/stage.h"

typedef struct sst_spawn_catalog {
    // These are borrowed, and never change.
    const char *scene;
    const sst_twin *twin;
    const char *built_in_library; // May be NULL.
    const sst_open_options *options;

    json_t *entries; // As sst_catalog_scan lists them. NULL until the first scan.
} sst_spawn_catalog;

void sst_spawn_catalog_free(sst_spawn_catalog *catalog);
void sst_spawn_catalog_scan(sst_spawn_catalog *catalog);

// The results are borrowed until the next scan. The second scans again before it gives up on an id
// and returns NULL.
json_t *sst_spawn_catalog_entries(sst_spawn_catalog *catalog);
const char *sst_spawn_catalog_address(sst_spawn_catalog *catalog, const char *id);
