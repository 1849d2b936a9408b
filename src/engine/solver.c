#include "engine/solver.h"

#include <string.h>

// Most solves take a few iterations, but an impact in a heap may take hundreds.
enum { MOST_ITERATIONS = 2000, USUAL_LIFTS = 6, MOST_LIFTS = 200, MOST_PROBES = 30 };

#define TOLERANCE 1e-10     // Of the energy in the step.
#define LIFT_TOLERANCE 2e-4 // m/s
#define LIFT_BOUND 0.05     // m/s: a greater error is pursued beyond the usual number of lifts.

// Vectors are by dof, except those that say otherwise.
typedef struct {
    sst_system *system;
    sst_island island;
    const int *place;
    double *inertial;         // M u - p
    double *gradient;         // That, less the rows' impulses.
    double *direction, *push; // Newton's step d, and M d.
    double *solved;           // By place, like the next two.
    int *first;               // The first column that a row of the Hessian has.
    double **lines;           // Its rows; lines[i][j] is there for j from first[i] to i.
} newton;

// The second derivative of a contact's cost is the sum of weight w w^T over up to three vectors w.
typedef struct {
    int count;
    sst_vec3 along[3];
    double weight[3];
} curvature;

static sst_vec3 contact_impulse(const sst_row *row, sst_vec3 rate, curvature *bend)
{
    double mu = row->friction;
    double d = row->firmness;
    sst_vec3 y = {d * (row->low - row->lift - rate.x), -d * rate.y, -d * rate.z};
    double shear = sqrt(y.y * y.y + y.z * y.z);
    if (shear < mu * y.x) {
        *bend = (curvature){3, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {d, d, d}};
        return y;
    }
    double normal = (y.x + mu * shear) / (1 + mu * mu);
    if (!(normal > 0)) {
        bend->count = 0;
        return (sst_vec3){0, 0, 0};
    }
    double inverse = shear > 0 ? 1 / shear : 0;
    sst_vec3 edge = {1, mu * y.y * inverse, mu * y.z * inverse};
    *bend = (curvature){2,
                        {edge, {0, -y.z * inverse, y.y * inverse}},
                        {d / (1 + mu * mu), d * mu * normal * inverse}};
    return sst_scale(edge, normal);
}

static inline double plain_impulse(const sst_row *row, double rate, double *bend)
{
    double impulse = row->firmness * (sst_clamp(rate, row->low, row->high) - rate);
    bool acts = (rate <= row->low || rate >= row->high) && fabs(impulse) < row->cap;
    *bend = acts ? row->firmness : 0;
    return sst_clamp(impulse, -row->cap, row->cap);
}

static void multiply_mass(const newton *self, const double *v, double *product)
{
    const sst_system *system = self->system;
    for (int i = 0; i < self->island.dof_count; i++) {
        product[self->island.dofs[i]] = 0;
    }
    for (int i = 0; i < self->island.dof_count; i++) {
        int dof = self->island.dofs[i];
        int last = system->mass_first[dof] + system->mass_count[dof] - 1;
        double sum = system->mass[last] * v[dof];
        for (int k = system->mass_first[dof]; k < last; k++) {
            sum += system->mass[k] * v[system->mass_column[k]];
            product[system->mass_column[k]] += system->mass[k] * v[dof];
        }
        product[dof] += sum;
    }
}

// Sets the impulses and the gradient. Returns whether the gradient is small beside the step.
static bool update_gradient(newton *self, double *energy)
{
    const sst_system *system = self->system;
    const sst_island *island = &self->island;
    for (int i = 0; i < island->dof_count; i++) {
        self->gradient[island->dofs[i]] = self->inertial[island->dofs[i]];
    }
    for (int i = 0; i < island->row_count; i++) {
        sst_row *row = island->rows[i];
        curvature bend;
        row->impulse = row->contact
                           ? contact_impulse(row, row->rate, &bend)
                           : (sst_vec3){plain_impulse(row, row->rate.x, bend.weight), 0, 0};
        const sst_term *terms = system->terms.items + row->first;
        for (uint32_t k = 0; row->impulse.x != 0 && k < row->count; k++) {
            self->gradient[terms[k].dof] -= sst_dot(terms[k].j, row->impulse);
        }
    }
    double error = 0;
    *energy = 0;
    for (int i = 0; i < island->dof_count; i++) {
        int dof = island->dofs[i];
        double mass = sst_system_diagonal(system, dof);
        double p = system->impulse[dof];
        error += self->gradient[dof] * self->gradient[dof] / mass;
        *energy += p * p / mass + mass * system->change[dof] * system->change[dof];
    }
    return error <= TOLERANCE * *energy;
}

