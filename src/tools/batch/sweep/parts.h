// What the files that read a sweep table share. Those that return bool are false after reporting.
#pragma once

#include "tools/batch/sweep/sweep.h"

enum { SST_SWEEP_MOST_COLUMNS = 4096 };

// ---- sweep_text.c: records and cells ----

typedef struct {
    const char *text;
    uint32_t offset;
} sst_cell;

// Zeroed is empty; release with free(record.cells.items).
typedef struct {
    SST_VECTOR(sst_cell) cells; // Up to the last that is not empty.
    size_t width;               // With the empty ones after that.
    size_t end;
    bool unclosed; // A quote runs to the end of the file.
} sst_sweep_record;

void sst_sweep_read_record(const sst_sweep *sweep, size_t offset, sst_sweep_record *record,
                           sst_arena *arena);
bool sst_sweep_check_text(sst_sweep *sweep);
bool sst_sweep_refuse(const sst_sweep *sweep, size_t offset, const char *format, ...)
    SST_PRINTF(3, 4);

char *sst_lower_case(sst_arena *arena, const char *text);
bool sst_is_listed(const char *word, const char *const *words); // In any case; NULL ends them.

// ---- sweep_header.c: what a header means ----

// By its text alone: a path is yet to be bound.
sst_sweep_column sst_sweep_classify(sst_sweep *sweep, sst_cell header);

// For an unknown column whose cells have been counted: whether it is safe to take for remarks.
bool sst_sweep_accept_remarks(sst_sweep *sweep, const sst_sweep_column *column);

// ---- sweep_path.c: what a path means on the stage ----

bool sst_sweep_bind(sst_sweep *sweep, sst_sweep_column *column);

// The variant that a cell names, as the stage spells it.
const char *sst_sweep_variant(const sst_sweep_column *column, const char *cell);

// A prim that has a variant set of that name, or NULL.
const sst_prim *sst_sweep_variant_owner(const sst_stage *stage, const char *name);

// ---- sweep_cell.c: what a cell means ----

bool sst_sweep_takes_numbers(const sst_sweep_column *column);

// Learns from a cell which decimal mark the table has, and what an unknown column holds.
void sst_sweep_survey(sst_sweep *sweep, sst_sweep_column *column, const char *cell,
                      sst_arena *arena);

// The cell as sst_sweep_row gives it; NULL after reporting.
const char *sst_sweep_tidy(const sst_sweep *sweep, const sst_sweep_column *column, sst_cell cell,
                           sst_arena *arena);

// ---- sweep_rows.c: which rows are jobs ----

bool sst_sweep_list_rows(sst_sweep *sweep, const sst_sweep_record *header);
bool sst_sweep_check_rows(sst_sweep *sweep);
