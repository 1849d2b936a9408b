// The life of a served scene: composing it, handing that to the world, and keeping time.
#include "serve/live/live.h"

#include "base/clock.h"
#include "base/stop.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/world/world.h"

// Seconds. A world that falls further behind than the second forgets the rest, and runs slow.
#define LONGEST_SLICE 0.01
#define LONGEST_LAG 1.0

#define TUG_RATE 10.0     // rad/s
#define TUG_STRENGTH 60.0 // m/s²

sst_runtime *sst_live_runtime(const sst_live *live)
{
    return live->world->runtime;
}

void sst_candidate_free(sst_candidate *composed)
{
    sst_physics_destroy(composed->physics);
    sst_stage_close(composed->stage);
    json_decref(composed->findings);
    *composed = (sst_candidate){0};
}

// The first composition may have errors, so that they can be mended live. No later one may add any.
sst_candidate sst_live_compose(sst_live *live, const sst_text *text)
{
    json_t *hearing = live->hearing;
    sst_candidate it = {.findings = live->hearing = json_object()};
    sst_live_open_stage(live, text, &it.stage);
    if (it.stage) {
        bool whole = sst_stage_expand_instances(it.stage);
        it.errors = it.stage->context->findings.errors;
        if (whole && (!live->world || it.errors <= live->errors)) {
            sst_departures departures = sst_departures_of_world(&live->options.world);
            it.physics = sst_physics_borrow_to_run(it.stage, &departures);
        }
        sst_findings_flush(&it.stage->context->findings);
    }
    live->hearing = hearing;
    return it;
}

static void hear_line(void *user, double time, const char *path, const char *line)
{
    const sst_live *live = user;
    if (live->options.world.print) {
        live->options.world.print(live->options.world.user, time, path, line);
    }
    json_t *data = json_pack("{s:f, s:s, s:s}", "time", time, "path", path, "text", line);
    if (live->listen && data) {
        live->listen(live->listener, "log", data);
    }
    json_decref(data);
}

static void hear_signal(void *user, const sst_signal *signal)
{
    const sst_live *live = user;
    json_t *data = sst_signal_json(sst_live_runtime(live), signal);
    if (live->listen && data) {
        live->listen(live->listener, "signal", data);
    }
    json_decref(data);
}

static void close_elders(sst_live *live)
{
    const sst_runtime *runtime = live->world ? sst_live_runtime(live) : NULL;
    size_t kept = 0;
    for (size_t i = 0; i < live->elders.count; i++) {
        sst_stage *elder = live->elders.items[i];
        bool needed = false;
        for (size_t k = 0; runtime && k < runtime->programs->all.count; k++) {
            needed |= runtime->programs->all.items[k]->origin == elder;
        }

        if (needed) {
            live->elders.items[kept++] = elder;
        } else {
            sst_stage_close(elder);
        }
    }
    live->elders.count = kept;
}

// Starts at time zero. On failure the world that was there goes on.
static sst_status start_world(sst_live *live)
{
    sst_world_options options = live->options.world;
    options.realtime = true;
    options.print = hear_line;
    options.user = live;
    sst_world *world;
    if (live->world) {
        sst_world_stop(live->world);
    }

    json_object_clear(live->running);
    live->unshown = true;
    sst_setup setup = sst_setup_for(&options, sst_host_guarded(live->host, &live->stage->options));
    sst_status status = sst_world_open_with(live->stage, &setup, &world);
    if (!status) {
        sst_world_close(live->world);
        live->world = world;
        live->revision++;
        live->epoch = sst_wall_clock();
        live->tug = (sst_tug){0};
        close_elders(live);
    }
    return status;
}

static void replace(json_t *set, json_t *with)
{
    json_object_clear(set);
    if (with) {
        json_object_update(set, with);
    }
}

// Takes the composition. If the world cannot, it goes on with the stage that it has.
static void adopt(sst_live *live, sst_candidate it)
{
    json_t *fresh = live->hearing = json_object();
    bool taken = it.physics && sst_world_restage(live->world, it.stage, it.physics);
    it.physics = NULL;
    if (taken) {
        SST_PUSH(&live->elders, live->stage);
        live->stage = it.stage;
        live->errors = it.errors;
        live->revision++;
        it.stage = NULL;
        close_elders(live);
        replace(live->composed, it.findings);
        replace(live->running, fresh);
    }

    replace(live->refused, taken ? NULL : it.findings);
    if (!taken) {
        json_object_update(live->refused, fresh);
    }

    sst_candidate_free(&it);
    json_decref(fresh);
    live->hearing = live->running;
    live->unshown = true;
}

