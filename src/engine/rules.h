// How a simulation can fail.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_diverged, sst_rule_engine_failed;
