// Many worlds of one scene.
//
// They share their description, its cooked meshes, their names and the state of their start. The
// solver's working memory belongs to the threads, so each world adds only what changes with time.
// A call checks the arrays of all worlds, and then does its work on each in one round of the team.
#include "base/stop.h"
#include "base/team.h"
#include "engine/rules.h"
#include "sim/programs/lifecycle.h"
#include "sim/world/control.h"
#include "sim/world/rules.h"

enum { MOST_WORLDS = 1 << 20 };

typedef struct {
    double time;
    char *path, *line;
} printed_line;

typedef struct {
    sst_world *world;
    sst_worlds *worlds;
    SST_VECTOR(printed_line) lines; // That its programs have printed in this round.
    sst_status status;              // Of its last step.
    bool had_failed;                // Before that step.
    bool stays;                     // In this round it is worked on by the caller's thread.
} member;

struct sst_worlds {
    member *members;
    size_t count;
    sst_world_options options; // The caller's.
    sst_siblings shared;
    sst_state *start; // NULL where their programs cannot be saved.

    sst_team *team;
    sst_workspace *workspaces[SST_MAX_THREADS];
    bool in_round;
    bool velocities_were_read; // Since the last step, so they will likely be after the next.
};

static sst_world *first_world(const sst_worlds *worlds)
{
    return worlds->members[0].world;
}

// ---- Printing ----

static void print(void *user, double time, const char *path, const char *line)
{
    member *self = user;
    const sst_world_options *options = &self->worlds->options;
    if (self->worlds->in_round) {
        SST_PUSH(&self->lines, (printed_line){time, sst_duplicate(path), sst_duplicate(line)});
    } else {
        options->print(options->user, time, path, line);
    }
}

static void deliver_lines(member *self)
{
    for (size_t i = 0; i < self->lines.count; i++) {
        const printed_line *printed = &self->lines.items[i];
        print(self, printed->time, printed->path, printed->line);
        free(printed->path);
        free(printed->line);
    }
    self->lines.count = 0;
}

// ---- Rounds ----

typedef struct {
    sst_worlds *worlds;
    sst_mask mask;
    void (*work)(member *self, const void *request, sst_array_row row);
    const void *request;
} round_of_work;

static bool chooses(sst_mask mask, size_t index)
{
    return !mask.flags || mask.flags[index];
}

static sst_array_row row_of(const sst_worlds *worlds, size_t index)
{
    return (sst_array_row){index, worlds->count};
}

// A listener is the caller's code, and a child process ends with the thread that started it.
static bool stays_with_caller(const sst_world *world)
{
    const sst_program_set *programs = world->runtime->programs;
    bool stays = world->listener || world->recordings.count;
    for (size_t i = 0; i < programs->all.count; i++) {
        stays |= programs->all.items[i]->backend && programs->all.items[i]->backend->native;
    }
    return stays;
}

static void work_on(const round_of_work *round, size_t index, unsigned worker)
{
    member *self = &round->worlds->members[index];
    sst_workspace **workspace = &round->worlds->workspaces[worker];
    sst_engine_swap_workspace(sst_engine_of(self->world->runtime), workspace);
    round->work(self, round->request, row_of(round->worlds, index));
    sst_engine_swap_workspace(sst_engine_of(self->world->runtime), workspace);
}

static void take_job(void *user, size_t index, unsigned worker)
{
    const round_of_work *round = user;
    if (chooses(round->mask, index) && !round->worlds->members[index].stays) {
        work_on(round, index, worker);
    }
}

static void run_round(round_of_work round)
{
    sst_worlds *worlds = round.worlds;
    for (size_t i = 0; i < worlds->count; i++) {
        worlds->members[i].stays =
            chooses(round.mask, i) && stays_with_caller(worlds->members[i].world);
    }

    worlds->in_round = true;
    sst_team_run(worlds->team, worlds->count, take_job, &round);
    worlds->in_round = false;

    for (size_t i = 0; i < worlds->count; i++) {
        deliver_lines(&worlds->members[i]);
        if (worlds->members[i].stays) {
            work_on(&round, i, 0);
        }
    }
}

static sst_status finish_call(const sst_worlds *worlds)
{
    for (size_t i = 0; i < worlds->count; i++) {
        const sst_runtime *runtime = worlds->members[i].world->runtime;
        if (i == 0 || runtime->entities->mounts.count > 1) {
            sst_runtime_flush(worlds->members[i].world->runtime);
        }
    }
    return SST_OK;
}

// ---- Making ----

static sst_status add_world(sst_worlds *worlds, const sst_world *like, sst_physics *physics,
                            sst_stage *stage, sst_setup setup)
{
    member *self = &worlds->members[worlds->count];
    self->worlds = worlds;
    setup.siblings = &worlds->shared;
    setup.names = worlds->shared.names;
    if (setup.options.print) {
        setup.options.print = print;
        setup.options.user = self;
    }

    sst_status status = sst_world_make(physics, stage, &setup, like, &self->world);
    if (status != SST_OK) {
        return status;
    }
    worlds->count++;

    // The working memory that it has grown in starting is not needed again.
    sst_workspace *empty = sst_workspace_create();
    sst_engine_swap_workspace(sst_engine_of(self->world->runtime), &empty);
    sst_workspace_destroy(empty);
    return SST_OK;
}

