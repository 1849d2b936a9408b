// The coordinates of a joint: where its second frame is in its first.
//
// Three are the offset. Three are the turn, split into a twist about one axis and then a swing
// about an axis at right angles to it, whose angle times direction gives the other two. The last is
// the distance between the frames.
#pragma once

#include "physics/physics.h"

static inline bool sst_is_locked(const sst_freedom *freedom)
{
    return freedom->low > freedom->high;
}

static inline bool sst_is_angular(int freedom)
{
    return freedom >= SST_ROT_X && freedom < SST_DISTANCE;
}

static inline bool sst_is_breakable(const sst_joint *joint)
{
    return isfinite(joint->break_force) || isfinite(joint->break_torque);
}

// How many of the three freedoms from SST_TRANS_X or SST_ROT_X are not locked.
int sst_joint_unlocked(const sst_joint *joint, int first);

// The one freedom that a joint has, or that its type is named for; otherwise SST_NONE.
int sst_joint_freedom(const sst_joint *joint);

// The axis of its twist.
int sst_joint_twist(const sst_joint *joint);

// `relative` is the second frame in the first. The twist is within half a turn of `near`.
void sst_joint_measure(sst_pose relative, int twist, double near, double values[SST_FREEDOMS]);
sst_pose sst_joint_place(int twist, const double values[SST_FREEDOMS]);

// In the first frame's axes, what each coordinate's rate is the dot product of with the second
// frame's relative velocity, linear or angular.
void sst_joint_gradients(sst_pose relative, int twist, const double values[SST_FREEDOMS],
                         sst_vec3 gradients[SST_FREEDOMS]);

// Gives a drive the gains with which it follows a target position, or else a target velocity,
// whatever inertia it moves.
void sst_make_servo(sst_drive *drive, bool holds_position);
