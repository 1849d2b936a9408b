// The contact points of an island's pairs, and what they remember from one substep to the next.
#include "engine/dynamics/stepper.h"

enum { PAIRS_IN_A_JOB = 16 };

#define MARGIN_SHARE 0.04 // Of a part's size: how near another must be to get points, at rest.
#define FAST_SHARE 0.5    // Of a part's size: an impact that closes more in a substep is timed.
#define SLOW_IMPACT 0.3   // m/s
#define HEAP_LENIENCE 0.2 // Of a body's size: how far beyond its margin it may stray in a heap.

static double margin_of(const sst_engine_part *part)
{
    return isfinite(part->shape.size) ? MARGIN_SHARE * part->shape.size : 0;
}

// No point within a radius of the centre moves farther than h (|v| + |ω| radius).
static double travel_of(sst_rigid_velocity mean, double radius, double span)
{
    return span * (sst_length(mean.velocity) + sst_length(mean.spin) * radius);
}

static sst_shape_sweep sweep_of(const sst_stepper *stepper, const sst_engine_part *part)
{
    const sst_rigid_body *body = &stepper->engine->bodies[part->body];
    if (body->tree == SST_NONE) {
        return (sst_shape_sweep){.start = part->now.pose, .end = part->now.pose};
    }

    sst_body_motion motion = sst_stepper_motion(stepper, part->body);
    sst_shape_sweep sweep = {.start = part->now.pose,
                             .end = sst_pose_mul(motion.end, part->local),
                             .centre = motion.start.position,
                             .shift = sst_scale(motion.mean.velocity, stepper->span),
                             .turn = sst_scale(motion.mean.spin, stepper->span),
                             .travel = part->travel};
    if (body->kinematic) {
        sweep.start = sst_pose_mul(motion.start, part->local);
        sweep.travel = travel_of(motion.mean, part->radius, stepper->span);
    }
    return sweep;
}

// The nearest of the earlier points, if one is within reach; otherwise NULL.
static sst_contact_point *find_earlier(sst_contact_point *earlier, size_t count, sst_vec3 lever,
                                       double reach)
{
    sst_contact_point *best = NULL;
    double least = reach * reach;
    for (size_t i = 0; i < count; i++) {
        sst_vec3 offset = sst_sub(earlier[i].lever, lever);
        if (sst_dot(offset, offset) < least) {
            least = sst_dot(offset, offset);
            best = &earlier[i];
        }
    }
    return best;
}

// The load of a point that is gone still counts for the step.
static void note_departed(sst_part_pair *pair, const sst_contact_point *points, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (points[i].memory.load > 0) {
            sst_wrench *sum = &pair->remainder;
            sst_vec3 shift = sst_sub(pair->departed.point, points[i].start.point);
            sum->torque = sst_add(sum->torque, sst_cross(shift, sum->force));
            sum->force = sst_add(sum->force, points[i].memory.impulse);
            pair->has_remainder = true;

            pair->departed.point = points[i].start.point;
            pair->departed.normal = points[i].start.normal;
            pair->departed.force += points[i].memory.load;
        }
    }
}

