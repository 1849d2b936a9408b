// The shortest vector x that comes near to a few linear equations aᵢ · x = bᵢ. It minimises
//
//     |x|² + Σ (aᵢ · x - bᵢ)² / dᵢ,
//
// so an equation whose damping d is tiny holds all but exactly.
#pragma once

#include "base/memory.h"

// Set `width`, and zero the rest.
typedef struct {
    size_t width;
    size_t count, factored; // Equations; and how many of them the factor has.
    SST_VECTOR(double) rows, targets, dampings;
    SST_VECTOR(double) factor; // The lower triangle of L by rows, where L Lᵀ = A Aᵀ + D.
    SST_VECTOR(double) multipliers;
} sst_least_squares;

void sst_least_squares_clear(sst_least_squares *system);
void sst_least_squares_free(sst_least_squares *system);

// Returns the zeroed coefficients of a new equation. They may be filled in until the next call.
double *sst_least_squares_add(sst_least_squares *system, double target, double damping);

// More equations may be added afterwards, and cost only their own rows of the factor.
void sst_least_squares_solve(sst_least_squares *system, double *x);
