// Joints that break, and colliders that meet or part.
#include "engine/dynamics/stepper.h"

static void break_joints(sst_engine *engine, sst_events *events)
{
    for (size_t i = 0; i < engine->breakable.count; i++) {
        uint32_t index = engine->breakable.items[i];
        const sst_joint *described = &engine->scene->joints[index];
        sst_rigid_joint *joint = &engine->joints[index];
        if (joint->broken || (sst_length(joint->now.force) <= described->break_force &&
                              sst_length(joint->now.torque) <= described->break_torque)) {
            continue;
        }

        // The velocities at the end of the step are still those that the joint allows.
        for (int side = 0; side < 2; side++) {
            int tree = sst_dynamic_tree(engine, described->bodies[side]);
            sst_know_velocity(engine, tree);
            sst_tree_wake(engine, tree);
        }
        joint->broken = true;
        joint->broke_in = engine->steps;
        joint->now.drive_force = 0;
        sst_filters_release(&engine->broad_phase.filters, described);
        sst_broad_phase_revisit(engine, described->bodies[0]);
        sst_broad_phase_revisit(engine, described->bodies[1]);
        SST_PUSH(events, (sst_event){SST_BREAK, engine->time, {SST_NONE, SST_NONE}, (int)index});
    }
}

// ---- Sensors ----

static bool has_moved(const sst_engine *engine, const sst_engine_part *part)
{
    int tree = engine->bodies[part->body].tree;
    return tree != SST_NONE && sst_tree_at(engine, (size_t)tree)->saved_in == engine->steps;
}

static sst_shape_sweep sweep_of_step(const sst_engine *engine, const sst_engine_part *part)
{
    sst_pose end = part->now.pose;
    sst_pose start = has_moved(engine, part) ? part->saved.pose : end;
    sst_shape_sweep sweep = {start,
                             end,
                             start.position,
                             sst_sub(end.position, start.position),
                             sst_turn_between(start.orientation, end.orientation),
                             0};
    sweep.travel = sst_length(sweep.shift) +
                   sst_length(sweep.turn) * (part->radius + sst_length(part->local.position));
    return sweep;
}

// Sets the gap of a pair that only reports, and the time at which that last changed its sign. A
// part that passes right through a trigger counts as inside for that step.
static void sense(const sst_engine *engine, sst_part_pair *pair)
{
    const sst_engine_part *a = &engine->parts.items[pair->parts[0]];
    const sst_engine_part *b = &engine->parts.items[pair->parts[1]];
    if (pair->visited && !has_moved(engine, a) && !has_moved(engine, b)) {
        return;
    }
    pair->visited = engine->steps;

    sst_pair_motion motion = {.shapes = {&a->shape, &b->shape},
                              .sweeps = {sweep_of_step(engine, a), sweep_of_step(engine, b)},
                              .slop = pair->slop};
    motion.margin = 2 * (motion.sweeps[0].travel + motion.sweeps[1].travel) + pair->slop;
    sst_manifold *manifold = &engine->steppers[0].manifold;
    manifold->count = 0;
    sst_collide(&motion, &pair->cache, manifold);

    double before = pair->gap;
    pair->gap = INFINITY;
    for (size_t i = 0; i < manifold->count; i++) {
        const sst_manifold_point *point = &manifold->items[i];
        sst_placed_point end =
            sst_manifold_point_place(point, motion.shapes, a->now.pose, b->now.pose);
        pair->gap = sst_least(pair->gap, sst_least(point->found_gap, end.gap));
    }
    if ((before < 0) != (pair->gap < 0)) {
        double share = isfinite(before - pair->gap) ? before / (before - pair->gap) : 0;
        pair->met_at = engine->time + share * engine->span;
    }
}

// ---- Touches ----

