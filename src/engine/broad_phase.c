// Which parts are near enough to need a pair.
//
// A part that can move has fat bounds, with room for many steps. Only when it outgrows them are its
// pairs looked for again, so a part at rest costs nothing.
#include "engine/state.h"

#define FAT_SHARE 0.5 // Of a part's size.
#define FAT_STEPS 4   // Of its reach.

// An overlap of this share of a part's size counts as none, up to a bound in metres.
#define SLOP_SHARE 1e-3
#define GREATEST_SLOP 1e-4

// ---- Pairs ----

static bool is_convex(const sst_engine_part *part)
{
    return isfinite(part->shape.size);
}

static bool can_move(const sst_engine *engine, const sst_engine_part *part)
{
    return engine->bodies[part->body].tree != SST_NONE;
}

static void count_foreign(const sst_engine *engine, const sst_part_pair *pair, int change)
{
    if (!pair->is_sensor && pair->trees[0] != SST_NONE && pair->trees[1] != SST_NONE &&
        pair->trees[0] != pair->trees[1]) {
        sst_tree_at(engine, (size_t)pair->trees[0])->foreign_pairs += change;
        sst_tree_at(engine, (size_t)pair->trees[1])->foreign_pairs += change;
    }
}

static void store_pair(sst_engine *engine, sst_part_pair pair)
{
    sst_broad_phase *broad = &engine->broad_phase;
    uint32_t index = (uint32_t)broad->pairs.count;
    if (broad->unused.count) {
        index = broad->unused.items[--broad->unused.count];
        pair.points = broad->pairs.items[index].points;
        broad->pairs.items[index] = pair;
    } else {
        SST_PUSH(&broad->pairs, pair);
    }

    for (int side = 0; side < 2; side++) {
        sst_engine_part *part = &engine->parts.items[pair.parts[side]];
        if (can_move(engine, part)) {
            SST_PUSH(&part->pairs, index);
        }
    }
    if (pair.is_watched) {
        SST_PUSH(&broad->watched, index);
    }
    count_foreign(engine, &pair, 1);
}

// Adds a pair for two parts, unless they pass through each other unnoticed.
static void consider(sst_engine *engine, uint32_t first, uint32_t second)
{
    const sst_engine_part *a = &engine->parts.items[first];
    const sst_engine_part *b = &engine->parts.items[second];
    if (is_convex(a) && (!is_convex(b) || first > second)) {
        consider(engine, second, first);
        return;
    }

    const sst_collider *one = &engine->scene->colliders[a->collider];
    const sst_collider *other = &engine->scene->colliders[b->collider];
    bool has_trigger = one->trigger || other->trigger;
    bool pushes = engine->bodies[a->body].last_dof != engine->bodies[b->body].last_dof;
    bool reports = has_trigger || one->reported || other->reported;
    if (!(pushes || reports) || !is_convex(b) || (one->trigger && other->trigger) ||
        sst_filters_separate(&engine->broad_phase.filters, a->collider, b->collider)) {
        return;
    }

    sst_part_pair pair = {
        .parts = {first, second},
        .trees = {sst_dynamic_tree(engine, a->body), sst_dynamic_tree(engine, b->body)},
        .in_use = true,
        .is_sensor = has_trigger || !pushes,
        .is_watched = reports,
        .born = engine->rounds,
        .gap = INFINITY,
        .met_at = -INFINITY,
        .material = sst_material_between(engine, one, other)};

    // A thin wall or floor needs no finer tolerance than what meets it.
    pair.size = sst_least(pair.trees[0] == SST_NONE ? INFINITY : a->shape.size,
                          pair.trees[1] == SST_NONE ? INFINITY : b->shape.size);
    if (isinf(pair.size)) {
        pair.size = sst_least(a->shape.size, b->shape.size);
    }
    pair.slop = sst_least(SLOP_SHARE * pair.size, GREATEST_SLOP);
    store_pair(engine, pair);
}

static void strike_off(sst_indices *list, uint32_t item)
{
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i] == item) {
            list->items[i] = list->items[--list->count];
            return;
        }
    }
}

static void remove_pair(sst_engine *engine, uint32_t index)
{
    sst_broad_phase *broad = &engine->broad_phase;
    sst_part_pair *pair = &broad->pairs.items[index];
    strike_off(&engine->parts.items[pair->parts[0]].pairs, index);
    strike_off(&engine->parts.items[pair->parts[1]].pairs, index);
    if (pair->is_watched) {
        strike_off(&broad->watched, index);
    }

    count_foreign(engine, pair, -1);
    pair->in_use = false;
    pair->points.count = 0;
    SST_PUSH(&broad->unused, index);
}

