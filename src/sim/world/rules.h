// What can be wrong with a request to a running scene.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_port, sst_rule_step_shortened, sst_rule_not_recorded,
    sst_rule_test_request, sst_rule_recording, sst_rule_world_request, sst_rule_nothing_moves,
    sst_rule_no_such_prim, sst_rule_array, sst_rule_state, sst_rule_world_stopped;
