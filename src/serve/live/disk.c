// The file of a served scene: taking in what another program has saved, and saving.
//
// The history has the text that the file last had, which is the base, and my edits of it. While the
// file differs from that base, each change to either side is judged by a merge. A clean merge
// becomes a step of undo. With a conflict, the scene stays as I have it until a side is chosen.
#include <errno.h>

#include "serve/live/live.h"
#include "serve/twin/merge.h"
#include "serve/twin/rules.h"
#include "usd/layer/edit/editor.h"

static const char change_on_disk[] = "Change on disk";

const sst_text *sst_live_text(const sst_live *live)
{
    return live->merged.items ? &live->merged : &live->history.text;
}

bool sst_live_is_unsaved(const sst_live *live)
{
    return !sst_same_text(sst_live_text(live), &live->disk);
}

static bool is_readable(const sst_live *live)
{
    return json_object_size(live->unread) == 0;
}

bool sst_live_has_conflict(const sst_live *live)
{
    return is_readable(live) && json_array_size(live->conflicts) > 0;
}

bool sst_live_matches_file(const sst_live *live)
{
    return is_readable(live) && !sst_live_is_unsaved(live);
}

static void set_text(sst_text *place, sst_text text)
{
    free(place->items);
    *place = text;
}

// ---- Reading ----

static sst_document *open_text(const sst_live *live, const sst_text *text)
{
    sst_document *document;
    sst_document_from_text(live->scene, text, (sst_sink){0}, live->options.open.loose_separators,
                           &document);
    return document;
}

// A binary file forgets the layout of the text that was saved to it, which is no change.
static bool is_print_of(const sst_live *live, const sst_text *printed, const sst_text *text)
{
    sst_document *document = open_text(live, text);
    sst_output memory = {0};
    bool same = document && sst_layer_write(document->layer, SST_USDA, &memory) &&
                sst_same_text(&memory.buffer, printed);
    sst_output_discard(&memory);
    sst_document_close(document);
    return same;
}

// The file has the present text if the process ended in the middle of a save.
static const sst_text *with_known_layout(const sst_live *live, const sst_text *printed)
{
    const sst_history *history = &live->history;
    if (sst_same_text(printed, &history->saved) || is_print_of(live, printed, &history->saved)) {
        return &history->saved;
    }
    return is_print_of(live, printed, &history->text) ? &history->text : printed;
}

// Brings `disk` up to date, or else `unread`.
static sst_status read_file(sst_live *live)
{
    json_t *hearing = live->hearing;
    live->unshown |= !is_readable(live);
    json_object_clear(live->unread);
    live->hearing = live->unread;
    sst_document *document;
    sst_status status = sst_document_read(live->scene, (sst_sink){sst_live_hear, live},
                                          live->options.open.loose_separators, &document);
    live->hearing = hearing;
    if (status) {
        return status;
    }

    json_object_clear(live->unread); // Composing reports the warnings.

    const sst_text *text = &document->text;
    live->binary = document->binary != NULL;
    if (live->binary && live->history.started) {
        text = with_known_layout(live, text);
    }
    set_text(&live->disk, sst_text_of(text->items, text->count));
    sst_document_close(document);
    return SST_OK;
}

sst_status sst_live_read_scene(sst_live *live)
{
    sst_history *history = &live->history;
    const struct stat *seen = &live->files.items[0].seen;
    if (!history->started &&
        (sst_has_extension(live->scene, ".usdz") || seen->st_size > SST_LARGEST_EDITED)) {
        live->stale = true;
        return SST_OK;
    }

    sst_status status = read_file(live);
    if (!history->started) {
        if (status) {
            return status;
        }
        sst_history_start(history, &live->disk);
        live->stale = true;
    }

    if (!live->disk.items) {
        live->disk = sst_text_of(history->saved.items, history->saved.count);
    }
    sst_live_judge(live);
    return SST_OK;
}

// ---- Merging ----

static sst_text merge(const sst_live *live, const sst_text *mine, sst_side winner,
                      json_t *conflicts)
{
    return sst_merge(&live->history.saved, mine, &live->disk, winner, conflicts);
}

