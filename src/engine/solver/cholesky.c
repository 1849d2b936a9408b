// The numeric part of the factorisation. A diagonal block of U is upper triangular, and keeps the
// reciprocals of its diagonal. What lies below that diagonal is not read.
#include "engine/solver/cholesky.h"

#include "base/math.h"

// A pivot that rounding has taken below this share of its diagonal entry is raised to it.
#define LEAST_PIVOT 1e-15

static void factor_block(sst_mat6 *m)
{
    SST_UNROLL
    for (int i = 0; i < SST_BLOCK; i++) {
        sst_vec6 row = m->rows[i];
        double least = LEAST_PIVOT * fabs(row.at[i]);
        SST_UNROLL
        for (int k = 0; k < i; k++) {
            sst_vec6_add_scaled(&row, &m->rows[k], -m->rows[k].at[i]);
        }

        double reciprocal = 1 / sqrt(sst_most(fabs(row.at[i]), least));
        m->rows[i] = sst_vec6_scaled(&row, reciprocal);
        m->rows[i].at[i] = reciprocal;
    }
}

// B becomes U⁻ᵀ B.
static void forward_block(const sst_mat6 *u, sst_mat6 *b)
{
    SST_UNROLL
    for (int i = 0; i < SST_BLOCK; i++) {
        sst_vec6 row = b->rows[i];
        SST_UNROLL
        for (int k = 0; k < i; k++) {
            sst_vec6_add_scaled(&row, &b->rows[k], -u->rows[k].at[i]);
        }
        b->rows[i] = sst_vec6_scaled(&row, u->rows[i].at[i]);
    }
}

// B becomes U⁻¹ B.
static void backward_block(const sst_mat6 *u, sst_mat6 *b)
{
    for (int i = SST_BLOCK; i-- > 0;) {
        sst_vec6 row = b->rows[i];
        for (int k = i + 1; k < SST_BLOCK; k++) {
            sst_vec6_add_scaled(&row, &b->rows[k], -u->rows[i].at[k]);
        }
        b->rows[i] = sst_vec6_scaled(&row, u->rows[i].at[i]);
    }
}

static sst_mat6 negated(const sst_mat6 *m)
{
    sst_mat6 result;
    for (int i = 0; i < SST_BLOCK; i++) {
        result.rows[i] = sst_vec6_scaled(&m->rows[i], -1);
    }
    return result;
}

// For each row k: H_kk = U_kkᵀ U_kk, U_kj = U_kk⁻ᵀ H_kj, and then H_ij -= U_kiᵀ U_kj.
void sst_cholesky_factor(const sst_block_matrix *matrix)
{
    for (int k = 0; k < matrix->size; k++) {
        int diagonal = matrix->first[k];
        int end = matrix->first[k + 1];
        factor_block(&matrix->entries[diagonal]);
        for (int j = diagonal + 1; j < end; j++) {
            forward_block(&matrix->entries[diagonal], &matrix->entries[j]);
        }

        for (int i = diagonal + 1; i < end; i++) {
            sst_mat6 left = negated(&matrix->entries[i]);
            int target = matrix->first[matrix->columns[i]];
            for (int j = i; j < end; j++) {
                while (matrix->columns[target] != matrix->columns[j]) {
                    target++;
                }
                sst_mat6_add_outer(&matrix->entries[target], left.rows, matrix->entries[j].rows,
                                   SST_BLOCK);
            }
        }
    }
}

void sst_cholesky_solve(const sst_block_matrix *factor, sst_vec6 *b)
{
    // Uᵀ y = b
    for (int k = 0; k < factor->size; k++) {
        const sst_mat6 *u = &factor->entries[factor->first[k]];
        sst_vec6 y = b[factor->order[k]];
        SST_UNROLL
        for (int i = 0; i < SST_BLOCK; i++) {
            SST_UNROLL
            for (int j = 0; j < i; j++) {
                y.at[i] -= u->rows[j].at[i] * y.at[j];
            }
            y.at[i] *= u->rows[i].at[i];
        }

        b[factor->order[k]] = y;
        for (int j = factor->first[k] + 1; j < factor->first[k + 1]; j++) {
            sst_mat6_add_transposed_product(&b[factor->order[factor->columns[j]]],
                                            &factor->entries[j], &y, -1);
        }
    }

    // U x = y
    for (int k = factor->size; k-- > 0;) {
        const sst_mat6 *u = &factor->entries[factor->first[k]];
        sst_vec6 x = b[factor->order[k]];
        for (int j = factor->first[k] + 1; j < factor->first[k + 1]; j++) {
            sst_mat6_add_product(&x, &factor->entries[j], &b[factor->order[factor->columns[j]]],
                                 -1);
        }

        SST_UNROLL
        for (int i = SST_BLOCK - 1; i >= 0; i--) {
            SST_UNROLL
            for (int j = SST_BLOCK - 1; j > i; j--) {
                x.at[i] -= u->rows[i].at[j] * x.at[j];
            }
            x.at[i] *= u->rows[i].at[i];
        }
        b[factor->order[k]] = x;
    }
}

// (Uᵀ U)⁻¹
static sst_mat6 inverse_from_factor(const sst_mat6 *u)
{
    sst_mat6 inverse = {0};
    for (int i = 0; i < SST_BLOCK; i++) {
        inverse.rows[i].at[i] = 1;
    }
    forward_block(u, &inverse);
    backward_block(u, &inverse);
    return inverse;
}

sst_mat6 sst_mat6_inverse(const sst_mat6 *m)
{
    sst_mat6 factor = *m;
    factor_block(&factor);
    return inverse_from_factor(&factor);
}

// Takahashi's recurrence, from the last row up. With Z = H⁻¹ and V_ki = -U_kk⁻¹ U_ki:
//   Z_kj = Σ_i V_ki Z_ij,   Z_kk = (U_kkᵀ U_kk)⁻¹ + Σ_i V_ki Z_kiᵀ
// The sums are over the columns of row k, and the fill has made room for each Z_ij.
void sst_cholesky_invert(const sst_block_matrix *factor, sst_arena *scratch)
{
    sst_mat6 *v_transposed = sst_arena_take(scratch, (size_t)factor->size * sizeof *v_transposed);
    for (int k = factor->size; k-- > 0;) {
        sst_mat6 *row = factor->entries + factor->first[k];
        const int *columns = factor->columns + factor->first[k];
        int count = factor->first[k + 1] - factor->first[k];
        for (int i = 1; i < count; i++) {
            sst_mat6 v = negated(&row[i]);
            backward_block(&row[0], &v);
            v_transposed[i] = sst_mat6_transpose(&v);
        }

        row[0] = inverse_from_factor(&row[0]);
        for (int j = 1; j < count; j++) {
            row[j] = (sst_mat6){0};
            for (int i = 1; i < count; i++) {
                sst_mat6 z =
                    *sst_block_matrix_at(factor, columns[SST_MIN(i, j)], columns[SST_MAX(i, j)]);
                if (i > j) {
                    z = sst_mat6_transpose(&z);
                }
                sst_mat6_add_outer(&row[j], v_transposed[i].rows, z.rows, SST_BLOCK);
            }

            sst_mat6 z_transposed = sst_mat6_transpose(&row[j]);
            sst_mat6_add_outer(&row[0], v_transposed[j].rows, z_transposed.rows, SST_BLOCK);
        }
    }
}
