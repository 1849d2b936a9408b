// The test bench of the cable trials: parts of a file's own description, mounted in a new one.
#pragma once

#include "sim/world/world.h"
#include "simstage/probe.h"
#include "tools/probe/rules.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    sst_stage *stage;
    sst_physics *physics; // All that the file describes.
    sst_probe_options options;
    sst_measurement_sink sink;
    size_t measured;
    sst_map tried; // For trials that need not be repeated.
    sst_arena arena;

    // Of sockets.usdc beside the file, once it has been asked for.
    sst_stage *socket_stage;
    sst_physics *socket_physics;
    bool sought_sockets;
} sst_bench;

// What is copied of each body.
typedef enum { SST_WITH_JOINTS = 1, SST_WITH_COLLIDERS = 2 } sst_mounting;

// An empty description with no gravity, whose findings go to the stage's.
sst_physics *sst_bench_rig(const sst_bench *bench);

// Copies the bodies at and under a prim, moved by `pose`. Returns the index of the first.
int sst_bench_mount(sst_physics *rig, const sst_physics *from, const sst_prim *top, sst_pose pose,
                    unsigned mounting);

// Takes the rig. NULL after an error has been reported.
sst_world *sst_rig_start(sst_physics *rig, double step);

const sst_prim *sst_prim_child(const sst_prim *prim, const char *name); // NULL for NULL too.

// A number that the file declares; NaN after reporting that it is missing or not above zero.
double sst_declared(const sst_prim *prim, const char *name, size_t index, size_t count);

void sst_bench_measure(sst_bench *bench, const sst_prim *prim, sst_measurement it);

// rod.c and mate.c
void sst_try_sag(sst_bench *bench, const sst_prim *cable);
void sst_try_coil(sst_bench *bench, const sst_prim *cable);
void sst_try_drop(sst_bench *bench, const sst_prim *cable);
void sst_try_insert(sst_bench *bench, const sst_prim *cable);
void sst_try_lock(sst_bench *bench, const sst_prim *cable);