static void consider_tree(sst_engine *engine, uint32_t index, const sst_box_tree *tree,
                          const sst_indices *members)
{
    sst_broad_phase *broad = &engine->broad_phase;
    const sst_engine_part *part = &engine->parts.items[index];
    sst_box_tree_find(tree, part->fat, &broad->found);
    for (size_t i = 0; i < broad->found.count; i++) {
        uint32_t other = members->items[broad->found.items[i]];
        if (engine->parts.items[other].mark != broad->mark) {
            consider(engine, index, other);
        }
    }
}

// Drops the part's pairs that have drifted apart, and adds those that it lacks.
static void renew_pairs(sst_engine *engine, uint32_t index)
{
    sst_broad_phase *broad = &engine->broad_phase;
    sst_engine_part *part = &engine->parts.items[index];
    part->mark = ++broad->mark;
    for (size_t i = part->pairs.count; i-- > 0;) {
        const sst_part_pair *pair = &broad->pairs.items[part->pairs.items[i]];
        sst_engine_part *other = &engine->parts.items[pair->parts[pair->parts[0] == index]];
        bool is_loaded = pair->points.count || pair->departed.force > 0;
        if (other->shape.kind == SST_SHAPE_HALF_SPACE || sst_bounds_meet(&part->fat, &other->fat) ||
            (is_loaded && pair->visited == engine->steps)) {
            other->mark = broad->mark;
        } else {
            remove_pair(engine, part->pairs.items[i]);
        }
    }

    for (size_t i = 0; i < broad->half_spaces.count; i++) {
        if (engine->parts.items[broad->half_spaces.items[i]].mark != broad->mark) {
            consider(engine, broad->half_spaces.items[i], index);
        }
    }
    consider_tree(engine, index, &broad->still_tree, &broad->still);
    consider_tree(engine, index, &broad->moving_tree, &broad->moving);
}

// ---- Trees of bounds ----

static void build_tree(const sst_engine *engine, const sst_indices *members, sst_box_tree *tree)
{
    sst_bounds *boxes = sst_allocate(members->count, sizeof *boxes);
    for (size_t i = 0; i < members->count; i++) {
        boxes[i] = engine->parts.items[members->items[i]].fat;
    }
    sst_box_tree_build(tree, boxes, members->count);
    free(boxes);

    for (uint32_t i = 0; i < tree->count; i++) {
        if (tree->items[i].skip == i + 1) {
            engine->parts.items[members->items[tree->items[i].item]].leaf = i;
        }
    }
}

// Grows the nodes above a leaf. That loosens the tree, so it is built anew once it has had as many
// refits as it has leaves.
static void refit(sst_engine *engine, const sst_engine_part *part)
{
    sst_broad_phase *broad = &engine->broad_phase;
    if (++broad->refits > broad->moving.count) {
        broad->refits = 0;
        build_tree(engine, &broad->moving, &broad->moving_tree);
        return;
    }

    sst_box_node *nodes = broad->moving_tree.items;
    for (uint32_t at = 0; at != part->leaf;) {
        nodes[at].bounds = sst_bounds_join(nodes[at].bounds, part->fat);
        at = part->leaf < nodes[at + 1].skip ? at + 1 : nodes[at + 1].skip;
    }
    nodes[part->leaf].bounds = part->fat;
}

static sst_bounds fattened(const sst_engine_part *part, sst_bounds swept)
{
    double size = is_convex(part) ? part->shape.size : 0;
    return sst_bounds_grow(swept, FAT_SHARE * size + FAT_STEPS * part->now.reach);
}

void sst_broad_phase_cover(sst_engine *engine, uint32_t index, sst_bounds swept)
{
    sst_engine_part *part = &engine->parts.items[index];
    if (part->shape.kind != SST_SHAPE_HALF_SPACE && !sst_bounds_hold(&part->fat, &swept)) {
        part->fat = fattened(part, swept);
        refit(engine, part);
        renew_pairs(engine, index);
    }
}

