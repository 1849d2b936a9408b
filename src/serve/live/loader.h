// Composing the files of a served scene, with the edited text in place of the scene's own file.
//
// A stage reads its files through the loader for as long as it is open, so the loader and the parts
// that it names must outlive every stage. Each file that a stage reads or misses is watched.
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "simstage/server.h"

typedef struct sst_stage_loader {
    // These never change.
    const sst_server_options *options;
    const struct sst_edited_layer *layer;
    const struct sst_sandbox *sandbox;
    struct sst_watcher *watcher;
    struct sst_finding_sets *findings;

    // What a stage reads in place of the scene's file. NULL except while a stage opens.
    const sst_text *overlay;
} sst_stage_loader;

// A composition that the world may take. It owns its members, and zeroed is no candidate.
typedef struct {
    sst_stage *stage;
    sst_physics *physics; // NULL where the composition cannot be run.
    size_t errors;        // Of composing alone, without those of reading the physics.
    json_t *findings;     // A set, as in findings.h. Every candidate has one.
} sst_candidate;

// Composes the files, with `text` for the scene's layer unless that is NULL. A composition with
// more than `most_errors` cannot be run.
sst_candidate sst_stage_loader_compose(sst_stage_loader *loader, const sst_text *text,
                                       size_t most_errors);
void sst_candidate_free(sst_candidate *candidate);

// The library that the options name, or else the one nearest to the scene. May be NULL.
const char *sst_scene_library(sst_arena *arena, const sst_open_options *options, const char *scene);
