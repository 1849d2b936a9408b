// Jacobians, mass matrices, inverse dynamics and inverse kinematics.
#include "module.h"

// Worlds whose vectors have the same lengths, and the positions at which to ask them.
typedef struct {
    world_group group;
    size_t dofs, width;
    const double *positions; // NULL for the present.
} kinematic_request;

static kinematic_request request_argument(native_call *call)
{
    kinematic_request request = {.group = group_argument(call)};
    for (size_t i = 0; i < request.group.count; i++) {
        sst_kinematic_layout layout = sst_world_kinematic_layout(world_at(request.group, i));
        if (i > 0 && (layout.dof_count != request.dofs || layout.width != request.width)) {
            PyErr_Format(PyExc_ValueError,
                         "worlds 0 and %zu no longer have the same joints, so they share no array",
                         i);
            return (kinematic_request){0};
        }
        request.dofs = layout.dof_count;
        request.width = layout.width;
    }

    size_t size = request.group.count * request.dofs * sizeof(double);
    request.positions = input_argument(call, "positions", size);
    return request;
}

static const double *row_of(const double *array, size_t index, size_t length)
{
    return array ? array + index * length : NULL;
}

static const double *positions_of(const kinematic_request *request, size_t index)
{
    return row_of(request->positions, index, request->dofs);
}

static double *out_argument(native_call *call, const kinematic_request *request, size_t length)
{
    return output_argument(call, "out", request->group.count * length * sizeof(double));
}

// Gives the indices of the bodies that are floating bases.
CALL(world_bases)
{
    sst_world *world = group_argument(call).first;
    if (!world) {
        return;
    }

    sst_kinematic_layout layout = sst_world_kinematic_layout(world);
    call->result = PyList_New(0);
    for (size_t i = 0; i < layout.base_count && is_sound(call); i++) {
        append_to_list(call->result, PyLong_FromLong(layout.bases[i]));
    }
}

CALL(world_pose_at)
{
    kinematic_request it = request_argument(call);
    const char *prim = text_argument(call, "prim");
    sst_pose *poses = output_argument(call, "out", it.group.count * sizeof *poses);
    for (size_t i = 0; i < it.group.count; i++) {
        TRY(call, sst_world_pose_at(world_at(it.group, i), prim, positions_of(&it, i), &poses[i]));
    }
}

CALL(world_jacobian)
{
    kinematic_request it = request_argument(call);
    const char *prim = text_argument(call, "prim");
    double *jacobians = out_argument(call, &it, 6 * it.width);
    for (size_t i = 0; i < it.group.count; i++) {
        TRY(call, sst_world_jacobian(world_at(it.group, i), prim, positions_of(&it, i),
                                     jacobians + i * 6 * it.width));
    }
}

CALL(world_mass_matrix)
{
    kinematic_request it = request_argument(call);
    double *matrices = out_argument(call, &it, it.width * it.width);
    for (size_t i = 0; i < it.group.count; i++) {
        TRY(call, sst_world_mass_matrix(world_at(it.group, i), positions_of(&it, i),
                                        matrices + i * it.width * it.width));
    }
}

CALL(world_gravity_forces)
{
    kinematic_request it = request_argument(call);
    double *forces = out_argument(call, &it, it.width);
    for (size_t i = 0; i < it.group.count; i++) {
        TRY(call, sst_world_gravity_forces(world_at(it.group, i), positions_of(&it, i),
                                           forces + i * it.width));
    }
}

CALL(world_inverse_dynamics)
{
    kinematic_request it = request_argument(call);
    size_t size = it.group.count * it.width * sizeof(double);
    const double *velocities = input_argument(call, "velocities", size);
    const double *accelerations = input_argument(call, "accelerations", size);
    double *forces = out_argument(call, &it, it.width);
    for (size_t i = 0; i < it.group.count; i++) {
        TRY(call, sst_world_inverse_dynamics(
                      world_at(it.group, i), positions_of(&it, i), row_of(velocities, i, it.width),
                      row_of(accelerations, i, it.width), forces + i * it.width));
    }
}

static sst_ik_goal goal_arguments(native_call *call)
{
    sst_ik_goal goal = sst_ik_goal_defaults();
    size_t size;
    goal.dofs = array_memory(call, object_argument(call, "dofs"), false, &size);
    goal.dof_count = size / sizeof *goal.dofs;
    goal.position_tolerance = number_argument(call, "position_tolerance", goal.position_tolerance);
    goal.angle_tolerance = number_argument(call, "angle_tolerance", goal.angle_tolerance);
    goal.iterations = integer_argument(call, "iterations", goal.iterations);
    goal.restarts = integer_argument(call, "restarts", goal.restarts);
    return goal;
}

CALL(world_inverse_kinematics)
{
    kinematic_request it = request_argument(call);
    size_t count = it.group.count;
    const char *prim = text_argument(call, "prim");
    const sst_vec3 *places = input_argument(call, "position", count * sizeof *places);
    const sst_quat *turns = input_argument(call, "orientation", count * sizeof *turns);
    sst_ik_goal goal = goal_arguments(call);
    double *solutions = out_argument(call, &it, it.dofs);
    sst_ik_result *results = output_argument(call, "results", count * sizeof *results);

    goal.oriented = turns != NULL;
    for (size_t i = 0; i < count && places && is_sound(call); i++) {
        goal.pose.position = places[i];
        if (turns) {
            goal.pose.orientation = turns[i];
        }
        TRY_UNLOCKED(call, sst_world_inverse_kinematics(world_at(it.group, i), prim, &goal,
                                                        positions_of(&it, i),
                                                        solutions + i * it.dofs, &results[i]));
    }
}

PyMethodDef kinematic_methods[] = {METHOD(world_bases),
                                   METHOD(world_pose_at),
                                   METHOD(world_jacobian),
                                   METHOD(world_mass_matrix),
                                   METHOD(world_gravity_forces),
                                   METHOD(world_inverse_dynamics),
                                   METHOD(world_inverse_kinematics),
                                   {0}};
