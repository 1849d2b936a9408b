// The steps that make a model, in their order.
#pragma once

#include "base/progress.h"
#include "physics/mjcf/mjcf.h"
#include "physics/rules.h"
#include "physics/words.h"

enum { SST_ALL_PARTS = -1 };

// How far along a joint's axis a site lies, where two sites stand for that axis.
#define SST_MJCF_AXIS_LENGTH 0.1 // m

static inline bool sst_mjcf_in_part(const sst_mjcf *mjcf, int element, int part)
{
    int own = mjcf->elements[element].part;
    return part == SST_ALL_PARTS || own == part || own == SST_ALL_PARTS;
}

static inline int sst_mjcf_holder_of(const sst_scene *scene, int collider)
{
    int body = scene->colliders[collider].geometry.body;
    return body == SST_NONE ? (int)scene->body_count + collider : body;
}

static inline int sst_mjcf_twin_of(const sst_scene *scene, int joint)
{
    return (int)(scene->body_count + scene->collider_count) + joint;
}

static inline sst_material sst_mjcf_material_of(const sst_scene *scene,
                                                const sst_collider *collider)
{
    return collider->material == SST_NONE ? sst_material_defaults()
                                          : scene->materials[collider->material];
}

// ---- losses.c ----

// Warns that MJCF cannot hold `what`.
void sst_mjcf_warn(const sst_mjcf *mjcf, sst_label label, const char *what);

// Warns of the fields of bodies, joints and materials that no part of the model stands for.
void sst_mjcf_report_losses(const sst_mjcf *mjcf);

// ---- tree.c ----

// Fills in the elements, their order and their parts.
void sst_mjcf_plan_tree(sst_mjcf *mjcf);

// Whether a joint is held by an element of the tree. Any other is held by equalities.
bool sst_mjcf_is_in_tree(const sst_mjcf *mjcf, int joint);

// ---- coordinates.c ----

void sst_mjcf_plan_coordinates(sst_mjcf *mjcf);

// Whether a freedom has no limit, drive, spring or loss.
bool sst_mjcf_is_free(const sst_freedom *freedom);

// Each gives the index of a coordinate, or SST_NONE.
int sst_mjcf_find_freedom(const sst_mjcf *mjcf, int joint, int freedom);
int sst_mjcf_find_tendon(const sst_mjcf *mjcf, int tendon);

// Of a coupling that the model has: its two joints, and the `polycoef` of its equality.
void sst_mjcf_coupled_axes(const sst_mjcf *mjcf, const sst_coupling *coupling,
                           const sst_mjcf_coordinate *axes[2]);
void sst_mjcf_coupling_polynomial(const sst_mjcf *mjcf, const sst_coupling *coupling, double a[5]);

// ---- motion.c ----

// A joint as MuJoCo holds it: sliders along the axes of its first frame, and then hinges in turn.
// Vectors are in the world.
typedef struct {
    sst_pose frames[2];
    sst_vec3 axes[SST_DISTANCE];
    double positions[SST_DISTANCE], velocities[SST_DISTANCE];
    sst_vec3 spin; // Of the second body, less that of the first.
} sst_mjcf_motion;

// The axes of a joint's three hinges, from its first body to its second.
void sst_mjcf_hinge_order(const sst_joint *joint, int axes[3]);

// `index` is that of the joint in the description, or SST_NONE for one that is not there. The body
// on `side` hangs from the other.
sst_mjcf_motion sst_mjcf_motion_of(const sst_assembly *assembly, const sst_joint *joint, int index,
                                   int side);

// ---- actuators.c, exclusions.c ----

void sst_mjcf_plan_actuators(sst_mjcf *mjcf);
void sst_mjcf_plan_exclusions(sst_mjcf *mjcf);

// ---- tuning.c ----

// Whether tuning needs the mobilities of a part.
bool sst_mjcf_needs_survey(const sst_mjcf *mjcf, int part);

// Reads the weights of a part's coordinates from its skeleton. With `as_described`, that skeleton
// has no added armature, and gives the mobilities and the lengths of tendons too.
void sst_mjcf_survey(sst_mjcf *mjcf, int part, sst_mujoco_run *skeleton, bool as_described);

// Chooses what is written of each spring and servo, for the model's timestep.
void sst_mjcf_tune(sst_mjcf *mjcf);
void sst_mjcf_report_tuning(const sst_mjcf *mjcf);

// An actuator as it is written.
sst_actuator sst_mjcf_tuned(const sst_mjcf *mjcf, const sst_mjcf_actuator *actuator);

// Whether the spring of a tendon is too stiff to be a force, and must be an equality.
bool sst_mjcf_is_taut(const sst_mjcf *mjcf, const sst_mjcf_coordinate *tendon);

// ---- document.c ----

typedef enum {
    SST_MJCF_SKELETON, // Only bodies, joints and tendons.
    SST_MJCF_DRAFT,    // All of a part, with no findings.
    SST_MJCF_FINAL
} sst_mjcf_purpose;

void sst_mjcf_write_part(sst_mjcf *mjcf, int part, sst_mjcf_purpose purpose, sst_text *text);

// ---- trial.c ----

typedef struct {
    const char *cause; // NULL if the part is stable.
    sst_label label;   // Where it shows, if that is known.
} sst_mjcf_verdict;

// Steps the part that was written last.
sst_mjcf_verdict sst_mjcf_try(sst_mjcf *mjcf, int part, sst_mujoco_run *run,
                              sst_progress *progress);
