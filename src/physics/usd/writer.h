// What the parts of the USD writer share. It writes metres and kilograms, under one root prim.
#pragma once

#include "physics/rules.h"
#include "physics/usd/author.h"
#include "physics/words.h"

#define SST_CODES_PER_SECOND 60.0

typedef struct {
    int uses;
    sst_label label;      // Of the first shape that uses it.
    const sst_path *path; // Where it is stored if several shapes use it; otherwise NULL.
    int for_colliders;    // The mesh that colliders use in its place, which has its triangles.
} sst_written_mesh;

// What stands for a joint in USD, which differs from the joint where it is one of a stack.
typedef struct {
    int bodies[2];
    sst_pose frames[2];
    int next;       // In the stack, or SST_NONE.
    bool stacked;   // It is in a stack,
    bool follows;   // and is not the first.
    bool displaced; // Some joint of its stack does not start at zero.
    bool cuts_loop; // An earlier hinge or slider joins the same bodies, and the two do not stack.
} sst_written_joint;

// Lasts for the writing of one description.
typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_context *context;
    sst_layer *layer, *visual_layer; // These are one layer, except in a package.
    sst_arena arena;
    sst_map taken;  // The prim names that are in use, by parent.
    sst_map scopes; // The path of each scope in a body, by the body's path and the scope's name.
    const sst_path *root;

    // The path of each item. bodies[SST_NONE] is the root.
    const sst_path **bodies, **colliders, **materials, **joints, **sites, **tendons;
    bool *elided;               // By body: it lies between stacked joints, and has no prim.
    sst_written_joint *stacks;  // By joint.
    const sst_path *scene_path; // Of the PhysicsScene.
    bool for_mujoco; // Something has a schema of MuJoCo's whose meaning depends on the scene.
    sst_written_mesh *meshes;
    const char **texture_files; // As the layer names them. NULL asks for the names in a package.
    double end;                 // When the last animation ends, in seconds.
    bool refused;               // Something had no form in USD, so no file is written.
} sst_writer;

// ---- write.c ----

// Fills both layers.
void sst_write_scene(sst_writer *writer);

// Any text as the name of a prim.
char *sst_identifier(sst_arena *arena, const char *name);

// An unused path under `parent`, made from a name that may be any text.
const sst_path *sst_writer_path(sst_writer *writer, const sst_path *parent, const char *name);

// Defines a prim. The label's name becomes its displayName if the prim's own name differs.
sst_draft sst_writer_define(sst_layer *layer, const sst_path *path, const char *type,
                            sst_label label);

// The path of a scope under the root. The scope is defined only if `count` is above zero.
const sst_path *sst_writer_scope(sst_writer *writer, sst_layer *layer, const char *name,
                                 size_t count);

// An unused path in the scope of a body that holds all prims of one kind, such as "Visuals".
const sst_path *sst_writer_path_in(sst_writer *writer, sst_layer *layer, int body,
                                   const char *scope, const char *name);

// Reports that USD has no form for `what`.
void sst_writer_refuse(sst_writer *writer, sst_label label, const char *what);

// ---- write_file.c ----

// Writes a description in the format that `name` ends in. Where `file` is the output's path, a
// layer has its textures in a folder beside it. Where `file` is NULL, only a package can have any.
sst_status sst_write_usd(sst_physics *physics, const char *name, const char *file,
                         sst_output *output);

// Names a file under `folder` for a texture: one that is free, or already holds these bytes. So
// nothing is replaced, and converting again adds nothing. `chosen` has the names given before.
const char *sst_texture_file(sst_context *context, sst_arena *arena, const char *folder,
                             const sst_texture *texture, sst_map *chosen);

// ---- write_shape.c ----

extern const char *const sst_shape_types[]; // By sst_form.

// Gives a prim of the right type its pose and shape. Only what is `drawn` needs a mesh's shading.
void sst_write_shape(sst_writer *writer, sst_draft prim, const sst_geometry *geometry, bool drawn);
void sst_write_mesh(sst_draft prim, const sst_mesh *mesh);
void sst_write_primitive(sst_draft prim, const sst_geometry *geometry);

// ---- write_freedom.c ----

// All that a joint's freedoms have: limits, drives, state, losses and springs.
void sst_write_freedoms(sst_writer *writer, sst_draft prim, int joint, bool articulated);

// ---- write_actuator.c ----

// Whether an actuator needs Newton's schemas. Any other has MuJoCo's, and a place in a keyframe.
bool sst_needs_newton(const sst_actuator *actuator);

// ---- write_mjc.c ----

// Applies one of MuJoCo's schemas whose meaning depends on the scene's settings.
void sst_write_mjc_schema(sst_writer *writer, sst_draft prim, const char *schema);

// Writes NAME:min, NAME:max and the token `limited`, unless the range is endless.
void sst_write_mjc_range(sst_draft prim, const char *limited, const char *name,
                         const double range[2]);

// ---- The passes, in the order in which write.c calls them ----

void sst_find_stacks(sst_writer *writer);
void sst_write_bodies(sst_writer *writer);
void sst_write_shared_meshes(sst_writer *writer);
void sst_write_visuals(sst_writer *writer);
void sst_write_colliders(sst_writer *writer);
void sst_write_joints(sst_writer *writer);
void sst_write_couplings(sst_writer *writer, const sst_path *scope);
void sst_write_filters(sst_writer *writer);
void sst_write_tendons(sst_writer *writer);
void sst_write_actuators(sst_writer *writer);
void sst_write_states(sst_writer *writer);
void sst_write_mjc_scene(sst_writer *writer);
