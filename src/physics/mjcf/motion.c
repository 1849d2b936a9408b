// MJCF: the state of a joint, in the coordinates that MuJoCo gives it.
#include "physics/mjcf/plan.h"

static double travel_of(const sst_joint *joint, int axis)
{
    const sst_freedom *freedom = &joint->freedoms[SST_ROT_X + axis];
    return sst_is_locked(freedom) ? 0 : sst_most(fabs(freedom->low), fabs(freedom->high));
}

// The twist comes last, as it does in the joint's own coordinates. Three hinges lose a freedom
// where the middle one is at a right angle, so that one is the swing with less travel.
void sst_mjcf_hinge_order(const sst_joint *joint, int axes[3])
{
    int twist = sst_joint_twist(joint);
    int next = (twist + 1) % 3;
    int last = (twist + 2) % 3;
    bool swaps = travel_of(joint, next) > travel_of(joint, last);
    axes[0] = swaps ? next : last;
    axes[1] = swaps ? last : next;
    axes[2] = twist;
}

// Turns a swing and a twist into the angles of R = Ri(α) Rj(β) Rk(γ). With e = 1 where i, j, k are
// in cyclic order and -1 otherwise:
//   sin β = e R[i][k],   tan α = -e R[j][k] / R[k][k],   tan γ = -e R[i][j] / R[i][i].
static void to_euler_angles(sst_quat turn, const int axes[3], double angles[3])
{
    int i = axes[0];
    int j = axes[1];
    int k = axes[2];
    double e = j == (i + 1) % 3 ? 1 : -1;
    sst_vec3 column = sst_rotate(turn, sst_axis(k));
    sst_vec3 row = sst_unrotate(turn, sst_axis(i));

    double gamma = atan2(-e * sst_component(row, j), sst_component(row, i));
    angles[i] = atan2(-e * sst_component(column, j), sst_component(column, k));
    angles[j] = asin(sst_clamp(e * sst_component(column, i), -1, 1));
    angles[k] += remainder(gamma - angles[k], 2 * M_PI);
}

static sst_pose placed_pose(const sst_assembly *assembly, int body)
{
    return body == SST_NONE ? SST_NO_MOVE : assembly->bodies[body].pose;
}

static sst_vec3 spin_of(const sst_assembly *assembly, int body)
{
    return body == SST_NONE ? (sst_vec3){0, 0, 0} : assembly->bodies[body].angular_velocity;
}

static sst_vec3 velocity_at(const sst_assembly *assembly, int body, sst_vec3 point)
{
    if (body == SST_NONE) {
        return (sst_vec3){0, 0, 0};
    }
    const sst_placed_body *placed = &assembly->bodies[body];
    sst_vec3 lever = sst_sub(point, sst_pose_apply(placed->pose, assembly->masses[body].centre));
    return sst_add(placed->velocity, sst_cross(placed->angular_velocity, lever));
}

// The rates of the hinges are the components of the relative spin along their axes, which need not
// be at right angles.
static void find_velocities(const sst_assembly *assembly, const int bodies[2],
                            sst_mjcf_motion *motion)
{
    sst_vec3 anchor = motion->frames[1].position;
    sst_vec3 velocity =
        sst_sub(velocity_at(assembly, bodies[1], anchor), velocity_at(assembly, bodies[0], anchor));
    motion->spin = sst_sub(spin_of(assembly, bodies[1]), spin_of(assembly, bodies[0]));

    const sst_vec3 *hinges = motion->axes + SST_ROT_X;
    sst_mat3 basis = {hinges[0], hinges[1], hinges[2]};
    sst_vec3 rates = fabs(sst_determinant(basis)) > 1e-6
                         ? sst_mat3_apply(sst_mat3_inverse(basis), motion->spin)
                         : sst_mat3_apply(sst_mat3_transpose(basis), motion->spin);
    for (int axis = 0; axis < 3; axis++) {
        motion->velocities[SST_TRANS_X + axis] = sst_dot(velocity, motion->axes[axis]);
        motion->velocities[SST_ROT_X + axis] = sst_component(rates, axis);
    }
}

sst_mjcf_motion sst_mjcf_motion_of(const sst_assembly *assembly, const sst_joint *joint, int index,
                                   int side)
{
    int twist = sst_joint_twist(joint);
    const sst_pose *frames = index == SST_NONE ? joint->frames : assembly->joints[index].frames;
    sst_mjcf_motion motion = {0};
    for (int i = 0; i < 2; i++) {
        motion.frames[i] = sst_pose_mul(placed_pose(assembly, joint->bodies[i]), frames[i]);
    }

    // The frames of a joint that closes a loop may start apart. The child's is put where it should
    // be.
    double values[SST_FREEDOMS];
    if (index == SST_NONE) {
        sst_joint_measure(sst_pose_in(motion.frames[0], motion.frames[1]), twist, 0, values);
    } else {
        memcpy(values, assembly->joints[index].values, sizeof values);
    }
    for (int i = 0; i < SST_DISTANCE; i++) {
        motion.positions[i] = values[i] = sst_is_locked(&joint->freedoms[i]) ? 0 : values[i];
    }
    sst_pose across = sst_joint_place(twist, values);
    motion.frames[side] =
        sst_pose_mul(motion.frames[1 - side], side ? across : sst_pose_inverse(across));

    // With one swing or none, the joint's own coordinates are Euler angles already.
    int order[3];
    double *angles = motion.positions + SST_ROT_X;
    sst_mjcf_hinge_order(joint, order);
    if (angles[order[0]] != 0 && angles[order[1]] != 0) {
        to_euler_angles(across.orientation, order, angles);
    }

    sst_quat turned = motion.frames[0].orientation;
    for (int i = 0; i < 3; i++) {
        sst_vec3 axis = sst_axis(order[i]);
        motion.axes[SST_TRANS_X + i] = sst_rotate(motion.frames[0].orientation, sst_axis(i));
        motion.axes[SST_ROT_X + order[i]] = sst_rotate(turned, axis);
        turned = sst_quat_mul(turned, sst_quat_from_turn(sst_scale(axis, angles[order[i]])));
    }

    find_velocities(assembly, joint->bodies, &motion);
    return motion;
}
