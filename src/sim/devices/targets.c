#include "sim/devices/targets.h"

#include "physics/joint.h"
#include "sim/devices/joint.h"

// NULL where no targets command the dof.
static sst_dof_target *acting_target(const sst_runtime *runtime, size_t dof)
{
    const sst_target_set *targets = runtime->targets;
    bool is_acting = dof < targets->by_dof.count && targets->by_dof.items[dof].is_acting;
    return is_acting ? &targets->by_dof.items[dof] : NULL;
}

static void apply(const sst_runtime *runtime, const sst_world_dof *dof,
                  const sst_dof_target *target)
{
    sst_drive drive = sst_commanded_drive(&target->own, &target->commands,
                                          target->has_given_gains ? NULL : sst_make_stiff_servo);
    sst_engine_set_drive(sst_engine_of(runtime), dof->joint, dof->freedom, &drive);
}

static sst_dof_target *target_at(sst_runtime *runtime, size_t index)
{
    const sst_dof_table *dofs = sst_dofs_of(runtime);
    SST_RESERVE(&runtime->targets->by_dof, dofs->all.count);
    while (runtime->targets->by_dof.count < dofs->all.count) {
        SST_PUSH(&runtime->targets->by_dof, (sst_dof_target){0});
    }
    return &runtime->targets->by_dof.items[index];
}

// NULL where the freedom is no dof, or has had neither targets nor gains.
static sst_dof_target *find_target(sst_runtime *runtime, int joint, int freedom)
{
    sst_target_set *targets = runtime->targets;
    if (!targets->by_dof.count) {
        return NULL;
    }

    const sst_dof_table *dofs = sst_dofs_of(runtime);
    for (size_t i = dofs->first.items[joint];
         i < targets->by_dof.count && dofs->all.items[i].joint == joint; i++) {
        if (dofs->all.items[i].freedom == freedom) {
            return &targets->by_dof.items[i];
        }
    }
    return NULL;
}

void sst_target_set_commands(sst_runtime *runtime, size_t index, sst_commands commands)
{
    const sst_world_dof *dof = &sst_dofs_of(runtime)->all.items[index];
    sst_dof_target *target = target_at(runtime, index);
    if (!target->is_acting) {
        sst_servo *servo = sst_joint_servo(runtime, dof->joint, dof->freedom);
        if (servo) {
            sst_servo_end(servo, runtime, dof->joint, dof->freedom);
        }
        target->own = sst_lasting_drive(runtime, dof->joint, dof->freedom);
        target->is_acting = true;
    }
    target->commands = commands;
    apply(runtime, dof, target);
}

void sst_target_end(sst_runtime *runtime, int joint, int freedom)
{
    sst_dof_target *target = find_target(runtime, joint, freedom);
    if (target && target->is_acting) {
        target->is_acting = false;
        sst_engine_set_drive(sst_engine_of(runtime), joint, freedom, &target->own);
    }
}

bool sst_has_given_gains(sst_runtime *runtime, int joint, int freedom)
{
    const sst_dof_target *target = find_target(runtime, joint, freedom);
    return target && target->has_given_gains;
}

sst_drive sst_own_drive(sst_runtime *runtime, size_t index)
{
    const sst_world_dof *dof = &sst_dofs_of(runtime)->all.items[index];
    const sst_dof_target *target = acting_target(runtime, index);
    if (target) {
        return target->own;
    }

    const sst_servo *servo = sst_joint_servo(runtime, dof->joint, dof->freedom);
    sst_drive present = sst_engine_drive(sst_engine_of(runtime), dof->joint, dof->freedom);
    return servo && sst_servo_commands(servo, &present) ? servo->authored : present;
}

void sst_set_own_gains(sst_runtime *runtime, size_t index, double stiffness, double damping)
{
    sst_drive own = sst_own_drive(runtime, index);
    sst_dof_target *target = target_at(runtime, index);
    if (target->has_given_gains && own.stiffness == stiffness && own.damping == damping) {
        return;
    }
    target->has_given_gains = true;
    own.enabled |= stiffness + damping > 0;
    own.stiffness = stiffness;
    own.damping = damping;

    const sst_world_dof *dof = &sst_dofs_of(runtime)->all.items[index];
    if (target->is_acting) {
        target->own = own;
        apply(runtime, dof, target);
        return;
    }

    // A servo takes a drive that is not the one that it left for the freedom's own.
    sst_engine_set_drive(sst_engine_of(runtime), dof->joint, dof->freedom, &own);
    sst_servo *servo = sst_joint_servo(runtime, dof->joint, dof->freedom);
    if (servo && servo->has_begun) {
        servo->has_begun = false;
        servo->is_stale = true;
        sst_servo_update(servo, runtime, dof->joint, dof->freedom);
    }
}

void sst_targets_snapshot(sst_runtime *runtime, sst_snapshot *snapshot)
{
    sst_target_set *targets = runtime->targets;
    SST_SNAPSHOT_VECTOR(snapshot, &targets->by_dof);
    for (size_t i = 0; i < targets->by_dof.count; i++) {
        const sst_world_dof *dof = &sst_dofs_of(runtime)->all.items[i];
        sst_drive_use_tracks(&targets->by_dof.items[i].own, sst_first_description(runtime),
                             dof->joint, dof->freedom);
    }
}
