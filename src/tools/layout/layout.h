// The steps of restructuring. Each choice of variants is flattened, converted and split into the
// same three layers, the parts. Whatever differs between the choices then becomes the variants of
// those layers. Shapes, materials and prototypes go to stores, in which equal ones are kept once.
#pragma once

#include "simstage/layout.h"
#include "tools/layout/flat.h"
#include "usd/stage/resolve/resolve.h"

enum { SST_ENTRY, SST_BASE, SST_PHYSICS, SST_PARTS };

// The last three stores are classes in the parts' own layers, in the order of the parts. They hold
// prototypes with paths that lead out of them. Only a reference within one layer lets a path lead
// out of a prototype, and only a reference in the entry layer lets it lead to another root prim.
enum {
    SST_SHAPES,
    SST_MATERIALS,
    SST_PROTOTYPES,
    SST_OWN_STORE,
    SST_STORES = SST_OWN_STORE + SST_PARTS
};

typedef struct {
    sst_layer *layers[SST_PARTS];
} sst_parts;

typedef struct {
    sst_layer *layer;
    sst_spec *scope;
    const char *file;   // From payloads/; empty for a store in the layer that uses it.
    const char *suffix; // Added to the name of each entry.
} sst_store;

enum { SST_MAX_LAYOUT_FILES = 6 };

typedef struct {
    const char *name; // From the folder of the entry layer.
    sst_layer *layer;
} sst_layout_file;

// The parts come first, and then the stores.
typedef struct {
    sst_layout_file items[SST_MAX_LAYOUT_FILES];
    size_t count;
} sst_layout_files;

typedef struct sst_restructuring sst_restructuring;

// Changes an asset on its way into a layout, one choice of variants at a time. What it adds to the
// root may depend on any variant, so each set whose variants give several results moves to the
// root.
typedef struct {
    const sst_path *top; // The root of the result, and a root prim of the stage.
    double metres;       // In one unit of the stage, whatever the stage says.

    // Is given a stage in metres with its own up axis, and may replace `flat->layer` by another
    // from sst_restructuring_layer. `variants` names the choice, and is empty for the first, which
    // is the stage's own. Equal results mean equal additions to the root; zero ends the conversion.
    uint64_t (*edit)(void *user, sst_restructuring *layout, sst_flat *flat, const char *variants);

    // The path that a prim of the stage has after the edit; NULL where it is left out.
    const sst_path *(*place)(void *user, const sst_path *path);
    void *user;

    bool again;      // What has been made so far is out of date, so the conversion starts afresh.
    sst_map hoisted; // The sets that move to the root, by (prim, set). The caller frees it.
} sst_layout_editor;

// A file that goes into textures/, beside the entry layer.
typedef struct {
    const char *path, *bytes;
    size_t size;
} sst_layout_texture;

// One conversion, from start to end. It owns its layers, its arena, and the stages but the first.
struct sst_restructuring {
    sst_stage *stage;
    sst_layout_editor *editor; // May be NULL.
    const sst_open_options *options;
    const sst_path *top; // The default prim.
    const char *folder;  // Of the output; absolute.
    bool packed;         // The output is a .usdz.

    sst_layout_files files;
    sst_store stores[SST_STORES];
    sst_map stored;                 // Entries, by (store, hash of the contents).
    sst_map names_taken;            // How often each name has been used, by (store, name).
    sst_map imports;                // The files that a script reads, by (file, inline source).
    sst_map searched;               // The scripts that have been checked.
    SST_VECTOR(sst_layer *) layers; // Kept to the end, since other layers share their values.
    SST_VECTOR(sst_stage *) stages;
    SST_VECTOR(sst_layout_texture) textures;
    sst_arena arena;
};

// The default prim's root. Without a default prim, the first root prim that is Xformable, or else
// the first that is in the scene. Physics prims do not count. NULL where there is none.
const sst_path *sst_layout_top(const sst_stage *stage);

// sst_convert_layout for an open stage. `editor` may be NULL. Findings are left pending.
sst_status sst_restructure(sst_stage *stage, const char *output, sst_layout kind,
                           sst_layout_editor *editor);

// A new, empty layer that the restructuring owns.
sst_layer *sst_restructuring_layer(sst_restructuring *layout);

// Converts and splits every choice of variants, and merges the results into `parts`. False after
// reporting that there are too many choices, or where the editor has ended the conversion.
bool sst_layout_vary(sst_restructuring *layout, sst_parts *parts);

// ---- Converting one flattened stage. Each step reports what it cannot convert. ----

void sst_layout_convert_units(const sst_flat *flat);
void sst_layout_turn_up(const sst_flat *flat, const sst_path *top);
void sst_layout_turn_wires(const sst_flat *flat);
void sst_layout_check_scripts(sst_restructuring *layout, const sst_flat *flat);
void sst_layout_keep_reach(sst_restructuring *layout, const sst_flat *flat);

// Turns an asset that has no physics so that its axis `up` is z, and then moves it by `shift`. The
// prim `top`, which may be NULL, gets no op where that can be avoided.
void sst_layout_stand(const sst_flat *flat, const sst_path *top, int up, sst_vec3 shift);

// Whether a prim's ops, if it has any, leave it where its parent is at all times.
bool sst_has_no_transform(const sst_prim *prim);

// The body whose axes a wheel takes for up and forward; NULL where it is in none.
const sst_prim *sst_layout_vehicle_of(const sst_prim *wheel);

// How the value of a built-in port depends on the axes that the turn to Z up changes.
typedef enum {
    SST_IN_NO_AXES,
    SST_IN_WORLD_AXES,
    SST_IN_BODY_AXES,
    SST_AS_ORIENTATION
} sst_port_axes;

sst_port_axes sst_layout_port_axes(const char *name, size_t length);

// The file that a prim names as its program; NULL where it names none, or the file is missing.
const char *sst_layout_source_file(sst_restructuring *layout, const sst_prim *prim);

// The files of the prim's Rhai script or tree, with all that they import. Some may be missing.
sst_names sst_layout_script_files(sst_restructuring *layout, const sst_prim *prim);

// ---- Splitting and writing ----

sst_parts sst_layout_split(sst_restructuring *layout, const sst_layer *flat);

// Whether an asset path names an image, in a package or not.
bool sst_is_image_address(const char *address);

// Lists the images that must be copied into `folder`, and makes the layers name the copies.
void sst_layout_gather_textures(sst_restructuring *layout, const char *folder);

// Makes the layer's asset paths and inline imports start from the folder that it goes into.
void sst_layout_relocate(sst_restructuring *layout, sst_layer *layer, const char *folder);

// Writes all the files or, after reporting why, none.
sst_status sst_layout_save(sst_restructuring *layout, const char *output);

bool sst_is_physics_schema(const char *name); // Accepts NULL.
bool sst_is_physics_property(const char *name);

// Whether the whole prim belongs in the physics layer: a physics prim, or a physics material.
bool sst_is_all_physics(const sst_spec *spec);

// Whether a prim spec has a type, an API schema or a property of a physics engine.
bool sst_spec_has_physics(const sst_spec *spec);
