// What the parts of the MJCF writer share.
#pragma once

#include "physics/assembly.h"
#include "physics/usd/writer.h"

// A <body>: one of the description's, or else one made to hold a collider of the world.
typedef struct {
    const char *name; // Escaped.
    sst_text inside;  // Its joints, geoms, sites and cameras.
    int parent, first_child, next;
    SST_VECTOR(int) colliders;
} sst_holder;

typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_assembly assembly;
    sst_arena arena;
    sst_map names, meshes;
    sst_holder *holders; // The bodies, then the colliders; the one before the first is the world.
    const char **joint_names; // NULL for a joint that is no single hinge or slider.
    sst_text assets, contacts, equalities, tendons, actuators;
} sst_mjcf;

// The label, with a suffix, escaped, and unlike any earlier name of that kind.
const char *sst_mjcf_name(sst_mjcf *self, char kind, sst_label label, const char *suffix);

// Each writes one attribute, with a space before it.
void sst_mjcf_numbers(sst_text *text, const char *name, const double *numbers, size_t count);
void sst_mjcf_vector(sst_text *text, const char *name, sst_vec3 v);

void sst_mjcf_lose(const sst_mjcf *self, sst_label label, const char *what);

// Also sets the parent of each body.
void sst_mjcf_joints(sst_mjcf *self);
void sst_mjcf_exclusions(sst_mjcf *self);
