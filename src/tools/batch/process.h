// The processes of one job.
//
// Between the batch and a job stands a keeper, which adopts whatever the job leaves running. When
// the job ends, or the keeper gets SIGTERM, or the batch dies, the keeper kills them all. It then
// exits as a shell would: with the job's status, or with 128 and the number of a signal.
#pragma once

#include <sys/types.h>

#include "base/memory.h"

enum { SST_JOB_CANNOT_START = 127 };

typedef struct {
    const char **arguments;
    const char *folder;  // For its results, under a hidden name.
    const char *scratch; // For its temporary files, and the log of what it reads.
    const char *reads;   // That log.
} sst_job_process;

// Makes `scratch` and `reads`. Returns 0 or an errno value.
int sst_job_prepare(sst_job_process *process, sst_arena *arena);

// The keeper's id, or -1 with errno set. The job prints into the pipe at `*output`, which ends only
// when all of its processes have.
pid_t sst_job_start(const sst_job_process *process, int *output);

int sst_job_wait(pid_t keeper); // Returns its status.
void sst_job_remove_folders(const sst_job_process *process);
