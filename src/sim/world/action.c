// Acting on a world by arrays.
#include "sim/devices/targets.h"
#include "sim/world/control.h"

static bool check_targets(sst_world *world, const char *name, sst_doubles array, sst_array_row row)
{
    if (!sst_check_array(world, name, SST_DOF_POSITIONS, array, row)) {
        return false;
    }

    const sst_dof_table *dofs = sst_dofs_of(world->runtime);
    const double *values = sst_row_of(array, row);
    for (size_t i = 0; values && i < dofs->all.count; i++) {
        int actuator = dofs->actuators.items[i];
        if (actuator != SST_NONE && values[i] != 0) {
            const char *label =
                sst_label_text(sst_description(world->runtime)->actuators[actuator].label);
            return sst_refuse_entry(world, name, i, row,
                                    "%g, but the actuator %s moves %s; leave it at zero, and give "
                                    "that actuator's input in controls[%d]",
                                    values[i], label ? label : "", dofs->all.items[i].name,
                                    actuator);
        }
    }
    return true;
}

bool sst_check_action(sst_world *world, const sst_action *action, sst_array_row row)
{
    return check_targets(world, "positions", action->positions, row) &&
           check_targets(world, "velocities", action->velocities, row) &&
           check_targets(world, "efforts", action->efforts, row) &&
           sst_check_array(world, "controls", SST_CONTROLS, action->controls, row);
}

static void give_targets(sst_runtime *runtime, const double *const targets[SST_COMMANDS])
{
    const sst_dof_table *dofs = sst_dofs_of(runtime);
    for (size_t i = 0; i < dofs->all.count; i++) {
        if (dofs->actuators.items[i] != SST_NONE) {
            continue;
        }

        sst_commands commands = {0};
        for (int kind = 0; kind < SST_COMMANDS; kind++) {
            commands.is_given[kind] = targets[kind] != NULL;
            commands.values[kind] = targets[kind] ? targets[kind][i] : 0;
        }
        sst_target_set_commands(runtime, i, commands);
    }
}

void sst_apply_action(sst_world *world, const sst_action *action, sst_array_row row)
{
    // A port that was written earlier must not take effect later.
    sst_runtime *runtime = world->runtime;
    sst_runtime_apply_inputs(runtime);

    const double *const targets[] = {[SST_POSITION_COMMAND] = sst_row_of(action->positions, row),
                                     [SST_VELOCITY_COMMAND] = sst_row_of(action->velocities, row),
                                     [SST_FORCE_COMMAND] = sst_row_of(action->efforts, row)};
    if (targets[0] || targets[1] || targets[2]) {
        give_targets(runtime, targets);
    }

    const double *controls = sst_row_of(action->controls, row);
    for (int i = 0; controls && i < (int)sst_description(runtime)->actuator_count; i++) {
        sst_actuator_input input = sst_engine_actuator_input(sst_engine_of(runtime), i);
        input.control = controls[i];
        sst_engine_actuate(sst_engine_of(runtime), i, input);
    }
}

sst_status sst_world_act(sst_world *world, const sst_action *action)
{
    if (!sst_check_action(world, action, SST_ONLY_ROW)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_apply_action(world, action, SST_ONLY_ROW);
    sst_runtime_flush(world->runtime);
    return SST_OK;
}
