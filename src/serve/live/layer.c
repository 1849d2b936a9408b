#include "serve/live/layer.h"

#include <errno.h>

#include "base/assert.h"
#include "base/json.h"
#include "physics/import/formats.h"
#include "serve/twin/merge.h"
#include "serve/twin/rules.h"
#include "usd/layer/edit/editor.h"

// After so many in a row, the edits of untrusted programs join into one step of undo, so that they
// cannot push a person's steps out of the journal.
enum { MOST_PROGRAM_STEPS = 100 };

static const char change_on_disk[] = "Change on disk";

bool sst_edited_layer_open(sst_edited_layer *layer, const char *file, const char *journal,
                           bool loose_separators, sst_finding_sets *findings, sst_findings *errors)
{
    *layer = (sst_edited_layer){.file = file,
                                .loose_separators = loose_separators,
                                .findings = findings,
                                .binary = sst_has_extension(file, ".usdc"), // Until it is read.
                                .conflicts = json_array()};
    return !journal || sst_history_open(&layer->history, journal, errors);
}

void sst_edited_layer_free(sst_edited_layer *layer)
{
    sst_history_free(&layer->history);
    free(layer->disk.items);
    free(layer->merged.items);
    json_decref(layer->conflicts);
    free(layer->gesture);
}

const sst_text *sst_edited_layer_text(const sst_edited_layer *layer)
{
    return layer->merged.items ? &layer->merged : &layer->history.text;
}

bool sst_edited_layer_is_editable(const sst_edited_layer *layer)
{
    return layer->history.started;
}

bool sst_edited_layer_is_readable(const sst_edited_layer *layer)
{
    return json_object_size(layer->findings->unread) == 0;
}

bool sst_edited_layer_is_unsaved(const sst_edited_layer *layer)
{
    return !sst_same_text(sst_edited_layer_text(layer), &layer->disk);
}

bool sst_edited_layer_matches_file(const sst_edited_layer *layer)
{
    return sst_edited_layer_is_readable(layer) && !sst_edited_layer_is_unsaved(layer);
}

bool sst_edited_layer_has_conflict(const sst_edited_layer *layer)
{
    return sst_edited_layer_is_readable(layer) && json_array_size(layer->conflicts) > 0;
}

static void set_text(sst_text *place, sst_text text)
{
    free(place->items);
    *place = text;
}

// ---- Steps of undo ----

bool sst_edited_layer_joins_step(const sst_edited_layer *layer, const char *gesture, bool untrusted)
{
    // A person's edit never shares a step with the edit of an untrusted program.
    if (untrusted != (layer->program_steps > 0)) {
        return false;
    }
    if (untrusted && layer->program_steps >= MOST_PROGRAM_STEPS) {
        return true;
    }
    return gesture && layer->gesture && sst_equal(gesture, layer->gesture);
}

void sst_edited_layer_note_edit(sst_edited_layer *layer, const char *gesture, bool untrusted)
{
    free(layer->gesture);
    layer->gesture = gesture ? sst_duplicate(gesture) : NULL;
    layer->program_steps = untrusted ? layer->program_steps + 1 : 0;
}

// Makes a text the present one, by a step of undo of its own. Returns 0 or an errno value.
static int change_text(sst_edited_layer *layer, const sst_text *text, const char *label)
{
    if (sst_same_text(text, &layer->history.text)) {
        return 0;
    }
    layer->stale = true;
    sst_edited_layer_note_edit(layer, NULL, false);
    return sst_history_change(&layer->history, text, label, false);
}

// ---- Reading ----

// NULL if the text does not parse.
static sst_document *parse(const sst_edited_layer *layer, const sst_text *text)
{
    sst_document *document;
    sst_document_from_text(layer->file, text, (sst_sink){0}, layer->loose_separators, &document);
    return document;
}

// Whether parsing `text` and printing it again gives `printed`.
static bool prints_as(const sst_edited_layer *layer, const sst_text *text, const sst_text *printed)
{
    sst_document *document = parse(layer, text);
    sst_output memory = {0};
    bool same = document && sst_layer_write(document->layer, SST_USDA, &memory) &&
                sst_same_text(&memory.buffer, printed);
    sst_output_discard(&memory);
    sst_document_close(document);
    return same;
}

// A binary file forgets the layout of the text that was saved to it, and that must not count as a
// change. This finds the text of the history that the file holds, or else returns `printed`.
static const sst_text *with_known_layout(const sst_edited_layer *layer, const sst_text *printed)
{
    const sst_history *history = &layer->history;
    if (sst_same_text(printed, &history->saved) || prints_as(layer, &history->saved, printed)) {
        return &history->saved;
    }

    // The file has the present text if the process ended in the middle of a save.
    return prints_as(layer, &history->text, printed) ? &history->text : printed;
}

