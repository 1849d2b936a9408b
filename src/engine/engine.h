// A description in motion. docs/physics.md has the method.
//
//   step.c       takes a step: broad_phase.c keeps the pairs, and island.c groups the trees
//   dynamics/    takes one island through that step, in substeps
//   collision/   finds where two shapes touch, and knows nothing of bodies
//   solver/      minimises the convex cost of one substep, and knows nothing of shapes
//   forces/      works out afterwards what joints and contacts bore in a step
//   planning/    gives Jacobians and the like, at any positions of the joints
#pragma once

#include "base/snapshot.h"
#include "physics/assembly.h"
#include "simstage/sensors.h"

typedef struct sst_engine sst_engine;
typedef SST_VECTOR(sst_event) sst_events;

// What an engine accepts, in kilograms and metres.
#define SST_LEAST_MASS 1e-15
#define SST_GREATEST_MASS 1e30
#define SST_LEAST_SIZE 1e-8
#define SST_GREATEST_SIZE 1e12

// The description must outlive the engine, and cannot change until then: all that does change is
// the engine's, behind the setters below. `step` 0 chooses one. NULL after an error has been
// reported.
sst_engine *sst_engine_create(sst_physics *physics, double time, double step);
void sst_engine_destroy(sst_engine *engine); // Accepts NULL.

// Between two steps. An engine starts with one thread, and 0 asks for one for each core. The
// number changes no result.
void sst_engine_set_threads(sst_engine *engine, unsigned threads);
void sst_engine_set_step(sst_engine *engine, double step);

// turns.c: the solver's working memory, which keeps nothing from one call to the next. Engines that
// take turns on a thread can share one: each swaps it in, and afterwards out again.
typedef struct sst_stepper sst_workspace;
sst_workspace *sst_workspace_create(void);
void sst_workspace_destroy(sst_workspace *workspace); // Accepts NULL.
void sst_engine_swap_workspace(sst_engine *engine, sst_workspace **workspace);

// Between its turns an engine drops out of the processor's caches. The first call asks for it back
// all at once. The second finds the velocities that will be read later, while it is still there.
void sst_engine_prefetch(const sst_engine *engine);
void sst_engine_find_velocities(const sst_engine *engine);

// snapshot.c: saves all that changes, or loads that of an engine whose description is the same.
// `first` is the description that the run began with, whose tracks a drive may still follow.
void sst_engine_snapshot(sst_engine *engine, sst_snapshot *snapshot, const sst_scene *first);

// Lets an engine made from another's present state go on from what that one knew.
void sst_engine_inherit(sst_engine *engine, const sst_engine *earlier);

// For each item of an earlier description: its index in a later, or SST_NONE.
typedef struct {
    int *bodies, *colliders, *joints, *actuators;
} sst_successors;

// The same where the description has been read anew, so that indices differ.
void sst_engine_succeed(sst_engine *engine, const sst_engine *earlier, sst_successors successors);

// Takes one step, of at most the engine's own, to `time`. False after an error has been reported.
bool sst_engine_advance(sst_engine *engine, double time, sst_events *events);

typedef struct {
    double step;
    size_t dofs, tree_joints, row_joints;
    unsigned threads;
} sst_engine_summary;

sst_engine_summary sst_engine_summarise(const sst_engine *engine);

// The first velocity that is read of an island after a step costs a solve. A pose costs none.
sst_pose sst_engine_pose(const sst_engine *engine, int body);
sst_body_state sst_engine_body(const sst_engine *engine, int body);
sst_mass sst_engine_mass(const sst_engine *engine, int body);
sst_joint_state sst_engine_joint(const sst_engine *engine, int joint);
sst_joint_state sst_engine_freedom(const sst_engine *engine, int joint, int freedom);
double sst_engine_freedom_position(const sst_engine *engine, int joint, int freedom);
double sst_engine_freedom_velocity(const sst_engine *engine, int joint, int freedom);

// Like sst_engine_freedom, but the force includes that of the actuators that move the freedom.
sst_joint_state sst_engine_actuated_freedom(const sst_engine *engine, int joint, int freedom);
sst_actuator_state sst_engine_actuator(const sst_engine *engine, int actuator);
sst_tendon_state sst_engine_tendon(const sst_engine *engine, int tendon);
const sst_contact *sst_engine_contacts(const sst_engine *engine, size_t *count);

// A frame that is fixed in a body, or with SST_NONE in the world.
typedef struct {
    int body;
    sst_pose pose;
} sst_body_frame;

sst_pose sst_engine_frame_pose(const sst_engine *engine, sst_body_frame frame);
sst_frame_state sst_engine_frame(const sst_engine *engine, sst_body_frame frame);

// The coordinates of physics/joint.h.
void sst_engine_coordinates(const sst_engine *engine, int joint, double values[SST_FREEDOMS]);

// controls.c: what can be changed between two steps. Each starts as the description has it.

sst_drive sst_engine_drive(const sst_engine *engine, int joint, int freedom);

