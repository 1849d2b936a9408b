// Changing the layer of a served scene and the files of its programs, and undoing both.
#include <errno.h>

#include "serve/live/live.h"
#include "serve/twin/rules.h"
#include "sim/programs/lifecycle.h"

// After so many in a row, the edits of untrusted programs join into one step of undo. So they
// cannot push a person's steps out of the journal.
enum { MOST_PROGRAM_STEPS = 100 };

sst_live *sst_request_live(sst_request *request)
{
    if (!sst_live_of(request->runtime)) {
        sst_request_fail(request, SST_REQUEST_FORBIDDEN, "this command needs `simstage serve`");
    }
    return sst_live_of(request->runtime);
}

sst_live *sst_request_editable(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    if (live && !live->history.started) {
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                         "a package, or a layer of over %d MiB, cannot be edited; serve a .usda "
                         "file that has it as a sublayer",
                         SST_LARGEST_EDITED >> 20);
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

bool sst_request_can_write(sst_request *request, const char *file)
{
    sst_output trial;
    int error = sst_output_open(&trial, file);
    if (!error) {
        sst_output_discard(&trial);
    }

    // Any other failure is reported by the write itself.
    if (error == EACCES || error == EPERM || error == EROFS) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                                "%s or its folder is read-only, so nothing is written; make it "
                                "writable and try again",
                                file);
    }
    return true;
}

void sst_live_end_gesture(sst_live *live)
{
    free(live->gesture);
    live->gesture = NULL;
    live->program_steps = 0;
}

bool sst_live_changed(sst_request *request, const char *gesture)
{
    sst_live *live = sst_live_of(request->runtime);
    size_t program_steps = sst_request_is_untrusted(request) ? live->program_steps + 1 : 0;
    sst_live_end_gesture(live);
    live->gesture = gesture ? sst_duplicate(gesture) : NULL;
    live->program_steps = program_steps;
    live->replies_with_state |= !request->caller;
    live->compiling = false;

    if (sst_live_is_unsaved(live) && !live->twin.journal) {
        sst_live_report(
            live, &sst_rule_not_lasting, "%s, so edits that are not saved will not last",
            live->twin.name ? "the twin keeps no journal" : "this is a raw file and no twin");
    }
    return true;
}

// ---- The scene's layer ----

// Tells the first error that the running stage does not have.
static bool refuse(sst_request *request, const sst_candidate *result)
{
    const json_t *error =
        sst_first_error(result->findings, sst_live_of(request->runtime)->composed);
    if (!error) {
        error = sst_first_error(result->findings, NULL);
    }
    if (!error) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "the stage cannot take that edit");
    }
    return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                            "the stage cannot take that edit: %s: %s. %s",
                            json_string_value(json_object_get(error, "path")),
                            json_string_value(json_object_get(error, "message")),
                            json_string_value(json_object_get(error, "hint")));
}

static bool joins_last_step(const sst_request *request, const char *gesture)
{
    const sst_live *live = sst_live_of(request->runtime);
    bool untrusted = sst_request_is_untrusted(request);
    if (untrusted != (live->program_steps > 0)) {
        return false; // That step is somebody else's.
    }
    if (untrusted && live->program_steps >= MOST_PROGRAM_STEPS) {
        return true;
    }
    return gesture && live->gesture && sst_equal(gesture, live->gesture);
}

static bool apply_edit(sst_request *request, const sst_text *text, const char *label,
                       const char *gesture)
{
    sst_live *live = sst_live_of(request->runtime);
    sst_candidate result = sst_live_compose(live, text);
    if (!result.physics) {
        refuse(request, &result);
        sst_candidate_free(&result);
        return false;
    }

    int error = sst_live_take_merge(live);
    if (!error) {
        error = sst_history_change(&live->history, text, label, joins_last_step(request, gesture));
    }
    if (error) {
        sst_candidate_free(&result);
        return sst_request_fail_io(request, "write the journal", error);
    }

    sst_candidate_free(&live->pending);
    live->pending = result;
    sst_live_changed(request, gesture);
    sst_live_judge(live);
    return true;
}

