// The import of one file that is not USD: what a format's reader is given, and what it can call.
#pragma once

#include "physics/import/rules.h"
#include "physics/physics.h"
#include "usd/stage/assets/assets.h"

// A property of an item's prim that has a line of its own, such as the limits of a joint.
typedef struct sst_property_place sst_property_place;
struct sst_property_place {
    const sst_property_place *next;
    const char *prefix;
    uint32_t place;
};

// A reader fills `physics`. formats.c then writes that into `layer`, or `convert` saves it.
typedef struct {
    const sst_import_options *options;
    const char *path;         // Of the file; absolute.
    const sst_source *source; // The file, with a NUL after its text.
    sst_findings *findings;
    sst_physics *physics; // Empty at first, with z up.
    sst_arena arena;      // It lasts until the import ends.

    sst_assets *assets;
    sst_layer *layer;        // It owns the sources and the places.
    sst_map property_places; // Lists of sst_property_place, by the place of an item plus one.
    sst_map textures;        // Indices plus one, by the hash and the size of the bytes.
    sst_map looks;           // Of mesh files: indices plus one, by the hashes of their values.
} sst_import;

// Starts the import of a file whose bytes outlive the assets.
void sst_import_start(sst_import *import, sst_assets *assets, const sst_asset *asset,
                      const char *bytes, size_t size);

// Frees the layer too, unless the caller has taken it and left NULL. Accepts a zeroed import.
void sst_import_free(sst_import *import);

// ---- Other files ----

// Counts a file, which may be missing, among the inputs: no output replaces it, and a server
// watches it. Gives the name that messages use for it.
const char *sst_import_depend(sst_import *import, const char *path);

// The same, and reads it as sst_file_read does. `path` is absolute and normalised.
int sst_import_read(sst_import *import, const char *path, sst_file *file);

// Keeps a copy of a text that findings can point into, such as that of an included file.
const sst_source *sst_import_add_source(sst_import *import, const char *name, const char *text,
                                        size_t size);

// The file that a path names where the case of letters is disregarded, as it is on Windows and
// macOS. The path is absolute and normalised. NULL where there is no such file.
const char *sst_find_in_any_case(sst_arena *arena, const char *path);

// A copy of a path in which each backslash is a slash.
char *sst_with_slashes(sst_arena *arena, const char *path);

// Adds an image to the description, once however often it is named. Each gives its index, or else
// SST_NONE after a warning at `where`.
int sst_import_texture(sst_import *import, const char *name, const char *bytes, size_t size,
                       sst_location where);
int sst_import_texture_file(sst_import *import, const char *path, sst_location where);

// ---- Lines ----

// A label whose item is reported at `where`: by the description, and by all that reads its prim.
sst_label sst_import_label(sst_import *import, const char *name, sst_location where);

// Findings about the properties of that item's prim whose names start with `prefix`, which must be
// a constant, get a line of their own.
void sst_import_place_property(sst_import *import, sst_label label, const char *prefix,
                               sst_location where);

// Once the layer is written, gives each spec and field the place of the nearest labelled prim.
void sst_import_spread_places(sst_import *import);

// ---- Colours ----

// Most formats give colours as a screen shows them, which is sRGB. A look's colours are linear.
sst_vec3 sst_linear_colour(sst_vec3 srgb);
sst_vec3 sst_srgb_colour(sst_vec3 linear);
