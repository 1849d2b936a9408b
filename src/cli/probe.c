#include "simstage/probe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/physics.h"

static void show_checks(invocation *call, const sst_probe_check *checks, bool passed)
{
    json_t *all = json_object();
    for (const sst_probe_check *it = checks; it < checks + SST_PROBE_CHECKS; it++) {
        bool within = it->value <= it->limit;
        json_object_set_new(all, it->name,
                            json_pack("{s:b, s:o, s:f, s:s, s:s}", "pass", within, "value",
                                      sst_json_number(it->value), "limit", it->limit, "unit",
                                      it->unit, "path", it->path));
        if (!call->result) {
            printf("%s  %-12s %10.3g %-4s limit %-7.3g %s\n", within ? "pass" : "FAIL", it->name,
                   it->value, it->unit, it->limit, it->path);
        }
    }

    if (call->result) {
        json_object_set(call->result, "checks", all);
    } else {
        printf("\n%s\n", passed ? "PASS" : "FAIL");
    }
    json_decref(all);
}

static void show_measurement(void *user, const sst_measurement *it)
{
    invocation *call = user;
    bool within = it->measured >= it->low && it->measured <= it->high;
    if (call->result) {
        json_array_append_new(
            json_object_get(call->result, "measurements"),
            json_pack("{s:s, s:s, s:s, s:b, s:o, s:o, s:o, s:o}", "name", it->name, "path",
                      it->path, "unit", it->unit, "pass", within, "measured",
                      sst_json_number(it->measured), "theory", sst_json_number(it->theory), "low",
                      sst_json_number(it->low), "high", sst_json_number(it->high)));
        return;
    }

    printf("%s  %-34s %9.4g %-3s  theory %-9.4g", within ? "pass" : "FAIL", it->name, it->measured,
           it->unit, it->theory);
    if (isfinite(it->low) && isfinite(it->high)) {
        printf(" %+8.2f %%   ", 100 * (it->measured / it->theory - 1));
    } else {
        printf(" %s %-9.4g",
               isfinite(it->low) ? ">=" : "<=", isfinite(it->low) ? it->low : it->high);
    }
    printf(" %s\n", it->path);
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
    if (!parse_arguments(call, options, sizeof options / sizeof *options)) {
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
    if (status == SST_OK && chosen >= 0 &&
        (!drops || call->operands.count > 2 || sst_has_cables(stage))) {
        trial.drop = trial.drop == 0 ? 0.05 : trial.drop;
        status = try_cables(call, stage, (sst_cable_trial)chosen, &trial);
    } else if (status == SST_OK) {
        trial.drop = drops && trial.drop == 0 ? 0.5 : trial.drop;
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
