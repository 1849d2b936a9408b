#include "serve/live/loader.h"

#include "physics/import/formats.h"
#include "serve/live/layer.h"
#include "serve/live/sandbox.h"
#include "serve/live/watcher.h"
#include "sim/runtime/runtime.h"
#include "usd/stage/assets/assets.h"

const char *sst_scene_library(sst_arena *arena, const sst_open_options *options, const char *scene)
{
    if (options->library) {
        return sst_file_absolute(arena, options->library);
    }
    return sst_nearest_library(arena, scene);
}

static void watch_file(void *user, const char *path)
{
    const sst_stage_loader *loader = user;
    sst_watcher_add(loader->watcher, path);
}

static int read_file(void *user, const char *path, sst_file *file)
{
    const sst_stage_loader *loader = user;
    sst_watcher_add(loader->watcher, path);
    if (!loader->overlay || !sst_equal(path, loader->layer->file)) {
        return sst_file_read(path, file);
    }

    *file = sst_file_of(loader->overlay->items, loader->overlay->count);
    return 0;
}

static bool may_read(const void *user, const char *path)
{
    const sst_stage_loader *loader = user;
    return sst_sandbox_may_read(loader->sandbox, path);
}

// NULL where the file itself is to be read. A binary file is quicker to read than its text.
static const sst_text *overlay_of(const sst_edited_layer *layer)
{
    bool is_saved_binary = layer->binary && sst_edited_layer_matches_file(layer);
    if (!sst_edited_layer_is_editable(layer) || is_saved_binary) {
        return NULL;
    }
    return sst_edited_layer_text(layer);
}

// NULL on failure.
static sst_stage *open_stage(sst_stage_loader *loader, const sst_text *text)
{
    sst_open_options options = loader->options->open;
    options.sink = sst_finding_sets_sink(loader->findings);
    options.keep_going = true;

    sst_stage *stage = NULL;
    sst_file_reader reader = {read_file, watch_file, may_read, loader};
    loader->overlay = text ? text : overlay_of(loader->layer);
    sst_stage_open_through(loader->layer->file, &options, reader, &sst_model_importer, &stage);
    loader->overlay = NULL;
    return stage;
}

sst_candidate sst_stage_loader_compose(sst_stage_loader *loader, const sst_text *text,
                                       size_t most_errors)
{
    sst_candidate candidate = {.findings = json_object()};
    json_t *former = sst_finding_sets_redirect(loader->findings, candidate.findings);

    candidate.stage = open_stage(loader, text);
    if (candidate.stage) {
        bool expanded = sst_stage_expand_instances(candidate.stage);
        candidate.errors = candidate.stage->context->findings.errors;
        if (expanded && candidate.errors <= most_errors) {
            sst_departures departures = sst_departures_of_world(&loader->options->world);
            candidate.physics = sst_physics_borrow_to_run(candidate.stage, &departures);
        }
        sst_findings_flush(&candidate.stage->context->findings);
    }

    sst_finding_sets_redirect(loader->findings, former);
    return candidate;
}

void sst_candidate_free(sst_candidate *candidate)
{
    sst_physics_destroy(candidate->physics);
    sst_stage_close(candidate->stage);
    json_decref(candidate->findings);
    *candidate = (sst_candidate){0};
}
