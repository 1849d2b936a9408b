#include "simstage/probe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "cli/cli.h"

static void show_checks(invocation *call, const sst_probe_check *checks, size_t count, bool passed)
{
    json_t *all = json_object();
    for (const sst_probe_check *check = checks; check < checks + count; check++) {
        bool within = check->value <= check->limit;
        json_object_set_new(all, check->name,
                            json_pack("{s:b, s:o, s:f, s:s, s:s}", "pass", within, "value",
                                      sst_json_number(check->value), "limit", check->limit, "unit",
                                      check->unit, "path", check->path));
        if (!call->result) {
            printf("%s  %-12s %10.3g %-6s limit %-7.3g %s\n", within ? "pass" : "FAIL", check->name,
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

static json_t *sweep_as_json(const sst_joint_sweep *sweep, json_t *faults)
{
    json_t *colliders = *sweep->colliders[0]
                            ? json_pack("[s, s]", sweep->colliders[0], sweep->colliders[1])
                            : json_array();
    return json_pack("{s:s, s:s, s:s, s:b, s:O, s:o, s:o, s:o, s:o, s:o, s:o}", "path", sweep->path,
                     "axis", sweep->axis, "unit", sweep->unit, "pass", !json_array_size(faults),
                     "faults", faults, "low", sst_json_number(sweep->low), "high",
                     sst_json_number(sweep->high), "error", sst_json_number(sweep->error),
                     "tolerance", sst_json_number(sweep->tolerance), "overshoot",
                     sst_json_number(sweep->overshoot), "colliders", colliders);
}

static void show_sweep(void *user, const sst_joint_sweep *sweep)
{
    static const char *const names[] = {"follow", "overshoot", "saturation", "collision"};
    invocation *call = user;
    json_t *faults = json_array();
    for (int i = 0; i < SST_JOINT_CHECKS; i++) {
        if (sweep->failed[i]) {
            json_array_append_new(faults, json_string(names[i]));
        }
    }

    if (call->result) {
        json_array_append_new(json_object_get(call->result, "sweeps"),
                              sweep_as_json(sweep, faults));
    } else {
        printf("%s  %7.3g to %-7.3g %-3s  error %-8.2g ", json_array_size(faults) ? "FAIL" : "pass",
               sweep->low, sweep->high, sweep->unit, sweep->error);
        if (isnan(sweep->overshoot)) {
            printf("%16s", "");
        } else {
            printf("overshoot %3.0f %% ", 100 * sweep->overshoot);
        }
        printf(" %s%s%s\n", sweep->path, *sweep->axis ? "." : "", sweep->axis);
        (void)fflush(stdout);
    }
    json_decref(faults);
}

static sst_status try_joints(invocation *call, sst_stage *stage)
{
    if (call->result) {
        json_object_set_new(call->result, "sweeps", json_array());
    }
    sst_probe_check checks[SST_JOINT_CHECKS];
    sst_status status = sst_probe_joints(stage, (sst_joint_sweep_sink){show_sweep, call}, checks);
    if (checks->name) {
        printf("%s", call->result ? "" : "\n");
        show_checks(call, checks, SST_COUNT(checks), status == SST_OK);
    }
    return status;
}

static sst_status try_mujoco(invocation *call, sst_stage *stage, const sst_probe_options *trial)
{
    sst_probe_check checks[SST_MUJOCO_CHECKS];
    sst_status status = sst_probe_mujoco(stage, trial, checks);
    if (checks->name) {
        show_checks(call, checks, SST_COUNT(checks), status == SST_OK);
    }
    return status;
}

static sst_status try_settling(invocation *call, sst_stage *stage, const sst_probe_options *trial)
{
    sst_probe_check checks[SST_PROBE_CHECKS];
    sst_status status = sst_probe(stage, trial, checks);
    if (checks->name) {
        show_checks(call, checks, SST_COUNT(checks), status == SST_OK);
    }
    return status;
}

// The trials of cables come first, in the order of sst_cable_trial.
enum { DROP = SST_CABLE_DROP, SETTLE, JOINTS, MUJOCO, TRIALS };

static const char *const trial_names[TRIALS] = {"sag",  "coil",   "insert", "lock",
                                                "drop", "settle", "joints", "mujoco"};

static sst_status run_trial(invocation *call, sst_stage *stage, int kind, sst_probe_options trial)
{
    bool of_cables = kind < DROP;
    if (kind == DROP) {
        of_cables = call->operands.count > 2 || sst_has_cables(stage);
        if (trial.drop == 0) {
            trial.drop = of_cables ? 0.05 : 0.5;
        }
    }

    if (of_cables) {
        return try_cables(call, stage, (sst_cable_trial)kind, &trial);
    }
    if (kind == JOINTS) {
        return try_joints(call, stage);
    }
    return kind == MUJOCO ? try_mujoco(call, stage, &trial) : try_settling(call, stage, &trial);
}

static int probe(invocation *call)
{
    sst_probe_options trial = sst_probe_defaults();
    const option options[] = {
        {"--seconds", "S", "how long to watch (default: 3)", .positive = &trial.seconds},
        {"--height", "M", "of a drop, in metres (default: 0.5; for cables, 0.05)",
         .positive = &trial.drop},
        {"--keep-going", NULL, "go on without missing files that are only visual",
         .flag = &call->open.skip_missing_visuals}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    const char *name = call->operands.items[0];
    int kind = 0;
    while (kind < TRIALS && strcmp(name, trial_names[kind]) != 0) {
        kind++;
    }

    if (kind == TRIALS) {
        return usage_error(call,
                           "there is no trial '%s': choose joints, mujoco, settle, drop, sag, "
                           "coil, insert or lock",
                           name);
    }
    if (kind > DROP && call->operands.count > 2) {
        return usage_error(call, "`probe %s` tries the whole file, and takes no prim", name);
    }
    if ((kind < DROP || kind == JOINTS) && trial.seconds != sst_probe_defaults().seconds) {
        return usage_error(call, "--seconds is for `probe settle`, `drop` and `mujoco`");
    }
    if (kind != DROP && trial.drop > 0) {
        return usage_error(call, "--height is for `probe drop`");
    }

    sst_stage *stage;
    sst_status status = sst_stage_open(call->operands.items[1], &call->open, &stage);
    if (status == SST_OK) {
        status = run_trial(call, stage, kind, trial);
    }
    sst_stage_close(stage);
    return finish(call, status);
}

const subcommand probe_command = {
    .name = "probe",
    .operands = "settle|drop|joints|mujoco|sag|coil|insert|lock FILE [CABLE]",
    .fewest_operands = 2,
    .most_operands = 3,
    .summary = "Try an asset in simulation, and a cable against theory.",
    .example = "simstage probe drop mug.usda --height 1",
    .run = probe};
