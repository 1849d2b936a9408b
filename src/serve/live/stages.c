#include "serve/live/stages.h"

#include "base/assert.h"
#include "sim/programs/lifecycle.h"

void sst_live_stages_free(sst_live_stages *stages)
{
    for (size_t i = 0; i < stages->retired.count; i++) {
        sst_stage_close(stages->retired.items[i]);
    }
    free((void *)stages->retired.items);
    sst_stage_close(stages->running);
}

void sst_live_stages_replace(sst_live_stages *stages, sst_stage *stage, size_t errors,
                             const sst_runtime *runtime)
{
    SST_ASSERT(stages->running && stage != stages->running);
    SST_PUSH(&stages->retired, stages->running);
    stages->running = stage;
    stages->errors = errors;
    stages->revision++;
    sst_live_stages_close_unused(stages, runtime);
}

static bool is_in_use(const sst_stage *stage, const sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        if (runtime->programs->all.items[i]->origin == stage) {
            return true;
        }
    }
    return false;
}

void sst_live_stages_close_unused(sst_live_stages *stages, const sst_runtime *runtime)
{
    size_t kept = 0;
    for (size_t i = 0; i < stages->retired.count; i++) {
        sst_stage *stage = stages->retired.items[i];
        if (is_in_use(stage, runtime)) {
            stages->retired.items[kept++] = stage;
        } else {
            sst_stage_close(stage);
        }
    }
    stages->retired.count = kept;
}

void sst_live_stages_flush_retired(const sst_live_stages *stages)
{
    for (size_t i = 0; i < stages->retired.count; i++) {
        sst_findings_flush(&stages->retired.items[i]->context->findings);
    }
}
