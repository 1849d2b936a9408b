// A running scene. Numbers are SI, in the stage's own world axes.
#ifndef SIMSTAGE_WORLD_H
#define SIMSTAGE_WORLD_H

#include "simstage/physics.h"

#ifdef __cplusplus
extern "C" {
#endif

// Use a world from one thread at a time.
typedef struct sst_world sst_world;

// Start from sst_world_defaults(), since fields may be added.
typedef struct {
    double step; // The longest, in seconds. It is chosen from the scene if 0, or too long.
    bool ground; // Add a floor at height zero, or under all that lies lower.

    // For the stage's programs; docs/programs.md.
    double tick_rate; // In hertz.
    double patience;  // Seconds that Python, an FMU or a model may take for a period. 0: the usual.
    bool trust;       // Run Python and other native code.
    bool realtime;    // The caller keeps pace with a clock, so realtimeSafe is enforced.
    bool lunco;       // Depart from UsdPhysics where LunCoSim does.

    // Gets each line that a program prints, with that program's path. NULL discards.
    void (*print)(void *user, double time, const char *path, const char *line);
    void *user;
} sst_world_options;

sst_world_options sst_world_defaults(void);

// Both give a world at time zero, which the caller owns, or else NULL. NULL `options` means the
// defaults. The stage must outlive the world; the description is copied. Their sinks are used.
sst_status sst_world_open(sst_stage *stage, const sst_world_options *options, sst_world **world);
sst_status sst_world_create(const sst_physics *physics, const sst_world_options *options,
                            sst_world **world);

// Accepts NULL. Stops the programs, and discards unfinished recordings.
void sst_world_close(sst_world *world);

// Adds a description, moved by `pose`, to what is running. Its items follow those already there.
sst_status sst_world_add(sst_world *world, const sst_physics *physics, sst_pose pose);

// Runs until exactly `time`. After a divergence the world keeps its last sound state, and stops.
// A program that faults is reported and stops alone: the result is still SST_OK. A run that is
// cancelled stops between two steps, and can go on.
sst_status sst_world_run(sst_world *world, double time);
double sst_world_time(const sst_world *world);
double sst_world_step(const sst_world *world);        // The one in use, which may shorten in a run.
const char *sst_world_method(const sst_world *world); // One line about the solver, for people.

// What the indices below refer to. Its poses, masses and drives are not those of the present.
const sst_scene *sst_world_scene(const sst_world *world);

typedef struct {
    sst_pose pose;
    sst_vec3 velocity, angular_velocity; // Of the body's origin.
    sst_mass mass;
} sst_body_state;

// Of the second frame in the first. A joint with several freedoms gives the angle between them.
typedef struct {
    double position, velocity;
    double force; // That its drive and actuators applied in the last step.
    double gap;   // How far the frames have parted along the axes that are locked.
    bool broken;
} sst_joint_state;

sst_body_state sst_world_body(const sst_world *world, int body);
sst_joint_state sst_world_joint(const sst_world *world, int joint);

// One freedom of a joint, such as SST_ROT_X + axis, with a sign. Rotations are a twist and a swing.
sst_joint_state sst_world_freedom(const sst_world *world, int joint, int freedom);

typedef struct {
    sst_actuator_input input;       // The last that it was given.
    double length, velocity, force; // The force is that of the last substep.
    double activation;
} sst_actuator_state;

sst_actuator_state sst_world_actuator(const sst_world *world, int actuator);

typedef struct {
    double length, velocity;
    double force; // Of its own spring, damper, limits and friction. Tension is negative.
} sst_tendon_state;

sst_tendon_state sst_world_tendon(const sst_world *world, int tendon);

// Gives an actuator an input, which lasts.
sst_status sst_world_actuate(sst_world *world, int actuator, sst_actuator_input input);

// Replaces the drive of one freedom, such as SST_ROT_X + axis. Tracks are not taken over.
sst_status sst_world_drive(sst_world *world, int joint, int freedom, const sst_drive *drive);

// The drive that a freedom has now. It is zeroed where there is no such freedom.
sst_drive sst_world_drive_of(const sst_world *world, int joint, int freedom);

typedef struct {
    int colliders[2];
    sst_vec3 point, normal; // From the first to the second.
    double depth, force;    // Both along the normal; the depth is negative across a gap.
} sst_contact;

typedef enum { SST_ENTER, SST_LEAVE, SST_TOUCH, SST_PART, SST_BREAK } sst_event_kind;

typedef struct {
    sst_event_kind kind;
    double time;
    int colliders[2]; // The first is the trigger, or one that asks for reports.
    int joint;        // That broke.
} sst_event;

// The contacts of the last step, and all events so far. They last until the world next changes.
const sst_contact *sst_world_contacts(const sst_world *world, size_t *count);
const sst_event *sst_world_events(const sst_world *world, size_t *count);

// An event that a program or an event prim sends. Its strings last until the listener returns.
typedef struct {
    double time;
    const char *name, *path, *severity;
    const char *value; // As JSON.
} sst_emission;

typedef void sst_listener(void *user, const sst_emission *emission);

// From now on `listener` hears each such event as it is sent. It replaces any earlier listener, may
// be NULL, and must not call the world.
void sst_world_listen(sst_world *world, sst_listener *listener, void *user);

// A port is a number with a name, such as "/World/Hinge.angle"; docs/programs.md lists them.
// A value that is set lasts, and beats any wire.
sst_status sst_world_get(sst_world *world, const char *port, double *value);
sst_status sst_world_set(sst_world *world, const char *port, double value);

// Runs a command of docs/scene-commands.md. `parameters` is a JSON object, or NULL. *reply, which
// the caller releases with free(), is {"data": ...} or {"error": "...", "error_code": N}. `reply`
// may be NULL.
sst_status sst_world_command(sst_world *world, const char *name, const char *parameters,
                             char **reply);

// Replaces each program whose files have changed, and returns how many. Where the new source does
// not compile, that is reported and the old program goes on.
size_t sst_world_reload(sst_world *world);

// Runs the stop hook of every program. The physics can go on.
void sst_world_stop(sst_world *world);

// From now on records `rate` times a second. By its extension the file is a USD layer of poses over
// the stage, or a .csv table or .svg plot of the ports; with none, of all that moves.
sst_status sst_world_record(sst_world *world, const char *file, double rate,
                            const char *const *ports, size_t port_count);

// Ends every recording with the present state. Each file appears whole or not at all.
sst_status sst_world_finish(sst_world *world);

#ifdef __cplusplus
}
#endif
#endif
