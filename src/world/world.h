// The inside of a running scene.
#pragma once

#include "engine/engine.h"

enum { SST_POSE_NUMBERS = sizeof(sst_pose) / sizeof(double) };

// A number that can be read from one body, joint or collider.
typedef struct {
    const struct sst_port_kind *kind;
    int owner;
} sst_port;

typedef SST_VECTOR(sst_port) sst_ports;

typedef struct {
    char *file;
    enum { SST_TO_LAYER, SST_TO_TABLE, SST_TO_PLOT } format;
    sst_output output;
    sst_ports ports;
    double period, due, last;  // Between rows; when the next is wanted; when the last was taken.
    size_t width;              // A row is a time, and then each port or each body's pose.
    SST_VECTOR(double) values; // Rows so far, unless they go straight to the output.
} sst_recording;

struct sst_world {
    sst_physics *physics;
    sst_engine *engine;
    double time, step;
    double origin; // Steps are counted from here, so that their times gather no error.
    uint64_t steps;
    bool failed;
    size_t staged_bodies; // How many came from the stage.
    int floor;            // The collider that the options added, or SST_NONE.
    char method[160];
    sst_events events;
    SST_VECTOR(sst_recording) recordings;
};

// Takes the description, also on failure.
sst_status sst_world_adopt(sst_physics *physics, const sst_world_options *options,
                           sst_world **world);

// The least height of any collider; infinite with none.
double sst_lowest_point(sst_physics *physics);

// Adds an endless floor unless there is one, and returns its index or SST_NONE.
int sst_add_floor(sst_physics *physics, double height);

// Reports a fault of the caller's, and returns SST_ERROR_ARGUMENT.
sst_status sst_world_refuse(sst_world *world, const sst_rule *rule, const char *format, ...)
    SST_PRINTF(3, 4);

// ports.c. The first reports a name that it does not find.
bool sst_port_find(sst_world *world, const char *name, sst_port *port);
double sst_port_read(const sst_world *world, sst_port port);
const char *sst_port_unit(sst_port port);
void sst_port_print(const sst_world *world, sst_port port, sst_text *text);

// For a table, the poses of all bodies and positions of all joints; for a plot, a few of those.
void sst_ports_default(const sst_world *world, bool few, sst_ports *ports);

// record.c: takes the rows that are due; or discards all.
void sst_recordings_update(sst_world *world);
void sst_recordings_discard(sst_world *world);

// Each writes a finished recording to its output.
bool sst_write_motion(const sst_world *world, sst_recording *recording);
void sst_write_plot(const sst_world *world, sst_recording *recording);