void sst_broad_phase_revisit(sst_engine *engine, int body)
{
    if (engine->bodies[body].tree == SST_NONE) {
        return;
    }
    const sst_indices *parts = &sst_tree_at(engine, (size_t)engine->bodies[body].tree)->parts;
    for (size_t i = 0; i < parts->count; i++) {
        if (engine->parts.items[parts->items[i]].shape.kind != SST_SHAPE_HALF_SPACE) {
            renew_pairs(engine, parts->items[i]);
        }
    }
}

void sst_broad_phase_start(sst_engine *engine)
{
    sst_broad_phase *broad = &engine->broad_phase;
    broad->filters = sst_filters_make(engine->scene);
    for (uint32_t i = 0; i < engine->parts.count; i++) {
        sst_engine_part *part = &engine->parts.items[i];
        sst_part_follow(engine, part);
        part->fat = part->now.bounds;
        if (part->shape.kind == SST_SHAPE_HALF_SPACE) {
            SST_PUSH(&broad->half_spaces, i);
        } else if (can_move(engine, part)) {
            part->fat = fattened(part, sst_bounds_grow(part->now.bounds, part->now.reach));
            SST_PUSH(&broad->moving, i);
        } else {
            SST_PUSH(&broad->still, i);
        }
    }

    build_tree(engine, &broad->still, &broad->still_tree);
    build_tree(engine, &broad->moving, &broad->moving_tree);
    for (size_t i = 0; i < broad->moving.count; i++) {
        renew_pairs(engine, broad->moving.items[i]);
    }

    // A body that is welded to the world does not move, and may still report what touches it.
    for (size_t i = 0; i < broad->still.count; i++) {
        uint32_t index = broad->still.items[i];
        if (sst_motion_of(engine->scene, engine->parts.items[index].body) != SST_DYNAMIC) {
            continue;
        }
        sst_box_tree_find(&broad->still_tree, engine->parts.items[index].fat, &broad->found);
        for (size_t k = 0; k < broad->found.count; k++) {
            uint32_t other = broad->still.items[broad->found.items[k]];
            if (other < index ||
                sst_motion_of(engine->scene, engine->parts.items[other].body) != SST_DYNAMIC) {
                consider(engine, index, other);
            }
        }
    }
}

void sst_broad_phase_free(sst_broad_phase *broad_phase)
{
    for (size_t i = 0; i < broad_phase->pairs.count; i++) {
        free(broad_phase->pairs.items[i].points.items);
    }
    void *arrays[] = {
        broad_phase->pairs.items, broad_phase->unused.items,     broad_phase->watched.items,
        broad_phase->still.items, broad_phase->moving.items,     broad_phase->half_spaces.items,
        broad_phase->found.items, broad_phase->still_tree.items, broad_phase->moving_tree.items};
    for (size_t i = 0; i < SST_COUNT(arrays); i++) {
        free(arrays[i]);
    }
    sst_filters_free(&broad_phase->filters);
}

// ---- Nearness ----

bool sst_parts_may_meet(const sst_engine_part *first, const sst_bounds *first_bounds,
                        const sst_bounds *second_bounds, double margin)
{
    if (first->shape.kind != SST_SHAPE_HALF_SPACE) {
        sst_bounds grown = sst_bounds_grow(*second_bounds, margin);
        return sst_bounds_meet(first_bounds, &grown);
    }

    // A half space that turns may sweep anything.
    sst_vec3 normal = sst_rotate(first->now.pose.orientation, sst_axis(2));
    sst_vec3 offset = sst_sub(sst_bounds_centre(*second_bounds), first->now.pose.position);
    return first->now.reach > 0 ||
           sst_dot(normal, offset) <
               sst_dot(sst_abs(normal), sst_bounds_half(*second_bounds)) + margin;
}

// A part's state at the start of the present step.
static const sst_part_state *start_of(const sst_engine *engine, const sst_engine_part *part)
{
    int tree = sst_dynamic_tree(engine, part->body);
    bool has_stepped =
        tree != SST_NONE && sst_tree_at(engine, (size_t)tree)->saved_in == engine->steps;
    return has_stepped ? &part->saved : &part->now;
}

bool sst_pair_is_near(const sst_engine *engine, const sst_part_pair *pair)
{
    const sst_engine_part *first = &engine->parts.items[pair->parts[0]];
    const sst_part_state *a = start_of(engine, first);
    const sst_part_state *b = start_of(engine, &engine->parts.items[pair->parts[1]]);
    return sst_parts_may_meet(first, &a->bounds, &b->bounds, a->reach + b->reach);
}
