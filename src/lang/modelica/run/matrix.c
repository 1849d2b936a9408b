// Linear systems: small ones by elimination with scaled partial pivoting, large ones by KLU.
#include <float.h>

#include "lang/modelica/run/sundials.h"

struct mo_matrix {
    const mo_pattern *pattern;
    double *values; // Those that were last factored.
    bool is_factored;
    double *factors;
    int *swaps;
    const mo_sundials *sundials;
    SUNMatrix sparse;
    SUNLinearSolver solver;
    N_Vector vector;
};

mo_matrix *mo_matrix_create(mo_compiler *c, mo_sundials *sundials, const mo_pattern *pattern)
{
    int size = pattern->size;
    mo_matrix *it = MO_NEW(c, mo_matrix, 1);
    it->pattern = pattern;
    it->sundials = sundials;
    if (size <= MO_LARGEST_DENSE) {
        it->values = MO_NEW(c, double, pattern->starts[size]);
        it->factors = MO_NEW(c, double, size *size);
        it->swaps = MO_NEW(c, int, size);
        return it;
    }

    mo_sundials_load(c, sundials, true);
    it->sparse = sundials->SUNSparseMatrix(size, size, pattern->starts[size], SUN_CSC_MAT,
                                           sundials->context);
    it->values = mo_sparse_values(it->sparse, pattern);
    it->vector = sundials->N_VNew_Serial(size, sundials->context);
    it->solver = sundials->SUNLinSol_KLU(it->vector, it->sparse, sundials->context);
    return it;
}

void mo_matrix_free(mo_matrix *matrix)
{
    if (matrix && matrix->sparse) {
        matrix->sundials->SUNLinSolFree(matrix->solver);
        matrix->sundials->N_VDestroy(matrix->vector);
        matrix->sundials->SUNMatDestroy(matrix->sparse);
    }
}

static int best_pivot(const double *a, int size, int column)
{
    int best = -1;
    double merit = 0;
    for (int row = column; row < size; row++) {
        double largest = 0;
        for (int j = column; j < size; j++) {
            largest = fmax(largest, fabs(a[row * size + j]));
        }
        if (fabs(a[row * size + column]) > merit * largest) {
            merit = fabs(a[row * size + column]) / largest;
            best = row;
        }
    }
    return best;
}

static void spread(const mo_matrix *it, double *a)
{
    int size = it->pattern->size;
    memset(a, 0, (size_t)(size * size) * sizeof *a);
    for (int column = 0; column < size; column++) {
        for (int at = it->pattern->starts[column]; at < it->pattern->starts[column + 1]; at++) {
            a[it->pattern->rows[at] * size + column] = it->values[at];
        }
    }
}

static bool factor_dense(mo_matrix *it)
{
    int size = it->pattern->size;
    double *a = it->factors;
    spread(it, a);
    for (int k = 0; k < size; k++) {
        int pivot = it->swaps[k] = best_pivot(a, size, k);
        if (pivot < 0) {
            return false;
        }

        for (int j = k; j < size; j++) {
            double kept = a[k * size + j];
            a[k * size + j] = a[pivot * size + j];
            a[pivot * size + j] = kept;
        }

        for (double *row = a + (k + 1) * size; row < a + size * size; row += size) {
            row[k] /= a[k * size + k];
            for (int j = k + 1; row[k] != 0 && j < size; j++) {
                // What is left of two equal numbers is rounding, and must not pass for a pivot.
                double rest = row[j] - row[k] * a[k * size + j];
                row[j] = fabs(rest) < 8 * DBL_EPSILON * fabs(row[j]) ? 0 : rest;
            }
        }
    }
    return true;
}

bool mo_matrix_factor(mo_matrix *matrix, mo_node *const *values, const double *registers)
{
    bool is_finite = true;
    for (int i = 0; i < matrix->pattern->starts[matrix->pattern->size]; i++) {
        double value = registers[values[i]->id];
        matrix->is_factored &= value == matrix->values[i];
        is_finite &= isfinite(value) != 0;
        matrix->values[i] = value;
    }

    if (!matrix->is_factored && is_finite) {
        const mo_sundials *sundials = matrix->sundials;

        // KLU keeps its pivots from one matrix to the next, until it is initialised again.
        matrix->is_factored = matrix->sparse
                                  ? !sundials->SUNLinSolSetup(matrix->solver, matrix->sparse) ||
                                        (!sundials->SUNLinSolInitialize(matrix->solver) &&
                                         !sundials->SUNLinSolSetup(matrix->solver, matrix->sparse))
                                  : factor_dense(matrix);
    }
    return matrix->is_factored;
}

static double less(double value, double part)
{
    return fabs(value - part) < 1e-10 * fabs(part) ? 0 : value - part;
}

// Among the rows that have decided nothing yet.
static int largest_in_column(const double *a, int size, int column, const int *decides)
{
    int best = -1;
    for (int row = 0; row < size; row++) {
        double least = best < 0 ? 0 : fabs(a[best * size + column]);
        best = !decides[row] && fabs(a[row * size + column]) > least ? row : best;
    }
    return best;
}

// Gauss-Jordan elimination that passes over each column without a pivot.
bool mo_matrix_solve_singular(const mo_matrix *matrix, double *vector, double *work)
{
    enum { LARGEST = 256 };
    int size = matrix->pattern->size;
    if (size > LARGEST) {
        return false;
    }

    int decides[LARGEST] = {0}; // For each row: its column, from 1.
    double *a = sst_allocate((size_t)size * (size_t)size, sizeof *a);
    double scale = 1;
    spread(matrix, a);
    for (int k = 0; k < size; k++) {
        scale = fmax(scale, fabs(vector[k]));
        int pivot = largest_in_column(a, size, k, decides);
        for (int row = 0; pivot >= 0 && row < size; row++) {
            double factor = row == pivot ? 0 : a[row * size + k] / a[pivot * size + k];
            for (int j = k; factor != 0 && j < size; j++) {
                a[row * size + j] = less(a[row * size + j], factor * a[pivot * size + j]);
            }
            vector[row] -= factor * vector[pivot];
            decides[pivot] = k + 1;
        }
    }

    bool holds = true;
    memset(work, 0, (size_t)size * sizeof *work);
    for (int row = 0; row < size; row++) {
        if (decides[row]) {
            work[decides[row] - 1] = vector[row] / a[row * size + decides[row] - 1];
        }
        holds &= decides[row] || fabs(vector[row]) <= 1e-9 * scale;
    }
    memcpy(vector, work, (size_t)size * sizeof *work);
    free(a);
    return holds;
}

void mo_matrix_solve(mo_matrix *matrix, double *vector)
{
    int size = matrix->pattern->size;
    if (matrix->sparse) {
        memcpy(NV_DATA_S(matrix->vector), vector, (size_t)size * sizeof *vector);
        matrix->sundials->SUNLinSolSolve(matrix->solver, matrix->sparse, matrix->vector,
                                         matrix->vector, 0);
        memcpy(vector, NV_DATA_S(matrix->vector), (size_t)size * sizeof *vector);
        return;
    }

    const double *a = matrix->factors;
    for (int k = 0; k < size; k++) {
        double pivot = vector[matrix->swaps[k]];
        vector[matrix->swaps[k]] = vector[k];
        vector[k] = pivot;
        for (int row = k + 1; row < size; row++) {
            vector[row] -= a[row * size + k] * pivot;
        }
    }

    for (int k = size - 1; k >= 0; k--) {
        for (int j = k + 1; j < size; j++) {
            vector[k] -= a[k * size + j] * vector[j];
        }
        vector[k] /= a[k * size + k];
    }
}
