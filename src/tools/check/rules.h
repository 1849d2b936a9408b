// What can go wrong around a check. The rules about USD itself are in catalog.h's tables.
#pragma once

#include "base/findings.h"

extern const sst_rule sst_rule_bad_settings, sst_rule_nothing_to_check, sst_rule_too_many_variants,
    sst_rule_instances_unchecked, sst_rule_check_stopped, sst_rule_bad_baseline,
    sst_rule_original_kept, sst_rule_not_cured;
