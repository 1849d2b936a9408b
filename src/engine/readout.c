// Reading an engine's state.
#include "engine/state.h"

sst_engine_summary sst_engine_summarise(const sst_engine *engine)
{
    sst_engine_summary summary = {
        .step = engine->step, .dofs = engine->dof_count, .threads = engine->threads};
    for (size_t i = 0; i < engine->scene->joint_count; i++) {
        summary.tree_joints += engine->joints[i].in_tree;
        summary.row_joints += engine->assembly.joints[i].active && !engine->joints[i].in_tree;
    }
    return summary;
}

static sst_vec3 velocity_at(const sst_rigid_body *body, sst_vec3 point)
{
    return sst_velocity_at(body->present, sst_sub(point, body->now.placement.pose.position));
}

sst_pose sst_engine_pose(const sst_engine *engine, int body)
{
    sst_pose frame = sst_inertial_frame(&engine->assembly.masses[body]);
    return sst_pose_mul(engine->bodies[body].now.placement.pose, sst_pose_inverse(frame));
}

sst_body_state sst_engine_body(const sst_engine *engine, int body)
{
    const sst_rigid_body *it = &engine->bodies[body];
    sst_know_velocity(engine, it->tree);
    sst_pose pose = sst_engine_pose(engine, body);
    return (sst_body_state){pose, velocity_at(it, pose.position), it->present.spin,
                            engine->assembly.masses[body]};
}

sst_pose sst_engine_frame_pose(const sst_engine *engine, sst_body_frame frame)
{
    if (frame.body == SST_NONE) {
        return frame.pose;
    }
    return sst_pose_mul(sst_engine_pose(engine, frame.body), frame.pose);
}

sst_frame_state sst_engine_frame(const sst_engine *engine, sst_body_frame frame)
{
    const sst_rigid_body *body = &engine->bodies[frame.body];
    sst_know_velocity(engine, body->tree);
    sst_pose pose = sst_engine_frame_pose(engine, frame);
    return (sst_frame_state){pose, velocity_at(body, pose.position), body->present.spin};
}

sst_mass sst_engine_mass(const sst_engine *engine, int body)
{
    return engine->assembly.masses[body];
}

static sst_pose frame_of(const sst_engine *engine, int joint, int side)
{
    const sst_rigid_body *body = &engine->bodies[engine->scene->joints[joint].bodies[side]];
    return sst_pose_mul(body->now.placement.pose, engine->joints[joint].frames[side]);
}

void sst_engine_coordinates(const sst_engine *engine, int joint, double values[SST_FREEDOMS])
{
    const sst_rigid_joint *it = &engine->joints[joint];
    sst_pose relative = sst_pose_in(frame_of(engine, joint, 0), frame_of(engine, joint, 1));
    sst_joint_measure(relative, it->twist, it->freedoms[SST_ROT_X + it->twist].now.value, values);

    // The step itself keeps this one, and all who read it must get the same digits.
    if (it->dof >= 0) {
        values[it->freedom] = it->freedoms[it->freedom].now.value;
    }
}

double sst_engine_freedom_position(const sst_engine *engine, int joint, int freedom)
{
    const sst_rigid_joint *it = &engine->joints[joint];
    if (it->dof >= 0 && freedom == it->freedom) {
        return it->freedoms[freedom].now.value;
    }

    double values[SST_FREEDOMS];
    sst_engine_coordinates(engine, joint, values);
    return values[freedom];
}

static bool is_tree_hinge(const sst_rigid_joint *joint, int freedom)
{
    return joint->dof >= 0 && freedom == joint->freedom && sst_is_angular(freedom);
}

// A hinge of a tree needs none of the joint's other coordinates.
static double hinge_velocity(const sst_engine *engine, const sst_rigid_joint *joint)
{
    const sst_rigid_body *a = &engine->bodies[joint->bodies[0]];
    const sst_rigid_body *b = &engine->bodies[joint->bodies[1]];
    sst_know_velocity(engine, joint->tree);
    sst_vec3 axis = sst_rotate(joint->frames[0].orientation, sst_axis(joint->freedom - SST_ROT_X));
    return sst_dot(sst_rotate(a->now.placement.pose.orientation, axis),
                   sst_sub(b->present.spin, a->present.spin));
}