// Updates `disk`, or else leaves the reasons for the failure in the set `unread`.
static sst_status read_file(sst_edited_layer *layer)
{
    sst_finding_sets *findings = layer->findings;
    sst_finding_sets_replace(findings, findings->unread, NULL);
    json_t *former = sst_finding_sets_redirect(findings, findings->unread);
    sst_document *document;
    sst_status status = sst_document_read(layer->file, sst_finding_sets_sink(findings),
                                          layer->loose_separators, &document);
    sst_finding_sets_redirect(findings, former);
    if (status) {
        return status;
    }

    // Composing the stage reports the file's warnings.
    sst_finding_sets_replace(findings, findings->unread, NULL);

    const sst_text *text = &document->text;
    layer->binary = document->binary != NULL;
    if (layer->binary && layer->history.started) {
        text = with_known_layout(layer, text);
    }
    set_text(&layer->disk, sst_text_of(text->items, text->count));
    sst_document_close(document);
    return SST_OK;
}

void sst_edited_layer_reread(sst_edited_layer *layer)
{
    const sst_history *history = &layer->history;
    SST_ASSERT(history->started);
    read_file(layer);

    // A file that has never parsed in this session counts as having what was last saved to it.
    if (!layer->disk.items) {
        layer->disk = sst_text_of(history->saved.items, history->saved.count);
    }
    sst_edited_layer_merge(layer);
}

sst_status sst_edited_layer_read(sst_edited_layer *layer, size_t size)
{
    if (layer->history.started) {
        sst_edited_layer_reread(layer);
        return SST_OK;
    }

    // An edit is USD, so it must never be saved over a file of another format.
    if (!sst_has_extension(layer->file, ".usdz") && !sst_is_imported_file(layer->file) &&
        size <= SST_LARGEST_EDITED) {
        sst_status status = read_file(layer);
        if (status) {
            return status;
        }
        sst_history_start(&layer->history, &layer->disk);
        sst_edited_layer_merge(layer);
    }
    layer->stale = true;
    return SST_OK;
}

// ---- Merging ----

static sst_text merge_with_disk(const sst_edited_layer *layer, const sst_text *mine,
                                sst_side winner, json_t *conflicts)
{
    return sst_merge(&layer->history.saved, mine, &layer->disk, winner, conflicts);
}

// If the process ends between the two records, the next merge finds the file's changes made.
int sst_edited_layer_commit_merge(sst_edited_layer *layer)
{
    if (!layer->merged.items) {
        return 0;
    }

    int error = change_text(layer, &layer->merged, change_on_disk);
    if (!error) {
        error = sst_history_note_saved(&layer->history, &layer->disk);
    }
    if (!error) {
        set_text(&layer->merged, (sst_text){0});
    }
    return error;
}

void sst_edited_layer_print_conflicts(const sst_edited_layer *layer, sst_text *text)
{
    enum { MOST_NAMED = 3 };
    size_t count = json_array_size(layer->conflicts);
    for (size_t i = 0; i < SST_MIN(count, MOST_NAMED); i++) {
        const json_t *conflict = json_array_get(layer->conflicts, i);
        const char *field = json_string_value(json_object_get(conflict, "field"));
        sst_text_format(text, "%s%s", i ? ", " : "", sst_json_text_at(conflict, "path"));
        if (field) {
            sst_text_format(text, " (%s)", field);
        }
    }

    if (count > MOST_NAMED) {
        sst_text_format(text, " and %zu more", count - MOST_NAMED);
    }
}

static bool redo_would_conflict(const sst_edited_layer *layer)
{
    json_t *conflicts = json_array();
    sst_text redone = sst_history_text_at(&layer->history, layer->history.changes.count);
    sst_text merged = merge_with_disk(layer, &redone, SST_MINE, conflicts);
    bool any = json_array_size(conflicts) > 0;

    free(merged.items);
    free(redone.items);
    json_decref(conflicts);
    return any;
}

// Committing a merge drops the steps that Redo would restore. If Undo has just taken an edit out of
// a conflict, that edit would be lost, so the merge waits for the next edit.
static bool must_keep_redo(const sst_edited_layer *layer, bool was_unmerged)
{
    const sst_history *history = &layer->history;
    bool can_redo = history->cursor < history->changes.count;
    return can_redo && !sst_same_text(&layer->disk, &history->text) &&
           (was_unmerged || redo_would_conflict(layer));
}