// Critically damped. A point far from the centre turns its body easily, and so is pulled gently.
static void tug(sst_live *live)
{
    const sst_world *world = live->world;
    const sst_entity *entity = sst_entity_at(world->runtime, live->tug.entity);
    if (!entity || entity->body == SST_NONE) {
        return;
    }

    sst_body_state it = sst_world_body(world, entity->body);
    sst_vec3 lever = sst_rotate(it.pose.orientation, live->tug.point);
    sst_vec3 point = sst_add(it.pose.position, lever);
    sst_vec3 velocity = sst_add(it.velocity, sst_cross(it.angular_velocity, lever));
    sst_vec3 pull = sst_add_scaled(sst_scale(sst_sub(live->tug.toward, point), TUG_RATE * TUG_RATE),
                                   velocity, -2 * TUG_RATE);
    double reach = sst_distance(live->tug.point, it.mass.centre);
    double mobility = 1 + it.mass.mass * reach * reach / sst_smallest(it.mass.inertia);
    double share =
        fmin(fmin(1, TUG_STRENGTH / sst_length(pull)), 1 / (4 * TUG_RATE * world->step * mobility));
    sst_vec3 force = sst_scale(pull, it.mass.mass * share);
    if (sst_finite(force)) {
        sst_engine_load(sst_engine_of(world->runtime), entity->body, point, force, (sst_vec3){0});
    }
}

static bool has_changes_waiting(const sst_live *live)
{
    return live->resetting || (!live->compiling && (live->stale || live->pending.findings));
}

// Runs up to `count` steps, and returns how many. It ends early at the deadline, and after the step
// in which a program has asked for a change or a pause. So a change is taken at the same time of
// the scene, however fast the machine is.
static uint64_t run_steps(sst_live *live, uint64_t count, double deadline)
{
    sst_world *world = live->world;
    bool playing = live->playing;
    uint64_t done = 0;
    do {
        if (world->runtime->time < live->tug.until) {
            tug(live);
        }
        sst_world_run(world, (double)(world->steps + 1) * world->step);
        done++;
    } while (done < count && !world->failed && !has_changes_waiting(live) &&
             live->playing == playing && sst_wall_clock() < deadline && !sst_stop_requested());

    if (world->told == world->events.count) {
        world->told = world->events.count = 0;
    }
    for (size_t i = 0; i < live->elders.count; i++) {
        sst_findings_flush(&live->elders.items[i]->context->findings);
    }
    return done;
}

static void adopt_pending(sst_live *live)
{
    sst_candidate it = live->pending;
    live->pending = (sst_candidate){0};
    if (it.findings) {
        adopt(live, it);
    }
}

static void take_changes(sst_live *live)
{
    if (live->stale) {
        sst_candidate_free(&live->pending);
        live->stale = false;
        live->pending = sst_live_compose(live, NULL);
    }
    if (!live->pending.physics) {
        adopt_pending(live); // Which only tells why it is refused.
    }

    // What Step and Reset give must not depend on how far another thread has got.
    live->compiling = live->compiling && !live->resetting &&
                      live->steps_given == live->steps_asked &&
                      !sst_runtime_is_ready_for(sst_live_runtime(live), live->pending.stage);
    if (live->compiling) {
        return;
    }
    if (live->reloading) {
        live->reloading = false;
        sst_live_reload(live);
    }
    adopt_pending(live);
    sst_drafts_discard(sst_live_runtime(live));
}

static void settle(sst_live *live)
{
    sst_runtime_flush(sst_live_runtime(live));
    take_changes(live);
    if (live->resetting) {
        live->resetting = false;
        start_world(live);
    }
    if (live->world->failed) {
        live->steps_given = live->steps_asked;
    }
    sst_live_show(live);
}

// How many steps the world is behind: those that Step has asked for, or else the wall clock's.
static uint64_t steps_due(const sst_live *live, double now)
{
    const sst_world *world = live->world;
    if (!live->playing || world->failed) {
        return live->steps_asked - live->steps_given;
    }
    return (uint64_t)fmax(0, floor((now - live->epoch - world->runtime->time) / world->step));
}

// False where a slice of time is not enough.
static bool catch_up(sst_live *live)
{
    double start = sst_wall_clock();
    double deadline = start + LONGEST_SLICE;
    bool moving = live->playing && !live->world->failed;
    double latest = start - live->world->runtime->time;
    live->epoch = moving ? fmax(live->epoch, latest - LONGEST_LAG) : latest;

    for (uint64_t due; (due = steps_due(live, start)) > 0;) {
        if (sst_wall_clock() > deadline || sst_stop_requested()) {
            return false;
        }
        uint64_t done = run_steps(live, due, deadline);
        live->steps_given = SST_MIN(live->steps_given + done, live->steps_asked);
        settle(live);
    }
    return true;
}

bool sst_live_advance(sst_live *live)
{
    sst_live_look(live, false);
    settle(live);
    return catch_up(live);
}

