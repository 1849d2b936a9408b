// The targets that sst_world_act gives the dofs.
//
// A freedom has a drive of its own, which either its ports (servo.h) or these targets may command.
// Whichever of the two comes later takes over, and the other first gives that drive back.
#pragma once

#include "sim/devices/servo.h"
#include "sim/scene/dofs.h"

typedef struct {
    bool is_acting;
    bool has_given_gains; // A caller has set them, so no servo stands in for a gain of zero.
    sst_commands commands;
    sst_drive own; // What the drive is without the commands.
} sst_dof_target;

typedef struct sst_target_set {
    SST_VECTOR(sst_dof_target) by_dof; // Empty until the first act, or the first gains.
} sst_target_set;

void sst_target_set_commands(sst_runtime *runtime, size_t index, sst_commands commands);

// Gives a freedom its own drive back, if targets command it.
void sst_target_end(sst_runtime *runtime, int joint, int freedom);

// What the drive of the dof at `index` is without commands; and other gains for that drive, under
// any commands.
sst_drive sst_own_drive(sst_runtime *runtime, size_t index);
void sst_set_own_gains(sst_runtime *runtime, size_t index, double stiffness, double damping);
bool sst_has_given_gains(sst_runtime *runtime, int joint, int freedom);

void sst_targets_snapshot(sst_runtime *runtime, sst_snapshot *snapshot);
