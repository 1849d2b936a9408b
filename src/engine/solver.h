// Finds the change of velocity u, over one step, that minimises
//
//     u M u / 2 - p u + the sum over rows of cost(base + J u)
//
// where p is the impulse of all other forces. Each cost is convex, and its slope is the row's
// impulse. Newton's method solves each island of connected trees with a skyline Cholesky factor, in
// an order that keeps a chain banded, so that a cable costs in proportion to its length.
#pragma once

#include "base/math.h"
#include "base/memory.h"

// One column of a row's J. A dof may appear twice.
typedef struct {
    int dof;
    sst_vec3 j;
} sst_term;

// A plain row has one number, x, in each vector. Its impulse is `firmness` times the way from its
// rate back into [low, high], and at most `cap`. A contact has three, the normal first; its impulse
// is the nearest in its friction cone to `firmness` times the way from its velocity to (low, 0, 0).
typedef struct {
    uint32_t first, count; // Its terms.
    bool contact;
    double firmness, low, high, cap, friction;
    sst_vec3 base;
    sst_vec3 impulse;         // The result.
    sst_vec3 rate, direction; // The solver's own, like the next.
    double lift;
} sst_row;

typedef struct {
    int dof_count, tree_count;
    const int *tree_of, *tree_first, *tree_size; // The dofs of a tree are consecutive.
    const int *mass_first, *mass_count, *mass_column;
    const double *mass; // The lower triangle by rows, each ending on the diagonal.
    double *impulse;    // p
    double *change;     // u: a guess, and then the result.
    SST_VECTOR(sst_row) rows;
    SST_VECTOR(sst_term) terms;
    sst_arena scratch;
    SST_VECTOR(double) factor;
} sst_system;

static inline double sst_system_diagonal(const sst_system *system, int dof)
{
    return system->mass[system->mass_first[dof] + system->mass_count[dof] - 1];
}

// J v
static inline sst_vec3 sst_row_times(const sst_system *system, const sst_row *row, const double *v)
{
    const sst_term *terms = system->terms.items + row->first;
    sst_vec3 sum = {0};
    for (uint32_t i = 0; i < row->count; i++) {
        sum = sst_add_scaled(sum, terms[i].j, v[terms[i].dof]);
    }
    return sum;
}

// What a solve has left undone: the row whose rate is furthest from the solution's, and about how
// far, in m/s or rad/s. It is zeroed where the solve has converged.
typedef struct {
    double speed;
    const sst_row *row;
} sst_residual;

sst_residual sst_system_solve(sst_system *system);
void sst_system_free(sst_system *system);

// Trees that rows connect, and those rows. Dofs come in the order in which they are eliminated.
typedef struct {
    const int *dofs;
    int dof_count;
    sst_row **rows;
    int row_count;
} sst_island;

typedef struct {
    sst_island *items;
    int count;
    int *place; // Of each dof in its island.
} sst_islands;

// The result is in the system's scratch.
sst_islands sst_system_islands(sst_system *system);
