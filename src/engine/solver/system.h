// The convex problem of one island in one substep. The solver finds the change of velocity x that
// minimises
//
//     ½ xᵀ M x - pᵀ x + Σ cost(base + J x)
//
// where M is the mass matrix, p is the impulse that is out of balance at x = 0, and the sum is over
// the rows. The slope of a row's cost is minus its impulse λ, so at the minimum M x = p + Σ Jᵀ λ.
// This is the form of Castro, Permenter and Han (2022). The solver knows nothing of bodies.
#pragma once

#include "base/math.h"
#include "engine/solver/cholesky.h"

// With r for a row's rate, base + J x, and D for its stiffness, the impulse is:
typedef enum {
    SST_RANGE_ROW,   // D (clamp(r, low, high) - r), from `floor` to `cap`. It has only an x.
    SST_CONTACT_ROW, // the nearest to -D r in the cone of friction about x, which is the normal.
    SST_SPIN_ROW // the nearest to -D r that is at most `cap` long: rolling or twisting friction.
} sst_row_kind;

// The columns of a row's J that belong to one block of unknowns. A range row has only j[0].
typedef struct {
    int block;
    sst_vec6 j[3];
} sst_term;

typedef struct {
    sst_row_kind kind;
    int unknown;           // Where J merely picks one unknown: its index. Otherwise -1.
    uint32_t first, count; // Its terms, of which no two have the same block.
    double stiffness, low, high, floor, cap;

    // A contact's coefficient. The cap of a spin row is this length times the normal impulse of the
    // contact rows from `first_contact` on.
    double friction;
    uint32_t first_contact, contact_count;
    bool sliding; // Of a contact: a guess, and then the result.

    sst_vec3 base;
    sst_vec3 impulse; // A guess, and then the result.
    sst_vec3 rate;    // The result.

    // The solver's own: the rate along Newton's step, and De Saxcé's correction (newton.c).
    sst_vec3 direction;
    double lift;
} sst_row;

// A block of M, whose rows are those of block `row`. Of two that mirror each other, one is given.
typedef struct {
    int row, column;
    sst_mat6 value;
} sst_mass_block;

// Zeroed is empty. The arrays are kept from one problem to the next.
typedef struct {
    int size;          // In blocks.
    sst_vec6 *impulse; // p
    sst_vec6 *change;  // x
    SST_VECTOR(sst_mass_block) masses;
    SST_VECTOR(sst_row) rows;
    SST_VECTOR(sst_term) terms;
    sst_arena scratch;
} sst_system;

// What a solve has left undone: the row whose rate is furthest from the solution's, and about how
// far, in m/s or rad/s. It is zeroed where the solve has converged.
typedef struct {
    double speed;
    size_t row;
} sst_residual;

// Starts a problem with no mass, no row and p = 0.
void sst_system_begin(sst_system *system, int size);
void sst_system_free(sst_system *system);

// Adds a row with no terms. It lasts until the next one is added.
sst_row *sst_system_add_row(sst_system *system, sst_row_kind kind);

// The term of the last row for a block. A new one is zeroed.
sst_term *sst_system_term(sst_system *system, int block);

// active_set.c: the quick way for a small system, whose guesses are near the solution. False, with
// the guesses as they were, if that fails.
bool sst_try_active_set(sst_system *system);

// newton.c: for any system.
sst_residual sst_solve_newton(sst_system *system);

// newton.c: the same within a few iterations. False, with the guesses as they were, if that fails.
bool sst_try_newton(sst_system *system, int iterations);

// hessian.c: J H⁻¹ Jᵀ for each range row, where H = M + Σ Jᵀ D J. That is the rate which a unit
// impulse of the row causes while all rows hold. The results are in the system's scratch.
const double *sst_system_mobilities(sst_system *system);

// gauss_seidel.c: for contact rows alone, between bodies that are one block each. Sweeps until no
// rate changes by more than `tolerance`, or it gives up. Returns the last sweep's greatest change.
double sst_solve_gauss_seidel(sst_system *system, double tolerance);

// J v
static inline sst_vec3 sst_row_times(const sst_system *system, const sst_row *row,
                                     const sst_vec6 *v)
{
    sst_vec3 sum = {0};
    if (row->unknown >= 0) {
        sum.x = v[row->unknown / SST_BLOCK].at[row->unknown % SST_BLOCK];
    }
    for (uint32_t i = row->first; i < row->first + row->count; i++) {
        const sst_term *term = &system->terms.items[i];
        sum.x += sst_vec6_dot(&term->j[0], &v[term->block]);
        if (row->kind != SST_RANGE_ROW) {
            sum.y += sst_vec6_dot(&term->j[1], &v[term->block]);
            sum.z += sst_vec6_dot(&term->j[2], &v[term->block]);
        }
    }
    return sum;
}

// to += Jᵀ impulse
static inline void sst_row_apply(const sst_system *system, const sst_row *row, sst_vec3 impulse,
                                 sst_vec6 *to)
{
    if (row->unknown >= 0) {
        to[row->unknown / SST_BLOCK].at[row->unknown % SST_BLOCK] += impulse.x;
    }
    for (uint32_t i = row->first; i < row->first + row->count; i++) {
        const sst_term *term = &system->terms.items[i];
        sst_vec6 sum = to[term->block];
        sst_vec6_add_scaled(&sum, &term->j[0], impulse.x);
        if (row->kind != SST_RANGE_ROW) {
            sst_vec6_add_scaled(&sum, &term->j[1], impulse.y);
            sst_vec6_add_scaled(&sum, &term->j[2], impulse.z);
        }
        to[term->block] = sum;
    }
}
