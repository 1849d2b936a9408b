// A job's fingerprint.json: all that its result depends on, and the files that it wrote.
//
// Which files a job depends on is not guessed from its scene. The job logs each file that it reads
// or looks for (base/reads.h), and the batch then takes a digest of each.
#pragma once

#include "tools/batch/job.h"

#define SST_FINGERPRINT_FILE "fingerprint.json"

// ---- digest.c ----

void sst_digest_add(uint64_t *digest, const char *text);
const char *sst_digest_text(uint64_t digest, sst_arena *arena);

// The digest of a file's contents, or a word such as "missing". An unchanged file is read once.
const char *sst_file_digest(sst_batch *batch, const char *path, sst_arena *arena);

// ---- dependencies.c: the kinds of thing that a result depends on ----

typedef enum {
    SST_DEPENDS_ON_CONTENTS,
    SST_DEPENDS_ON_KIND,    // Whether a path is a file, a folder or nothing.
    SST_DEPENDS_ON_LISTING, // The names in a folder.
    SST_DEPENDS_ON_ABOVE,   // How many folders, from a path's own upward, hold something so named.
    SST_DEPENDS_ON_OTHER,   // One of the names below.
    SST_DEPENDENCY_KINDS
} sst_dependency_kind;

#define SST_DEPENDENCY_SIMSTAGE "simstage"
#define SST_DEPENDENCY_PYTHON "python"
#define SST_DEPENDENCY_MODELICA "MODELICAPATH"
#define SST_DEPENDENCY_INPUTS "all inputs"

// How a fingerprint names a path: relative to the batch's folder if the file is likely to move with
// the batch, by a lunco:// address in the built-in library, and otherwise as an absolute path.
const char *sst_batch_stored_name(const sst_batch *batch, const char *path, sst_arena *arena);

// Notes the present state of a dependency in a fingerprint.
void sst_dependency_add(sst_batch *batch, json_t *fingerprint, sst_dependency_kind kind,
                        const char *name, sst_arena *arena);

// Whether every dependency is as the fingerprint has it.
bool sst_dependencies_hold(sst_batch *batch, const json_t *fingerprint);

// ---- fingerprint.c ----

// For a job that has just ended in `folder` and has logged its reads. NULL after reporting.
json_t *sst_fingerprint_take(sst_batch *batch, sst_job job, const char *folder, const char *log);
