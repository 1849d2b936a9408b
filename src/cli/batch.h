// What `simstage batch` and simstage-mpi share.
#pragma once

#include "cli/cli.h"
#include "tools/batch/batch.h"

// How the jobs get done.
typedef struct {
    const char *program;
    bool leads; // This process takes the folder, hands out the jobs and merges the results.

    // Every process calls it before each round, and learns whether the leader has work for one.
    bool (*agree)(bool has_work);

    // Every process calls it in each round. Where `status`, of opening the batch, is a failure,
    // nothing is to be done. `source` is for the leader alone.
    sst_status (*share)(sst_batch *batch, sst_status status, sst_job_source source,
                        unsigned workers);
} batch_crew;

int run_batch(invocation *call, batch_crew crew);

// The folder of the running program, in the arena.
const char *own_folder(sst_arena *arena);
