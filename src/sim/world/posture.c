// Posing a world by arrays.
#include "sim/scene/dofs.h"
#include "sim/world/control.h"

#define SHORTEST_QUATERNION 1e-6

static sst_pose pose_at(const double *values, size_t index)
{
    sst_pose pose;
    sst_copy(&pose, values + index * SST_POSE_NUMBERS, sizeof pose);
    return pose;
}

// No body can be simulated beyond the greatest size, and squares of far larger numbers overflow.
static bool check_magnitudes(sst_world *world, const char *name, sst_quantity quantity,
                             sst_doubles array, size_t width, sst_array_row row)
{
    if (!sst_check_array(world, name, quantity, array, row)) {
        return false;
    }

    const double *values = sst_row_of(array, row);
    for (size_t i = 0; values && i < array.count / row.count; i++) {
        if (fabs(values[i]) > SST_GREATEST_SIZE) {
            return sst_refuse_entry(world, name, i / width, row, "beyond %g: it has %g",
                                    SST_GREATEST_SIZE, values[i]);
        }
    }
    return true;
}

bool sst_check_posture(sst_world *world, const sst_posture *posture, sst_array_row row)
{
    if (!check_magnitudes(world, "dof_positions", SST_DOF_POSITIONS, posture->dof_positions, 1,
                          row) ||
        !check_magnitudes(world, "dof_velocities", SST_DOF_VELOCITIES, posture->dof_velocities, 1,
                          row) ||
        !check_magnitudes(world, "free_poses", SST_FREE_POSES, posture->free_poses,
                          SST_POSE_NUMBERS, row) ||
        !check_magnitudes(world, "free_velocities", SST_FREE_VELOCITIES, posture->free_velocities,
                          SST_VELOCITY_NUMBERS, row)) {
        return false;
    }

    const double *poses = sst_row_of(posture->free_poses, row);
    for (size_t i = 0; poses && i < sst_dofs_of(world->runtime)->free_bodies.count; i++) {
        if (sst_quat_length(pose_at(poses, i).orientation) < SHORTEST_QUATERNION) {
            return sst_refuse_entry(
                world, "free_poses", i, row,
                "no pose, since its quaternion is zero; (1, 0, 0, 0) is no turn");
        }
    }
    return true;
}

static void gather_joints(sst_runtime *runtime, const double *positions, const double *velocities,
                          sst_joint_motion *joints)
{
    const sst_dof_table *dofs = sst_dofs_of(runtime);
    for (size_t i = 0; i < dofs->all.count; i++) {
        const sst_world_dof *dof = &dofs->all.items[i];
        sst_joint_state state = {0};
        if (!positions || !velocities) {
            state = sst_engine_freedom(sst_engine_of(runtime), dof->joint, dof->freedom);
        }
        joints[dof->joint].values[dof->freedom] = positions ? positions[i] : state.position;
        joints[dof->joint].rates[dof->freedom] = velocities ? velocities[i] : state.velocity;
    }
}

static void gather_bodies(sst_runtime *runtime, const double *poses, const double *velocities,
                          sst_body_state *bodies)
{
    for (int i = 0; i < (int)sst_description(runtime)->body_count; i++) {
        bodies[i] = sst_engine_body(sst_engine_of(runtime), i);
    }

    const sst_dof_table *dofs = sst_dofs_of(runtime);
    for (size_t i = 0; i < dofs->free_bodies.count; i++) {
        sst_body_state *body = &bodies[dofs->free_bodies.items[i]];
        if (poses) {
            body->pose = pose_at(poses, i);
            body->pose.orientation = sst_quat_unit(body->pose.orientation);
        }
        if (velocities) {
            const double *v = velocities + i * SST_VELOCITY_NUMBERS;
            body->velocity = (sst_vec3){v[0], v[1], v[2]};
            body->angular_velocity = (sst_vec3){v[3], v[4], v[5]};
        }
    }
}

void sst_apply_posture(sst_world *world, const sst_posture *posture, sst_array_row row)
{
    bool moves = posture->dof_positions.values || posture->free_poses.values;
    if (!moves && !posture->dof_velocities.values && !posture->free_velocities.values) {
        return;
    }

    sst_runtime *runtime = world->runtime;
    const sst_scene *scene = sst_description(runtime);
    sst_joint_motion *joints = sst_allocate(scene->joint_count, sizeof *joints);
    sst_body_state *bodies = sst_allocate(scene->body_count, sizeof *bodies);
    gather_joints(runtime, sst_row_of(posture->dof_positions, row),
                  sst_row_of(posture->dof_velocities, row), joints);
    gather_bodies(runtime, sst_row_of(posture->free_poses, row),
                  sst_row_of(posture->free_velocities, row), bodies);

    sst_engine_set_posture(sst_engine_of(runtime), &(sst_engine_posture){joints, bodies, moves});
    sst_devices_jump(runtime);
    free(joints);
    free(bodies);
}

sst_status sst_world_set_state(sst_world *world, const sst_posture *posture)
{
    if (!sst_check_posture(world, posture, SST_ONLY_ROW)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_apply_posture(world, posture, SST_ONLY_ROW);
    sst_runtime_flush(world->runtime);
    return SST_OK;
}
