// What the cache in assets.c shares with the resolver in asset_path.c.
#pragma once

#include "usd/layer/usdz.h"
#include "usd/stage/assets/assets.h"

struct sst_assets {
    sst_context *context;
    const sst_asset *root;
    const char *library;

    // The file around which a library, a twin and search paths are looked for: the root layer, or
    // the scene that it is an overlay of. It may lead into a package.
    const char *scene;

    sst_file_reader reader; // Zeroed: straight from the disk.
    bool relative_names;    // Messages name files as the root was named.
    atomic_size_t spec_count, file_bytes, unpacked_bytes, misses;

    pthread_mutex_t lock; // For all below.
    sst_arena arena;
    SST_VECTOR(sst_asset *) all;
    sst_map by_path;  // (path, package)
    sst_map by_layer; // (layer)
    sst_map resolved; // (layer, authored path)
};

// `path` is absolute and normalised.
const sst_asset *sst_assets_file(sst_assets *assets, const char *path);

// Each is NULL where there is none.
const sst_package *sst_assets_package(sst_assets *assets, const sst_asset *asset);
const sst_asset *sst_assets_member(sst_assets *assets, const sst_asset *package, const char *name);
const char *sst_assets_library(sst_assets *assets, sst_arena *arena);
