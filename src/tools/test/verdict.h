// LunCoSim's protocol of verdicts, on one world.
#pragma once

#include "sim/world/world.h"
#include "simstage/test.h"

// Runs the world until it has a verdict, and appends the reason for it.
sst_test_verdict sst_world_judge(sst_world *world, const sst_test_options *options,
                                 sst_text *reason);

// For a caller that runs the world itself. The judge hears every event from its start, and
// finishing releases it. With a `channel`, only the event of that name decides.
typedef struct sst_judge sst_judge;
sst_judge *sst_judge_start(sst_world *world, const char *channel);
sst_test_verdict sst_judge_finish(sst_judge *judge, sst_text *reason);

// Whether the source of one of its programs can say PASS, so that a run which ends with no verdict
// has been cut short.
bool sst_world_is_test(const sst_world *world);
