// The forces of contacts: by point, by pair of colliders, and in sums.
#include "engine/forces/cache.h"

// ---- By point ----

// Adds a load of a pair whose first part applies it to its second.
static void add_load(const sst_engine *engine, const sst_part_pair *pair, sst_contact_load load)
{
    sst_force_cache *cache = engine->contacts->forces;
    const sst_engine_part *parts[2] = {&engine->parts.items[pair->parts[0]],
                                       &engine->parts.items[pair->parts[1]]};
    bool is_reversed = parts[0]->collider > parts[1]->collider;
    for (int side = 0; side < 2; side++) {
        load.colliders[side] = parts[side != is_reversed]->collider;
        load.bodies[side] = parts[side != is_reversed]->body;
    }
    load.moving = parts[pair->trees[1] != SST_NONE]->body;
    load.order = cache->loads.count;

    const sst_rigid_tree *tree = sst_stepped_tree(engine, load.moving);
    double sign = is_reversed ? -1 : 1;
    double rate = tree ? sign / tree->kick : 0;
    load.load = tree ? load.load : 0;
    load.contact.normal = sst_scale(load.contact.normal, sign);
    load.contact.force = sst_scale(load.contact.force, rate);
    load.couple = sst_scale(load.couple, rate);
    SST_PUSH(&cache->loads, load);
}

static void list_pair(const sst_engine *engine, const sst_part_pair *pair)
{
    const sst_engine_part *a = &engine->parts.items[pair->parts[0]];
    const sst_engine_part *b = &engine->parts.items[pair->parts[1]];
    const sst_collision_shape *const shapes[2] = {&a->shape, &b->shape};

    // The first load that is listed carries the torque of the pair's remainder.
    sst_vec3 couple = pair->remainder.torque;
    const sst_contact *departed = &pair->departed;
    if (departed->force > 0) {
        add_load(engine, pair,
                 (sst_contact_load){
                     .contact = {departed->point, departed->normal, pair->remainder.force, 0},
                     .load = departed->force,
                     .couple = couple,
                     .acted_at = departed->point});
        couple = (sst_vec3){0, 0, 0};
    }

    for (size_t i = 0; i < pair->points.count; i++) {
        const sst_contact_point *point = &pair->points.items[i];
        sst_placed_point placed =
            sst_manifold_point_place(&point->geometry, shapes, a->now.pose, b->now.pose);
        if (point->memory.load > 0 || placed.gap < SST_TOUCHING_GAP) {
            add_load(engine, pair,
                     (sst_contact_load){.contact = {placed.point, placed.normal,
                                                    point->memory.impulse, -placed.gap},
                                        .load = point->memory.load,
                                        .couple = couple,
                                        .acted_at = point->start.point});
            couple = (sst_vec3){0, 0, 0};
        }
    }
}

static int compare_loads(const void *left, const void *right)
{
    const sst_contact_load *a = left;
    const sst_contact_load *b = right;
    for (int side = 0; side < 2; side++) {
        if (a->colliders[side] != b->colliders[side]) {
            return a->colliders[side] - b->colliders[side];
        }
    }
    return (a->order > b->order) - (a->order < b->order);
}

sst_force_cache *sst_force_cache_of(const sst_engine *engine)
{
    // Listing the contacts of a new step forgets what was known of the last.
    size_t count;
    sst_engine_contacts(engine, &count);
    if (!engine->contacts->forces) {
        engine->contacts->forces = sst_allocate(1, sizeof(sst_force_cache));
    }

    sst_force_cache *cache = engine->contacts->forces;
    if (sst_force_cache_lacks(engine, SST_LOADS_KNOWN)) {
        cache->loads.count = 0;
        for (size_t i = 0; count && i < engine->broad_phase.pairs.count; i++) {
            const sst_part_pair *pair = &engine->broad_phase.pairs.items[i];
            if (pair->in_use && sst_pair_is_current(engine, pair)) {
                list_pair(engine, pair);
            }
        }
    }
    return cache;
}

