// The life of a served scene: making its parts, stepping its world, and running commands.
#include "serve/live/live.h"
#include "sim/world/step.h"

#include <errno.h>

#include "base/clock.h"
#include "base/stop.h"
#include "serve/live/catalog.h"
#include "serve/live/changes.h"
#include "serve/live/layer.h"
#include "serve/live/playback.h"
#include "serve/live/sandbox.h"
#include "serve/live/spring.h"
#include "serve/live/stages.h"
#include "serve/live/trust.h"
#include "serve/live/watcher.h"
#include "sim/programs/lifecycle.h"
#include "sim/world/world.h"
#include "usd/stage/assets/twin_path.h"

// Seconds. The world steps for no longer than this before the server answers requests.
#define LONGEST_SLICE 0.01

sst_runtime *sst_live_runtime(const sst_live *live)
{
    return live->world->runtime;
}

// ---- Starting a world ----

// Takes the data.
static void tell_listener(const sst_live *live, const char *event, json_t *data)
{
    if (live->listen && data) {
        live->listen(live->listener, event, data);
    }
    json_decref(data);
}

static void forward_line(void *user, double time, const char *path, const char *line)
{
    const sst_live *live = user;
    if (live->options.world.print) {
        live->options.world.print(live->options.world.user, time, path, line);
    }
    tell_listener(live, "log",
                  json_pack("{s:f, s:s, s:s}", "time", time, "path", path, "text", line));
}

static void forward_signal(void *user, const sst_signal *signal)
{
    const sst_live *live = user;
    tell_listener(live, "signal", sst_signal_json(sst_live_runtime(live), signal));
}

// Starts the running stage at time zero. On failure the world that was there stays.
static sst_status start_world(sst_live *live)
{
    if (live->world) {
        sst_world_stop(live->world);
    }
    sst_finding_sets_replace(live->findings, live->findings->running, NULL);

    sst_world_options options = live->options.world;
    options.realtime = true;
    options.print = forward_line;
    options.user = live;
    sst_stage *stage = live->stages->running;
    sst_setup setup = sst_setup_for(&options, sst_host_guarded(live->host, &stage->options));
    sst_world *world;
    sst_status status = sst_world_open_with(stage, &setup, &world);
    if (status) {
        return status;
    }

    sst_world_close(live->world);
    live->world = world;
    live->stages->revision++;
    live->playback->epoch = sst_wall_clock();
    *live->spring = (sst_drag_spring){0};
    sst_live_stages_close_unused(live->stages, world->runtime);
    return SST_OK;
}

// ---- Stepping ----

// Runs up to `count` steps, and returns how many it ran. It ends early at the deadline, and after
// a step in which a program has asked for a change or a pause. So a change is applied at the same
// time of the scene, however fast the machine is.
static uint64_t run_steps(sst_live *live, uint64_t count, double deadline)
{
    sst_world *world = live->world;
    const sst_playback *playback = live->playback;
    bool was_playing = playback->playing;
    uint64_t done = 0;
    while (done < count) {
        sst_world_fit_step(world);
        sst_drag_spring_apply(live->spring, world);
        double start = sst_world_time(world);
        sst_world_run(world, (double)(world->steps + 1) * world->step);
        if (live->after_step && !world->failed) {
            live->after_step(live->listener, sst_world_time(world) - start);
        }
        done++;

        bool interrupted = playback->resetting || playback->playing != was_playing ||
                           sst_live_has_due_changes(live);
        if (interrupted || world->failed || sst_wall_clock() >= deadline || sst_stop_requested()) {
            break;
        }
    }

    // A served world runs without end, so it drops the events that its programs have heard of.
    if (world->told == world->events.count) {
        world->told = 0;
        world->events.count = 0;
    }
    sst_live_stages_flush_retired(live->stages);
    return done;
}

// Does all that had to wait for the end of a step or a command.
static void apply_deferred(sst_live *live)
{
    sst_runtime_flush(sst_live_runtime(live));
    sst_live_apply_changes(live);

    if (live->playback->resetting) {
        live->playback->resetting = false;
        start_world(live);
    }
    if (live->world->failed) {
        sst_playback_cancel_steps(live->playback);
    }
    sst_finding_sets_publish(live->findings);
}

// Runs the steps that are due. Returns false where one slice of time is not enough.
static bool catch_up(sst_live *live)
{
    double start = sst_wall_clock();
    double deadline = start + LONGEST_SLICE;
    sst_playback_limit_lag(live->playback, live->world, start);

    for (;;) {
        uint64_t due = sst_playback_steps_due(live->playback, live->world, start);
        if (due == 0) {
            return true;
        }
        if (sst_wall_clock() > deadline || sst_stop_requested()) {
            return false;
        }
        sst_playback_count_steps(live->playback, run_steps(live, due, deadline));
        apply_deferred(live);
    }
}

