#include "tools/check/rules.h"

const sst_rule sst_rule_bad_settings = {
    "usage/invalid-setting", SST_ERROR,
    "docs/checking.md has the settings, and `simstage check --rules` lists the rules."};
const sst_rule sst_rule_nothing_to_check = {
    "usage/nothing-to-check", SST_ERROR,
    "Name a folder that holds .usd, .usda, .usdc or .usdz files."};
const sst_rule sst_rule_too_many_variants = {
    "usd/variants-not-checked", SST_ERROR,
    "Check the assets that have these variants on their own, or give --variants selected."};
const sst_rule sst_rule_check_stopped = {"usage/stopped", SST_ERROR, "Run the check again."};
const sst_rule sst_rule_instances_unchecked = {"usd/instances-not-checked", SST_ERROR,
                                               "Check the assets that are instanced on their own."};
const sst_rule sst_rule_bad_baseline = {
    "usage/invalid-baseline", SST_ERROR,
    "Write one with `simstage check PATH --baseline NEW.json --update-baseline`."};
const sst_rule sst_rule_original_kept = {
    "file/original-kept", SST_INFO,
    "Move the copy back to undo the cures, or delete it once the result has proved itself."};
const sst_rule sst_rule_not_cured = {"file/not-cured", SST_INFO,
                                     "To cure this file too, name it or its folder."};
