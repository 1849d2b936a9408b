// Controlling a world by arrays, taking it back in time, and running many worlds at once.
//
// Each array comes with its length. A wrong length, a number that is not finite, or a state of
// another scene gives SST_ERROR_ARGUMENT and a finding, and changes nothing.
#ifndef SIMSTAGE_CONTROL_H
#define SIMSTAGE_CONTROL_H

#include "simstage/world.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- What the arrays refer to ----

// A degree of freedom of a joint.
typedef struct {
    const char *name; // "/Arm/Elbow" if the joint has no other; otherwise as "/Arm/Hip.rotX".
    int joint, freedom;
    double low, high, max_speed, max_effort; // As described. Each is infinite where it is no limit.
} sst_world_dof;

// Every unlocked freedom of each joint, in the order of the joints and then of the freedoms:
// transX, transY, transZ, rotX, rotY, rotZ. A distance joint has only its distance. Joints that
// close loops, are disabled or have broken keep their places. A free body has no entry.
const sst_world_dof *sst_world_dofs(sst_world *world, size_t *count);

// The dynamic bodies that float, alone or as the root of a mechanism, in the order of the bodies.
// This list and that of the dofs last until a body is added to the world or removed from it.
const int *sst_world_free_bodies(sst_world *world, size_t *count);

// A pose is seven numbers: a position, and a quaternion w, x, y, z. A velocity is six: that of the
// body's origin, and the angular velocity, both in world axes.
// A joint that turns about several axes has its twist and swing as positions. Its velocities and
// efforts are the spin and the torque about axes at right angles: for a ball, its second frame's.
typedef enum {
    SST_TIME,            // One number.
    SST_DOF_POSITIONS,   // By dof.
    SST_DOF_VELOCITIES,  // By dof.
    SST_DOF_EFFORTS,     // By dof: what its drive and actuators applied in the last step.
    SST_BODY_POSES,      // Seven for each body of the scene.
    SST_BODY_VELOCITIES, // Six for each body of the scene.
    SST_FREE_POSES,      // Seven for each free body.
    SST_FREE_VELOCITIES, // Six for each free body.
    SST_CONTROLS,        // By actuator: the last that it was given.
    SST_MASSES,          // By body.
    SST_FRICTIONS,       // By collider: the coefficient of dynamic friction.
    SST_STIFFNESSES,     // By dof: of its drive, when that holds a position.
    SST_DAMPINGS,        // By dof: of its drive.
    SST_QUANTITIES
} sst_quantity;

// How many numbers a quantity has; and those numbers, into an array of exactly that length.
size_t sst_world_size(sst_world *world, sst_quantity quantity);
sst_status sst_world_read(sst_world *world, sst_quantity quantity, double *values, size_t count);

// An array that a call reads and does not keep. With NULL `values` it is not given.
typedef struct {
    const double *values;
    size_t count;
} sst_doubles;

// ---- Acting ----

// Start from zeros.
typedef struct {
    sst_doubles positions, velocities, efforts; // By dof.
    sst_doubles controls;                       // By actuator.
} sst_action;

// Targets last until the next act that has an array by dof, which replaces all of them; or until a
// port of that dof is commanded. As for ports, positions make each drive hold a position, and
// velocities alone a velocity; a dof that lacks the gain for that gets a stiff servo. Efforts add
// to the targets given with them; alone, they add to what the scene's own drive does.
// A dof that an actuator moves is left to `controls`, and its targets here must be zero.
sst_status sst_world_act(sst_world *world, const sst_action *action);

// ---- Posing ----

// Start from zeros. What is not given stays as it is.
typedef struct {
    sst_doubles dof_positions, dof_velocities;
    sst_doubles free_poses, free_velocities; // Quaternions are normalised.
} sst_posture;

// Moves the bodies at once, and wakes them. Time, targets and programs stay as they are. A dof
// that closes a loop follows the bodies, whatever its entry is.
sst_status sst_world_set_state(sst_world *world, const sst_posture *posture);

