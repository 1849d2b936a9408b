#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_program_arm, sst_rule_program_source, sst_rule_program_backend,
    sst_rule_program_setting, sst_rule_program_trust, sst_rule_program_port, sst_rule_program_hook,
    sst_rule_program_fault, sst_rule_program_command, sst_rule_program_overrun,
    sst_rule_program_held, sst_rule_program_unsettled, sst_rule_program_reloaded,
    sst_rule_program_unsupported, sst_rule_wire, sst_rule_wire_realtime, sst_rule_port_unused,
    sst_rule_port_value, sst_rule_port_setting, sst_rule_body_escaped, sst_rule_python_syntax,
    sst_rule_python_runtime, sst_rule_python_process, sst_rule_python_absent, sst_rule_tree_syntax,
    sst_rule_tree_runtime, sst_rule_event_flood, sst_rule_vehicle_refused, sst_rule_vehicle_kernel,
    sst_rule_idle_part, sst_rule_omnigraph;

extern const sst_rule sst_rule_network_source, sst_rule_network_dangling,
    sst_rule_network_cardinality, sst_rule_network_boundary, sst_rule_network_ambiguous,
    sst_rule_network_stranded, sst_rule_network_language, sst_rule_network_empty,
    sst_rule_network_idle, sst_rule_fmu_file, sst_rule_fmu_call, sst_rule_fmu_warning,
    sst_rule_program_interrupted, sst_rule_catalog_entry;
