// What `simstage batch` and simstage-mpi share.
#pragma once

#include "cli/cli.h"
#include "simstage/batch.h"

// `program` runs each job. `team` is NULL where this process works alone.
int run_batch(invocation *call, const char *program, const sst_batch_team *team);
