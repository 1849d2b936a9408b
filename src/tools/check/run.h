// One call of sst_check: the files that it checks, and what they share.
#pragma once

#include "tools/check/baseline.h"

// One file, or one pack, to check.
typedef struct {
    sst_verdict verdict;
    const char *absolute;
    bool searched;   // It was found in a folder.
    bool pack;       // It is a folder, to be checked as a whole.
    bool part;       // Another file uses it and supplies what it lacks, so it is checked there.
    bool dependent;  // Nobody named it. It is opened only to check the parts that it uses.
    bool sought;     // The files that use it have been looked for.
    bool unwritable; // Its cures could not be saved.
    char *copy;      // The name of the copy that --fix kept of it, which the job owns; or NULL.
} sst_check_job;

typedef struct sst_dependent_index sst_dependent_index;

// sst_check owns this on its stack. While workers run, each writes only to its own job.
typedef struct {
    const sst_check_options *options;
    sst_findings findings; // About the call itself.
    sst_settings_cache settings;
    SST_VECTOR(sst_check_job) jobs;
    sst_map by_file;        // From an absolute path to the job's index plus one.
    size_t packs, excluded; // How many jobs are packs, and how many paths the settings left out.
    sst_dependent_index *dependents; // NULL until a file needs it.
    sst_baseline baseline;           // Its file is NULL where none was given.
    size_t known;                    // How many findings the baseline accounts for.
    pthread_mutex_t progress_lock;   // For `done`, and for the calls that report it.
    size_t done;                     // How many jobs of the present pass are finished.
    sst_status status;
    bool curing;  // Files that lack separators are read, so that all their faults are seen at once.
    bool stopped; // A request to stop came, so the verdicts are incomplete.
    sst_arena arena;
} sst_check_run;

// ---- jobs.c ----

// Adds the jobs for a file or a folder.
void sst_check_add_path(sst_check_run *run, const char *path);

void sst_check_add_job(sst_check_run *run, sst_check_job job);
sst_check_job *sst_check_job_for(const sst_check_run *run, const char *absolute); // Or NULL.

// Notes a status. A failure of the call outranks a fault of the input.
void sst_check_fail(sst_check_run *run, sst_status status);

// ---- dependents.c ----

// Adds a job for each file nearby that may use one of the incomplete layers among the jobs.
void sst_check_add_dependents(sst_check_run *run);
void sst_dependent_index_destroy(sst_dependent_index *index); // Accepts NULL.
