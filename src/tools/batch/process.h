// The processes of one job.
//
// Between the batch and a job stands a keeper, which adopts whatever the job leaves running. When
// the job ends, or the keeper gets SIGTERM, or the batch dies, the keeper kills them all. It then
// exits as a shell would: with the job's status, or with 128 plus the number of a signal.
#pragma once

#include <sys/types.h>

#include "base/memory.h"

enum { SST_JOB_CANNOT_START = 127, SST_JOB_SIGNALLED = 128 };

typedef struct {
    const char **arguments;
    const char *folder;  // For the job's results, under a hidden name.
    const char *scratch; // For the job's temporary files.
    const char *reads;   // The log of what the job reads, inside `scratch`.
} sst_job_process;

// Makes `scratch` and `reads`. Returns 0 or an errno value.
int sst_job_prepare(sst_job_process *process, sst_arena *arena);

// Returns the keeper's id, or -1 with errno set. The job prints into the pipe at `*output`, which
// ends only when all of the job's processes have ended.
pid_t sst_job_start(const sst_job_process *process, int *output);

int sst_job_wait(pid_t keeper); // Returns the keeper's status.
void sst_job_remove_folders(const sst_job_process *process);
