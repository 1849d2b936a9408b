// What the parts of the MJCF writer share.
#pragma once

#include "physics/assembly.h"
#include "physics/words.h"

// A <body> element. It is either a body of the description, or is made to hold one collider of the
// world, since MJCF can exclude contacts only between bodies.
typedef struct {
    const char *name;              // Escaped for XML. NULL if the element is not written.
    sst_text content;              // The lines of its inertia, joints, geoms, sites and cameras.
    int parent, first_child, next; // `next` is the next sibling.
    SST_VECTOR(int) colliders;
} sst_mjcf_body;

// Lasts for one call of sst_write_mjcf.
typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_assembly assembly;
    sst_arena arena;
    sst_map names;  // The names that are in use, by kind.
    sst_map meshes; // The number of each mesh asset, by content.

    // One for each body, and then one for each collider. bodies[SST_NONE] is the world.
    sst_mjcf_body *bodies;
    const char **joint_names; // NULL for a joint that is no single hinge or slider.
    sst_text assets, contacts, equalities, tendons, actuators; // The lines of each section.
} sst_mjcf;

// The index, in `bodies`, of the element that holds a collider.
static inline int sst_mjcf_body_of(const sst_scene *scene, int collider)
{
    int body = scene->colliders[collider].geometry.body;
    return body == SST_NONE ? (int)scene->body_count + collider : body;
}

// ---- mjcf.c ----

// A name made of the label and a suffix, escaped, and unlike any earlier name of that kind.
// The kinds are 'b' for a body, 'c' a camera, 'g' a geom, 'j' a joint or tendon, and 's' a site.
const char *sst_mjcf_name(sst_mjcf *mjcf, char kind, sst_label label, const char *suffix);

// Each writes attributes, with a space before them. A pose is `pos` and `quat`.
void sst_mjcf_numbers(sst_text *text, const char *name, const double *numbers, size_t count);
void sst_mjcf_vector(sst_text *text, const char *name, sst_vec3 v);
void sst_mjcf_pose(sst_text *text, sst_pose pose);

// Warns that MJCF cannot hold `what`.
void sst_mjcf_warn(const sst_mjcf *mjcf, sst_label label, const char *what);

// ---- joints.c ----

// Writes joints, actuators, equalities and tendons, and sets the parent of each body.
void sst_mjcf_joints(sst_mjcf *mjcf);

// ---- geoms.c ----

void sst_mjcf_colliders(sst_mjcf *mjcf);
void sst_mjcf_visuals(sst_mjcf *mjcf);

// ---- exclusions.c ----

// Call this after sst_mjcf_colliders.
void sst_mjcf_exclusions(sst_mjcf *mjcf);