void sst_force_cache_free(sst_force_cache *cache)
{
    if (cache) {
        free(cache->loads.items);
        free(cache->pairs.items);
        free(cache->points.items);
        sst_arena_free(&cache->arena);
        free(cache);
    }
}

// ---- In sums ----

static void add_to_sum(sst_contact_sum *sum, const sst_contact_load *load, int side, double factor)
{
    sum->touched = true;
    sum->load += factor * load->load;
    sum->force = sst_add_scaled(sum->force, load->contact.force, side ? factor : -factor);
}

sst_contact_sums sst_engine_contact_sums(const sst_engine *engine, sst_force_measure measure)
{
    sst_force_cache *cache = sst_force_cache_of(engine);
    size_t total = engine->scene->collider_count + 1 + engine->scene->body_count;
    if (!cache->sums[measure]) {
        cache->sums[measure] = SST_NEW(&cache->arena, sst_contact_sum, total);
    }

    sst_contact_sum *on_colliders = cache->sums[measure];
    sst_contact_sum *on_bodies = on_colliders + engine->scene->collider_count + 1;
    if (sst_force_cache_lacks(engine, (unsigned)SST_SUMS_KNOWN << measure)) {
        memset(on_colliders, 0, total * sizeof *on_colliders);
        for (size_t i = 0; i < cache->loads.count; i++) {
            const sst_contact_load *load = &cache->loads.items[i];
            double factor = sst_engine_measure_factor(engine, load->moving, measure);
            for (int side = 0; side < 2; side++) {
                add_to_sum(&on_colliders[load->colliders[side]], load, side, factor);
                add_to_sum(&on_bodies[load->bodies[side]], load, side, factor);
            }
        }
    }
    return (sst_contact_sums){on_colliders, on_bodies};
}

// ---- By pair ----

// The centre of pressure is the mean of the points, weighted by their loads if they have any.
static sst_contact_pair sum_pair(const sst_contact_load *loads, size_t first, size_t end)
{
    const sst_contact_load *own = &loads[first];
    sst_contact_pair pair = {.colliders = {own->colliders[0], own->colliders[1]},
                             .bodies = {own->bodies[0], own->bodies[1]},
                             .first_point = first,
                             .point_count = end - first};
    double total = 0;
    for (size_t i = first; i < end; i++) {
        total += loads[i].load;
    }
    for (size_t i = first; i < end; i++) {
        double share = total > 0 ? loads[i].load / total : 1 / (double)pair.point_count;
        pair.centre = sst_add_scaled(pair.centre, loads[i].contact.point, share);
    }

    for (size_t i = first; i < end; i++) {
        const sst_contact_force *contact = &loads[i].contact;
        sst_vec3 moment = sst_cross(sst_sub(contact->point, pair.centre), contact->force);
        pair.force = sst_add(pair.force, contact->force);
        pair.torque = sst_add(pair.torque, sst_add(moment, loads[i].couple));
    }
    return pair;
}

// The cache's loads keep their order, so that asking for a report changes no sum by rounding.
static void make_report(sst_force_cache *cache)
{
    size_t count = cache->loads.count;
    sst_arena arena = {0};
    sst_contact_load *loads = SST_KEEP(&arena, &cache->loads);
    sst_sort(loads, count, sizeof *loads, compare_loads);

    cache->pairs.count = 0;
    cache->points.count = 0;
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        SST_PUSH(&cache->points, loads[i].contact);
        bool goes_on = i + 1 < count && loads[i + 1].colliders[0] == loads[i].colliders[0] &&
                       loads[i + 1].colliders[1] == loads[i].colliders[1];
        if (!goes_on) {
            SST_PUSH(&cache->pairs, sum_pair(loads, first, i + 1));
            first = i + 1;
        }
    }
    sst_arena_free(&arena);
}

sst_contact_report sst_engine_contact_report(const sst_engine *engine)
{
    sst_force_cache *cache = sst_force_cache_of(engine);
    if (sst_force_cache_lacks(engine, SST_REPORT_KNOWN)) {
        make_report(cache);
    }
    return (sst_contact_report){cache->pairs.items, cache->points.items, cache->pairs.count,
                                cache->points.count};
}
