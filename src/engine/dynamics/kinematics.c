// From the rates of a tree's degrees of freedom to the poses of its bodies.
//
// A joint slides along the axes of its first frame, and turns about those axes at the origin of its
// second frame, whichever of the two bodies is the child. A floating root is jointed to the world
// with all six.
#include "engine/dynamics/stepper.h"

// Below this square of an angle, the series that follow are exact to rounding.
#define SMALL_SQUARE 0.01

// exp(r / 2) = (cos(θ / 2), r sin(θ / 2) / θ), where θ = |r|
static inline sst_quat turn_by(sst_vec3 r)
{
    double t = sst_dot(r, r);
    if (t > SMALL_SQUARE) {
        return sst_quat_from_turn(r);
    }
    double cosine = 1 - t * (1.0 / 8 - t * (1.0 / 384 - t * (1.0 / 46080)));
    double sine = 0.5 - t * (1.0 / 48 - t * (1.0 / 3840 - t * (1.0 / 645120)));
    return (sst_quat){cosine, sine * r.x, sine * r.y, sine * r.z};
}

// r = 2 v asin|v| / |v|, where (w, v) = to from⁻¹
static inline sst_vec3 turn_between(sst_quat from, sst_quat to)
{
    sst_quat q = sst_quat_mul(to, sst_quat_inverse(from));
    sst_vec3 v = {q.x, q.y, q.z};
    double s = sst_dot(v, v);
    if (4 * s > SMALL_SQUARE || q.w < 0) {
        return sst_quat_to_turn(q);
    }
    return sst_scale(v, 2 + s * (1.0 / 3 + s * (3.0 / 20 + s * (5.0 / 56 + s * (35.0 / 576)))));
}