bool sst_live_advance(sst_live *live)
{
    if (sst_watcher_is_due(live->watcher)) {
        sst_live_poll_files(live);
    }
    apply_deferred(live);
    return catch_up(live);
}

// ---- Commands ----

// The label of the step that Undo or Redo would take; null where there is none.
static json_t *label_of_step(const sst_history *history, bool redo)
{
    size_t cursor = sst_history_step(history, redo);
    if (cursor == history->cursor) {
        return json_null();
    }
    return json_string(history->changes.items[SST_MIN(cursor, history->cursor)].label);
}

json_t *sst_live_state(const sst_live *live)
{
    const sst_edited_layer *layer = live->layer;
    bool file_is_gone =
        sst_edited_layer_is_editable(layer) && !sst_watcher_scene(live->watcher)->st_ino;
    bool unsaved = file_is_gone || sst_edited_layer_is_unsaved(layer);
    bool conflict = sst_edited_layer_has_conflict(layer);
    json_t *conflicts = conflict ? json_copy(layer->conflicts) : json_array();

    sst_arena arena = {0};
    const char *scene = sst_printable(&arena, live->scene, strlen(live->scene));
    json_t *state = json_pack(
        "{s:I, s:f, s:b, s:b, s:s, s:s?, s:b, s:b, s:b, s:o, s:b, s:o?, s:o?}", "revision",
        (json_int_t)live->stages->revision, "time", live->world->runtime->time, "playing",
        live->playback->playing, "failed", live->world->failed, "scene", scene, "twin",
        live->twin.name, "lasting", live->twin.journal != NULL, "unsaved", unsaved, "conflict",
        conflict, "conflicts", conflicts, "compiling", live->pending->compiling, "undo",
        label_of_step(&layer->history, false), "redo", label_of_step(&layer->history, true));
    sst_arena_free(&arena);
    return state;
}

sst_pending_reply sst_live_command(sst_live *live, const char *name, sst_request *request)
{
    uint64_t asked_before = live->playback->steps_asked;
    request->runtime = sst_live_runtime(live);
    live->replies_with_state = false;
    bool succeeded = sst_command_run(name, request);

    sst_pending_reply reply = {.with_state = succeeded && live->replies_with_state};
    if (live->playback->steps_asked > asked_before) {
        reply.steps = live->playback->steps_asked;
    }

    // The world takes a file that the command has written before the command replies.
    if (sst_watcher_has_unpolled_write(live->watcher)) {
        sst_live_poll_files(live);
        live->pending->compiling = false;
    }
    apply_deferred(live);
    if (reply.steps) {
        catch_up(live);
    }
    return reply;
}

bool sst_live_is_reply_ready(const sst_live *live, sst_pending_reply reply)
{
    return live->playback->steps_done >= reply.steps;
}

void sst_live_complete_reply(const sst_live *live, sst_pending_reply reply, sst_request *request)
{
    if (!reply.with_state) {
        return;
    }
    json_t *state = sst_live_state(live);

    // A prim that the command has added gets its id only when the world takes the edit.
    const char *path = json_string_value(json_object_get(request->data, "path"));
    const sst_entity *added = path ? sst_entity_find(sst_live_runtime(live), path) : NULL;
    if (added) {
        json_object_set_new(state, "id", json_integer(added->id));
    }

    json_object_update_new(state, request->data);
    request->data = state;
}

// ---- Opening and closing ----

static sst_live *create(const sst_server_options *options, sst_host host)
{
    sst_live *live = sst_allocate(1, sizeof *live);
    sst_arena *arena = &live->arena;
    live->sandbox = SST_NEW(arena, sst_sandbox, 1);
    live->watcher = SST_NEW(arena, sst_watcher, 1);
    live->findings = SST_NEW(arena, sst_finding_sets, 1);
    live->layer = SST_NEW(arena, sst_edited_layer, 1);
    live->program_edits = SST_NEW(arena, sst_program_edits, 1);
    live->loader = SST_NEW(arena, sst_stage_loader, 1);
    live->stages = SST_NEW(arena, sst_live_stages, 1);
    live->pending = SST_NEW(arena, sst_pending_changes, 1);
    live->playback = SST_NEW(arena, sst_playback, 1);
    live->spring = SST_NEW(arena, sst_drag_spring, 1);
    live->catalog = SST_NEW(arena, sst_spawn_catalog, 1);

    live->options = *options;
    live->options.open.allows = sst_sandbox_may_read;
    live->options.open.guard = live->sandbox;
    live->host = host;
    live->host.serves = true;
    live->host.observe = forward_signal;
    live->host.user = live;

    sst_watcher_init(live->watcher);
    sst_finding_sets_init(live->findings, options->open.sink);
    *live->loader = (sst_stage_loader){.options = &live->options,
                                       .layer = live->layer,
                                       .sandbox = live->sandbox,
                                       .watcher = live->watcher,
                                       .findings = live->findings};
    live->playback->playing = !options->paused;
    return live;
}

