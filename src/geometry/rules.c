#include "geometry/rules.h"

const sst_rule sst_rule_stage_units = {
    "geometry/stage-units", SST_WARNING,
    "Give units and time codes a finite value above zero, and upAxis \"Y\" or \"Z\"."};
const sst_rule sst_rule_xform_op = {
    "geometry/xform-op", SST_WARNING,
    "List in xformOpOrder only operations that the prim authors, each with a finite value."};
const sst_rule sst_rule_mesh_topology = {
    "geometry/mesh-topology", SST_WARNING,
    "faceVertexCounts must add up to the length of faceVertexIndices, which index finite points."};
const sst_rule sst_rule_shape_size = {"geometry/shape-size", SST_WARNING,
                                      "Give the shape a finite size and scale, other than zero."};
const sst_rule sst_rule_material_binding = {"geometry/material-binding", SST_WARNING,
                                            "Bind a Material prim that is on the stage."};
