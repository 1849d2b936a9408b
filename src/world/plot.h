// Curves as an SVG: one panel for each unit, over one axis of time.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name, *unit;
} sst_curve;

// Each row of `values` is a time, and then one number for each curve. There is at least one row.
void sst_plot(sst_text *svg, const sst_curve *curves, size_t count, const double *values,
              size_t rows);
