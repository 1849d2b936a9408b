// The root layer of a served scene, which takes the edits: its history, the text that its file has,
// and the three-way merge of the two. It knows nothing of stages, worlds or requests.
//
// The base of the merge is `history.saved`, "mine" is `history.text`, and "theirs" is `disk`. Once
// the layer is editable, exactly one of these holds between calls:
// - `disk` equals the base, so there is nothing to merge.
// - The merge is clean, but the history has yet to take it. The scene runs `merged`.
// - The merge has `conflicts`. The scene runs "mine" until a side is chosen.
// Whoever changes the history must first commit the merge, unless the change is an undo or a redo,
// and must merge again after a change of the text.
#pragma once

#include "serve/live/findings.h"
#include "serve/twin/history.h"

enum { SST_LARGEST_EDITED = 64 << 20 }; // In bytes.

typedef struct sst_edited_layer {
    // These never change.
    const char *file;
    bool loose_separators;
    sst_finding_sets *findings; // The layer keeps the set `unread`, and reports its conflicts.

    sst_history history; // It is not started if the layer cannot be edited.
    bool binary;
    sst_text disk;     // What the file had when it last parsed.
    sst_text merged;   // Zeroed unless a clean merge waits.
    json_t *conflicts; // As sst_merge lists them.

    // The text may differ from the one that was last composed. Whoever composes it clears this.
    bool stale;

    // These decide whether the next edit joins the last step of undo.
    char *gesture;        // Of the last edit; NULL if it had none.
    size_t program_steps; // How many of the last edits in a row came from untrusted programs.
} sst_edited_layer;

// Replays the journal, which may be NULL. Returns false after reporting an error to `errors`. Free
// the layer in either case; a zeroed one may be freed too.
bool sst_edited_layer_open(sst_edited_layer *layer, const char *file, const char *journal,
                           bool loose_separators, sst_finding_sets *findings, sst_findings *errors);
void sst_edited_layer_free(sst_edited_layer *layer);

// Reads the file, which has `size` bytes, and merges it with the edits. A package or a huge file
// is not read, and stays uneditable. This fails only where there is no history to go on with.
sst_status sst_edited_layer_read(sst_edited_layer *layer, size_t size);

// The same for a layer that is editable already.
void sst_edited_layer_reread(sst_edited_layer *layer);

const sst_text *sst_edited_layer_text(const sst_edited_layer *layer); // As the scene runs it.
bool sst_edited_layer_is_editable(const sst_edited_layer *layer);
bool sst_edited_layer_is_readable(const sst_edited_layer *layer); // The file parsed last time.
bool sst_edited_layer_is_unsaved(const sst_edited_layer *layer);
bool sst_edited_layer_matches_file(const sst_edited_layer *layer); // Readable, and not unsaved.
bool sst_edited_layer_has_conflict(const sst_edited_layer *layer); // With a readable file.

// Appends the paths of the first few conflicts.
void sst_edited_layer_print_conflicts(const sst_edited_layer *layer, sst_text *text);

// Merges the file's changes with the edits. A clean merge usually becomes a step of undo at once.
void sst_edited_layer_merge(sst_edited_layer *layer);

// Each of these returns 0 or an errno value of the journal. The first puts `merged` in the history.
// The second ends any conflict in favour of the edits. The third ends a conflict in favour of the
// file, or without a conflict goes back to the file's text. Merge again after the last two.
int sst_edited_layer_commit_merge(sst_edited_layer *layer);
int sst_edited_layer_keep_edits(sst_edited_layer *layer);
int sst_edited_layer_revert(sst_edited_layer *layer);

// Writes `history.text` to the file, in the file's format. Returns 0 or an errno value.
int sst_edited_layer_write(const sst_edited_layer *layer);

// Whether an edit joins the last step of undo; and notes who has changed the history.
bool sst_edited_layer_joins_step(const sst_edited_layer *layer, const char *gesture,
                                 bool untrusted);
void sst_edited_layer_note_edit(sst_edited_layer *layer, const char *gesture, bool untrusted);