static json_t *label_of_step(const sst_history *history, bool redo)
{
    size_t to = sst_history_step(history, redo);
    return to == history->cursor
               ? json_null()
               : json_string(history->changes.items[SST_MIN(to, history->cursor)].label);
}

json_t *sst_live_state(const sst_live *live)
{
    const sst_history *history = &live->history;
    sst_arena arena = {0};
    bool conflict = sst_live_has_conflict(live);
    bool gone = history->started && !live->files.items[0].seen.st_ino;
    json_t *state = json_pack(
        "{s:I, s:f, s:b, s:b, s:s, s:s?, s:b, s:b, s:b, s:o, s:b, s:o?, s:o?}", "revision",
        (json_int_t)live->revision, "time", live->world->runtime->time, "playing", live->playing,
        "failed", live->world->failed, "scene",
        sst_printable(&arena, live->scene, strlen(live->scene)), "twin", live->twin.name, "lasting",
        live->twin.journal != NULL, "unsaved", gone || sst_live_is_unsaved(live), "conflict",
        conflict, "conflicts", conflict ? json_copy(live->conflicts) : json_array(), "compiling",
        live->compiling, "undo", label_of_step(history, false), "redo",
        label_of_step(history, true));
    sst_arena_free(&arena);
    return state;
}

sst_wait sst_live_command(sst_live *live, const char *name, sst_request *request)
{
    request->runtime = sst_live_runtime(live);
    live->replies_with_state = false;
    uint64_t asked = live->steps_asked;
    bool done = sst_command_run(name, request);
    sst_wait wait = {.steps = live->steps_asked > asked ? live->steps_asked : 0,
                     .with_state = done && live->replies_with_state};

    if (!live->next_look) {
        sst_live_look(live, true); // The command has written a file.
    }
    settle(live);
    if (wait.steps) {
        catch_up(live);
    }
    return wait;
}

void sst_live_complete(const sst_live *live, sst_wait wait, sst_request *request)
{
    if (!wait.with_state) {
        return;
    }
    json_t *state = sst_live_state(live);
    const char *path = json_string_value(json_object_get(request->data, "path"));
    const sst_entity *made = path ? sst_entity_find(sst_live_runtime(live), path) : NULL;
    if (made) {
        json_object_set_new(state, "id", json_integer(made->id));
    }
    json_object_update_new(state, request->data);
    request->data = state;
}

static sst_status start(sst_live *live, const char *path)
{
    live->hearing = live->standing;
    sst_status status = sst_live_open_files(live, path);
    live->hearing = live->running;
    if (status) {
        return status;
    }

    sst_candidate it = sst_live_compose(live, NULL);
    replace(live->composed, it.findings);
    live->stale = false;
    live->errors = it.errors;
    if (it.physics) {
        live->stage = it.stage;
        it.stage = NULL;
    }

    sst_candidate_free(&it);
    return live->stage                    ? start_world(live)
           : sst_file_exists(live->scene) ? SST_ERROR_INPUT
                                          : SST_ERROR_IO;
}

sst_status sst_live_open(const char *path, const sst_server_options *options, sst_host host,
                         sst_live **live)
{
    sst_live *self = sst_allocate(1, sizeof *self);
    *self = (sst_live){.options = *options,
                       .playing = !options->paused,
                       .standing = json_object(),
                       .conflicts = json_array(),
                       .unread = json_object(),
                       .refused = json_object(),
                       .composed = json_object(),
                       .running = json_object(),
                       .shown = json_object()};
    self->host = host;
    self->host.serves = true;
    self->host.observe = hear_signal;
    self->host.user = self;
    pthread_mutex_init(&self->lock, NULL);
    sst_findings_init(&self->findings, (sst_sink){sst_live_hear, self});
    sst_status status = start(self, path);
    sst_live_show(self);
    *live = status ? NULL : self;
    sst_live_close(status ? self : NULL);
    return status;
}

void sst_live_close(sst_live *live)
{
    if (!live) {
        return;
    }

    live->listen = NULL;
    sst_world_close(live->world);
    live->world = NULL;
    sst_candidate_free(&live->pending);
    close_elders(live);
    sst_stage_close(live->stage);
    sst_live_show(live);
    json_t *owned[] = {live->standing, live->refused, live->composed, live->running,
                       live->shown,    live->catalog, live->unread,   live->conflicts};
    for (size_t i = 0; i < SST_COUNT(owned); i++) {
        json_decref(owned[i]);
    }

    sst_history_free(&live->history);
    sst_twin_close(&live->twin);
    sst_findings_free(&live->findings);
    sst_map_free(&live->files_by_hash);
    sst_arena_free(&live->arena);
    pthread_mutex_destroy(&live->lock);
    free((void *)live->folders.items);
    free((void *)live->elders.items);
    free(live->files.items);
    free(live->gesture);
    free(live->disk.items);
    free(live->merged.items);
    sst_map_free(&live->by_programs);
    free(live);
}
