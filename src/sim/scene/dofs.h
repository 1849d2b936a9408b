// What the arrays of simstage/control.h refer to: the unlocked freedoms of the joints, and the
// bodies that float. The lists are brought up to date when they are asked for.
#pragma once

#include "sim/scene/dynamics.h"
#include "simstage/control.h"

typedef struct sst_dof_table {
    SST_VECTOR(sst_world_dof) all;
    SST_VECTOR(size_t) first;  // By joint: the index of its first dof.
    SST_VECTOR(int) actuators; // By dof: an actuator that moves it, or SST_NONE.
    SST_VECTOR(int) free_bodies;
    uint64_t revision; // Of the dynamics, when they were listed.
} sst_dof_table;

const sst_dof_table *sst_dofs_of(sst_runtime *runtime);
void sst_dofs_free(sst_dof_table *table);
