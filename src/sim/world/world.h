// The inside of a running scene.
#pragma once

#include "sim/ports/ports.h"
#include "sim/runtime/runtime.h"
#include "sim/world/mean.h"
#include "sim/world/recording/plot.h"
#include "sim/world/recording/spool.h"
#include "simstage/control.h"

enum { SST_POSE_NUMBERS = sizeof(sst_pose) / sizeof(double), SST_VELOCITY_NUMBERS = 6 };

typedef struct {
    char *file;
    enum { SST_TO_LAYER, SST_TO_TABLE, SST_TO_PLOT } format;
    sst_output output;
    sst_ports ports;
    sst_port_mean *means;            // By port.
    SST_VECTOR(size_t) forces;       // The ports whose means are kept up.
    SST_VECTOR(sst_entity *) moving; // For a layer: the stage's bodies and wheels that can move.
    double period, due, last; // Between rows; when the next is wanted; when the last was taken.
    size_t width;             // A row is a time, and then each port or each entity's pose.
    double *row;              // The last.
    sst_spool rows;           // All so far, of a layer.
    sst_plot_rows plotted;
} sst_recording;

typedef SST_VECTOR(double) sst_kept_array;

// What sst_world_set_parameters has been given. Each is empty until then.
typedef struct {
    sst_kept_array masses, frictions, stiffnesses, dampings;
    sst_mobilities mobilities; // That follow from those masses.
} sst_given_parameters;

// What a state needs of the world that it is loaded into. No count ever falls within one making.
typedef struct {
    const sst_world *world;
    uint64_t making; // How often that world has been made anew.
    size_t entities, items, reloads;
} sst_world_parts;

// A runtime, with a clock that steps it and recordings that follow it.
struct sst_world {
    sst_runtime *runtime;
    double step;
    uint64_t steps;  // Times are counted in these, so that they gather no error.
    bool keeps_step; // The step is never shortened, whatever the scene does.
    bool failed;
    int floor; // The collider that the options added, or SST_NONE.
    sst_events events;
    size_t told; // How many of those the programs have heard of.
    SST_VECTOR(sst_recording) recordings;
    SST_VECTOR(int) bases;  // Of the last kinematic layout.
    sst_listener *listener; // The public one; may be NULL.
    void *listener_user;

    // For going back (state.c).
    sst_stage *stage; // That it was opened on; may be NULL.
    sst_given_parameters parameters;
    sst_world_parts made;   // The parts that it was last made with.
    size_t reloads;         // How many programs have been replaced since.
    size_t source_count;    // The files that its programs were then made from,
    uint64_t source_stamp;  // and their sst_watched_stamp.
    uint64_t fingerprint;   // Of its scene and options; 0 until it is needed.
    const sst_state *start; // NULL until it is needed. Many worlds share theirs.
    sst_state *own_start;
};

// sst_world_open and sst_world_create, with a host and departures of the caller's choice.
sst_status sst_world_open_with(sst_stage *stage, const sst_setup *setup, sst_world **world);
sst_status sst_world_create_with(const sst_physics *physics, const sst_setup *setup,
                                 sst_world **world);

// Both take the description, also on failure. `stage` may be NULL. `like` is NULL, or else a world
// that was made from the same description, whose findings are not given again.
sst_status sst_world_make(sst_physics *physics, sst_stage *stage, const sst_setup *setup,
                          const sst_world *like, sst_world **world);
sst_status sst_worlds_adopt(sst_physics *physics, sst_stage *stage, const sst_setup *setup,
                            size_t count, unsigned threads, sst_worlds **result);

// Replaces the runtime by a new one at time zero, from the first description.
void sst_world_remake(sst_world *world);
sst_world_parts sst_parts_of(const sst_world *world);

// sst_world_run_adding to a time that is not past, with the findings left pending.
sst_status sst_world_advance(sst_world *world, double time, const sst_ports *ports,
                             sst_port_mean *means);

// A world for a trial of physics alone, with no commands. It takes the description, also on
// failure. A step in `options` is kept however long it is, since a probe may want only the state
// of rest.
sst_status sst_world_adopt(sst_physics *physics, const sst_world_options *options,
                           sst_world **world);

// sst_world_run, which after each step adds each of some ports to its mean.
sst_status sst_world_run_adding(sst_world *world, double time, const sst_ports *ports,
                                sst_port_mean *means);

// Tells the programs of the engine's events that they have not yet heard of.
void sst_world_tell_events(sst_world *world);

// restage.c: goes on with another composition of the scene's stage, and the description that was
// borrowed from it, which it takes. What is the same in both keeps its state. The old stage may be
// closed once it is no program's `origin`. False leaves all as it was.
bool sst_world_restage(sst_world *world, sst_stage *stage, sst_physics *authored);

// The least height of any collider; infinite with none.
double sst_lowest_point(sst_physics *physics);

// Adds an endless floor unless there is one, and returns its index or SST_NONE.
int sst_add_floor(sst_physics *physics, double height);

// Reports a fault of the caller's, and returns SST_ERROR_ARGUMENT.
sst_status sst_world_refuse(sst_world *world, const sst_rule *rule, const char *format, ...)
    SST_PRINTF(3, 4);

// ports.c. The first reports a name that it does not find.
sst_port *sst_world_port(sst_world *world, const char *name, bool to_write);

// For a table, programs' outputs, joints' positions and bodies' poses; for a plot, a few of those.
void sst_ports_default(const sst_world *world, bool few, sst_ports *ports);

// record.c: takes the rows that are due, after a step of `span` or with 0 before one; or discards
// all.
void sst_recordings_update(sst_world *world, double span);
void sst_recordings_discard(sst_world *world);

// Writes a finished recording to its output.
bool sst_write_motion(const sst_world *world, sst_recording *recording);
