#include "simstage/probe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "cli/cli.h"

static void show_checks(invocation *call, const sst_probe_check *checks, bool passed)
{
    json_t *all = json_object();
    for (const sst_probe_check *check = checks; check < checks + SST_PROBE_CHECKS; check++) {
        bool within = check->value <= check->limit;
        json_object_set_new(all, check->name,
                            json_pack("{s:b, s:o, s:f, s:s, s:s}", "pass", within, "value",
                                      sst_json_number(check->value), "limit", check->limit, "unit",
                                      check->unit, "path", check->path));
        if (!call->result) {
            printf("%s  %-12s %10.3g %-4s limit %-7.3g %s\n", within ? "pass" : "FAIL", check->name,
                   check->value, check->unit, check->limit, check->path);
        }
    }

    if (call->result) {
        json_object_set(call->result, "checks", all);
    } else {
        printf("\n%s\n", passed ? "PASS" : "FAIL");
    }
    json_decref(all);
}

static void show_measurement(void *user, const sst_measurement *result)
{
    invocation *call = user;
    bool within = result->measured >= result->low && result->measured <= result->high;
    if (call->result) {
        json_array_append_new(
            json_object_get(call->result, "measurements"),
            json_pack("{s:s, s:s, s:s, s:b, s:o, s:o, s:o, s:o}", "name", result->name, "path",
                      result->path, "unit", result->unit, "pass", within, "measured",
                      sst_json_number(result->measured), "theory", sst_json_number(result->theory),
                      "low", sst_json_number(result->low), "high", sst_json_number(result->high)));
        return;
    }

    printf("%s  %-34s %9.4g %-3s  theory %-9.4g", within ? "pass" : "FAIL", result->name,
           result->measured, result->unit, result->theory);
    if (isfinite(result->low) && isfinite(result->high)) {
        printf(" %+8.2f %%   ", 100 * (result->measured / result->theory - 1));
    } else if (isfinite(result->low)) {
        printf(" >= %-9.4g", result->low);
    } else {
        printf(" <= %-9.4g", result->high);
    }
    printf(" %s\n", result->path);
    (void)fflush(stdout);
}

static sst_status try_cables(invocation *call, sst_stage *stage, sst_cable_trial kind,
                             const sst_probe_options *trial)
{
    if (call->result) {
        json_object_set_new(call->result, "measurements", json_array());
    }
    const char *cable = call->operands.count > 2 ? call->operands.items[2] : NULL;
    sst_status status =
        sst_probe_cables(stage, kind, cable, trial, (sst_measurement_sink){show_measurement, call});
    if (!call->result && status != SST_ERROR_ARGUMENT) {
        printf("\n%s\n", status == SST_OK ? "PASS" : "FAIL");
    }
    return status;
}

static int probe(invocation *call)
{
    sst_probe_options trial = sst_probe_defaults();
    const option options[] = {
        {"--seconds", "S", "how long to watch (default: 3)", .positive = &trial.seconds},
        {"--height", "M", "of a drop, in metres (default: 0.5; for cables, 0.05)",
         .positive = &trial.drop}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    const char *kind = call->operands.items[0];
    static const char *const cable_trials[] = {"sag", "coil", "insert", "lock", "drop"};
    int chosen = SST_CABLE_DROP;
    while (chosen >= 0 && strcmp(kind, cable_trials[chosen]) != 0) {
        chosen--;
    }

    bool drops = chosen == SST_CABLE_DROP;
    if (chosen < 0 && strcmp(kind, "settle") != 0) {
        return usage_error(
            call, "there is no trial '%s': choose settle, drop, sag, coil, insert or lock", kind);
    }
    if (chosen < 0 && call->operands.count > 2) {
        return usage_error(call, "`probe settle` tries the whole file, and takes no prim");
    }
    if (chosen >= 0 && !drops && trial.seconds != sst_probe_defaults().seconds) {
        return usage_error(call, "--seconds is for `probe settle` and `probe drop`");
    }
    if (!drops && trial.drop > 0) {
        return usage_error(call, "--height is for `probe drop`");
    }

    sst_stage *stage;
    sst_probe_check checks[SST_PROBE_CHECKS] = {0};
    sst_status status = sst_stage_open(call->operands.items[1], &call->open, &stage);
    bool drops_cables = drops && stage && (call->operands.count > 2 || sst_has_cables(stage));
    if (trial.drop == 0 && drops) {
        trial.drop = drops_cables ? 0.05 : 0.5;
    }

    if (status == SST_OK && (drops_cables || (chosen >= 0 && !drops))) {
        status = try_cables(call, stage, (sst_cable_trial)chosen, &trial);
    } else if (status == SST_OK) {
        status = sst_probe(stage, &trial, checks);
    }
    if (checks->name) {
        show_checks(call, checks, status == SST_OK);
    }
    sst_stage_close(stage);
    return finish(call, status);
}

const subcommand probe_command = {.name = "probe",
                                  .operands = "settle|drop|sag|coil|insert|lock FILE [CABLE]",
                                  .fewest_operands = 2,
                                  .most_operands = 3,
                                  .summary =
                                      "Try an asset in simulation, and a cable against theory.",
                                  .example = "simstage probe drop mug.usda --height 1",
                                  .run = probe};
