// The test bench of the cable trials. Each trial copies some bodies of the file's description into
// a new description, the rig, and simulates that.
#pragma once

#include "sim/world/world.h"
#include "simstage/probe.h"
#include "tools/probe/rules.h"
#include "usd/stage/schemas/schema.h"

// Lasts for one call of sst_probe_cables.
typedef struct {
    sst_stage *stage;
    sst_physics *physics; // All that the file describes.
    sst_probe_options options;
    sst_measurement_sink sink;
    size_t measured; // How many measurements have been made.
    sst_map tried;   // The connectors that have been tried, so that each is tried once.
    sst_arena arena;

    // The file sockets.usdc beside the stage, which is opened when a trial first needs it.
    sst_stage *socket_stage;
    sst_physics *socket_physics;
    bool sought_sockets;
} sst_bench;

// What is copied along with the bodies.
typedef enum { SST_WITH_JOINTS = 1, SST_WITH_COLLIDERS = 2 } sst_mounting;

// ---- bench.c ----

// An empty description with no gravity, whose findings go to the stage's.
sst_physics *sst_bench_rig(const sst_bench *bench);

// Copies the bodies at and under a prim, moved by `pose`. Returns the index of the first.
int sst_bench_mount(sst_physics *rig, const sst_physics *from, const sst_prim *top, sst_pose pose,
                    unsigned mounting);

// A world that owns the rig; NULL after an error has been reported.
sst_world *sst_rig_start(sst_physics *rig, double step);

// The number at `index` among the `count` numbers of an attribute. If that number is missing or not
// above zero, it is reported, and the result is NaN.
double sst_declared(const sst_prim *prim, const char *name, size_t index, size_t count);

// Passes a measurement to the sink, and reports it if it is out of range.
void sst_bench_measure(sst_bench *bench, const sst_prim *prim, sst_measurement measurement);

// ---- rod.c ----

void sst_try_sag(sst_bench *bench, const sst_prim *cable);
void sst_try_coil(sst_bench *bench, const sst_prim *cable);
void sst_try_drop(sst_bench *bench, const sst_prim *cable);

// ---- mate.c ----

void sst_try_insert(sst_bench *bench, const sst_prim *cable);
void sst_try_lock(sst_bench *bench, const sst_prim *cable);
