// Curves as an SVG: one panel for each unit, over one axis of time.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name, *unit;
} sst_curve;

// The rows of a plot: each is a time, and then one number for each curve. Zeroed is empty, and
// free(values.items) releases it. A long plot is thinned as it grows, and every peak stays.
typedef struct {
    SST_VECTOR(double) values;
    size_t thinning; // Each pair of rows holds the extremes of so many records; 0 until it is long.
    size_t gathered; // The records in the last pair.
} sst_plot_rows;

void sst_plot_add(sst_plot_rows *rows, const double *row, size_t width);

// There is at least one row.
void sst_plot(sst_text *svg, const sst_curve *curves, size_t count, const sst_plot_rows *rows);
