#include "engine/solver/hessian.h"

#include <string.h>

#define TOLERANCE 1e-9 // For the gradient, as a share of the energy in the step.

// Of D r²: the least energy that a row counts with, since its rate is rounded.
#define ROUNDING 1e-22

sst_block_matrix sst_hessian_lay_out(sst_system *system)
{
    size_t most = system->masses.count;
    for (size_t i = 0; i < system->rows.count; i++) {
        most += (size_t)system->rows.items[i].count * system->rows.items[i].count / 2;
    }

    sst_block_edge *edges = sst_arena_take(&system->scratch, most * sizeof *edges);
    size_t count = 0;
    for (size_t i = 0; i < system->masses.count; i++) {
        const sst_mass_block *mass = &system->masses.items[i];
        if (mass->row != mass->column) {
            edges[count++] = (sst_block_edge){mass->row, mass->column};
        }
    }
    for (size_t i = 0; i < system->rows.count; i++) {
        const sst_row *row = &system->rows.items[i];
        for (uint32_t a = row->first + 1; a < row->first + row->count; a++) {
            for (uint32_t b = row->first; b < a; b++) {
                sst_block_edge edge = {system->terms.items[a].block, system->terms.items[b].block};
                if (!count || edge.a != edges[count - 1].a || edge.b != edges[count - 1].b) {
                    edges[count++] = edge;
                }
            }
        }
    }
    return sst_block_matrix_lay_out(system->size, edges, count, &system->scratch);
}

static void set_hessian_to_mass(const sst_system *system, const sst_block_matrix *hessian)
{
    memset(hessian->entries, 0, (size_t)hessian->first[hessian->size] * sizeof *hessian->entries);
    for (size_t i = 0; i < system->masses.count; i++) {
        const sst_mass_block *mass = &system->masses.items[i];
        int row = hessian->place[mass->row];
        int column = hessian->place[mass->column];
        if (row <= column) {
            *sst_block_matrix_at(hessian, row, column) = mass->value;
        } else {
            *sst_block_matrix_at(hessian, SST_MIN(row, column), SST_MAX(row, column)) =
                sst_mat6_transpose(&mass->value);
        }
    }
}

// G J, for the columns of one term.
static void weigh_term(const sst_row_response *response, const sst_term *term, int height,
                       sst_vec6 weighed[3])
{
    for (int i = 0; i < height; i++) {
        if (response->is_isotropic) {
            weighed[i] = sst_vec6_scaled(&term->j[i], response->weight[0]);
        } else {
            sst_vec3 g = sst_response_times(response, sst_axis(i));
            weighed[i] = sst_vec6_scaled(&term->j[0], g.x);
            sst_vec6_add_scaled(&weighed[i], &term->j[1], g.y);
            sst_vec6_add_scaled(&weighed[i], &term->j[2], g.z);
        }
    }
}

// H += Jᵀ G J
static void add_row_to_hessian(const sst_system *system, const sst_block_matrix *hessian,
                               const sst_row *row, const sst_row_response *response)
{
    if (row->unknown >= 0) {
        int place = hessian->place[row->unknown / SST_BLOCK];
        int i = row->unknown % SST_BLOCK;
        hessian->entries[hessian->first[place]].rows[i].at[i] += response->weight[0];
        return;
    }

    const sst_term *terms = system->terms.items + row->first;
    for (uint32_t b = 0; b < row->count; b++) {
        sst_vec6 weighed[3];
        weigh_term(response, &terms[b], row->kind == SST_RANGE_ROW ? 1 : 3, weighed);
        int column = hessian->place[terms[b].block];
        for (uint32_t a = 0; a < row->count; a++) {
            int place = hessian->place[terms[a].block];
            if (place > column) {
                continue;
            }
            sst_mat6 *entry = sst_block_matrix_at(hessian, place, column);
            if (row->kind == SST_RANGE_ROW) {
                sst_mat6_add_outer(entry, terms[a].j, weighed, 1);
            } else {
                sst_mat6_add_outer(entry, terms[a].j, weighed, 3);
            }
        }
    }
}

void sst_hessian_factor(const sst_system *system, const sst_block_matrix *hessian,
                        const sst_row_response *responses)
{
    set_hessian_to_mass(system, hessian);
    for (size_t i = 0; i < system->rows.count; i++) {
        if (responses[i].rank) {
            add_row_to_hessian(system, hessian, &system->rows.items[i], &responses[i]);
        }
    }
    sst_cholesky_factor(hessian);
}

