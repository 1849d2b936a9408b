// Going on with another composition of the stage: which bodies and joints keep their state.
#include "geometry/transform.h"
#include "sim/programs/command.h"
#include "sim/programs/lifecycle.h"
#include "sim/vehicles/vehicle.h"
#include "sim/world/world.h"

// Where a body of the new description gets its state.
typedef enum {
    AS_AUTHORED,
    KEPT,   // From the same body in the old engine.
    CARRIED // From a kept body that it is jointed to.
} body_origin;

// The hand-over from the world's present description to `next`.
typedef struct {
    sst_world *world;
    const sst_stage *stage;
    sst_physics *next;
    sst_arena arena;
    sst_successors successors;
    int floor;

    // By body of `next`.
    body_origin *origins;
    sst_pose *shifts; // From where it is authored to where it is.
} world_handover;

// The entity that has the item of this label now; NULL for an item that is new.
static const sst_entity *entity_named(const world_handover *handover, sst_label label)
{
    const char *path = sst_label_text(label) ? sst_label_text(label) : "";
    const sst_entity *entity = sst_entity_ever_at(handover->world->runtime, path);
    return entity && !entity->absent ? entity : NULL;
}

static bool was_removed(const world_handover *handover, sst_label label)
{
    const sst_entity *entity = entity_named(handover, label);
    return entity && entity->removed;
}

static bool same_numbers(const sst_prim *a, const sst_prim *b, const char *name, size_t count)
{
    double numbers[2][3] = {{0}};
    sst_prim_reals(a, name, SST_DEFAULT_TIME, numbers[0], count);
    sst_prim_reals(b, name, SST_DEFAULT_TIME, numbers[1], count);
    return numbers[0][0] == numbers[1][0] && numbers[0][1] == numbers[1][1] &&
           numbers[0][2] == numbers[1][2];
}

static sst_pose start_of(const sst_prim *prim)
{
    sst_units units = sst_stage_units(prim->stage);
    sst_affine world = sst_world_transform(prim, units.start);
    world.translation = sst_scale(world.translation, units.metres);
    return sst_affine_split(world, NULL);
}

// The entity's prim in the new stage. A spawned entity keeps the prim that it has.
static const sst_prim *new_prim(const world_handover *handover, const sst_entity *entity)
{
    if (!entity->prim || entity->mount->owned) {
        return entity->prim;
    }
    return sst_entity_counterpart(entity, handover->stage);
}

static bool starts_alike(const sst_prim *old, const sst_prim *prim)
{
    if (!old || !prim || old == prim) {
        return old == prim;
    }
    return sst_same_pose(start_of(old), start_of(prim)) &&
           same_numbers(old, prim, "physics:velocity", 3) &&
           same_numbers(old, prim, "physics:angularVelocity", 3);
}

// A body keeps its state unless it is animated, or the edit has changed how it moves or starts.
static bool keeps_state(const world_handover *handover, const sst_entity *entity,
                        const sst_body *body)
{
    if (entity->body == SST_NONE || handover->successors.bodies[entity->body] != SST_NONE) {
        return false;
    }
    const sst_body *old = &sst_description(handover->world->runtime)->bodies[entity->body];
    return body->keyframe_count <= 1 && old->motion == body->motion &&
           starts_alike(entity->prim, new_prim(handover, entity));
}

static void keep_body(world_handover *handover, int index)
{
    sst_body *body = sst_physics_edit_body(handover->next, index);
    const sst_entity *entity = entity_named(handover, body->label);
    if (entity && entity->removed) {
        body->motion = SST_STATIC;
        body->velocity = body->angular_velocity = (sst_vec3){0};
        return;
    }
    if (!entity || !keeps_state(handover, entity, body)) {
        return;
    }

    sst_body_state state = sst_engine_body(sst_engine_of(handover->world->runtime), entity->body);
    handover->successors.bodies[entity->body] = index;
    handover->origins[index] = KEPT;
    handover->shifts[index] = sst_pose_mul(state.pose, sst_pose_inverse(body->pose));
    body->keyframe_count = 0;
    if (body->motion == SST_DYNAMIC) {
        sst_engine_capture_body(sst_engine_of(handover->world->runtime), entity->body, body);
    } else {
        body->pose = state.pose;
    }
}

