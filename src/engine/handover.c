// Handing one engine's knowledge on to the next, after a spawn or an edit.
//
// A free body that sleeps stays asleep, with its contact forces, unless it or something that it
// touches has changed. So a change to a large scene makes only its own neighbours take steps.
#include "engine/state.h"

#define UNMOVED 1e-9 // Of a length or a quaternion: what describing a pose anew may round away.

typedef struct {
    sst_engine *engine;
    const sst_engine *earlier;
    int *parts; // For each earlier part: the same part in the new engine, or SST_NONE.
} engine_handover;

static bool is_near(sst_vec3 a, sst_vec3 b)
{
    return sst_distance(a, b) <= UNMOVED * sst_length(a);
}

static bool is_same_pose(sst_pose a, sst_pose b)
{
    return sst_distance(a.position, b.position) < UNMOVED &&
           sst_length(sst_turn_between(a.orientation, b.orientation)) < UNMOVED;
}

// Hulls and surfaces that are the same are shared.
static bool is_same_part(const sst_engine_part *a, const sst_engine_part *b)
{
    const sst_collision_shape *p = &a->shape;
    const sst_collision_shape *q = &b->shape;
    return p->kind == q->kind && is_near(p->half, q->half) && p->radius == q->radius &&
           (p->kind != SST_SHAPE_HULL || p->polytope == q->polytope) && p->surface == q->surface &&
           is_same_pose(a->now.pose, b->now.pose);
}

// The parts of a collider follow one another, and so do those of its successor.
static int *match_parts(const sst_engine *engine, const sst_engine *earlier, const int *colliders)
{
    size_t *next = sst_allocate(engine->scene->collider_count, sizeof *next);
    for (size_t i = engine->parts.count; i-- > 0;) {
        next[engine->parts.items[i].collider] = i;
    }

    int *parts = sst_allocate(earlier->parts.count, sizeof *parts);
    for (size_t i = 0; i < earlier->parts.count; i++) {
        int collider = colliders[earlier->parts.items[i].collider];
        size_t part = collider == SST_NONE ? engine->parts.count : next[collider]++;
        bool is_kept = part < engine->parts.count &&
                       engine->parts.items[part].collider == collider &&
                       is_same_part(&engine->parts.items[part], &earlier->parts.items[i]);
        parts[i] = is_kept ? (int)part : SST_NONE;
    }
    free(next);
    return parts;
}

static bool is_same_material(const sst_pair_material *a, const sst_pair_material *b)
{
    return a->static_friction == b->static_friction && a->dynamic_friction == b->dynamic_friction &&
           a->patch_radius == b->patch_radius && a->torsional_friction == b->torsional_friction &&
           a->rolling_friction == b->rolling_friction && !a->conveys && !b->conveys;
}

// The new engine's pair for an earlier one of the part `own`, if nothing about it has changed.
static sst_part_pair *successor_of(const engine_handover *handover, const sst_part_pair *old,
                                   int own)
{
    const sst_indices *pairs = &handover->engine->parts.items[own].pairs;
    for (size_t i = 0; i < pairs->count; i++) {
        sst_part_pair *pair = &handover->engine->broad_phase.pairs.items[pairs->items[i]];
        if ((int)pair->parts[0] == handover->parts[old->parts[0]] &&
            (int)pair->parts[1] == handover->parts[old->parts[1]] && !pair->is_sensor &&
            is_same_material(&pair->material, &old->material)) {
            return pair;
        }
    }
    return NULL;
}

static void copy_contacts(sst_part_pair *to, const sst_part_pair *from)
{
    SST_RESERVE(&to->points, from->points.count);
    to->points.count = from->points.count;
    sst_copy(to->points.items, from->points.items, from->points.count * sizeof *to->points.items);
    sst_copy(to->spin_memories, from->spin_memories, sizeof to->spin_memories);
    to->gap = from->gap;
}

// Copies the contacts of an earlier part. False if one of them is gone, or there may be a new one.
static bool keep_contacts(const engine_handover *handover, uint32_t old_part)
{
    const sst_engine *engine = handover->engine;
    int own = handover->parts[old_part];
    if (own == SST_NONE) {
        return false;
    }

    const sst_indices *pairs = &engine->parts.items[own].pairs;
    int unknown = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        const sst_part_pair *pair = &engine->broad_phase.pairs.items[pairs->items[i]];
        unknown += !pair->is_sensor && sst_pair_is_near(engine, pair);
    }

    const sst_indices *old_pairs = &handover->earlier->parts.items[old_part].pairs;
    for (size_t i = 0; i < old_pairs->count; i++) {
        const sst_part_pair *old = &handover->earlier->broad_phase.pairs.items[old_pairs->items[i]];
        sst_part_pair *pair = old->is_sensor ? NULL : successor_of(handover, old, own);
        bool has_points = old->points.count && sst_pair_is_current(handover->earlier, old);
        if (!pair && has_points) {
            return false;
        }
        if (pair && has_points) {
            copy_contacts(pair, old);
        }
        unknown -= pair && sst_pair_is_near(engine, pair);
    }
    return unknown == 0;
}

