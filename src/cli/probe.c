#include "simstage/probe.h"

#include <stdio.h>
#include <string.h>

#include "cli/physics.h"

static void show_checks(invocation *call, const sst_check *checks, bool passed)
{
    json_t *all = json_object();
    for (const sst_check *it = checks; it < checks + SST_PROBE_CHECKS; it++) {
        bool within = it->value <= it->limit;
        json_object_set_new(all, it->name,
                            json_pack("{s:b, s:o, s:f, s:s, s:s}", "pass", within, "value",
                                      number_json(it->value), "limit", it->limit, "unit", it->unit,
                                      "path", it->path));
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

static int probe(invocation *call)
{
    sst_probe_options trial = sst_probe_defaults();
    const option options[] = {
        {"--seconds", "S", "how long to watch (default: 3)", .positive = &trial.seconds},
        {"--height", "M", "of a drop, in metres (default: 0.5)", .positive = &trial.drop}};
    if (!parse_arguments(call, options, sizeof options / sizeof *options)) {
        return call->exit_status;
    }
    const char *kind = call->operands.items[0];
    bool drops = strcmp(kind, "drop") == 0;
    if (!drops && strcmp(kind, "settle") != 0) {
        return usage_error(call, "there is no trial '%s': choose settle or drop", kind);
    }
    if (!drops && trial.drop > 0) {
        return usage_error(call, "--height is for `probe drop`");
    }
    trial.drop = drops && trial.drop == 0 ? 0.5 : trial.drop;
    sst_stage *stage;
    sst_check checks[SST_PROBE_CHECKS] = {0};
    sst_status status = sst_stage_open(call->operands.items[1], &call->open, &stage);
    status = status == SST_OK ? sst_probe(stage, &trial, checks) : status;
    if (checks->name) {
        show_checks(call, checks, status == SST_OK);
    }
    sst_stage_close(stage);
    return finish(call, status);
}

const subcommand probe_command = {.name = "probe",
                                  .operands = "settle|drop FILE",
                                  .fewest_operands = 2,
                                  .most_operands = 2,
                                  .summary = "Try whether an asset survives being simulated.",
                                  .example = "simstage probe drop mug.usda --height 1",
                                  .run = probe};
