#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_prepare_option, sst_rule_prepare_size, sst_rule_prepare_empty,
    sst_rule_prepare_not_rigid, sst_rule_prepare_left_out, sst_rule_prepare_animated,
    sst_rule_prepare_open, sst_rule_prepare_mended, sst_rule_prepare_loose_fit,
    sst_rule_prepare_density, sst_rule_prepare_missing_file, sst_rule_prepare_cards,
    sst_rule_prepare_thick_wall;
