// What can be changed while an engine runs, and a description of where that has led.
#include "engine/state.h"

void sst_controls_prepare(sst_engine *engine)
{
    const sst_scene *scene = engine->scene;
    engine->body_controls = SST_NEW(&engine->arena, sst_body_controls, scene->body_count);
    engine->joint_controls =
        sst_arena_zeroed(&engine->arena, scene->joint_count, sizeof *engine->joint_controls);
    for (size_t i = 0; i < scene->joint_count; i++) {
        for (int k = 0; k < SST_FREEDOMS; k++) {
            const sst_freedom *freedom = &scene->joints[i].freedoms[k];
            engine->joint_controls[i][k] =
                (sst_freedom_controls){freedom->drive, freedom->armature};
        }
    }
}

// ---- Joints ----

static sst_freedom_controls *controls_of(const sst_engine *engine, int joint, int freedom)
{
    SST_ASSERT((size_t)joint < engine->scene->joint_count && (unsigned)freedom < SST_FREEDOMS);
    return &engine->joint_controls[joint][freedom];
}

sst_drive sst_engine_drive(const sst_engine *engine, int joint, int freedom)
{
    return controls_of(engine, joint, freedom)->drive;
}

static bool make_data_ahead(sst_engine *engine)
{
    sst_make_data(engine, &engine->ahead);
    return true;
}

void sst_engine_set_drive(sst_engine *engine, int joint, int freedom, const sst_drive *drive)
{
    // A joint that was one coordinate of a tree now has rows of its own, which need the next poses.
    sst_link *link = &engine->links[joint];
    if (link->dof >= 0 && freedom != link->freedom) {
        if (!engine->ahead && !sst_guarded(engine, make_data_ahead)) {
            engine->failed = true;
            return;
        }
        link->dof = -1;
    }

    controls_of(engine, joint, freedom)->drive = *drive;
    if (drive->acceleration && link->inertia[freedom] == 0) {
        sst_links_weigh(engine);
    }
}

void sst_engine_set_target(sst_engine *engine, int joint, int freedom, double position)
{
    controls_of(engine, joint, freedom)->drive.position = position;
}

void sst_engine_set_armature(sst_engine *engine, int joint, int freedom, double armature)
{
    controls_of(engine, joint, freedom)->armature = armature;
}

// ---- Bodies ----

void sst_engine_set_mass(sst_engine *engine, int body, double mass, sst_vec3 inertia)
{
    mjModel *model = engine->model;
    int id = engine->movers[body].id;
    engine->body_controls[body].has_mass = true;
    engine->movers[body].free_steps = 0;
    engine->assembly.masses[body].mass = mass;
    engine->assembly.masses[body].inertia = inertia;
    if (id) {
        double change = mass - model->body_mass[id];
        model->body_mass[id] = mass;
        sst_store_vec3(model->body_inertia + 3 * id, inertia);
        for (; id; id = model->body_parentid[id]) {
            model->body_subtreemass[id] += change;
        }
        model->body_subtreemass[0] += change;
        engine->reweighed = true;
    }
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
    to->enabled &= !engine->links[joint].broken;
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
            joints[i].freedoms[k].drive = engine->joint_controls[i][k].drive;
            joints[i].freedoms[k].armature = engine->joint_controls[i][k].armature;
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
    sst_arena_free(&arena);

    for (int i = 0; i < (int)physics->scene.body_count; i++) {
        sst_engine_capture_body(engine, i, sst_physics_edit_body(physics, i));
    }
    for (int i = 0; i < (int)physics->scene.joint_count; i++) {
        sst_engine_capture_joint(engine, i, sst_physics_edit_joint(physics, i));
    }
    return physics;
}
