// Newton's method with an exact line search. It converges from any guess.
#include "engine/solver/hessian.h"

// Most solves take one iteration, but an impact in a heap may take hundreds.
enum { MOST_ITERATIONS = 2000, USUAL_PASSES = 6, MOST_PASSES = 200, MOST_PROBES = 30 };

// Of the energy in the step: what the last iteration may have gained. The next would gain its
// square.
#define LEAST_GAIN 1e-6
#define LIFT_TOLERANCE 5e-5 // m/s
#define LIFT_BOUND 0.05     // m/s: a greater error is pursued beyond the usual number of passes.
#define CAP_TOLERANCE 1e-3  // Of the cap of a spin row.

// Lasts for one solve, in the system's scratch. The vectors are by block.
typedef struct {
    sst_system *system;
    sst_block_matrix hessian;
    sst_row_response *responses; // By row.
    const sst_vec6 *weights;     // The reciprocals of the diagonal of M.
    sst_vec6 *inertial;          // M x - p
    sst_vec6 *gradient;          // M x - p - Σ Jᵀ λ
    sst_vec6 *direction;         // Newton's step d.
    sst_vec6 *momentum;          // M d
    int iterations, most_iterations;
    bool ran_out;
} newton_solver;

// ---- One iteration ----

// d = -H⁻¹ g, and with it M d and each row's J d.
static void find_direction(const newton_solver *solver)
{
    const sst_system *system = solver->system;
    sst_hessian_factor(system, &solver->hessian, solver->responses);
    for (int i = 0; i < system->size; i++) {
        solver->direction[i] = sst_vec6_scaled(&solver->gradient[i], -1);
    }
    sst_cholesky_solve(&solver->hessian, solver->direction);

    sst_mass_times(system, solver->direction, solver->momentum);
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

// Sets the impulses and the gradient, and returns whether that is small beside `energy`.
static bool update_gradient(const newton_solver *solver, double *energy)
{
    const sst_system *system = solver->system;
    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        sst_row_respond(row, row->rate, &solver->responses[i]);
        row->impulse = solver->responses[i].impulse;
    }
    return sst_is_balanced(system, solver->weights, solver->inertial, solver->responses,
                           solver->gradient, energy);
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
    if (row->kind == SST_RANGE_ROW) {
        return (sst_vec3){sst_range_rate_for_guess(row, row->rate.x), 0, 0};
    }
    sst_vec3 elastic = sst_scale(row->impulse, -1 / row->stiffness);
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
    sst_vec6 *vectors = sst_arena_take(&system->scratch, 4 * size * sizeof *vectors);
    newton_solver solver = {.system = system,
                            .most_iterations = iterations,
                            .hessian = sst_hessian_lay_out(system),
                            .responses = sst_arena_take(
                                &system->scratch, system->rows.count * sizeof *solver.responses),
                            .weights = sst_mass_weights(system),
                            .inertial = vectors,
                            .gradient = vectors + size,
                            .direction = vectors + 2 * size,
                            .momentum = vectors + 3 * size};

    // Start from x = 0.
    for (size_t i = 0; i < size; i++) {
        system->change[i] = SST_ZERO6;
        solver.inertial[i] = sst_vec6_scaled(&system->impulse[i], -1);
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
    if (sst_try_active_set(system)) {
        return (sst_residual){0};
    }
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
