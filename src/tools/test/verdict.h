// LunCoSim's protocol of verdicts, on one world.
#pragma once

#include "sim/world/world.h"
#include "simstage/test.h"

// Runs the world until it has a verdict, and appends the reason for it.
sst_test_verdict sst_world_judge(sst_world *world, const sst_test_options *options,
                                 sst_text *reason);