static void lay_out_hessian(newton *self)
{
    sst_system *system = self->system;
    const sst_island *island = &self->island;
    for (int i = 0; i < island->dof_count; i++) {
        self->first[i] = i;
    }
    for (int i = 0; i < island->dof_count; i++) {
        int dof = island->dofs[i];
        for (int k = 0; k < system->mass_count[dof]; k++) {
            int *first =
                &self->first[self->place[system->mass_column[system->mass_first[dof] + k]]];
            *first = SST_MIN(*first, i);
        }
    }
    for (int i = 0; i < island->row_count; i++) {
        const sst_term *terms = system->terms.items + island->rows[i]->first;
        int least = island->dof_count;
        for (uint32_t k = 0; k < island->rows[i]->count; k++) {
            least = SST_MIN(least, self->place[terms[k].dof]);
        }
        for (uint32_t k = 0; k < island->rows[i]->count; k++) {
            int *first = &self->first[self->place[terms[k].dof]];
            *first = SST_MIN(*first, least);
        }
    }
    size_t size = 0;
    for (int i = 0; i < island->dof_count; i++) {
        size += (size_t)(i - self->first[i] + 1);
    }
    SST_RESERVE(&system->factor, size);
    system->factor.count = 0;
    for (int i = 0; i < island->dof_count; i++) {
        self->lines[i] = system->factor.items + system->factor.count - self->first[i];
        system->factor.count += (size_t)(i - self->first[i] + 1);
    }
}

// Adds J^T bend J.
static void add_curvature(newton *self, const sst_row *row, sst_mat3 bend)
{
    const sst_term *terms = self->system->terms.items + row->first;
    for (uint32_t a = 0; a < row->count; a++) {
        sst_vec3 bent = sst_mat3_apply(bend, terms[a].j);
        int i = self->place[terms[a].dof];
        self->lines[i][i] += sst_dot(bent, terms[a].j);
        for (uint32_t b = 0; b < a; b++) {
            int j = self->place[terms[b].dof];
            self->lines[SST_MAX(i, j)][SST_MIN(i, j)] += (1 + (i == j)) * sst_dot(bent, terms[b].j);
        }
    }
}

static void build_hessian(newton *self)
{
    const sst_system *system = self->system;
    const sst_island *island = &self->island;
    memset(system->factor.items, 0, system->factor.count * sizeof(double));
    for (int i = 0; i < island->dof_count; i++) {
        int first = system->mass_first[island->dofs[i]];
        for (int k = first; k < first + system->mass_count[island->dofs[i]]; k++) {
            self->lines[self->place[system->mass_column[k]]][i] = system->mass[k];
        }
    }
    for (int i = 0; i < island->row_count; i++) {
        const sst_row *row = island->rows[i];
        sst_mat3 sum = {0};
        curvature bend = {0};
        if (row->contact) {
            contact_impulse(row, row->rate, &bend);
        } else {
            plain_impulse(row, row->rate.x, &sum.x.x);
        }
        for (int k = 0; k < bend.count; k++) {
            sum = sst_mat3_add(sum, sst_mat3_outer(bend.along[k], bend.weight[k]));
        }
        if (sum.x.x > 0) {
            add_curvature(self, row, sum);
        }
    }
}

static inline double dot_range(const double *a, const double *b, int from, int to)
{
    double even = 0;
    double odd = 0;
    for (; from + 1 < to; from += 2) {
        even += a[from] * b[from];
        odd += a[from + 1] * b[from + 1];
    }
    return even + odd + (from < to ? a[from] * b[from] : 0);
}

