// Newton's method on the states of the rows, for one robot or a few bodies.
//
// Each contact is taken to be open, stuck or sliding, and each range row to be on one piece of its
// law. That makes the problem linear. Its solution gives the next states, until those no longer
// change (Alart and Curnier, 1991). Coulomb's law is met directly, so this needs far fewer
// iterations than newton.c, but it may go round in circles.
#include "engine/solver/hessian.h"

enum { MOST_BLOCKS = 12, MOST_SLIDING = 16, MOST_ITERATIONS = 10 };

// How far friction may be from Coulomb's law, as a share of its limit μ λ_n.
#define FRICTION_TOLERANCE 1e-3

// Where friction would take more than this from the stiffness of a normal, the contact jams.
#define LEAST_PIVOT 0.05

typedef enum { OPEN, STUCK, SLIDING } contact_state;

// A row's impulse is taken to be λ = offset - G r. A sliding contact adds λ_n times its drag, which
// is μ times the direction of its friction. That part is not symmetric, and so is not in G.
typedef struct {
    contact_state state;
    double offset;
    sst_vec3 drag;
    double mass; // About what a contact's friction acts on. It is 0 until it is needed.
} row_model;

typedef struct {
    sst_system *system;
    sst_block_matrix hessian;
    const sst_vec6 *weights;
    row_model *models;
    sst_row_response *responses; // Each row's G, and its impulse in the last solution.

    // The rows that have a drag, and H⁻¹ Jᵀ drag for each.
    size_t *dragging;
    sst_vec6 *shifts;
} active_set;

// ---- Range rows ----

static void hold_at(const active_set *set, size_t index, double bound)
{
    double stiffness = set->system->rows.items[index].stiffness;
    set->models[index].offset = stiffness * bound;
    sst_respond_isotropically(&set->responses[index], (sst_vec3){0, 0, 0}, stiffness);
}

// Takes the piece of the law that a rate is on.
static void take_piece(const active_set *set, size_t index, double rate)
{
    const sst_row *row = &set->system->rows.items[index];
    sst_row_response *response = &set->responses[index];
    sst_range_response(row, rate, response);
    set->models[index].offset = response->rank
                                    ? row->stiffness * sst_clamp(rate, row->low, row->high)
                                    : response->impulse.x;
}

static void guess_range(const active_set *set, size_t index)
{
    const sst_row *row = &set->system->rows.items[index];
    take_piece(set, index, sst_range_rate_for_guess(row, row->base.x));
}

// Returns whether the row stays on its piece.
static bool update_range(const active_set *set, size_t index)
{
    const sst_row *row = &set->system->rows.items[index];
    double offset = set->models[index].offset;
    bool held = set->responses[index].rank;
    take_piece(set, index, row->rate.x);

    bool holds = set->responses[index].rank;
    double next = set->models[index].offset;
    if (held || holds || next == offset) {
        return held == holds && next == offset;
    }

    // From one constant impulse to another, the way leads over a piece on which the row holds.
    bool is_low = offset > 0 || (offset == 0 && next > 0);
    hold_at(set, index, is_low ? row->low : row->high);
    return false;
}

// ---- Contacts ----

static sst_vec3 tangential(sst_vec3 v)
{
    return (sst_vec3){0, v.y, v.z};
}

static double mass_of(const active_set *set, size_t index)
{
    const sst_row *row = &set->system->rows.items[index];
    if (set->models[index].mass > 0) {
        return set->models[index].mass;
    }

    double mobility = 1 / row->stiffness;
    for (uint32_t i = row->first; i < row->first + row->count; i++) {
        const sst_term *term = &set->system->terms.items[i];
        for (int k = 0; k < SST_BLOCK; k++) {
            double square =
                term->j[1].at[k] * term->j[1].at[k] + term->j[2].at[k] * term->j[2].at[k];
            mobility += set->weights[term->block].at[k] * square;
        }
    }
    set->models[index].mass = 1 / mobility;
    return 1 / mobility;
}

// The friction that would stop a contact's slip, where the slip is its rate less the elastic part.
static sst_vec3 stopping_friction(const active_set *set, size_t index, sst_vec3 impulse,
                                  sst_vec3 rate)
{
    sst_vec3 slip = sst_add_scaled(rate, impulse, 1 / set->system->rows.items[index].stiffness);
    return tangential(sst_add_scaled(impulse, slip, -mass_of(set, index)));
}

static void set_state(const active_set *set, size_t index, contact_state state)
{
    double stiffness = state == STUCK ? set->system->rows.items[index].stiffness : 0;
    set->models[index].state = state;
    set->models[index].drag = (sst_vec3){0, 0, 0};
    sst_respond_isotropically(&set->responses[index], (sst_vec3){0, 0, 0}, stiffness);
}

