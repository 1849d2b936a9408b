// Many runs of one command, each in a process and a folder of its own.
//
// The jobs are every combination of an input, a seed and a row of the sweep table. A job is worked
// out from its number when it is needed. It is done once its folder has its final name, and stays
// done while its fingerprint holds. So any process that has the same plan can do any job, and
// nothing is remembered but on disk.
#pragma once

#include <jansson.h>

#include "simstage/batch.h"
#include "tools/batch/sweep/sweep.h"
#include "usd/stage/resolve/resolve.h"

// Format 1 had no fingerprints.
enum { SST_BATCH_FORMAT = 2 };

// One option of a job, with its value.
typedef struct {
    const sst_job_option *option; // NULL for a word that is passed on as it is, in `value`.
    const char *value;            // NULL for a flag.
} sst_job_setting;

typedef SST_VECTOR(sst_job_setting) sst_job_settings;

// An open batch. It owns its stage, its table and its arena, and borrows the plan's strings.
struct sst_batch {
    sst_batch_options plan;
    sst_findings findings;
    SST_VECTOR(const char *) inputs;
    sst_job_settings settings; // The plan's options and saved files.
    uint64_t job_count;

    sst_stage *stage;        // The one input that the sweep table's paths refer to, or NULL.
    const char *stage_stamp; // Of the stage's root layer, taken before the layer was read.
    sst_sweep sweep;

    // These paths are absolute. The project is the deepest folder around both the inputs and the
    // batch's folder. Whatever is inside the project is assumed to move with the batch.
    const char *folder, *jobs_folder, *project;
    const char *built_in_library; // Or NULL.

    const char *simstage_digest;
    const char *inputs_digest; // Of all the inputs together; NULL until it is needed.
    sst_map digests;           // Of files' contents, by their stamps.

    bool resumes; // The folder had results before this command.
    sst_arena arena;
};

// Close the batch whatever the result.
sst_status sst_batch_open(sst_batch *batch, const sst_batch_options *plan);
void sst_batch_close(sst_batch *batch);

// One of the processes that share a batch calls this. It locks the folder, and gives each result
// in the folder to its job. In a new folder it tries a first job. `*lock` must be -1 at first; the
// descriptor that is put there holds the folder until the caller closes it.
sst_status sst_batch_begin(sst_batch *batch, int *lock);

bool sst_batch_is_done(sst_batch *batch, uint64_t job);

// Writes the tables, and for a generator the pack's index. Counts the jobs that did not succeed.
// Unless `all_done`, jobs that are out of date get the status "stale" in place of their results.
sst_status sst_batch_merge(sst_batch *batch, bool all_done, uint64_t *failed);

// Removes what unfinished jobs have left.
void sst_batch_tidy(const sst_batch *batch);
