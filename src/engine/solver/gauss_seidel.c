// Projected Gauss-Seidel, for a heap. A sweep solves each contact in turn against the others'
// present impulses, so its cost grows only with the number of contacts. It solves the same law as
// Newton's method does, but slowly where a heavy body rests on a light one.
//
// Sweeps are accelerated by nonsmooth nonlinear conjugate gradients (Silcowitz-Hansen, Niebe and
// Erleben, 2010), which take the change of the impulses in a sweep for a gradient.
#include "engine/solver/row_law.h"

enum { MOST_SWEEPS = 150 };

// A contact row, with what a sweep needs of A = J M⁻¹ Jᵀ.
typedef struct {
    sst_row *row;
    const sst_term *terms;
    sst_vec6 responses[2][3]; // M⁻¹ Jᵀ, by term.
    double compliance;        // 1 / D
    double normal_mobility, tangent_mobility;
    double normal_mass, tangent_mass; // Their reciprocals.
    double coupling[2];               // The tangential rates that a normal impulse causes.
    sst_vec3 sweep_change, search;    // Of the impulse: in the last sweep, and the conjugate one.
} swept_contact;

static swept_contact prepare(const sst_system *system, const sst_mat6 *inverses, sst_row *row)
{
    SST_ASSERT(row->kind == SST_CONTACT_ROW && row->count <= 2);
    swept_contact contact = {
        .row = row, .terms = system->terms.items + row->first, .compliance = 1 / row->stiffness};

    double a[3][3] = {0};
    for (uint32_t t = 0; t < row->count; t++) {
        const sst_term *term = &contact.terms[t];
        for (int i = 0; i < 3; i++) {
            sst_vec6 *response = &contact.responses[t][i];
            sst_mat6_add_transposed_product(response, &inverses[term->block], &term->j[i], 1);
            for (int k = 0; k <= i; k++) {
                a[i][k] += sst_vec6_dot(&term->j[k], response);
            }
        }
    }

    // One mobility for both tangents keeps friction against the slip. It is the greater eigenvalue.
    double spread = (a[1][1] - a[2][2]) / 2;
    contact.tangent_mobility =
        (a[1][1] + a[2][2]) / 2 + sqrt(spread * spread + a[2][1] * a[2][1]) + contact.compliance;
    contact.normal_mobility = a[0][0] + contact.compliance;
    contact.normal_mass = 1 / contact.normal_mobility;
    contact.tangent_mass = 1 / contact.tangent_mobility;
    contact.coupling[0] = a[1][0];
    contact.coupling[1] = a[2][0];
    return contact;
}

// x += M⁻¹ Jᵀ impulse
static inline void apply(const swept_contact *contact, sst_vec3 impulse, sst_vec6 *x)
{
    for (uint32_t t = 0; t < contact->row->count; t++) {
        sst_vec6 sum = x[contact->terms[t].block];
        sst_vec6_add_scaled(&sum, &contact->responses[t][0], impulse.x);
        sst_vec6_add_scaled(&sum, &contact->responses[t][1], impulse.y);
        sst_vec6_add_scaled(&sum, &contact->responses[t][2], impulse.z);
        x[contact->terms[t].block] = sum;
    }
}

static inline double rate_along(const swept_contact *contact, int axis, const sst_vec6 *x)
{
    double sum = 0;
    for (uint32_t t = 0; t < contact->row->count; t++) {
        sum += sst_vec6_dot(&contact->terms[t].j[axis], &x[contact->terms[t].block]);
    }
    return sum;
}

// Solves r + λ / D = 0 for the normal impulse, which cannot pull, and then for the friction, which
// stays within its disc. Returns the change of the impulse.
static inline sst_vec3 relax(const swept_contact *contact, sst_vec6 *x)
{
    sst_row *row = contact->row;
    sst_vec3 old = row->impulse;
    double approach = row->base.x + rate_along(contact, 0, x) + old.x * contact->compliance;
    if (old.x == 0 && old.y == 0 && old.z == 0 && approach >= 0) {
        return (sst_vec3){0, 0, 0};
    }

    sst_vec3 impulse = {sst_most(0, old.x - approach * contact->normal_mass), 0, 0};
    double added = impulse.x - old.x;
    double slip_y = row->base.y + rate_along(contact, 1, x) + old.y * contact->compliance;
    double slip_z = row->base.z + rate_along(contact, 2, x) + old.z * contact->compliance;
    impulse.y = old.y - (slip_y + added * contact->coupling[0]) * contact->tangent_mass;
    impulse.z = old.z - (slip_z + added * contact->coupling[1]) * contact->tangent_mass;

    double most = row->friction * impulse.x;
    double square = impulse.y * impulse.y + impulse.z * impulse.z;
    if (square > most * most) {
        double share = most / sqrt(square);
        impulse.y *= share;
        impulse.z *= share;
    }

    row->impulse = impulse;
    sst_vec3 change = sst_sub(impulse, old);
    apply(contact, change, x);
    return change;
}

