// The inside of a running scene.
#pragma once

#include "sim/ports/ports.h"
#include "sim/runtime/runtime.h"
#include "sim/world/mean.h"
#include "sim/world/recording/plot.h"
#include "sim/world/recording/spool.h"

enum { SST_POSE_NUMBERS = sizeof(sst_pose) / sizeof(double) };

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
};

// sst_world_open and sst_world_create, with a host and departures of the caller's choice.
sst_status sst_world_open_with(sst_stage *stage, const sst_setup *setup, sst_world **world);
sst_status sst_world_create_with(const sst_physics *physics, const sst_setup *setup,
                                 sst_world **world);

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
