// x = Aᵀ y, where (A Aᵀ + D) y = b.
#include "engine/planning/least_squares.h"

#include <string.h>

#include "base/math.h"

// Of a diagonal entry. An equation that repeats earlier ones leaves a pivot of mere rounding.
#define LEAST_PIVOT 1e-13

void sst_least_squares_clear(sst_least_squares *system)
{
    system->count = system->factored = 0;
    system->targets.count = system->dampings.count = 0;
}

void sst_least_squares_free(sst_least_squares *system)
{
    free(system->rows.items);
    free(system->targets.items);
    free(system->dampings.items);
    free(system->factor.items);
    free(system->multipliers.items);
}

double *sst_least_squares_add(sst_least_squares *system, double target, double damping)
{
    SST_PUSH(&system->targets, target);
    SST_PUSH(&system->dampings, damping);
    SST_RESERVE(&system->rows, (system->count + 1) * system->width + 1);
    double *row = system->rows.items + system->count++ * system->width;
    return memset(row, 0, system->width * sizeof *row);
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

static double *factor_row(const sst_least_squares *system, size_t row)
{
    return system->factor.items + row * (row + 1) / 2;
}

static void extend_factor(sst_least_squares *system)
{
    size_t width = system->width;
    SST_RESERVE(&system->factor, system->count * (system->count + 1) / 2 + 1);
    for (; system->factored < system->count; system->factored++) {
        size_t i = system->factored;
        const double *row = system->rows.items + i * width;
        double *own = factor_row(system, i);
        for (size_t k = 0; k < i; k++) {
            const double *other = factor_row(system, k);
            own[k] =
                (dot(row, system->rows.items + k * width, width) - dot(own, other, k)) / other[k];
        }

        double diagonal = dot(row, row, width) + system->dampings.items[i];
        own[i] = sqrt(sst_most(diagonal - dot(own, own, i), LEAST_PIVOT * diagonal));
    }
}

void sst_least_squares_solve(sst_least_squares *system, double *x)
{
    extend_factor(system);
    SST_RESERVE(&system->multipliers, system->count + 1);
    double *y = system->multipliers.items;
    for (size_t i = 0; i < system->count; i++) {
        const double *own = factor_row(system, i);
        y[i] = (system->targets.items[i] - dot(own, y, i)) / own[i];
    }

    memset(x, 0, system->width * sizeof *x);
    for (size_t i = system->count; i-- > 0;) {
        const double *own = factor_row(system, i);
        y[i] /= own[i];
        for (size_t k = 0; k < i; k++) {
            y[k] -= own[k] * y[i];
        }
        for (size_t k = 0; k < system->width; k++) {
            x[k] += system->rows.items[i * system->width + k] * y[i];
        }
    }
}