// One step of Newton's method keeps a quaternion's length at 1, from which only rounding takes it.
static inline sst_quat renormalised(sst_quat q)
{
    double factor = 1.5 - 0.5 * (q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
    return (sst_quat){factor * q.w, factor * q.x, factor * q.y, factor * q.z};
}

// The side of its joint that a body is on.
static int side_of(const sst_engine *engine, int body)
{
    return engine->joints[engine->bodies[body].joint].bodies[1] == body;
}

static void prepare_joint(const sst_engine *engine, int index)
{
    sst_rigid_body *body = &engine->bodies[index];
    const sst_rigid_body *parent = &engine->bodies[body->parent];
    const sst_pose *frames = engine->joints[body->joint].frames;
    int side = side_of(engine, index);

    const sst_rigid_body *first = side ? parent : body;
    if (side) {
        body->anchor = sst_add(body->offset, sst_mat3_apply(body->axes, frames[1].position));
    } else {
        sst_vec3 lever = sst_rotate(parent->now.placement.pose.orientation, frames[1].position);
        body->anchor = sst_add(sst_sub(body->offset, body->now.placement.arm), lever);
    }

    for (int dof = body->first_dof; dof < body->first_dof + body->dof_count; dof++) {
        int freedom = engine->dofs[dof].freedom;
        sst_vec3 a = sst_rotate(frames[0].orientation, sst_axis(freedom % 3));
        a = sst_scale(sst_rotate(first->now.placement.pose.orientation, a), side ? 1 : -1);
        if (sst_is_angular(freedom)) {
            sst_vec3 v = sst_cross(body->anchor, a);
            engine->dofs[dof].axis = (sst_vec6){.at = {v.x, v.y, v.z, a.x, a.y, a.z}};
        } else {
            engine->dofs[dof].axis = (sst_vec6){.at = {a.x, a.y, a.z, 0, 0, 0}};
        }
    }
}

void sst_tree_prepare(const sst_engine *engine, const sst_rigid_tree *tree)
{
    for (size_t i = 0; i < tree->bodies.count; i++) {
        int index = (int)tree->bodies.items[i];
        sst_rigid_body *body = &engine->bodies[index];
        body->axes = sst_mat3_from_quat(body->now.placement.pose.orientation);
        if (i > 0) {
            body->offset = sst_add(engine->bodies[body->parent].offset, body->now.placement.arm);
        }
        if (body->joint != SST_NONE) {
            prepare_joint(engine, index);
        }
    }
}

// The guessed rates of a body's own joint: sliding and turning, in the axes of its first frame.
static sst_rigid_velocity joint_rates(const sst_engine *engine, const sst_rigid_body *body)
{
    double rates[SST_DISTANCE] = {0};
    for (int dof = body->first_dof; dof < body->first_dof + body->dof_count; dof++) {
        rates[engine->dofs[dof].freedom] = engine->dofs[dof].guess;
    }
    return (sst_rigid_velocity){{rates[0], rates[1], rates[2]}, {rates[3], rates[4], rates[5]}};
}

// Velocities come from the arms, which keep their digits far from the world's origin.
static inline void set_trial(sst_rigid_body *body, const sst_rigid_placement *parent, sst_vec3 arm,
                             sst_quat orientation, double rate)
{
    const sst_rigid_placement *now = &body->now.placement;
    sst_vec3 velocity = sst_add_scaled(parent->mean.velocity, sst_sub(arm, now->arm), rate);
    sst_vec3 spin = sst_scale(turn_between(now->pose.orientation, orientation), rate);
    body->trial.pose = (sst_pose){sst_add(parent->pose.position, arm), orientation};
    body->trial.arm = arm;
    body->trial.mean = (sst_rigid_velocity){velocity, spin};
}

// child = parent · (the parent's frame) · across · (the child's frame)⁻¹, or with across⁻¹ where
// the child is the joint's first body.
static void place_child(const sst_engine *engine, int index, double rate)
{
    sst_rigid_body *body = &engine->bodies[index];
    const sst_rigid_placement *parent = &engine->bodies[body->parent].trial;
    const sst_pose *frames = engine->joints[body->joint].frames;
    sst_pose across = body->trial.across;
    int side = side_of(engine, index);

    sst_pose frame = sst_pose_mul(frames[1 - side], side ? across : sst_pose_inverse(across));
    sst_quat own = sst_quat_mul(frame.orientation, sst_quat_inverse(frames[side].orientation));
    sst_vec3 centre = sst_sub(frame.position, sst_rotate(own, frames[side].position));
    set_trial(body, parent, sst_rotate(parent->pose.orientation, centre),
              sst_quat_mul(parent->pose.orientation, own), rate);
}

// q (c + s e), where e is the unit quaternion of an axis.
static inline sst_quat turned_about(sst_quat q, int axis, double c, double s)
{
    if (axis == 0) {
        return (sst_quat){c * q.w - s * q.x, c * q.x + s * q.w, c * q.y + s * q.z,
                          c * q.z - s * q.y};
    }
    if (axis == 1) {
        return (sst_quat){c * q.w - s * q.y, c * q.x - s * q.z, c * q.y + s * q.w,
                          c * q.z + s * q.x};
    }
    return (sst_quat){c * q.w - s * q.z, c * q.x + s * q.y, c * q.y - s * q.x, c * q.z + s * q.w};
}

// The same for a hinge, which is most joints, and whose `across` is only a turn about one axis.
static void swing_child(const sst_engine *engine, int index, double span, double rate)
{
    sst_rigid_body *body = &engine->bodies[index];
    const sst_dof *dof = &engine->dofs[body->first_dof];
    int axis = dof->freedom - SST_ROT_X;
    sst_quat step = turn_by((sst_vec3){dof->guess * span, 0, 0});
    sst_quat across =
        renormalised(turned_about(body->now.placement.across.orientation, axis, step.w, step.x));
    body->trial.across = (sst_pose){.orientation = across};
    SST_ASSERT(sst_dot(body->now.placement.across.position, body->now.placement.across.position) ==
               0);
    SST_ASSERT((across.x != 0) + (across.y != 0) + (across.z != 0) <= 1);

    const sst_rigid_placement *parent = &engine->bodies[body->parent].trial;
    const sst_pose *frames = engine->joints[body->joint].frames;
    int side = side_of(engine, index);
    double sine = across.x + across.y + across.z;
    sst_quat frame =
        turned_about(frames[1 - side].orientation, axis, across.w, side ? sine : -sine);
    sst_quat own = sst_quat_mul(frame, sst_quat_inverse(frames[side].orientation));
    sst_vec3 centre = sst_sub(frames[1 - side].position, sst_rotate(own, frames[side].position));
    set_trial(body, parent, sst_rotate(parent->pose.orientation, centre),
              sst_quat_mul(parent->pose.orientation, own), rate);
}

// The velocity that the guessed rates give a body at its present pose. Its parent's is known.
static sst_rigid_velocity velocity_at_pose(const sst_engine *engine, sst_rigid_body *body)
{
    body->twist = body->place ? engine->bodies[body->parent].twist : SST_ZERO6;
    for (int dof = body->first_dof; dof < body->first_dof + body->dof_count; dof++) {
        sst_vec6_add_scaled(&body->twist, &engine->dofs[dof].axis, engine->dofs[dof].guess);
    }
    return sst_velocity_of_twist(body);
}

void sst_tree_move(const sst_engine *engine, const sst_rigid_tree *tree, double span)
{
    double rate = span > 0 ? 1 / span : 0;
    for (size_t i = 0; i < tree->bodies.count; i++) {
        int index = (int)tree->bodies.items[i];
        sst_rigid_body *body = &engine->bodies[index];
        const sst_rigid_placement *now = &body->now.placement;
        if (span == 0) {
            body->trial = (sst_rigid_placement){now->pose, now->across, now->arm,
                                                velocity_at_pose(engine, body)};
            continue;
        }

        if (body->dof_count == 1 && sst_is_angular(engine->dofs[body->first_dof].freedom)) {
            swing_child(engine, index, span, rate);
            continue;
        }

        sst_rigid_velocity rates = joint_rates(engine, body);
        sst_quat turn = turn_by(sst_scale(rates.spin, span));
        body->trial.across = (sst_pose){sst_add_scaled(now->across.position, rates.velocity, span),
                                        renormalised(sst_quat_mul(turn, now->across.orientation))};
        if (body->joint == SST_NONE) {
            body->trial.pose = body->trial.across;
            body->trial.mean = rates;
        } else {
            place_child(engine, index, rate);
        }
    }
}