// Closes a contact. It slides where the stopping friction is beyond the limit. Across the slip s,
// its friction then has the compliance s / limit.
static void close_contact(const active_set *set, size_t index, double normal, sst_vec3 stopping)
{
    const sst_row *row = &set->system->rows.items[index];
    double limit = row->friction * normal;
    double length = sst_length(stopping);
    if (length < limit) {
        set_state(set, index, STUCK);
        return;
    }

    sst_vec3 direction = length > 0 ? sst_scale(stopping, 1 / length) : sst_axis(1);
    double slip = (length - limit) / mass_of(set, index);
    set->models[index].state = SLIDING;
    set->models[index].drag = sst_scale(direction, row->friction);
    set->responses[index] = (sst_row_response){
        .rank = 2,
        .along = {{1, 0, 0}, {0, -direction.z, direction.y}},
        .weight = {row->stiffness, limit > 0 ? limit / (slip + limit / row->stiffness) : 0}};
}

static void guess_contact(const active_set *set, size_t index)
{
    const sst_row *row = &set->system->rows.items[index];
    if (!(row->impulse.x > 0)) {
        set_state(set, index, OPEN);
    } else if (!row->sliding) {
        set_state(set, index, STUCK);
    } else {
        close_contact(set, index, row->impulse.x,
                      stopping_friction(set, index, row->impulse, row->base));
    }
}

// Returns whether the contact's law is met.
static bool update_contact(const active_set *set, size_t index)
{
    const sst_row *row = &set->system->rows.items[index];
    const row_model *model = &set->models[index];
    sst_vec3 impulse = set->responses[index].impulse;
    if (model->state == OPEN) {
        if (row->rate.x >= 0) {
            return true;
        }
        close_contact(set, index, -mass_of(set, index) * row->rate.x,
                      stopping_friction(set, index, impulse, row->rate));
        return false;
    }
    if (impulse.x < 0) {
        set_state(set, index, OPEN);
        return false;
    }

    sst_vec3 friction = tangential(impulse);
    double limit = row->friction * impulse.x;
    if (model->state == STUCK) {
        if (sst_dot(friction, friction) <= limit * limit) {
            return true;
        }
        close_contact(set, index, impulse.x, friction);
        return false;
    }

    // A slip that has turned back has passed through rest.
    sst_vec3 stopping = stopping_friction(set, index, impulse, row->rate);
    double length = sst_length(stopping);
    if (sst_dot(sst_sub(stopping, friction), model->drag) < 0) {
        set_state(set, index, STUCK);
        return false;
    }
    double error = sst_distance(sst_scale(friction, length), sst_scale(stopping, limit));
    close_contact(set, index, impulse.x, stopping);
    set->responses[index].impulse = impulse;
    return error <= FRICTION_TOLERANCE * limit * length;
}

// ---- The linear problem ----

// Gauss's elimination. The right side is the last column, and becomes the solution. Returns how
// many rows it has done, which is fewer than all where the next one jams.
static int eliminate(double matrix[MOST_SLIDING][MOST_SLIDING + 1], int count)
{
    for (int k = 0; k < count; k++) {
        if (!(matrix[k][k] > LEAST_PIVOT)) {
            return k;
        }

        double reciprocal = 1 / matrix[k][k];
        for (int j = k + 1; j <= count; j++) {
            matrix[k][j] *= reciprocal;
        }
        for (int i = 0; i < count; i++) {
            for (int j = k + 1; i != k && j <= count; j++) {
                matrix[i][j] -= matrix[i][k] * matrix[k][j];
            }
        }
    }
    return count;
}

// Returns their number, or -1 where there are too many.
static int list_dragging(const active_set *set)
{
    int count = 0;
    for (size_t i = 0; i < set->system->rows.count; i++) {
        if (set->models[i].state != SLIDING || set->system->rows.items[i].friction == 0) {
            continue;
        }
        if (count == MOST_SLIDING) {
            return -1;
        }
        set->dragging[count++] = i;
    }
    return count;
}

