// Opening a sweep table: its header and separator, then its rows, and last its cells.
#include "tools/batch/rules.h"
#include "tools/batch/sweep/parts.h"

enum { MOST_TITLE_ROWS = 100 };

// How many cells of a record are known headers; 0 unless one of them names something to vary.
static size_t count_headers(sst_sweep *sweep, const sst_sweep_record *record)
{
    size_t known = 0;
    bool varies = false;
    for (size_t i = 0; i < record->cells.count; i++) {
        sst_sweep_column column = sst_sweep_classify(sweep, record->cells.items[i]);
        known += column.kind != SST_SWEEP_BLANK && !column.unknown;
        varies |= sst_sweep_sets_something(&column);
    }
    return varies ? known : 0;
}

// The header is the first row that names something to vary, and the separator is the one that gives
// it the most known columns. A semicolon wins a tie, so that a lone column may hold commas.
static bool find_header(sst_sweep *sweep, sst_sweep_record *header)
{
    size_t offset = sst_byte_order_mark(sweep->source.text);
    for (int row = 0; row < MOST_TITLE_ROWS && offset < sweep->source.size; row++) {
        size_t most = 0;
        char best = 0;
        for (const char *separator = ";\t|,"; *separator; separator++) {
            sweep->separator = *separator;
            sst_sweep_read_record(sweep, offset, header, &sweep->arena);
            size_t known = count_headers(sweep, header);
            if (known > most) {
                most = known;
                best = *separator;
            }
        }

        if (best) {
            sweep->separator = best;
            sst_sweep_read_record(sweep, offset, header, &sweep->arena);
            return true;
        }
        offset = header->end;
    }

    return sst_sweep_refuse(
        sweep, 0,
        "no row is a header: none names a port, an attribute, a variant set or an option of `%s`",
        sweep->command);
}

// `names` holds the names in use under the key 1, and counts the copies of a note under 2.
static bool claim_name(sst_map *names, const char *name)
{
    return sst_map_add(names, 1, sst_hash_bytes(name, strlen(name)));
}

// Several columns of notes may have one header.
static const char *numbered_name(sst_sweep *sweep, sst_map *names, const char *name)
{
    size_t copy = ++sst_map_at(names, 2, sst_hash_bytes(name, strlen(name)))->number;
    return copy == 1 ? name : sst_arena_format(&sweep->arena, "%s (%zu)", name, copy);
}

static bool read_columns(sst_sweep *sweep, const sst_sweep_record *header)
{
    if (header->cells.count > SST_SWEEP_MOST_COLUMNS) {
        return sst_sweep_refuse(sweep, header->cells.items[0].offset,
                                "the table has more than %d columns", SST_SWEEP_MOST_COLUMNS);
    }

    sweep->width = header->width;

    bool fine = true;
    sst_map names = {0};
    for (size_t i = 0; i < header->cells.count; i++) {
        sst_sweep_column column = sst_sweep_classify(sweep, header->cells.items[i]);
        if (column.kind == SST_SWEEP_NOTE) {
            column.name = numbered_name(sweep, &names, column.name);
        }
        bool is_path = column.kind == SST_SWEEP_VARIANT || column.kind == SST_SWEEP_PORT;
        if (is_path && !sst_sweep_bind(sweep, &column)) {
            fine = false;
        } else if (column.kind != SST_SWEEP_BLANK && !claim_name(&names, column.name)) {
            fine = sst_sweep_refuse(sweep, column.offset, "the column '%s' is there twice",
                                    column.name);
        }
        SST_PUSH(&sweep->columns, column);
    }
    sst_map_free(&names);
    return fine;
}

static bool survey_cells(sst_sweep *sweep)
{
    sst_sweep_record record = {0};
    for (size_t row = 0; row < sweep->rows.count; row++) {
        sst_arena mark = sweep->arena;
        sst_sweep_read_record(sweep, sweep->rows.items[row], &record, &sweep->arena);
        for (size_t i = 0; i < SST_MIN(record.cells.count, sweep->columns.count); i++) {
            sst_sweep_survey(sweep, &sweep->columns.items[i], record.cells.items[i].text,
                             &sweep->arena);
        }
        sst_arena_rewind(&sweep->arena, mark);
    }
    free(record.cells.items);

    bool fine = true;
    for (size_t i = 0; i < sweep->columns.count; i++) {
        const sst_sweep_column *column = &sweep->columns.items[i];
        fine &= !column->unknown || sst_sweep_accept_remarks(sweep, column);
    }
    return fine;
}

static void announce_remarks(const sst_sweep *sweep)
{
    for (size_t i = 0; i < sweep->columns.count; i++) {
        const sst_sweep_column *column = &sweep->columns.items[i];
        if (column->unknown) {
            sst_report(sweep->findings, &sst_rule_sweep_remarks,
                       (sst_location){&sweep->source, column->offset}, NULL,
                       "the column '%s' sets nothing, and is copied to the results",
                       column->header);
        }
    }
}

sst_status sst_sweep_open(sst_sweep *sweep, const char *file, const char *command,
                          const sst_stage *stage, sst_findings *findings)
{
    *sweep = (sst_sweep){.findings = findings, .command = command, .stage = stage};
    int error = sst_file_read(file, &sweep->file);
    if (error) {
        return sst_report_io(findings, "open", file, error);
    }

    sweep->source = (sst_source){.name = file, .text = sweep->file.bytes, .size = sweep->file.size};

    sst_sweep_record header = {0};
    bool fine = sst_sweep_check_text(sweep) && find_header(sweep, &header) &&
                read_columns(sweep, &header) && sst_sweep_list_rows(sweep, &header) &&
                survey_cells(sweep) && sst_sweep_check_rows(sweep);
    free(header.cells.items);
    if (!fine) {
        return SST_ERROR_INPUT;
    }
    announce_remarks(sweep);
    return SST_OK;
}

void sst_sweep_close(sst_sweep *sweep)
{
    sst_source_free(&sweep->source);
    sst_file_close(&sweep->file);
    free(sweep->columns.items);
    free(sweep->rows.items);
    sst_arena_free(&sweep->arena);
}
