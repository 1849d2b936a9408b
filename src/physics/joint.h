// The coordinates of a joint: where its second frame is in its first.
//
// The first three are the translation. The next three are the rotation, in a swing-twist
// decomposition: one is the angle of twist about an axis, and the other two are the rotation vector
// of the swing, which is at right angles to that axis. The last is the distance between the frames.
#pragma once

#include "physics/physics.h"

static inline bool sst_is_locked(const sst_freedom *freedom)
{
    return freedom->low > freedom->high;
}

static inline void sst_lock_freedom(sst_freedom *freedom)
{
    freedom->low = 1;
    freedom->high = -1;
}

static inline bool sst_is_angular(int freedom)
{
    return freedom >= SST_ROT_X && freedom < SST_DISTANCE;
}

// Whether a freedom is one of a world's dofs. A distance joint has only its distance.
static inline bool sst_joint_has_dof(const sst_joint *joint, int freedom)
{
    return (joint->type == SST_DISTANCE_JOINT) == (freedom == SST_DISTANCE) &&
           !sst_is_locked(&joint->freedoms[freedom]);
}

static inline bool sst_is_breakable(const sst_joint *joint)
{
    return isfinite(joint->break_force) || isfinite(joint->break_torque);
}

// Whether the joint is revolute, prismatic or spherical.
static inline bool sst_joint_type_has_axis(sst_joint_type type)
{
    return type >= SST_REVOLUTE_JOINT && type <= SST_SPHERICAL_JOINT;
}

// How many of the three freedoms from `first`, which is SST_TRANS_X or SST_ROT_X, are not locked.
int sst_joint_unlocked(const sst_joint *joint, int first);

// Turns the coefficients of a coupling's polynomial p(y) into those of p(y - shift).
void sst_shift_polynomial(double c[5], double shift);

// The axis about which the joint's twist is measured: 0, 1 or 2.
int sst_joint_twist(const sst_joint *joint);

// The rotation vector of the swing.
sst_vec3 sst_joint_swing(int twist, const double values[SST_FREEDOMS]);

// From a pose to coordinates, and back. `relative` is the second frame in the first, and `twist` is
// the axis of twist. The angle of twist is given within half a turn of `near`.
void sst_joint_measure(sst_pose relative, int twist, double near, double values[SST_FREEDOMS]);
sst_pose sst_joint_place(int twist, const double values[SST_FREEDOMS]);

// The rows of the joint's Jacobian, in the first frame's axes. The rate of coordinate i is
// gradients[i] · v, where v is the second frame's relative velocity, linear or angular.
void sst_joint_gradients(sst_pose relative, int twist, const double values[SST_FREEDOMS],
                         sst_vec3 gradients[SST_FREEDOMS]);

// The velocity of an angular freedom is the relative spin about its axis, and its effort is a
// torque about that axis. These are the axes, in the first frame. Those of the unlocked freedoms
// are at right angles, and span the spins that the joint allows. With three unlocked they are the
// second frame's own, as in MuJoCo and PhysX. With one, the velocity is also the rate of the
// position.
void sst_joint_spin_axes(const sst_joint *joint, sst_quat relative, sst_vec3 axes[3]);

// The second frame in the first, where one freedom is at a position and all others are at zero.
sst_pose sst_freedom_motion(int freedom, double position);

// Where a freedom starts: as it states, or else as the poses of the joint's bodies have it.
double sst_joint_start(const sst_scene *scene, const sst_joint *joint, int freedom);

// 1 or -1: what turns the ratio of PhysX's gears, or of its pinion and rack, into one of the two
// joints. PhysX couples the motions of `bodies`; SST_NONE stands for the one that its joint moves.
double sst_gear_direction(const sst_scene *scene, const int joints[2], const int bodies[2]);

// The length of a tendon through sites, with its offset, in the poses that its bodies start with.
double sst_tendon_span(const sst_scene *scene, const sst_tendon *tendon);

// Gives a drive gains with which it follows its target position, or else its target velocity,
// whatever inertia it moves.
void sst_make_servo(sst_drive *drive, bool holds_position);
void sst_make_stiff_servo(sst_drive *drive, bool holds_position);
