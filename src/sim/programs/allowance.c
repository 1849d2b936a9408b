#include "sim/programs/allowance.h"

#include "base/stop.h"
#include "sim/programs/adapter.h"
#include "sim/programs/lifecycle.h"
#include "sim/rules.h"

// The limits of a served scene, in seconds. The first is for the start and the first period, in
// which programs load their data. The second is for each period after that.
#define SERVED_FIRST_LIMIT 2.0
#define SERVED_LIMIT 1.0

// The programs of a tick share SERVED_LIMIT, but one that has used less than this is not to blame.
#define BLAMELESS 0.05

// A healthy program ends its period and its last event within this, so a stop loses nothing.
#define STOPPING_GRACE 0.5

sst_allowance sst_allowance_for(sst_program *program, double offline_limit)
{
    const sst_runtime *runtime = program->runtime;
    sst_allowance allowance = {.program = program, .limit = offline_limit};
    if (runtime->options.patience > 0) {
        allowance.limit = runtime->options.patience;
    } else if (runtime->host.serves) {
        allowance.limit = SERVED_FIRST_LIMIT;
    }
    return allowance;
}

void sst_allowance_renew(sst_allowance *allowance)
{
    const sst_runtime *runtime = allowance->program->runtime;
    allowance->used = 0;
    allowance->periods = SST_MIN(allowance->periods + 1, 2);
    if (allowance->periods == 2 && runtime->host.serves && runtime->options.patience == 0) {
        allowance->limit = SERVED_LIMIT;
    }
}

// Whether the programs of a served scene have together kept its clients waiting too long.
static bool overruns_tick(const sst_allowance *allowance, double seconds)
{
    sst_runtime *runtime = allowance->program->runtime;
    if (!runtime->host.serves || allowance->periods < 2 || runtime->options.patience > 0) {
        return false;
    }

    if (runtime->programs->allowance_tick != runtime->ticks) {
        runtime->programs->allowance_tick = runtime->ticks;
        runtime->programs->allowance_used = 0;
    }
    runtime->programs->allowance_used += seconds;
    return runtime->programs->allowance_used > SERVED_LIMIT && allowance->used > BLAMELESS;
}

void sst_allowance_refund(sst_allowance *allowance)
{
    sst_runtime *runtime = allowance->program->runtime;
    runtime->programs->allowance_used =
        fmax(runtime->programs->allowance_used - allowance->used, 0);
    allowance->used = 0;
}

sst_allowance_state sst_allowance_spend(sst_allowance *allowance, double seconds)
{
    allowance->used += seconds;
    if (sst_stop_requested()) {
        allowance->since_stop += seconds;
    }

    if (allowance->since_stop > STOPPING_GRACE) {
        sst_runtime *runtime = allowance->program->runtime;
        runtime->interrupted = allowance->was_cut = true;
        sst_program_report(allowance->program, &sst_rule_program_interrupted, (sst_location){0},
                           "the run was stopped while this program was at work, at %g s",
                           runtime->time);
        return SST_ALLOWANCE_INTERRUPTED;
    }

    bool overdue = overruns_tick(allowance, seconds) || allowance->used > allowance->limit;
    return overdue ? SST_ALLOWANCE_OVERDUE : SST_ALLOWANCE_LEFT;
}

bool sst_allowance_report(const sst_allowance *allowance, const sst_rule *rule, const char *subject)
{
    return sst_program_report(
        allowance->program, rule, (sst_location){0},
        "at %g s, %s within %g s%s, and was stopped; --patience gives it longer",
        allowance->program->runtime->time, subject, allowance->limit,
        allowance->used > allowance->limit ? "" : ", which the programs of a tick share");
}
