// Changing what is running: a new description and engine take over from the present state.
#include "sim/world/rules.h"
#include "sim/world/world.h"

// Makes the description's start what is now the case.
static void capture(const sst_world *world, sst_scene *scene)
{
    for (int i = 0; i < (int)scene->body_count; i++) {
        sst_body *body = (sst_body *)&scene->bodies[i];
        sst_body_state state = sst_engine_body(world->engine, i);
        sst_vec3 lever = sst_rotate(state.pose.orientation, state.mass.centre);
        body->pose = state.pose;
        body->angular_velocity = state.angular_velocity;
        body->velocity = sst_add(state.velocity, sst_cross(state.angular_velocity, lever));
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        sst_joint *joint = (sst_joint *)&scene->joints[i];
        double values[SST_FREEDOMS];
        sst_engine_coordinates(world->engine, i, values);
        joint->enabled &= !sst_engine_joint(world->engine, i).broken;
        for (int k = 0; k < SST_FREEDOMS; k++) {
            joint->freedoms[k].position = values[k];
            joint->freedoms[k].velocity = NAN;
        }
    }
}

// What is added starts its keyframes and tracks now.
static void delay(const sst_scene *scene, const sst_scene *before, double time)
{
    for (size_t i = before->body_count; i < scene->body_count; i++) {
        for (size_t k = 0; k < scene->bodies[i].keyframe_count; k++) {
            ((sst_keyframe *)scene->bodies[i].keyframes)[k].time += time;
        }
    }

    for (size_t i = before->joint_count * SST_FREEDOMS; i < scene->joint_count * SST_FREEDOMS;
         i++) {
        const sst_drive *drive = &scene->joints[i / SST_FREEDOMS].freedoms[i % SST_FREEDOMS].drive;
        for (size_t k = 0; k < drive->positions.count; k++) {
            ((double *)drive->positions.pairs)[2 * k] += time;
        }
        for (size_t k = 0; k < drive->velocities.count; k++) {
            ((double *)drive->velocities.pairs)[2 * k] += time;
        }
    }
}

// The new are made beside the old, which stay if that fails.
bool sst_world_remake(sst_world *world, sst_physics_edit *edit, void *user)
{
    sst_runtime *runtime = world->runtime;
    sst_physics *old = world->physics;
    sst_engine *earlier = world->engine;
    sst_physics *next = sst_physics_clone(old);
    next->stage = old->stage;
    next->findings = old->findings;
    capture(world, &next->scene);
    edit(next, user);
    world->physics = next;
    if (!sst_world_start_engine(world)) {
        world->physics = old;
        sst_physics_destroy(next);
        return false;
    }

    sst_engine_inherit(world->engine, earlier);
    sst_engine_destroy(earlier);
    sst_physics_destroy(old == world->first_physics ? NULL : old);
    runtime->physics = next;
    runtime->engine = world->engine;
    runtime->written = true;
    return true;
}

typedef struct {
    const sst_physics *physics;
    sst_pose pose;
    double time;
} addition;

void sst_physics_join(sst_physics *physics, const sst_physics *other, sst_pose pose, double time)
{
    sst_scene before = physics->scene;
    sst_physics_append(physics, other, pose);
    delay(&physics->scene, &before, time);
}

static void append(sst_physics *physics, void *user)
{
    const addition *it = user;
    sst_physics_join(physics, it->physics, it->pose, it->time);
}

bool sst_world_append(sst_world *world, const sst_physics *physics, sst_pose pose)
{
    return sst_world_remake(world, append, &(addition){physics, pose, world->time});
}

sst_status sst_world_add(sst_world *world, const sst_physics *physics, sst_pose pose)
{
    if (!sst_finite(pose.position) || !isfinite(sst_quat_length(pose.orientation))) {
        return sst_world_refuse(world, &sst_rule_world_request, "the pose is not finite");
    }
    bool added = sst_world_append(world, physics, pose);
    sst_entities_bind(world->runtime);
    sst_runtime_flush(world->runtime);
    return added ? SST_OK : SST_ERROR_INPUT;
}
