// Packs: folders of generated assets that follow Primvaria's contract, version 0.
//
// A generator fills one layer for each file, with the functions below, and hands them all to
// sst_pack_save, which adds the engines' layers, instances.csv and manifest.json.
#pragma once

#include <jansson.h>

#include "physics/usd/author.h"
#include "simstage/physics.h"

#define SST_PACK_CONTRACT "0"
#define SST_PACK_GENERATOR "simstage"

// A prim that is being written. It may be inside a variant, which `path` leaves out.
typedef struct {
    sst_draft draft;
    const sst_path *path;
} sst_pack_prim;

// ---- author.c ----

// Makes /World in a new layer, which is named after its file. The caller destroys the layer.
sst_pack_prim sst_pack_world(sst_context *context, const char *file);
sst_pack_prim sst_pack_child(sst_pack_prim parent, const char *type, const char *name);
sst_pack_prim sst_pack_group(sst_pack_prim world, const char *name);

// Fills a new prim with the properties and children of another, whose values it then shares.
void sst_pack_repeat(sst_pack_prim prim, const sst_spec *model);

// Adds a variant to a set, and the set to the prim if it is new.
sst_pack_prim sst_pack_variant(sst_pack_prim prim, const char *set, const char *name,
                               bool selected);

typedef struct {
    const char *name, *preset;
    int seed;
    const char *classes[2];
    const char *const *aspects; // The aspects of variation that were switched on.
    size_t aspect_count;
} sst_pack_identity;

sst_pack_prim sst_pack_asset(sst_pack_prim group, const sst_pack_identity *identity);

// Custom attributes.
void sst_pack_reals(sst_pack_prim prim, const char *type, const char *name, const double *numbers,
                    size_t count);
void sst_pack_real(sst_pack_prim prim, const char *type, const char *name, double number);
void sst_pack_text(sst_pack_prim prim, const char *type, const char *name, const char *text);

// An attribute whose value is not copied, so that several attributes may share it.
sst_draft sst_pack_value(sst_pack_prim prim, const char *type, const char *name, sst_value value);

typedef struct {
    const char *name;
    const char *substance; // The material's semantic label.
    uint32_t colour;       // 0xRRGGBB, in sRGB.
    double metallic, roughness, opacity;
} sst_pack_look;

// Each defines a Material: the first for appearance, and the second for physics.
const sst_path *sst_pack_add_look(sst_pack_prim scope, const sst_pack_look *look);
const sst_path *sst_pack_add_material(sst_pack_prim scope, const char *name, const char *substance,
                                      const sst_material *material);
void sst_pack_bind(sst_pack_prim prim, const char *relationship, const sst_path *material);

// Adds the scene and the ground that every file with physics has. `content` sizes the ground.
void sst_pack_add_ground(sst_pack_prim world, sst_bounds content);

// ---- engines.c ----

typedef enum { SST_PACK_PHYSX, SST_PACK_NEWTON, SST_PACK_ENGINES } sst_pack_engine;

extern const char *const sst_pack_engine_endings[SST_PACK_ENGINES]; // "_physx.usda"

// Whether a spec's own apiSchemas list the schema.
bool sst_pack_applies(const sst_spec *spec, const char *schema);

bool sst_pack_is_asset_collider(const sst_spec *spec); // Any collider but the ground.

// A new layer of overs, with the settings that only one engine reads.
sst_layer *sst_pack_engine_layer(const sst_layer *base, sst_pack_engine engine);

// ---- table.c ----

// Appends an object for each asset of the stage, from the names of columns to their text. `extra`
// holds pairs of a further column and its attribute, and ends with NULL. It may itself be NULL.
void sst_pack_read_rows(const sst_stage *stage, const char *file, const char *const *extra,
                        json_t *rows);
void sst_pack_print_table(const json_t *rows, sst_text *out);

// The rows of a CSV text, in the same form. If a row is malformed, returns NULL and puts the row's
// number in *line.
json_t *sst_pack_parse_table(const char *text, size_t *line);

// The distinct words of a column, sorted.
json_t *sst_pack_words(const json_t *rows, const char *column);

// ---- save.c ----

typedef struct {
    const char *name;
    int seed;
    const char *const *aspects;
    size_t aspect_count;
    sst_layer *const *layers;
    size_t layer_count;
    bool physics;
    const char *const *extra_columns; // As sst_pack_read_rows has them.
    const json_t *summary;
    bool force, preview;
} sst_pack;

// Reports a folder that is in the way, as sst_pack_save would, before the work of making a pack.
sst_status sst_pack_may_write(const char *folder, bool force, sst_findings *findings);
sst_status sst_pack_save(const sst_pack *pack, const char *folder);

// Whether a manifest's array of files lists the name.
bool sst_pack_lists_file(const json_t *files, const char *name);

// ---- verify*.c: each reports what breaks the contract, in any generator's work ----

void sst_pack_verify(const char *folder, const sst_open_options *options, sst_sink sink);

// Verifies a file of assets or an engine's layer. Appends the assets' rows to `rows`, unless NULL.
void sst_pack_verify_file(const char *file, const sst_open_options *options, sst_sink sink,
                          json_t *rows);

// Verify what is written in a file of assets and in an engine's layer, in every variant.
void sst_pack_verify_specs(const sst_layer *layer);
void sst_pack_verify_overs(const sst_layer *layer, const sst_layer *base, sst_pack_engine engine);

// ---- preview.c ----

// Draws the assets of the layers, which are saved in the folder, on one sheet.
sst_status sst_pack_preview(const sst_pack *pack, const char *folder, const char *picture);
