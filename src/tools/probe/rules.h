// How an asset can fail a trial.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_probe_overlap, sst_rule_probe_explosion, sst_rule_probe_jitter,
    sst_rule_probe_penetration, sst_rule_probe_drift, sst_rule_probe_broke, sst_rule_probe_moving,
    sst_rule_probe_falls, sst_rule_probe_empty, sst_rule_probe_mismatch, sst_rule_probe_no_cable;

// Of `probe joints` and `probe mujoco`.
extern const sst_rule sst_rule_probe_short, sst_rule_probe_overshoot, sst_rule_probe_saturated,
    sst_rule_probe_collision, sst_rule_probe_undriven, sst_rule_probe_untried,
    sst_rule_probe_parted, sst_rule_probe_sensitive, sst_rule_probe_moved;