// ---- The balance of momentum ----

void sst_mass_times(const sst_system *system, const sst_vec6 *v, sst_vec6 *product)
{
    for (int i = 0; i < system->size; i++) {
        product[i] = SST_ZERO6;
    }
    for (size_t i = 0; i < system->masses.count; i++) {
        const sst_mass_block *mass = &system->masses.items[i];
        sst_mat6_add_transposed_product(&product[mass->column], &mass->value, &v[mass->row], 1);
        if (mass->row != mass->column) {
            sst_mat6_add_product(&product[mass->row], &mass->value, &v[mass->column], 1);
        }
    }
}

const sst_vec6 *sst_mass_weights(sst_system *system)
{
    sst_vec6 *weights = sst_arena_take(&system->scratch, (size_t)system->size * sizeof *weights);
    for (size_t i = 0; i < system->masses.count; i++) {
        const sst_mass_block *mass = &system->masses.items[i];
        for (int k = 0; mass->row == mass->column && k < SST_BLOCK; k++) {
            weights[mass->row].at[k] = 1 / mass->value.rows[k].at[k];
        }
    }
    return weights;
}

bool sst_is_balanced(const sst_system *system, const sst_vec6 *weights, const sst_vec6 *inertial,
                     const sst_row_response *responses, sst_vec6 *gradient, double *energy)
{
    sst_copy(gradient, inertial, (size_t)system->size * sizeof *gradient);
    *energy = 0;
    for (size_t i = 0; i < system->rows.count; i++) {
        const sst_row *row = &system->rows.items[i];
        sst_vec3 impulse = responses[i].impulse;
        if (impulse.x != 0 || row->kind == SST_SPIN_ROW) {
            sst_row_apply(system, row, sst_scale(impulse, -1), gradient);
        }
        if (impulse.x != 0 || responses[i].rank) {
            *energy +=
                ROUNDING * row->stiffness * (sst_dot(row->base, row->base) + row->lift * row->lift);
        }
    }

    double error = 0;
    for (int i = 0; i < system->size; i++) {
        for (int k = 0; k < SST_BLOCK; k++) {
            double weight = weights[i].at[k];
            double p = system->impulse[i].at[k];
            double momentum = inertial[i].at[k] + p;
            error += weight * gradient[i].at[k] * gradient[i].at[k];
            *energy += weight * (p * p + momentum * momentum);
        }
    }
    return error <= TOLERANCE * *energy;
}

// ---- Mobilities ----

// J Z Jᵀ
static double mobility_of(const sst_system *system, const sst_block_matrix *z, const sst_row *row)
{
    if (row->unknown >= 0) {
        int i = row->unknown % SST_BLOCK;
        return z->entries[z->first[z->place[row->unknown / SST_BLOCK]]].rows[i].at[i];
    }

    double sum = 0;
    const sst_term *terms = system->terms.items + row->first;
    for (uint32_t a = 0; a < row->count; a++) {
        for (uint32_t b = 0; b < row->count; b++) {
            int place = z->place[terms[a].block];
            int column = z->place[terms[b].block];
            if (place <= column) {
                sst_vec6 product = SST_ZERO6;
                sst_mat6_add_product(&product, sst_block_matrix_at(z, place, column), terms[b].j,
                                     a == b ? 1 : 2);
                sum += sst_vec6_dot(terms[a].j, &product);
            }
        }
    }
    return sum;
}

const double *sst_system_mobilities(sst_system *system)
{
    sst_block_matrix hessian = sst_hessian_lay_out(system);
    set_hessian_to_mass(system, &hessian);
    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row_response response;
        sst_respond_isotropically(&response, (sst_vec3){0}, system->rows.items[i].stiffness);
        add_row_to_hessian(system, &hessian, &system->rows.items[i], &response);
    }
    sst_cholesky_factor(&hessian);
    sst_cholesky_invert(&hessian, &system->scratch);

    double *mobilities = SST_NEW(&system->scratch, double, system->rows.count);
    for (size_t i = 0; i < system->rows.count; i++) {
        mobilities[i] = mobility_of(system, &hessian, &system->rows.items[i]);
    }
    return mobilities;
}
