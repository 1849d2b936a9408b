// A description as a model for MuJoCo, whose format is MJCF. docs/mujoco.md is its manual.
//
//   tree.c, coordinates.c, actuators.c   plan the model; losses.c says what that leaves out
//   tuning.c                             makes its springs and servos stable at a timestep
//   document.c                           writes it, with the files that are named for its sections
//   trial.c                              steps it in MuJoCo
//   mjcf.c                               calls those, until the model is stable
#pragma once

#include "physics/assembly.h"
#include "physics/mjcf/library.h"

// A <body> element.
typedef struct {
    sst_label label;
    bool exists;
    int parent, depth; // The parent is an element too. SST_NONE is the world.
    int part;          // See `part_count`.
    sst_pose pose;     // In the world.

    // The body of the description, or SST_NONE. A joint that closes a loop moves a twin of one of
    // its bodies, which is welded to that body. A body and its twins have equal shares of its mass.
    int body, twins;

    int joint, side; // What it hangs by, if anything; and which of that joint's bodies it is.
    int host;        // The element that has its joints, which is itself unless it is left out.
    SST_VECTOR(int) colliders;

    // In the document that was written last.
    const char *name;
    sst_text content;
    int id;
} sst_mjcf_element;

typedef enum {
    SST_MJCF_HINGE,
    SST_MJCF_SLIDE,
    SST_MJCF_BALL,
    SST_MJCF_FREE,
    SST_MJCF_TENDON,   // One of the description's.
    SST_MJCF_DISTANCE, // A tendon between the frames of a joint.
    SST_MJCF_CONE,     // A tendon whose limit is a joint's cone.
    SST_MJCF_COUPLING  // An equality of two joints.
} sst_mjcf_kind;

// Something of MuJoCo's that has a position: a joint, a tendon, or the error of a coupling.
typedef struct {
    sst_mjcf_kind kind;
    sst_label label;
    int element; // That it moves, or that it is attached to.
    int source;  // The description's joint, tendon or coupling. SST_NONE for a free body.
    int freedom; // Of a hinge or a slider.
    const sst_joint *joint; // As MuJoCo holds it. A body with locked axes has one of its own.
    int side;

    double start;
    sst_freedom law;  // In MuJoCo's terms: a tendon's offset is taken out.
    double slack;     // How far above `law.rest` a tendon's spring stays slack.
    bool is_actuated; // By an actuator of the description, which a drive is not.

    // Of tuning.c. The mobility is J M⁻¹ Jᵀ at the start, with the armature that is described. The
    // weight is MuJoCo's own estimate of that, with all the armature that is written.
    double mobility, weight;
    double stiffness, damping, armature; // What is written.
    double servo_scale;                  // On the gains of its actuators.
    bool damps_servos;                   // Their damping is at least stiffness × timestep.

    const char *name;
    int id;
} sst_mjcf_coordinate;

// An actuator of MuJoCo's. It stands for an actuator of the description, or else for a drive.
typedef struct {
    sst_actuator law; // Its length is its offset, plus the gear times MuJoCo's coordinate.
    int coordinate;   // SST_NONE for one on a site.
    int element;
    int source;       // SST_NONE for a drive.
    bool per_inertia; // As a drive's `acceleration`.
    int id;
} sst_mjcf_actuator;

typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_assembly assembly;
    sst_mujoco mujoco;
    sst_arena arena;
    double timestep;
    double added_armature; // The most that any coordinate has been given.
    bool is_soft;          // Contacts, limits and equalities yield as they do by MuJoCo's defaults.

    // One element for each body, then for each collider, then for each joint; not all of them
    // exist. A collider of the world has one since MJCF can exclude contacts only between bodies,
    // and a joint has one for its twin. elements[SST_NONE] is the world.
    sst_mjcf_element *elements;
    int element_count;
    SST_VECTOR(int) order; // Those that exist, depth first.

    // MuJoCo takes a time to compile a model that grows with the square of its size, so a large one
    // is tried in parts. No joint, tendon or coupling connects two parts.
    int part_count;

    SST_VECTOR(sst_mjcf_coordinate) coordinates; // The joints come first, in MuJoCo's order.
    SST_VECTOR(sst_mjcf_actuator) actuators;
    sst_map found;              // The coordinates, by their sources.
    SST_VECTOR(int) exclusions; // Pairs of elements that pass through each other.
} sst_mjcf;

// A model that MuJoCo has loaded and found stable. The description must outlive it, unchanged.
// NULL after an error has been reported, or on a request to stop.
sst_mjcf *sst_mjcf_create(sst_physics *physics);
void sst_mjcf_destroy(sst_mjcf *mjcf); // Accepts NULL.

// Appends the model as one self-contained document, and gives its items their ids in that. Each
// thing that MJCF cannot hold raises a warning.
void sst_mjcf_write(sst_mjcf *mjcf, sst_text *text);

// A modest change of an actuator's control. In a second it moves a joint by 0.1 rad or 1 cm,
// towards the side on which the joint has more room.
double sst_mjcf_nudge(const sst_mjcf *mjcf, const sst_mjcf_actuator *actuator);

// Whether a coordinate is an angle, or a sum of angles.
bool sst_mjcf_is_angular(const sst_mjcf *mjcf, const sst_mjcf_coordinate *coordinate);

static inline bool sst_mjcf_is_tendon(const sst_mjcf_coordinate *coordinate)
{
    return coordinate->kind >= SST_MJCF_TENDON && coordinate->kind <= SST_MJCF_CONE;
}
