// Which lines under the header are jobs, and whether their cells are in order.
#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/number.h"
#include "tools/batch/rules.h"
#include "tools/batch/sweep/parts.h"

enum { MOST_COMPLAINTS = 20 };

static const char *first_text(const sst_sweep_record *record)
{
    return record->cells.count ? record->cells.items[0].text : "";
}

// ``` or ~~~, around a table that was copied from a page.
static bool is_fence(const sst_sweep_record *record)
{
    const char *text = first_text(record);
    return record->cells.count == 1 &&
           (sst_starts_with(text, "```") || sst_starts_with(text, "~~~"));
}

// A row of dashes, as under the header of a Markdown table. One dash may be a value.
static bool is_ruling(const sst_sweep_record *record)
{
    for (size_t i = 0; i < record->cells.count; i++) {
        const char *text = record->cells.items[i].text;
        if (*text && (text[strspn(text, "-=: ")] || strlen(text) < strlen("--"))) {
            return false;
        }
    }
    return true;
}

static bool repeats_header(const sst_sweep_record *record, const sst_sweep_record *header)
{
    bool same = record->cells.count == header->cells.count;
    for (size_t i = 0; same && i < record->cells.count; i++) {
        same = strcasecmp(record->cells.items[i].text, header->cells.items[i].text) == 0;
    }
    return same;
}

// "#2" is a name, and an option may take "#ff8800" or "##.png".
static bool starts_as_comment(const sst_sweep *sweep, const sst_sweep_record *record)
{
    const char *text = sweep->source.text + record->cells.items[0].offset;
    text += strspn(text, " ");
    if (sst_starts_with(text, "# ") || sst_starts_with(text, "//")) {
        return true;
    }
    const sst_sweep_column *first = &sweep->columns.items[0];
    bool takes_text = sst_sweep_sets_something(first) && !sst_sweep_takes_numbers(first);
    return *text == '#' && !takes_text && !isdigit((unsigned char)text[1]) &&
           text[1] != sweep->separator;
}

// Whether a row reads as a sentence. A sentence may have commas, but no numbers after them.
static bool is_prose(const sst_sweep *sweep, const sst_sweep_record *record)
{
    for (size_t i = 1; i < record->cells.count; i++) {
        if (strpbrk(record->cells.items[i].text, "0123456789")) {
            return false;
        }
    }
    return record->cells.count == 1 || record->width != sweep->width;
}

static bool sets_something(const sst_sweep *sweep, const sst_sweep_record *record)
{
    for (size_t i = 0; i < record->cells.count; i++) {
        bool is_note = i < sweep->columns.count && sweep->columns.items[i].kind == SST_SWEEP_NOTE;
        if (*record->cells.items[i].text && !is_note) {
            return true;
        }
    }
    return false;
}

typedef struct {
    bool closed;      // A code fence has ended the table.
    size_t gaps;      // Runs of blank rows between the rows so far.
    bool after_blank; // The last row was blank.
} cell_position;

// Adds a record that is not blank to the rows, passes over it, or refuses it.
static bool take_record(sst_sweep *sweep, const sst_sweep_record *record, size_t offset,
                        cell_position *at)
{
    if (record->unclosed && !at->closed) {
        return sst_sweep_refuse(sweep, offset, "a quote in this row is never closed");
    }

    if (at->closed) {
        if (is_fence(record) || (record->width == sweep->width && sweep->width > 1)) {
            return sst_sweep_refuse(sweep, offset,
                                    "this comes after the code fence that ends the table; remove "
                                    "the fence or this line");
        }
        sst_report(sweep->findings, &sst_rule_sweep_row,
                   (sst_location){&sweep->source, (uint32_t)offset}, NULL,
                   "this line comes after the code fence that ends the table, and is not run");
        return true;
    }

    if (is_fence(record)) {
        at->closed = true;
        return true;
    }

    if (starts_as_comment(sweep, record)) {
        return is_prose(sweep, record) ||
               sst_sweep_refuse(sweep, offset,
                                "this row may be a job or a comment; remove it, or put its first "
                                "cell in quotes to run it");
    }

    // A row that sets nothing runs the scene as it is authored, unless it stands apart.
    bool stands_apart = record->width < sweep->columns.count || (at->after_blank && at->gaps == 1);
    if (stands_apart && !sets_something(sweep, record)) {
        return sst_sweep_refuse(sweep, offset,
                                "'%s' sets nothing, and may be a job or a caption; start it with "
                                "#, or give it a value",
                                first_text(record));
    }
    SST_PUSH(&sweep->rows, (uint32_t)offset);
    return true;
}

bool sst_sweep_list_rows(sst_sweep *sweep, const sst_sweep_record *header)
{
    sst_sweep_record record = {0};
    cell_position at = {0};
    size_t faults = 0;
    for (size_t offset = header->end; offset < sweep->source.size && faults < MOST_COMPLAINTS;
         offset = record.end) {
        sst_arena mark = sweep->arena;
        sst_sweep_read_record(sweep, offset, &record, &sweep->arena);
        bool blank = !record.cells.count && !record.unclosed;
        if (record.unclosed || (!is_ruling(&record) && !repeats_header(&record, header))) {
            faults += !take_record(sweep, &record, offset, &at);
        }
        at.gaps += blank && !at.after_blank;
        at.after_blank = blank && sweep->rows.count;
        sst_arena_rewind(&sweep->arena, mark);
    }
    free(record.cells.items);

    if (!faults && !sweep->rows.count) {
        return sst_sweep_refuse(sweep, header->end, "the table has no rows under its header");
    }
    return !faults;
}

