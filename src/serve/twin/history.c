// The records of the journal. Each has a "kind", and the first is always a start.
//
//   kind      other keys of the head          payload
//   start     version                         the oldest text of the layer
//   edit      label, at, removed, joined?     the text that replaces `removed` bytes at `at`
//   file      at, removed                     the same, to turn the present text into the file's
//   program   label, named, removed           a file's name, its old text and its new text; `named`
//                                             and `removed` are the sizes of the first two
//   move      to                              none; `to` is the cursor after an undo or redo
#include "serve/twin/history.h"

#include <errno.h>

#include "base/assert.h"
#include "base/json.h"

enum { JOURNAL_VERSION = 1 };

// A journal is compacted to this many steps of undo, once it has doubled and grown by this much.
enum { KEPT_STEPS = 1000, JOURNAL_GROWTH = 4 << 20 };

// At `at`, `removed` bytes give way to the `size` bytes of `inserted`.
typedef struct {
    size_t at, removed;
    const char *inserted;
    size_t size;
} text_splice;

// The one splice that turns a text into another, and keeps what they share at both ends.
static text_splice difference(const sst_text *from, const sst_text *to)
{
    size_t shorter = SST_MIN(from->count, to->count);
    size_t head = 0;
    size_t tail = 0;
    while (head < shorter && from->items[head] == to->items[head]) {
        head++;
    }
    while (head + tail < shorter &&
           from->items[from->count - 1 - tail] == to->items[to->count - 1 - tail]) {
        tail++;
    }
    return (text_splice){head, from->count - head - tail, to->items + head,
                         to->count - head - tail};
}

static void apply(sst_text *text, text_splice splice)
{
    SST_ASSERT(splice.at + splice.removed <= text->count);
    sst_text_room(text, splice.size);
    memmove(text->items + splice.at + splice.size, text->items + splice.at + splice.removed,
            text->count - splice.at - splice.removed);
    sst_copy(text->items + splice.at, splice.inserted, splice.size);
    text->count += splice.size - splice.removed;
    sst_text_string(text);
}

// What a change, or its undoing, does to the layer. A change to a program does nothing to it.
static text_splice splice_of(const sst_change *change, bool forward)
{
    if (change->file) {
        return (text_splice){0};
    }
    const sst_text *from = forward ? &change->removed : &change->inserted;
    const sst_text *to = forward ? &change->inserted : &change->removed;
    return (text_splice){change->at, from->count, to->items, to->count};
}

// Turns the text at one cursor into the text at another.
static void travel(const sst_history *history, sst_text *text, size_t from, size_t to)
{
    SST_ASSERT(from <= history->changes.count && to <= history->changes.count);
    while (from > to) {
        apply(text, splice_of(&history->changes.items[--from], false));
    }
    while (from < to) {
        apply(text, splice_of(&history->changes.items[from++], true));
    }
}

sst_text sst_history_text_at(const sst_history *history, size_t cursor)
{
    sst_text text = sst_text_of(history->text.items, history->text.count);
    travel(history, &text, history->cursor, cursor);
    return text;
}

size_t sst_history_step(const sst_history *history, bool forward)
{
    size_t at = history->cursor;
    size_t end = forward ? history->changes.count : 0;
    while (at != end) {
        at = forward ? at + 1 : at - 1;
        if (at == end || !history->changes.items[at].joined) {
            break;
        }
    }
    return at;
}

static void free_change(sst_change *change)
{
    free(change->label);
    free(change->file);
    free(change->removed.items);
    free(change->inserted.items);
}

static void drop_changes(sst_history *history, size_t from)
{
    while (history->changes.count > from) {
        free_change(&history->changes.items[--history->changes.count]);
    }
}

// The history takes over the change, which replaces any that were undone.
static void push_change(sst_history *history, sst_change change)
{
    drop_changes(history, history->cursor);
    SST_PUSH(&history->changes, change);
    history->cursor++;
}

static void push_edit(sst_history *history, text_splice splice, const char *label, bool joined)
{
    push_change(history, (sst_change){.label = sst_duplicate(label),
                                      .joined = joined,
                                      .at = splice.at,
                                      .removed = sst_text_of(history->text.items + splice.at,
                                                             splice.removed),
                                      .inserted = sst_text_of(splice.inserted, splice.size)});
    apply(&history->text, splice);
}

