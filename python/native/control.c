// Acting on worlds, posing them, and taking them back in time.
#include "module.h"

static sst_status close_state(void *state)
{
    sst_state_destroy(state);
    return SST_OK;
}

static const handle_kind state_kind = {"state", close_state};

static sst_mask mask_argument(native_call *call, world_group group)
{
    return (sst_mask){input_argument(call, "mask", group.count * sizeof(bool)), group.count};
}

CALL(world_act)
{
    world_group group = group_argument(call);
    sst_action action = {.positions = doubles_argument(call, "positions")};
    action.velocities = doubles_argument(call, "velocities");
    action.efforts = doubles_argument(call, "efforts");
    action.controls = doubles_argument(call, "controls");
    if (group.many) {
        TRY(call, sst_worlds_act(group.many, &action));
    } else {
        TRY(call, sst_world_act(group.first, &action));
    }
}

CALL(world_set_state)
{
    world_group group = group_argument(call);
    sst_mask mask = mask_argument(call, group);
    sst_posture posture = {.dof_positions = doubles_argument(call, "dof_positions")};
    posture.dof_velocities = doubles_argument(call, "dof_velocities");
    posture.free_poses = doubles_argument(call, "free_poses");
    posture.free_velocities = doubles_argument(call, "free_velocities");
    if (group.many) {
        TRY_UNLOCKED(call, sst_worlds_set_state(group.many, &posture, mask));
    } else {
        TRY(call, sst_world_set_state(group.first, &posture));
    }
}

CALL(world_set_parameters)
{
    world_group group = group_argument(call);
    sst_mask mask = mask_argument(call, group);
    sst_parameters parameters = {.masses = doubles_argument(call, "masses")};
    parameters.frictions = doubles_argument(call, "frictions");
    parameters.stiffnesses = doubles_argument(call, "stiffnesses");
    parameters.dampings = doubles_argument(call, "dampings");
    if (group.many) {
        TRY_UNLOCKED(call, sst_worlds_set_parameters(group.many, &parameters, mask));
    } else {
        TRY(call, sst_world_set_parameters(group.first, &parameters));
    }
}

CALL(world_reset)
{
    world_group group = group_argument(call);
    sst_mask mask = mask_argument(call, group);
    if (group.many) {
        TRY_UNLOCKED(call, sst_worlds_reset(group.many, mask));
    } else {
        TRY_UNLOCKED(call, sst_world_reset(group.first));
    }
}

CALL(world_save)
{
    world_group group = group_argument(call);
    size_t index = count_argument(call, "index", 0);
    sst_state *state = NULL;
    TRY(call, sst_world_save(world_at(group, index), &state));
    give_handle(call, state, &state_kind);
}

CALL(world_restore)
{
    world_group group = group_argument(call);
    sst_mask mask = mask_argument(call, group);
    const sst_state *state = handle_argument(call, "state", &state_kind);
    if (group.many) {
        TRY_UNLOCKED(call, sst_worlds_restore(group.many, state, mask));
    } else {
        TRY(call, sst_world_restore(group.first, state));
    }
}

// Gives each chosen world its own state, from a list.
CALL(worlds_restore_each)
{
    world_group group = group_argument(call);
    sst_mask mask = mask_argument(call, group);
    PyObject *states = object_argument(call, "states");
    for (size_t i = 0; i < group.count && is_sound(call); i++) {
        if (!mask.flags || mask.flags[i]) {
            const sst_state *state =
                handle_object(PyList_GetItem(states, (Py_ssize_t)i), &state_kind);
            TRY(call, sst_world_restore(world_at(group, i), state));
        }
    }
}

PyMethodDef control_methods[] = {
    METHOD(world_act),  METHOD(world_set_state), METHOD(world_set_parameters), METHOD(world_reset),
    METHOD(world_save), METHOD(world_restore),   METHOD(worlds_restore_each),  {0}};
