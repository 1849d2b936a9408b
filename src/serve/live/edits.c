#include "serve/live/edits.h"

#include <errno.h>

#include "serve/live/changes.h"
#include "serve/live/layer.h"
#include "serve/live/request.h"
#include "serve/live/sandbox.h"
#include "serve/live/stages.h"
#include "serve/live/trust.h"
#include "serve/live/watcher.h"
#include "serve/twin/rules.h"
#include "sim/programs/lifecycle.h"

static bool fail_journal(sst_request *request, int error)
{
    return sst_request_fail_io(request, "write the journal", error);
}

// Every request that changes the history ends with this.
static void finish_change(const sst_request *request, const char *gesture)
{
    sst_live *live = sst_live_of(request->runtime);
    sst_edited_layer_note_edit(live->layer, gesture, sst_request_is_untrusted(request));
    live->replies_with_state |= !request->caller;
    live->pending->compiling = false;

    if (sst_edited_layer_is_unsaved(live->layer) && !live->twin.journal) {
        const char *cause =
            live->twin.name ? "the twin keeps no journal" : "this is a raw file and no twin";
        sst_finding_sets_report(live->findings, &sst_rule_not_lasting, live->scene,
                                "%s, so edits that are not saved will not last", cause);
    }
}

// ---- The scene's layer ----

// Names the candidate's first error, and prefers one that the running stage does not have.
static void refuse_candidate(sst_request *request, const sst_candidate *candidate)
{
    const json_t *known = sst_live_of(request->runtime)->findings->composed;
    const json_t *error = sst_first_error(candidate->findings, known);
    if (!error) {
        error = sst_first_error(candidate->findings, NULL);
    }
    if (!error) {
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "the stage cannot take that edit");
        return;
    }

    sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                     "the stage cannot take that edit: %s: %s. %s", sst_json_text_at(error, "path"),
                     sst_json_text_at(error, "message"), sst_json_text_at(error, "hint"));
}

static bool apply_edit(sst_request *request, const sst_text *text, const char *label,
                       const char *gesture)
{
    const sst_live *live = sst_live_of(request->runtime);
    sst_edited_layer *layer = live->layer;
    sst_candidate candidate = sst_stage_loader_compose(live->loader, text, live->stages->errors);
    if (!candidate.physics) {
        refuse_candidate(request, &candidate);
        sst_candidate_free(&candidate);
        return false;
    }

    int error = sst_edited_layer_commit_merge(layer);
    if (!error) {
        bool joins = sst_edited_layer_joins_step(layer, gesture, sst_request_is_untrusted(request));
        error = sst_history_change(&layer->history, text, label, joins);
    }
    if (error) {
        sst_candidate_free(&candidate);
        return fail_journal(request, error);
    }

    sst_pending_changes_put(live->pending, candidate);
    finish_change(request, gesture);
    sst_edited_layer_merge(layer);
    return true;
}

bool sst_live_edit(sst_request *request, const sst_text *text, const char *label,
                   const char *gesture)
{
    sst_live *live = sst_live_of(request->runtime);
    if (sst_same_text(text, sst_edited_layer_text(live->layer))) {
        live->replies_with_state |= !request->caller;
        return true;
    }

    sst_edited_values values = {0};
    bool applied = false;
    if (sst_request_may_edit(request, live->layer, live->program_edits, text, &values)) {
        applied = apply_edit(request, text, label, gesture);
    }
    if (applied) {
        sst_program_edits_add(live->program_edits, &values);
    }
    free(values.items);
    return applied;
}

// ---- The files of programs ----

static bool may_write_program(sst_request *request, const char *file)
{
    const sst_sandbox *sandbox = sst_live_of(request->runtime)->sandbox;
    if (!sst_backend_for(file) || !sst_sandbox_may_write(sandbox, file)) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                                "%s is in a package or the built-in library, or is no program in "
                                "the scene's folders; copy it beside the scene to change it",
                                file);
    }
    return sst_request_can_write(request, file);
}

static bool write_program(sst_request *request, const char *file, const sst_text *text)
{
    int error = sst_file_write(file, text->items, text->count);
    sst_watcher_note_write(sst_live_of(request->runtime)->watcher);
    if (error) {
        return sst_request_fail_io(request, "save the program", error);
    }
    return true;
}

// Returns 0 or an errno value.
static int record_file_change(sst_edited_layer *layer, const char *file, const sst_text *before,
                              const sst_text *after)
{
    int error = sst_edited_layer_commit_merge(layer);
    if (error) {
        return error;
    }

    sst_arena arena = {0};
    const char *relative = sst_file_relative(&arena, sst_file_folder(&arena, layer->file), file);
    const char *name = sst_file_name(file);
    const char *label =
        sst_arena_format(&arena, "Write %s", sst_printable(&arena, name, strlen(name)));
    error = sst_history_change_file(&layer->history, relative, before, after, label);
    sst_arena_free(&arena);
    return error;
}

bool sst_live_edit_file(sst_request *request, const char *file, const sst_text *before,
                        const sst_text *after)
{
    const sst_live *live = sst_request_editable(request);
    if (!live || !sst_request_needs_trust(request, "write a file")) {
        return false;
    }
    if (sst_same_text(before, after)) {
        return true;
    }
    if (!may_write_program(request, file)) {
        return false;
    }

    // The old text is in the journal before it leaves the file.
    int error = record_file_change(live->layer, file, before, after);
    if (error) {
        return fail_journal(request, error);
    }
    if (!write_program(request, file, after)) {
        sst_history *history = &live->layer->history;
        (void)sst_history_move(history, history->cursor - 1);
        return false;
    }

    finish_change(request, NULL);
    return true;
}

