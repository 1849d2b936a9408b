// Writing a stage or a layer out.
#pragma once

#include "stage/assets.h"
#include "stage/stage.h"

// The stage as one layer, which lasts no longer than the stage. Its asset paths are relative to
// `folder`, or absolute if that is NULL.
sst_layer *sst_flatten(const sst_stage *stage, const char *folder);

// Packs a layer with all that it depends on. With `keep_going`, a missing file is left out.
sst_status sst_package_save(sst_assets *assets, const sst_layer *root, const char *path,
                            bool keep_going);
