// Newton's method with an exact line search. The Hessian is H = M + Σ Jᵀ G J.
#include <string.h>

#include "engine/solver/row_law.h"

// Most solves take one iteration, but an impact in a heap may take hundreds.
enum { MOST_ITERATIONS = 2000, USUAL_PASSES = 6, MOST_PASSES = 200, MOST_PROBES = 30 };

#define TOLERANCE 1e-9  // Of the energy in the step: for the gradient,
#define LEAST_GAIN 1e-6 // and for what the last iteration gained. The next would gain its square.
#define ROUNDING                                                                                   \
    1e-22 // Of D r²: the least energy that a row counts with, since its rate is rounded.
#define LIFT_TOLERANCE 5e-5 // m/s
#define LIFT_BOUND 0.05     // m/s: a greater error is pursued beyond the usual number of passes.
#define CAP_TOLERANCE 1e-3  // Of the cap of a spin row.

// Lasts for one solve, in the system's scratch. The vectors are by block.
typedef struct {
    sst_system *system;
    sst_block_matrix hessian;
    sst_row_response *responses; // By row.
    sst_vec6 *weights;           // The reciprocals of the diagonal of M.
    sst_vec6 *inertial;          // M x - p
    sst_vec6 *gradient;          // M x - p - Σ Jᵀ λ
    sst_vec6 *direction;         // Newton's step d.
    sst_vec6 *momentum;          // M d
    int iterations, most_iterations;
    bool ran_out;
} newton_solver;

// ---- The Hessian ----

static sst_block_matrix lay_out_hessian(sst_system *system)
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

// ---- One iteration ----

// d = -H⁻¹ g, and with it M d and each row's J d.
static void find_direction(const newton_solver *solver)
{
    const sst_system *system = solver->system;
    set_hessian_to_mass(system, &solver->hessian);
    for (size_t i = 0; i < system->rows.count; i++) {
        if (solver->responses[i].rank) {
            add_row_to_hessian(system, &solver->hessian, &system->rows.items[i],
                               &solver->responses[i]);
        }
    }
    sst_cholesky_factor(&solver->hessian);

    for (int i = 0; i < system->size; i++) {
        solver->direction[i] = sst_vec6_scaled(&solver->gradient[i], -1);
        solver->momentum[i] = SST_ZERO6;
    }
    sst_cholesky_solve(&solver->hessian, solver->direction);

    for (size_t i = 0; i < system->masses.count; i++) {
        const sst_mass_block *mass = &system->masses.items[i];
        sst_mat6_add_transposed_product(&solver->momentum[mass->column], &mass->value,
                                        &solver->direction[mass->row], 1);
        if (mass->row != mass->column) {
            sst_mat6_add_product(&solver->momentum[mass->row], &mass->value,
                                 &solver->direction[mass->column], 1);
        }
    }
    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        row->direction = sst_row_times(system, row, solver->direction);
    }
}

// x += length d
static void move(const newton_solver *solver, double length)
{
    const sst_system *system = solver->system;
    for (int i = 0; i < system->size; i++) {
        sst_vec6_add_scaled(&system->change[i], &solver->direction[i], length);
        sst_vec6_add_scaled(&solver->inertial[i], &solver->momentum[i], length);
    }
    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        row->rate = sst_add_scaled(row->rate, row->direction, length);
    }
}

// Moves to the least cost along d, by Newton's method in one dimension, kept within a bracket.
// Returns -g · d, which is about twice the cost that was gained.
static double search_line(const newton_solver *solver)
{
    const sst_system *system = solver->system;
    double descent = 0;
    double inertial_slope = 0;
    double inertial_curvature = 0;
    for (int i = 0; i < system->size; i++) {
        descent -= sst_vec6_dot(&solver->direction[i], &solver->gradient[i]);
        inertial_slope += sst_vec6_dot(&solver->direction[i], &solver->inertial[i]);
        inertial_curvature += sst_vec6_dot(&solver->direction[i], &solver->momentum[i]);
    }

    double length = 1;
    double low = 0;
    double high = INFINITY;
    for (int probes = 0; probes < MOST_PROBES && descent > 0; probes++) {
        double slope = inertial_slope + length * inertial_curvature;
        double curvature = inertial_curvature;
        for (size_t i = 0; i < system->rows.count; i++) {
            const sst_row *row = &system->rows.items[i];
            sst_row_response response;
            sst_row_respond(row, sst_add_scaled(row->rate, row->direction, length), &response);
            slope -= sst_dot(row->direction, response.impulse);
            curvature += sst_dot(row->direction, sst_response_times(&response, row->direction));
        }
        if (!(fabs(slope) > 1e-3 * descent)) {
            break;
        }

        if (slope < 0) {
            low = length;
        } else {
            high = length;
        }
        length -= slope / curvature;
        if (!(length > low && length < high)) {
            length = isinf(high) ? 2 * low : (low + high) / 2;
        }
    }

    move(solver, length);
    return descent;
}

