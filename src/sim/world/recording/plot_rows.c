// Keeping the rows of a plot few, however long its recording.
#include <math.h>

#include "sim/world/recording/plot.h"

enum { MOST_ROWS = 1 << 14 }; // At least ten for each column of pixels.

// Widens a pair of rows to take in a later row. For each curve, the pair holds the lowest and the
// highest value in the order in which they came.
static void widen(double *pair, const double *row, size_t width)
{
    double *first = pair;
    double *second = pair + width;
    second[0] = row[0];
    for (size_t i = 1; i < width; i++) {
        double low = fmin(first[i], second[i]);
        double high = fmax(first[i], second[i]);
        if (row[i] < low || row[i] > high) {
            first[i] = row[i] < low ? high : low;
            second[i] = row[i];
        }
    }
}

// Makes one pair of every four rows.
static void halve(sst_plot_rows *rows, size_t width)
{
    double *values = rows->values.items;
    for (size_t i = 0; i < MOST_ROWS; i += 4) {
        widen(values + i * width, values + (i + 2) * width, width);
        widen(values + i * width, values + (i + 3) * width, width);
        memmove(values + i / 2 * width, values + i * width, 2 * width * sizeof *values);
    }
    rows->values.count /= 2;
    rows->thinning = rows->thinning ? 2 * rows->thinning : 4;
}

void sst_plot_add(sst_plot_rows *rows, const double *row, size_t width)
{
    if (rows->gathered == 0 && rows->values.count == MOST_ROWS * width) {
        halve(rows, width);
    }

    if (rows->gathered >= 2) {
        widen(rows->values.items + rows->values.count - 2 * width, row, width);
    } else {
        for (size_t i = 0; i < width; i++) {
            SST_PUSH(&rows->values, row[i]);
        }
    }
    rows->gathered = rows->thinning ? (rows->gathered + 1) % rows->thinning : 0;
}
