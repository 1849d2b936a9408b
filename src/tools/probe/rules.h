// How an asset can fail a trial.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_probe_overlap, sst_rule_probe_explosion, sst_rule_probe_jitter,
    sst_rule_probe_penetration, sst_rule_probe_drift, sst_rule_probe_broke, sst_rule_probe_moving,
    sst_rule_probe_falls, sst_rule_probe_empty, sst_rule_probe_mismatch, sst_rule_probe_no_cable;
