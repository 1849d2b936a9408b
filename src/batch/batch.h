// Many runs of one command, each in a process and a folder of its own.
//
// The jobs are every combination of an input, a seed and a row of the sweep table. A job is worked
// out from its number when it is needed, and is done once its folder has its final name. So any
// process that has the same plan can do any job, and nothing is remembered but on disk.
#pragma once

#include <jansson.h>
#include <signal.h>

#include "batch/sweep.h"
#include "stage/resolve.h"

enum { SST_BATCH_FORMAT = 1 };

typedef struct {
    const char *program;        // simstage itself.
    const char *command, *kind; // "probe" and "drop"; `kind` is NULL where the command has none.
    sst_names paths;            // Files, or folders of them.
    sst_names options;          // Given to every job.
    sst_names saved;            // The names of the files that each job writes.
    const char *sweep;          // Or NULL.
    uint64_t first_seed, seed_count;
    const char *folder;
    double timeout;
    bool retry;
    sst_sink sink;
    const volatile sig_atomic_t *interrupted;
} sst_batch_plan;

typedef struct {
    sst_batch_plan plan;
    sst_findings findings;
    SST_VECTOR(const char *) inputs;
    sst_stage *stage; // That the sweep table speaks of.
    sst_sweep sweep;
    uint64_t job_count;
    const char *jobs_folder; // Absolute.
    int lock;
    sst_arena arena;
} sst_batch;

// Close it whatever the result.
sst_status sst_batch_open(sst_batch *batch, const sst_batch_plan *plan);
void sst_batch_close(sst_batch *batch);

// For one process of those that share a batch: takes the folder, and tries a first job.
sst_status sst_batch_begin(sst_batch *batch);

void sst_batch_tidy(const sst_batch *batch); // Removes what unfinished jobs have left.

// What tells a job from the others, in the order of the results' columns.
json_t *sst_batch_parameters(const sst_batch *batch, uint64_t job);

// The command line of a job that writes into `folder`; NULL after an error has been reported.
const char **sst_batch_arguments(sst_batch *batch, uint64_t job, const char *folder,
                                 sst_arena *arena);

const char *sst_batch_job_folder(const sst_batch *batch, uint64_t job, sst_arena *arena);
json_t *sst_batch_result(const sst_batch *batch, uint64_t job); // NULL where there is none yet.
bool sst_batch_is_done(const sst_batch *batch, uint64_t job);

// Where workers get their jobs. `next` returns false when there are no more.
typedef struct {
    bool (*next)(void *user, uint64_t *job);
    void (*done)(void *user);
    void *user;
} sst_job_source;

// Does jobs on that many processes at once. It fails only where a result cannot be kept.
sst_status sst_batch_work(sst_batch *batch, sst_job_source source, unsigned workers);

// Writes the tables, and for a generator the pack's index. Counts the jobs that did not succeed.
sst_status sst_batch_merge(sst_batch *batch, uint64_t *failed);
