#include "sim/programs/rhai/vet.h"

#include "sim/programs/rhai/script.h"

typedef struct {
    sst_map excused;
    sst_sink sink;
    bool failed;
} name_check;

// The key leaves out the advice after the semicolon, which depends on what else the script defines.
static uint64_t key_of(const sst_finding *finding)
{
    return sst_hash_bytes(finding->message, strcspn(finding->message, ";")) | 1;
}

static void excuse(void *user, const sst_finding *finding)
{
    name_check *check = user;
    sst_map_at(&check->excused, key_of(finding), 0)->number = true;
}

static void report_unless_excused(void *user, const sst_finding *finding)
{
    name_check *check = user;
    if (sst_map_get(&check->excused, key_of(finding), 0).number) {
        return;
    }
    check->failed = true;

    sst_finding error = *finding;
    error.severity = SST_ERROR;
    error.hint = "Define it, or correct its spelling or its arguments. Until then this source is "
                 "not used, and any script that is running goes on.";
    if (check->sink.report) {
        check->sink.report(check->sink.user, &error);
    }
}

static void lint(const sst_program *program, sst_sink sink)
{
    if (!program || program->backend != &sst_rhai_backend) {
        return;
    }
    const sst_script *state = program->state;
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
    name_check check = {.sink = program->findings->sink};
    if (running && running->phase != SST_PROGRAM_FAULTED) {
        lint(running, (sst_sink){excuse, &check});
    }
    lint(program, (sst_sink){report_unless_excused, &check});
    sst_map_free(&check.excused);
    return !check.failed;
}
