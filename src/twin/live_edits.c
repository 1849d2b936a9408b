// Changing the layer of a served scene, saving it, and taking in what another program has saved.
#include <errno.h>

#include "layer/editor.h"
#include "twin/live.h"
#include "twin/merge.h"
#include "twin/rules.h"

enum { LARGEST_EDITED = 64 << 20 };

sst_live *sst_request_live(sst_request *request)
{
    if (!request->runtime->live) {
        sst_request_fail(request, SST_REQUEST_FORBIDDEN, "this command needs `simstage serve`");
    }
    return request->runtime->live;
}

sst_live *sst_request_editable(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    if (live && !live->history.started) {
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                         "a package, or a layer of over %d MiB, cannot be edited; serve a .usda "
                         "file that has it as a sublayer",
                         LARGEST_EDITED >> 20);
        return NULL;
    }
    return live;
}

bool sst_request_fail_io(sst_request *request, const char *what, int error)
{
    bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return sst_request_fail(request, full ? SST_REQUEST_NO_ROOM : SST_REQUEST_FAILED,
                            "cannot %s: %s", what, strerror(error));
}

static bool changed(sst_request *request, const char *gesture)
{
    sst_live *live = request->runtime->live;
    free(live->gesture);
    live->gesture = gesture ? sst_duplicate(gesture) : NULL;
    live->replies_with_state |= !request->caller;
    live->compiling = false;
    if (sst_same_text(&live->history.text, &live->history.saved)) {
        sst_live_withdraw(live, &sst_rule_not_lasting);
    } else if (!live->twin.journal) {
        sst_live_report(
            live, &sst_rule_not_lasting, "%s, so edits that are not saved will not last",
            live->twin.name ? "the twin keeps no journal" : "this is a raw file and no twin");
    }
    return true;
}

// Tells the first error that the running stage does not have.
static bool refuse(sst_request *request, const sst_candidate *result)
{
    const sst_live *live = request->runtime->live;
    const char *key;
    json_t *it;
    const json_t *chosen = NULL;
    json_object_foreach(result->findings, key, it)
    {
        if (sst_equal(json_string_value(json_object_get(it, "severity")), "error") &&
            (!chosen || !json_object_get(live->composed, key))) {
            chosen = it;
            if (!json_object_get(live->composed, key)) {
                break;
            }
        }
    }
    if (!chosen) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "the stage cannot take that edit");
    }
    return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                            "the stage cannot take that edit: %s: %s. %s",
                            json_string_value(json_object_get(chosen, "path")),
                            json_string_value(json_object_get(chosen, "message")),
                            json_string_value(json_object_get(chosen, "hint")));
}

bool sst_live_edit(sst_request *request, const sst_text *text, const char *label,
                   const char *gesture)
{
    sst_live *live = request->runtime->live;
    if (sst_same_text(text, &live->history.text)) {
        live->replies_with_state |= !request->caller;
        return true;
    }
    sst_candidate result = sst_live_compose(live, text);
    bool joined = gesture && live->gesture && sst_equal(gesture, live->gesture);
    int error = result.physics ? sst_history_change(&live->history, text, label, joined) : 0;
    bool done = !result.physics ? refuse(request, &result)
                : error         ? sst_request_fail_io(request, "write the journal", error)
                                : changed(request, gesture);
    sst_candidate_free(done ? &live->pending : &result);
    if (done) {
        live->pending = result;
    }
    return done;
}

bool sst_live_undo(sst_request *request, bool redo)
{
    sst_live *live = request->runtime->live;
    size_t cursor = sst_history_step(&live->history, redo);
    if (cursor == live->history.cursor) {
        return sst_request_fail(request, SST_REQUEST_CONFLICT, "there is nothing to %s",
                                redo ? "redo" : "undo");
    }
    int error = sst_history_move(&live->history, cursor);
    live->stale |= !error;
    return error ? sst_request_fail_io(request, "write the journal", error)
                 : changed(request, NULL);
}

// As usda. Its errors go to the set of what was refused.
static sst_status read_layer(sst_live *live, sst_text *text)
{
    json_t *hearing = live->hearing;
    json_t *found = live->hearing = json_object();
    sst_document *document;
    sst_status status = sst_document_read(live->scene, (sst_sink){sst_live_hear, live},
                                          live->options.open.loose_separators, &document);
    if (status) {
        json_object_clear(live->refused);
        json_object_update(live->refused, found);
    } else {
        *text = sst_text_of(document->text.items, document->text.count);
        live->binary = document->binary != NULL;
    }
    sst_document_close(document);
    json_decref(found);
    live->hearing = hearing;
    return status;
}

