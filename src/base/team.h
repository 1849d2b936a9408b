// Threads that wait between rounds of work, for rounds too short to start threads for.
#pragma once

#include "base/parallel.h"

typedef struct sst_team sst_team;

// The caller counts as one of the threads. Inside a job of base/parallel.h, it is the only one.
sst_team *sst_team_create(unsigned threads);
void sst_team_destroy(sst_team *team); // Accepts NULL.

// As sst_parallel_for. The caller is worker 0. A worker tends to get the same indices in each
// round.
void sst_team_run(sst_team *team, size_t count, sst_parallel_work *job, void *user);
