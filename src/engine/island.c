// Islands, and their sleep.
//
// Islands are found anew in each step, by a search from the trees that are awake, along joints and
// along pairs whose parts can reach each other. An island that is at rest falls asleep. It then
// keeps its state and its contacts as they are, and costs nothing until that search comes to it
// again.
#include "engine/state.h"

// An island sleeps once its speeds have stayed below a bound for so many steps, and have not grown.
// Friction stops what creeps at the first speed, or in a heap at the second. Without friction, only
// rounding counts as rest. All are in m/s.
enum { QUIET_STEPS = 10 };
#define SUPPORTED_REST 1e-7
#define HEAP_REST 1e-5
#define FREE_REST 1e-11

void sst_tree_wake(sst_engine *engine, int index)
{
    if (index == SST_NONE) {
        return;
    }

    sst_rigid_tree *tree = sst_tree_at(engine, (size_t)index);
    tree->now.quiet = 0;
    if (tree->asleep) {
        tree->asleep = false;
        SST_PUSH(&engine->awake, (uint32_t)index);
    }
}

// ---- Saving and restoring ----

// A joint that is one degree of freedom of a tree changes in that freedom alone.
void sst_joint_save(sst_rigid_joint *joint)
{
    joint->saved = joint->now;
    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (joint->dof < 0 || i == joint->freedom) {
            joint->freedoms[i].saved = joint->freedoms[i].now;
        }
    }
}

static void restore_joint(sst_rigid_joint *joint)
{
    joint->now = joint->saved;
    for (int i = 0; i < SST_FREEDOMS; i++) {
        if (joint->dof < 0 || i == joint->freedom) {
            joint->freedoms[i].now = joint->freedoms[i].saved;
        }
    }
}

// The stepper saves the joints and transmissions, since two trees may share one.
void sst_tree_save(const sst_engine *engine, sst_rigid_tree *tree)
{
    // A step may be taken again, from the same start.
    if (tree->saved_in != engine->steps) {
        tree->knows_start = tree->knows_velocity;
    }
    tree->saved_in = engine->steps;
    tree->saved = tree->now;
    tree->knows_velocity = false;
    tree->restless = false;
    tree->escaped = false;
    tree->outgrown = false;
    for (size_t i = 0; i < tree->bodies.count; i++) {
        sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        body->saved = body->now;
        if (tree->knows_start) {
            body->initial = body->present;
        }
    }
    for (int i = tree->first_dof; i < tree->first_dof + tree->dof_count; i++) {
        engine->dofs[i].saved = engine->dofs[i].now;
    }
    for (size_t i = 0; i < tree->parts.count; i++) {
        sst_engine_part *part = &engine->parts.items[tree->parts.items[i]];
        part->saved = part->now;
        part->travelled = 0;
    }
}

void sst_tree_restore(const sst_engine *engine, sst_rigid_tree *tree)
{
    tree->now = tree->saved;
    for (size_t i = 0; i < tree->bodies.count; i++) {
        sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        body->now = body->saved;
    }
    for (int i = tree->first_dof; i < tree->first_dof + tree->dof_count; i++) {
        engine->dofs[i].now = engine->dofs[i].saved;
    }
    for (size_t i = 0; i < tree->joints.count; i++) {
        if (sst_joint_holds(engine, tree->joints.items[i])) {
            restore_joint(&engine->joints[tree->joints.items[i]]);
        }
    }
    for (size_t i = 0; i < tree->transmissions.count; i++) {
        sst_transmission *transmission = &engine->transmissions[tree->transmissions.items[i]];
        transmission->now = transmission->saved;
    }

    // Contacts keep their forces as a guess, and forget what lay ahead.
    for (size_t i = 0; i < tree->parts.count; i++) {
        sst_engine_part *part = &engine->parts.items[tree->parts.items[i]];
        part->now = part->saved;
        for (size_t k = 0; k < part->pairs.count; k++) {
            engine->broad_phase.pairs.items[part->pairs.items[k]].cache.normal =
                (sst_vec3){0, 0, 0};
        }
    }
}

// ---- The search ----

// Islands from `first` on belong to the present round.
typedef struct {
    sst_engine *engine;
    int first;
} island_search;

static void reach(const island_search *search, int index)
{
    sst_engine *engine = search->engine;
    if (index == SST_NONE) {
        return;
    }

    sst_rigid_tree *tree = sst_tree_at(engine, (size_t)index);
    if (tree->stepped == engine->steps && tree->island != SST_NONE) {
        if (tree->island >= search->first) {
            return;
        }
        engine->islands.items[tree->island].superseded = true;
        sst_tree_restore(engine, tree);
    }

    sst_island *island = &engine->islands.items[engine->islands.count - 1];
    island->count++;
    island->body_count += tree->bodies.count;
    tree->asleep = false;
    tree->stepped = engine->steps;
    tree->island = (int)engine->islands.count - 1;
    SST_PUSH(&engine->island_trees, (uint32_t)index);
}