static void move_cursor(sst_history *history, size_t cursor)
{
    travel(history, &history->text, history->cursor, cursor);
    history->cursor = cursor;
}

// The splice turns the present text into the file's.
static void set_saved(sst_history *history, text_splice splice)
{
    sst_text saved = sst_text_of(history->text.items, history->text.count);
    apply(&saved, splice);
    free(history->saved.items);
    history->saved = saved;
}

void sst_history_start(sst_history *history, const sst_text *text)
{
    history->started = true;
    history->text = sst_text_of(text->items, text->count);
    history->saved = sst_text_of(text->items, text->count);
}

// SIZE_MAX, which passes no check of a size, where the head has no such integer.
static size_t size_in(const json_t *head, const char *key)
{
    const json_t *value = json_object_get(head, key);
    return json_is_integer(value) ? (size_t)json_integer_value(value) : SIZE_MAX;
}

// Each replay function returns false for a record that makes no sense where it stands.
static bool replay_program(sst_history *history, sst_record record, const char *label)
{
    size_t named = size_in(record.head, "named");
    size_t removed = size_in(record.head, "removed");
    if (!label || named > record.size || removed > record.size - named) {
        return false;
    }

    const char *before = record.payload + named;
    push_change(history, (sst_change){.label = sst_duplicate(label),
                                      .file = sst_text_of(record.payload, named).items,
                                      .removed = sst_text_of(before, removed),
                                      .inserted = sst_text_of(before + removed,
                                                              record.size - named - removed)});
    return true;
}

static bool replay_start(sst_history *history, sst_record record)
{
    if (size_in(record.head, "version") != JOURNAL_VERSION) {
        return false;
    }
    sst_history_start(history, &(sst_text){(char *)record.payload, record.size, 0});
    return true;
}

static bool replay_move(sst_history *history, sst_record record)
{
    size_t cursor = size_in(record.head, "to");
    if (cursor > history->changes.count) {
        return false;
    }
    move_cursor(history, cursor);
    return true;
}

static bool replay(void *user, sst_record record)
{
    sst_history *history = user;
    const char *kind = sst_json_text_at(record.head, "kind");
    const char *label = json_string_value(json_object_get(record.head, "label"));
    if (!history->started) {
        return sst_equal(kind, "start") && replay_start(history, record);
    }
    if (sst_equal(kind, "program")) {
        return replay_program(history, record, label);
    }
    if (sst_equal(kind, "move")) {
        return replay_move(history, record);
    }

    // The other two kinds are splices of the present text.
    text_splice splice = {size_in(record.head, "at"), size_in(record.head, "removed"),
                          record.payload, record.size};
    if (splice.at > history->text.count || splice.removed > history->text.count - splice.at) {
        return false;
    }
    if (sst_equal(kind, "edit") && label) {
        push_edit(history, splice, label, json_is_true(json_object_get(record.head, "joined")));
        return true;
    }
    if (sst_equal(kind, "file")) {
        set_saved(history, splice);
        return true;
    }
    return false;
}

bool sst_history_open(sst_history *history, const char *journal, sst_findings *findings)
{
    return sst_journal_open(&history->journal, journal, replay, history, findings);
}

void sst_history_free(sst_history *history)
{
    drop_changes(history, 0);
    sst_journal_close(&history->journal);
    free(history->changes.items);
    free(history->text.items);
    free(history->saved.items);
}

// Encodes an edit record; or, with no label, a file record.
static void encode_splice(sst_text *records, text_splice splice, const char *label, bool joined)
{
    json_t *head =
        json_pack("{s:s, s:s*, s:I, s:I}", "kind", label ? "edit" : "file", "label", label, "at",
                  (json_int_t)splice.at, "removed", (json_int_t)splice.removed);
    if (joined) {
        json_object_set_new(head, "joined", json_true());
    }
    sst_record_encode(records, head, splice.inserted, splice.size);
}

