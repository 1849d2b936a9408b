// The text of a layer, the changes that led to it, and the text that its file has. With a journal,
// all three outlast the process. docs/serving.md lists the records.
#pragma once

#include "serve/twin/journal.h"

// One change, with all that it takes to undo and redo it. The history owns its texts.
typedef struct {
    char *label;
    bool joined; // With the change before it, it makes one step of undo.

    // NULL for a splice of the layer. Otherwise the file of a program, as seen from the layer's
    // folder; `removed` and `inserted` are then its whole text before and after.
    char *file;
    size_t at;
    sst_text removed, inserted;
} sst_change;

// Zeroed is empty, and has no journal.
typedef struct {
    bool started;
    sst_text text;  // The layer as it is now.
    sst_text saved; // The layer as its file has it.
    SST_VECTOR(sst_change) changes;
    size_t cursor; // How many of the changes are in force. The rest have been undone.
    sst_journal journal;
    size_t compact_size; // The journal's size after it was last compacted.
} sst_history;

// Replays a journal; without one, the history is not `started`. False after reporting an error.
bool sst_history_open(sst_history *history, const char *journal, sst_findings *findings);
void sst_history_free(sst_history *history);

void sst_history_start(sst_history *history, const sst_text *text);

// Each returns 0 or an errno value, and on failure changes nothing. sst_history_change_file only
// records the change; the caller writes the program's file.
int sst_history_change(sst_history *history, const sst_text *text, const char *label, bool joined);
int sst_history_change_file(sst_history *history, const char *file, const sst_text *before,
                            const sst_text *after, const char *label);
int sst_history_move(sst_history *history, size_t cursor);
int sst_history_note_saved(sst_history *history, const sst_text *text);

// Where the cursor is after one step of undo or redo; where it is now, if there is none.
size_t sst_history_step(const sst_history *history, bool forward);

// The text at a cursor, which the caller frees.
sst_text sst_history_text_at(const sst_history *history, size_t cursor);

static inline bool sst_same_text(const sst_text *a, const sst_text *b)
{
    return a->count == b->count && (!a->count || memcmp(a->items, b->items, a->count) == 0);
}

// A copy of the bytes, with a NUL after them, which the caller frees.
static inline sst_text sst_text_of(const char *bytes, size_t size)
{
    sst_text text = {0};
    sst_text_append(&text, bytes, size);
    sst_text_string(&text);
    return text;
}
