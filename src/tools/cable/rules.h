// What can be wrong with a catalog of cables, or with the options of `generate cable`.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_cable_field, sst_rule_cable_unknown, sst_rule_cable_option,
    sst_rule_cable_misfit;
