// The dependency closure of a layer: the files that it names, and those that they name in turn, in
// every variant and payload, whether or not a stage composes them.
#pragma once

#include "usd/layer/asset_paths.h"
#include "usd/stage/assets/assets.h"

// Whatever is handed to the visitor lasts until sst_closure_walk returns.
typedef struct {
    // A file on disk, by its absolute path. It may be missing, and may come more than once.
    void (*file)(void *user, const char *path);

    // Each layer, once, and each asset path in it that resolves.
    void (*layer)(void *user, const sst_layer *layer, const sst_asset *origin);
    void (*use)(void *user, const sst_asset_use *use, const sst_asset *asset);

    void *user;
} sst_closure_visitor;

// Starts at the root file of `assets`, and also visits every other file in that cache. The walk
// reports nothing and leaves the cache as it was. A layer that does not parse simply names no
// files.
void sst_closure_walk(sst_assets *assets, const sst_closure_visitor *visitor);

enum { SST_FIRST_TILE = 1001, SST_LAST_TILE = 1100 }; // What <UDIM> stands for.

typedef SST_VECTOR(const char *) sst_series;

// Where `path` is a pattern, of UDIM tiles or of clips, adds each path that it may stand for and
// returns true.
bool sst_series_of(sst_context *context, const sst_asset_use *use, const char *path,
                   sst_series *series);