static sst_status fill_sandbox(sst_live *live, sst_findings *errors)
{
    const sst_server_options *options = &live->options;
    sst_sandbox *sandbox = live->sandbox;
    for (size_t i = 0; i < options->allowed_count; i++) {
        if (!sst_folder_exists(options->allowed[i])) {
            return sst_report_io(errors, "open", options->allowed[i], ENOTDIR);
        }
        sst_sandbox_allow(sandbox, options->allowed[i]);
    }

    sst_arena *arena = &live->arena;
    const char *twin = live->twin.name ? live->twin.folder : sst_nearest_twin(arena, live->scene);
    sst_sandbox_allow(sandbox, sst_file_folder(arena, live->scene));
    sst_sandbox_allow(sandbox, twin);
    sst_sandbox_allow(sandbox, sst_scene_library(arena, &options->open, live->scene));
    if (!options->open.library) {
        sst_sandbox_allow_built_in_library(sandbox);
    }
    return SST_OK;
}

// Finds the scene, its twin, its journal and the folders that requests may reach.
static sst_status find_files(sst_live *live, const char *path, sst_findings *errors)
{
    if (sst_is_twin(path)) {
        sst_status status = sst_twin_open(&live->twin, path, errors);
        if (status) {
            return status;
        }
    }
    live->scene = live->twin.name ? live->twin.scene : sst_file_absolute(&live->arena, path);

    if (!sst_edited_layer_open(live->layer, live->scene, live->twin.journal,
                               live->options.open.loose_separators, live->findings, errors)) {
        return SST_ERROR_INPUT;
    }
    return fill_sandbox(live, errors);
}

static sst_status open_files(sst_live *live, const char *path)
{
    sst_findings errors;
    sst_findings_init(&errors, sst_finding_sets_sink(live->findings));
    json_t *former = sst_finding_sets_redirect(live->findings, live->findings->session);
    sst_status status = find_files(live, path, &errors);
    sst_findings_flush(&errors);
    sst_finding_sets_redirect(live->findings, former);
    sst_findings_free(&errors);
    if (status) {
        return status;
    }

    *live->catalog = (sst_spawn_catalog){.scene = live->scene,
                                         .twin = &live->twin,
                                         .built_in_library = live->sandbox->built_in_library,
                                         .options = &live->options.open};
    sst_watcher_add(live->watcher, live->scene);
    return sst_edited_layer_read(live->layer, (size_t)sst_watcher_scene(live->watcher)->st_size);
}

static sst_status start_first_world(sst_live *live)
{
    sst_candidate first = sst_stage_loader_compose(live->loader, NULL, SIZE_MAX);
    live->layer->stale = false;
    sst_finding_sets_replace(live->findings, live->findings->composed, first.findings);
    if (!first.physics) {
        sst_candidate_free(&first);
        return sst_file_exists(live->scene) ? SST_ERROR_INPUT : SST_ERROR_IO;
    }

    *live->stages = (sst_live_stages){.running = first.stage, .errors = first.errors};
    first.stage = NULL;
    sst_candidate_free(&first);
    return start_world(live);
}

sst_status sst_live_open(const char *path, const sst_server_options *options, sst_host host,
                         sst_live **opened)
{
    *opened = NULL;
    sst_live *live = create(options, host);
    sst_status status = open_files(live, path);
    if (!status) {
        status = start_first_world(live);
    }
    sst_finding_sets_publish(live->findings);

    if (status) {
        sst_live_close(live);
        return status;
    }
    *opened = live;
    return SST_OK;
}

void sst_live_close(sst_live *live)
{
    if (!live) {
        return;
    }

    // Programs run their stop hooks as the world closes, and may still report findings.
    live->listen = NULL;
    sst_world_close(live->world);
    live->world = NULL;
    sst_candidate_free(&live->pending->candidate);
    sst_live_stages_free(live->stages);
    sst_finding_sets_publish(live->findings);

    sst_spawn_catalog_free(live->catalog);
    sst_program_edits_free(live->program_edits);
    sst_edited_layer_free(live->layer);
    sst_finding_sets_free(live->findings);
    sst_watcher_free(live->watcher);
    sst_sandbox_free(live->sandbox);
    sst_twin_close(&live->twin);
    sst_arena_free(&live->arena);
    free(live);
}
