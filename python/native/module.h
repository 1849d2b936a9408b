// The functions of the module, by the file that defines them.
#pragma once

#include "arguments.h"

extern PyMethodDef stage_methods[], document_methods[], tool_methods[], world_methods[],
    control_methods[], sensor_methods[], kinematic_methods[], camera_methods[];

// One world, or all of an sst_worlds. Arrays have a row for each, so one function serves both.
typedef struct {
    sst_world *first; // NULL after an error.
    sst_worlds *many; // NULL for a world alone.
    size_t count;
} world_group;

// From the keyword "world".
world_group group_argument(native_call *call);

// The same, for arrays by body or by joint. It refuses worlds that no longer have as many of each.
world_group even_group_argument(native_call *call);

static inline sst_world *world_at(world_group group, size_t index)
{
    return group.many ? sst_worlds_at(group.many, index) : group.first;
}

// Beside the values of sst_quantity: the position, velocity and force of each joint.
enum { JOINT_STATES = SST_QUANTITIES };
