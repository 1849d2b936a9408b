// Linear systems: small ones by elimination with scaled partial pivoting, large ones by KLU.
#include <float.h>

#include "lang/modelica/run/sundials.h"

// It lives in its plan's arena; mo_matrix_free() releases only the objects of SUNDIALS.
struct mo_matrix {
    const mo_pattern *pattern;
    double *values; // The entries that were last factored, in the order of the pattern.
    bool is_factored;

    // A dense matrix: L below the diagonal and U on and above it, by rows, and the row swapped in
    // at each step.
    double *factors;
    int *swaps;

    // A sparse matrix.
    const mo_sundials *sundials;
    SUNMatrix sparse;
    SUNLinearSolver solver;
    N_Vector vector;
};

mo_matrix *mo_matrix_create(mo_compiler *c, mo_sundials *sundials, const mo_pattern *pattern)
{
    int size = pattern->size;
    mo_matrix *matrix = MO_NEW(c, mo_matrix, 1);
    matrix->pattern = pattern;
    matrix->sundials = sundials;
    if (size <= MO_LARGEST_DENSE) {
        matrix->values = MO_NEW(c, double, pattern->starts[size]);
        matrix->factors = MO_NEW(c, double, (size * size));
        matrix->swaps = MO_NEW(c, int, size);
        return matrix;
    }

    mo_sundials_load(c, sundials, true);
    matrix->sparse = sundials->SUNSparseMatrix(size, size, pattern->starts[size], SUN_CSC_MAT,
                                               sundials->context);
    matrix->values = mo_sparse_values(matrix->sparse, pattern);
    matrix->vector = sundials->N_VNew_Serial(size, sundials->context);
    matrix->solver = sundials->SUNLinSol_KLU(matrix->vector, matrix->sparse, sundials->context);
    return matrix;
}

void mo_matrix_free(mo_matrix *matrix)
{
    if (matrix && matrix->sparse) {
        matrix->sundials->SUNLinSolFree(matrix->solver);
        matrix->sundials->N_VDestroy(matrix->vector);
        matrix->sundials->SUNMatDestroy(matrix->sparse);
    }
}

void mo_matrix_forget(mo_matrix *matrix)
{
    matrix->is_factored = false;
    if (matrix->sparse) {
        matrix->sundials->SUNLinSolInitialize(matrix->solver);
    }
}

// The row whose entry in this column is largest, relative to the rest of the row; -1 if all are 0.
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

// Writes the matrix out densely, by rows.
static void spread(const mo_matrix *matrix, double *a)
{
    int size = matrix->pattern->size;
    memset(a, 0, (size_t)(size * size) * sizeof *a);
    for (int column = 0; column < size; column++) {
        for (int at = matrix->pattern->starts[column]; at < matrix->pattern->starts[column + 1];
             at++) {
            a[matrix->pattern->rows[at] * size + column] = matrix->values[at];
        }
    }
}

// P A = L U
static bool factor_dense(mo_matrix *matrix)
{
    int size = matrix->pattern->size;
    double *a = matrix->factors;
    spread(matrix, a);
    for (int k = 0; k < size; k++) {
        int pivot = best_pivot(a, size, k);
        matrix->swaps[k] = pivot;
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

static bool factor_sparse(const mo_matrix *matrix)
{
    const mo_sundials *sundials = matrix->sundials;
    if (!sundials->SUNLinSolSetup(matrix->solver, matrix->sparse)) {
        return true;
    }

    // KLU keeps its pivots from one matrix to the next, until it is initialised again.
    return !sundials->SUNLinSolInitialize(matrix->solver) &&
           !sundials->SUNLinSolSetup(matrix->solver, matrix->sparse);
}

bool mo_matrix_factor(mo_matrix *matrix, mo_node *const *values, const double *registers)
{
    // A matrix that has not changed keeps its factors.
    bool is_finite = true;
    for (int i = 0; i < matrix->pattern->starts[matrix->pattern->size]; i++) {
        double value = registers[values[i]->id];
        matrix->is_factored &= value == matrix->values[i];
        is_finite &= isfinite(value) != 0;
        matrix->values[i] = value;
    }

    if (!matrix->is_factored && is_finite) {
        matrix->is_factored = matrix->sparse ? factor_sparse(matrix) : factor_dense(matrix);
    }
    return matrix->is_factored;
}

// value - part, or 0 where only rounding would be left.
static double difference(double value, double part)
{
    return fabs(value - part) < 1e-10 * fabs(part) ? 0 : value - part;
}

// The row with the largest entry in a column, among those that have decided nothing yet; or -1.
static int largest_in_column(const double *a, int size, int column, const int *decides)
{
    int best = -1;
    for (int row = 0; row < size; row++) {
        double least = best < 0 ? 0 : fabs(a[best * size + column]);
        if (!decides[row] && fabs(a[row * size + column]) > least) {
            best = row;
        }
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
                a[row * size + j] = difference(a[row * size + j], factor * a[pivot * size + j]);
            }
            vector[row] -= factor * vector[pivot];
            decides[pivot] = k + 1;
        }
    }

    // A row without a pivot says 0 = its right side, which must hold.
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

    // Solve L y = P b.
    const double *a = matrix->factors;
    for (int k = 0; k < size; k++) {
        double pivot = vector[matrix->swaps[k]];
        vector[matrix->swaps[k]] = vector[k];
        vector[k] = pivot;
        for (int row = k + 1; row < size; row++) {
            vector[row] -= a[row * size + k] * pivot;
        }
    }

    // Solve U x = y.
    for (int k = size - 1; k >= 0; k--) {
        for (int j = k + 1; j < size; j++) {
            vector[k] -= a[k * size + j] * vector[j];
        }
        vector[k] /= a[k * size + k];
    }
}
