// What the physics benchmarks share: a clock, and a description as a bare MuJoCo model.
#pragma once

#include <mujoco/mujoco.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "simstage/world.h"

// Processor time, which other work on the machine disturbs less than the wall clock's.
static inline double seconds_used(void)
{
    return sst_read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static inline void require(bool condition, const char *what)
{
    if (!condition) {
        (void)fprintf(stderr, "bench: %s\n", what);
        exit(1);
    }
}

// Makes the MuJoCo model by way of simstage's own MJCF, with a floor at height zero.
static inline mjModel *peer_model(const sst_physics *physics)
{
    sst_physics *floored = sst_physics_clone(physics);
    sst_collider floor = sst_collider_defaults();
    floor.geometry.form = SST_PLANE;
    sst_physics_add_collider(floored, &floor);

    void *xml;
    size_t size;
    char error[1000] = "cannot write MJCF";
    require(sst_physics_encode(floored, ".xml", &xml, &size) == SST_OK, error);

    mjSpec *spec = mj_parseXMLString(xml, NULL, error, sizeof error);
    require(spec != NULL, error);
    spec->memory = 1 << 30;
    mjModel *model = mj_compile(spec, NULL);
    require(model != NULL, mjs_getError(spec));

    mj_deleteSpec(spec);
    sst_physics_destroy(floored);
    free(xml);
    return model;
}

static inline double time_peer(const mjModel *model, mjData *data, int steps)
{
    double start = seconds_used();
    for (int i = 0; i < steps; i++) {
        mj_step(model, data);
    }
    require(!data->warning[mjWARN_BADQACC].number, "MuJoCo diverged");
    return seconds_used() - start;
}

static inline double time_world(sst_world *world, int steps)
{
    double start = seconds_used();
    double until = sst_world_time(world) + steps * sst_world_step(world);
    require(sst_world_run(world, until) == SST_OK, "simstage diverged");
    return seconds_used() - start;
}

static inline sst_world *grounded_world(const sst_physics *physics)
{
    sst_world_options options = sst_world_defaults();
    options.ground = true;
    sst_world *world;
    require(sst_world_create(physics, &options, &world) == SST_OK, "cannot make the world");
    require(sst_world_step(world) == 0.001, "the step is not the peer's");
    return world;
}
