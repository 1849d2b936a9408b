// The text of a sweep table: its separator, its header, and its rows.
#include "batch/sweep.h"

#include <ctype.h>

#include "base/unicode.h"
#include "batch/rules.h"

enum { MOST_BYTES = 1 << 30, MOST_COLUMNS = 4096, MOST_TITLE_ROWS = 100 };

#define REFUSE(sweep, offset, ...)                                                                 \
    (sst_report((sweep)->findings, &sst_rule_sweep_table,                                          \
                (sst_location){&(sweep)->source, (uint32_t)(offset)}, NULL, __VA_ARGS__),          \
     false)

typedef struct {
    char *text;
    uint32_t offset;
} cell;

typedef struct {
    SST_VECTOR(cell) cells; // Up to the last that is not empty.
    size_t end;
    bool unclosed;
} record;

static char *trimmed(sst_text *text, sst_arena *arena)
{
    static const char hard_space[] = "\xc2\xa0";
    char *from = sst_text_string(text);
    for (char *at = from; (at = strstr(at, hard_space));) {
        memset(at, ' ', strlen(hard_space));
    }
    from += strspn(from, " \t");
    size_t length = strlen(from);
    while (length && strchr(" \t", from[length - 1])) {
        length--;
    }
    return sst_arena_text(arena, from, length);
}

// RFC 4180, with any line end.
static void read_record(const sst_sweep *sweep, size_t offset, char separator, record *it,
                        sst_arena *arena)
{
    const char *text = sweep->source.text;
    const char *at = text + offset;
    sst_text word = {0};
    size_t filled = it->cells.count = 0;
    it->unclosed = false;
    for (bool more = true; more && it->cells.count <= MOST_COLUMNS;) {
        uint32_t begin = (uint32_t)(at - text);
        word.count = 0;
        at += strspn(at, " ");
        if (*at == '"') {
            for (at++; *at && (*at != '"' || at[1] == '"'); at += 1 + (*at == '"')) {
                SST_PUSH(&word, *at);
            }
            it->unclosed = !*at;
            at += !it->unclosed;
        }
        size_t rest = strcspn(at, (char[]){separator, '\r', '\n', '\0'});
        sst_text_append(&word, at, rest);
        SST_PUSH(&it->cells, (cell){trimmed(&word, arena), begin});
        filled = *it->cells.items[it->cells.count - 1].text ? it->cells.count : filled;
        more = at[rest] == separator;
        at += rest + more;
    }
    it->cells.count = it->cells.count > MOST_COLUMNS ? it->cells.count : filled;
    it->end = (size_t)(at - text) + (sst_starts_with(at, "\r\n") ? 2 : *at != '\0');
    free(word.items);
}

static bool is_listed(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0) {
        words++;
    }
    return *words != NULL;
}

// A spreadsheet takes a cell that starts with dashes for a formula, so the usual options need none.
static sst_sweep_kind kind_of(const char *name)
{
    static const char *const notes[] = {"name",  "label",   "id",          "note",
                                        "notes", "comment", "description", NULL};
    static const char *const options[] = {"seconds", "dt",    "height", "time",  "camera",
                                          "samples", "size",  "seed",   "count", "preset",
                                          "length",  "end-a", "end-b",  NULL};
    if (*name == '/' && !strpbrk(name, ",;\t")) {
        return strchr(name, '.') ? SST_SWEEP_PORT : SST_SWEEP_VARIANT;
    }
    if (is_listed(name, options) || (sst_starts_with(name, "--") &&
                                     isalpha((unsigned char)name[2]) && !strpbrk(name, ",;\t "))) {
        return SST_SWEEP_OPTION;
    }
    return is_listed(name, notes) ? SST_SWEEP_NOTE : SST_SWEEP_BLANK;
}

// The header is the first row that names something to vary, under the separator that makes most of
// it. With one column that is a semicolon, so that a comma can be decimal.
static bool find_header(sst_sweep *sweep, size_t offset, record *header)
{
    for (int row = 0; row < MOST_TITLE_ROWS && offset < sweep->source.size;
         row++, offset = header->end) {
        size_t most = 0;
        for (const char *it = ";\t,"; *it; it++) {
            read_record(sweep, offset, *it, header, &sweep->arena);
            size_t known = 0;
            bool varies = false;
            for (size_t i = 0; i < header->cells.count; i++) {
                sst_sweep_kind kind = kind_of(header->cells.items[i].text);
                known += kind != SST_SWEEP_BLANK;
                varies |= kind != SST_SWEEP_BLANK && kind != SST_SWEEP_NOTE;
            }
            if (varies && known > most) {
                most = known;
                sweep->separator = *it;
            }
        }
        if (most) {
            read_record(sweep, offset, sweep->separator, header, &sweep->arena);
            return true;
        }
    }
    return REFUSE(
        sweep, 0,
        "no row is a header: none names a port, an attribute, a variant set or an option");
}

