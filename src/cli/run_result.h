// What `run` shows of a world at its end.
#pragma once

#include "cli/cli.h"
#include "simstage/world.h"

// `watched` are names of ports. `seconds` is how long the run took by the wall clock.
void print_world(sst_world *world, word_list watched, double seconds);
void add_world_json(json_t *result, sst_world *world, word_list watched);