bool sst_live_edit(sst_request *request, const sst_text *text, const char *label,
                   const char *gesture)
{
    sst_live *live = sst_live_of(request->runtime);
    if (sst_same_text(text, sst_live_text(live))) {
        live->replies_with_state |= !request->caller;
        return true;
    }

    sst_claims claims = {0};
    bool done =
        sst_request_may_edit(request, text, &claims) && apply_edit(request, text, label, gesture);
    for (size_t i = 0; done && i < claims.count; i++) {
        sst_map_at(&live->by_programs, claims.items[i].place, 0)->number = claims.items[i].value;
    }
    free(claims.items);
    return done;
}

// ---- The files of programs ----

static bool may_write_program(sst_request *request, const char *file)
{
    if (!sst_backend_for(file) || !sst_live_may_write(sst_live_of(request->runtime), file)) {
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
    sst_live_of(request->runtime)->next_look = 0;
    return !error || sst_request_fail_io(request, "save the program", error);
}

bool sst_live_edit_file(sst_request *request, const char *file, const sst_text *before,
                        const sst_text *after)
{
    sst_live *live = sst_request_editable(request);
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
    sst_arena arena = {0};
    const char *name = sst_file_relative(&arena, sst_file_folder(&arena, live->scene), file);
    const char *shown = sst_printable(&arena, sst_file_name(file), strlen(sst_file_name(file)));
    int error = sst_live_take_merge(live);
    if (!error) {
        error = sst_history_change_file(&live->history, name, before, after,
                                        sst_arena_format(&arena, "Write %s", shown));
    }

    sst_arena_free(&arena);
    if (error) {
        return sst_request_fail_io(request, "write the journal", error);
    }

    if (!write_program(request, file, after)) {
        (void)sst_history_move(&live->history, live->history.cursor - 1);
        return false;
    }
    return sst_live_changed(request, NULL);
}

// What has been saved to the file by other means is in no history, and so is never overwritten.
static bool restore_file(sst_request *request, const sst_change *change, bool redo)
{
    const sst_text *expected = redo ? &change->removed : &change->inserted;
    const sst_text *wanted = redo ? &change->inserted : &change->removed;
    sst_arena arena = {0};
    const char *folder = sst_file_folder(&arena, sst_live_of(request->runtime)->scene);
    const char *file = sst_file_join(&arena, folder, change->file);

    bool done = may_write_program(request, file);
    if (done && sst_file_exists(file) && !sst_file_has(file, expected->items, expected->count) &&
        !sst_file_has(file, wanted->items, wanted->count)) {
        done = sst_request_fail(request, SST_REQUEST_CONFLICT,
                                "%s has changed on disk since that step; %s with `skip` leaves the "
                                "file as it is and passes over the step",
                                file, redo ? "Redo" : "Undo");
    }
    done = done && write_program(request, file, wanted);
    sst_arena_free(&arena);
    return done;
}

bool sst_live_undo(sst_request *request, bool redo, bool skip_file)
{
    sst_live *live = sst_live_of(request->runtime);
    sst_history *history = &live->history;
    size_t cursor = sst_history_step(history, redo);
    if (cursor == history->cursor) {
        return sst_request_fail(request, SST_REQUEST_CONFLICT, "there is nothing to %s",
                                redo ? "redo" : "undo");
    }

    // The change of a program's file is a step of its own.
    const sst_change *first = &history->changes.items[SST_MIN(cursor, history->cursor)];
    if (first->file && !skip_file && !restore_file(request, first, redo)) {
        return false;
    }

    int error = sst_history_move(history, cursor);
    if (error) {
        return sst_request_fail_io(request, "write the journal", error);
    }

    live->stale |= !first->file;
    sst_live_judge(live);
    return sst_live_changed(request, NULL);
}
