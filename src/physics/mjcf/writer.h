// What the writers of a document's sections share.
#pragma once

#include "physics/mjcf/plan.h"

// Lasts for one document.
typedef struct {
    sst_mjcf *mjcf;
    const sst_scene *scene;
    int part;
    sst_mjcf_purpose purpose;
    sst_arena arena;
    sst_map names;  // The names that are in use, by kind.
    sst_map meshes; // The number of each mesh asset, by content.
    const char **site_names;
    sst_text assets, contacts, equalities, tendons, actuators, keys; // The lines of each section.
} sst_mjcf_writer;

static inline bool sst_mjcf_writes(const sst_mjcf_writer *writer, int element)
{
    return sst_mjcf_in_part(writer->mjcf, element, writer->part);
}

// MuJoCo's parser refuses a number that is subnormal as a float. This also turns -0 into 0.
static inline double sst_mjcf_flushed(double number)
{
    return fabs(number) < 1e-37 ? 0 : number;
}

// ---- document.c ----

// A name made of the label and a suffix, escaped, and unlike any earlier name of that kind. The
// kind is the first letter of the element; a joint and a tendon are both 'j'.
const char *sst_mjcf_name(sst_mjcf_writer *writer, char kind, sst_label label, const char *suffix);

// Each writes attributes, with a space before them. A pose is `pos` and `quat`. A range is left out
// if both its ends are infinite.
void sst_mjcf_numbers(sst_text *text, const char *name, const double *numbers, size_t count);
void sst_mjcf_number(sst_text *text, const char *name, double number);
void sst_mjcf_vector(sst_text *text, const char *name, sst_vec3 v);
void sst_mjcf_pose(sst_text *text, sst_pose pose);
void sst_mjcf_range(sst_text *text, const char *name, double low, double high);

// In the final document, these warn that MJCF cannot hold `what`, and say what was changed.
void sst_mjcf_lose(const sst_mjcf_writer *writer, sst_label label, const char *what);
void sst_mjcf_change(const sst_mjcf_writer *writer, sst_label label, const char *what);

// ---- joints.c ----

// Adds the attributes of limits, springs and losses to an open element of a joint or a tendon.
void sst_mjcf_add_law(const sst_mjcf_writer *writer, sst_text *text,
                      const sst_mjcf_coordinate *coordinate);

// Adds the attributes that make a constraint a damped spring.
void sst_mjcf_add_softness(const sst_mjcf_writer *writer, sst_text *text, bool is_limit,
                           double stiffness, double damping, double weight);

// Adds a site to an element, at a pose in it, and returns its name.
const char *sst_mjcf_add_site(sst_mjcf_writer *writer, int element, sst_label label,
                              const char *suffix, sst_pose pose);

// ---- The sections, in the order in which they are called ----

void sst_mjcf_write_joints(sst_mjcf_writer *writer);
void sst_mjcf_write_tendons(sst_mjcf_writer *writer);
void sst_mjcf_write_equalities(sst_mjcf_writer *writer);
void sst_mjcf_write_actuators(sst_mjcf_writer *writer);
void sst_mjcf_write_colliders(sst_mjcf_writer *writer);
void sst_mjcf_write_visuals(sst_mjcf_writer *writer);
void sst_mjcf_write_keyframes(sst_mjcf_writer *writer);
