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

// child = parent · (the parent's frame) · across · (the child's frame)⁻¹, or with across⁻¹ where
// the child is the joint's first body.
static void place_child(const sst_engine *engine, int index, double span)
{
    sst_rigid_body *body = &engine->bodies[index];
    const sst_rigid_placement *now = &body->now.placement;
    const sst_rigid_placement *parent = &engine->bodies[body->parent].trial;
    const sst_pose *frames = engine->joints[body->joint].frames;
    sst_rigid_placement *trial = &body->trial;
    int side = side_of(engine, index);

    sst_pose frame =
        sst_pose_mul(frames[1 - side], side ? trial->across : sst_pose_inverse(trial->across));
    sst_quat own = sst_quat_mul(frame.orientation, sst_quat_inverse(frames[side].orientation));
    sst_vec3 centre = sst_sub(frame.position, sst_rotate(own, frames[side].position));
    trial->arm = sst_rotate(parent->pose.orientation, centre);
    trial->pose = (sst_pose){sst_add(parent->pose.position, trial->arm),
                             sst_quat_mul(parent->pose.orientation, own)};

    // Velocities come from the arms, which keep their digits far from the world's origin.
    double rate = 1 / span;
    trial->mean.velocity =
        sst_add_scaled(parent->mean.velocity, sst_sub(trial->arm, now->arm), rate);
    trial->mean.spin =
        sst_scale(turn_between(now->pose.orientation, trial->pose.orientation), rate);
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
    for (size_t i = 0; i < tree->bodies.count; i++) {
        int index = (int)tree->bodies.items[i];
        sst_rigid_body *body = &engine->bodies[index];
        const sst_rigid_placement *now = &body->now.placement;
        if (span == 0) {
            body->trial = (sst_rigid_placement){now->pose, now->across, now->arm,
                                                velocity_at_pose(engine, body)};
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
            place_child(engine, index, span);
        }
    }
}
