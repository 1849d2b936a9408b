// What the benchmarks in C share: a clock, and a world to time.
#pragma once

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
    options.step = 0.001;
    sst_world *world;
    require(sst_world_create(physics, &options, &world) == SST_OK, "cannot make the world");
    return world;
}
