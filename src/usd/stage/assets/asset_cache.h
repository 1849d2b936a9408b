// What the cache in assets.c shares with the resolver in asset_path.c.
#pragma once

#include "usd/layer/usdz.h"
#include "usd/stage/assets/assets.h"

// An arc that leads to no layer. The message is "the <word> @<authored>@ <problem>".
typedef struct {
    const sst_rule *rule;
    sst_location where;
    const sst_path *prim;
    const char *word, *authored, *problem;
} sst_missing_arc;

// The cache owns every asset, with its bytes and its layer, until the cache is destroyed.
struct sst_assets {
    sst_context *context;
    const sst_asset *root;
    const char *library;

    // The file around which a library, a twin and search paths are looked for: the root layer, or
    // the scene of which that layer is an overlay. The path may lead into a package.
    const char *scene;

    sst_file_reader reader;       // Zeroed, files come straight from the disk.
    bool relative_names;          // Messages use relative paths, as the name of the root does.
    bool sets_missing_aside;      // Such arcs go to `missing`, and are not reported yet.
    const sst_importer *importer; // May be NULL.
    const sst_import_options *import_options;
    atomic_bool has_attached;
    atomic_size_t spec_count, file_bytes, unpacked_bytes, misses;

    pthread_mutex_t lock; // For all the members below.
    sst_arena arena;
    SST_VECTOR(sst_asset *) all;
    sst_map by_path;  // Assets, by (path, package).
    sst_map by_layer; // Assets, by their layer.
    sst_map resolved; // sst_resolved, by (layer, authored path).
    SST_VECTOR(sst_missing_arc) missing;
};

// `path` is absolute and normalised.
const sst_asset *sst_assets_file(sst_assets *assets, const char *path);

// What sst_assets_attach has put at an absolute path; NULL where there is nothing.
const sst_asset *sst_assets_attached(sst_assets *assets, const char *path);

// An asset opened as a package, and one member of it. Each is NULL where there is none.
const sst_package *sst_assets_package(sst_assets *assets, const sst_asset *asset);
const sst_asset *sst_assets_member(sst_assets *assets, const sst_asset *package, const char *name);

// The root of lunco://: the library that was asked for, the nearest, or the built-in one. May be
// NULL.
const char *sst_assets_library(sst_assets *assets, sst_arena *arena);