// Makes a text the present one by a step of undo. Returns 0 or an errno value, like those below.
static int take_text(sst_live *live, const sst_text *text, const char *label)
{
    if (sst_same_text(text, &live->history.text)) {
        return 0;
    }
    live->stale = true;
    sst_live_end_gesture(live);
    return sst_history_change(&live->history, text, label, false);
}

// If the process ends between the two records, the next merge finds the file's changes made.
int sst_live_take_merge(sst_live *live)
{
    if (!live->merged.items) {
        return 0;
    }
    int error = take_text(live, &live->merged, change_on_disk);
    if (!error) {
        error = sst_history_note_saved(&live->history, &live->disk);
    }
    if (!error) {
        set_text(&live->merged, (sst_text){0});
    }
    return error;
}

// Takes the rest of both sides in two steps: first with the values that lose, and then with those
// that win. So one step of undo brings back exactly what was replaced.
static int take_side(sst_live *live, sst_side winner, const char *label)
{
    sst_history *history = &live->history;
    size_t cursor = history->cursor;
    sst_text lost = merge(live, &history->text, winner == SST_MINE ? SST_THEIRS : SST_MINE, NULL);
    sst_text won = merge(live, &history->text, winner, NULL);

    int error = take_text(live, &lost, change_on_disk);
    if (!error) {
        error = take_text(live, &won, label);
    }
    if (!error) {
        error = sst_history_note_saved(history, &live->disk);
    }
    if (error && history->cursor != cursor) {
        (void)sst_history_move(history, cursor);
    }
    free(lost.items);
    free(won.items);
    return error;
}

static void print_conflicts(sst_text *text, const json_t *conflicts)
{
    enum { MOST_NAMED = 3 };
    size_t count = json_array_size(conflicts);
    for (size_t i = 0; i < SST_MIN(count, MOST_NAMED); i++) {
        const json_t *it = json_array_get(conflicts, i);
        const char *field = json_string_value(json_object_get(it, "field"));
        sst_text_format(text, "%s%s", i ? ", " : "",
                        json_string_value(json_object_get(it, "path")));
        if (field) {
            sst_text_format(text, " (%s)", field);
        }
    }
    if (count > MOST_NAMED) {
        sst_text_format(text, " and %zu more", count - MOST_NAMED);
    }
}

static bool redo_would_conflict(const sst_live *live)
{
    json_t *conflicts = json_array();
    sst_text redone = sst_history_text_at(&live->history, live->history.changes.count);
    free(merge(live, &redone, SST_MINE, conflicts).items);
    bool any = json_array_size(conflicts) > 0;
    free(redone.items);
    json_decref(conflicts);
    return any;
}

static void report_standing(sst_live *live)
{
    sst_live_withdraw(live, &sst_rule_edit_conflict);
    if (sst_live_has_conflict(live)) {
        sst_text names = {0};
        print_conflicts(&names, live->conflicts);
        sst_live_report(live, &sst_rule_edit_conflict,
                        "the file and an unsaved edit have both changed %s", names.items);
        free(names.items);
    }
    if (!sst_live_is_unsaved(live)) {
        sst_live_withdraw(live, &sst_rule_not_lasting);
    }
}

void sst_live_judge(sst_live *live)
{
    const sst_history *history = &live->history;
    bool was_apart = live->merged.items || json_array_size(live->conflicts) > 0;
    live->stale |= live->merged.items != NULL;
    set_text(&live->merged, (sst_text){0});
    json_array_clear(live->conflicts);

    if (!sst_same_text(&live->disk, &history->saved)) {
        live->merged = merge(live, &history->text, SST_MINE, live->conflicts);
    }
    if (json_array_size(live->conflicts) > 0) {
        set_text(&live->merged, (sst_text){0});
    } else if (live->merged.items) {
        // A new step would drop the edit that Undo has just taken out of a conflict. So the merge
        // waits for the next edit, as it does if the journal cannot take it now.
        bool can_redo = history->cursor < history->changes.count;
        bool waits = can_redo && !sst_same_text(&live->disk, &history->text) &&
                     (was_apart || redo_would_conflict(live));
        if (!waits) {
            (void)sst_live_take_merge(live);
        }
        live->stale = true;
    }
    report_standing(live);
}

// ---- Saving and reverting ----