// Returns the square of the greatest change of a rate. `energy` is that of all the changes.
static double sweep(swept_contact *contacts, size_t count, sst_vec6 *x, double *energy)
{
    double worst = 0;
    double sum = 0;
    for (swept_contact *contact = contacts; contact < contacts + count; contact++) {
        sst_vec3 change = relax(contact, x);
        contact->sweep_change = change;

        double normal = change.x * change.x * contact->normal_mobility;
        double tangent = (change.y * change.y + change.z * change.z) * contact->tangent_mobility;
        sum += normal + tangent;
        worst = sst_most(worst,
                         normal * contact->normal_mobility + tangent * contact->tangent_mobility);
    }
    *energy = sum;
    return worst;
}

// Goes on along the conjugate direction by β, which is Fletcher and Reeves's ratio, or 0 to start
// again. `search` is that direction's effect on x, and `before` is x before the last sweep.
static void extrapolate(const sst_system *system, swept_contact *contacts, double beta,
                        sst_vec6 *search, sst_vec6 *before)
{
    for (size_t i = 0; i < system->rows.count; i++) {
        swept_contact *contact = &contacts[i];
        sst_vec3 step = sst_scale(contact->search, beta);
        contact->row->impulse = sst_add(contact->row->impulse, step);
        contact->search = sst_add(step, contact->sweep_change);
    }
    for (int i = 0; i < system->size; i++) {
        sst_vec6_add_scaled(&system->change[i], &search[i], beta);
        search[i] = system->change[i];
        sst_vec6_add_scaled(&search[i], &before[i], -1);
        before[i] = system->change[i];
    }
}

double sst_solve_gauss_seidel(sst_system *system, double tolerance)
{
    // Start from the guessed impulses: x = M⁻¹ (p + Σ Jᵀ λ).
    size_t size = (size_t)system->size;
    SST_ASSERT(system->masses.count == size);
    sst_mat6 *inverses = sst_arena_take(&system->scratch, size * sizeof *inverses);
    for (size_t i = 0; i < size; i++) {
        const sst_mass_block *mass = &system->masses.items[i];
        inverses[mass->row] = sst_mat6_inverse(&mass->value);
        system->change[mass->row] = SST_ZERO6;
        sst_mat6_add_product(&system->change[mass->row], &inverses[mass->row],
                             &system->impulse[mass->row], 1);
    }

    size_t count = system->rows.count;
    swept_contact *contacts = sst_arena_take(&system->scratch, count * sizeof *contacts);
    for (size_t i = 0; i < count; i++) {
        contacts[i] = prepare(system, inverses, &system->rows.items[i]);
        apply(&contacts[i], system->rows.items[i].impulse, system->change);
    }

    sst_vec6 *search = SST_NEW(&system->scratch, sst_vec6, size);
    sst_vec6 *before = sst_arena_copy(&system->scratch, system->change, size * sizeof *before);
    double square = 0;
    double last_energy = 0;
    for (int sweeps = 1;; sweeps++) {
        double energy = 0;
        square = sweep(contacts, count, system->change, &energy);
        if ((square <= tolerance * tolerance && sweeps > 1) || sweeps == MOST_SWEEPS) {
            break;
        }
        extrapolate(system, contacts, energy < last_energy ? energy / last_energy : 0, search,
                    before);
        last_energy = energy;
    }

    for (size_t i = 0; i < count; i++) {
        sst_row *row = &system->rows.items[i];
        row->rate = sst_add(row->base, sst_row_times(system, row, system->change));
        row->sliding = sst_contact_is_sliding(row);
    }
    return sqrt(square);
}
