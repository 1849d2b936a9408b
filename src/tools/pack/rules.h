// What can be wrong with a pack or a layout.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_pack_exists, sst_rule_pack_not_empty, sst_rule_pack_manifest,
    sst_rule_pack_table, sst_rule_pack_stage, sst_rule_pack_identity, sst_rule_pack_attribute,
    sst_rule_pack_link, sst_rule_pack_variant, sst_rule_pack_engine_data,
    sst_rule_pack_engine_layer, sst_rule_pack_newton_inertia, sst_rule_pack_ground;

extern const sst_rule sst_rule_layout_dimension, sst_rule_layout_number_kept, sst_rule_layout_axis,
    sst_rule_layout_program, sst_rule_layout_reach, sst_rule_layout_foreign_file,
    sst_rule_layout_set_moved;
