// What the files that read a sweep table share. A check returns false after reporting.
#pragma once

#include "tools/batch/sweep/sweep.h"

enum { SST_SWEEP_MOST_COLUMNS = 4096 };

// Whether the column changes the job, and is not a note or blank.
static inline bool sst_sweep_sets_something(const sst_sweep_column *column)
{
    return column->kind != SST_SWEEP_BLANK && column->kind != SST_SWEEP_NOTE;
}

// ---- text.c: records and cells ----

typedef struct {
    const char *text;
    uint32_t offset;
} sst_cell;

// Zeroed is empty; release with free(record.cells.items).
typedef struct {
    SST_VECTOR(sst_cell) cells; // Up to the last cell that is not empty.
    size_t width;               // The number of cells, with the empty ones at the end.
    size_t end;                 // The offset of the next record.
    bool unclosed;              // A quote runs to the end of the file.
} sst_sweep_record;

void sst_sweep_read_record(const sst_sweep *sweep, size_t offset, sst_sweep_record *record,
                           sst_arena *arena);
bool sst_sweep_check_text(sst_sweep *sweep);
bool sst_sweep_refuse(const sst_sweep *sweep, size_t offset, const char *format, ...)
    SST_PRINTF(3, 4);

char *sst_lower_case(sst_arena *arena, const char *text);
bool sst_is_listed(const char *word, const char *const *words); // In any case; NULL ends them.

// ---- header.c: what a header means ----

// Classifies a header by its text alone. A path must then be bound with sst_sweep_bind.
sst_sweep_column sst_sweep_classify(sst_sweep *sweep, sst_cell header);

// Whether an unknown column, whose cells have been surveyed, can safely be taken for remarks.
bool sst_sweep_accept_remarks(sst_sweep *sweep, const sst_sweep_column *column);

// ---- path.c: what a path means on the stage ----

bool sst_sweep_bind(sst_sweep *sweep, sst_sweep_column *column);

// The variant that a cell names, as the stage spells it.
const char *sst_sweep_variant(const sst_sweep_column *column, const char *cell);

// A prim that has a variant set of that name, or NULL.
const sst_prim *sst_sweep_variant_owner(const sst_stage *stage, const char *name);

// ---- cell.c: what a cell means ----

bool sst_sweep_takes_numbers(const sst_sweep_column *column);

// Learns from a cell which decimal mark the table has, and what an unknown column holds.
void sst_sweep_survey(sst_sweep *sweep, sst_sweep_column *column, const char *cell,
                      sst_arena *arena);

// The cell as sst_sweep_row gives it; NULL after reporting.
const char *sst_sweep_tidy(const sst_sweep *sweep, const sst_sweep_column *column, sst_cell cell,
                           sst_arena *arena);

// ---- rows.c: which rows are jobs ----

bool sst_sweep_list_rows(sst_sweep *sweep, const sst_sweep_record *header);
bool sst_sweep_check_rows(sst_sweep *sweep);