// Factors the Hessian as L L^T, with 1 / L on the diagonal, and solves it for Newton's step.
static void find_direction(newton *self)
{
    const sst_island *island = &self->island;
    for (int i = 0; i < island->dof_count; i++) {
        double *line = self->lines[i];
        int first = self->first[i];
        for (int j = first; j < i; j++) {
            const double *above = self->lines[j];
            line[j] =
                (line[j] - dot_range(line, above, SST_MAX(first, self->first[j]), j)) * above[j];
        }
        line[i] = 1 / sqrt(sst_most(line[i] - dot_range(line, line, first, i), 1e-15 * line[i]));
        self->solved[i] =
            -(self->gradient[island->dofs[i]] + dot_range(line, self->solved, first, i)) * line[i];
    }
    for (int i = island->dof_count; i-- > 0;) {
        double value = self->direction[island->dofs[i]] = self->solved[i] * self->lines[i][i];
        for (int j = self->first[i]; j < i; j++) {
            self->solved[j] -= self->lines[i][j] * value;
        }
    }
}

// Adds the rows' part of the cost's first and second derivatives, a way along Newton's step.
static void probe(const newton *self, double way, double *slope, double *curve)
{
    for (int i = 0; i < self->island.row_count; i++) {
        const sst_row *row = self->island.rows[i];
        sst_vec3 d = row->direction;
        if (row->contact) {
            curvature bend;
            *slope -= sst_dot(d, contact_impulse(row, sst_add_scaled(row->rate, d, way), &bend));
            for (int k = 0; k < bend.count; k++) {
                *curve += bend.weight[k] * sst_dot(bend.along[k], d) * sst_dot(bend.along[k], d);
            }
        } else {
            double bend;
            *slope -= d.x * plain_impulse(row, row->rate.x + way * d.x, &bend);
            *curve += bend * d.x * d.x;
        }
    }
}

// Moves to the least cost along Newton's step. Returns about how much that gained.
static double search_line(newton *self)
{
    const sst_island *island = &self->island;
    multiply_mass(self, self->direction, self->push);
    double descent = 0;
    double own_slope = 0;
    double own_curve = 0;
    for (int i = 0; i < island->dof_count; i++) {
        int dof = island->dofs[i];
        descent -= self->direction[dof] * self->gradient[dof];
        own_slope += self->direction[dof] * self->inertial[dof];
        own_curve += self->direction[dof] * self->push[dof];
    }
    for (int i = 0; i < island->row_count; i++) {
        island->rows[i]->direction = sst_row_times(self->system, island->rows[i], self->direction);
    }
    double way = 1;
    double low = 0;
    double high = INFINITY;
    for (int i = 0; i < MOST_PROBES && descent > 0; i++) {
        double slope = own_slope + way * own_curve;
        double curve = own_curve;
        probe(self, way, &slope, &curve);
        if (!(fabs(slope) > 1e-3 * descent)) {
            break;
        }
        *(slope < 0 ? &low : &high) = way;
        way -= slope / curve;
        if (!(way > low && way < high)) {
            way = isinf(high) ? 2 * low : (low + high) / 2;
        }
    }
    for (int i = 0; i < island->dof_count; i++) {
        int dof = island->dofs[i];
        self->system->change[dof] += way * self->direction[dof];
        self->inertial[dof] += way * self->push[dof];
    }
    for (int i = 0; i < island->row_count; i++) {
        sst_row *row = island->rows[i];
        row->rate = sst_add_scaled(row->rate, row->direction, way);
    }
    return descent;
}

// A convex friction cone would lift a sliding contact at friction times its speed. Taking that much
// off its target, until the two agree, leaves Coulomb's law (De Saxce's correction).
static double lift_of(const sst_row *row)
{
    return row->friction * sqrt(row->rate.y * row->rate.y + row->rate.z * row->rate.z);
}

