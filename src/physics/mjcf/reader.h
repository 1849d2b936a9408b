// What the parts of the MJCF reader share. MuJoCo's own parser and compiler make an mjModel, in
// which includes, defaults, frames and units are resolved. These files turn that into a
// description.
#pragma once

#include "physics/import/import.h"
#include "physics/joint.h"
#include "physics/mjcf/library.h"

// ---- read_text.c ----

// A file of XML, as MuJoCo is given it: with spaces in place of its plug-ins.
typedef struct {
    const sst_source *source;
    char *text;
} sst_mjcf_file;

// MuJoCo's messages name no file, and have no line for what is included. So the files are also
// joined into one text with each include in its place, whose lines lead back to the files.
typedef struct {
    SST_VECTOR(sst_mjcf_file) files; // In the order in which MuJoCo reads them.
    sst_text joined;
    SST_VECTOR(sst_location) lines; // Of the joined text.
} sst_mjcf_text;

// Adds a file. NULL after reporting that it asks for more than MuJoCo can be left to make.
const char *sst_mjcf_text_add(sst_mjcf_text *text, sst_import *import, const sst_source *source);

// Appends the file `*next` to the joined text, and in it those that it includes, which follow it.
void sst_mjcf_text_join(sst_mjcf_text *text, size_t *next);

// The place of a line of the joined text, and the first place of some words in it. Each has no
// source where there is no such place.
sst_location sst_mjcf_line(const sst_mjcf_text *text, const char *number);
sst_location sst_mjcf_find(const sst_mjcf_text *text, const char *words);

// ---- read.c ----

// What a body of MuJoCo's has become.
typedef struct {
    sst_pose pose; // In the world, at the start.

    // The body of the description that has its shapes, and its frame in that. A body that is only
    // a frame, with no joint, mass or collider, is a part of its parent.
    int body;
    sst_pose offset;
    int first_joint, joint_count; // From its parent to it, in the description.

    // What --base makes of the root of a tree. With that taken into account, `weld` is the top one
    // of the bodies that it is welded to, or 0 for the world, and `has_freedom` says of such a top
    // body whether it has a joint.
    sst_base base;
    int weld;
    bool has_freedom;
} sst_mjcf_body;

// Lasts for the reading of one model. The arrays are indexed as the model's are.
typedef struct {
    sst_import *import;
    sst_physics *physics;
    sst_arena *arena;
    const mjModel *model;
    sst_mjcf_text text;
    sst_map places; // The location of each element, by its mjtObj and its index.

    sst_mjcf_body *bodies;
    bool *collides;                                        // By geom.
    int *joints, *colliders, *sites, *tendons, *actuators; // In the description, or SST_NONE.
} sst_mjcf_reader;

// Whether the model leaves a feature on. The flag for all constraints covers each kind of them.
bool sst_mjcf_has(const sst_mjcf_reader *reader, mjtDisableBit feature);

// An element's name, which is empty where it has none.
const char *sst_mjcf_name_of(const mjModel *model, mjtObj kind, int index);

// An element with no name is called `otherwise`.
sst_label sst_mjcf_label(sst_mjcf_reader *reader, mjtObj kind, int index, const char *otherwise);

void sst_mjcf_report(sst_mjcf_reader *reader, const sst_rule *rule, mjtObj kind, int index,
                     const char *format, ...) SST_PRINTF(5, 6);

// The item at an index of one of the model's arrays.
static inline sst_vec3 sst_mjcf_vector(const mjtNum *array, int index)
{
    const mjtNum *v = array + 3 * (size_t)index;
    return (sst_vec3){v[0], v[1], v[2]};
}

static inline sst_vec3 sst_mjcf_floats(const float *array, int index)
{
    const float *v = array + 3 * (size_t)index;
    return (sst_vec3){v[0], v[1], v[2]};
}

static inline sst_pose sst_mjcf_pose(const mjtNum *positions, const mjtNum *quats, int index)
{
    const mjtNum *q = quats + 4 * (size_t)index;
    return (sst_pose){sst_mjcf_vector(positions, index),
                      sst_quat_unit((sst_quat){q[0], q[1], q[2], q[3]})};
}

// The first of the `width` numbers that an array has for an element.
#define SST_MJCF_ROW(array, width, index) ((array) + (size_t)(width) * (size_t)(index))

// Takes a pose in one of MuJoCo's bodies to the body of the description, which it gives.
static inline int sst_mjcf_attach(const sst_mjcf_reader *reader, int body, sst_pose *pose)
{
    *pose = sst_pose_mul(reader->bodies[body].offset, *pose);
    return reader->bodies[body].body;
}

// ---- read_compile.c ----

// Fills in the reader's text and places. NULL after a report.
mjModel *sst_mjcf_compile(sst_mjcf_reader *reader, const sst_mujoco *mujoco);

// ---- read_looks.c ----

// Lasts for the reading of the geoms.
typedef struct {
    sst_map looks, textures; // Indices plus one, by the material or texture and by the colour.
} sst_mjcf_looks;

// The texture that gives a geom its colour, or else any other of its material; -1 for none.
int sst_mjcf_texture_of(const mjModel *model, int geom);

// Red, green, blue and alpha: the geom's own, or else its material's.
const float *sst_mjcf_colour_of(const mjModel *model, int geom);

// Unless the look is `mapped`, it has the mean colour of its texture in place of the texture.
int sst_mjcf_look(sst_mjcf_reader *reader, sst_mjcf_looks *looks, int geom, bool mapped);

// The texture coordinates that MuJoCo gives the corners of a geom's mesh. `half` is half its size.
double *sst_mjcf_uvs(const mjModel *model, int geom, const sst_mesh *mesh, sst_vec3 half,
                     sst_arena *arena);

// ---- The passes, in the order in which read.c calls them ----

void sst_mjcf_read_bases(sst_mjcf_reader *reader);
void sst_mjcf_read_bodies(sst_mjcf_reader *reader);
void sst_mjcf_read_geoms(sst_mjcf_reader *reader);
void sst_mjcf_read_filters(sst_mjcf_reader *reader);
void sst_mjcf_read_tendons(sst_mjcf_reader *reader);
void sst_mjcf_read_equalities(sst_mjcf_reader *reader);
void sst_mjcf_read_actuators(sst_mjcf_reader *reader);
void sst_mjcf_read_keys(sst_mjcf_reader *reader);
void sst_mjcf_read_optics(sst_mjcf_reader *reader);
