// What can be changed while an engine runs, and a description of where that has led.
#include "engine/state.h"

// Wakes a tree whose future is about to change. Its present velocities must not change with that.
static void disturb(sst_engine *engine, int body)
{
    int tree = sst_dynamic_tree(engine, body);
    sst_know_velocity(engine, tree);
    sst_tree_wake(engine, tree);
}

// ---- Joints ----

static bool is_same_drive(const sst_drive *a, const sst_drive *b)
{
    return a->enabled == b->enabled && a->acceleration == b->acceleration &&
           a->stiffness == b->stiffness && a->damping == b->damping &&
           a->max_force == b->max_force && a->position == b->position &&
           a->velocity == b->velocity && a->effort == b->effort && a->resistance == b->resistance &&
           a->no_load_speed == b->no_load_speed && a->droop == b->droop &&
           a->positions.pairs == b->positions.pairs && a->velocities.pairs == b->velocities.pairs;
}

// The solve for the present velocities reads a drive's targets only under a motor's envelope. So a
// controller that changes nothing else does not have to pay for that solve.
static bool has_only_other_targets(const sst_drive *drive, const sst_drive *old)
{
    sst_drive aimed = *old;
    aimed.position = drive->position;
    aimed.velocity = drive->velocity;
    aimed.effort = drive->effort;
    return is_same_drive(&aimed, drive) && drive->resistance + drive->no_load_speed == 0;
}

static sst_freedom_controls controls_of(const sst_engine *engine, int joint, int freedom)
{
    SST_ASSERT((size_t)joint < engine->scene->joint_count && (unsigned)freedom < SST_FREEDOMS);
    return engine->joints[joint].freedoms[freedom].controls;
}

static void set_controls(sst_engine *engine, int index, int freedom, sst_freedom_controls controls)
{
    sst_rigid_joint *joint = &engine->joints[index];
    if (is_same_drive(&controls.drive, &joint->freedoms[freedom].controls.drive) &&
        controls.armature == joint->freedoms[freedom].controls.armature) {
        return;
    }

    sst_freedom_controls *old = &joint->freedoms[freedom].controls;
    if (controls.armature == old->armature &&
        has_only_other_targets(&controls.drive, &old->drive)) {
        sst_tree_wake(engine, sst_dynamic_tree(engine, joint->bodies[0]));
        sst_tree_wake(engine, sst_dynamic_tree(engine, joint->bodies[1]));
        old->drive = controls.drive;
        return;
    }
    disturb(engine, joint->bodies[0]);
    disturb(engine, joint->bodies[1]);

    // An armature is part of the inertia that the freedom moves. A freedom that was never weighed,
    // as the distance across a hinge is not, takes the weight of the joint's own.
    double *mobility = &joint->freedoms[freedom].mobility;
    if (*mobility == 0 && joint->freedom != SST_NONE) {
        *mobility = joint->freedoms[joint->freedom].mobility;
    }
    double inertia = 1 / *mobility + controls.armature - joint->freedoms[freedom].controls.armature;
    if (inertia > 0 && isfinite(inertia)) {
        *mobility = 1 / inertia;
    }
    joint->freedoms[freedom].controls =
        (sst_freedom_controls){controls.drive, .armature = controls.armature};
    sst_joint_note_controls(engine, (size_t)index);
}

sst_drive sst_engine_drive(const sst_engine *engine, int joint, int freedom)
{
    return controls_of(engine, joint, freedom).drive;
}

void sst_engine_set_drive(sst_engine *engine, int joint, int freedom, const sst_drive *drive)
{
    sst_freedom_controls controls = controls_of(engine, joint, freedom);
    controls.drive = *drive;
    set_controls(engine, joint, freedom, controls);
}

void sst_engine_set_target(sst_engine *engine, int joint, int freedom, double position)
{
    sst_freedom_controls controls = controls_of(engine, joint, freedom);
    controls.drive.position = position;
    set_controls(engine, joint, freedom, controls);
}

void sst_engine_set_armature(sst_engine *engine, int joint, int freedom, double armature)
{
    sst_freedom_controls controls = controls_of(engine, joint, freedom);
    controls.armature = armature;
    set_controls(engine, joint, freedom, controls);
}

// ---- Bodies ----

static bool is_zero(sst_wrench wrench)
{
    return sst_dot(wrench.force, wrench.force) + sst_dot(wrench.torque, wrench.torque) == 0;
}

static bool is_same_wrench(sst_wrench a, sst_wrench b)
{
    return is_zero((sst_wrench){sst_sub(a.force, b.force), sst_sub(a.torque, b.torque)});
}

void sst_engine_push(sst_engine *engine, int body, sst_wrench world, sst_wrench own)
{
    sst_rigid_body *it = &engine->bodies[body];
    sst_quat axes = engine->assembly.masses[body].axes;
    own = (sst_wrench){sst_unrotate(axes, own.force), sst_unrotate(axes, own.torque)};
    if (is_same_wrench(world, it->push) && is_same_wrench(own, it->own_push)) {
        return;
    }

    sst_tree_wake(engine, sst_dynamic_tree(engine, body));
    it->push = world;
    it->own_push = own;
    it->pushed = !is_zero(world) || !is_zero(own);
    it->now.weightless &= !it->pushed;
}

