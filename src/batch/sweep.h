// A table of values, one job a row, as spreadsheets save it.
#pragma once

#include "base/file.h"
#include "stage/stage.h"

typedef enum {
    SST_SWEEP_NOTE,      // It only goes along into the results.
    SST_SWEEP_OPTION,    // "seconds"
    SST_SWEEP_VARIANT,   // "/Prim:set"
    SST_SWEEP_PORT,      // "/Prim.port"
    SST_SWEEP_ATTRIBUTE, // "/Prim.attribute"
    SST_SWEEP_BLANK
} sst_sweep_kind;

typedef struct {
    sst_sweep_kind kind;
    const char *name; // As the stage spells it.
    uint32_t offset;
    const sst_path *path; // Of an attribute, with its spec or its schema's;
    const sst_spec *spec; // or a variant set.
} sst_sweep_column;

typedef struct {
    sst_file file;
    sst_source source;
    sst_findings *findings;
    char separator;
    SST_VECTOR(sst_sweep_column) columns;
    SST_VECTOR(uint32_t) rows; // Where each starts.
    sst_arena arena;
} sst_sweep;

// Reads and checks all of it. `stage` is NULL where the jobs have none, or several.
sst_status sst_sweep_open(sst_sweep *sweep, const char *file, const sst_stage *stage,
                          sst_findings *findings);
void sst_sweep_close(sst_sweep *sweep);

// A cell for each column, with decimal points and without padding; empty leaves what is authored.
// NULL after reporting a cell that does not suit its column.
const char **sst_sweep_row(const sst_sweep *sweep, size_t row, sst_arena *arena);

// What such a cell of an attribute's column stands for; none where it does not fit the type.
sst_value sst_sweep_value(const sst_sweep_column *column, const char *cell, sst_context *context,
                          sst_arena *arena);

// Between the reader and the meaning of its columns. False after reporting.
bool sst_sweep_bind(sst_sweep *sweep, sst_sweep_column *column, const sst_stage *stage);
const char *sst_sweep_tidy(const sst_sweep *sweep, const sst_sweep_column *column, const char *cell,
                           uint32_t offset, sst_arena *arena);
