// Making a world, its clock, and its state.
#include "sim/world/world.h"

#include "base/task.h"
#include "sim/devices/targets.h"
#include "sim/programs/lifecycle.h"
#include "sim/world/rules.h"
#include "sim/world/step.h"

sst_status sst_world_refuse(sst_world *world, const sst_rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(world->runtime->dynamics->physics->findings, rule, (sst_location){0}, NULL, format,
                arguments);
    va_end(arguments);
    sst_findings_flush(world->runtime->dynamics->physics->findings);
    return SST_ERROR_ARGUMENT;
}

double sst_lowest_point(sst_physics *physics)
{
    const sst_scene *scene = &physics->scene;
    sst_arena arena = {0};
    sst_assembly assembly = sst_assemble(physics, &arena);
    sst_vec3 down = sst_scale(sst_axis(scene->up), -1);

    double lowest = INFINITY;
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        int body = collider->geometry.body;
        if (collider->enabled && !collider->trigger) {
            sst_pose pose = body == SST_NONE ? SST_NO_MOVE : assembly.bodies[body].pose;
            lowest = fmin(lowest, -sst_collider_reach(physics, collider, pose, down));
        }
    }
    sst_arena_free(&arena);
    return lowest;
}

int sst_add_floor(sst_physics *physics, double height)
{
    const sst_scene *scene = &physics->scene;
    sst_vec3 up = sst_axis(scene->up);
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        const sst_geometry *shape = &collider->geometry;
        sst_quat axes = sst_pose_mul(sst_pose_of(scene, shape->body), shape->pose).orientation;
        if (shape->form == SST_PLANE && collider->enabled && !collider->trigger &&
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

static bool anything_moves(const sst_scene *scene)
{
    for (size_t i = 0; i < scene->body_count; i++) {
        if (scene->bodies[i].motion != SST_STATIC) {
            return true;
        }
    }
    return false;
}

sst_world_parts sst_parts_of(const sst_world *world)
{
    const sst_scene *scene = sst_description(world->runtime);
    return (sst_world_parts){world, world->made.making, world->runtime->entities->all.count,
                             scene->body_count + scene->collider_count + scene->joint_count +
                                 scene->coupling_count + scene->tendon_count +
                                 scene->actuator_count,
                             world->reloads};
}

static sst_status start(sst_world *world, sst_stage *stage)
{
    sst_runtime *runtime = world->runtime;
    const sst_world_options *options = &runtime->options;
    if (options->step != 0 && !(options->step >= 1e-9 && options->step <= 10)) {
        return sst_world_refuse(world, &sst_rule_world_request,
                                "a step must be from 1e-9 to 10 s, not %g", options->step);
    }
    if (!(options->tick_rate >= 1e-3 && options->tick_rate <= 1e6 && options->patience >= 0)) {
        return sst_world_refuse(world, &sst_rule_world_request,
                                "the tick rate must be from 0.001 to 1e6 Hz, and the patience "
                                "not negative");
    }
    if (!sst_dynamics_start(runtime, options->step)) {
        return SST_ERROR_INPUT;
    }
    world->step = sst_engine_summarise(sst_engine_of(runtime)).step;

    // Many worlds share the cores among themselves.
    if (!runtime->siblings) {
        sst_engine_set_threads(sst_engine_of(runtime), stage ? stage->context->threads : 0);
    }

    if (stage) {
        sst_runtime_open(runtime, stage);
    }
    sst_runtime_project(runtime, 1);
    sst_world_align_step(world);
    sst_world_fit_step(world);

    if (stage && !anything_moves(sst_description(runtime)) && !sst_runtime_ticks(runtime)) {
        sst_physics_report(runtime->dynamics->physics, (sst_label){0}, &sst_rule_nothing_moves,
                           "the stage has no rigid body and no program");
    }

    world->reloads = 0;
    world->made = sst_parts_of(world);
    world->source_count = runtime->files->watched.count;
    world->source_stamp = sst_watched_stamp(runtime, world->source_count, false);
    return SST_OK;
}

// Takes the description, also on failure. `stage` may be NULL.
static sst_status adopt(sst_physics *physics, sst_stage *stage, const sst_setup *setup,
                        bool keeps_step, const sst_world *like, sst_world **result)
{
    sst_world *world = sst_allocate(1, sizeof *world);
    *world = (sst_world){.keeps_step = keeps_step, .floor = SST_NONE, .stage = stage};
    if (like) {
        world->floor = like->floor;
    } else if (setup->options.ground) {
        world->floor = sst_add_floor(physics, fmin(0, sst_lowest_point(physics)));
    }
    world->runtime = sst_runtime_create(SST_TO_RUN, setup, physics->findings, physics);

    sst_status status = start(world, stage);
    if (like && status == SST_OK) {
        sst_findings_drop(physics->findings, SST_ERROR);
    }
    sst_findings_flush(physics->findings);
    if (status != SST_OK) {
        sst_world_close(world);
        world = NULL;
    }
    *result = world;
    return status;
}

sst_status sst_world_make(sst_physics *physics, sst_stage *stage, const sst_setup *setup,
                          const sst_world *like, sst_world **world)
{
    return adopt(physics, stage, setup, false, like, world);
}

sst_status sst_world_adopt(sst_physics *physics, const sst_world_options *options,
                           sst_world **world)
{
    sst_setup setup = sst_setup_for(options, (sst_host){0});
    return adopt(physics, NULL, &setup, setup.options.step > 0, NULL, world);
}

sst_status sst_world_open_with(sst_stage *stage, const sst_setup *setup, sst_world **world)
{
    sst_physics *physics = sst_physics_borrow_to_run(stage, &setup->departures);
    if (!physics) {
        sst_findings_flush(&stage->context->findings);
        *world = NULL;
        return SST_ERROR_INPUT;
    }
    return adopt(physics, stage, setup, false, NULL, world);
}

sst_status sst_world_create_with(const sst_physics *physics, const sst_setup *setup,
                                 sst_world **world)
{
    return adopt(sst_physics_clone(physics), NULL, setup, false, NULL, world);
}

void sst_world_close(sst_world *world)
{
    if (world) {
        sst_recordings_discard(world);
        sst_runtime_destroy(world->runtime);
        sst_state_destroy(world->own_start);
        free(world->parameters.masses.items);
        free(world->parameters.mobilities.items);
        free(world->parameters.frictions.items);
        free(world->parameters.stiffnesses.items);
        free(world->parameters.dampings.items);
        free(world->events.items);
        free(world->bases.items);
        free(world);
    }
}

void sst_world_remake(sst_world *world)
{
    sst_runtime_renew(world->runtime);
    world->steps = 0;
    world->failed = false;
    world->events.count = world->told = 0;
    world->made.making++;
    start(world, world->stage);
    sst_findings_drop(world->runtime->findings, SST_WARNING);
}

sst_status sst_world_add(sst_world *world, const sst_physics *physics, sst_pose pose)
{
    if (!sst_finite(pose.position) || !isfinite(sst_quat_length(pose.orientation))) {
        return sst_world_refuse(world, &sst_rule_world_request, "the pose is not finite");
    }

    if (world->runtime->siblings) {
        return sst_world_refuse(
            world, &sst_rule_world_request,
            "nothing can be added to one of many worlds, which share their arrays");
    }

    bool added = sst_dynamics_append(world->runtime, physics, pose);
    sst_runtime_bind(world->runtime);
    sst_runtime_flush(world->runtime);
    return added ? SST_OK : SST_ERROR_INPUT;
}

// ---- The clock ----

void sst_world_tell_events(sst_world *world)
{
    while (world->told < world->events.count) {
        sst_runtime_collide(world->runtime, &world->events.items[world->told++]);
    }
}

// A tick begins at the step that is nearest to its time.
static void begin_step(sst_world *world)
{
    sst_runtime *runtime = world->runtime;
    sst_world_tell_events(world);

    double due = floor(((double)world->steps + 0.5) * world->step / runtime->tick);
    if (due >= (double)runtime->ticks) {
        runtime->ticks = (uint64_t)due;
        sst_runtime_tick(runtime);
    }
    sst_runtime_apply_inputs(runtime);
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
    if (next >= time - slack_of(world)) {
        next = time;
    }
    double span = next - world->runtime->time;
    sst_runtime_step(world->runtime, span);
    sst_recordings_update(world, 0); // Only a new one is due, and its programs have started now.

    world->failed = world->runtime->halted ||
                    !sst_engine_advance(sst_engine_of(world->runtime), next, &world->events);
    if (!world->failed) {
        world->runtime->time = next;
        world->steps += whole;
        sst_recordings_update(world, span);
    }
}

sst_status sst_world_advance(sst_world *world, double time, const sst_ports *ports,
                             sst_port_mean *means)
{
    sst_runtime *runtime = world->runtime;
    while (!world->failed && time - runtime->time > slack_of(world)) {
        if (sst_task_is_cancelled()) {
            return SST_CANCELLED;
        }

        double start = runtime->time;
        take_step(world, time);
        for (size_t i = 0; i < ports->count && !world->failed; i++) {
            sst_port_mean_add(&means[i], ports->items[i], runtime->time - start);
        }
    }

    if (!world->failed) {
        runtime->time = time;
    }
    return world->failed ? SST_ERROR_INPUT : SST_OK;
}

sst_status sst_world_run_adding(sst_world *world, double time, const sst_ports *ports,
                                sst_port_mean *means)
{
    if (!isfinite(time) || time < world->runtime->time) {
        return sst_world_refuse(world, &sst_rule_world_request, "cannot run from %g s to %g s",
                                world->runtime->time, time);
    }

    sst_status status = sst_world_advance(world, time, ports, means);
    sst_runtime_flush(world->runtime);
    return status;
}

sst_status sst_world_run(sst_world *world, double time)
{
    return sst_world_run_adding(world, time, &(sst_ports){0}, NULL);
}

size_t sst_world_reload(sst_world *world)
{
    size_t count = sst_runtime_look(world->runtime) ? sst_programs_reload(world->runtime) : 0;
    world->reloads += count;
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
    return world->runtime->time;
}

double sst_world_step(const sst_world *world)
{
    return world->step;
}

const char *sst_world_method(const sst_world *world)
{
    return world->runtime->dynamics->method;
}

const sst_scene *sst_world_scene(const sst_world *world)
{
    return sst_description(world->runtime);
}

sst_body_state sst_world_body(const sst_world *world, int body)
{
    return (size_t)body < sst_description(world->runtime)->body_count
               ? sst_engine_body(sst_engine_of(world->runtime), body)
               : (sst_body_state){.pose = SST_NO_MOVE};
}

sst_joint_state sst_world_joint(const sst_world *world, int joint)
{
    const sst_scene *scene = sst_description(world->runtime);
    if ((size_t)joint >= scene->joint_count) {
        return (sst_joint_state){0};
    }
    return sst_engine_actuated_freedom(sst_engine_of(world->runtime), joint,
                                       sst_joint_freedom(&scene->joints[joint]));
}

static bool has_freedom(const sst_world *world, int joint, int freedom)
{
    return (size_t)joint < sst_description(world->runtime)->joint_count &&
           (unsigned)freedom < SST_FREEDOMS;
}

sst_joint_state sst_world_freedom(const sst_world *world, int joint, int freedom)
{
    return has_freedom(world, joint, freedom)
               ? sst_engine_actuated_freedom(sst_engine_of(world->runtime), joint, freedom)
               : (sst_joint_state){0};
}

sst_tendon_state sst_world_tendon(const sst_world *world, int tendon)
{
    return (size_t)tendon < sst_description(world->runtime)->tendon_count
               ? sst_engine_tendon(sst_engine_of(world->runtime), tendon)
               : (sst_tendon_state){0};
}

sst_actuator_state sst_world_actuator(const sst_world *world, int actuator)
{
    return (size_t)actuator < sst_description(world->runtime)->actuator_count
               ? sst_engine_actuator(sst_engine_of(world->runtime), actuator)
               : (sst_actuator_state){0};
}

sst_status sst_world_actuate(sst_world *world, int actuator, sst_actuator_input input)
{
    if ((size_t)actuator >= sst_description(world->runtime)->actuator_count ||
        !isfinite(input.control + input.velocity + input.effort)) {
        return sst_world_refuse(world, &sst_rule_world_request,
                                "there is no such actuator, or its input is not finite");
    }
    sst_engine_actuate(sst_engine_of(world->runtime), actuator, input);
    return SST_OK;
}

sst_status sst_world_drive(sst_world *world, int joint, int freedom, const sst_drive *drive)
{
    const sst_scene *scene = sst_description(world->runtime);
    if (!has_freedom(world, joint, freedom)) {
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
    sst_target_end(world->runtime, joint, freedom);
    sst_engine_set_drive(sst_engine_of(world->runtime), joint, freedom, own);
    return SST_OK;
}

sst_drive sst_world_drive_of(const sst_world *world, int joint, int freedom)
{
    if (!has_freedom(world, joint, freedom)) {
        return (sst_drive){0};
    }
    return sst_engine_drive(sst_engine_of(world->runtime), joint, freedom);
}

const sst_contact *sst_world_contacts(const sst_world *world, size_t *count)
{
    return sst_engine_contacts(sst_engine_of(world->runtime), count);
}

const sst_event *sst_world_events(const sst_world *world, size_t *count)
{
    *count = world->events.count;
    return world->events.items;
}

static void tell_listener(void *user, const sst_signal *signal)
{
    const sst_world *world = user;
    char *value = json_dumps(signal->value, JSON_ENCODE_ANY);
    sst_emission emission = {.time = signal->time,
                             .name = signal->name,
                             .path = world->runtime->entities->all.items[signal->source]->path,
                             .severity = signal->severity,
                             .value = value ? value : "null"};
    world->listener(world->listener_user, &emission);
    free(value);
}

void sst_world_listen(sst_world *world, sst_listener *listener, void *user)
{
    sst_events_stop_observing(world->runtime->events, world);
    world->listener = listener;
    world->listener_user = user;
    if (listener) {
        sst_events_observe(world->runtime->events, (sst_observer){tell_listener, world});
    }
}
