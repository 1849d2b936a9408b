#include "serve/twin/history.h"

#include <errno.h>

enum { JOURNAL_VERSION = 1, KEPT_STEPS = 1000, JOURNAL_GROWTH = 4 << 20 };

// At `at`, `removed` bytes give way to the `size` bytes of `inserted`.
typedef struct {
    size_t at, removed;
    const char *inserted;
    size_t size;
} splice;

static splice difference(const sst_text *from, const sst_text *to)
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
    return (splice){head, from->count - head - tail, to->items + head, to->count - head - tail};
}

static void apply(sst_text *text, splice it)
{
    sst_text_room(text, it.size);
    memmove(text->items + it.at + it.size, text->items + it.at + it.removed,
            text->count - it.at - it.removed);
    sst_copy(text->items + it.at, it.inserted, it.size);
    text->count += it.size - it.removed;
    sst_text_string(text);
}

static splice splice_of(const sst_change *it, bool forward)
{
    if (it->file) {
        return (splice){0};
    }
    const sst_text *to = forward ? &it->inserted : &it->removed;
    return (splice){it->at, (forward ? it->removed : it->inserted).count, to->items, to->count};
}

static void travel(const sst_history *history, sst_text *text, size_t from, size_t to)
{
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

static void push_change(sst_history *history, splice it, const char *label, bool joined)
{
    drop_changes(history, history->cursor);
    SST_PUSH(&history->changes, (sst_change){sst_duplicate(label), joined, NULL, it.at,
                                             sst_text_of(history->text.items + it.at, it.removed),
                                             sst_text_of(it.inserted, it.size)});
    apply(&history->text, it);
    history->cursor++;
}

// Takes the change.
static void push_file_change(sst_history *history, sst_change change)
{
    drop_changes(history, history->cursor);
    SST_PUSH(&history->changes, change);
    history->cursor++;
}

// The file's text is told by how it differs from the present one.
static void set_saved(sst_history *history, splice it)
{
    sst_text saved = sst_text_of(history->text.items, history->text.count);
    apply(&saved, it);
    free(history->saved.items);
    history->saved = saved;
}

void sst_history_start(sst_history *history, const sst_text *text)
{
    history->started = true;
    history->text = sst_text_of(text->items, text->count);
    history->saved = sst_text_of(text->items, text->count);
}

static size_t size_in(const json_t *head, const char *key)
{
    const json_t *value = json_object_get(head, key);
    return json_is_integer(value) ? (size_t)json_integer_value(value) : SIZE_MAX;
}

// The payload is the file's name, its old text and its new text.
static bool replay_program(sst_history *history, sst_record record, const char *label)
{
    size_t named = size_in(record.head, "named");
    size_t removed = size_in(record.head, "removed");
    if (!label || named > record.size || removed > record.size - named) {
        return false;
    }
    const char *before = record.payload + named;
    push_file_change(history, (sst_change){.label = sst_duplicate(label),
                                           .file = sst_text_of(record.payload, named).items,
                                           .removed = sst_text_of(before, removed),
                                           .inserted = sst_text_of(before + removed,
                                                                   record.size - named - removed)});
    return true;
}

static bool replay(void *user, sst_record record)
{
    sst_history *history = user;
    const char *kind = json_string_value(json_object_get(record.head, "kind"));
    const char *label = json_string_value(json_object_get(record.head, "label"));
    splice it = {size_in(record.head, "at"), size_in(record.head, "removed"), record.payload,
                 record.size};
    bool fits = it.at <= history->text.count && it.removed <= history->text.count - it.at;
    size_t cursor = size_in(record.head, "to");
    if (!kind || history->started == sst_equal(kind, "start")) {
        return false;
    }
    if (sst_equal(kind, "program")) {
        return replay_program(history, record, label);
    }
    if (!history->started && size_in(record.head, "version") == JOURNAL_VERSION) {
        sst_history_start(history, &(sst_text){(char *)record.payload, record.size, 0});
    } else if (history->started && sst_equal(kind, "edit") && fits && label) {
        push_change(history, it, label, json_is_true(json_object_get(record.head, "joined")));
    } else if (history->started && sst_equal(kind, "file") && fits) {
        set_saved(history, it);
    } else if (history->started && sst_equal(kind, "move") && cursor <= history->changes.count) {
        travel(history, &history->text, history->cursor, cursor);
        history->cursor = cursor;
    } else {
        return false;
    }
    return true;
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

// With no label, it is the record of the file's text.
static void encode_splice(sst_text *records, splice it, const char *label, bool joined)
{
    json_t *head = json_pack("{s:s, s:s*, s:I, s:I}", "kind", label ? "edit" : "file", "label",
                             label, "at", (json_int_t)it.at, "removed", (json_int_t)it.removed);
    if (joined) {
        json_object_set_new(head, "joined", json_true());
    }
    sst_record_encode(records, head, it.inserted, it.size);
}

static void encode_program(sst_text *records, const sst_change *it)
{
    sst_text payload = sst_text_of(it->file, strlen(it->file));
    sst_text_append(&payload, it->removed.items, it->removed.count);
    sst_text_append(&payload, it->inserted.items, it->inserted.count);
    json_t *head =
        json_pack("{s:s, s:s, s:I, s:I}", "kind", "program", "label", it->label, "named",
                  (json_int_t)strlen(it->file), "removed", (json_int_t)it->removed.count);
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
        const sst_change *it = &history->changes.items[i];
        if (it->file) {
            encode_program(&records, it);
        } else {
            encode_splice(&records, splice_of(it, true), it->label, it->joined);
        }
    }

    encode_move(&records, history->cursor - first);
    encode_splice(&records, difference(&history->text, &history->saved), NULL, false);
    int error = sst_journal_replace(&history->journal, &records);
    free(oldest.items);
    free(records.items);
    return error;
}

// Forgets the oldest steps once the journal has doubled. If that fails, the journal only stays
// long.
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

// Takes the records. A journal that is not there yet, or is no longer ours, is first written whole.
static int record(sst_history *history, sst_text *records)
{
    sst_journal *journal = &history->journal;
    int error = !journal->path ? 0 : journal->size ? sst_journal_append(journal, records) : ENOENT;
    if (error == ENOENT || error == ESTALE) {
        error = rewrite(history, 0);
        error = error ? error : sst_journal_append(journal, records);
    }
    free(records->items);
    return error;
}

int sst_history_change(sst_history *history, const sst_text *text, const char *label, bool joined)
{
    sst_text records = {0};
    splice it = difference(&history->text, text);
    encode_splice(&records, it, label, joined);
    int error = record(history, &records);
    if (!error) {
        push_change(history, it, label, joined);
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
    int error = record(history, &records);
    if (error) {
        free_change(&change);
        return error;
    }
    push_file_change(history, change);
    compact(history);
    return 0;
}

int sst_history_move(sst_history *history, size_t cursor)
{
    sst_text records = {0};
    encode_move(&records, cursor);
    int error = record(history, &records);
    if (!error) {
        travel(history, &history->text, history->cursor, cursor);
        history->cursor = cursor;
    }
    return error;
}

int sst_history_note_saved(sst_history *history, const sst_text *text)
{
    sst_text records = {0};
    splice it = difference(&history->text, text);
    encode_splice(&records, it, NULL, false);
    int error = record(history, &records);
    if (!error) {
        set_saved(history, it);
    }
    return error;
}