// By way of the file's own document, which knows the types of metadata that text forgets.
static int replace_binary(const sst_live *live)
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
    if (!status) {
        status = sst_document_save(document, NULL);
    }
    int error = status == SST_ERROR_IO && errno ? errno : EINVAL;
    sst_document_close(document);
    return status ? error : 0;
}

static int create_binary(const sst_live *live)
{
    sst_document *document = open_text(live, &live->history.text);
    sst_output memory = {0};
    int error = EINVAL;
    if (document && sst_layer_write(document->layer, SST_USDC, &memory)) {
        error = sst_file_write(live->scene, memory.buffer.items, memory.buffer.count);
    }
    sst_output_discard(&memory);
    sst_document_close(document);
    return error;
}

static int write_scene(const sst_live *live)
{
    if (!live->binary) {
        return sst_file_write(live->scene, live->history.text.items, live->history.text.count);
    }
    return is_readable(live) ? replace_binary(live) : create_binary(live);
}

static bool refuse_unreadable(sst_request *request, const char *consequence)
{
    const sst_live *live = sst_live_of(request->runtime);
    const json_t *fault = sst_first_error(live->unread, NULL);
    json_int_t line = json_integer_value(json_object_get(fault, "line"));
    sst_text place = {0};
    if (line) {
        sst_text_format(&place, "line %lld: ", line);
    }
    sst_request_fail(request, SST_REQUEST_CONFLICT, "%s cannot be read, so %s: %s%s",
                     sst_file_name(live->scene), consequence, sst_text_string(&place),
                     fault ? json_string_value(json_object_get(fault, "message")) : "");
    free(place.items);
    return false;
}

static bool refuse_conflict(sst_request *request)
{
    const sst_live *live = sst_live_of(request->runtime);
    sst_text names = {0};
    print_conflicts(&names, live->conflicts);
    sst_request_fail(request, SST_REQUEST_CONFLICT,
                     "%s has changed on disk, and so has an unsaved edit, at %s; Revert takes the "
                     "file's values there, and Save with `force` keeps yours",
                     sst_file_name(live->scene), names.items);
    free(names.items);
    return false;
}

bool sst_live_save(sst_request *request, bool force)
{
    sst_live *live = sst_live_of(request->runtime);
    sst_history *history = &live->history;
    sst_live_read_scene(live);

    // A file that has gone is written again. One that is there may be somebody's half-typed work.
    struct stat status;
    if (!is_readable(live) && (stat(live->scene, &status) == 0 || errno != ENOENT)) {
        return refuse_unreadable(request, "it is left as it is until you mend it or delete it");
    }
    if (sst_live_has_conflict(live) && !force) {
        return refuse_conflict(request);
    }
    if (sst_live_matches_file(live)) {
        return sst_live_changed(request, NULL);
    }
    if (!sst_request_can_write(request, live->scene)) {
        return false;
    }

    int error = json_array_size(live->conflicts) > 0 ? take_side(live, SST_MINE, "Keep mine")
                                                     : sst_live_take_merge(live);
    if (error) {
        sst_live_judge(live);
        return sst_request_fail_io(request, "write the journal", error);
    }

    const char *step = "save the scene";
    error = write_scene(live);
    if (!error) {
        step = "write the journal, though the scene is saved";
        error = sst_history_note_saved(history, &history->text);
    }
    sst_live_read_scene(live);
    live->next_look = 0;
    return error ? sst_request_fail_io(request, step, error) : sst_live_changed(request, NULL);
}

bool sst_live_revert(sst_request *request)
{
    sst_live *live = sst_live_of(request->runtime);

    sst_live_read_scene(live);
    if (!is_readable(live)) {
        return refuse_unreadable(request, "there is nothing to go back to");
    }

    int error = 0;
    if (sst_live_has_conflict(live)) {
        error = take_side(live, SST_THEIRS, "Take the file's");
    } else if (sst_live_is_unsaved(live)) {
        error = sst_live_take_merge(live);
        if (!error) {
            error = take_text(live, &live->disk, "Revert");
        }
    }
    sst_live_judge(live);
    return error ? sst_request_fail_io(request, "write the journal", error)
                 : sst_live_changed(request, NULL);
}
