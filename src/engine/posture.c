// Putting the bodies of a running engine somewhere else. They go on as those of a new engine would:
// they are awake, they owe no impulse, and their contacts are still to be found.
#include "engine/dynamics/stepper.h"

#define UNMOVED                                                                                    \
    1e-9 // Metres. A body that started asleep keeps its place unless it is moved further.

// The relative spin, in the first frame, that the velocities of the angular freedoms stand for.
static sst_vec3 spin_for(const sst_joint *joint, sst_quat relative, const double velocities[3])
{
    sst_vec3 axes[3];
    sst_joint_spin_axes(joint, relative, axes);
    sst_vec3 spin = {0};
    for (int i = 0; i < 3; i++) {
        spin = sst_add_scaled(spin, axes[i], velocities[i]);
    }
    return spin;
}

static sst_joint_motion without_locked(const sst_joint *joint, sst_joint_motion motion)
{
    for (int i = 0; i < SST_DISTANCE; i++) {
        if (sst_is_locked(&joint->freedoms[i])) {
            motion.values[i] = 0;
            motion.rates[i] = 0;
        }
    }
    return motion;
}

// child = parent · (the parent's frame) · across · (the child's frame)⁻¹, or with across⁻¹ where
// the child is the joint's first body.
static void place_child(const sst_engine *engine, int index, const sst_joint_motion *motion)
{
    const sst_placed_body *placed = &engine->assembly.bodies[index];
    sst_rigid_joint *joint = &engine->joints[placed->joint];
    sst_pose parent = engine->bodies[placed->parent].now.placement.pose;
    int side = joint->bodies[1] == index;

    sst_pose across = sst_joint_place(joint->twist, motion->values);
    sst_pose pose = sst_pose_mul(parent, joint->frames[1 - side]);
    pose = sst_pose_mul(pose, side ? across : sst_pose_inverse(across));
    pose = sst_pose_mul(pose, sst_pose_inverse(joint->frames[side]));
    pose.orientation = sst_quat_unit(pose.orientation);

    sst_rigid_placement *placement = &engine->bodies[index].now.placement;
    *placement = (sst_rigid_placement){.pose = pose, .across = pose};
    if (joint->in_tree) {
        placement->across = across;
        placement->arm = sst_sub(pose.position, parent.position);
    }
    for (int i = 0; i < SST_DISTANCE; i++) {
        joint->freedoms[i].now.value = motion->values[i];
    }
}

// The rates of a body's own degrees of freedom are the components of this.
static void set_rates(const sst_engine *engine, const sst_rigid_body *body, sst_rigid_velocity own)
{
    for (int i = body->first_dof; i < body->first_dof + body->dof_count; i++) {
        int freedom = engine->dofs[i].freedom;
        sst_vec3 part = sst_is_angular(freedom) ? own.spin : own.velocity;
        engine->dofs[i].now = (sst_dof_state){.rate = sst_component(part, freedom % 3)};
    }
}

// With the joint's sliding u and spin w in world axes, and the opposite of each for its first body:
//   ω = ω_parent + w,   v = (the parent's velocity at the centre) + u + w × (centre - anchor)
static void move_child(const sst_engine *engine, int index, const sst_joint_motion *motion)
{
    const sst_placed_body *placed = &engine->assembly.bodies[index];
    const sst_rigid_joint *joint = &engine->joints[placed->joint];
    const sst_rigid_body *parent = &engine->bodies[placed->parent];
    sst_pose frames[2];
    for (int side = 0; side < 2; side++) {
        frames[side] = sst_pose_mul(engine->bodies[joint->bodies[side]].now.placement.pose,
                                    joint->frames[side]);
    }

    double sign = joint->bodies[1] == index ? 1 : -1;
    const double *rates = motion->rates;
    sst_vec3 slide = {rates[0], rates[1], rates[2]};
    sst_vec3 spin = spin_for(&engine->scene->joints[placed->joint],
                             sst_pose_in(frames[0], frames[1]).orientation, rates + SST_ROT_X);
    sst_rigid_velocity relative = {sst_scale(sst_rotate(frames[0].orientation, slide), sign),
                                   sst_scale(sst_rotate(frames[0].orientation, spin), sign)};

    sst_rigid_body *body = &engine->bodies[index];
    sst_vec3 centre = body->now.placement.pose.position;
    sst_vec3 carried =
        sst_velocity_at(parent->present, sst_sub(centre, parent->now.placement.pose.position));
    body->present = (sst_rigid_velocity){
        sst_add(carried, sst_velocity_at(relative, sst_sub(centre, frames[1].position))),
        sst_add(parent->present.spin, relative.spin)};
    set_rates(engine, body, joint->in_tree ? (sst_rigid_velocity){slide, spin} : body->present);
}

static void place_root(const sst_engine *engine, int index, sst_pose pose)
{
    pose = sst_pose_mul(pose, sst_inertial_frame(&engine->assembly.masses[index]));
    pose.orientation = sst_quat_unit(pose.orientation);
    engine->bodies[index].now.placement = (sst_rigid_placement){.pose = pose, .across = pose};
}

