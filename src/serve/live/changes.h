// The changes of a served scene that its world has yet to take: edits, and files that were saved.
//
// A change may be noted at any time, even in the middle of a tick. It is applied only between
// steps, by sst_live_apply_changes, which leaves nothing pending unless `compiling` stays set.
#pragma once

#include "serve/live/live.h"
#include "serve/live/loader.h"

// Zeroed has no change.
typedef struct sst_pending_changes {
    sst_candidate candidate; // The next stage. It is replaced if any layer changes meanwhile.
    bool layers_changed;     // A file other than the scene's own has changed on disk.
    bool sources_changed;    // A file of a program has changed on disk.

    // The changes wait, and the world goes on, while another thread compiles their Modelica models.
    // Only a change on disk waits. An edit, a Step or a Reset ends the wait.
    bool compiling;
} sst_pending_changes;

// Takes the composition of an edit, in place of any earlier one.
void sst_pending_changes_put(sst_pending_changes *pending, sst_candidate candidate);

// Notes which layers and sources have changed on disk, and merges a change of the scene's file.
void sst_live_poll_files(sst_live *live);

// Whether a stage must be composed or handed to the world before the next step.
bool sst_live_has_due_changes(const sst_live *live);

// Reloads programs and restages the world. If the world cannot take a stage, the findings say why,
// and the world goes on with the stage that it has.
void sst_live_apply_changes(sst_live *live);