static bool parses(const sst_live *live, const sst_text *text)
{
    sst_document *document;
    sst_status status = sst_document_from_text(live->scene, text, (sst_sink){0},
                                               live->options.open.loose_separators, &document);
    sst_document_close(document);
    return status == SST_OK;
}

// If the process ends between the two records, the next merge finds the file's changes made.
static int take(sst_live *live, const sst_text *text, const sst_text *saved, const char *label)
{
    sst_history *history = &live->history;
    int error =
        sst_same_text(text, &history->text) ? 0 : sst_history_change(history, text, label, false);
    live->stale = true;
    free(live->gesture);
    live->gesture = NULL;
    return error ? error : sst_history_note_saved(history, saved);
}

static bool merge(sst_live *live, const sst_text *theirs)
{
    const sst_history *history = &live->history;
    sst_text merged = {0};
    size_t line = 0;
    bool clean = sst_merge(&history->saved, &history->text, theirs, &merged, &line);
    sst_text_string(&merged);
    bool sound = clean && (sst_same_text(&merged, theirs) || parses(live, &merged));
    int error = sound ? take(live, &merged, theirs, "Change on disk") : 0;
    if (error) {
        sst_live_report(live, &sst_rule_edit_conflict,
                        "the file has changed on disk, and the journal cannot take that: %s",
                        strerror(error));
    } else if (!clean) {
        sst_live_report(live, &sst_rule_edit_conflict,
                        "line %zu has changed on disk, and an unsaved edit changes it too", line);
    } else if (!sound) {
        sst_live_report(
            live, &sst_rule_edit_conflict,
            "the file has changed on disk in a way that does not fit the unsaved edits");
    }
    free(merged.items);
    return sound && !error;
}

sst_status sst_live_read_scene(sst_live *live)
{
    sst_history *history = &live->history;
    const struct stat *seen = &live->files.items[0].seen;
    if (!history->started &&
        (sst_has_extension(live->scene, ".usdz") || seen->st_size > LARGEST_EDITED)) {
        live->stale = true;
        return SST_OK;
    }
    sst_text text = {0};
    sst_status status = read_layer(live, &text);
    bool was_in_conflict = live->conflict;
    sst_live_withdraw(live, &sst_rule_edit_conflict);
    if (!status && !history->started) {
        sst_history_start(history, &text);
    }
    live->conflict = status || (!sst_same_text(&text, &history->saved) && !merge(live, &text));
    live->stale |= was_in_conflict && !status;
    if (!status && sst_same_text(&history->text, &history->saved)) {
        sst_live_withdraw(live, &sst_rule_not_lasting);
    }
    free(text.items);
    return history->started ? SST_OK : status;
}

// By way of the file's own document, which knows the types of metadata that text forgets.
static int write_binary(const sst_live *live)
{
    sst_document *document;
    sst_status status = sst_document_read(live->scene, (sst_sink){0}, false, &document);
    if (!status) {
        sst_edit_begin(document, "/");
        sst_edit_replace(document, (sst_span){0, (uint32_t)document->text.count},
                         live->history.text.items);
        status = sst_edit_end(document, true);
    }
    errno = 0;
    status = status ? status : sst_document_save(document, NULL);
    int error = !status ? 0 : status == SST_ERROR_IO && errno ? errno : EINVAL;
    sst_document_close(document);
    return error;
}

bool sst_live_save(sst_request *request, bool force)
{
    sst_live *live = request->runtime->live;
    sst_history *history = &live->history;
    sst_live_read_scene(live);
    if (live->conflict && !force) {
        return sst_request_fail(request, SST_REQUEST_CONFLICT,
                                "%s has changed on disk, and that cannot be merged; Revert takes "
                                "the file, and Save with `force` overwrites it",
                                live->scene);
    }
    if (!live->conflict && sst_same_text(&history->text, &history->saved)) {
        return changed(request, NULL);
    }
    int error = live->binary
                    ? write_binary(live)
                    : sst_file_write(live->scene, history->text.items, history->text.count);
    if (error) {
        return sst_request_fail_io(request, "save the scene", error);
    }
    error = sst_history_note_saved(history, &history->text);
    if (error) {
        return sst_request_fail_io(request, "write the journal, though the scene is saved", error);
    }
    sst_live_read_scene(live);
    return changed(request, NULL);
}

bool sst_live_revert(sst_request *request)
{
    sst_live *live = request->runtime->live;
    sst_text text = {0};
    if (read_layer(live, &text)) {
        text = sst_text_of(live->history.saved.items, live->history.saved.count);
    }
    int error = take(live, &text, &text, "Revert");
    free(text.items);
    sst_live_read_scene(live);
    return error ? sst_request_fail_io(request, "write the journal", error)
                 : changed(request, NULL);
}