// A track of the drive must outlive the engine.
void sst_engine_set_drive(sst_engine *engine, int joint, int freedom, const sst_drive *drive);
void sst_engine_set_target(sst_engine *engine, int joint, int freedom, double position);
void sst_engine_set_armature(sst_engine *engine, int joint, int freedom, double armature);

// The input that an actuator was last given; and a new one, which acts after the actuator's delay.
sst_actuator_input sst_engine_actuator_input(const sst_engine *engine, int actuator);
void sst_engine_actuate(sst_engine *engine, int actuator, sst_actuator_input input);

// Gives a body another mass and other principal moments. Its velocity stays as it is.
void sst_engine_set_mass(sst_engine *engine, int body, double mass, sst_vec3 inertia);

// materials.c: the dynamic friction of a collider; and new ones for the first `count` colliders.
// Static friction changes in proportion.
double sst_engine_friction(const sst_engine *engine, int collider);
void sst_engine_set_frictions(sst_engine *engine, const double *frictions, size_t count);

// masses.c: gives the first `count` bodies these masses, and moments in proportion.
void sst_engine_scale_masses(sst_engine *engine, const double *masses, size_t count);

// What the present masses make of the mobilities of joints and transmissions, which are those of
// the starting pose. The second is false, and changes nothing, for another number of them.
typedef SST_VECTOR(double) sst_mobilities;
void sst_engine_weigh(sst_engine *engine, sst_mobilities *mobilities);
bool sst_engine_set_mobilities(sst_engine *engine, const sst_mobilities *mobilities);

// Where a kinematic body is at a time; and two keyframes that it follows in place of all others.
sst_pose sst_engine_path_at(const sst_engine *engine, int body, double time);
void sst_engine_set_path(sst_engine *engine, int body, sst_keyframe from, sst_keyframe to);

// A new description that starts in the present state, with all that the setters have changed.
sst_physics *sst_engine_describe(const sst_engine *engine);

// Each makes the present state of an item the start of an item of another description.
void sst_engine_capture_body(const sst_engine *engine, int body, sst_body *to);
void sst_engine_capture_joint(const sst_engine *engine, int joint, sst_joint *to);
void sst_engine_capture_actuator(const sst_engine *engine, int actuator, sst_actuator *to);

// posture.c

typedef struct {
    double values[SST_FREEDOMS], rates[SST_FREEDOMS]; // As sst_engine_freedom gives them.
} sst_joint_motion;

// A body goes where the joint to its parent puts it. Without that joint it goes by its own entry.
typedef struct {
    const sst_joint_motion *joints;
    const sst_body_state *bodies;
    bool moves; // Otherwise the poses are the present ones, and stay so to the last bit.
} sst_engine_posture;

void sst_engine_set_posture(sst_engine *engine, const sst_engine_posture *posture);

// Whether a body is dynamic, and alone or the root of a mechanism that nothing holds.
bool sst_engine_floats(const sst_engine *engine, int body);

// step_limit.c

// A bound on the step, and what sets it. The cause completes "too long for".
typedef struct {
    double step;
    sst_label label;
    const char *cause;
} sst_step_limit;

#define SST_ANY_STEP ((sst_step_limit){.step = INFINITY})

static inline void sst_limit_step(sst_step_limit *limit, double step, sst_label label,
                                  const char *cause)
{
    if (step < limit->step) {
        *limit = (sst_step_limit){step, label, cause};
    }
}

// The longest of 4, 2, 1, 0.5, 0.2 ... 0.01 ms within a limit.
double sst_round_step(double limit);

// What the engine's own choice of step keeps within, from the state in which it was made.
sst_step_limit sst_engine_own_limit(const sst_engine *engine);

// What a longer step than that choice must keep within.
sst_step_limit sst_engine_coarse_limit(const sst_engine *engine);

// What acts from outside the description.

typedef struct {
    sst_vec3 force, torque; // Through and about the centre of mass.
} sst_wrench;

// Replaces what pushes a body, in world axes and in its own, from the next step on.
void sst_engine_push(sst_engine *engine, int body, sst_wrench world, sst_wrench own);

// Adds a force at a point, and a torque, for the next step alone. The body may be SST_NONE.
void sst_engine_load(sst_engine *engine, int body, sst_vec3 point, sst_vec3 force, sst_vec3 torque);

// Makes each contact of a body a damped spring of that stiffness, as a tyre's is.
void sst_engine_cushion(sst_engine *engine, int body, double stiffness);

// rays.c

typedef struct {
    sst_vec3 origin, direction; // The second is a unit vector.
    double reach;
    int skip;            // A body that it passes through, or SST_NONE;
    bool skip_mechanism; // and with this, all that is jointed to that body.
} sst_ray;

// On a miss the collider is SST_NONE and the rest is zero. The normal faces the ray.
typedef struct {
    int collider;
    double distance;
    sst_vec3 point, normal;
} sst_hit;

sst_hit sst_engine_cast(const sst_engine *engine, sst_ray ray); // Triggers stop no ray.

// Around the static colliders; empty where there are none, or one is endless.
sst_bounds sst_engine_still_bounds(const sst_engine *engine);
