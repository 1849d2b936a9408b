// What can be wrong with the physics of a stage or a description, and what is not simulated.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_physics_value, sst_rule_physics_target, sst_rule_physics_schema,
    sst_rule_physics_unread, sst_rule_physics_unsupported, sst_rule_physics_tuning,
    sst_rule_physics_animated, sst_rule_physics_approximated, sst_rule_moving_triangles,
    sst_rule_rough_decomposition, sst_rule_ground_friction, sst_rule_no_mass,
    sst_rule_impossible_inertia, sst_rule_nested_body, sst_rule_joint_apart, sst_rule_loop_cut,
    sst_rule_physics_refused, sst_rule_no_usd_form, sst_rule_no_mjcf_form, sst_rule_physics_format,
    sst_rule_visual_dropped, sst_rule_stacked_joints, sst_rule_vendors_disagree,
    sst_rule_velocity_frame, sst_rule_velocity_axes;

// Of the export to MJCF.
extern const sst_rule sst_rule_mjcf_changed, sst_rule_mjcf_parts, sst_rule_mjcf_refused,
    sst_rule_mjcf_unstable, sst_rule_no_mujoco;