static void reach_joint(const island_search *search, int joint)
{
    const sst_engine *engine = search->engine;
    for (int side = 0; side < 2 && sst_joint_holds(engine, (size_t)joint); side++) {
        reach(search, sst_dynamic_tree(engine, engine->joints[joint].bodies[side]));
    }
}

// Each tree leads to the transmission's first, and the first leads to all.
static void reach_transmission(const island_search *search, uint32_t from,
                               const sst_transmission *transmission)
{
    if (transmission->tree_count > 1 && sst_transmission_holds(search->engine, transmission)) {
        size_t count = from == transmission->trees[0] ? transmission->tree_count : 1;
        for (size_t i = 0; i < count; i++) {
            reach(search, (int)transmission->trees[i]);
        }
    }
}

static void reach_neighbours(const island_search *search, uint32_t index)
{
    const sst_engine *engine = search->engine;
    const sst_rigid_tree *tree = sst_tree_at(engine, index);
    for (size_t i = 0; tree->has_loose_joints && i < tree->joints.count; i++) {
        reach_joint(search, (int)tree->joints.items[i]);
    }
    for (size_t i = 0; i < tree->transmissions.count; i++) {
        reach_transmission(search, index, &engine->transmissions[tree->transmissions.items[i]]);
    }

    for (size_t i = 0; tree->foreign_pairs && i < tree->parts.count; i++) {
        const sst_indices *pairs = &engine->parts.items[tree->parts.items[i]].pairs;
        for (size_t k = 0; k < pairs->count; k++) {
            const sst_part_pair *pair = &engine->broad_phase.pairs.items[pairs->items[k]];
            int other = pair->trees[pair->parts[0] == tree->parts.items[i]];
            if (other == SST_NONE || pair->is_sensor) {
                continue;
            }

            const sst_rigid_tree *beyond = sst_tree_at(engine, (size_t)other);
            bool is_member = beyond->stepped == engine->steps && beyond->island == tree->island;
            if (!is_member && sst_pair_is_near(engine, pair)) {
                reach(search, other);
            }
        }
    }
}

void sst_islands_add(sst_engine *engine, const sst_indices *seeds)
{
    static const sst_island_signs none = {.residual_pair = SST_NONE,
                                          .diverged_body = SST_NONE,
                                          .crushed_pair = SST_NONE,
                                          .spun_body = SST_NONE,
                                          .settled_joint = SST_NONE};
    island_search search = {engine, (int)engine->islands.count};
    for (size_t i = 0; i < seeds->count; i++) {
        const sst_rigid_tree *seed = sst_tree_at(engine, seeds->items[i]);
        if (seed->stepped == engine->steps && seed->island >= search.first) {
            continue;
        }

        size_t first = engine->island_trees.count;
        SST_PUSH(&engine->islands, (sst_island){.first = first, .signs = none});
        reach(&search, (int)seeds->items[i]);
        for (size_t next = first; next < engine->island_trees.count; next++) {
            reach_neighbours(&search, engine->island_trees.items[next]);
        }
    }
}

// ---- Sleep ----

static bool is_at_rest(sst_rigid_tree *tree)
{
    double bound = FREE_REST;
    if (tree->supported) {
        bound = tree->in_heap ? HEAP_REST : SUPPORTED_REST;
    }

    // A slow start, as of a pencil on its point, is no rest.
    sst_tree_state *now = &tree->now;
    bool has_grown = tree->speed > now->quiet_speed + 0.01 * FREE_REST && !tree->in_heap;
    if (tree->restless || tree->speed > bound) {
        now->quiet = 0;
    } else if (now->quiet == 0 || has_grown) {
        now->quiet = 1;
        now->quiet_speed = tree->speed;
    } else if (now->quiet < QUIET_STEPS) {
        now->quiet++;
    }
    return now->quiet == QUIET_STEPS;
}

static void fall_asleep(const sst_engine *engine, sst_rigid_tree *tree)
{
    tree->asleep = true;
    tree->knows_velocity = true;
    for (size_t i = 0; i < tree->bodies.count; i++) {
        engine->bodies[tree->bodies.items[i]].present = (sst_rigid_velocity){0};
    }
}

void sst_islands_settle(sst_engine *engine)
{
    engine->awake.count = 0;
    for (size_t i = 0; i < engine->islands.count; i++) {
        const sst_island *island = &engine->islands.items[i];
        const uint32_t *trees = engine->island_trees.items + island->first;
        if (island->superseded) {
            continue;
        }

        bool rests = true;
        for (size_t k = 0; k < island->count; k++) {
            rests &= is_at_rest(sst_tree_at(engine, trees[k]));
        }
        for (size_t k = 0; k < island->count; k++) {
            if (rests) {
                fall_asleep(engine, sst_tree_at(engine, trees[k]));
            } else {
                SST_PUSH(&engine->awake, trees[k]);
            }
        }
    }
}