static void encode_program(sst_text *records, const sst_change *change)
{
    sst_text payload = sst_text_of(change->file, strlen(change->file));
    sst_text_append(&payload, change->removed.items, change->removed.count);
    sst_text_append(&payload, change->inserted.items, change->inserted.count);
    json_t *head =
        json_pack("{s:s, s:s, s:I, s:I}", "kind", "program", "label", change->label, "named",
                  (json_int_t)strlen(change->file), "removed", (json_int_t)change->removed.count);
    sst_record_encode(records, head, payload.items, payload.count);
    free(payload.items);
}

static void encode_move(sst_text *records, size_t cursor)
{
    sst_record_encode(records, json_pack("{s:s, s:I}", "kind", "move", "to", (json_int_t)cursor),
                      NULL, 0);
}

// Writes the journal afresh, without the changes before `first`.
static int rewrite(sst_history *history, size_t first)
{
    sst_text records = {0};
    sst_text oldest = sst_history_text_at(history, first);
    sst_record_encode(&records,
                      json_pack("{s:s, s:i}", "kind", "start", "version", JOURNAL_VERSION),
                      oldest.items, oldest.count);
    for (size_t i = first; i < history->changes.count; i++) {
        const sst_change *change = &history->changes.items[i];
        if (change->file) {
            encode_program(&records, change);
        } else {
            encode_splice(&records, splice_of(change, true), change->label, change->joined);
        }
    }

    encode_move(&records, history->cursor - first);
    encode_splice(&records, difference(&history->text, &history->saved), NULL, false);

    int error = sst_journal_replace(&history->journal, &records);
    free(oldest.items);
    free(records.items);
    return error;
}

// Forgets the oldest steps once the journal has grown long. A failure only leaves the journal long.
static void compact(sst_history *history)
{
    if (history->journal.size < 2 * history->compact_size + JOURNAL_GROWTH) {
        return;
    }

    size_t first = history->cursor;
    for (size_t steps = 0; first && steps < KEPT_STEPS;) {
        steps += !history->changes.items[--first].joined;
    }

    if (first && rewrite(history, first) == 0) {
        for (size_t i = 0; i < first; i++) {
            free_change(&history->changes.items[i]);
        }
        history->changes.count -= first;
        history->cursor -= first;
        memmove(history->changes.items, history->changes.items + first,
                history->changes.count * sizeof(sst_change));
    }
    history->compact_size = history->journal.size;
}

// Appends the records to the journal, if there is one, and frees them. A journal that is not on
// disk yet, or that another program has replaced, is first written afresh.
static int write_records(sst_history *history, sst_text *records)
{
    sst_journal *journal = &history->journal;
    int error = 0;
    if (journal->path) {
        error = journal->size ? sst_journal_append(journal, records) : ENOENT;
    }
    if (error == ENOENT || error == ESTALE) {
        error = rewrite(history, 0);
        if (!error) {
            error = sst_journal_append(journal, records);
        }
    }
    free(records->items);
    return error;
}

int sst_history_change(sst_history *history, const sst_text *text, const char *label, bool joined)
{
    sst_text records = {0};
    text_splice splice = difference(&history->text, text);
    encode_splice(&records, splice, label, joined);
    int error = write_records(history, &records);
    if (!error) {
        push_edit(history, splice, label, joined);
        compact(history);
    }
    return error;
}

int sst_history_change_file(sst_history *history, const char *file, const sst_text *before,
                            const sst_text *after, const char *label)
{
    sst_change change = {.label = sst_duplicate(label),
                         .file = sst_duplicate(file),
                         .removed = sst_text_of(before->items, before->count),
                         .inserted = sst_text_of(after->items, after->count)};
    sst_text records = {0};
    encode_program(&records, &change);
    int error = write_records(history, &records);
    if (error) {
        free_change(&change);
        return error;
    }

    push_change(history, change);
    compact(history);
    return 0;
}

int sst_history_move(sst_history *history, size_t cursor)
{
    sst_text records = {0};
    encode_move(&records, cursor);
    int error = write_records(history, &records);
    if (!error) {
        move_cursor(history, cursor);
    }
    return error;
}

int sst_history_note_saved(sst_history *history, const sst_text *text)
{
    sst_text records = {0};
    text_splice splice = difference(&history->text, text);
    encode_splice(&records, splice, NULL, false);
    int error = write_records(history, &records);
    if (!error) {
        set_saved(history, splice);
    }
    return error;
}
