// One step of the whole scene.
#include "engine/dynamics/stepper.h"

enum {
    MOST_ROUNDS = 8,         // In which islands take one step.
    LEAST_SHARED_BODIES = 48 // Fewer are not worth a second thread.
};

// ---- Kinematic bodies ----

static sst_pose kinematic_pose(const sst_engine *engine, uint32_t body, double time)
{
    return sst_pose_mul(sst_engine_path_at(engine, (int)body, time),
                        sst_inertial_frame(&engine->assembly.masses[body]));
}

static void wake_neighbours(sst_engine *engine, const sst_rigid_tree *tree)
{
    for (size_t i = 0; i < tree->joints.count; i++) {
        const int *bodies = engine->scene->joints[tree->joints.items[i]].bodies;
        sst_tree_wake(engine, sst_dynamic_tree(engine, bodies[0]));
        sst_tree_wake(engine, sst_dynamic_tree(engine, bodies[1]));
    }
    for (size_t i = 0; i < tree->parts.count; i++) {
        const sst_indices *pairs = &engine->parts.items[tree->parts.items[i]].pairs;
        for (size_t k = 0; k < pairs->count; k++) {
            const sst_part_pair *pair = &engine->broad_phase.pairs.items[pairs->items[k]];
            if (!pair->is_sensor && sst_pair_is_near(engine, pair)) {
                sst_tree_wake(engine, pair->trees[0]);
                sst_tree_wake(engine, pair->trees[1]);
            }
        }
    }
}

// Gives a kinematic body the velocity that takes it to its pose at the end of the step.
static void launch(sst_engine *engine, sst_rigid_tree *tree)
{
    uint32_t index = tree->bodies.items[0];
    sst_rigid_body *body = &engine->bodies[index];
    sst_pose from = body->now.placement.pose;
    sst_pose to = kinematic_pose(engine, index, engine->time + engine->span);
    sst_vec3 shift = sst_sub(to.position, from.position);
    sst_vec3 turn = sst_turn_between(from.orientation, to.orientation);
    bool moved = tree->speed > 0;

    // Rounding alone may leave a turn between two equal orientations.
    if (sst_length(turn) < 1e-15) {
        turn = (sst_vec3){0, 0, 0};
    }
    body->trial.pose = to;
    body->saved.placement = body->now.placement;
    tree->last_span = engine->last_span;
    body->now.placement.mean =
        (sst_rigid_velocity){sst_scale(shift, 1 / engine->span), sst_scale(turn, 1 / engine->span)};
    tree->speed = (sst_length(shift) + sst_length(turn)) / engine->span;
    if (tree->speed == 0 && !moved) {
        return;
    }

    tree->saved_in = engine->steps;
    for (size_t i = 0; i < tree->parts.count; i++) {
        sst_engine_part *part = &engine->parts.items[tree->parts.items[i]];
        part->travel = sst_length(shift) + sst_length(turn) * sst_most(part->radius, 1e-9);
        part->now.reach = part->travel;
        part->saved = part->now;
        sst_broad_phase_cover(engine, tree->parts.items[i],
                              sst_bounds_grow(part->now.bounds, part->travel));
    }
    wake_neighbours(engine, tree);
}

static void land(const sst_engine *engine, const sst_rigid_tree *tree)
{
    sst_rigid_body *body = &engine->bodies[tree->bodies.items[0]];
    body->present = body->now.placement.mean;
    if (tree->speed > 0) {
        body->now.placement.pose = body->trial.pose;
        for (size_t i = 0; i < tree->parts.count; i++) {
            sst_part_follow(engine, &engine->parts.items[tree->parts.items[i]]);
        }
    }
}

// ---- Islands ----

typedef struct {
    sst_engine *engine;
    size_t first;    // The round's first island.
    size_t greatest; // An island of more bodies is not a job, but has the whole team to itself.
} island_round;

static void step_island(void *user, size_t index, unsigned worker)
{
    const island_round *round = user;
    sst_island *island = &round->engine->islands.items[round->first + index];
    if (island->body_count <= round->greatest) {
        sst_island_step(&round->engine->steppers[worker], island);
    }
}

static void step_islands(sst_engine *engine, size_t first)
{
    size_t bodies = 0;
    for (size_t i = first; i < engine->islands.count; i++) {
        bodies += engine->islands.items[i].body_count;
    }
    if (engine->threads == 1 || bodies < LEAST_SHARED_BODIES) {
        for (size_t i = first; i < engine->islands.count; i++) {
            sst_island_step(&engine->steppers[0], &engine->islands.items[i]);
        }
        return;
    }

    if (!engine->team) {
        engine->team = sst_team_create(engine->threads);
    }
    island_round round = {engine, first, bodies * 2 / 3};
    sst_team_run(engine->team, engine->islands.count - first, step_island, &round);
    for (size_t i = first; i < engine->islands.count; i++) {
        if (engine->islands.items[i].body_count > round.greatest) {
            engine->steppers[0].team = engine->team;
            sst_island_step(&engine->steppers[0], &engine->islands.items[i]);
            engine->steppers[0].team = NULL;
        }
    }
}

