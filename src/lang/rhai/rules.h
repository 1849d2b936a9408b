// The rules for findings about scripts.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_rhai_syntax, sst_rule_rhai_runtime, sst_rule_rhai_limit,
    sst_rule_rhai_unknown_name, sst_rule_rhai_unknown_key, sst_rule_rhai_unknown_port,
    sst_rule_rhai_unknown_prim;
