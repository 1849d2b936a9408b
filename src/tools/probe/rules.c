#include "tools/probe/rules.h"

const sst_rule sst_rule_probe_overlap = {
    "probe/overlap", SST_ERROR,
    "Move the colliders apart, fit them more closely, or filter the pair."};
const sst_rule sst_rule_probe_explosion = {
    "probe/explosion", SST_ERROR,
    "Look for colliders that start inside each other, or for a stiff drive far from its target."};
const sst_rule sst_rule_probe_falls = {
    "probe/falls-through", SST_ERROR,
    "Apply PhysicsCollisionAPI to a shape in the body, or fix the body to the world with a joint."};
const sst_rule sst_rule_probe_jitter = {"probe/jitter", SST_ERROR,
                                        "Give its drives damping, and look for drives, limits and "
                                        "contacts that work against each other."};
const sst_rule sst_rule_probe_penetration = {
    "probe/penetration", SST_ERROR,
    "Look for a joint or drive that forces the colliders together."};
const sst_rule sst_rule_probe_drift = {
    "probe/drift", SST_ERROR, "Look for a loop whose joints cannot all be closed at once."};
const sst_rule sst_rule_probe_broke = {
    "probe/broke", SST_ERROR,
    "Raise physics:breakForce or physics:breakTorque, if it was meant to hold."};
const sst_rule sst_rule_probe_moving = {
    "probe/still-moving", SST_INFO,
    "If it should come to rest, add damping or try a longer --seconds."};
const sst_rule sst_rule_probe_empty = {
    "probe/nothing-to-try", SST_ERROR,
    "Apply PhysicsRigidBodyAPI to a prim, or choose with --select a variant that has physics."};
const sst_rule sst_rule_probe_mismatch = {
    "probe/measurement", SST_ERROR,
    "Compare the joints, masses and colliders with what the filaire: attributes declare."};
const sst_rule sst_rule_probe_no_cable = {"probe/no-such-cable", SST_ERROR,
                                          "Give a pack's file with physics, whose cables have the "
                                          "ends or the profile that the trial needs."};