static bool stays_asleep(const engine_handover *handover, int index, int old_index)
{
    const sst_engine *engine = handover->engine;
    const sst_engine *earlier = handover->earlier;
    const sst_rigid_body *body = &engine->bodies[index];
    const sst_rigid_body *old = &earlier->bodies[old_index];
    const sst_rigid_tree *tree = sst_tree_at(engine, (size_t)body->tree);
    const sst_rigid_tree *old_tree = sst_tree_at(earlier, (size_t)old->tree);
    const sst_mass *mass = &engine->assembly.masses[index];
    const sst_mass *old_mass = &earlier->assembly.masses[old_index];

    bool is_same =
        old_tree->asleep && !old->jointed && !body->jointed && !old->pushed &&
        !tree->transmissions.count && !old_tree->transmissions.count && !old->restrained &&
        sst_length(body->present.velocity) + sst_length(body->present.spin) == 0 &&
        mass->mass == old_mass->mass && is_near(mass->inertia, old_mass->inertia) &&
        body->gravity_scale == old->gravity_scale && body->now.weightless == old->now.weightless &&
        is_near(engine->scene->gravity, earlier->scene->gravity) &&
        is_same_pose(body->now.placement.pose, old->now.placement.pose) &&
        tree->parts.count == old_tree->parts.count;
    for (size_t i = 0; is_same && i < old_tree->parts.count; i++) {
        is_same = keep_contacts(handover, old_tree->parts.items[i]);
    }
    return is_same;
}

static void succeed_body(const engine_handover *handover, int index, int old_index)
{
    sst_rigid_body *body = &handover->engine->bodies[index];
    const sst_rigid_body *old = &handover->earlier->bodies[old_index];
    body->now.weightless &= old->now.weightless;
    if (body->last_dof < 0 || old->last_dof < 0) {
        return;
    }

    sst_rigid_tree *tree = sst_tree_at(handover->engine, (size_t)body->tree);
    tree->now.level = sst_tree_at(handover->earlier, (size_t)old->tree)->now.level;
    tree->asleep = stays_asleep(handover, index, old_index);
}

static void succeed_bodies(sst_engine *engine, const sst_engine *earlier, sst_successors successors)
{
    engine_handover handover = {engine, earlier,
                                match_parts(engine, earlier, successors.colliders)};
    for (size_t i = 0; i < earlier->scene->body_count; i++) {
        if (successors.bodies[i] != SST_NONE) {
            succeed_body(&handover, successors.bodies[i], (int)i);
        }
    }
    free(handover.parts);

    size_t kept = 0;
    for (size_t i = 0; i < engine->awake.count; i++) {
        if (!sst_tree_at(engine, engine->awake.items[i])->asleep) {
            engine->awake.items[kept++] = engine->awake.items[i];
        }
    }
    engine->awake.count = kept;
}

// Inputs that are on their way keep the times at which they are due.
static void succeed_inputs(sst_engine *engine, const sst_engine *earlier, const int *actuators)
{
    for (size_t i = 0; i < earlier->delayed.count; i++) {
        sst_delayed_input delayed = earlier->delayed.items[i];
        const sst_transmission *old = sst_actuator_at(earlier, delayed.actuator);
        delayed.actuator = actuators[delayed.actuator];
        if (delayed.actuator != SST_NONE &&
            sst_actuator_at(engine, delayed.actuator)->actuator->delay == old->actuator->delay) {
            sst_actuator_at(engine, delayed.actuator)->input = old->input;
            SST_PUSH(&engine->delayed, delayed);
        }
    }
}

void sst_engine_succeed(sst_engine *engine, const sst_engine *earlier, sst_successors successors)
{
    sst_engine_set_threads(engine, earlier->threads);
    for (size_t i = 0; i < earlier->touched.count; i++) {
        int a = successors.colliders[earlier->touched.items[i].colliders[0]];
        int b = successors.colliders[earlier->touched.items[i].colliders[1]];
        if (a != SST_NONE && b != SST_NONE) {
            SST_PUSH(&engine->touched, (sst_touch){{(uint32_t)a, (uint32_t)b}, 0});
        }
    }
    sst_sort(engine->touched.items, engine->touched.count, sizeof(sst_touch), sst_compare_touches);

    succeed_bodies(engine, earlier, successors);
    succeed_inputs(engine, earlier, successors.actuators);
    for (size_t i = 0; i < earlier->scene->joint_count; i++) {
        if (successors.joints[i] != SST_NONE) {
            engine->joints[successors.joints[i]].broken = earlier->joints[i].broken;
        }
    }
}

static void inherit_transmission(sst_transmission *transmission, const sst_transmission *earlier)
{
    transmission->mobility = earlier->mobility;
    transmission->offset = earlier->offset;
    transmission->rest[0] = earlier->rest[0];
    transmission->rest[1] = earlier->rest[1];
}

void sst_engine_inherit(sst_engine *engine, const sst_engine *earlier)
{
    const sst_scene *scene = earlier->scene;
    size_t count = SST_MAX(SST_MAX(scene->body_count, scene->collider_count), scene->joint_count);
    count = SST_MAX(count, scene->actuator_count);
    int *same = sst_allocate(count, sizeof *same);
    for (size_t i = 0; i < count; i++) {
        same[i] = (int)i;
    }
    sst_engine_succeed(engine, earlier, (sst_successors){same, same, same, same});
    free(same);

    // The new description starts in another pose, which must not change gains or gears.
    for (size_t i = 0; i < scene->joint_count; i++) {
        for (int k = 0; k < SST_FREEDOMS; k++) {
            sst_rigid_freedom *freedom = &engine->joints[i].freedoms[k];
            freedom->mobility = earlier->joints[i].freedoms[k].mobility;
            freedom->spin_mobility = earlier->joints[i].freedoms[k].spin_mobility;
        }
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        inherit_transmission(&engine->transmissions[i], &earlier->transmissions[i]);
    }
    for (size_t i = 0; i < scene->tendon_count; i++) {
        inherit_transmission(&engine->transmissions[engine->scene->coupling_count + i],
                             &earlier->transmissions[scene->coupling_count + i]);
    }
    engine->doubts = earlier->doubts;
}
