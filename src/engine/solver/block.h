// Six numbers at a time: the velocity of a free body, or six degrees of freedom of a tree.
//
// Every product of the solver is made of the two kernels sst_vec6_add_scaled and sst_vec6_dot. Each
// has a vector form and a portable form, which round alike.
#pragma once

enum { SST_BLOCK = 6 };

#if defined(__GNUC__) && !defined(SST_PORTABLE)

typedef double sst_lanes __attribute__((vector_size(16), aligned(8)));

typedef union {
    double at[SST_BLOCK];
    sst_lanes lanes[SST_BLOCK / 2];
} sst_vec6;

// to += factor v
static inline void sst_vec6_add_scaled(sst_vec6 *to, const sst_vec6 *v, double factor)
{
    to->lanes[0] += v->lanes[0] * factor;
    to->lanes[1] += v->lanes[1] * factor;
    to->lanes[2] += v->lanes[2] * factor;
}

static inline double sst_vec6_dot(const sst_vec6 *a, const sst_vec6 *b)
{
    sst_lanes sum =
        a->lanes[0] * b->lanes[0] + a->lanes[1] * b->lanes[1] + a->lanes[2] * b->lanes[2];
    return sum[0] + sum[1];
}

#else

typedef union {
    double at[SST_BLOCK];
} sst_vec6;

static inline void sst_vec6_add_scaled(sst_vec6 *to, const sst_vec6 *v, double factor)
{
    for (int i = 0; i < SST_BLOCK; i++) {
        to->at[i] += v->at[i] * factor;
    }
}

static inline double sst_vec6_dot(const sst_vec6 *a, const sst_vec6 *b)
{
    double even = a->at[0] * b->at[0] + a->at[2] * b->at[2] + a->at[4] * b->at[4];
    double odd = a->at[1] * b->at[1] + a->at[3] * b->at[3] + a->at[5] * b->at[5];
    return even + odd;
}

#endif

#define SST_ZERO6 ((sst_vec6){.at = {0}})
#define SST_UNROLL _Pragma("GCC unroll 6")

typedef struct {
    sst_vec6 rows[SST_BLOCK];
} sst_mat6;

static inline sst_vec6 sst_vec6_scaled(const sst_vec6 *v, double factor)
{
    sst_vec6 result;
    SST_UNROLL
    for (int i = 0; i < SST_BLOCK; i++) {
        result.at[i] = v->at[i] * factor;
    }
    return result;
}

// to += factor M v
static inline void sst_mat6_add_product(sst_vec6 *to, const sst_mat6 *m, const sst_vec6 *v,
                                        double factor)
{
    SST_UNROLL
    for (int i = 0; i < SST_BLOCK; i++) {
        to->at[i] += factor * sst_vec6_dot(&m->rows[i], v);
    }
}

// to += factor Mᵀ v
static inline void sst_mat6_add_transposed_product(sst_vec6 *to, const sst_mat6 *m,
                                                   const sst_vec6 *v, double factor)
{
    sst_vec6 sum = *to;
    SST_UNROLL
    for (int i = 0; i < SST_BLOCK; i++) {
        sst_vec6_add_scaled(&sum, &m->rows[i], factor * v->at[i]);
    }
    *to = sum;
}

// to += Aᵀ B, where A and B have `count` rows.
static inline void sst_mat6_add_outer(sst_mat6 *to, const sst_vec6 *a, const sst_vec6 *b, int count)
{
    for (int i = 0; i < SST_BLOCK; i++) {
        sst_vec6 sum = to->rows[i];
        SST_UNROLL
        for (int k = 0; k < count; k++) {
            sst_vec6_add_scaled(&sum, &b[k], a[k].at[i]);
        }
        to->rows[i] = sum;
    }
}

static inline sst_mat6 sst_mat6_transpose(const sst_mat6 *m)
{
    sst_mat6 result;
    for (int i = 0; i < SST_BLOCK; i++) {
        SST_UNROLL
        for (int k = 0; k < SST_BLOCK; k++) {
            result.rows[i].at[k] = m->rows[k].at[i];
        }
    }
    return result;
}