static void place_body(const sst_engine *engine, int index, const sst_engine_posture *posture)
{
    sst_rigid_body *body = &engine->bodies[index];
    const sst_mass *mass = &engine->assembly.masses[index];
    sst_vec3 before = body->now.placement.pose.position;
    int joint = engine->assembly.bodies[index].joint;
    if (joint != SST_NONE && !engine->joints[joint].broken) {
        sst_joint_motion motion =
            without_locked(&engine->scene->joints[joint], posture->joints[joint]);
        if (posture->moves) {
            place_child(engine, index, &motion);
        }
        move_child(engine, index, &motion);
    } else {
        const sst_body_state *state = &posture->bodies[index];
        if (posture->moves) {
            place_root(engine, index, state->pose);
        }
        sst_vec3 lever = sst_rotate(state->pose.orientation, mass->centre);
        body->present = (sst_rigid_velocity){state->velocity, state->angular_velocity};
        body->present.velocity = sst_velocity_at(body->present, lever);
        set_rates(engine, body, body->present);
    }

    // P = m v, and L = I ω.
    sst_pose pose = body->now.placement.pose;
    sst_vec3 spin = sst_unrotate(pose.orientation, body->present.spin);
    body->now = (sst_rigid_state){
        .placement = body->now.placement,
        .momentum = sst_scale(body->present.velocity, mass->mass),
        .angular_momentum = sst_rotate(pose.orientation, sst_times(mass->inertia, spin)),
        .weightless = body->now.weightless && sst_distance(before, pose.position) < UNMOVED};
}

// Ends all that the last steps have left in the trees, joints and transmissions.
static void forget_history(sst_engine *engine)
{
    engine->steps++;
    engine->last_span = 0;
    engine->islands.count = 0;
    engine->island_trees.count = 0;
    engine->awake.count = 0;
    for (size_t i = 0; i < engine->trees.count; i++) {
        sst_rigid_tree *tree = sst_tree_at(engine, i);
        if (!tree->dof_count) {
            continue;
        }
        tree->now = (sst_tree_state){0};
        tree->speed = 0;
        SST_PUSH(&engine->awake, (uint32_t)i);
    }

    for (size_t i = 0; i < engine->scene->joint_count; i++) {
        sst_rigid_joint *joint = &engine->joints[i];
        joint->now = (sst_joint_phase){0};
        joint->saved = joint->now;
        for (int k = 0; k < SST_FREEDOMS; k++) {
            joint->freedoms[k].now = (sst_freedom_state){.value = joint->freedoms[k].now.value};
        }
    }
    for (size_t i = 0; i < sst_transmission_count(engine); i++) {
        sst_transmission_state *now = &engine->transmissions[i].now;
        *now = (sst_transmission_state){.activation = now->activation, .integral = now->integral};
    }
}

// A joint that holds no body in place takes its coordinates from the bodies.
static void measure_loose_joints(const sst_engine *engine)
{
    for (int i = 0; i < (int)engine->scene->joint_count; i++) {
        if (engine->assembly.joints[i].child != SST_NONE && !engine->joints[i].broken) {
            continue;
        }
        double values[SST_FREEDOMS];
        sst_engine_coordinates(engine, i, values);
        for (int k = 0; k < SST_FREEDOMS; k++) {
            engine->joints[i].freedoms[k].now.value = values[k];
        }
    }
}

void sst_place_bodies(sst_engine *engine, const sst_engine_posture *posture)
{
    for (size_t i = 0; i < engine->scene->body_count; i++) {
        int body = engine->assembly.order[i];
        if (sst_dynamic_tree(engine, body) != SST_NONE) {
            place_body(engine, body, posture);
        }
    }
    measure_loose_joints(engine);
    forget_history(engine);

    // With no pairs, only joints make these islands.
    sst_broad_phase_clear(engine);
    sst_islands_add(engine, &engine->awake);
}

// Of a joint that turns about several axes, the state keeps both its spins and the rates of its
// twist and swing.
static void note_spins(const sst_engine *engine, int index)
{
    sst_rigid_joint *joint = &engine->joints[index];
    sst_rigid_freedom *angular = joint->freedoms + SST_ROT_X;
    double spins[3];
    for (int i = 0; i < 3; i++) {
        spins[i] = angular[i].now.spin = angular[i].now.rate;
    }

    double values[SST_FREEDOMS];
    sst_vec3 gradients[SST_FREEDOMS];
    sst_engine_coordinates(engine, index, values);
    sst_pose relative = sst_joint_place(joint->twist, values);
    sst_joint_gradients(relative, joint->twist, values, gradients);
    sst_vec3 spin = spin_for(&engine->scene->joints[index], relative.orientation, spins);
    for (int i = 0; i < 3; i++) {
        angular[i].now.rate = sst_dot(gradients[SST_ROT_X + i], spin);
    }
}

static void note_rates(const sst_engine *engine)
{
    for (int i = 0; i < (int)engine->scene->joint_count; i++) {
        sst_rigid_joint *joint = &engine->joints[i];
        if (joint->dof >= 0) {
            joint->freedoms[joint->freedom].now.rate = engine->dofs[joint->dof].now.rate;
            continue;
        }
        for (int k = 0; k < SST_FREEDOMS; k++) {
            if (!sst_is_locked(&engine->scene->joints[i].freedoms[k])) {
                joint->freedoms[k].now.rate = sst_engine_freedom(engine, i, k).velocity;
            }
        }
        if (joint->spins) {
            note_spins(engine, i);
        }
    }
    for (size_t i = 0; i < sst_transmission_count(engine); i++) {
        sst_transmission *transmission = &engine->transmissions[i];
        transmission->now.rate = sst_transmission_now(engine, transmission).rate;
    }
}

void sst_engine_set_posture(sst_engine *engine, const sst_engine_posture *posture)
{
    sst_place_bodies(engine, posture);
    for (size_t i = 0; i < engine->islands.count; i++) {
        sst_island_project(&engine->steppers[0], &engine->islands.items[i]);
    }
    note_rates(engine);
    sst_broad_phase_fill(engine);
}

bool sst_engine_floats(const sst_engine *engine, int body)
{
    return engine->scene->bodies[body].motion == SST_DYNAMIC &&
           engine->assembly.bodies[body].joint == SST_NONE;
}
