// The faults that composition and value resolution can find.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_missing_asset, sst_rule_bad_schema, sst_rule_unsupported_format,
    sst_rule_missing_prim, sst_rule_cycle, sst_rule_bad_offset, sst_rule_bad_relocate,
    sst_rule_bad_expression, sst_rule_missing_variant, sst_rule_opinion_in_instance,
    sst_rule_target_out_of_scope, sst_rule_wrong_type, sst_rule_bad_clips, sst_rule_bad_collection,
    sst_rule_program_outside_package, sst_rule_bad_option, sst_rule_moved_layer,
    sst_rule_moved_program, sst_rule_broken_layer, sst_rule_overwrites_input, sst_rule_not_packed,
    sst_rule_missing_visuals;