static sst_status add_worlds(sst_worlds *worlds, sst_physics *physics, sst_stage *stage,
                             const sst_setup *setup, size_t count)
{
    sst_status status = add_world(worlds, NULL, physics, stage, *setup);
    while (status == SST_OK && worlds->count < count) {
        if (sst_stop_requested()) {
            return SST_CANCELLED;
        }
        status = add_world(worlds, first_world(worlds), sst_physics_share(physics), stage, *setup);
    }
    return status;
}

sst_status sst_worlds_adopt(sst_physics *physics, sst_stage *stage, const sst_setup *setup,
                            size_t count, unsigned threads, sst_worlds **result)
{
    *result = NULL;
    if (count < 1 || count > MOST_WORLDS) {
        sst_physics_report(physics, (sst_label){0}, &sst_rule_world_request,
                           "there can be from 1 to %d worlds, not %zu", MOST_WORLDS, count);
        sst_findings_flush(physics->findings);
        sst_physics_destroy(physics);
        return SST_ERROR_ARGUMENT;
    }

    sst_worlds *worlds = sst_allocate(1, sizeof *worlds);
    worlds->members = sst_allocate(count, sizeof *worlds->members);
    worlds->options = setup->options;
    sst_siblings_init(&worlds->shared);
    sst_status status = add_worlds(worlds, physics, stage, setup, count);
    if (status != SST_OK) {
        sst_worlds_close(worlds);
        return status;
    }

    if (!sst_unsavable_program(first_world(worlds)->runtime)) {
        worlds->start = sst_take_state(first_world(worlds));
    }
    for (size_t i = 0; i < count; i++) {
        worlds->members[i].world->start = worlds->start;
    }

    threads = (unsigned)SST_MIN(sst_thread_count(threads), count);
    worlds->team = sst_team_create(threads);
    for (unsigned i = 0; i < threads; i++) {
        worlds->workspaces[i] = sst_workspace_create();
    }
    *result = worlds;
    return SST_OK;
}

void sst_worlds_close(sst_worlds *worlds)
{
    if (!worlds) {
        return;
    }

    sst_team_destroy(worlds->team);
    for (size_t i = 0; i < SST_COUNT(worlds->workspaces); i++) {
        sst_workspace_destroy(worlds->workspaces[i]);
    }
    for (size_t i = 0; i < worlds->count; i++) {
        sst_world_close(worlds->members[i].world);
        free(worlds->members[i].lines.items);
    }
    sst_state_destroy(worlds->start);
    sst_siblings_free(&worlds->shared);
    free(worlds->members);
    free(worlds);
}

size_t sst_worlds_count(const sst_worlds *worlds)
{
    return worlds->count;
}

sst_world *sst_worlds_at(sst_worlds *worlds, size_t index)
{
    return index < worlds->count ? worlds->members[index].world : NULL;
}

// ---- Reading ----

typedef struct {
    sst_quantity quantity;
    double *values;
    size_t size; // Of one world's.
} reading;

static void read_one(member *self, const void *request, sst_array_row row)
{
    const reading *wanted = request;
    sst_read_quantity(self->world, wanted->quantity, wanted->values + row.index * wanted->size);
}

sst_status sst_worlds_read(sst_worlds *worlds, sst_quantity quantity, double *values, size_t count)
{
    for (size_t i = 0; i < worlds->count; i++) {
        if (!sst_check_room(worlds->members[i].world, quantity, values, count, row_of(worlds, i))) {
            return SST_ERROR_ARGUMENT;
        }
    }
    if (values) {
        worlds->velocities_were_read |= quantity == SST_DOF_VELOCITIES ||
                                        quantity == SST_BODY_VELOCITIES ||
                                        quantity == SST_FREE_VELOCITIES;
        reading request = {quantity, values, sst_world_size(first_world(worlds), quantity)};
        run_round((round_of_work){worlds, .work = read_one, .request = &request});
    }
    return SST_OK;
}

static bool check_flags(const sst_worlds *worlds, const char *name, size_t count)
{
    if (count != worlds->count) {
        sst_world_refuse(first_world(worlds), &sst_rule_array,
                         "%s has %zu flags, but there are %zu worlds", name, count, worlds->count);
    }
    return count == worlds->count;
}

static bool check_mask(const sst_worlds *worlds, sst_mask mask)
{
    return !mask.flags || check_flags(worlds, "the mask", mask.count);
}

sst_status sst_worlds_failed(sst_worlds *worlds, bool *failed, size_t count)
{
    if (!check_flags(worlds, "the array", failed ? count : 0)) {
        return SST_ERROR_ARGUMENT;
    }
    for (size_t i = 0; failed && i < count; i++) {
        failed[i] = worlds->members[i].world->failed;
    }
    return SST_OK;
}

// ---- Stepping ----

