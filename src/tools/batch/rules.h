// What can be wrong with a batch.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_sweep_table, sst_rule_batch_plan, sst_rule_batch_folder,
    sst_rule_batch_job, sst_rule_batch_set_aside, sst_rule_sweep_row, sst_rule_sweep_remarks;
