// What can be wrong with a URDF, and what URDF cannot hold.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_urdf_syntax, sst_rule_urdf_value, sst_rule_urdf_tree,
    sst_rule_urdf_roots, sst_rule_urdf_xacro, sst_rule_urdf_xacro_failed, sst_rule_urdf_package,
    sst_rule_urdf_path_guessed, sst_rule_urdf_inertia, sst_rule_urdf_no_mass, sst_rule_urdf_limit,
    sst_rule_urdf_start, sst_rule_urdf_mimic, sst_rule_urdf_shape, sst_rule_urdf_material,
    sst_rule_urdf_unread, sst_rule_urdf_other_tool, sst_rule_urdf_up_axis, sst_rule_urdf_degrees,
    sst_rule_no_urdf_form;
