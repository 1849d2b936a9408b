// A table of values, one job a row, as spreadsheets save it.
#pragma once

#include "base/file.h"
#include "tools/batch/options.h"
#include "usd/stage/stage.h"

typedef enum {
    SST_SWEEP_BLANK,    // The column has no header, and must have no cells.
    SST_SWEEP_NOTE,     // The column is only copied to the results.
    SST_SWEEP_OPTION,   // "seconds"
    SST_SWEEP_VARIANT,  // "/Prim:set"
    SST_SWEEP_PORT,     // "/Prim.port"
    SST_SWEEP_ATTRIBUTE // "/Prim.attribute"
} sst_sweep_kind;

typedef struct {
    sst_sweep_kind kind;
    const char *header; // As it was typed.
    const char *name;   // In the results; a path is as the stage spells it.
    uint32_t offset;
    const sst_job_option *option;
    const sst_path *path; // Of an attribute.
    const sst_spec *spec; // The attribute as authored or as its schema has it, or the variant set.

    // A header that names nothing may be a remark or a mistake. Its cells tell which.
    bool unknown;
    size_t filled, quantities;
} sst_sweep_column;

// An open table. Only the offsets of its rows are kept, and a row is read again when it is needed.
typedef struct {
    sst_file file;
    sst_source source;
    sst_findings *findings;
    const char *command;    // Of the jobs.
    const sst_stage *stage; // NULL where the jobs have none, or several.
    char separator;
    size_t width;                        // Of the header, with its empty cells.
    bool decimal_commas, decimal_points; // Whether some number can only be read with that mark.
    SST_VECTOR(sst_sweep_column) columns;
    SST_VECTOR(uint32_t) rows; // Where each row starts.
    sst_arena arena;
} sst_sweep;

// Reads and checks the whole table.
sst_status sst_sweep_open(sst_sweep *sweep, const char *file, const char *command,
                          const sst_stage *stage, sst_findings *findings);
void sst_sweep_close(sst_sweep *sweep);

// A cell for each column, without padding, and with decimal points in numbers. An empty cell leaves
// what is authored. Returns NULL after reporting a cell that does not suit its column.
const char **sst_sweep_row(const sst_sweep *sweep, size_t row, sst_arena *arena);

// The value of such a cell in an attribute's column; no value if the cell does not fit the type.
sst_value sst_sweep_value(const sst_sweep_column *column, const char *cell, sst_context *context,
                          sst_arena *arena);
