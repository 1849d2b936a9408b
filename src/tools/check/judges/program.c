// The rules for programs and wires. src/sim finds the faults, in the same way as before a run.
#include "sim/rules.h"
#include "sim/runtime/check.h"
#include "tools/check/checker.h"

static void check_programs(sst_checker *checker, const sst_prim *root)
{
    if (root->stage->expanded) {
        sst_programs_check(root->stage, checker->now.physics, &checker->settings->departures,
                           checker->settings->host, &checker->context->findings);
    }
}

static const sst_check_rule rules[] = {
    {{.severity = SST_ERROR},
     "A program with no source, or with one that is not selected.",
     .check = check_programs,
     .scope = SST_ON_SCENE,
     .adopts = &sst_rule_program_arm,
     .prompts = true},
    {{.severity = SST_ERROR},
     "A source that is missing, or not typed as an asset.",
     .adopts = &sst_rule_program_source},
    {{.severity = SST_ERROR},
     "An extension that selects no language, or an unknown driver.",
     .adopts = &sst_rule_program_backend},
    {{.severity = SST_ERROR},
     "A wire to or from a port that is not there.",
     .adopts = &sst_rule_wire},
    {{.severity = SST_INFO},
     "An OmniGraph, which `run` leaves out. Its connections are not wires.",
     .adopts = &sst_rule_omnigraph},
    {{.severity = SST_ERROR},
     "A motor, gearbox, wheel, steering, strut or damper that acts on nothing.",
     .adopts = &sst_rule_idle_part}};

const sst_rule_table sst_program_rules = SST_PHYSICS_TABLE("Programs", 0, rules);