double sst_engine_freedom_velocity(const sst_engine *engine, int joint, int freedom)
{
    if (is_tree_hinge(&engine->joints[joint], freedom)) {
        return hinge_velocity(engine, &engine->joints[joint]);
    }
    return sst_engine_freedom(engine, joint, freedom).velocity;
}

// With SST_NONE for the freedom, the position and velocity are the angle and spin between the
// frames.
sst_joint_state sst_engine_freedom(const sst_engine *engine, int joint, int freedom)
{
    const sst_joint *described = &engine->scene->joints[joint];
    const sst_rigid_joint *it = &engine->joints[joint];
    const sst_rigid_body *a = &engine->bodies[described->bodies[0]];
    const sst_rigid_body *b = &engine->bodies[described->bodies[1]];
    sst_know_velocity(engine, a->tree);
    sst_know_velocity(engine, b->tree);

    sst_pose first = frame_of(engine, joint, 0);
    sst_pose second = frame_of(engine, joint, 1);
    sst_pose relative = sst_pose_in(first, second);
    sst_vec3 spin = sst_sub(b->present.spin, a->present.spin);
    sst_joint_state state = {.position = sst_length(sst_quat_to_turn(relative.orientation)),
                             .velocity = sst_length(spin),
                             .force = it->now.drive_force,
                             .broken = it->broken};

    double values[SST_FREEDOMS];
    sst_engine_coordinates(engine, joint, values);
    if (is_tree_hinge(it, freedom)) {
        state.position = values[freedom];
        state.velocity = hinge_velocity(engine, it);
    } else if (freedom != SST_NONE) {
        sst_vec3 gradients[SST_FREEDOMS];
        sst_joint_gradients(relative, it->twist, values, gradients);
        if (it->spins) {
            sst_joint_spin_axes(described, relative.orientation, gradients + SST_ROT_X);
        }
        sst_vec3 slide = sst_sub(velocity_at(b, second.position), velocity_at(a, second.position));
        state.position = values[freedom];
        state.velocity = sst_dot(sst_rotate(first.orientation, gradients[freedom]),
                                 sst_is_angular(freedom) ? spin : slide);
    }
    if (freedom != it->freedom) {
        state.force = it->broken ? 0 : it->freedoms[freedom].now.drive_force;
    }
    for (int i = SST_TRANS_X; i < SST_ROT_X && described->enabled && !it->broken; i++) {
        state.gap = hypot(state.gap, sst_is_locked(&described->freedoms[i]) ? values[i] : 0);
    }
    return state;
}

sst_joint_state sst_engine_joint(const sst_engine *engine, int joint)
{
    return sst_engine_freedom(engine, joint, engine->joints[joint].freedom);
}

static void list_contacts(const sst_engine *engine, const sst_part_pair *pair)
{
    const sst_engine_part *a = &engine->parts.items[pair->parts[0]];
    const sst_engine_part *b = &engine->parts.items[pair->parts[1]];
    const sst_collision_shape *const shapes[2] = {&a->shape, &b->shape};
    for (size_t i = 0; i < pair->points.count; i++) {
        const sst_contact_point *point = &pair->points.items[i];
        sst_placed_point placed =
            sst_manifold_point_place(&point->geometry, shapes, a->now.pose, b->now.pose);
        if (point->memory.load > 0 || placed.gap < SST_TOUCHING_GAP) {
            SST_PUSH(&engine->contacts->all, (sst_contact){{a->collider, b->collider},
                                                           placed.point,
                                                           placed.normal,
                                                           -placed.gap,
                                                           point->memory.load});
        }
    }

    if (pair->departed.force > 0) {
        sst_contact departed = pair->departed;
        departed.colliders[0] = a->collider;
        departed.colliders[1] = b->collider;
        SST_PUSH(&engine->contacts->all, departed);
    }
}

const sst_contact *sst_engine_contacts(const sst_engine *engine, size_t *count)
{
    sst_contact_listing *listing = engine->contacts;
    if (listing->step != engine->steps) {
        listing->step = engine->steps;
        listing->known = 0;
        listing->all.count = 0;
        for (size_t i = 0; i < engine->broad_phase.pairs.count; i++) {
            const sst_part_pair *pair = &engine->broad_phase.pairs.items[i];
            if (pair->in_use && sst_pair_is_current(engine, pair)) {
                list_contacts(engine, pair);
            }
        }
    }
    *count = listing->all.count;
    return listing->all.items;
}
