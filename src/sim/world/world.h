// The inside of a running scene.
#pragma once

#include "sim/scene/runtime.h"
#include "sim/world/recording/plot.h"
#include "sim/world/recording/spool.h"

enum { SST_POSE_NUMBERS = sizeof(sst_pose) / sizeof(double) };

typedef struct {
    char *file;
    enum { SST_TO_LAYER, SST_TO_TABLE, SST_TO_PLOT } format;
    sst_output output;
    sst_ports ports;
    SST_VECTOR(sst_entity *) movers; // For a layer: the stage's bodies and wheels that can move.
    double period, due, last; // Between rows; when the next is wanted; when the last was taken.
    size_t width;             // A row is a time, and then each port or each mover's pose.
    double *row;              // The last.
    sst_spool rows;           // All so far, of a layer.
    sst_plot_rows plotted;
} sst_recording;

struct sst_world {
    sst_physics *physics;
    sst_physics *first_physics; // It is kept, since it may own the findings.
    sst_engine *engine;
    sst_runtime *runtime;
    double time, step;
    uint64_t steps;  // Times are counted in these, so that they gather no error.
    bool keeps_step; // The step is never shortened, whatever the scene does.
    bool failed;
    int floor; // The collider that the options added, or SST_NONE.
    char method[160];
    sst_events events;
    size_t told; // How many of those the programs have heard of.
    SST_VECTOR(sst_recording) recordings;
};

// As sst_world_open, for a served scene. The world knows it before any program compiles.
sst_status sst_world_open_served(sst_stage *stage, const sst_world_options *options,
                                 struct sst_live *live, sst_world **world);

// Takes the description, also on failure. A step in `options` is kept however long it is, which
// suits a probe that wants only the state of rest.
sst_status sst_world_adopt(sst_physics *physics, const sst_world_options *options,
                           sst_world **world);

// Makes an engine for `physics`. False leaves the last one in place.
bool sst_world_start_engine(sst_world *world);

// Goes on from the present state with a changed description. False leaves all as it was.
bool sst_world_remake(sst_world *world, sst_physics_edit *edit, void *user);

// Adds a description as sst_world_add does, but leaves its items without entities.
bool sst_world_append(sst_world *world, const sst_physics *physics, sst_pose pose);

// Adds `other` to a description, moved by `pose`, with its keyframes and tracks starting at `time`.
void sst_physics_join(sst_physics *physics, const sst_physics *other, sst_pose pose, double time);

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

// record.c: takes the rows that are due; or discards all.
void sst_recordings_update(sst_world *world);
void sst_recordings_discard(sst_world *world);

// Writes a finished recording to its output.
bool sst_write_motion(const sst_world *world, sst_recording *recording);
