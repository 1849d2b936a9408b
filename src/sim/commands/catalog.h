// What can be spawned. It is derived from files alone: a layer whose defaultPrim is
// lunco:spawnable.
#pragma once

#include <jansson.h>

#include "usd/stage/resolve/resolve.h"

// Adds {id, title, category, description, address} to `entries` for each asset under `folder` whose
// id is not there yet. Its address is `prefix` and then its path in the folder.
void sst_catalog_scan(json_t *entries, const char *folder, const char *prefix,
                      const sst_open_options *options, sst_findings *findings);

// NULL where the stage names none, or that is not in the scene.
const sst_prim *sst_default_prim(const sst_stage *stage);
