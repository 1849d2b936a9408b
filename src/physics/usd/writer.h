// What the parts of the USD writer share. It writes metres and kilograms, under one prim, /World.
#pragma once

#include "physics/rules.h"
#include "physics/usd/author.h"
#include "physics/words.h"

#define SST_CODES_PER_SECOND 60.0

// Lasts for the writing of one description. save.c owns it.
typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_context *context;
    sst_layer *layer, *visual_layer; // These are one layer, except in a package.
    sst_arena arena;
    sst_map taken; // The prim names that are in use, by parent.
    const sst_path *root;

    // The path of each item. bodies[SST_NONE] is the root.
    const sst_path **bodies, **colliders, **materials, **joints;
    const char **texture_files;
    double end;   // When the last animation ends, in seconds.
    bool refused; // Something had no form in USD, so no file is written.
} sst_writer;

// ---- write.c ----

// Fills both layers.
void sst_write_scene(sst_writer *writer);

// An unused path under `parent`, made from a name that may be any text.
const sst_path *sst_writer_path(sst_writer *writer, const sst_path *parent, const char *name);

// Defines a prim. The label's name becomes its displayName if the prim's own name differs.
sst_draft sst_writer_define(sst_layer *layer, const sst_path *path, const char *type,
                            sst_label label);

// The path of a scope under the root. The scope is defined only if `count` is above zero.
const sst_path *sst_writer_scope(sst_writer *writer, sst_layer *layer, const char *name,
                                 size_t count);

// Defines a shape in its body, and gives its path.
sst_draft sst_write_geometry(sst_writer *writer, sst_layer *layer, sst_label label,
                             const sst_geometry *geometry, const sst_path **path);

// Reports that USD has no form for `what`.
void sst_writer_refuse(sst_writer *writer, sst_label label, const char *what);

// ---- write_joint.c and write_visual.c ----

void sst_write_joints(sst_writer *writer);
void sst_write_visuals(sst_writer *writer);
