#include "engine/rules.h"

const sst_rule sst_rule_diverged = {
    "engine/diverged", SST_ERROR,
    "Look for a huge velocity, gain or ratio of masses near this body, or try a smaller --dt."};
const sst_rule sst_rule_engine_failed = {
    "engine/failed", SST_ERROR, "Look for sizes or masses that are far too small or too large."};
