// Saving, restoring and resetting a world.
//
// A state is loaded into the parts that the world already has. Where commands have given the world
// other parts since, it is first made anew from its first description.
#include "sim/programs/lifecycle.h"
#include "sim/world/control.h"
#include "sim/world/rules.h"

struct sst_state {
    sst_saved saved;

    // It shares both descriptions. The first tells its worlds from all others.
    sst_physics *first_physics, *physics;

    // These tell the worlds that were made alike.
    const sst_stage *stage;
    uint64_t fingerprint, source_stamp;

    sst_world_parts parts;
    bool is_as_made; // Those are the parts that its world was made with.
};

static bool has_same_parts(sst_world_parts a, sst_world_parts b)
{
    return a.world == b.world && a.making == b.making && a.entities == b.entities &&
           a.items == b.items && a.reloads == b.reloads;
}

static bool is_as_made(const sst_world *world)
{
    return has_same_parts(sst_parts_of(world), world->made);
}

// ---- Telling scenes apart ----

static uint64_t mix(uint64_t hash, const void *data, size_t size)
{
    return sst_hash_pair(hash, sst_hash_bytes(data, size));
}

// A hash of what decides how a state is laid out, and of where the scene starts.
static uint64_t fingerprint(const sst_world *world)
{
    const sst_world_options *options = &world->runtime->options;
    const sst_scene *scene = sst_first_description(world->runtime);
    const double settings[] = {options->step,
                               options->tick_rate,

                               options->trust,
                               options->realtime,
                               (double)world->made.entities,
                               (double)scene->coupling_count,
                               (double)scene->tendon_count,
                               (double)scene->actuator_count};
    uint64_t hash = mix(0, settings, sizeof settings);
    hash = mix(hash, &world->runtime->departures, sizeof(sst_departures));
    for (size_t i = 0; i < scene->body_count; i++) {
        const sst_body *body = &scene->bodies[i];
        hash = sst_hash_pair(hash, 2 * body->motion + body->articulation);
        hash = mix(mix(hash, &body->pose, sizeof body->pose), &body->mass, sizeof body->mass);
    }
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        const int kind[] = {(int)collider->geometry.form, collider->geometry.body,
                            collider->enabled, (int)collider->approximation};
        hash = mix(mix(hash, kind, sizeof kind), &collider->geometry.half, sizeof(sst_vec3));
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        const int kind[] = {joint->bodies[0], joint->bodies[1], joint->enabled,
                            sst_joint_fits_tree(scene, joint)};
        hash = mix(mix(hash, kind, sizeof kind), joint->frames, sizeof joint->frames);
        for (int k = 0; k < SST_FREEDOMS; k++) {
            hash = sst_hash_pair(hash, sst_is_locked(&joint->freedoms[k]));
        }
    }

    const sst_physics *physics = world->runtime->dynamics->first_physics;
    return mix(hash, physics->mesh_hashes.items, physics->mesh_hashes.count * sizeof(uint64_t));
}

static uint64_t fingerprint_of(sst_world *world)
{
    if (!world->fingerprint) {
        world->fingerprint = fingerprint(world) | 1;
    }
    return world->fingerprint;
}

// ---- Saving ----

static void snapshot_motion(sst_world *world, sst_snapshot *snapshot)
{
    SST_SNAPSHOT(snapshot, &world->step);
    SST_SNAPSHOT(snapshot, &world->steps);
    SST_SNAPSHOT(snapshot, &world->failed);
    SST_SNAPSHOT_VECTOR(snapshot, &world->events);
    SST_SNAPSHOT(snapshot, &world->told);
    sst_runtime_snapshot(world->runtime, snapshot);
}

// These come last, since a reset leaves them out.
static void snapshot_parameters(sst_given_parameters *given, sst_snapshot *snapshot)
{
    SST_SNAPSHOT_VECTOR(snapshot, &given->masses);
    SST_SNAPSHOT_VECTOR(snapshot, &given->mobilities);
    SST_SNAPSHOT_VECTOR(snapshot, &given->frictions);
    SST_SNAPSHOT_VECTOR(snapshot, &given->stiffnesses);
    SST_SNAPSHOT_VECTOR(snapshot, &given->dampings);
}

sst_state *sst_take_state(sst_world *world)
{
    const sst_dynamics *dynamics = world->runtime->dynamics;
    sst_state *state = sst_allocate(1, sizeof *state);
    *state = (sst_state){.first_physics = sst_physics_share(dynamics->first_physics),
                         .physics = sst_physics_share(dynamics->physics),
                         .stage = world->stage,
                         .fingerprint = fingerprint_of(world),
                         .source_stamp = world->source_stamp,
                         .parts = sst_parts_of(world),
                         .is_as_made = is_as_made(world)};

    sst_snapshot snapshot = sst_saving(&state->saved);
    snapshot_motion(world, &snapshot);
    snapshot_parameters(&world->parameters, &snapshot);
    return state;
}

