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
const sst_rule sst_rule_probe_short = {
    "probe/does-not-follow", SST_ERROR,
    "Raise its gains, or look for friction, a spring, or a coupled joint that holds it back."};
const sst_rule sst_rule_probe_overshoot = {"probe/overshoot", SST_ERROR,
                                           "Give its drive or actuator more damping."};
const sst_rule sst_rule_probe_saturated = {
    "probe/saturated", SST_ERROR, "Raise its greatest force, or check the masses that it carries."};
const sst_rule sst_rule_probe_collision = {
    "probe/collision", SST_ERROR,
    "Narrow the joint's limits, fit the colliders more closely, or filter the pair."};
const sst_rule sst_rule_probe_undriven = {
    "probe/no-driven-joint", SST_ERROR,
    "Give a joint a drive or an actuator, or choose with --select a variant that has them."};
const sst_rule sst_rule_probe_untried = {"probe/not-tried", SST_INFO,
                                         "Try it with `simstage run`, and --set on its ctrl port."};
const sst_rule sst_rule_probe_parted = {
    "probe/engines-part", SST_ERROR,
    "Read the export's warnings about the first item to part, and look for colliders that start "
    "inside each other."};
const sst_rule sst_rule_probe_sensitive = {"probe/too-sensitive", SST_INFO,
                                           "Nothing is needed: no two engines agree for long on "
                                           "chaotic motion. Damping makes it regular."};
const sst_rule sst_rule_probe_moved = {
    "probe/starts-beyond-limit", SST_INFO,
    "Give it a state:*:physics:position within its limits; otherwise it jumps when a run starts."};