static bool is_whole(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

// Whether the cell at `index` may be the decimals of the one before it, in a row that is too wide.
static bool is_split_number(const sst_sweep *sweep, const sst_sweep_record *record, size_t index)
{
    return sweep->separator == ',' && record->width > sweep->width && index > 0 &&
           sweep->columns.items[index].kind == SST_SWEEP_NOTE &&
           sweep->columns.items[index - 1].kind != SST_SWEEP_NOTE &&
           is_whole(record->cells.items[index - 1].text) &&
           is_whole(record->cells.items[index].text);
}

static const char *cell_of(const sst_sweep *sweep, const sst_sweep_record *record, size_t index,
                           sst_arena *arena)
{
    static const char advice[] = "a decimal comma needs quotes, or semicolons between the cells";
    if (index >= record->cells.count || !*record->cells.items[index].text) {
        return "";
    }

    sst_cell cell = record->cells.items[index];
    if (index >= sweep->columns.count || sweep->columns.items[index].kind == SST_SWEEP_BLANK) {
        bool commas = sweep->separator == ',';
        sst_sweep_refuse(sweep, cell.offset, "'%s' is under no header%s%s", cell.text,
                         commas ? "; " : "", commas ? advice : "");
        return NULL;
    }

    if (is_split_number(sweep, record, index)) {
        sst_sweep_refuse(sweep, cell.offset, "this row has more cells than the header; %s", advice);
        return NULL;
    }
    return sst_sweep_tidy(sweep, &sweep->columns.items[index], cell, arena);
}

const char **sst_sweep_row(const sst_sweep *sweep, size_t row, sst_arena *arena)
{
    SST_ASSERT(row < sweep->rows.count);
    sst_sweep_record record = {0};
    sst_sweep_read_record(sweep, sweep->rows.items[row], &record, arena);
    size_t count = SST_MAX(record.cells.count, sweep->columns.count);
    const char **cells = SST_NEW(arena, const char *, count);

    // Go from the right, since an extra cell explains what is wrong with the cells before it.
    bool fine = true;
    for (size_t i = count; fine && i > 0; i--) {
        cells[i - 1] = cell_of(sweep, &record, i - 1, arena);
        fine = cells[i - 1] != NULL;
    }
    free(record.cells.items);
    return fine ? cells : NULL;
}

// The numbers of one column in the rows so far.
typedef struct {
    double sum;
    size_t count;
} column_tally;

static bool read_lone_number(const sst_sweep_column *column, const char *cell, double *number)
{
    if (!sst_sweep_takes_numbers(column)) {
        return false;
    }
    const char *end = sst_parse_double(cell, number);
    return end && !*end;
}

// The note of a row whose first or last word is one of `words`; or NULL.
static const char *label_among(const sst_sweep *sweep, const char **cells, const char *const *words,
                               sst_arena *arena)
{
    for (size_t i = 0; i < sweep->columns.count; i++) {
        if (sweep->columns.items[i].kind != SST_SWEEP_NOTE) {
            continue;
        }
        const char *space = strrchr(cells[i], ' ');
        const char *last = space ? space + 1 : cells[i];
        if (sst_is_listed(sst_arena_text(arena, cells[i], strcspn(cells[i], " :")), words) ||
            sst_is_listed(sst_arena_text(arena, last, strcspn(last, ":")), words)) {
            return cells[i];
        }
    }
    return NULL;
}

// A row is a summary only if its name and its numbers both say so. A row of sums is refused. A row
// of means runs with a warning, since a mean is a plausible value and is often meant as a case.
static bool check_summary(const sst_sweep *sweep, size_t row, const char **cells,
                          const column_tally *tallies, sst_arena *arena)
{
    static const char *const sums[] = {"total", "totals", "subtotal", "sum", NULL};
    static const char *const means[] = {"average", "mean", "avg", NULL};
    static const double rounding = 1e-3;
    bool has_sum = false;
    bool has_mean = false;
    for (size_t i = 0; i < sweep->columns.count; i++) {
        double number;
        if (tallies[i].count && read_lone_number(&sweep->columns.items[i], cells[i], &number)) {
            double mean = tallies[i].sum / (double)tallies[i].count;
            has_sum |= fabs(number - tallies[i].sum) < rounding * fabs(number);
            has_mean |= tallies[i].count > 1 && fabs(number - mean) < rounding * fabs(number);
        }
    }

    uint32_t offset = sweep->rows.items[row];
    const char *label = has_sum ? label_among(sweep, cells, sums, arena) : NULL;
    if (label) {
        return sst_sweep_refuse(sweep, offset,
                                "the row '%s' holds the sum of those above, so it looks like no "
                                "job; remove it, or rename it to run it",
                                label);
    }

    bool is_last = row + 1 == sweep->rows.count;
    label = has_mean && is_last ? label_among(sweep, cells, means, arena) : NULL;
    if (label) {
        sst_report(sweep->findings, &sst_rule_sweep_row, (sst_location){&sweep->source, offset},
                   NULL, "the row '%s' holds the mean of those above, and is run as a job", label);
    }
    return true;
}

bool sst_sweep_check_rows(sst_sweep *sweep)
{
    column_tally *tallies = SST_NEW(&sweep->arena, column_tally, sweep->columns.count);
    size_t faults = 0;
    for (size_t row = 0; row < sweep->rows.count && faults < MOST_COMPLAINTS; row++) {
        sst_arena mark = sweep->arena;
        const char **cells = sst_sweep_row(sweep, row, &sweep->arena);
        faults += !cells || !check_summary(sweep, row, cells, tallies, &sweep->arena);
        for (size_t i = 0; cells && i < sweep->columns.count; i++) {
            double number;
            if (read_lone_number(&sweep->columns.items[i], cells[i], &number)) {
                tallies[i].sum += number;
                tallies[i].count++;
            }
        }
        sst_arena_rewind(&sweep->arena, mark);
    }
    return !faults;
}
