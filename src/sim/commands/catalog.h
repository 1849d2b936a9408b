// The assets that can be spawned. They are found from files alone: an asset is a layer whose
// defaultPrim is lunco:spawnable.
#pragma once

#include <jansson.h>

#include "usd/stage/resolve/resolve.h"

// Adds {id, title, category, description, address} to `entries` for each asset under `folder` whose
// id is not there yet. Its address is `prefix` and then its path in the folder.
void sst_catalog_scan(json_t *entries, const char *folder, const char *prefix,
                      const sst_open_options *options, sst_findings *findings);

// The layers under `folder` whose stem is `id`, in the order of their names, in the arena. They may
// or may not be spawnable. The search is noted in the log of reads.
sst_names sst_catalog_find(const char *folder, const char *id, sst_arena *arena);

// NULL if the stage names no default prim, or if that prim is not in the scene.
const sst_prim *sst_default_prim(const sst_stage *stage);
