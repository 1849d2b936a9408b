// One job of a batch: what it is, how it is run, and what it leaves in its folder.
#pragma once

#include "tools/batch/batch.h"

// ---- job.c: what a job is ----

typedef struct {
    uint64_t number;
    const char *input; // Each of these three is NULL where the batch has none.
    const char *seed;
    const char **cells;
} sst_job;

sst_job sst_batch_job(const sst_batch *batch, uint64_t number, sst_arena *arena);

// What tells a job from the others, in the order of the results' columns.
json_t *sst_job_parameters(const sst_batch *batch, sst_job job, sst_arena *arena);

// A digest of what a job is asked to do. The job's number and its notes are left out.
const char *sst_job_key(const sst_batch *batch, sst_job job, sst_arena *arena);

// The command line of a job that writes into `folder`, which this prepares. NULL after an error has
// been reported.
const char **sst_job_arguments(sst_batch *batch, sst_job job, const char *folder, sst_arena *arena);

// ---- overlay.c: a row's attributes, as a layer over the input ----

bool sst_job_has_overlay(const sst_batch *batch, sst_job job);
bool sst_job_write_overlay(sst_batch *batch, sst_job job, const char *file, sst_arena *arena);

// The file that the cell of an asset's column names; NULL for any other cell, and for an address
// or an absolute path, which are used as they are.
const char *sst_job_asset(const sst_batch *batch, const sst_sweep_column *column, const char *cell,
                          sst_arena *arena);

// Refuses a batch whose overlays would be checked under other settings than its input.
sst_status sst_overlay_check_place(sst_batch *batch);

// Refuses a --set that holds a port whose attribute the table sweeps.
sst_status sst_overlay_check_settings(sst_batch *batch);

// ---- paths.c: names of files that hold wherever the project is ----

// `path` relative to `folder`, with as few folders named as possible, and with no "./".
const char *sst_path_from(const char *folder, const char *path, sst_arena *arena);

// Rewrites the paths in text that a job has printed. Files in the job's `folder` become relative to
// that folder, and files in the project relative to the batch's parent. `folder` may be NULL.
const char *sst_batch_unanchor(const sst_batch *batch, const char *folder, const char *text,
                               sst_arena *arena);

// ---- result.c: result.json ----

typedef struct {
    int exit;  // As a shell has it: the status, or 128 plus the signal that ended the job.
    bool late; // The batch stopped the job at its timeout.
    const char *printed;
} sst_job_ending;

// Makes the job's result.json. It also tidies the log in the job's unfinished `folder`.
json_t *sst_job_result(const sst_batch *batch, sst_job job, const char *folder,
                       sst_job_ending ending, sst_arena *arena);

json_t *sst_batch_result(const sst_batch *batch, uint64_t job); // NULL where there is none.

// ---- job_folder.c: where results are kept ----

const char *sst_batch_job_folder(const sst_batch *batch, uint64_t job, sst_arena *arena);

// The JSON file of that name in a folder; NULL where it cannot be read.
json_t *sst_json_in(const char *folder, const char *name);
int sst_json_save(const json_t *value, const char *folder, const char *name, size_t flags);

// Gives a finished job's `folder` its final name, in place of any older result.
sst_status sst_job_keep(sst_batch *batch, uint64_t job, const char *folder);

// Moves each result to the folder of the job that now has its key, and the rest into earlier/.
sst_status sst_batch_arrange(sst_batch *batch);

// Moves a file or a folder into earlier/, under a name like `name` that is free. Returns where it
// went, or NULL after reporting.
const char *sst_batch_set_aside(sst_batch *batch, const char *path, const char *name,
                                sst_arena *arena);

// ---- folder.c ----

// Moves the tables from `staging` into the batch's folder, and notes that they are the batch's own.
sst_status sst_batch_publish(sst_batch *batch, const char *staging);