// Sets the impulses and the gradient. Returns whether the gradient's energy is small beside
// `energy`, which becomes that of p and x.
static bool update_gradient(const newton_solver *solver, double *energy)
{
    const sst_system *system = solver->system;
    sst_copy(solver->gradient, solver->inertial, (size_t)system->size * sizeof *solver->gradient);
    *energy = 0;
    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        sst_row_respond(row, row->rate, &solver->responses[i]);
        row->impulse = solver->responses[i].impulse;
        if (row->impulse.x != 0 || row->kind == SST_SPIN_ROW) {
            sst_row_apply(system, row, sst_scale(row->impulse, -1), solver->gradient);
        }
        if (row->impulse.x != 0 || solver->responses[i].rank) {
            *energy +=
                ROUNDING * row->stiffness * (sst_dot(row->base, row->base) + row->lift * row->lift);
        }
    }

    double error = 0;
    for (int i = 0; i < system->size; i++) {
        for (int k = 0; k < SST_BLOCK; k++) {
            double weight = solver->weights[i].at[k];
            double p = system->impulse[i].at[k];
            double momentum = solver->inertial[i].at[k] + p;
            error += weight * solver->gradient[i].at[k] * solver->gradient[i].at[k];
            *energy += weight * (p * p + momentum * momentum);
        }
    }
    return error <= TOLERANCE * *energy;
}

// Iterates for the present lifts and caps. False where the iterations run out.
static bool minimise(newton_solver *solver)
{
    double energy = 0;
    double gain = INFINITY;
    while (!update_gradient(solver, &energy) && gain > LEAST_GAIN * energy) {
        if (++solver->iterations > solver->most_iterations) {
            solver->ran_out = true;
            return false;
        }
        find_direction(solver);
        gain = search_line(solver);
    }
    return true;
}

// ---- The warm start ----

// A rate at which a row gives the impulse that was guessed for it.
static sst_vec3 rate_for_guess(const sst_row *row)
{
    sst_vec3 elastic = sst_scale(row->impulse, -1 / row->stiffness);
    if (row->kind == SST_RANGE_ROW) {
        double bound = row->impulse.x > 0 ? row->low : row->high;
        bool holds = row->impulse.x != 0 && row->impulse.x > 0.99 * row->floor &&
                     row->impulse.x < 0.99 * row->cap;
        return holds && isfinite(bound) ? (sst_vec3){bound + elastic.x, 0, 0} : row->rate;
    }
    if (row->kind == SST_SPIN_ROW) {
        return sst_length(row->impulse) < 0.99 * row->cap ? elastic : row->rate;
    }
    if (!(row->impulse.x > 0)) {
        return row->rate;
    }
    if (!row->sliding) {
        return (sst_vec3){elastic.x - row->lift, 0, 0};
    }

    // The law of a sliding contact, solved for the normal rate.
    double mu = row->friction;
    double slip = sqrt(row->rate.y * row->rate.y + row->rate.z * row->rate.z);
    return (sst_vec3){(1 + mu * mu) * elastic.x + mu * slip - row->lift, row->rate.y, row->rate.z};
}

// A stiff row is open, stuck or sliding by a tiny change in its rate, so the rate at x = 0 says
// little about its state. The first step therefore takes each row's law to be linear about its
// guessed impulse: λ = λ₀ - G (r - r₀). Where no state has changed, that one step is the solution.
static void take_first_step(const newton_solver *solver)
{
    const sst_system *system = solver->system;
    sst_copy(solver->gradient, solver->inertial, (size_t)system->size * sizeof *solver->gradient);
    for (size_t i = 0; i < system->rows.count; i++) {
        const sst_row *row = &system->rows.items[i];
        sst_row_response *response = &solver->responses[i];
        sst_vec3 about = rate_for_guess(row);
        sst_row_respond(row, about, response);

        sst_vec3 change = sst_response_times(response, sst_sub(row->rate, about));
        sst_row_apply(system, row, sst_sub(change, response->impulse), solver->gradient);
    }
    find_direction(solver);
    move(solver, 1);
}

// ---- Coulomb's law ----

// A convex cone would lift a sliding contact at μ times its slip. Adding as much to its normal
// rate, until the two agree, leaves Coulomb's law (De Saxcé's correction).
static double lift_of(const sst_row *row)
{
    return row->friction * sst_contact_slip(row);
}

static double cap_of(const sst_system *system, const sst_row *row)
{
    double load = 0;
    for (uint32_t i = 0; i < row->contact_count; i++) {
        load += system->rows.items[row->first_contact + i].impulse.x;
    }
    return row->friction * load;
}

