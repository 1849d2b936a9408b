#include "lang/rhai/rules.h"

const sst_rule sst_rule_rhai_syntax = {"rhai/syntax", SST_ERROR,
                                       "Correct the script; docs/rhai.md outlines the language."};
const sst_rule sst_rule_rhai_runtime = {
    "rhai/runtime", SST_ERROR, "Correct the script, or handle the error with try and catch."};
const sst_rule sst_rule_rhai_limit = {
    "rhai/limit", SST_ERROR,
    "Look for a loop or a recursion that does not end, or do the work in smaller parts."};
const sst_rule sst_rule_rhai_unknown_name = {
    "rhai/unknown-name", SST_WARNING,
    "Define it, or correct its spelling or its arguments: the script fails when it gets here."};
const sst_rule sst_rule_rhai_unknown_key = {
    "rhai/unknown-key", SST_ERROR, "Correct the key's spelling, or remove it: nothing reads it."};
const sst_rule sst_rule_rhai_unknown_prim = {
    "rhai/unknown-prim", SST_WARNING,
    "Correct the prim's path; or compare the id with -1 first, if the prim may be absent."};
const sst_rule sst_rule_rhai_unknown_port = {
    "rhai/unknown-port", SST_WARNING,
    "Correct the port's name: () is neither below nor above any number."};
