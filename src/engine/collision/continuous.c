// Continuous collision. A contact stands for an endless plane, so one that is made at the start of
// a substep would stop a body that merely passes by. Contacts are therefore made where the shapes
// first collide on their way, or else where they end up.
#include "engine/collision/manifold.h"

enum { MOST_ADVANCES = 12, MOST_BISECTIONS = 20 };

#define SAME_FEATURE_COSINE 0.995 // Between the normals at the two ends of a substep.

#define SMALL_TURN 0.3 // Radians.

static void place_at(const sst_pair_motion *motion, double fraction, sst_convex pair[2])
{
    for (int side = 0; side < 2; side++) {
        const sst_shape_sweep *sweep = &motion->sweeps[side];
        if (fraction == 0) {
            sst_convex_place(&pair[side], sweep->start);
        } else {
            sst_convex_place(&pair[side],
                             fraction == 1 ? sweep->end : sst_shape_sweep_at(sweep, fraction));
        }
    }
}

// The first time after `low` at which the gap along a fixed normal falls to `target`, by false
// position, with a bisection in every other round. The shapes are left at that time.
static double find_crossing(const sst_pair_motion *motion, sst_convex pair[2],
                            const sst_separation *from, double low, double end_gap, double target)
{
    double high = 1;
    double above = from->gap - target;
    double below = end_gap - target;
    double time = low;
    for (int i = 0; i < MOST_BISECTIONS; i++) {
        double share = i % 2 ? 0.5 : above / (above - below);
        time = low + share * (high - low);
        place_at(motion, time, pair);
        double excess = sst_gap_along(pair, from->normal) - target;
        if (fabs(excess) < 0.1 * motion->slop) {
            break;
        }

        if (excess > 0) {
            low = time;
            above = excess;
        } else {
            high = time;
            below = excess;
        }
    }
    return time;
}

// Conservative advancement: the gap along any normal is at most the distance, so no collision comes
// before that gap has closed. A collision is an overlap that is one slop deeper than at the start.
static sst_separation advance(const sst_pair_motion *motion, sst_convex pair[2], sst_vec3 guess)
{
    place_at(motion, 0, pair);
    sst_separation found = sst_separate(pair, guess, motion->slop);
    double target = sst_least(found.gap, 0) - motion->slop;

    double time = 0;
    for (int i = 0; i < MOST_ADVANCES; i++) {
        place_at(motion, 1, pair);
        double end_gap = sst_gap_along(pair, found.normal);
        if (end_gap >= target) {
            return sst_separate(pair, found.normal, motion->slop);
        }

        time = find_crossing(motion, pair, &found, time, end_gap, target);
        found = sst_separate(pair, found.normal, motion->slop);
        if (found.gap < target + 0.25 * motion->slop) {
            break;
        }
    }
    return found;
}

// Whether the separation at the end of the substep can stand for the whole way there.
static bool end_suffices(const sst_pair_motion *motion, sst_vec3 start_normal,
                         const sst_separation *end)
{
    if (motion->shapes[0]->kind == SST_SHAPE_HALF_SPACE) {
        return true;
    }

    double travel = motion->sweeps[0].travel + motion->sweeps[1].travel;
    double size = sst_least(motion->shapes[0]->size, motion->shapes[1]->size);
    if (end->gap < -motion->slop) {
        return travel < 0.5 * size && sst_dot(start_normal, end->normal) > SAME_FEATURE_COSINE;
    }

    // On a way of length s, over which the normal turns by a small θ, the gap sags by up to s θ
    // / 4.
    double turn = sst_distance(start_normal, end->normal);
    return turn < SMALL_TURN && travel * turn / 4 < end->gap + 2 * motion->slop;
}

bool sst_find_encounter(const sst_pair_motion *motion, sst_separation_cache *cache,
                        sst_convex pair[2], sst_separation *separation)
{
    for (int side = 0; side < 2; side++) {
        pair[side].shape = motion->shapes[side];
        pair[side].vertex = cache->vertices[side];
    }
    if (sst_dot(cache->normal, cache->normal) == 0) {
        place_at(motion, 0, pair);
        cache->normal = sst_guess_normal(pair);
        if (sst_gap_along(pair, cache->normal) < -motion->slop) {
            cache->normal = sst_separate(pair, cache->normal, motion->slop).normal;
        }
    }

    // The normal that parted the shapes at the start may still do so at the end.
    place_at(motion, 1, pair);
    if (pair[0].shape->kind == SST_SHAPE_HALF_SPACE) {
        cache->normal = pair[0].axes.z;
    }
    if (sst_gap_along(pair, cache->normal) >= motion->margin) {
        return false;
    }

    *separation = sst_separate(pair, cache->normal, motion->slop);
    if (!end_suffices(motion, cache->normal, separation)) {
        *separation = advance(motion, pair, cache->normal);
    }
    *cache = (sst_separation_cache){separation->normal, {pair[0].vertex, pair[1].vertex}};
    return separation->gap < motion->margin;
}

void sst_collide(const sst_pair_motion *motion, sst_separation_cache *cache, sst_manifold *manifold)
{
    if (motion->shapes[0]->kind == SST_SHAPE_SURFACE) {
        sst_collide_surface(motion, manifold);
        return;
    }

    sst_convex pair[2];
    sst_separation separation;
    if (sst_find_encounter(motion, cache, pair, &separation)) {
        sst_manifold_add(manifold, pair, &separation, motion->margin, motion->slop);
    }
}
