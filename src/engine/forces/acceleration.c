// What an accelerometer reads: the change of the reported velocity over the last step.
//
// That velocity takes a solve of its own, which is made in every step only for the trees whose
// accelerometers have been read. Until then, and for sums over time, the mean velocities of the
// substeps serve: their change from the last of one step to the last of the next is all that the
// forces between them have done.
#include "engine/forces/cache.h"

// The mean velocity of a point of a body, over a substep that lasted twice `half`.
static sst_vec3 mean_velocity(const sst_rigid_placement *placement, sst_vec3 point, double half)
{
    sst_quat axes = sst_pose_before(placement, half).orientation;
    return sst_velocity_at(placement->mean, sst_rotate(axes, point));
}

// The point is in the body's inertial frame.
static sst_vec3 acceleration_of(const sst_engine *engine, int index, sst_vec3 point)
{
    const sst_rigid_body *body = &engine->bodies[index];
    const sst_rigid_tree *tree = sst_stepped_tree(engine, index);
    double halves[2] = {0, 0}; // Of the last substep of the step before, and of this step.
    double between = 0;        // The middles of those two.
    if (tree) {
        halves[0] = tree->saved.owed;
        halves[1] = tree->now.owed;
        between = tree->span + halves[0] - halves[1];
    } else if (body->kinematic && engine->steps > 1) {
        halves[0] = sst_tree_at(engine, (size_t)body->tree)->last_span / 2;
        halves[1] = engine->last_span / 2;
        between = halves[0] + halves[1];
    }
    if (!(between > 0)) {
        return (sst_vec3){0, 0, 0};
    }

    sst_vec3 gain = sst_sub(mean_velocity(&body->now.placement, point, halves[1]),
                            mean_velocity(&body->saved.placement, point, halves[0]));
    return sst_scale(gain, 1 / between);
}

// The frame is in the body's inertial frame.
static sst_vec3 felt_over_step(const sst_engine *engine, int index, sst_pose frame)
{
    const sst_rigid_body *body = &engine->bodies[index];
    sst_know_velocity(engine, body->tree);
    sst_pose start = body->saved.placement.pose;
    sst_pose end = body->now.placement.pose;
    sst_vec3 gain =
        sst_sub(sst_velocity_at(body->present, sst_rotate(end.orientation, frame.position)),
                sst_velocity_at(body->initial, sst_rotate(start.orientation, frame.position)));

    double span = sst_tree_at(engine, (size_t)body->tree)->span;
    sst_vec3 felt = sst_sub(sst_scale(gain, 1 / span), engine->scene->gravity);
    sst_quat middle = sst_pose_blend(start, end, 0.5).orientation;
    return sst_unrotate(sst_quat_mul(middle, frame.orientation), felt);
}

sst_vec3 sst_engine_specific_force(const sst_engine *engine, sst_body_frame frame,
                                   sst_force_measure measure)
{
    int body = frame.body;
    sst_rigid_tree *tree = NULL;
    if (measure == SST_MEAN_FORCE && sst_dynamic_tree(engine, body) != SST_NONE) {
        tree = sst_tree_at(engine, (size_t)sst_dynamic_tree(engine, body));
        tree->is_felt = true;
    }

    double factor = sst_engine_measure_factor(engine, body, measure);
    if (factor == 0) {
        return (sst_vec3){0, 0, 0};
    }

    sst_pose local = frame.pose;
    if (body != SST_NONE) {
        local = sst_pose_in(sst_inertial_frame(&engine->assembly.masses[body]), local);
    }
    if (tree && tree->knows_start && tree->stepped == engine->steps) {
        return felt_over_step(engine, body, local);
    }

    sst_vec3 felt = sst_sub(acceleration_of(engine, body, local.position), engine->scene->gravity);
    sst_quat axes = sst_quat_mul(sst_pose_under_load(engine, body).orientation, local.orientation);
    return sst_scale(sst_unrotate(axes, felt), factor);
}
