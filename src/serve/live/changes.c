#include "serve/live/changes.h"

#include "serve/live/layer.h"
#include "serve/live/playback.h"
#include "serve/live/stages.h"
#include "serve/live/watcher.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/modelica/drafts.h"
#include "sim/world/world.h"

// ---- Noting changes ----

void sst_pending_changes_put(sst_pending_changes *pending, sst_candidate candidate)
{
    sst_candidate_free(&pending->candidate);
    pending->candidate = candidate;
}

void sst_live_poll_files(sst_live *live)
{
    sst_changed_files changed = sst_watcher_poll(live->watcher);
    if (changed.scene) {
        sst_edited_layer_read(live->layer, (size_t)sst_watcher_scene(live->watcher)->st_size);
    }
    sst_runtime *runtime = sst_live_runtime(live);
    bool sources_changed = sst_runtime_look(runtime);

    sst_pending_changes *pending = live->pending;
    pending->layers_changed |= changed.others;
    pending->sources_changed |= sources_changed;
    if (changed.scene || changed.others || sources_changed) {
        sst_drafts_discard(runtime);
        pending->compiling = true;
    }
}

static bool needs_composing(const sst_live *live)
{
    return live->layer->stale || live->pending->layers_changed;
}

bool sst_live_has_due_changes(const sst_live *live)
{
    const sst_pending_changes *pending = live->pending;
    return !pending->compiling && (needs_composing(live) || pending->candidate.findings);
}

// ---- Reloading programs ----

// Whether a finding has one of the programs' rules, and is about this program or one of its ports.
static bool is_about_program(const json_t *finding, const sst_program *program)
{
    const char *path = sst_json_text_at(finding, "path");
    size_t length = strlen(program->path);
    return strncmp(path, program->path, length) == 0 && (!path[length] || path[length] == '.') &&
           sst_starts_with(sst_json_text_at(finding, "rule"), "program/");
}

// What was found in a source is no longer true once that source has changed.
static bool is_outdated(const json_t *finding, const sst_runtime *runtime)
{
    const char *file = sst_json_text_at(finding, "file");
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const sst_program *program = runtime->programs->all.items[i];
        bool about_program = is_about_program(finding, program);
        for (size_t k = 0; k < program->files.count; k++) {
            const sst_watched *source = program->files.items[k];
            if (source->changed && (about_program || sst_equal(source->path, file))) {
                return true;
            }
        }
    }
    return false;
}

static void reload_programs(sst_runtime *runtime, sst_finding_sets *findings)
{
    const char *key;
    json_t *finding;
    void *next;
    json_object_foreach_safe(findings->running, next, key, finding)
    {
        if (is_outdated(finding, runtime)) {
            json_object_del(findings->running, key);
            findings->changed = true;
        }
    }

    sst_programs_reload(runtime);
    sst_runtime_flush(runtime);
}

// ---- Restaging ----

// Hands the pending candidate, if there is one, to the world.
static void restage(sst_live *live)
{
    sst_candidate candidate = live->pending->candidate;
    if (!candidate.findings) {
        return;
    }
    live->pending->candidate = (sst_candidate){0};

    sst_finding_sets *findings = live->findings;
    json_t *of_restaging = json_object();
    json_t *former = sst_finding_sets_redirect(findings, of_restaging);
    bool taken = false;
    if (candidate.physics) {
        taken = sst_world_restage(live->world, candidate.stage, candidate.physics);
        candidate.physics = NULL;
    }

    if (taken) {
        sst_live_stages_replace(live->stages, candidate.stage, candidate.errors,
                                sst_live_runtime(live));
        candidate.stage = NULL;
        sst_finding_sets_replace(findings, findings->composed, candidate.findings);
        sst_finding_sets_replace(findings, findings->running, of_restaging);
        sst_finding_sets_replace(findings, findings->rejected, NULL);
    } else {
        json_object_update(candidate.findings, of_restaging);
        sst_finding_sets_replace(findings, findings->rejected, candidate.findings);
    }

    sst_candidate_free(&candidate);
    sst_finding_sets_redirect(findings, former);
    json_decref(of_restaging);
}

// The results of Step and Reset must not depend on how far another thread has got.
static bool must_wait_for_models(const sst_live *live)
{
    return live->pending->compiling && !live->playback->resetting &&
           !sst_playback_is_stepping(live->playback) &&
           !sst_runtime_is_ready_for(sst_live_runtime(live), live->pending->candidate.stage);
}

void sst_live_apply_changes(sst_live *live)
{
    sst_pending_changes *pending = live->pending;
    if (needs_composing(live)) {
        sst_candidate_free(&pending->candidate);
        live->layer->stale = false;
        pending->layers_changed = false;
        pending->candidate = sst_stage_loader_compose(live->loader, NULL, live->stages->errors);
    }

    // A candidate that cannot be run is rejected at once, so that its findings are not delayed.
    if (!pending->candidate.physics) {
        restage(live);
    }

    pending->compiling = must_wait_for_models(live);
    if (pending->compiling) {
        return;
    }

    if (pending->sources_changed) {
        pending->sources_changed = false;
        reload_programs(sst_live_runtime(live), live->findings);
    }
    restage(live);
    sst_drafts_discard(sst_live_runtime(live));
}
