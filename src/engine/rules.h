// How a simulation can fail.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_diverged, sst_rule_unconverged, sst_rule_unsolved, sst_rule_crushed,
    sst_rule_fast_spin, sst_rule_spring_damped, sst_rule_engine_failed;
