#include "physics/joint.h"

int sst_joint_unlocked(const sst_joint *joint, int first)
{
    const sst_freedom *freedoms = joint->freedoms + first;
    return !sst_is_locked(freedoms) + !sst_is_locked(freedoms + 1) + !sst_is_locked(freedoms + 2);
}

static int first_unlocked(const sst_joint *joint, int first)
{
    while (first < SST_DISTANCE && sst_is_locked(&joint->freedoms[first])) {
        first++;
    }
    return first;
}

int sst_joint_freedom(const sst_joint *joint)
{
    switch (joint->type) {
    case SST_REVOLUTE_JOINT:
        return SST_ROT_X + joint->axis;
    case SST_PRISMATIC_JOINT:
        return SST_TRANS_X + joint->axis;
    case SST_DISTANCE_JOINT:
        return SST_DISTANCE;
    default:
        break;
    }

    int unlocked = sst_joint_unlocked(joint, SST_TRANS_X) + sst_joint_unlocked(joint, SST_ROT_X);
    return unlocked == 1 ? first_unlocked(joint, SST_TRANS_X) : SST_NONE;
}

int sst_coupling_freedom(const sst_coupling *coupling, const sst_joint *joints, int side)
{
    int only = sst_joint_freedom(&joints[coupling->joints[side]]);
    return only == SST_NONE ? coupling->freedoms[side] : only;
}

void sst_shift_polynomial(double c[5], double shift)
{
    for (int i = 0; i < 4; i++) {
        for (int k = 3; k >= i; k--) {
            c[k] -= shift * c[k + 1];
        }
    }
}

int sst_joint_twist(const sst_joint *joint)
{
    if (joint->type != SST_GENERIC_JOINT) {
        return joint->axis;
    }
    return sst_joint_unlocked(joint, SST_ROT_X) == 1 ? first_unlocked(joint, SST_ROT_X) - SST_ROT_X
                                                     : 0;
}

sst_vec3 sst_joint_swing(int twist, const double values[SST_FREEDOMS])
{
    double swing[3];
    for (int axis = 0; axis < 3; axis++) {
        swing[axis] = axis == twist ? 0 : values[SST_ROT_X + axis];
    }
    return (sst_vec3){swing[0], swing[1], swing[2]};
}

// The rotation is q = swing · twist. For q = (w, v) and the axis a, the twist is (w, (v · a) a)
// normalised, so its angle is 2 atan2(v · a, w), and swing = q · twist⁻¹.
void sst_joint_measure(sst_pose relative, int twist, double near, double values[SST_FREEDOMS])
{
    sst_quat q = relative.orientation;
    double along = sst_component((sst_vec3){q.x, q.y, q.z}, twist);
    sst_vec3 back = sst_scale(sst_axis(twist), -along);
    sst_vec3 swing =
        sst_quat_to_turn(sst_quat_mul(q, sst_quat_unit((sst_quat){q.w, back.x, back.y, back.z})));

    for (int axis = 0; axis < 3; axis++) {
        values[SST_TRANS_X + axis] = sst_component(relative.position, axis);
        values[SST_ROT_X + axis] = sst_component(swing, axis);
    }
    values[SST_ROT_X + twist] = near + remainder(2 * atan2(along, q.w) - near, 2 * M_PI);
    values[SST_DISTANCE] = sst_length(relative.position);
}

sst_pose sst_joint_place(int twist, const double values[SST_FREEDOMS])
{
    sst_vec3 turn = sst_scale(sst_axis(twist), values[SST_ROT_X + twist]);
    return (sst_pose){
        {values[0], values[1], values[2]},
        sst_quat_mul(sst_quat_from_turn(sst_joint_swing(twist, values)), sst_quat_from_turn(turn))};
}

// Let ω be the relative angular velocity, and let the axis of twist be a in the first frame and b
// in the second. The rate of twist is
//   t' = ω · (a + b) / (1 + a · b).
// The rest of ω changes the swing s, through the inverse Jacobian of the exponential map:
//   s' = (1 - [s] / 2 + c [s]²) (ω - t' b),   c = 1 / |s|² - cot(|s| / 2) / (2 |s|),
// where [s] is the matrix of the cross product with s. As |s| tends to 0, c tends to 1 / 12.
void sst_joint_gradients(sst_pose relative, int twist, const double values[SST_FREEDOMS],
                         sst_vec3 gradients[SST_FREEDOMS])
{
    sst_vec3 a = sst_axis(twist);
    sst_vec3 b = sst_rotate(relative.orientation, a);
    sst_vec3 twisting = sst_scale(sst_add(a, b), 1 / sst_most(1 + sst_dot(a, b), 1e-4));

    sst_vec3 swing = sst_joint_swing(twist, values);
    double angle = sst_length(swing);
    double c = angle < 1e-2 ? 1.0 / 12 : 1 / (angle * angle) - 1 / (2 * angle * tan(angle / 2));
    for (int axis = 0; axis < 3; axis++) {
        sst_vec3 across = sst_cross(swing, sst_axis(axis));
        sst_vec3 row = sst_add_scaled(sst_axis(axis), across, 0.5);
        row = sst_add_scaled(row, sst_cross(swing, across), c);
        gradients[SST_TRANS_X + axis] = sst_axis(axis);
        gradients[SST_ROT_X + axis] =
            axis == twist ? twisting : sst_add_scaled(row, twisting, -sst_dot(row, b));
    }
    gradients[SST_DISTANCE] = values[SST_DISTANCE] > 1e-12 ? sst_unit(relative.position) : a;
}

