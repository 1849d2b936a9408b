// Making a world, its clock, and its state.
#include "world/world.h"

#include <stdio.h>

#include "world/rules.h"

sst_world_options sst_world_defaults(void)
{
    return (sst_world_options){0};
}

sst_status sst_world_refuse(sst_world *world, const sst_rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(world->physics->findings, rule, (sst_location){0}, NULL, format, arguments);
    va_end(arguments);
    sst_findings_flush(world->physics->findings);
    return SST_ERROR_ARGUMENT;
}

double sst_lowest_point(sst_physics *physics)
{
    const sst_scene *scene = &physics->scene;
    sst_arena arena = {0};
    sst_assembly assembly = sst_assemble(physics, &arena);
    double lowest = INFINITY;
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *it = &scene->colliders[i];
        int body = it->geometry.body;
        if (it->enabled && !it->trigger) {
            sst_pose pose = body == SST_NONE ? SST_NO_MOVE : assembly.bodies[body].pose;
            lowest = fmin(
                lowest, -sst_collider_reach(physics, it, pose, sst_scale(sst_axis(scene->up), -1)));
        }
    }
    sst_arena_free(&arena);
    return lowest;
}

int sst_add_floor(sst_physics *physics, double height)
{
    const sst_scene *scene = &physics->scene;
    sst_vec3 up = sst_axis(scene->up);
    for (const sst_collider *it = scene->colliders; it < scene->colliders + scene->collider_count;
         it++) {
        sst_quat axes =
            sst_pose_mul(sst_pose_of(scene, it->geometry.body), it->geometry.pose).orientation;
        if (it->geometry.form == SST_PLANE && it->enabled && !it->trigger &&
            sst_dot(sst_rotate(axes, sst_axis(2)), up) > 0.999999) {
            return SST_NONE;
        }
    }
    sst_collider floor = sst_collider_defaults();
    floor.label.name = "ground";
    floor.geometry.form = SST_PLANE;
    floor.geometry.half = (sst_vec3){5, 5, 0};
    floor.geometry.pose = (sst_pose){sst_scale(up, height), sst_quat_facing(up)};
    return sst_physics_add_collider(physics, &floor);
}

static bool start_engine(sst_world *world)
{
    sst_engine *engine = sst_engine_create(world->physics, world->time, world->step);
    if (!engine) {
        return false;
    }
    world->engine = engine;
    sst_engine_summary summary = sst_engine_summarise(engine);
    world->step = summary.step;
    world->origin = world->time;
    world->steps = 0;
    (void)snprintf(
        world->method, sizeof world->method,
        "implicit Newton solver, %zu degrees of freedom; joints: %zu in trees, %zu as constraints",
        summary.dofs, summary.tree_joints, summary.row_joints);
    return true;
}

sst_status sst_world_adopt(sst_physics *physics, const sst_world_options *options,
                           sst_world **world)
{
    sst_world_options chosen = options ? *options : sst_world_defaults();
    sst_world *self = sst_allocate(1, sizeof *self);
    *self = (sst_world){.physics = physics,
                        .step = chosen.step,
                        .staged_bodies = physics->scene.body_count,
                        .floor = SST_NONE};
    if (chosen.ground) {
        self->floor = sst_add_floor(physics, fmin(0, sst_lowest_point(physics)));
    }
    sst_status status = SST_OK;
    if (chosen.step != 0 && !(chosen.step >= 1e-9 && chosen.step <= 10)) {
        status = sst_world_refuse(self, &sst_rule_world_request,
                                  "a step must be from 1e-9 to 10 s, not %g", chosen.step);
    } else if (!start_engine(self)) {
        status = SST_ERROR_INPUT;
    }
    sst_findings_flush(physics->findings);
    *world = status == SST_OK ? self : NULL;
    sst_world_close(status == SST_OK ? NULL : self);
    return status;
}

sst_status sst_world_open(sst_stage *stage, const sst_world_options *options, sst_world **world)
{
    sst_physics *physics = sst_physics_borrow(stage, false);
    *world = NULL;
    if (!physics) {
        sst_findings_flush(&stage->context->findings);
        return SST_ERROR_INPUT;
    }
    bool moves = false;
    for (size_t i = 0; i < physics->scene.body_count; i++) {
        moves |= physics->scene.bodies[i].motion != SST_STATIC;
    }
    if (!moves) {
        sst_physics_report(physics, (sst_label){0}, &sst_rule_nothing_moves,
                           "the stage has no rigid body");
    }
    return sst_world_adopt(physics, options, world);
}

