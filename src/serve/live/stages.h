// The open stages of a served scene: the one that runs, and earlier ones that are still in use.
//
// A program that outlives a change still points into the stage that it came from. That stage is
// retired, and stays open until no program has it as its origin.
#pragma once

#include "sim/scene/state.h"

// Zeroed has no stage.
typedef struct sst_live_stages {
    sst_stage *running;

    // The errors of composing the running stage. The first stage may have some, so that they can be
    // mended while it runs. No later stage may have more than the one that it replaces.
    size_t errors;

    // Goes up whenever clients must read the scene again: for each new stage, and each new world.
    uint64_t revision;

    SST_VECTOR(sst_stage *) retired;
} sst_live_stages;

// Close the world first.
void sst_live_stages_free(sst_live_stages *stages);

// Takes a stage that `runtime` has just begun to run, and retires the one before.
void sst_live_stages_replace(sst_live_stages *stages, sst_stage *stage, size_t errors,
                             const sst_runtime *runtime);

// Closes each retired stage that no program of the runtime came from.
void sst_live_stages_close_unused(sst_live_stages *stages, const sst_runtime *runtime);

// Flushes what programs have reported to the retired stages.
void sst_live_stages_flush_retired(const sst_live_stages *stages);
