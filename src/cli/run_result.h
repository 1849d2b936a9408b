// What `run` shows of a world at its end.
#pragma once

#include "cli/cli.h"
#include "simstage/sensors.h"

// The integrals over a run of those watched ports that are forces.
typedef struct {
    const char **ports;
    double *sums, *means; // The second are those of the last stretch.
    size_t count;
} force_sums;

force_sums begin_sums(sst_world *world, word_list watched, sst_arena *arena);
sst_status run_summing(sst_world *world, double time, force_sums *forces); // As sst_world_run.
void add_means_json(json_t *result, const sst_world *world, const force_sums *forces);

// `watched` are names of ports. `seconds` is how long the run took by the wall clock.
void print_world(sst_world *world, word_list watched, double seconds);
void add_world_json(json_t *result, sst_world *world, word_list watched);
