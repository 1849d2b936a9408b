// The calls of simstage/kinematics.h: they check a request, and hand it to engine/planning.
#include "base/task.h"
#include "sim/world/rules.h"
#include "sim/world/sensors.h"

#define GREATEST_ENTRY 1e100 // Products of a few such numbers are still finite.

// Accepts NULL `values`. False after an error has been reported.
static bool check_vector(sst_world *world, const char *name, const double *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++) {
        if (!(fabs(values[i]) <= GREATEST_ENTRY)) {
            sst_world_refuse(world, &sst_rule_world_request, "entry %zu of the %s is %g", i, name,
                             values[i]);
            return false;
        }
    }
    return true;
}

// The caller frees the linkage, unless an error has been reported and the result is false.
static bool place(sst_world *world, const double *positions, sst_linkage *linkage)
{
    *linkage = sst_linkage_create(sst_engine_of(world->runtime));
    if (!check_vector(world, "positions", positions, linkage->dof_count)) {
        sst_linkage_free(linkage);
        return false;
    }
    sst_linkage_place(linkage, positions);
    return true;
}

sst_kinematic_layout sst_world_kinematic_layout(sst_world *world)
{
    sst_linkage linkage = sst_linkage_create(sst_engine_of(world->runtime));
    SST_RESERVE(&world->bases, linkage.base_count + 1);
    sst_copy(world->bases.items, linkage.bases, linkage.base_count * sizeof *linkage.bases);
    sst_kinematic_layout layout = {linkage.dof_count, linkage.base_count, linkage.width,
                                   world->bases.items};
    sst_linkage_free(&linkage);
    return layout;
}

sst_status sst_world_pose_at(sst_world *world, const char *prim, const double *positions,
                             sst_pose *pose)
{
    sst_body_frame frame;
    sst_linkage linkage;
    if (!sst_world_find_frame(world, prim, &frame) || !place(world, positions, &linkage)) {
        return SST_ERROR_ARGUMENT;
    }
    *pose = sst_linkage_pose(&linkage, frame);
    sst_linkage_free(&linkage);
    return SST_OK;
}

sst_status sst_world_jacobian(sst_world *world, const char *prim, const double *positions,
                              double *jacobian)
{
    sst_body_frame frame;
    sst_linkage linkage;
    if (!sst_world_find_frame(world, prim, &frame) || !place(world, positions, &linkage)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_linkage_jacobian(&linkage, frame, jacobian);
    sst_linkage_free(&linkage);
    return SST_OK;
}

sst_status sst_world_mass_matrix(sst_world *world, const double *positions, double *matrix)
{
    sst_linkage linkage;
    if (!place(world, positions, &linkage)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_linkage_mass_matrix(&linkage, matrix);
    sst_linkage_free(&linkage);
    return SST_OK;
}

sst_status sst_world_gravity_forces(sst_world *world, const double *positions, double *forces)
{
    sst_linkage linkage;
    if (!place(world, positions, &linkage)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_linkage_inverse_dynamics(&linkage, NULL, NULL, forces);
    sst_linkage_free(&linkage);
    return SST_OK;
}

sst_status sst_world_inverse_dynamics(sst_world *world, const double *positions,
                                      const double *velocities, const double *accelerations,
                                      double *forces)
{
    sst_linkage linkage;
    if (!place(world, positions, &linkage)) {
        return SST_ERROR_ARGUMENT;
    }

    bool is_sound = check_vector(world, "velocities", velocities, linkage.width) &&
                    check_vector(world, "accelerations", accelerations, linkage.width);
    if (is_sound && !velocities) {
        double *present = SST_NEW(&linkage.arena, double, linkage.width);
        sst_linkage_velocities(&linkage, present);
        velocities = present;
    }
    if (is_sound) {
        sst_linkage_inverse_dynamics(&linkage, velocities, accelerations, forces);
    }
    sst_linkage_free(&linkage);
    return is_sound ? SST_OK : SST_ERROR_ARGUMENT;
}

// ---- Inverse kinematics ----

sst_ik_goal sst_ik_goal_defaults(void)
{
    return (sst_ik_goal){.pose = SST_NO_MOVE,
                         .position_tolerance = 1e-6,
                         .angle_tolerance = 1e-6,
                         .iterations = 100,
                         .restarts = 20};
}

static sst_status check_goal(sst_world *world, const sst_ik_goal *goal, size_t dof_count)
{
    const sst_rule *rule = &sst_rule_world_request;
    double length = sst_quat_length(goal->pose.orientation);
    if (!(sst_length(goal->pose.position) <= GREATEST_ENTRY)) {
        return sst_world_refuse(world, rule, "the position of the goal is not finite");
    }
    if (goal->oriented && !(isfinite(length) && length > 0)) {
        return sst_world_refuse(world, rule, "the orientation of the goal is zero or not finite");
    }
    if (!(goal->position_tolerance > 0 && goal->angle_tolerance > 0)) {
        return sst_world_refuse(world, rule, "the tolerances of a goal must be above zero");
    }
    if (goal->iterations < 1 || goal->restarts < 0) {
        return sst_world_refuse(world, rule,
                                "a goal needs at least 1 iteration and 0 restarts, not %d and %d",
                                goal->iterations, goal->restarts);
    }

    for (size_t i = 0; goal->dofs && i < goal->dof_count; i++) {
        if ((size_t)goal->dofs[i] >= dof_count) {
            return sst_world_refuse(world, rule, "there is no dof %d: the world has %zu",
                                    goal->dofs[i], dof_count);
        }
    }
    return SST_OK;
}

sst_status sst_world_inverse_kinematics(sst_world *world, const char *prim, const sst_ik_goal *goal,
                                        const double *start, double *solution,
                                        sst_ik_result *result)
{
    sst_body_frame frame;
    sst_linkage linkage;
    if (!sst_world_find_frame(world, prim, &frame) || !place(world, start, &linkage)) {
        return SST_ERROR_ARGUMENT;
    }

    sst_status status = check_goal(world, goal, linkage.dof_count);
    if (status == SST_OK) {
        sst_ik_goal unit = *goal;
        unit.pose.orientation = sst_quat_unit(goal->pose.orientation);
        *result = sst_linkage_reach(&linkage, frame, &unit, solution);
        status = sst_task_is_cancelled() ? SST_CANCELLED : SST_OK;
    }
    sst_linkage_free(&linkage);
    return status;
}
