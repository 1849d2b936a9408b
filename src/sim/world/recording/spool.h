// Rows of numbers that wait on the disk, so that memory does not grow with a recording. Rows are
// added one by one, and read back quickly along a few columns at a time.
#pragma once

#include "base/memory.h"

enum { SST_SPOOL_PARTS = 8 };

// One column of one block.
typedef struct {
    double *numbers;
    size_t column, block;
} sst_spool_part;

// Rows gather in a block, which is stored column by column.
typedef struct {
    size_t width; // The numbers in a row.
    size_t count; // The rows so far.
    size_t block_rows;
    double *block; // The last, which is still in memory.
    int descriptor;
    int error; // An errno value. Once it is set, no more rows are taken.

    sst_spool_part parts[SST_SPOOL_PARTS]; // Those that were read last.
} sst_spool;

// The file lies in `folder`, and has no name. Returns 0 or an errno value.
int sst_spool_open(sst_spool *spool, const char *folder, size_t width);
void sst_spool_close(sst_spool *spool); // Accepts one that is zeroed.

void sst_spool_add(sst_spool *spool, const double *row);
double sst_spool_at(sst_spool *spool, size_t row, size_t column);