static void update_findings(const sst_edited_layer *layer)
{
    sst_finding_sets_withdraw(layer->findings, &sst_rule_edit_conflict);
    if (sst_edited_layer_has_conflict(layer)) {
        sst_text names = {0};
        sst_edited_layer_print_conflicts(layer, &names);
        sst_finding_sets_report(layer->findings, &sst_rule_edit_conflict, layer->file,
                                "the file and an unsaved edit have both changed %s", names.items);
        free(names.items);
    }

    if (!sst_edited_layer_is_unsaved(layer)) {
        sst_finding_sets_withdraw(layer->findings, &sst_rule_not_lasting);
    }
}

void sst_edited_layer_merge(sst_edited_layer *layer)
{
    // Forget the last merge.
    bool was_unmerged = layer->merged.items || json_array_size(layer->conflicts) > 0;
    layer->stale |= layer->merged.items != NULL;
    set_text(&layer->merged, (sst_text){0});
    json_array_clear(layer->conflicts);

    if (!sst_same_text(&layer->disk, &layer->history.saved)) {
        layer->merged = merge_with_disk(layer, &layer->history.text, SST_MINE, layer->conflicts);
    }

    if (json_array_size(layer->conflicts) > 0) {
        set_text(&layer->merged, (sst_text){0});
    } else if (layer->merged.items) {
        layer->stale = true;

        // If the journal cannot take the merge now, the merge waits for the next edit too.
        if (!must_keep_redo(layer, was_unmerged)) {
            (void)sst_edited_layer_commit_merge(layer);
        }
    }
    update_findings(layer);
}

// Merges in two steps of undo: first with the values that lose the conflict, and then with the
// values that win. One Undo then brings back exactly what was replaced.
static int resolve_conflict(sst_edited_layer *layer, sst_side winner, const char *label)
{
    sst_history *history = &layer->history;
    size_t cursor = history->cursor;
    sst_side loser = winner == SST_MINE ? SST_THEIRS : SST_MINE;
    sst_text losing = merge_with_disk(layer, &history->text, loser, NULL);
    sst_text winning = merge_with_disk(layer, &history->text, winner, NULL);

    int error = change_text(layer, &losing, change_on_disk);
    if (!error) {
        error = change_text(layer, &winning, label);
    }
    if (!error) {
        error = sst_history_note_saved(history, &layer->disk);
    }
    if (error && history->cursor != cursor) {
        (void)sst_history_move(history, cursor);
    }

    free(losing.items);
    free(winning.items);
    return error;
}

int sst_edited_layer_keep_edits(sst_edited_layer *layer)
{
    if (json_array_size(layer->conflicts) > 0) {
        return resolve_conflict(layer, SST_MINE, "Keep mine");
    }
    return sst_edited_layer_commit_merge(layer);
}

int sst_edited_layer_revert(sst_edited_layer *layer)
{
    if (sst_edited_layer_has_conflict(layer)) {
        return resolve_conflict(layer, SST_THEIRS, "Take the file's");
    }
    if (!sst_edited_layer_is_unsaved(layer)) {
        return 0;
    }

    int error = sst_edited_layer_commit_merge(layer);
    if (error) {
        return error;
    }
    return change_text(layer, &layer->disk, "Revert");
}

// ---- Writing ----

// The text goes through the file's own document, which knows the types of metadata that text
// forgets.
static int replace_binary(const sst_edited_layer *layer)
{
    sst_document *document;
    sst_status status = sst_document_read(layer->file, (sst_sink){0}, false, &document);
    if (!status) {
        sst_edit_begin(document, "/");
        sst_edit_replace(document, (sst_span){0, (uint32_t)document->text.count},
                         layer->history.text.items);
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

static int create_binary(const sst_edited_layer *layer)
{
    sst_document *document = parse(layer, &layer->history.text);
    sst_output memory = {0};
    int error = EINVAL;
    if (document && sst_layer_write(document->layer, SST_USDC, &memory)) {
        error = sst_file_write(layer->file, memory.buffer.items, memory.buffer.count);
    }

    sst_output_discard(&memory);
    sst_document_close(document);
    return error;
}

int sst_edited_layer_write(const sst_edited_layer *layer)
{
    if (!layer->binary) {
        return sst_file_write(layer->file, layer->history.text.items, layer->history.text.count);
    }
    if (sst_edited_layer_is_readable(layer)) {
        return replace_binary(layer);
    }
    return create_binary(layer);
}
