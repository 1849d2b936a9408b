// What the parts of the USD writer share. It writes metres and kilograms, under one prim, /World.
#pragma once

#include "physics/rules.h"
#include "physics/usd/author.h"
#include "physics/words.h"

#define SST_CODES_PER_SECOND 60.0

typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_context *context;
    sst_layer *layer, *visual_layer; // The same, except in a package.
    sst_arena arena;
    sst_map taken;
    const sst_path *root;
    const sst_path **bodies, **colliders, **materials, **joints;
    const char **texture_files;
    double end; // Of all that is animated, in seconds.
    bool refused;
} sst_writer;

// A new path under `parent`, made from a name that may be any text. The same calls give the same.
const sst_path *sst_writer_path(sst_writer *writer, const sst_path *parent, const char *name);

// Defines a prim there, with the label as its displayName if the two differ.
sst_draft sst_writer_define(sst_layer *layer, const sst_path *path, const char *type,
                            sst_label label);

// A scope under the root, which is defined only if it will have a `count` of members.
const sst_path *sst_writer_scope(sst_writer *writer, sst_layer *layer, const char *name,
                                 size_t count);

// Defines a shape in its body, and gives its path.
sst_draft sst_write_geometry(sst_writer *writer, sst_layer *layer, sst_label label,
                             const sst_geometry *geometry, const sst_path **path);

void sst_writer_refuse(sst_writer *writer, sst_label label, const char *what);

// The first fills both layers, with the other two.
void sst_write_scene(sst_writer *writer);
void sst_write_joints(sst_writer *writer);
void sst_write_visuals(sst_writer *writer);

// mjcf.c
void sst_write_mjcf(sst_physics *physics, sst_text *text);
