// The broad phase. Pairs are listed with room to spare, and again only when a part outgrows it.
#include "engine/state.h"

#define LEAST_MARGIN 5e-5 // Metres.

static void place_part(const sst_engine *engine, sst_engine_part *part)
{
    const sst_mover *mover = &engine->movers[part->body];
    double speed = sst_length(mover->velocity) + sst_length(mover->spin) * part->radius +
                   sst_length(engine->scene->gravity) * engine->span;
    part->pose = sst_pose_mul(mover->now, part->local);
    part->margin = LEAST_MARGIN + (mover->id ? 1.25 * speed * engine->span : 0);
    part->bounds = sst_bounds_grow(sst_bounds_moved(part->box, part->pose), part->margin);
}

static void build_tree(const sst_engine *engine, const sst_indices *members, sst_box_tree *tree)
{
    sst_bounds *boxes = sst_allocate(members->count, sizeof *boxes);
    for (size_t i = 0; i < members->count; i++) {
        boxes[i] = engine->parts.items[members->items[i]].roomy;
    }
    sst_box_tree_build(tree, boxes, members->count);
    free(boxes);
}

void sst_parts_prepare(sst_engine *engine)
{
    for (uint32_t i = 0; i < engine->parts.count; i++) {
        sst_engine_part *part = &engine->parts.items[i];
        place_part(engine, part);
        part->roomy = part->bounds;
        engine->movers[part->body].size = sst_most(engine->movers[part->body].size, part->size);
        sst_indices *list = engine->movers[part->body].id ? &engine->moving : &engine->still;
        if (part->form == SST_PLANE) {
            list = &engine->planes;
        }
        SST_PUSH(list, i);
    }
    build_tree(engine, &engine->still, &engine->still_tree);
    engine->filters = sst_filters_make(engine->scene);
    engine->pairs_stale = true;
}

// The first of a pair is the plane or surface, if it has one.
static void consider(sst_engine *engine, uint32_t first, uint32_t second)
{
    const sst_engine_part *a = &engine->parts.items[first];
    const sst_engine_part *b = &engine->parts.items[second];
    const sst_collider *one = &engine->scene->colliders[a->collider];
    const sst_collider *other = &engine->scene->colliders[b->collider];
    bool pushes = engine->movers[a->body].last_dof != engine->movers[b->body].last_dof;
    bool reports = one->trigger || other->trigger || one->reported || other->reported;
    if ((pushes || reports) && (a->geom >= 0 || b->geom >= 0) &&
        !(one->trigger && other->trigger) &&
        !sst_filters_separate(&engine->filters, a->collider, b->collider)) {
        SST_PUSH(&engine->pairs,
                 b->geom < 0 ? (sst_pair){second, first} : (sst_pair){first, second});
    }
}

static void list_pairs(sst_engine *engine)
{
    for (size_t i = 0; i < engine->moving.count; i++) {
        sst_engine_part *part = &engine->parts.items[engine->moving.items[i]];
        part->roomy = sst_bounds_grow(part->bounds, 0.5 * part->size + 16 * part->margin);
    }
    build_tree(engine, &engine->moving, &engine->moving_tree);
    engine->pairs.count = 0;
    for (size_t i = 0; i < engine->moving.count; i++) {
        uint32_t own = engine->moving.items[i];
        for (size_t k = 0; k < engine->planes.count; k++) {
            consider(engine, engine->planes.items[k], own);
        }
        sst_box_tree_find(&engine->still_tree, engine->parts.items[own].roomy, &engine->found);
        for (size_t k = 0; k < engine->found.count; k++) {
            consider(engine, engine->still.items[engine->found.items[k]], own);
        }
        sst_box_tree_find(&engine->moving_tree, engine->parts.items[own].roomy, &engine->found);
        for (size_t k = 0; k < engine->found.count; k++) {
            if (engine->found.items[k] < i) {
                consider(engine, engine->moving.items[engine->found.items[k]], own);
            }
        }
    }
    engine->pairs_stale = false;
}

void sst_pairs_update(sst_engine *engine)
{
    for (size_t i = 0; i < engine->planes.count; i++) {
        place_part(engine, &engine->parts.items[engine->planes.items[i]]);
    }
    for (size_t i = 0; i < engine->moving.count; i++) {
        sst_engine_part *part = &engine->parts.items[engine->moving.items[i]];
        place_part(engine, part);
        engine->pairs_stale |= !sst_bounds_hold(&part->roomy, &part->bounds);
    }
    if (engine->pairs_stale) {
        list_pairs(engine);
    }
}
