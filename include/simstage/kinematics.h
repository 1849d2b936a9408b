// The kinematics and dynamics of a running scene's mechanisms, for planning and control. No call
// changes the world. Numbers are SI, in world axes, and matrices are stored row by row.
//
// A vector of velocities, accelerations or forces, and a row of a matrix, has `width` entries:
//
//   - First come the world's dofs, in their order: each freedom of each joint that is not locked.
//     Where a joint turns about several axes, its positions are a twist and a swing, and its
//     velocities are spins. Those of a ball are about the axes of its second frame.
//   - Then come six for each floating base, which is a dynamic body that no joint ties to a parent.
//     They are the velocity of that body's origin and its angular velocity, both in world axes.
//
// The matrices are those of the tree of joints. A joint that closes a loop, is broken or moves
// nothing has columns of zeros. A mimic joint has columns of its own, like any other joint. Only
// inverse kinematics keeps loops closed and makes mimics follow.
//
// A joint that locks nothing, such as a distance joint, ties no body to a parent. Kinematic bodies
// count as still.
//
// `positions` has one entry for each dof, or is NULL for the present. Floating bases and kinematic
// bodies stay where they are now. `prim` is as in sensors.h. A call that is refused reports why,
// and gives SST_ERROR_ARGUMENT.
#ifndef SIMSTAGE_KINEMATICS_H
#define SIMSTAGE_KINEMATICS_H

#include "simstage/world.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    size_t dof_count, base_count;
    size_t width;     // dof_count + 6 base_count
    const int *bases; // Bodies, ascending. They last until the world next changes.
} sst_kinematic_layout;

sst_kinematic_layout sst_world_kinematic_layout(sst_world *world);

// Where a prim would be.
sst_status sst_world_pose_at(sst_world *world, const char *prim, const double *positions,
                             sst_pose *pose);

// 6 × width. Three rows give the velocity of the prim's origin, and three its angular velocity.
sst_status sst_world_jacobian(sst_world *world, const char *prim, const double *positions,
                              double *jacobian);

// width × width, with the armature of joints and tendons.
sst_status sst_world_mass_matrix(sst_world *world, const double *positions, double *matrix);

// The `width` forces that hold the bodies still against gravity.
sst_status sst_world_gravity_forces(sst_world *world, const double *positions, double *forces);

// The `width` forces M(q) a + c(q, v) + g(q) that give these accelerations. Springs, damping,
// friction and contacts are not in them. NULL `velocities` are those of the present, and NULL
// `accelerations` are zero.
sst_status sst_world_inverse_dynamics(sst_world *world, const double *positions,
                                      const double *velocities, const double *accelerations,
                                      double *forces);

// Start from sst_ik_goal_defaults(), since fields may be added.
typedef struct {
    sst_pose pose;
    bool oriented; // The orientation counts too. By default only the position does.

    // The dofs that may move; NULL for all that move the prim. These follow anyway: mimics, the
    // joints that those mimic, and the joints of a loop that have no stiff drive and no actuator.
    const int *dofs;
    size_t dof_count;

    double position_tolerance, angle_tolerance; // By default 1e-6 m and 1e-6 rad.
    int iterations;                             // The most from one start. By default 100.
    int restarts; // From other positions, if the start leads nowhere. By default 20.
} sst_ik_goal;

sst_ik_goal sst_ik_goal_defaults(void);

typedef struct {
    bool reached;
    double position_error, angle_error; // That remain. The angle is 0 unless the goal is oriented.
    int iterations;                     // In all.
} sst_ik_result;

// Looks for positions within the joints' limits that bring a prim to a goal, by damped least
// squares from `start`, which may be NULL for the present. `solution` gets one position for each
// dof, and may be `start`. A goal that is out of reach is no error: the solution is then the
// nearest that was found. The same request always gives the same solution. Collisions are ignored.
sst_status sst_world_inverse_kinematics(sst_world *world, const char *prim, const sst_ik_goal *goal,
                                        const double *start, double *solution,
                                        sst_ik_result *result);

#ifdef __cplusplus
}
#endif
#endif