// A part that is struck may go beyond its reach, and so meet a part that its island did not know
// of. This widens its reach, and says whether there is such a part.
static bool has_missed(sst_engine *engine, const sst_rigid_tree *tree, uint32_t index)
{
    sst_engine_part *part = &engine->parts.items[index];
    if (!(part->travelled > part->saved.reach)) {
        return false;
    }
    part->saved.reach = 1.25 * part->travelled;
    sst_broad_phase_cover(engine, index, sst_bounds_grow(part->saved.bounds, part->saved.reach));

    for (size_t i = 0; i < part->pairs.count; i++) {
        const sst_part_pair *pair = &engine->broad_phase.pairs.items[part->pairs.items[i]];
        int other = pair->trees[pair->parts[0] == index];
        bool was_known = pair->born < engine->rounds;
        if (other != SST_NONE) {
            const sst_rigid_tree *beyond = sst_tree_at(engine, (size_t)other);
            was_known &= beyond->stepped == engine->steps && beyond->island == tree->island;
        }
        if (!was_known && !pair->is_sensor && sst_pair_is_near(engine, pair)) {
            return true;
        }
    }
    return false;
}

// Lists in `awake` the trees of the islands from `first` on that must take the step again.
static void list_misses(sst_engine *engine, size_t first)
{
    engine->awake.count = 0;
    for (size_t i = first; i < engine->islands.count; i++) {
        const sst_island *island = &engine->islands.items[i];
        const uint32_t *trees = engine->island_trees.items + island->first;
        bool missed = false;
        for (size_t k = 0; k < island->count && island->signs.diverged_body == SST_NONE; k++) {
            const sst_rigid_tree *tree = sst_tree_at(engine, trees[k]);
            for (size_t p = 0; tree->escaped && p < tree->parts.count; p++) {
                missed |= has_missed(engine, tree, tree->parts.items[p]);
            }
        }
        if (missed) {
            SST_PUSH(&engine->awake, trees[0]);
        }
    }
}

// ---- The step ----

// Each tree of an island that counts is in `island_trees` at one place that this accepts.
static sst_rigid_tree *stepped_tree(const sst_engine *engine, size_t place)
{
    sst_rigid_tree *tree = sst_tree_at(engine, engine->island_trees.items[place]);
    return place >= engine->islands.items[tree->island].first ? tree : NULL;
}

static void finish_tree(sst_engine *engine, const sst_rigid_tree *tree)
{
    for (size_t i = 0; tree->restless && i < tree->bodies.count; i++) {
        sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        body->loaded = false;
        body->load = (sst_wrench){0};
    }
    for (size_t i = 0; (tree->outgrown || tree->escaped) && i < tree->parts.count; i++) {
        const sst_part_state *now = &engine->parts.items[tree->parts.items[i]].now;
        sst_broad_phase_cover(engine, tree->parts.items[i],
                              sst_bounds_grow(now->bounds, now->reach));
    }
}

// The last mean velocities stand for the present ones, since the contacts cannot be put back.
static void undo_tree(const sst_engine *engine, sst_rigid_tree *tree)
{
    sst_tree_restore(engine, tree);
    tree->knows_velocity = true;
    for (size_t i = 0; i < tree->bodies.count; i++) {
        sst_rigid_body *body = &engine->bodies[tree->bodies.items[i]];
        body->present = body->now.placement.mean;
    }
}

bool sst_engine_advance(sst_engine *engine, double time, sst_events *events)
{
    for (size_t i = 0; i < engine->awake.count; i++) {
        if (sst_tree_at(engine, engine->awake.items[i])->is_felt) {
            sst_know_velocity(engine, (int)engine->awake.items[i]);
        }
    }

    sst_deliver_inputs(engine);
    engine->span = time - engine->time;
    engine->steps++;
    engine->islands.count = 0;
    engine->island_trees.count = 0;
    for (size_t i = 0; i < engine->kinematic.count; i++) {
        launch(engine, sst_tree_at(engine, engine->kinematic.items[i]));
    }

    for (int round = 0; round < MOST_ROUNDS && engine->awake.count; round++) {
        size_t first = engine->islands.count;
        engine->rounds++;
        sst_islands_add(engine, &engine->awake);
        step_islands(engine, first);
        list_misses(engine, first);
    }

    bool is_sound = sst_check_islands(engine);
    for (size_t i = 0; !is_sound && i < engine->island_trees.count; i++) {
        undo_tree(engine, sst_tree_at(engine, engine->island_trees.items[i]));
    }
    if (!is_sound) {
        return false;
    }

    for (size_t i = 0; i < engine->kinematic.count; i++) {
        land(engine, sst_tree_at(engine, engine->kinematic.items[i]));
    }
    sst_islands_settle(engine);
    sst_add_events(engine, events);
    for (size_t i = 0; i < engine->island_trees.count; i++) {
        const sst_rigid_tree *tree = stepped_tree(engine, i);
        if (tree) {
            finish_tree(engine, tree);
        }
    }
    engine->time = time;
    engine->last_span = engine->span;
    return true;
}
