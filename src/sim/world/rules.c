#include "sim/world/rules.h"

const sst_rule sst_rule_port = {"world/port", SST_ERROR,
                                "Name a port as /Prim.port; docs/programs.md lists them."};
const sst_rule sst_rule_no_such_prim = {"world/no-such-prim", SST_ERROR,
                                        "Give the whole path of a prim that is in the scene."};
const sst_rule sst_rule_recording = {"world/recording", SST_ERROR,
                                     "Record to a .usda, .usdc, .usd, .csv or .svg file."};
const sst_rule sst_rule_world_request = {
    "world/request", SST_ERROR, "Give finite times, steps and gains, and indices that exist."};
const sst_rule sst_rule_nothing_moves = {
    "world/nothing-moves", SST_WARNING,
    "Apply PhysicsRigidBodyAPI to a prim, or choose with --select a variant that has physics."};
const sst_rule sst_rule_test_request = {
    "world/test", SST_ERROR, "Name scenes that have programs, and an .xml file for --junit."};
const sst_rule sst_rule_not_recorded = {
    "world/not-recorded", SST_WARNING,
    "Reference the asset in the scene, if the recording is to show it."};
const sst_rule sst_rule_step_shortened = {"world/step-shortened", SST_WARNING,
                                          "Leave the step to simstage, or ask for a shorter one."};
const sst_rule sst_rule_array = {
    "world/array", SST_ERROR,
    "Give finite numbers, in the shape that reading the same quantity gives."};
const sst_rule sst_rule_state = {"world/state", SST_ERROR,
                                 "Restore a state in the world that saved it, or reset the world."};
const sst_rule sst_rule_world_stopped = {
    "world/stopped", SST_WARNING, "Reset or restore that world, and give it milder actions."};