// ---- Parameters ----

// Start from zeros. What is not given stays as it is. Each is laid out as its sst_quantity is.
typedef struct {
    sst_doubles masses;    // The moments of inertia change in proportion.
    sst_doubles frictions; // Static friction changes in proportion.
    sst_doubles stiffnesses, dampings;
} sst_parameters;

// Rebuilds nothing. The values outlast a reset, so they may be set before it or after it.
sst_status sst_world_set_parameters(sst_world *world, const sst_parameters *parameters);

// ---- Going back ----

// All of a world that changes with time, with its targets, parameters, ports and programs.
typedef struct sst_state sst_state;

// Gives a state that the caller owns, or else NULL. A world in which an FMU or a Python program
// runs is refused, since their state is out of reach. A state may outlive its world. Saving starts
// each Modelica model's integrator afresh, which moves its results within its tolerance.
sst_status sst_world_save(sst_world *world, sst_state **state);
void sst_state_destroy(sst_state *state); // Accepts NULL.

// From here the same calls give the same bytes as they did after the save. A world that has
// diverged runs again. The state must be of this world or of another of the same sst_worlds. What
// was added since is taken away; but a state that has something added fits only its own world,
// until the next addition or reset. A world that is recording is refused.
sst_status sst_world_restore(sst_world *world, const sst_state *state);

// Goes back to time zero, as the world was made, but for sst_world_set_parameters. Every program
// starts anew, also an FMU or one in Python. A world that is recording is refused.
sst_status sst_world_reset(sst_world *world);

// ---- Many worlds ----

// Worlds of one scene that step together. Use them from one thread at a time.
typedef struct sst_worlds sst_worlds;

// As sst_world_open and sst_world_create. Each world gives the same bytes as one made alone.
// `threads` 0 asks for one for each core. The options' `print` is called on the caller's thread.
sst_status sst_worlds_open(sst_stage *stage, const sst_world_options *options, size_t count,
                           unsigned threads, sst_worlds **worlds);
sst_status sst_worlds_create(const sst_physics *physics, const sst_world_options *options,
                             size_t count, unsigned threads, sst_worlds **worlds);
void sst_worlds_close(sst_worlds *worlds); // Accepts NULL.

size_t sst_worlds_count(const sst_worlds *worlds);

// One of them, for its dofs, sensors and ports, or to save it; NULL if there is no such world. It
// belongs to `worlds`: do not close it.
sst_world *sst_worlds_at(sst_worlds *worlds, size_t index);

// Each array below holds that of the first world, then that of the second, and so on.
sst_status sst_worlds_read(sst_worlds *worlds, sst_quantity quantity, double *values, size_t count);
sst_status sst_worlds_act(sst_worlds *worlds, const sst_action *action);

// Runs each world for `duration` from its own time. A world that diverges is reported, by a
// warning, and stops alone until it is reset or restored: the result is still SST_OK.
sst_status sst_worlds_step(sst_worlds *worlds, double duration);

// Sets one flag for each world: whether it has stopped.
sst_status sst_worlds_failed(sst_worlds *worlds, bool *failed, size_t count);

// One flag for each world. With NULL `flags` it chooses them all.
typedef struct {
    const bool *flags;
    size_t count;
} sst_mask;

// These change only the worlds that the mask chooses. Arrays still have a row for every world, but
// the other rows are not read.
sst_status sst_worlds_set_state(sst_worlds *worlds, const sst_posture *posture, sst_mask mask);
sst_status sst_worlds_set_parameters(sst_worlds *worlds, const sst_parameters *parameters,
                                     sst_mask mask);
sst_status sst_worlds_reset(sst_worlds *worlds, sst_mask mask);

// Gives each chosen world the one state, as a sampling controller does before it tries its plans.
// The state may also be of a world that was made alone from the same stage with the same options.
sst_status sst_worlds_restore(sst_worlds *worlds, const sst_state *state, sst_mask mask);

#ifdef __cplusplus
}
#endif
#endif
