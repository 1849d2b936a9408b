// A sparse symmetric matrix of 6 by 6 blocks, and its Cholesky factor: H = Uᵀ U.
#pragma once

#include "base/memory.h"
#include "engine/solver/block.h"

// Two blocks of unknowns that the matrix couples.
typedef struct {
    int a, b;
} sst_block_edge;

// The upper triangle by rows, in the order of elimination, with room for the factor's fill. Row k
// has the entries from first[k] up to first[k + 1], by ascending column, so its diagonal is first.
typedef struct {
    int size;
    int *place; // For each block of unknowns: its row.
    int *order; // For each row: its block of unknowns.
    int *first, *columns;
    sst_mat6 *entries;
} sst_block_matrix;

// ordering.c: lays out a matrix in the arena, with its entries not set. An edge may repeat.
sst_block_matrix sst_block_matrix_lay_out(int size, const sst_block_edge *edges, size_t count,
                                          sst_arena *arena);

// `row` and `column` are places, and the first is not the greater.
static inline sst_mat6 *sst_block_matrix_at(const sst_block_matrix *matrix, int row, int column)
{
    int at = matrix->first[row];
    while (matrix->columns[at] != column) {
        at++;
        SST_ASSERT(at < matrix->first[row + 1]);
    }
    return &matrix->entries[at];
}

// Replaces H by U.
void sst_cholesky_factor(const sst_block_matrix *matrix);

// Replaces b, which is indexed by block, by H⁻¹ b.
void sst_cholesky_solve(const sst_block_matrix *factor, sst_vec6 *b);

// Replaces U by those entries of H⁻¹ that it has room for.
void sst_cholesky_invert(const sst_block_matrix *factor, sst_arena *scratch);

// The inverse of one symmetric, positive definite block.
sst_mat6 sst_mat6_inverse(const sst_mat6 *m);