sst_status sst_world_create(const sst_physics *physics, const sst_world_options *options,
                            sst_world **world)
{
    return sst_world_adopt(sst_physics_clone(physics), options, world);
}

void sst_world_close(sst_world *world)
{
    if (world) {
        sst_recordings_discard(world);
        sst_engine_destroy(world->engine);
        sst_physics_destroy(world->physics);
        free(world->events.items);
        free(world);
    }
}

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

// A new description and engine are made beside the old, which stay if that fails.
sst_status sst_world_add(sst_world *world, const sst_physics *physics, sst_pose pose)
{
    if (!sst_finite(pose.position) || !isfinite(sst_quat_length(pose.orientation))) {
        return sst_world_refuse(world, &sst_rule_world_request, "the pose is not finite");
    }
    sst_physics *old = world->physics;
    sst_engine *earlier = world->engine;
    sst_physics *both = world->physics = sst_physics_clone(old);
    both->stage = old->stage;
    both->findings = old->stage ? old->findings : both->findings;
    capture(world, &both->scene);
    sst_physics_append(both, physics, pose);
    delay(&both->scene, &old->scene, world->time);
    bool started = start_engine(world);
    sst_findings_flush(both->findings);
    if (started) {
        sst_engine_inherit(world->engine, earlier);
        sst_engine_destroy(earlier);
    }
    world->physics = started ? both : old;
    sst_physics_destroy(started ? old : both);
    return started ? SST_OK : SST_ERROR_INPUT;
}

sst_status sst_world_run(sst_world *world, double time)
{
    if (!isfinite(time) || time < world->time) {
        return sst_world_refuse(world, &sst_rule_world_request, "cannot run from %g s to %g s",
                                world->time, time);
    }
    // A last step that would be tiny is joined to the one before, or not taken.
    double slack = 1e-4 * world->step;
    while (!world->failed && time - world->time > slack) {
        double next = world->origin + (double)(world->steps + 1) * world->step;
        bool whole = next <= time + slack;
        next = next >= time - slack ? time : next;
        world->failed = !sst_engine_advance(world->engine, next, &world->events);
        if (!world->failed) {
            world->time = next;
            world->steps += whole;
            sst_recordings_update(world);
        }
    }
    world->time = world->failed ? world->time : time;
    sst_findings_flush(world->physics->findings);
    return world->failed ? SST_ERROR_INPUT : SST_OK;
}

double sst_world_time(const sst_world *world)
{
    return world->time;
}

double sst_world_step(const sst_world *world)
{
    return world->step;
}

const char *sst_world_method(const sst_world *world)
{
    return world->method;
}

const sst_scene *sst_world_scene(const sst_world *world)
{
    return &world->physics->scene;
}

sst_body_state sst_world_body(const sst_world *world, int body)
{
    return (size_t)body < world->physics->scene.body_count ? sst_engine_body(world->engine, body)
                                                           : (sst_body_state){.pose = SST_NO_MOVE};
}

sst_joint_state sst_world_joint(const sst_world *world, int joint)
{
    return (size_t)joint < world->physics->scene.joint_count
               ? sst_engine_joint(world->engine, joint)
               : (sst_joint_state){0};
}

sst_status sst_world_drive(sst_world *world, int joint, int freedom, const sst_drive *drive)
{
    const sst_scene *scene = &world->physics->scene;
    if ((size_t)joint >= scene->joint_count || (unsigned)freedom >= SST_FREEDOMS) {
        return sst_world_refuse(world, &sst_rule_world_request,
                                "there is no such joint or freedom");
    }
    sst_joint changed = scene->joints[joint];
    sst_drive *own = &changed.freedoms[freedom].drive;
    *own = *drive;
    own->positions = own->velocities = (sst_track){0};
    const char *fault = sst_is_locked(&changed.freedoms[freedom])
                            ? "that freedom is locked"
                            : sst_joint_fault(scene, &changed);
    if (fault) {
        return sst_world_refuse(world, &sst_rule_world_request, "cannot drive %s: %s",
                                sst_label_text(changed.label), fault);
    }
    *(sst_joint *)&scene->joints[joint] = changed;
    sst_engine_redrive(world->engine, joint, freedom);
    return SST_OK;
}

const sst_contact *sst_world_contacts(const sst_world *world, size_t *count)
{
    return sst_engine_contacts(world->engine, count);
}

const sst_event *sst_world_events(const sst_world *world, size_t *count)
{
    *count = world->events.count;
    return world->events.items;
}