// A body that is new, or is placed anew, goes along with one that it is jointed to: a wheel that is
// swapped appears on its rover, wherever that has driven.
static bool carry_across(world_handover *handover, const sst_joint *joint, int side)
{
    int from = joint->bodies[side];
    int to = joint->bodies[1 - side];
    const sst_body *bodies = handover->next->scene.bodies;
    if (!joint->enabled || from == SST_NONE || to == SST_NONE ||
        handover->origins[from] == AS_AUTHORED || handover->origins[to] != AS_AUTHORED ||
        bodies[to].motion != SST_DYNAMIC) {
        return false;
    }

    handover->origins[to] = CARRIED;
    handover->shifts[to] = handover->shifts[from];

    sst_body *body = sst_physics_edit_body(handover->next, to);
    body->pose = sst_pose_mul(handover->shifts[to], body->pose);
    sst_vec3 lever = sst_sub(body->pose.position, bodies[from].pose.position);
    body->angular_velocity = bodies[from].angular_velocity;
    body->velocity =
        sst_add(bodies[from].velocity, sst_cross(bodies[from].angular_velocity, lever));
    return true;
}

static bool has_same_ends(const world_handover *handover, const sst_joint *joint,
                          const sst_joint *old)
{
    if (joint->type != old->type || joint->axis != old->axis) {
        return false;
    }

    for (int side = 0; side < 2; side++) {
        int before = old->bodies[side];
        int after = joint->bodies[side];
        if ((before == SST_NONE) != (after == SST_NONE)) {
            return false;
        }
        if (before != SST_NONE && handover->successors.bodies[before] != after) {
            return false;
        }
    }
    return true;
}

static void keep_joint(world_handover *handover, int index)
{
    const sst_world *world = handover->world;
    sst_joint *joint = sst_physics_edit_joint(handover->next, index);
    const sst_entity *entity = entity_named(handover, joint->label);
    joint->enabled &= !was_removed(handover, joint->label);
    for (int side = 0; side < 2; side++) {
        joint->enabled &=
            joint->bodies[side] == SST_NONE ||
            !was_removed(handover, handover->next->scene.bodies[joint->bodies[side]].label);
    }

    if (!entity || entity->joint == SST_NONE ||
        handover->successors.joints[entity->joint] != SST_NONE ||
        !has_same_ends(handover, joint, &sst_description(world->runtime)->joints[entity->joint])) {
        return;
    }

    if (entity->is_reanchored) {
        int side = sst_motion_of(&handover->next->scene, joint->bodies[0]) == SST_DYNAMIC;
        joint->frames[side] = sst_pose_mul(entity->anchor_shift, joint->frames[side]);
    }
    handover->successors.joints[entity->joint] = index;
    sst_engine_capture_joint(sst_engine_of(world->runtime), entity->joint, joint);
}

// A crushed strut has moved the target of its spring.
static void keep_strut(world_handover *handover, int old)
{
    const sst_entity *entity = handover->world->runtime->entities->of_joint.items[old];
    const sst_prim *prim = new_prim(handover, entity);
    int index = handover->successors.joints[old];
    if (index != SST_NONE && prim &&
        same_numbers(entity->prim, prim, "drive:linear:physics:targetPosition", 1)) {
        const sst_joint *before = &sst_description(handover->world->runtime)->joints[old];
        int freedom = sst_joint_freedom(before);
        sst_physics_edit_joint(handover->next, index)->freedoms[freedom].drive.position =
            sst_engine_drive(sst_engine_of(handover->world->runtime), old, freedom).position;
    }
}

static void keep_state(world_handover *handover)
{
    const sst_scene *scene = &handover->next->scene;
    const sst_runtime *runtime = handover->world->runtime;
    for (int i = 0; i < (int)scene->body_count; i++) {
        keep_body(handover, i);
    }

    for (int i = 0; i < (int)scene->collider_count; i++) {
        sst_collider *collider = sst_physics_edit_collider(handover->next, i);
        const sst_entity *entity = entity_named(handover, collider->label);
        collider->enabled &= !was_removed(handover, collider->label);
        if (entity && entity->collider != SST_NONE) {
            handover->successors.colliders[entity->collider] = i;
        }
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        keep_joint(handover, i);
    }
    for (size_t i = 0; i < runtime->vehicles->struts.count; i++) {
        keep_strut(handover, runtime->vehicles->struts.items[i].joint);
    }

    sst_disable_removed_actuation(runtime, handover->next);
    for (int i = 0; i < (int)scene->actuator_count; i++) {
        const sst_entity *entity = entity_named(handover, scene->actuators[i].label);
        if (entity && entity->actuator != SST_NONE) {
            handover->successors.actuators[entity->actuator] = i;
            sst_engine_capture_actuator(sst_engine_of(runtime), entity->actuator,
                                        sst_physics_edit_actuator(handover->next, i));
        }
    }

    // Each round reaches at least one joint further from the bodies that are kept.
    for (bool spreading = true; spreading;) {
        spreading = false;
        for (size_t i = 0; i < scene->joint_count; i++) {
            spreading |= carry_across(handover, &scene->joints[i], 0);
            spreading |= carry_across(handover, &scene->joints[i], 1);
        }
    }
}

