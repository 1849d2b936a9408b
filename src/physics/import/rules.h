// What can be wrong with a file of URDF, MJCF or a mesh, whichever of those it is.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_import_unavailable, sst_rule_import_limit, sst_rule_missing_mesh,
    sst_rule_unreadable_mesh, sst_rule_texture_dropped, sst_rule_mesh_detail, sst_rule_weak_joint,
    sst_rule_overlay_of_model, sst_rule_import_option;

// Of MJCF alone.
extern const sst_rule sst_rule_mjcf_invalid, sst_rule_mjcf_file, sst_rule_mjcf_doubtful,
    sst_rule_mjcf_unsupported, sst_rule_mjcf_base, sst_rule_mjcf_left_out;