void sst_engine_load(sst_engine *engine, int body, sst_vec3 point, sst_vec3 force, sst_vec3 torque)
{
    sst_rigid_body *it = &engine->bodies[body];
    if (it->last_dof < 0) {
        return;
    }

    torque = sst_add(torque, sst_cross(sst_sub(point, it->now.placement.pose.position), force));
    it->load = (sst_wrench){sst_add(it->load.force, force), sst_add(it->load.torque, torque)};
    it->loaded = true;
    it->now.weightless = false;
    sst_tree_wake(engine, it->tree);
}

void sst_engine_cushion(sst_engine *engine, int body, double stiffness)
{
    if (engine->bodies[body].cushion != stiffness) {
        disturb(engine, body);
        engine->bodies[body].cushion = stiffness;
    }
}

// The momenta change with the mass and the moments, so that the velocity does not.
void sst_engine_set_mass(sst_engine *engine, int body, double mass, sst_vec3 inertia)
{
    sst_mass *old = &engine->assembly.masses[body];
    sst_rigid_body *it = &engine->bodies[body];
    engine->body_controls[body].has_mass = true;
    if (it->last_dof >= 0 && (mass != old->mass || sst_distance(inertia, old->inertia) > 0)) {
        disturb(engine, body);
        sst_quat axes = it->now.placement.pose.orientation;
        sst_vec3 gain =
            sst_times(sst_sub(inertia, old->inertia), sst_unrotate(axes, it->present.spin));

        // The last step's start changes alike, or the gain would be read as a force in that step.
        sst_rigid_state *const states[] = {&it->now, &it->saved};
        for (size_t i = 0; i < SST_COUNT(states); i++) {
            states[i]->momentum =
                sst_add_scaled(states[i]->momentum, it->present.velocity, mass - old->mass);
            states[i]->angular_momentum =
                sst_add(states[i]->angular_momentum, sst_rotate(axes, gain));
        }
        sst_tree_at(engine, (size_t)it->tree)->mechanism_mass += mass - old->mass;
    }
    old->mass = mass;
    old->inertia = inertia;
}

sst_pose sst_engine_path_at(const sst_engine *engine, int body, double time)
{
    const sst_body_controls *controls = &engine->body_controls[body];
    if (controls->has_path) {
        return sst_keyframes_at(controls->path, SST_COUNT(controls->path), time);
    }
    return sst_body_pose_at(&engine->scene->bodies[body], time);
}

void sst_engine_set_path(sst_engine *engine, int body, sst_keyframe from, sst_keyframe to)
{
    sst_body_controls *controls = &engine->body_controls[body];
    controls->has_path = true;
    controls->path[0] = from;
    controls->path[1] = to;
}

// ---- The present state as a description ----

// A description has the velocity of the centre of mass: v + ω × r.
void sst_engine_capture_body(const sst_engine *engine, int body, sst_body *to)
{
    sst_body_state state = sst_engine_body(engine, body);
    sst_vec3 lever = sst_rotate(state.pose.orientation, state.mass.centre);
    to->pose = state.pose;
    to->angular_velocity = state.angular_velocity;
    to->velocity = sst_add(state.velocity, sst_cross(state.angular_velocity, lever));
}

void sst_engine_capture_joint(const sst_engine *engine, int joint, sst_joint *to)
{
    double values[SST_FREEDOMS];
    sst_engine_coordinates(engine, joint, values);
    to->enabled &= !engine->joints[joint].broken;
    for (int k = 0; k < SST_FREEDOMS; k++) {
        to->freedoms[k].position = values[k];
        to->freedoms[k].velocity = NAN; // As the bodies have it.
    }
}

// The engine's scene with its controls written in. It points into the engine and into `arena`.
static sst_scene controlled_scene(const sst_engine *engine, sst_arena *arena)
{
    sst_scene scene = *engine->scene;
    sst_body *bodies = SST_NEW(arena, sst_body, scene.body_count);
    for (size_t i = 0; i < scene.body_count; i++) {
        const sst_body_controls *controls = &engine->body_controls[i];
        bodies[i] = scene.bodies[i];
        if (controls->has_mass) {
            bodies[i].mass = engine->assembly.masses[i];
        }
        if (controls->has_path) {
            bodies[i].keyframes = controls->path;
            bodies[i].keyframe_count = SST_COUNT(controls->path);
        }
    }

    sst_joint *joints = SST_NEW(arena, sst_joint, scene.joint_count);
    for (size_t i = 0; i < scene.joint_count; i++) {
        joints[i] = scene.joints[i];
        for (int k = 0; k < SST_FREEDOMS; k++) {
            joints[i].freedoms[k].drive = engine->joints[i].freedoms[k].controls.drive;
            joints[i].freedoms[k].armature = engine->joints[i].freedoms[k].controls.armature;
        }
    }

    scene.bodies = bodies;
    scene.joints = joints;
    return scene;
}

sst_physics *sst_engine_describe(const sst_engine *engine)
{
    sst_arena arena = {0};
    sst_scene scene = controlled_scene(engine, &arena);
    sst_physics *physics = sst_physics_copy_of(&scene, engine->physics);
    sst_physics_share_cooking(physics, engine->physics);
    sst_arena_free(&arena);

    for (int i = 0; i < (int)physics->scene.body_count; i++) {
        sst_engine_capture_body(engine, i, sst_physics_edit_body(physics, i));
    }
    for (int i = 0; i < (int)physics->scene.joint_count; i++) {
        sst_engine_capture_joint(engine, i, sst_physics_edit_joint(physics, i));
    }
    for (int i = 0; i < (int)physics->scene.actuator_count; i++) {
        sst_engine_capture_actuator(engine, i, sst_physics_edit_actuator(physics, i));
    }
    return physics;
}