static void step_one(member *self, const void *duration, sst_array_row row)
{
    (void)row;
    self->had_failed = self->world->failed;
    sst_engine_prefetch(sst_engine_of(self->world->runtime));
    self->status = sst_world_advance(
        self->world, self->world->runtime->time + *(const double *)duration, &(sst_ports){0}, NULL);
    if (self->worlds->velocities_were_read && !self->world->failed) {
        sst_engine_find_velocities(sst_engine_of(self->world->runtime));
    }
}

sst_status sst_worlds_step(sst_worlds *worlds, double duration)
{
    if (!(duration >= 0 && isfinite(duration))) {
        return sst_world_refuse(first_world(worlds), &sst_rule_world_request, "cannot step by %g s",
                                duration);
    }
    run_round((round_of_work){worlds, .work = step_one, .request = &duration});
    worlds->velocities_were_read = false;

    sst_status status = SST_OK;
    sst_findings *findings = first_world(worlds)->runtime->findings;
    for (size_t i = 0; i < worlds->count; i++) {
        const member *self = &worlds->members[i];
        if (self->status == SST_CANCELLED) {
            status = SST_CANCELLED;
        }
        if (self->world->failed && !self->had_failed) {
            sst_report(findings, &sst_rule_world_stopped, (sst_location){0}, NULL,
                       "world %zu has stopped at %g s, and the others go on", i,
                       self->world->runtime->time);
        }
    }
    sst_findings_soften(findings, &sst_rule_diverged);
    sst_findings_soften(findings, &sst_rule_unsolved);
    finish_call(worlds);
    return status;
}

// ---- Changing ----

// Does some work on each chosen world, if all of them pass its check. `prepare` may be NULL.
typedef struct {
    bool (*check)(sst_world *world, const void *request, sst_array_row row);
    void (*prepare)(sst_world *world, const void *request);
    void (*work)(member *self, const void *request, sst_array_row row);
} change;

static sst_status make_change(sst_worlds *worlds, change how, const void *request, sst_mask mask)
{
    if (!check_mask(worlds, mask)) {
        return SST_ERROR_ARGUMENT;
    }
    for (size_t i = 0; i < worlds->count; i++) {
        if (chooses(mask, i) && !how.check(worlds->members[i].world, request, row_of(worlds, i))) {
            return SST_ERROR_ARGUMENT;
        }
    }

    for (size_t i = 0; how.prepare && i < worlds->count; i++) {
        if (chooses(mask, i)) {
            how.prepare(worlds->members[i].world, request);
        }
    }
    run_round((round_of_work){worlds, mask, how.work, request});
    return finish_call(worlds);
}

static bool check_action(sst_world *world, const void *action, sst_array_row row)
{
    return sst_check_action(world, action, row);
}

static void apply_action(member *self, const void *action, sst_array_row row)
{
    sst_apply_action(self->world, action, row);
}

sst_status sst_worlds_act(sst_worlds *worlds, const sst_action *action)
{
    return make_change(worlds, (change){check_action, .work = apply_action}, action, (sst_mask){0});
}

static bool check_posture(sst_world *world, const void *posture, sst_array_row row)
{
    return sst_check_posture(world, posture, row);
}

static void apply_posture(member *self, const void *posture, sst_array_row row)
{
    sst_apply_posture(self->world, posture, row);
}

sst_status sst_worlds_set_state(sst_worlds *worlds, const sst_posture *posture, sst_mask mask)
{
    return make_change(worlds, (change){check_posture, .work = apply_posture}, posture, mask);
}

static bool check_parameters(sst_world *world, const void *parameters, sst_array_row row)
{
    return sst_check_parameters(world, parameters, row);
}

static void apply_parameters(member *self, const void *parameters, sst_array_row row)
{
    sst_apply_parameters(self->world, parameters, row);
}

sst_status sst_worlds_set_parameters(sst_worlds *worlds, const sst_parameters *parameters,
                                     sst_mask mask)
{
    return make_change(worlds, (change){check_parameters, .work = apply_parameters}, parameters,
                       mask);
}

static bool check_reset(sst_world *world, const void *unused, sst_array_row row)
{
    (void)unused, (void)row;
    return sst_check_reset(world);
}

static void prepare_reset(sst_world *world, const void *unused)
{
    (void)unused;
    sst_prepare_reset(world);
}

static void apply_reset(member *self, const void *unused, sst_array_row row)
{
    (void)unused, (void)row;
    sst_apply_reset(self->world);
}

sst_status sst_worlds_reset(sst_worlds *worlds, sst_mask mask)
{
    return make_change(worlds, (change){check_reset, prepare_reset, apply_reset}, NULL, mask);
}

static bool check_restore(sst_world *world, const void *state, sst_array_row row)
{
    (void)row;
    return sst_check_restore(world, state, true);
}

static void prepare_restore(sst_world *world, const void *state)
{
    sst_prepare_restore(world, state);
}

static void apply_restore(member *self, const void *state, sst_array_row row)
{
    (void)row;
    sst_apply_restore(self->world, state);
}

sst_status sst_worlds_restore(sst_worlds *worlds, const sst_state *state, sst_mask mask)
{
    return make_change(worlds, (change){check_restore, prepare_restore, apply_restore}, state,
                       mask);
}