static bool touches(const sst_engine *engine, const sst_part_pair *pair)
{
    const sst_collider *colliders = engine->scene->colliders;
    if (colliders[engine->parts.items[pair->parts[0]].collider].trigger ||
        colliders[engine->parts.items[pair->parts[1]].collider].trigger) {
        return pair->gap < 0;
    }

    if (!pair->is_sensor && !sst_pair_is_current(engine, pair)) {
        return false;
    }

    bool is_loaded = pair->departed.force > 0;
    for (size_t i = 0; i < pair->points.count; i++) {
        is_loaded |= pair->points.items[i].memory.load > 0;
    }
    return is_loaded || pair->gap < SST_TOUCHING_GAP;
}

// The first collider of a touch is the trigger, or one that asks for reports.
static sst_touch touch_of(const sst_engine *engine, const sst_part_pair *pair)
{
    const int colliders[2] = {engine->parts.items[pair->parts[0]].collider,
                              engine->parts.items[pair->parts[1]].collider};
    const sst_collider *a = &engine->scene->colliders[colliders[0]];
    const sst_collider *b = &engine->scene->colliders[colliders[1]];
    int first = b->trigger || (!a->trigger && b->reported > a->reported);
    return (sst_touch){{(uint32_t)colliders[first], (uint32_t)colliders[1 - first]},
                       sst_most(pair->met_at, engine->time)};
}

int sst_compare_touches(const void *left, const void *right)
{
    const uint32_t *p = ((const sst_touch *)left)->colliders;
    const uint32_t *q = ((const sst_touch *)right)->colliders;
    int side = p[0] == q[0];
    return (p[side] > q[side]) - (p[side] < q[side]);
}

static const sst_touch *find_touch(const sst_touches *sorted, const sst_touch *touch)
{
    if (!sorted->count) {
        return NULL;
    }
    return bsearch(touch, sorted->items, sorted->count, sizeof *touch, sst_compare_touches);
}

// Adds an event in the order of time, among those from `first` on.
static void add_event(const sst_engine *engine, const sst_touch *touch, bool begins, double time,
                      sst_events *events, size_t first)
{
    sst_event event = {begins ? SST_TOUCH : SST_PART,
                       time,
                       {(int)touch->colliders[0], (int)touch->colliders[1]},
                       SST_NONE};
    if (engine->scene->colliders[touch->colliders[0]].trigger) {
        event.kind = begins ? SST_ENTER : SST_LEAVE;
    }

    SST_PUSH(events, event);
    size_t at = events->count - 1;
    for (; at > first && events->items[at - 1].time > time; at--) {
        events->items[at] = events->items[at - 1];
    }
    events->items[at] = event;
}

static bool repeats(const sst_touches *sorted, size_t i)
{
    return i > 0 && sst_compare_touches(&sorted->items[i - 1], &sorted->items[i]) == 0;
}

void sst_add_events(sst_engine *engine, sst_events *events)
{
    break_joints(engine, events);

    sst_touches *now = &engine->touching;
    sst_touches *before = &engine->touched;
    sst_touches parted = {0};
    now->count = 0;
    for (size_t i = 0; i < engine->broad_phase.watched.count; i++) {
        sst_part_pair *pair =
            &engine->broad_phase.pairs.items[engine->broad_phase.watched.items[i]];
        if (pair->is_sensor) {
            sense(engine, pair);
        }
        if (touches(engine, pair)) {
            SST_PUSH(now, touch_of(engine, pair));
        } else if (pair->met_at > engine->time) {
            SST_PUSH(&parted, touch_of(engine, pair));
        }
    }
    sst_sort(now->items, now->count, sizeof *now->items, sst_compare_touches);
    sst_sort(parted.items, parted.count, sizeof *parted.items, sst_compare_touches);

    size_t first = events->count;
    for (size_t i = 0; i < before->count; i++) {
        if (!repeats(before, i) && !find_touch(now, &before->items[i])) {
            const sst_touch *timed = find_touch(&parted, &before->items[i]);
            add_event(engine, &before->items[i], false, timed ? timed->time : engine->time, events,
                      first);
        }
    }
    for (size_t i = 0; i < now->count; i++) {
        if (!repeats(now, i) && !find_touch(before, &now->items[i])) {
            add_event(engine, &now->items[i], true, now->items[i].time, events, first);
        }
    }

    free(parted.items);
    sst_touches spare = *before;
    *before = *now;
    *now = spare;
}
