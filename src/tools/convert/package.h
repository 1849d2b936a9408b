// Packing a layer with all that it depends on, the files of its programs included.
#pragma once

#include "usd/stage/assets/assets.h"

// `root` is the root layer of `assets`, or was made from their stage. With `keep_going`, a missing
// file is left out.
sst_status sst_package_with_programs(sst_assets *assets, const sst_layer *root, const char *output,
                                     bool keep_going);