// Replaces the pair's points by those of the manifold. Each takes over from the nearest old one.
static void renew_points(sst_stepper *scratch, sst_part_pair *pair, const sst_pair_motion *motion)
{
    size_t left = pair->points.count;
    SST_RESERVE(&scratch->earlier_points, left);
    sst_contact_point *earlier = scratch->earlier_points.items;
    sst_copy(earlier, pair->points.items, left * sizeof *earlier);

    const sst_shape_sweep *sweeps = motion->sweeps;
    const sst_bounds *box = &motion->shapes[1]->box;
    double reach = sst_length(sst_bounds_half(*box));
    if (!motion->shapes[0]->surface && motion->shapes[0]->kind != SST_SHAPE_HALF_SPACE) {
        reach = sst_least(reach, sst_length(sst_bounds_half(motion->shapes[0]->box)));
    }

    pair->points.count = scratch->manifold.count;
    if (pair->points.count > pair->points.capacity) {
        // A large scene has many pairs, so none gets room to spare.
        pair->points.items =
            sst_reallocate(pair->points.items, pair->points.count, sizeof *earlier);
        pair->points.capacity = pair->points.count;
    }
    for (size_t i = 0; i < pair->points.count; i++) {
        sst_contact_point *point = &pair->points.items[i];
        point->geometry = scratch->manifold.items[i];
        point->start = sst_manifold_point_place(&point->geometry, motion->shapes, sweeps[0].start,
                                                sweeps[1].start);
        point->end_gap =
            sst_manifold_point_place(&point->geometry, motion->shapes, sweeps[0].end, sweeps[1].end)
                .gap;
        point->lever = sst_sub(point->start.point, sweeps[1].start.position);

        sst_contact_point *old = find_earlier(earlier, left, point->lever, 0.3 * reach);
        point->memory = old ? old->memory : (sst_contact_memory){0};
        if (old) {
            *old = earlier[--left];
        }
    }
    note_departed(pair, earlier, left);
}

// `scratch` lends its arrays, so that several threads can work for one stepper.
static void collide_pair(const sst_stepper *stepper, sst_stepper *scratch, sst_part_pair *pair)
{
    const sst_engine *engine = stepper->engine;
    const sst_engine_part *a = &engine->parts.items[pair->parts[0]];
    const sst_engine_part *b = &engine->parts.items[pair->parts[1]];
    if (pair->visited + 1 < engine->steps) {
        pair->cache.normal = (sst_vec3){0, 0, 0};
    }
    pair->visited = engine->steps;

    double rest_margin = sst_least(pair->trees[0] == SST_NONE ? INFINITY : margin_of(a),
                                   pair->trees[1] == SST_NONE ? INFINITY : margin_of(b));
    double margin = 2 * rest_margin + a->travel + b->travel;
    if (!sst_parts_may_meet(a, &a->now.bounds, &b->now.bounds, margin + a->travel + b->travel)) {
        note_departed(pair, pair->points.items, pair->points.count);
        pair->points.count = 0;
        pair->cache.normal = (sst_vec3){0, 0, 0};
        pair->gap = INFINITY;
        pair->was_apart = true;
        return;
    }

    sst_pair_motion motion = {.shapes = {&a->shape, &b->shape},
                              .sweeps = {sweep_of(stepper, a), sweep_of(stepper, b)},
                              .slop = pair->slop};
    motion.margin = 2 * rest_margin + motion.sweeps[0].travel + motion.sweeps[1].travel;
    scratch->manifold.count = 0;
    sst_collide(&motion, &pair->cache, &scratch->manifold);
    if (!scratch->manifold.count) {
        pair->gap = INFINITY;
    }
    if (scratch->manifold.count || pair->points.count) {
        renew_points(scratch, pair, &motion);
    }

    bool overlaps = false;
    for (size_t i = 0; i < pair->points.count; i++) {
        overlaps |= pair->points.items[i].start.gap < -pair->slop;
    }
    pair->was_apart |= !overlaps;
}

static void collide_some(void *user, size_t job, unsigned worker)
{
    const sst_stepper *stepper = user;
    const sst_engine *engine = stepper->engine;
    size_t end = SST_MIN((job + 1) * PAIRS_IN_A_JOB, stepper->pairs.count);
    for (size_t i = job * PAIRS_IN_A_JOB; i < end; i++) {
        collide_pair(stepper, &engine->steppers[worker],
                     &engine->broad_phase.pairs.items[stepper->pairs.items[i]]);
    }
}

