// Finding the files that asset paths name, and reading each of them once. Any thread may ask.
#pragma once

#include "simstage/stage.h"
#include "usd/layer/layer.h"

typedef struct sst_assets sst_assets;

// A file on disk, or a member of a package. Equal assets have equal addresses.
typedef struct sst_asset sst_asset;
struct sst_asset {
    const char *name;         // For messages: "dir/a.usdz[b.usda]".
    const char *path;         // Absolute; or, in a package, the member's name.
    const sst_asset *package; // NULL on disk.
};

// The library that is installed beside the program, or else the one in the source tree; may be
// NULL.
const char *sst_built_in_library(sst_arena *arena);

// Stands between a stage and the disk. Any thread may call it, for as long as the stage is open.
typedef struct {
    int (*read)(void *user, const char *path, sst_file *file); // As sst_file_read.
    void (*miss)(void *user, const char *path);                // Something names a missing file.
    bool (*allows)(const void *user, const char *path);        // May a program read data there?
    void *user;
} sst_file_reader;

// Makes layers of files that are not USD. physics/import/formats.h has the one that there is.
typedef struct {
    // `bytes` end with a NUL. The layer is NULL after an error has been reported.
    bool (*takes)(const char *path, const char *bytes);
    sst_layer *(*read)(sst_assets *assets, const sst_asset *asset, const char *bytes, size_t size);
} sst_importer;

// sst_stage_open, with every file read by `reader`.
sst_status sst_stage_open_through(const char *file, const sst_open_options *options,
                                  sst_file_reader reader, const sst_importer *importer,
                                  sst_stage **stage);

// Lets the root be a file that `importer` takes. The options must outlive the assets.
void sst_assets_import_with(sst_assets *assets, const sst_importer *importer,
                            const sst_import_options *options);

// Gives an imported file a texture that exists only in memory. To the imported layer it is `name`,
// and its absolute path is as if that file were a folder. The bytes must outlive the assets.
void sst_assets_attach(sst_assets *assets, const sst_asset *model, const char *name,
                       const char *bytes, size_t size);

// The assets/ folder that an absolute path lies in or beside; NULL where there is none.
const char *sst_nearest_library(sst_arena *arena, const char *file);

// `library` is the root of lunco://; NULL looks for an assets/ folder around `root_file`.
sst_assets *sst_assets_create(sst_context *context, const char *root_file, const char *library);
void sst_assets_destroy(sst_assets *assets); // Accepts NULL.

// Reads the root file, or the first layer in it if it is a package, and reports any failure.
sst_status sst_assets_open_root(sst_assets *assets, const sst_layer **layer);

// Marks a layer, such as a recording, as an overlay of its first sublayer. Wherever the overlay is
// put, lunco:// and twin:// then mean what they mean for that sublayer.
void sst_mark_overlay(sst_layer *layer);

typedef struct {
    const sst_asset *asset; // NULL where the path names nothing.
    const char *problem;    // Why it does not, as the rest of a sentence about the path.
} sst_resolved;

// What an asset path means where it stands in `layer`.
sst_resolved sst_assets_resolve(sst_assets *assets, const sst_layer *layer, sst_name authored);

// What an asset path means in the layer whose file is `from`. The result is not cached.
sst_resolved sst_assets_resolve_from(sst_assets *assets, const sst_asset *from, sst_name authored);

// Adds the files of the options' schema plug-ins to the assets, so that they count as inputs.
void sst_assets_add_schemas(sst_assets *assets, const sst_open_options *options);

// The file that a layer was read from; NULL for a layer that was made in memory.
const sst_asset *sst_assets_origin(sst_assets *assets, const sst_layer *layer);

// The full path, with any members in brackets: "/dir/a.usdz[b.usda]".
const char *sst_asset_address(sst_arena *arena, const sst_asset *asset);

// The full path in the form that sst_file_read takes: "/dir/a.usdz/b.usda".
const char *sst_asset_file(sst_arena *arena, const sst_asset *asset);

// Visits the names of the files in a folder of `package`, or of the disk where that is NULL.
void sst_assets_list(sst_assets *assets, const sst_asset *package, const char *folder,
                     sst_name_visitor *visit, void *user);

bool sst_is_layer_name(const char *path); // Packages count.

// Both are NULL after an error has been reported. A package gives its first layer.
const sst_layer *sst_assets_layer(sst_assets *assets, const sst_asset *asset);
const char *sst_assets_bytes(sst_assets *assets, const sst_asset *asset, size_t *size);

// This cache's layer for the file of `other`, an asset of another cache; NULL if it is not parsed.
const sst_layer *sst_assets_parsed(sst_assets *assets, const sst_asset *other);

// The layer that an arc names. NULL after reporting why there is none, as "the <arc> @path@ ...".
const sst_layer *sst_assets_follow(sst_assets *assets, const sst_layer *from, sst_name authored,
                                   const char *arc, uint32_t offset, const sst_path *prim);

// How many specs the layers read so far have: the size of the job, against which work is limited.
size_t sst_assets_spec_count(const sst_assets *assets);
