// What the files of this folder share.
#pragma once

#include "engine/forces/forces.h"
#include "engine/state.h"

// The mean force of one contact point. The first collider has the lower index, and applies it.
typedef struct {
    int colliders[2], bodies[2];
    int moving;   // One of those bodies that a force moves, if there is one.
    size_t order; // In which it was listed.
    sst_contact_force contact;
    double load;       // Along the normal.
    sst_vec3 couple;   // A torque that it applies as well.
    sst_vec3 acted_at; // Its point at the start of the last substep.
} sst_contact_load;

// The bits of the listing's `known`. Each of the last two is shifted by a measure.
enum {
    SST_LOADS_KNOWN = 1 << 0,
    SST_REPORT_KNOWN = 1 << 1,
    SST_SUMS_KNOWN = 1 << 2,
    SST_REACTIONS_KNOWN = SST_SUMS_KNOWN << SST_FORCE_MEASURES
};

// Nothing here is state: all can be worked out again.
typedef struct sst_force_cache {
    sst_arena arena; // For the arrays whose size never changes.
    SST_VECTOR(sst_contact_load) loads;
    SST_VECTOR(sst_contact_pair) pairs;
    SST_VECTOR(sst_contact_force) points;
    sst_contact_sum *sums[SST_FORCE_MEASURES]; // By collider; then the world's; then by body.
    sst_reaction *reactions[SST_FORCE_MEASURES];
    struct sst_body_balance *balances; // The scratch of reactions.c.
} sst_force_cache;

// The engine's cache, with the `loads` of the last step.
sst_force_cache *sst_force_cache_of(const sst_engine *engine);

// True if what a bit stands for has yet to be worked out. It counts as known from then on.
static inline bool sst_force_cache_lacks(const sst_engine *engine, unsigned bit)
{
    bool lacks = !(engine->contacts->known & bit);
    engine->contacts->known |= bit;
    return lacks;
}

// ---- timing.c ----

// The tree of a body that forces move, if that has taken a step since it was placed; or else NULL.
const sst_rigid_tree *sst_stepped_tree(const sst_engine *engine, int body);

// A body's inertial frame at the mean time of the last step's impulses.
sst_pose sst_pose_under_load(const sst_engine *engine, int body);

// Where a placement was some time earlier, at its mean velocities.
sst_pose sst_pose_before(const sst_rigid_placement *placement, double time);
