// A baseline: the findings that a team has accepted for now, so that only new ones fail.
#pragma once

#include <jansson.h>

#include "tools/check/verdict.h"

// Set `file` and `findings`, and zero the rest.
typedef struct {
    const char *file;
    sst_findings *findings;
    json_t *entries;   // As read; or, for an update, as they are to be written.
    sst_map left;      // How many more findings each key accounts for.
    bool is_elsewhere; // The entries are about no file among those checked.
    sst_arena arena;
} sst_baseline;

// Reads the entries, for a check of these paths. Reports any failure.
sst_status sst_baseline_read(sst_baseline *baseline, const char *const *paths, size_t count);

// Starts with no entries. Reports and fails if that would replace a file that is no baseline.
sst_status sst_baseline_start(sst_baseline *baseline);

// Whether an entry accounts for a finding. Each entry accounts for one.
bool sst_baseline_claim(sst_baseline *baseline, const sst_kept_finding *kept);

void sst_baseline_add(sst_baseline *baseline, const sst_kept_finding *kept);
sst_status sst_baseline_write(sst_baseline *baseline);
void sst_baseline_free(sst_baseline *baseline);
