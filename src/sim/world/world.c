// Making a world, its clock, and its state.
#include "sim/world/world.h"

#include <stdio.h>

#include "sim/devices/builtin.h"
#include "sim/programs/lifecycle.h"
#include "sim/world/rules.h"
#include "sim/world/step.h"

sst_world_options sst_world_defaults(void)
{
    return (sst_world_options){.tick_rate = 60};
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

bool sst_world_start_engine(sst_world *world)
{
    sst_engine *engine = sst_engine_create(world->physics, world->time, world->step);
    if (!engine) {
        return false;
    }
    world->engine = engine;
    sst_engine_summary summary = sst_engine_summarise(engine);
    world->step = summary.step;
    (void)snprintf(
        world->method, sizeof world->method,
        "implicit Newton solver, %zu degrees of freedom; joints: %zu in trees, %zu as constraints",
        summary.dofs, summary.tree_joints, summary.row_joints);
    return true;
}

static bool anything_moves(const sst_scene *scene)
{
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].motion != SST_STATIC) {
            return true;
        }
    }
    return false;
}

static void start_runtime(sst_world *world, const sst_world_options *options, sst_stage *stage,
                          struct sst_live *live)
{
    sst_runtime *runtime = sst_runtime_create(options, world->physics->findings, world->physics);
    world->runtime = runtime;
    runtime->world = world;
    runtime->engine = world->engine;
    runtime->remake = sst_world_remake;
    runtime->live = live;
    if (stage) {
        sst_runtime_open(runtime, stage);
    }
    sst_runtime_project(runtime, 1);
    sst_world_align_step(world);
    sst_world_fit_step(world);
}

static sst_status adopt(sst_physics *physics, sst_stage *stage, const sst_world_options *options,
                        struct sst_live *live, bool keeps_step, sst_world **world)
{
    sst_world_options chosen = options ? *options : sst_world_defaults();
    sst_world *self = sst_allocate(1, sizeof *self);
    *self = (sst_world){.physics = physics,
                        .first_physics = physics,
                        .step = chosen.step,
                        .keeps_step = keeps_step,
                        .floor = SST_NONE};
    if (chosen.ground) {
        self->floor = sst_add_floor(physics, fmin(0, sst_lowest_point(physics)));
    }

    sst_status status = SST_OK;
    if (chosen.step != 0 && !(chosen.step >= 1e-9 && chosen.step <= 10)) {
        status = sst_world_refuse(self, &sst_rule_world_request,
                                  "a step must be from 1e-9 to 10 s, not %g", chosen.step);
    } else if (!(chosen.tick_rate >= 1e-3 && chosen.tick_rate <= 1e6 && chosen.patience >= 0)) {
        status = sst_world_refuse(self, &sst_rule_world_request,
                                  "the tick rate must be from 0.001 to 1e6 Hz, and the patience "
                                  "not negative");
    } else if (!sst_world_start_engine(self)) {
        status = SST_ERROR_INPUT;
    } else {
        start_runtime(self, &chosen, stage, live);
        bool idle = stage && !anything_moves(&physics->scene) && !sst_runtime_ticks(self->runtime);
        if (idle) {
            sst_physics_report(physics, (sst_label){0}, &sst_rule_nothing_moves,
                               "the stage has no rigid body and no program");
        }
    }

    sst_findings_flush(physics->findings);
    *world = status == SST_OK ? self : NULL;
    sst_world_close(status == SST_OK ? NULL : self);
    return status;
}

sst_status sst_world_adopt(sst_physics *physics, const sst_world_options *options,
                           sst_world **world)
{
    return adopt(physics, NULL, options, NULL, options && options->step > 0, world);
}

sst_status sst_world_open_served(sst_stage *stage, const sst_world_options *options,
                                 struct sst_live *live, sst_world **world)
{
    sst_physics *physics = sst_physics_borrow_to_run(stage, options && options->lunco);
    *world = NULL;
    if (!physics) {
        sst_findings_flush(&stage->context->findings);
        return SST_ERROR_INPUT;
    }
    return adopt(physics, stage, options, live, false, world);
}

sst_status sst_world_open(sst_stage *stage, const sst_world_options *options, sst_world **world)
{
    return sst_world_open_served(stage, options, NULL, world);
}

sst_status sst_world_create(const sst_physics *physics, const sst_world_options *options,
                            sst_world **world)
{
    return adopt(sst_physics_clone(physics), NULL, options, NULL, false, world);
}

void sst_world_close(sst_world *world)
{
    if (world) {
        sst_recordings_discard(world);
        if (world->runtime) {
            sst_programs_stop(world->runtime); // A stop hook may still ask for the shade.
            sst_shade_forget(world->runtime);
        }
        sst_runtime_destroy(world->runtime);
        sst_engine_destroy(world->engine);
        sst_physics_destroy(world->physics == world->first_physics ? NULL : world->physics);
        sst_physics_destroy(world->first_physics);
        free(world->events.items);
        free(world);
    }
}

// A tick begins at the step that is nearest to its time.
static void begin_step(sst_world *world)
{
    sst_runtime *runtime = world->runtime;
    while (world->told < world->events.count) {
        sst_runtime_collide(runtime, &world->events.items[world->told++]);
    }
    double due = floor(((double)world->steps + 0.5) * world->step / runtime->tick);
    if (due >= (double)runtime->ticks) {
        runtime->ticks = (uint64_t)due;
        sst_runtime_tick(runtime);
    }
    if (runtime->written) {
        sst_actuators_apply(runtime);
    }
    sst_world_fit_step(world);
}

// A last step that would be tiny is joined to the one before, or not taken.
static double slack_of(const sst_world *world)
{
    return 1e-4 * world->step;
}

// Takes one step, which ends no later than `time`.
static void take_step(sst_world *world, double time)
{
    begin_step(world);
    double next = (double)(world->steps + 1) * world->step;
    bool whole = next <= time + slack_of(world);
    next = next >= time - slack_of(world) ? time : next;
    sst_runtime_step(world->runtime, next - world->time);
    sst_recordings_update(world); // Only a new one is due, and its programs have started now.

    world->failed =
        world->runtime->halted || !sst_engine_advance(world->engine, next, &world->events);
    if (!world->failed) {
        world->runtime->time = world->time = next;
        world->steps += whole;
        sst_recordings_update(world);
    }
}

sst_status sst_world_run(sst_world *world, double time)
{
    if (!isfinite(time) || time < world->time) {
        return sst_world_refuse(world, &sst_rule_world_request, "cannot run from %g s to %g s",
                                world->time, time);
    }
    while (!world->failed && time - world->time > slack_of(world)) {
        take_step(world, time);
    }
    world->runtime->time = world->time = world->failed ? world->time : time;
    sst_runtime_flush(world->runtime);
    return world->failed ? SST_ERROR_INPUT : SST_OK;
}

size_t sst_world_reload(sst_world *world)
{
    size_t count = sst_programs_look(world->runtime) ? sst_programs_reload(world->runtime) : 0;
    sst_runtime_flush(world->runtime);
    return count;
}

void sst_world_stop(sst_world *world)
{
    sst_programs_stop(world->runtime);
    sst_runtime_flush(world->runtime);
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