// Moves each lift and cap by a share of the way to what the impulses call for.
static void update_friction(const sst_system *system, double share)
{
    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        if (row->kind == SST_CONTACT_ROW) {
            row->lift += share * (lift_of(row) - row->lift);
        } else if (row->kind == SST_SPIN_ROW) {
            row->cap += share * (cap_of(system, row) - row->cap);
        }
    }
}

// How far the lift of a contact that acts is from what its slip calls for, at the worst.
static sst_residual friction_residual(const sst_system *system)
{
    sst_residual worst = {0};
    for (size_t i = 0; i < system->rows.count; i++) {
        const sst_row *row = &system->rows.items[i];
        double speed = 0;
        if (row->kind == SST_CONTACT_ROW && (row->impulse.x > 0 || row->rate.x < 0)) {
            speed = fabs(lift_of(row) - row->lift);
        } else if (row->kind == SST_SPIN_ROW &&
                   fabs(cap_of(system, row) - row->cap) > CAP_TOLERANCE * row->cap) {
            speed = 2 * LIFT_TOLERANCE; // Enough to ask for one of the usual passes.
        }
        if (speed > worst.speed) {
            worst = (sst_residual){speed, i};
        }
    }
    return worst;
}

// The row whose rate one more iteration would change most, of those that act.
static sst_residual newton_residual(const newton_solver *solver)
{
    find_direction(solver);
    sst_residual worst = {0};
    for (size_t i = 0; i < solver->system->rows.count; i++) {
        const sst_row *row = &solver->system->rows.items[i];
        if (row->impulse.x != 0 && sst_length(row->direction) > worst.speed) {
            worst = (sst_residual){sst_length(row->direction), i};
        }
    }
    return worst;
}

static sst_residual solve(newton_solver *solver)
{
    take_first_step(solver);
    for (int passes = 1;; passes++) {
        bool converged = minimise(solver);
        sst_residual left = friction_residual(solver->system);
        if (!converged) {
            sst_residual unsolved = newton_residual(solver);
            return unsolved.speed > left.speed ? unsolved : left;
        }
        if (left.speed <= (passes < USUAL_PASSES ? LIFT_TOLERANCE : LIFT_BOUND)) {
            return (sst_residual){0};
        }
        if (passes == MOST_PASSES) {
            return left;
        }

        // Whole corrections may alternate between two states for ever, so the later ones go an ever
        // smaller share of the way.
        update_friction(solver->system, passes < USUAL_PASSES ? 1 : 8.0 / (passes + 10));
    }
}

// `ran_out` says whether the iterations did.
static sst_residual solve_within(sst_system *system, int iterations, bool *ran_out)
{
    size_t size = (size_t)system->size;
    sst_vec6 *vectors = sst_arena_take(&system->scratch, 5 * size * sizeof *vectors);
    newton_solver solver = {.system = system,
                            .most_iterations = iterations,
                            .hessian = lay_out_hessian(system),
                            .responses = sst_arena_take(
                                &system->scratch, system->rows.count * sizeof *solver.responses),
                            .weights = vectors,
                            .inertial = vectors + size,
                            .gradient = vectors + 2 * size,
                            .direction = vectors + 3 * size,
                            .momentum = vectors + 4 * size};

    // Start from x = 0.
    for (size_t i = 0; i < size; i++) {
        system->change[i] = SST_ZERO6;
        solver.inertial[i] = sst_vec6_scaled(&system->impulse[i], -1);
    }
    for (size_t i = 0; i < system->masses.count; i++) {
        const sst_mass_block *mass = &system->masses.items[i];
        for (int k = 0; mass->row == mass->column && k < SST_BLOCK; k++) {
            solver.weights[mass->row].at[k] = 1 / mass->value.rows[k].at[k];
        }
    }
    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        row->rate = row->base;
        row->lift = 0;
        if (row->kind == SST_CONTACT_ROW && (row->sliding || !(row->impulse.x > 0))) {
            row->lift = lift_of(row);
        } else if (row->kind == SST_SPIN_ROW) {
            row->cap = cap_of(system, row);
        }
    }

    sst_residual residual = solve(&solver);
    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        row->sliding = row->kind == SST_CONTACT_ROW && sst_contact_is_sliding(row);
    }
    *ran_out = solver.ran_out;
    return residual;
}

sst_residual sst_solve_newton(sst_system *system)
{
    bool ran_out = false;
    return solve_within(system, MOST_ITERATIONS, &ran_out);
}

bool sst_try_newton(sst_system *system, int iterations)
{
    const sst_row *guesses = SST_KEEP(&system->scratch, &system->rows);
    bool ran_out = false;
    solve_within(system, iterations, &ran_out);
    if (ran_out) {
        sst_copy(system->rows.items, guesses, system->rows.count * sizeof *guesses);
    }
    return !ran_out;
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
    sst_block_matrix hessian = lay_out_hessian(system);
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
