// What can be wrong with transforms, shapes, materials, lights and cameras.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_stage_units, sst_rule_xform_op, sst_rule_mesh_topology,
    sst_rule_shape_size, sst_rule_material_binding, sst_rule_primvar, sst_rule_subset,
    sst_rule_subdivision, sst_rule_normals_unused, sst_rule_nurbs, sst_rule_trim,
    sst_rule_curve_topology, sst_rule_no_widths, sst_rule_instancer, sst_rule_shape_token,
    sst_rule_too_many_instances, sst_rule_shader_network, sst_rule_shader_input,
    sst_rule_texture_image, sst_rule_light, sst_rule_camera;

// These name limits of simstage's drawing, not faults of the stage.
extern const sst_rule sst_rule_not_drawn, sst_rule_not_applied, sst_rule_shader_fallback;