void sst_pairs_collide(sst_stepper *stepper)
{
    const sst_engine *engine = stepper->engine;
    for (size_t i = 0; i < stepper->island->count; i++) {
        const sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        for (size_t k = 0; k < tree->parts.count; k++) {
            sst_engine_part *part = &engine->parts.items[tree->parts.items[k]];
            sst_rigid_body *body = &engine->bodies[part->body];
            body->collided = body->trial.mean;
            part->travel = travel_of(body->collided, part->radius, stepper->span);
        }
    }

    if (stepper->team) {
        size_t jobs = (stepper->pairs.count + PAIRS_IN_A_JOB - 1) / PAIRS_IN_A_JOB;
        sst_team_run(stepper->team, jobs, collide_some, stepper);
    } else {
        for (size_t i = 0; i < stepper->pairs.count; i++) {
            collide_pair(stepper, stepper,
                         &engine->broad_phase.pairs.items[stepper->pairs.items[i]]);
        }
    }
    stepper->trial_is_new = false;
}

void sst_pairs_measure(sst_stepper *stepper)
{
    const sst_engine *engine = stepper->engine;
    for (size_t i = 0; i < stepper->pairs.count; i++) {
        const sst_part_pair *pair = &engine->broad_phase.pairs.items[stepper->pairs.items[i]];
        if (!pair->points.count) {
            continue;
        }

        const sst_engine_part *a = &engine->parts.items[pair->parts[0]];
        const sst_engine_part *b = &engine->parts.items[pair->parts[1]];
        const sst_collision_shape *const shapes[2] = {&a->shape, &b->shape};
        sst_pose first = sweep_of(stepper, a).end;
        sst_pose second = sweep_of(stepper, b).end;
        for (size_t k = 0; k < pair->points.count; k++) {
            sst_contact_point *point = &pair->points.items[k];
            point->end_gap = sst_manifold_point_place(&point->geometry, shapes, first, second).gap;
        }
    }
    stepper->trial_is_new = false;
}

// An impact that is not timed is spread over two substeps: the first slows the body so that it just
// arrives. That does for a slow one, and for any in a heap that neither rebounds nor is fast.
double sst_first_impact(const sst_stepper *stepper)
{
    const sst_engine *engine = stepper->engine;
    double slow_impact = stepper->is_heap ? INFINITY : SLOW_IMPACT;
    double first = 1;
    for (size_t i = 0; i < stepper->pairs.count; i++) {
        const sst_part_pair *pair = &engine->broad_phase.pairs.items[stepper->pairs.items[i]];
        for (size_t k = 0; k < pair->points.count; k++) {
            const sst_contact_point *point = &pair->points.items[k];
            if (point->start.gap <= pair->slop || point->end_gap >= 0) {
                continue;
            }

            double closing = point->start.gap - point->end_gap;
            double slow = pair->material.restitution > 0 ? SST_BOUNCING_SPEED : slow_impact;
            if (closing > slow * stepper->span || closing > FAST_SHARE * pair->size) {
                first = sst_least(first, (point->start.gap - pair->slop / 2) / closing);
            }
        }
    }
    return first;
}

bool sst_contacts_are_stale(const sst_stepper *stepper)
{
    const sst_engine *engine = stepper->engine;
    double share = MARGIN_SHARE + (stepper->is_heap ? HEAP_LENIENCE : 0);
    for (size_t i = 0; stepper->pairs.count && i < stepper->island->count; i++) {
        const sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        for (size_t k = 0; k < tree->parts.count; k++) {
            const sst_engine_part *part = &engine->parts.items[tree->parts.items[k]];
            const sst_rigid_body *body = &engine->bodies[part->body];
            sst_rigid_velocity change = {sst_sub(body->solved.velocity, body->collided.velocity),
                                         sst_sub(body->solved.spin, body->collided.spin)};
            double allowed = share * part->shape.size + (stepper->is_heap ? part->travel : 0);
            if (travel_of(change, part->radius, stepper->span) > allowed) {
                return true;
            }
        }
    }
    return false;
}