// Whole corrections may alternate between two states for ever, so the later ones go an ever
// smaller share of the way.
static void update_lifts(newton *self, int lifts)
{
    double share = lifts <= USUAL_LIFTS ? 1 : 8.0 / (lifts + 9);
    for (int i = 0; i < self->island.row_count; i++) {
        sst_row *row = self->island.rows[i];
        if (row->contact) {
            row->lift = (1 - share) * row->lift + share * lift_of(row);
        }
    }
}

// How far the lift of a contact that acts is from what its sliding calls for, at the worst.
static sst_residual lift_residual(const newton *self)
{
    sst_residual worst = {0};
    for (int i = 0; i < self->island.row_count; i++) {
        const sst_row *row = self->island.rows[i];
        if (row->contact && (row->impulse.x > 0 || row->rate.x < row->low)) {
            double speed = fabs(lift_of(row) - row->lift);
            if (speed > worst.speed) {
                worst = (sst_residual){speed, row};
            }
        }
    }
    return worst;
}

// The row whose rate one more Newton step would change most, of those that act.
static sst_residual newton_residual(newton *self)
{
    build_hessian(self);
    find_direction(self);
    sst_residual worst = {0};
    for (int i = 0; i < self->island.row_count; i++) {
        const sst_row *row = self->island.rows[i];
        double speed = sst_length(sst_row_times(self->system, row, self->direction));
        if (row->impulse.x != 0 && speed > worst.speed) {
            worst = (sst_residual){speed, row};
        }
    }
    return worst;
}

// Newton's method for the present lifts. False where the iterations run out.
static bool minimise(newton *self, int *iterations)
{
    double energy;
    double gain = INFINITY;
    while (!update_gradient(self, &energy) && gain > TOLERANCE * energy) {
        if (++*iterations > MOST_ITERATIONS) {
            return false;
        }
        build_hessian(self);
        find_direction(self);
        gain = search_line(self);
    }
    return true;
}

// Returns what is left unsolved, which is nothing where the solve converges.
static sst_residual solve_island(newton *self)
{
    const sst_system *system = self->system;
    const sst_island *island = &self->island;
    multiply_mass(self, system->change, self->inertial);
    for (int i = 0; i < island->dof_count; i++) {
        self->inertial[island->dofs[i]] -= system->impulse[island->dofs[i]];
    }
    for (int i = 0; i < island->row_count; i++) {
        sst_row *row = island->rows[i];
        row->rate = sst_add(row->base, sst_row_times(system, row, system->change));
    }
    lay_out_hessian(self);

    int iterations = 0;
    for (int lifts = 1;; lifts++) {
        update_lifts(self, lifts);
        bool converged = minimise(self, &iterations);
        sst_residual left = lift_residual(self);
        if (!converged) {
            sst_residual unsolved = newton_residual(self);
            return unsolved.speed > left.speed ? unsolved : left;
        }
        if (left.speed <= (lifts < USUAL_LIFTS ? LIFT_TOLERANCE : LIFT_BOUND)) {
            return (sst_residual){0};
        }
        if (lifts == MOST_LIFTS) {
            return left;
        }
    }
}

sst_residual sst_system_solve(sst_system *system)
{
    sst_arena *arena = &system->scratch;
    sst_arena mark = *arena;
    sst_islands islands = sst_system_islands(system);
    size_t count = (size_t)system->dof_count;
    double *vectors = sst_arena_take(arena, 5 * count * sizeof *vectors);
    newton self = {.system = system,
                   .place = islands.place,
                   .inertial = vectors,
                   .gradient = vectors + count,
                   .direction = vectors + 2 * count,
                   .push = vectors + 3 * count,
                   .solved = vectors + 4 * count,
                   .first = sst_arena_take(arena, count * sizeof(int)),
                   .lines = sst_arena_take(arena, count * sizeof(double *))};
    sst_residual worst = {0};
    for (int i = 0; i < islands.count; i++) {
        self.island = islands.items[i];
        sst_residual left = solve_island(&self);
        worst = left.speed > worst.speed ? left : worst;
    }
    sst_arena_rewind(arena, mark);
    return worst;
}

void sst_system_free(sst_system *system)
{
    free(system->rows.items);
    free(system->terms.items);
    free(system->factor.items);
    sst_arena_free(&system->scratch);
}
