// Writing a stage or a layer out.
#pragma once

#include "usd/stage/assets/assets.h"
#include "usd/stage/stage.h"

// The stage as one layer, which the caller destroys before closing the stage. The layer's asset
// paths are relative to `folder`, or absolute if that is NULL.
sst_layer *sst_flatten(const sst_stage *stage, const char *folder);

typedef struct {
    const sst_asset *asset;
    const char *name; // In the package.
} sst_placed_asset;

// With a zeroed plan, the root layer's folder becomes the top of the package.
typedef struct {
    bool keep_going; // A missing file is left out.

    // Another folder for the top, and the root layer's name from there.
    const char *top, *root_name;

    // Files that go in under these names, whether or not a layer names them.
    const sst_placed_asset *placed;
    size_t placed_count;

    // If it is set, this is given a package that was made without error, before the file takes its
    // name. A failure that it returns leaves the file as it was, except with `keep_going`.
    sst_status (*verify)(void *user, const char *bytes, size_t size);
    void *user;
} sst_package_plan;

// Packs a layer with all that its asset paths name.
sst_status sst_package_save(sst_assets *assets, const sst_layer *root, const char *path,
                            const sst_package_plan *plan);

// Saves the textures that exist only in memory (sst_assets_attach), and that a layer names, into
// `folder`/textures, and makes the layer name those files. Its relative paths start from `folder`.
sst_status sst_save_attached(sst_assets *assets, sst_layer *layer, const char *folder);