static bool read_columns(sst_sweep *sweep, const record *header, const sst_stage *stage)
{
    if (header->cells.count > MOST_COLUMNS) {
        return REFUSE(sweep, header->cells.items[0].offset, "the table has more than %d columns",
                      MOST_COLUMNS);
    }
    bool fine = true;
    sst_map names = {0};
    for (const cell *it = header->cells.items; it < header->cells.items + header->cells.count;
         it++) {
        sst_sweep_column column = {
            .kind = kind_of(it->text), .name = it->text, .offset = it->offset};
        if (column.kind == SST_SWEEP_BLANK && *it->text) {
            fine = REFUSE(sweep, it->offset,
                          "the column '%s' is no path or option; to carry it along, call it 'note'",
                          it->text);
        } else if (!sst_sweep_bind(sweep, &column, stage)) {
            fine = false;
        } else if (*column.name &&
                   !sst_map_add(&names, 1, sst_hash_bytes(column.name, strlen(column.name)))) {
            fine = REFUSE(sweep, it->offset, "the column '%s' is there twice", column.name);
        }
        SST_PUSH(&sweep->columns, column);
    }
    sst_map_free(&names);
    return fine;
}

static const char **cells_of(const sst_sweep *sweep, const record *it, sst_arena *arena)
{
    static const char *const summaries[] = {"total", "sum", "average", NULL};
    const char **cells = SST_NEW(arena, const char *, sweep->columns.count);
    bool fine = !it->unclosed ||
                REFUSE(sweep, it->cells.items[0].offset, "a quote in this row is never closed");
    for (size_t i = 0; fine && i < SST_MAX(it->cells.count, sweep->columns.count); i++) {
        cell own = i < it->cells.count ? it->cells.items[i] : (cell){"", 0};
        if (*own.text &&
            (i >= sweep->columns.count || sweep->columns.items[i].kind == SST_SWEEP_BLANK)) {
            fine = REFUSE(sweep, own.offset, "'%s' is under no header%s", own.text,
                          sweep->separator == ','
                              ? "; a decimal comma needs quotes, or semicolons between the cells"
                              : "");
        } else if (is_listed(own.text, summaries)) {
            fine = REFUSE(sweep, own.offset, "this row looks like a %s of the others, and no job",
                          own.text);
        } else if (i < sweep->columns.count) {
            cells[i] = *own.text ? sst_sweep_tidy(sweep, &sweep->columns.items[i], own.text,
                                                  own.offset, arena)
                                 : "";
            fine = cells[i] != NULL;
        }
    }
    return fine ? cells : NULL;
}

const char **sst_sweep_row(const sst_sweep *sweep, size_t row, sst_arena *arena)
{
    record it = {0};
    read_record(sweep, sweep->rows.items[row], sweep->separator, &it, arena);
    const char **cells = cells_of(sweep, &it, arena);
    free(it.cells.items);
    return cells;
}

static bool read_rows(sst_sweep *sweep, record *it)
{
    enum { MOST_COMPLAINTS = 20 };
    size_t faults = 0;
    size_t first = it->end;
    for (size_t offset = first; offset < sweep->source.size && faults < MOST_COMPLAINTS;
         offset = it->end) {
        sst_arena mark = sweep->arena;
        read_record(sweep, offset, sweep->separator, it, &sweep->arena);
        if (it->cells.count || it->unclosed) {
            faults += !cells_of(sweep, it, &sweep->arena);
            SST_PUSH(&sweep->rows, (uint32_t)offset);
        }
        sst_arena_rewind(&sweep->arena, mark);
    }
    return !faults &&
           (sweep->rows.count || REFUSE(sweep, first, "the table has no rows under its header"));
}

static bool is_text(sst_sweep *sweep)
{
    const char *text = sweep->file.bytes;
    size_t size = sweep->file.size;
    if (size > MOST_BYTES || strlen(text) != size) {
        sweep->source.text = NULL;
        return REFUSE(sweep, 0, "the file is %s",
                      size > MOST_BYTES ? "larger than 1 GiB"
                      : sst_starts_with(text, "PK") || sst_starts_with(text, "\xd0\xcf")
                          ? "a workbook, and not CSV"
                      : strchr("\xff\xfe", *text) ? "in UTF-16"
                                                  : "not text");
    }
    const char *bad = sst_utf8_validate(text, text + size);
    return bad == text + size ||
           REFUSE(sweep, bad - text, "this is not UTF-8; the file may be in a Windows code page");
}

sst_status sst_sweep_open(sst_sweep *sweep, const char *file, const sst_stage *stage,
                          sst_findings *findings)
{
    *sweep = (sst_sweep){.findings = findings};
    int error = sst_file_read(file, &sweep->file);
    if (error) {
        return sst_report_io(findings, "open", file, error);
    }
    sweep->source = (sst_source){.name = file, .text = sweep->file.bytes, .size = sweep->file.size};
    record it = {0};
    bool fine =
        is_text(sweep) &&
        find_header(sweep, sst_starts_with(sweep->source.text, "\xef\xbb\xbf") ? 3 : 0, &it) &&
        read_columns(sweep, &it, stage) && read_rows(sweep, &it);
    free(it.cells.items);
    return fine ? SST_OK : SST_ERROR_INPUT;
}

void sst_sweep_close(sst_sweep *sweep)
{
    sst_source_free(&sweep->source);
    sst_file_close(&sweep->file);
    free(sweep->columns.items);
    free(sweep->rows.items);
    sst_arena_free(&sweep->arena);
}
