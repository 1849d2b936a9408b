#include "sim/programs/rhai/vet.h"

#include "sim/programs/rhai/script.h"

typedef struct {
    sst_map excused;
    sst_sink sink;
    bool failed;
} vetting;

// The advice after the semicolon depends on what else the script defines.
static uint64_t key_of(const sst_finding *finding)
{
    return sst_hash_bytes(finding->message, strcspn(finding->message, ";")) | 1;
}

static void excuse(void *user, const sst_finding *finding)
{
    vetting *self = user;
    sst_map_at(&self->excused, key_of(finding), 0)->number = true;
}

static void object(void *user, const sst_finding *finding)
{
    vetting *self = user;
    if (sst_map_get(&self->excused, key_of(finding), 0).number) {
        return;
    }
    self->failed = true;

    sst_finding error = *finding;
    error.severity = SST_ERROR;
    error.hint = "Define it, or correct its spelling or its arguments. Until then this source is "
                 "not used, and any script that is running goes on.";
    if (self->sink.report) {
        self->sink.report(self->sink.user, &error);
    }
}

static void lint(const sst_program *program, sst_sink sink)
{
    const sst_script *state =
        program && program->backend == &sst_rhai_backend ? program->state : NULL;
    if (!state || !state->script) {
        return;
    }
    sst_findings findings;
    sst_findings_init(&findings, sink);
    sst_rhai_lint(state->script, &findings, program->path);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
}

bool sst_program_vet(const sst_program *program, const sst_program *running)
{
    vetting self = {.sink = program->findings->sink};
    if (running && running->phase != SST_PROGRAM_FAULTED) {
        lint(running, (sst_sink){excuse, &self});
    }
    lint(program, (sst_sink){object, &self});
    sst_map_free(&self.excused);
    return !self.failed;
}