sst_status sst_world_save(sst_world *world, sst_state **state)
{
    const sst_program *program = sst_unsavable_program(world->runtime);
    if (!program) {
        *state = sst_take_state(world);
        return SST_OK;
    }

    *state = NULL;
    sst_program_report(
        program, &sst_rule_state, (sst_location){0},
        "the world cannot be saved, since this %s program keeps its state in another "
        "process; it can only be reset",
        program->backend->name);
    sst_runtime_flush(world->runtime);
    return SST_ERROR_ARGUMENT;
}

void sst_state_destroy(sst_state *state)
{
    if (state) {
        sst_saved_free(&state->saved);
        sst_physics_destroy(state->physics);
        sst_physics_destroy(state->first_physics);
        free(state);
    }
}

// ---- Restoring ----

static bool refuse_state(sst_world *world, const char *reason)
{
    sst_world_refuse(world, &sst_rule_state, "%s", reason);
    return false;
}

bool sst_check_reset(sst_world *world)
{
    return !world->recordings.count ||
           refuse_state(world, "a world cannot go back while it is recording; finish that first");
}

static bool needs_remaking(const sst_world *world)
{
    return !is_as_made(world) || sst_unsavable_program(world->runtime) ||
           world->runtime->programs->is_lost;
}

// A world that is made anew reads its programs again.
static bool has_same_sources(const sst_world *world, const sst_state *state)
{
    if (state->is_as_made && needs_remaking(world)) {
        return state->source_stamp == sst_watched_stamp(world->runtime, world->source_count, true);
    }
    return state->source_stamp == world->source_stamp;
}

bool sst_check_restore(sst_world *world, const sst_state *state, bool kin)
{
    if (!state) {
        return refuse_state(world, "there is no state to restore");
    }

    bool is_own = state->first_physics == world->runtime->dynamics->first_physics;
    if (!is_own && !kin) {
        return refuse_state(world, "the state is from another world");
    }
    if (!is_own && (state->stage != world->stage || state->fingerprint != fingerprint_of(world))) {
        return refuse_state(world, "the state is from another world, which was not made from the "
                                   "same stage with the same options");
    }
    if (!state->is_as_made && !(is_own && has_same_parts(state->parts, sst_parts_of(world)))) {
        return refuse_state(world,
                            "the state was saved after something was added to its world or "
                            "reloaded, so it fits only that world, until the next such change");
    }
    if (!has_same_sources(world, state)) {
        return refuse_state(world, "the file of a program has changed since the state was saved");
    }
    return sst_check_reset(world);
}

void sst_prepare_restore(sst_world *world, const sst_state *state)
{
    if (state->is_as_made && needs_remaking(world)) {
        sst_world_remake(world);
    }
    bool is_first = state->physics == state->first_physics;
    sst_dynamics_return_to(world->runtime, is_first ? NULL : state->physics);
}

void sst_apply_restore(sst_world *world, const sst_state *state)
{
    sst_snapshot snapshot = sst_loading(&state->saved);
    snapshot_motion(world, &snapshot);
    snapshot_parameters(&world->parameters, &snapshot);
    SST_ASSERT(snapshot.next == state->saved.bytes.items + state->saved.bytes.count);
}

sst_status sst_world_restore(sst_world *world, const sst_state *state)
{
    if (!sst_check_restore(world, state, false)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_prepare_restore(world, state);
    sst_apply_restore(world, state);
    sst_runtime_flush(world->runtime);
    return SST_OK;
}

// ---- Resetting ----

// A world alone keeps no state of its start until it is first reset, since most never are.
void sst_prepare_reset(sst_world *world)
{
    if (world->start && !needs_remaking(world)) {
        sst_dynamics_return_to(world->runtime, NULL);
        return;
    }

    sst_world_remake(world);
    if (!world->start || world->start->source_stamp != world->source_stamp) {
        sst_state_destroy(world->own_start);
        world->own_start = sst_unsavable_program(world->runtime) ? NULL : sst_take_state(world);
        world->start = world->own_start;
    }
}

void sst_apply_reset(sst_world *world)
{
    if (world->start) {
        sst_snapshot snapshot = sst_loading(&world->start->saved);
        snapshot_motion(world, &snapshot);
    }
    sst_reapply_parameters(world);
}

sst_status sst_world_reset(sst_world *world)
{
    if (!sst_check_reset(world)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_prepare_reset(world);
    sst_apply_reset(world);
    sst_runtime_flush(world->runtime);
    return SST_OK;
}
