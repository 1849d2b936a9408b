// From the bytes of a sweep table to records and cells.
#include <ctype.h>
#include <strings.h>

#include "base/csv.h"
#include "base/unicode.h"
#include "tools/batch/rules.h"
#include "tools/batch/sweep/parts.h"

enum { MOST_BYTES = 1 << 30 };

bool sst_sweep_refuse(const sst_sweep *sweep, size_t offset, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(sweep->findings, &sst_rule_sweep_table,
                (sst_location){&sweep->source, (uint32_t)offset}, NULL, format, arguments);
    va_end(arguments);
    return false;
}

char *sst_lower_case(sst_arena *arena, const char *text)
{
    char *copy = sst_arena_format(arena, "%s", text);
    for (char *at = copy; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return copy;
}

bool sst_is_listed(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0) {
        words++;
    }
    return *words != NULL;
}

// The length of the space, tab or no-break space that starts there; otherwise 0.
static size_t padding_at(const char *text)
{
    static const char no_break_space[] = "\xc2\xa0";
    if (sst_starts_with(text, no_break_space)) {
        return strlen(no_break_space);
    }
    return *text == ' ' || *text == '\t';
}

// A copy of a cell's value without padding at either end, and with CR LF made into LF.
static char *tidy_value(const char *text, sst_arena *arena)
{
    while (padding_at(text)) {
        text += padding_at(text);
    }

    const char *end = text;
    for (const char *at = text; *at;) {
        if (padding_at(at)) {
            at += padding_at(at);
        } else {
            end = ++at;
        }
    }

    char *copy = sst_arena_take(arena, (size_t)(end - text) + 1);
    size_t length = 0;
    for (const char *at = text; at < end; at++) {
        if (*at != '\r' || at[1] != '\n') {
            copy[length++] = *at;
        }
    }
    copy[length] = '\0';
    return copy;
}

// People type these tables, so spaces may come before a quote, and text may come after one.
void sst_sweep_read_record(const sst_sweep *sweep, size_t offset, sst_sweep_record *record,
                           sst_arena *arena)
{
    const char delimiters[] = {sweep->separator, '\r', '\n', '\0'};
    const char *text = sweep->source.text;
    const char *at = text + offset;
    sst_text buffer = {0};
    size_t filled = 0;
    record->cells.count = 0;
    for (bool more = true; more;) {
        uint32_t begin = (uint32_t)(at - text);
        sst_csv_cell raw = sst_csv_read_cell(at + strspn(at, " "), delimiters);
        const char *value = sst_csv_value(raw, &buffer);
        record->unclosed = raw.form == SST_CSV_UNCLOSED_QUOTE;
        more = *raw.end == sweep->separator;
        at = raw.end + more;

        // One cell beyond the limit is kept, so that it can be reported.
        bool has_room = record->cells.count < SST_SWEEP_MOST_COLUMNS;
        if (has_room || (*value && record->cells.count == SST_SWEEP_MOST_COLUMNS)) {
            sst_cell cell = {tidy_value(value, arena), begin};
            SST_PUSH(&record->cells, cell);
            if (*cell.text) {
                filled = record->cells.count;
            }
        }
    }

    record->width = record->cells.count;
    record->cells.count = filled;
    record->end = (size_t)(sst_csv_next_line(at) - text);
    free(buffer.items);
}

// Says what a file is, if it has NULs or is too large.
static const char *describe_binary(const sst_file *file)
{
    if (file->size > MOST_BYTES) {
        return "larger than 1 GiB";
    }

    // These are the first bytes of .xlsx and .xls files, and then of UTF-16's byte order marks.
    if (sst_starts_with(file->bytes, "PK") || sst_starts_with(file->bytes, "\xd0\xcf")) {
        return "a workbook, and not CSV";
    }
    return strchr("\xff\xfe", *file->bytes) ? "in UTF-16" : "not text";
}

bool sst_sweep_check_text(sst_sweep *sweep)
{
    const char *text = sweep->file.bytes;
    size_t size = sweep->file.size;
    if (size > MOST_BYTES || strlen(text) != size) {
        sweep->source.text = NULL;
        return sst_sweep_refuse(sweep, 0, "the file is %s", describe_binary(&sweep->file));
    }

    const char *bad = sst_utf8_validate(text, text + size);
    return bad == text + size ||
           sst_sweep_refuse(sweep, (size_t)(bad - text),
                            "this is not UTF-8; the file may be in a Windows code page");
}
