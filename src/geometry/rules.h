// What can be wrong with transforms and shapes.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_stage_units, sst_rule_xform_op, sst_rule_mesh_topology,
    sst_rule_shape_size, sst_rule_material_binding;