// Adds to x what the drags do. With z_j = H⁻¹ J_jᵀ drag_j, the normal impulses of the contacts that
// drag are λ_i = -D_i (r_i + Σ J_i z_j λ_j), where r_i is the normal rate without any drag.
// Returns false where a contact jams, which is then taken to be stuck.
static bool add_drags(const active_set *set, int count)
{
    const sst_system *system = set->system;
    size_t size = (size_t)system->size;
    for (int j = 0; j < count; j++) {
        sst_vec6 *shift = set->shifts + (size_t)j * size;
        for (size_t k = 0; k < size; k++) {
            shift[k] = SST_ZERO6;
        }
        size_t index = set->dragging[j];
        sst_row_apply(system, &system->rows.items[index], set->models[index].drag, shift);
        sst_cholesky_solve(&set->hessian, shift);
    }

    double matrix[MOST_SLIDING][MOST_SLIDING + 1];
    for (int i = 0; i < count; i++) {
        const sst_row *row = &system->rows.items[set->dragging[i]];
        for (int j = 0; j < count; j++) {
            const sst_vec6 *shift = set->shifts + (size_t)j * size;
            matrix[i][j] = (i == j) + row->stiffness * sst_row_times(system, row, shift).x;
        }
        matrix[i][count] =
            -row->stiffness * (row->base.x + sst_row_times(system, row, system->change).x);
    }

    int done = eliminate(matrix, count);
    if (done < count) {
        set_state(set, set->dragging[done], STUCK);
        return false;
    }
    for (int j = 0; j < count; j++) {
        for (size_t k = 0; k < size; k++) {
            sst_vec6_add_scaled(&system->change[k], &set->shifts[(size_t)j * size + k],
                                matrix[j][count]);
        }
    }
    return true;
}

// Without its drag.
static sst_vec3 modelled_impulse(const active_set *set, size_t index, sst_vec3 rate)
{
    return sst_sub((sst_vec3){set->models[index].offset, 0, 0},
                   sst_response_times(&set->responses[index], rate));
}

// Sets x, the rates and the impulses for the present states. False where a contact jams.
static bool solve_linear(const active_set *set, int dragging)
{
    const sst_system *system = set->system;
    sst_hessian_factor(system, &set->hessian, set->responses);
    sst_copy(system->change, system->impulse, (size_t)system->size * sizeof *system->change);
    for (size_t i = 0; i < system->rows.count; i++) {
        const sst_row *row = &system->rows.items[i];
        if (set->responses[i].rank || set->models[i].offset != 0) {
            sst_row_apply(system, row, modelled_impulse(set, i, row->base), system->change);
        }
    }
    sst_cholesky_solve(&set->hessian, system->change);
    if (!add_drags(set, dragging)) {
        return false;
    }

    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        row->rate = sst_add(row->base, sst_row_times(system, row, system->change));
        if (row->kind == SST_CONTACT_ROW) {
            sst_vec3 impulse = modelled_impulse(set, i, row->rate);
            set->responses[i].impulse = sst_add_scaled(impulse, set->models[i].drag, impulse.x);
        }
    }
    return true;
}

// ---- The iteration ----

static bool update_states(const active_set *set)
{
    bool settled = true;
    for (size_t i = 0; i < set->system->rows.count; i++) {
        bool is_range = set->system->rows.items[i].kind == SST_RANGE_ROW;
        settled &= is_range ? update_range(set, i) : update_contact(set, i);
    }
    return settled;
}

// Rounding can spoil the one solve where masses differ greatly, so the balance is tested.
static bool accept(const active_set *set)
{
    const sst_system *system = set->system;
    sst_vec6 inertial[MOST_BLOCKS];
    sst_vec6 gradient[MOST_BLOCKS];
    double energy = 0;
    sst_mass_times(system, system->change, inertial);
    for (int i = 0; i < system->size; i++) {
        sst_vec6_add_scaled(&inertial[i], &system->impulse[i], -1);
    }
    if (!sst_is_balanced(system, set->weights, inertial, set->responses, gradient, &energy)) {
        return false;
    }

    for (size_t i = 0; i < system->rows.count; i++) {
        sst_row *row = &system->rows.items[i];
        row->impulse = set->responses[i].impulse;
        row->sliding = row->kind == SST_CONTACT_ROW && set->models[i].state != STUCK;
    }
    return true;
}

bool sst_try_active_set(sst_system *system)
{
    size_t count = system->rows.count;
    bool suits = system->size <= MOST_BLOCKS;
    for (size_t i = 0; i < count && suits; i++) {
        suits = system->rows.items[i].kind != SST_SPIN_ROW;
    }
    if (!suits) {
        return false;
    }

    size_t dragging[MOST_SLIDING];
    sst_vec6 shifts[MOST_SLIDING * MOST_BLOCKS];
    active_set set = {.system = system,
                      .hessian = sst_hessian_lay_out(system),
                      .weights = sst_mass_weights(system),
                      .models = SST_NEW(&system->scratch, row_model, count),
                      .responses = sst_arena_take(&system->scratch, count * sizeof *set.responses),
                      .dragging = dragging,
                      .shifts = shifts};
    for (size_t i = 0; i < count; i++) {
        if (system->rows.items[i].kind == SST_RANGE_ROW) {
            guess_range(&set, i);
        } else {
            guess_contact(&set, i);
        }
    }

    for (int i = 0; i < MOST_ITERATIONS; i++) {
        int drags = list_dragging(&set);
        if (drags < 0) {
            return false;
        }
        if (solve_linear(&set, drags) && update_states(&set)) {
            return accept(&set);
        }
    }
    return false;
}