void sst_joint_spin_axes(const sst_joint *joint, sst_quat relative, sst_vec3 axes[3])
{
    int twist = sst_joint_twist(joint);
    int unlocked = sst_joint_unlocked(joint, SST_ROT_X);
    sst_quat swing_axes = unlocked == 3 ? relative : SST_NO_TURN;
    sst_quat twist_axis = unlocked > 1 ? relative : SST_NO_TURN;

    // A joint that cannot twist spins in the plane that is half way through its swing.
    if (unlocked == 2 && sst_is_locked(&joint->freedoms[SST_ROT_X + twist])) {
        swing_axes = sst_quat_from_turn(sst_scale(sst_quat_to_turn(relative), 0.5));
    }
    for (int axis = 0; axis < 3; axis++) {
        axes[axis] = sst_rotate(axis == twist ? twist_axis : swing_axes, sst_axis(axis));
    }
}

sst_pose sst_freedom_motion(int freedom, double position)
{
    double values[SST_FREEDOMS] = {0};
    values[freedom] = position;
    return sst_joint_place(freedom % 3, values);
}

static sst_pose world_frame(const sst_scene *scene, const sst_joint *joint, int side)
{
    return sst_pose_mul(sst_pose_of(scene, joint->bodies[side]), joint->frames[side]);
}

double sst_joint_start(const sst_scene *scene, const sst_joint *joint, int freedom)
{
    double values[SST_FREEDOMS];
    sst_joint_measure(sst_pose_in(world_frame(scene, joint, 0), world_frame(scene, joint, 1)),
                      sst_joint_twist(joint), 0, values);
    return isnan(joint->freedoms[freedom].position) ? values[freedom]
                                                    : joint->freedoms[freedom].position;
}

// A joint's position is that of its second body, so its first body moves the other way. A rack also
// goes the way of the pinion's rim on the side where the rack is.
double sst_gear_direction(const sst_scene *scene, const int joints[2], const int bodies[2])
{
    double direction = 1;
    sst_vec3 places[2];
    sst_vec3 axes[2];
    for (int i = 0; i < 2; i++) {
        const sst_joint *joint = &scene->joints[joints[i]];
        bool is_named = bodies[i] != SST_NONE &&
                        (bodies[i] == joint->bodies[0] || bodies[i] == joint->bodies[1]);
        int side = is_named ? bodies[i] == joint->bodies[1] : joint->bodies[1] != SST_NONE;
        sst_pose frame = world_frame(scene, joint, side);
        places[i] = frame.position;
        axes[i] = sst_rotate(frame.orientation, sst_axis(joint->axis));
        direction *= side ? 1 : -1;
    }

    bool is_rack = scene->joints[joints[1]].type == SST_PRISMATIC_JOINT;
    double rim = sst_dot(sst_cross(axes[0], sst_sub(places[1], places[0])), axes[1]);
    return is_rack && rim < -1e-3 ? -direction : direction;
}

double sst_tendon_span(const sst_scene *scene, const sst_tendon *tendon)
{
    double length = tendon->offset;
    sst_vec3 last = {0};
    for (size_t i = 0; i < tendon->site_count; i++) {
        const sst_site *site = &scene->sites[tendon->sites[i].site];
        sst_vec3 point = sst_pose_apply(sst_pose_of(scene, site->body), site->pose.position);
        length += i ? tendon->sites[i].gearing * sst_distance(point, last) : 0;
        last = point;
    }
    return length;
}

// For each unit of inertia the stiffness is ω² and the damping 4ω, so the servo does not overshoot.
void sst_make_servo(sst_drive *drive, bool holds_position)
{
    const double rate = 2 * M_PI * 3; // ω, in rad/s.
    drive->acceleration = true;
    drive->stiffness = holds_position ? rate * rate : 0;
    drive->damping = 4 * rate;
}

// A free mass sags by g / ω², which is 0.1 mm. An error decays with the time damping / stiffness.
void sst_make_stiff_servo(sst_drive *drive, bool holds_position)
{
    const double rate = 2 * M_PI * 50; // ω, in rad/s.
    const double lag = 0.05;           // Seconds.
    drive->acceleration = true;
    drive->stiffness = holds_position ? rate * rate : 0;
    drive->damping = lag * rate * rate;
}
