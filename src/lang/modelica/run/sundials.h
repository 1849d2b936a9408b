// SUNDIALS, loaded on first use: a model without states, or a mere check, never needs it.
#pragma once

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_sparse.h>

#include "lang/modelica/symbolic/system.h"

// clang-format off
#define MO_SUNDIALS_FUNCTIONS(X) \
    X(SUNContext_Create) X(SUNContext_Free) X(SUNContext_ClearErrHandlers) \
    X(SUNContext_GetLogger) X(SUNLogger_SetWarningFilename) X(SUNLogger_SetErrorFilename) \
    X(N_VNew_Serial) X(N_VDestroy) X(SUNDenseMatrix) X(SUNSparseMatrix) X(SUNMatDestroy) \
    X(SUNLinSol_Dense) X(SUNLinSolFree) X(SUNLinSolInitialize) X(SUNLinSolSetup) \
    X(SUNLinSolSolve) X(CVodeCreate) X(CVodeFree) X(CVodeInit) X(CVodeReInit) \
    X(CVodeSVtolerances) X(CVodeSetUserData) X(CVodeSetLinearSolver) X(CVodeSetJacFn) \
    X(CVodeSetMaxStep) X(CVodeSetStopTime) X(CVodeSetMaxErrTestFails) X(CVodeSetMaxConvFails) \
    X(CVode) X(CVodeGetDky)
// clang-format on

// The library's functions, and one context. Each model owns one.
typedef struct {
    SUNContext context;
#define MO_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    MO_SUNDIALS_FUNCTIONS(MO_POINTER)
#undef MO_POINTER
    SUNLinearSolver (*SUNLinSol_KLU)(N_Vector, SUNMatrix, SUNContext);
} mo_sundials;

// Up to this size a dense matrix is quicker than a sparse one.
enum { MO_LARGEST_DENSE = 24 };

// Fails if SUNDIALS is not installed. `sparse` also loads KLU, which is a library of its own.
void mo_sundials_load(mo_compiler *c, mo_sundials *sundials, bool sparse);
void mo_sundials_free(mo_sundials *sundials);

// Writes a pattern into a sparse matrix, and gives the place of its values.
double *mo_sparse_values(SUNMatrix matrix, const mo_pattern *pattern);

// matrix.c: the Jacobian of a block, factored. `values` are in the order of the pattern.
typedef struct mo_matrix mo_matrix;
mo_matrix *mo_matrix_create(mo_compiler *c, mo_sundials *sundials, const mo_pattern *pattern);
void mo_matrix_free(mo_matrix *matrix);
void mo_matrix_forget(mo_matrix *matrix); // Its next factors do not depend on earlier ones.
bool mo_matrix_factor(mo_matrix *matrix, mo_node *const *values, const double *registers);
void mo_matrix_solve(mo_matrix *matrix, double *vector);

// After factoring has failed: leaves 0 for what is undecided. False where there is no solution.
bool mo_matrix_solve_singular(const mo_matrix *matrix, double *vector, double *work);
