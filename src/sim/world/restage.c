// Going on with another composition of the stage: which bodies and joints keep their state.
#include "geometry/transform.h"
#include "sim/programs/command.h"
#include "sim/programs/lifecycle.h"
#include "sim/vehicles/vehicle.h"
#include "sim/world/world.h"

typedef struct {
    sst_world *world;
    const sst_stage *stage;
    sst_physics *next;
    sst_arena arena;
    sst_successors successors;
    int floor;

    // By body of `next`.
    enum { AS_AUTHORED, KEPT, CARRIED } * fates; // The last: along with one that is kept.
    sst_pose *shifts;                            // From where it is authored to where it is.
} takeover;

// NULL for what is new.
static const sst_entity *entity_named(const takeover *self, sst_label label)
{
    const char *path = sst_label_text(label) ? sst_label_text(label) : "";
    const sst_entity *it = sst_entity_ever_at(self->world->runtime, path);
    return it && !it->absent ? it : NULL;
}

static bool was_removed(const takeover *self, sst_label label)
{
    const sst_entity *it = entity_named(self, label);
    return it && it->removed;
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

// Its prim in the new stage; the same prim where it was spawned.
static const sst_prim *new_prim(const takeover *self, const sst_entity *entity)
{
    return !entity->prim || entity->mount->owned ? entity->prim
                                                 : sst_entity_counterpart(entity, self->stage);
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

static void keep_body(takeover *self, int index)
{
    sst_body *body = sst_physics_edit_body(self->next, index);
    const sst_entity *entity = entity_named(self, body->label);
    if (entity && entity->removed) {
        body->motion = SST_STATIC;
        body->velocity = body->angular_velocity = (sst_vec3){0};
    }
    if (!entity || entity->removed || entity->body == SST_NONE || body->keyframe_count > 1 ||
        self->successors.bodies[entity->body] != SST_NONE ||
        sst_description(self->world->runtime)->bodies[entity->body].motion != body->motion ||
        !starts_alike(entity->prim, new_prim(self, entity))) {
        return;
    }

    sst_body_state state = sst_engine_body(sst_engine_of(self->world->runtime), entity->body);
    self->successors.bodies[entity->body] = index;
    self->fates[index] = KEPT;
    self->shifts[index] = sst_pose_mul(state.pose, sst_pose_inverse(body->pose));
    body->keyframe_count = 0;
    if (body->motion == SST_DYNAMIC) {
        sst_engine_capture_body(sst_engine_of(self->world->runtime), entity->body, body);
    } else {
        body->pose = state.pose;
    }
}

// A body that is new, or is placed anew, goes along with one that it is jointed to: a wheel that is
// swapped appears on its rover, wherever that has driven.
static bool carry_across(takeover *self, const sst_joint *joint, int side)
{
    int from = joint->bodies[side];
    int to = joint->bodies[1 - side];
    const sst_body *bodies = self->next->scene.bodies;
    if (!joint->enabled || from == SST_NONE || to == SST_NONE || self->fates[from] == AS_AUTHORED ||
        self->fates[to] != AS_AUTHORED || bodies[to].motion != SST_DYNAMIC) {
        return false;
    }

    self->fates[to] = CARRIED;
    self->shifts[to] = self->shifts[from];

    sst_body *body = sst_physics_edit_body(self->next, to);
    body->pose = sst_pose_mul(self->shifts[to], body->pose);
    sst_vec3 lever = sst_sub(body->pose.position, bodies[from].pose.position);
    body->angular_velocity = bodies[from].angular_velocity;
    body->velocity =
        sst_add(bodies[from].velocity, sst_cross(bodies[from].angular_velocity, lever));
    return true;
}

static bool has_same_ends(const takeover *self, const sst_joint *joint, const sst_joint *old)
{
    bool same = joint->type == old->type && joint->axis == old->axis;
    for (int side = 0; side < 2; side++) {
        int end = old->bodies[side];
        same &= end == SST_NONE ? joint->bodies[side] == SST_NONE
                                : joint->bodies[side] != SST_NONE &&
                                      self->successors.bodies[end] == joint->bodies[side];
    }
    return same;
}

static void keep_joint(takeover *self, int index)
{
    const sst_world *world = self->world;
    sst_joint *joint = sst_physics_edit_joint(self->next, index);
    const sst_entity *entity = entity_named(self, joint->label);
    joint->enabled &= !was_removed(self, joint->label);
    for (int side = 0; side < 2; side++) {
        joint->enabled &= joint->bodies[side] == SST_NONE ||
                          !was_removed(self, self->next->scene.bodies[joint->bodies[side]].label);
    }

    if (!entity || entity->joint == SST_NONE ||
        self->successors.joints[entity->joint] != SST_NONE ||
        !has_same_ends(self, joint, &sst_description(world->runtime)->joints[entity->joint])) {
        return;
    }

    self->successors.joints[entity->joint] = index;
    sst_engine_capture_joint(sst_engine_of(world->runtime), entity->joint, joint);
}

// A crushed strut has moved the target of its spring.
static void keep_strut(takeover *self, int old)
{
    const sst_entity *entity = self->world->runtime->entities->of_joint.items[old];
    const sst_prim *prim = new_prim(self, entity);
    int index = self->successors.joints[old];
    if (index != SST_NONE && prim &&
        same_numbers(entity->prim, prim, "drive:linear:physics:targetPosition", 1)) {
        const sst_joint *before = &sst_description(self->world->runtime)->joints[old];
        int freedom = sst_joint_freedom(before);
        sst_physics_edit_joint(self->next, index)->freedoms[freedom].drive.position =
            sst_engine_drive(sst_engine_of(self->world->runtime), old, freedom).position;
    }
}

static void keep_state(takeover *self)
{
    const sst_scene *scene = &self->next->scene;
    const sst_runtime *runtime = self->world->runtime;
    for (int i = 0; i < (int)scene->body_count; i++) {
        keep_body(self, i);
    }

    for (int i = 0; i < (int)scene->collider_count; i++) {
        sst_collider *it = sst_physics_edit_collider(self->next, i);
        const sst_entity *entity = entity_named(self, it->label);
        it->enabled &= !was_removed(self, it->label);
        if (entity && entity->collider != SST_NONE) {
            self->successors.colliders[entity->collider] = i;
        }
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        keep_joint(self, i);
    }
    for (size_t i = 0; i < runtime->vehicles->struts.count; i++) {
        keep_strut(self, runtime->vehicles->struts.items[i].joint);
    }

    for (bool spreading = true; spreading;) {
        spreading = false;
        for (size_t i = 0; i < 2 * scene->joint_count; i++) {
            spreading |= carry_across(self, &scene->joints[i / 2], (int)(i % 2));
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

// The authored description, with what was spawned, in the present state; and an engine for it.
static sst_engine *prepare(takeover *self, const sst_physics *authored)
{
    const sst_world *world = self->world;
    const sst_scene *old = sst_description(world->runtime);
    sst_physics *next = self->next = sst_physics_copy_of(&authored->scene, authored);
    self->floor = SST_NONE;
    if (world->runtime->options.ground) {
        self->floor = sst_add_floor(
            next,
            world->floor == SST_NONE
                ? fmin(0, sst_lowest_point(next))
                : sst_component(old->colliders[world->floor].geometry.pose.position, old->up));
    }

    for (size_t i = 1; i < world->runtime->entities->mounts.count; i++) {
        const sst_mount *it = world->runtime->entities->mounts.items[i];
        sst_physics_join(next, it->physics, it->pose, it->since);
    }

    self->successors = (sst_successors){no_successors(&self->arena, old->body_count),
                                        no_successors(&self->arena, old->collider_count),
                                        no_successors(&self->arena, old->joint_count)};
    self->fates = sst_arena_zeroed(&self->arena, next->scene.body_count, sizeof *self->fates);
    self->shifts = SST_NEW(&self->arena, sst_pose, next->scene.body_count);
    keep_state(self);
    sst_engine *engine = sst_engine_create(next, world->runtime->time, world->step);
    if (engine) {
        sst_engine_succeed(engine, sst_engine_of(world->runtime), self->successors);
    } else {
        sst_physics_destroy(next);
    }
    return engine;
}

// Stops the programs that the new stage changes. The commands of their stop hooks may change what
// there is to take over, and then the engine is prepared again.
static sst_engine *let_go(takeover *self, const sst_physics *authored, sst_engine *engine)
{
    sst_runtime *runtime = self->world->runtime;
    uint64_t sent = runtime->commands->sent;
    sst_programs_let_go(runtime, self->stage);
    if (runtime->commands->sent == sent) {
        return engine;
    }

    takeover again = {.world = self->world, .stage = self->stage};
    sst_engine *later = prepare(&again, authored);
    sst_arena_free(&again.arena);
    if (!later) {
        return engine;
    }

    sst_engine_destroy(engine);
    sst_physics_destroy(self->next);
    self->next = again.next;
    self->floor = again.floor;
    return later;
}

bool sst_world_restage(sst_world *world, sst_stage *stage, sst_physics *authored)
{
    sst_runtime *runtime = world->runtime;
    takeover self = {.world = world, .stage = stage};
    sst_engine *engine = prepare(&self, authored);
    if (engine) {
        engine = let_go(&self, authored, engine);

        // The engine's events name items of the old description.
        sst_world_tell_events(world);
        world->told = world->events.count = 0;
        sst_runtime_flush(runtime);

        sst_dynamics_replace(runtime->dynamics, self.next, engine);
        world->floor = self.floor;
        world->failed = false;
        sst_runtime_rebind(runtime, stage);
    }

    sst_physics_destroy(authored);
    sst_arena_free(&self.arena);
    sst_findings_flush(&stage->context->findings);
    return engine != NULL;
}
