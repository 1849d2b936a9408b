// Many runs of one command of the simstage program, each in a process and a folder of its own.
// docs/batches.md describes the jobs and the folder of results.
#ifndef SIMSTAGE_BATCH_H
#define SIMSTAGE_BATCH_H

#include <stdbool.h>
#include <stddef.h>

#include "simstage/findings.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sst_batch_team sst_batch_team;

// Start from sst_batch_defaults(), since fields may be added.
typedef struct {
    sst_sink sink;
    const char *program;          // The path of the simstage program, which runs each job.
    const char *command;          // "check", "prepare", "run", "render", "probe" or "generate".
    const char *kind;             // Of the last two, such as "drop" or "cable"; otherwise NULL.
    const char *const *arguments; // More words for every job: "--seconds", "2".
    size_t argument_count;

    // There is a job for each combination of an input, a seed and a row.
    const char *const *paths; // Files, or folders of them. A generator takes none.
    size_t path_count;
    uint64_t first_seed, seed_count;
    const char *sweep; // A CSV table, or NULL.

    const char *folder;       // For the results. A batch that is run again there resumes.
    const char *const *saved; // The names of the files that each job writes.
    size_t saved_count;

    unsigned workers; // How many jobs run at once. 0: one for each core.
    double timeout;   // Of one job, in seconds.
    bool retry;       // Run the jobs that failed again.

    // Called as jobs end. Of the `total`, `done` have been run in this round, and `skipped` were
    // done before it, as is the first job of a new folder, which is tried alone. A further round
    // runs the jobs whose files have changed meanwhile. May be NULL.
    void (*progress)(void *user, uint64_t done, uint64_t skipped, uint64_t total);
    void *user;

    const sst_batch_team *team; // NULL: this process does all the jobs.
} sst_batch_options;

sst_batch_options sst_batch_defaults(void);

typedef struct {
    uint64_t jobs, failed;
} sst_batch_summary;

// Runs the jobs that are not yet done, and writes results.csv. A job that fails is a row there, and
// makes the result SST_ERROR_INPUT. It forks, and sets SIGCHLD to its default action. `summary` may
// be NULL, and is zeroed unless the table was written.
sst_status sst_batch_run(const sst_batch_options *options, sst_batch_summary *summary);

// ---- Sharing a batch among processes that all see its folder, as simstage-mpi does ----

typedef struct sst_batch sst_batch;

// Hands out the numbers of jobs. `next` is false when there are no more.
typedef struct {
    bool (*next)(void *user, uint64_t *job);
    void (*done)(void *user); // Called after each job. May be NULL.
    void *user;
} sst_job_source;

// Does jobs on that many processes at once. It fails only where a result cannot be kept.
sst_status sst_batch_work(sst_batch *batch, sst_job_source source, unsigned workers);

// Each process of a team calls sst_batch_run with the same options.
struct sst_batch_team {
    bool leads; // This one process takes the folder, hands out the jobs and merges the results.

    // Called in each process before each round. It returns the leader's `has_work`.
    bool (*agree)(void *user, bool has_work);

    // Called in each process in each round, to pass jobs from the leader's `source` to
    // sst_batch_work. Where `status` is a failure, this process cannot do any.
    sst_status (*share)(void *user, sst_batch *batch, sst_status status, sst_job_source source,
                        unsigned workers);
    void *user;
};

#ifdef __cplusplus
}
#endif
#endif