// ---- Undo and redo ----

static bool restore_file(sst_request *request, const char *file, const sst_change *change,
                         bool redo)
{
    if (!may_write_program(request, file)) {
        return false;
    }

    // Text that another editor has saved is in no history, so it must never be overwritten.
    if (sst_file_exists(file) &&
        !sst_file_has(file, change->removed.items, change->removed.count) &&
        !sst_file_has(file, change->inserted.items, change->inserted.count)) {
        return sst_request_fail(request, SST_REQUEST_CONFLICT,
                                "%s has changed on disk since that step; %s with `skip` leaves the "
                                "file as it is and passes over the step",
                                file, redo ? "Redo" : "Undo");
    }
    return write_program(request, file, redo ? &change->inserted : &change->removed);
}

bool sst_live_undo(sst_request *request, bool redo, bool skip_file)
{
    sst_edited_layer *layer = sst_live_of(request->runtime)->layer;
    sst_history *history = &layer->history;
    size_t cursor = sst_history_step(history, redo);
    if (cursor == history->cursor) {
        return sst_request_fail(request, SST_REQUEST_CONFLICT, "there is nothing to %s",
                                redo ? "redo" : "undo");
    }

    // The change of a program's file is always a step of its own.
    const sst_change *change = &history->changes.items[SST_MIN(cursor, history->cursor)];
    bool changes_layer = !change->file;
    if (!changes_layer && !skip_file) {
        sst_arena arena = {0};
        const char *file =
            sst_file_join(&arena, sst_file_folder(&arena, layer->file), change->file);
        bool restored = restore_file(request, file, change, redo);
        sst_arena_free(&arena);
        if (!restored) {
            return false;
        }
    }

    int error = sst_history_move(history, cursor);
    if (error) {
        return fail_journal(request, error);
    }

    layer->stale |= changes_layer;
    sst_edited_layer_merge(layer);
    finish_change(request, NULL);
    return true;
}

// ---- Saving and reverting ----

static bool refuse_unreadable(sst_request *request, const sst_edited_layer *layer,
                              const char *consequence)
{
    const json_t *error = sst_first_error(layer->findings->unread, NULL);
    json_int_t line = json_integer_value(json_object_get(error, "line"));
    sst_text place = {0};
    if (line) {
        sst_text_format(&place, "line %lld: ", line);
    }

    sst_request_fail(request, SST_REQUEST_CONFLICT, "%s cannot be read, so %s: %s%s",
                     sst_file_name(layer->file), consequence, sst_text_string(&place),
                     sst_json_text_at(error, "message"));
    free(place.items);
    return false;
}

static bool refuse_conflict(sst_request *request, const sst_edited_layer *layer)
{
    sst_text names = {0};
    sst_edited_layer_print_conflicts(layer, &names);
    sst_request_fail(request, SST_REQUEST_CONFLICT,
                     "%s has changed on disk, and so has an unsaved edit, at %s; Revert takes the "
                     "file's values there, and Save with `force` keeps yours",
                     sst_file_name(layer->file), names.items);
    free(names.items);
    return false;
}

static bool is_missing(const char *file)
{
    struct stat status;
    return stat(file, &status) != 0 && errno == ENOENT;
}

static bool write_layer(sst_request *request, const sst_live *live)
{
    sst_edited_layer *layer = live->layer;
    if (!sst_request_can_write(request, layer->file)) {
        return false;
    }

    int error = sst_edited_layer_keep_edits(layer);
    if (error) {
        sst_edited_layer_merge(layer);
        return fail_journal(request, error);
    }

    const char *action = "save the scene";
    error = sst_edited_layer_write(layer);
    if (!error) {
        action = "write the journal, though the scene is saved";
        error = sst_history_note_saved(&layer->history, &layer->history.text);
    }

    sst_edited_layer_reread(layer);
    sst_watcher_note_write(live->watcher);
    if (error) {
        return sst_request_fail_io(request, action, error);
    }
    return true;
}

bool sst_live_save(sst_request *request, bool force)
{
    const sst_live *live = sst_live_of(request->runtime);
    sst_edited_layer *layer = live->layer;
    sst_edited_layer_reread(layer);

    // A file that has gone is written again. One that does not parse may be half-typed work.
    if (!sst_edited_layer_is_readable(layer) && !is_missing(layer->file)) {
        return refuse_unreadable(request, layer,
                                 "it is left as it is until you mend it or delete it");
    }
    if (sst_edited_layer_has_conflict(layer) && !force) {
        return refuse_conflict(request, layer);
    }
    if (!sst_edited_layer_matches_file(layer) && !write_layer(request, live)) {
        return false;
    }

    finish_change(request, NULL);
    return true;
}

bool sst_live_revert(sst_request *request)
{
    sst_edited_layer *layer = sst_live_of(request->runtime)->layer;
    sst_edited_layer_reread(layer);
    if (!sst_edited_layer_is_readable(layer)) {
        return refuse_unreadable(request, layer, "there is nothing to go back to");
    }

    int error = sst_edited_layer_revert(layer);
    sst_edited_layer_merge(layer);
    if (error) {
        return fail_journal(request, error);
    }

    finish_change(request, NULL);
    return true;
}