static int *no_successors(sst_arena *arena, size_t count)
{
    int *indices = SST_NEW(arena, int, count);
    for (size_t i = 0; i < count; i++) {
        indices[i] = SST_NONE;
    }
    return indices;
}

// The floor stays at its height. A scene that has had none gets one as at the start of a run.
static double floor_height(const sst_world *world, sst_physics *next)
{
    if (world->floor == SST_NONE) {
        return fmin(0, sst_lowest_point(next));
    }
    const sst_scene *old = sst_description(world->runtime);
    return sst_component(old->colliders[world->floor].geometry.pose.position, old->up);
}

// Makes `next` from the authored description and what was spawned, in the present state. Returns
// an engine for it, or NULL.
static sst_engine *prepare(world_handover *handover, const sst_physics *authored)
{
    const sst_world *world = handover->world;
    const sst_scene *old = sst_description(world->runtime);
    sst_physics *next = sst_physics_copy_of(&authored->scene, authored);
    sst_physics_share_cooking(next, world->runtime->dynamics->physics);
    handover->next = next;

    handover->floor = SST_NONE;
    if (world->runtime->options.ground) {
        handover->floor = sst_add_floor(next, floor_height(world, next));
    }
    for (size_t i = 1; i < world->runtime->entities->mounts.count; i++) {
        const sst_mount *mount = world->runtime->entities->mounts.items[i];
        sst_physics_join(next, mount->physics, mount->pose, mount->since);
    }

    handover->successors = (sst_successors){no_successors(&handover->arena, old->body_count),
                                            no_successors(&handover->arena, old->collider_count),
                                            no_successors(&handover->arena, old->joint_count),
                                            no_successors(&handover->arena, old->actuator_count)};
    handover->origins =
        sst_arena_zeroed(&handover->arena, next->scene.body_count, sizeof *handover->origins);
    handover->shifts = SST_NEW(&handover->arena, sst_pose, next->scene.body_count);
    keep_state(handover);

    sst_engine *engine = sst_engine_create(next, world->runtime->time, world->step);
    if (engine) {
        sst_engine_succeed(engine, sst_engine_of(world->runtime), handover->successors);
    } else {
        sst_physics_destroy(next);
    }
    return engine;
}

// Stops the programs that the new stage changes. The commands of their stop hooks may change what
// there is to take over, and then the engine is prepared again.
static sst_engine *stop_changed_programs(world_handover *handover, const sst_physics *authored,
                                         sst_engine *engine)
{
    sst_runtime *runtime = handover->world->runtime;
    uint64_t sent = runtime->commands->sent;
    sst_programs_let_go(runtime, handover->stage);
    if (runtime->commands->sent == sent) {
        return engine;
    }

    world_handover again = {.world = handover->world, .stage = handover->stage};
    sst_engine *later = prepare(&again, authored);
    sst_arena_free(&again.arena);
    if (!later) {
        return engine;
    }

    sst_engine_destroy(engine);
    sst_physics_destroy(handover->next);
    handover->next = again.next;
    handover->floor = again.floor;
    return later;
}

bool sst_world_restage(sst_world *world, sst_stage *stage, sst_physics *authored)
{
    sst_runtime *runtime = world->runtime;
    world_handover handover = {.world = world, .stage = stage};
    sst_engine *engine = prepare(&handover, authored);
    if (engine) {
        engine = stop_changed_programs(&handover, authored, engine);

        // The engine's events name items of the old description.
        sst_world_tell_events(world);
        world->told = world->events.count = 0;
        sst_runtime_flush(runtime);

        sst_dynamics_replace(runtime->dynamics, handover.next, engine);
        world->floor = handover.floor;
        world->failed = false;
        sst_runtime_rebind(runtime, stage);
    }

    sst_physics_destroy(authored);
    sst_arena_free(&handover.arena);
    sst_findings_flush(&stage->context->findings);
    return engine != NULL;
}
