#include "engine/rules.h"

const sst_rule sst_rule_diverged = {
    "engine/diverged", SST_ERROR,
    "Look for a huge velocity, gain or ratio of masses near this body, or try a smaller --dt."};
const sst_rule sst_rule_engine_failed = {
    "engine/failed", SST_ERROR, "Look for sizes or masses that are far too small or too large."};

#define CONVERGENCE_HINT                                                                           \
    "Look here for a huge ratio of masses or friction, or for colliders that start inside each "   \
    "other; or try a smaller --dt."

const sst_rule sst_rule_unconverged = {"engine/unconverged", SST_WARNING, CONVERGENCE_HINT};
const sst_rule sst_rule_unsolved = {"engine/unsolved", SST_ERROR, CONVERGENCE_HINT};
const sst_rule sst_rule_crushed = {
    "engine/crushed", SST_WARNING,
    "Make this body heavier, or what presses on it lighter or weaker; or try a smaller --dt."};
const sst_rule sst_rule_spring_damped = {
    "engine/spring-damped", SST_WARNING,
    "Give the drive a damping if it is meant to settle, or else a lower stiffness."};
const sst_rule sst_rule_fast_spin = {
    "engine/fast-spin", SST_WARNING,
    "Give a smaller --dt. If the body should not spin so, its mechanism is flying apart."};
