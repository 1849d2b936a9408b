// What both of Newton's methods do with a system's matrices. The Hessian is H = M + Σ Jᵀ G J.
#pragma once

#include "engine/solver/row_law.h"

// In the system's scratch, with its entries not set.
sst_block_matrix sst_hessian_lay_out(sst_system *system);

// Sets H from each row's G, and factors it.
void sst_hessian_factor(const sst_system *system, const sst_block_matrix *hessian,
                        const sst_row_response *responses);

// product = M v
void sst_mass_times(const sst_system *system, const sst_vec6 *v, sst_vec6 *product);

// The reciprocals of the diagonal of M, in the system's scratch.
const sst_vec6 *sst_mass_weights(sst_system *system);

// Whether the energy of the gradient M x - p - Σ Jᵀ λ is small beside `energy`, which becomes that
// of p and x. `inertial` is M x - p.
bool sst_is_balanced(const sst_system *system, const sst_vec6 *weights, const sst_vec6 *inertial,
                     const sst_row_response *responses, sst_vec6 *gradient, double *energy);
