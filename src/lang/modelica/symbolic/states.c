// Chooses the states by dummy derivatives (Mattsson and Söderlind, 1993).
//
// Index reduction leaves m constraints g = 0 on n > m highest derivatives z. Gaussian elimination
// on the m by n matrix dg/dz picks m columns that make it regular. Those derivatives become
// dummies: ordinary unknowns, whose integrals are solved from the constraints and are no states.
// The same is then done one order lower, among the chosen columns, for the constraints that were
// differentiated more often.
//
// The pivot of a row is the entry with the largest |dg/dz| readiness(integral of z). So the choice
// follows the motion: a pendulum's x is solved from y only while x is far from zero.
#include "lang/modelica/symbolic/system.h"

// A sum that is this small, relative to its terms, is rounding and counts as 0.
static const double cancellation = 1e-12;

typedef struct {
    int column;
    double value;
} sparse_entry;

typedef MO_LIST(sparse_entry) sparse_row;

// Sparse Gaussian elimination, one row at a time.
typedef struct {
    mo_compiler *c;
    mo_variable **candidate;    // For each column: the derivative that it stands for at this order.
    int *pivot_of;              // For each column: its place among `pivots`, from 1.
    MO_LIST(sparse_row) pivots; // The rows so far, each of which begins with its pivot.
    double *dense;              // The row that is being eliminated.
    mo_ints filled;             // The columns of `dense` that may not be 0.
} elimination;

// How readily a variable gives up being a state. stateSelect counts most. A variable that the model
// does not differentiate goes first, and one that is no state now is favoured, to keep the choice
// steady.
static double readiness(const mo_variable *variable)
{
    static const double by_state_select[] = {[MO_NEVER] = 1e6,
                                             [MO_AVOID] = 1e3,
                                             [MO_DEFAULT] = 1,
                                             [MO_PREFER] = 1e-3,
                                             [MO_ALWAYS] = 1e-9};
    double hysteresis = variable->is_state ? 1 : 2;
    double preference = variable->differentiated ? 1 : 8;
    int state_select = variable->reinitialised ? MO_ALWAYS : variable->state_select;
    return hysteresis * preference * by_state_select[state_select];
}

static void accumulate(elimination *solver, int column, double value)
{
    double before = solver->dense[column];
    if (before == 0) {
        MO_ADD(solver->c, &solver->filled, column);
    }
    solver->dense[column] = fabs(before + value) < cancellation * fabs(value) ? 0 : before + value;
}

// Eliminates the row in `dense`, and picks its pivot. False if it depends on the earlier rows.
static bool eliminate(elimination *solver)
{
    // For each earlier row whose pivot column p is in this one: row -= (row[p] / earlier[p])
    // earlier
    for (;;) {
        int first = 0;
        mo_spend(solver->c, 1 + solver->filled.count / 8);
        for (int i = 0; i < solver->filled.count; i++) {
            int column = solver->filled.items[i];
            int pivot = solver->pivot_of[column];
            if (pivot && solver->dense[column] != 0 && (!first || pivot < first)) {
                first = pivot;
            }
        }
        if (!first) {
            break;
        }

        sparse_row row = solver->pivots.items[first - 1];
        double factor = -solver->dense[row.items[0].column] / row.items[0].value;
        solver->dense[row.items[0].column] = 0;
        for (int i = 1; i < row.count; i++) {
            accumulate(solver, row.items[i].column, factor * row.items[i].value);
        }
    }

    // Move what is left out of `dense`, with the best pivot in front.
    sparse_row row = {0};
    double best = 0;
    for (int i = 0; i < solver->filled.count; i++) {
        sparse_entry next = {solver->filled.items[i], solver->dense[solver->filled.items[i]]};
        solver->dense[next.column] = 0;
        if (next.value != 0) {
            MO_ADD(solver->c, &row, next);
            double merit = fabs(next.value) * readiness(solver->candidate[next.column]->integral);
            if (merit > best) {
                best = merit;
                row.items[row.count - 1] = row.items[0];
                row.items[0] = next;
            }
        }
    }

    solver->filled.count = 0;
    if (row.count) {
        MO_ADD(solver->c, &solver->pivots, row);
        solver->pivot_of[row.items[0].column] = solver->pivots.count;
    }
    return row.count > 0;
}

static void begin_at_start_values(mo_compiler *c)
{
    mo_begin_walk(c);
    mo_set_image(c, c->graph.time, mo_number(c, c->flat.experiment.start));
    for (int i = 0; i < c->flat.variables.count; i++) {
        mo_set_image(c, c->flat.variables.items[i]->node, c->flat.variables.items[i]->start);
    }
}

// The value of a partial derivative. A start value is only a guess, so one that varies is nudged
// off any singular point.
static double partial_value(mo_compiler *c, mo_node *partial, const double *registers)
{
    if (registers) {
        return registers[partial->id];
    }
    if (mo_is_number(partial)) {
        return partial->number;
    }

    const mo_node *guess = mo_rewrite(c, partial);
    double nudge = 1 + (double)(sst_hash_pair((uint64_t)partial->id, 1) % 1000) / 1000;
    return mo_is_number(guess) && isfinite(guess->number) ? guess->number + 1e-6 * nudge : nudge;
}

// Marks the variables whose derivatives are dummies. Gives the constraint that fails, or NULL.
static const mo_constraint *find_dummies(mo_compiler *c, const mo_system *system,
                                         const double *registers, bool *demoted)
{
    int count = c->flat.variables.count;
    elimination solver = {.c = c,
                          .candidate = MO_NEW(c, mo_variable *, count),
                          .pivot_of = MO_NEW(c, int, count),
                          .dense = MO_NEW(c, double, count)};
    memcpy((void *)solver.candidate, (const void *)c->flat.variables.items,
           (size_t)count * sizeof *solver.candidate);

    for (int order = 1; order == 1 || solver.pivots.count; order++) {
        solver.pivots.count = 0;
        for (int i = 0; i < system->constraints.count; i++) {
            const mo_constraint *row = &system->constraints.items[i];
            if (row->order < order) {
                continue;
            }

            for (int j = 0; j < row->variables.count; j++) {
                if (solver.candidate[row->variables.items[j]]) {
                    accumulate(&solver, row->variables.items[j],
                               partial_value(c, row->partials.items[j], registers));
                }
            }
            if (!eliminate(&solver)) {
                return row;
            }
        }

        // The pivots are dummies. Their integrals are the candidates of the next order.
        for (int i = 0; i < count; i++) {
            mo_variable *below = solver.pivot_of[i] ? solver.candidate[i]->integral : NULL;
            if (below) {
                demoted[below->index] = true;
            }
            solver.candidate[i] = below && below->integral ? below : NULL;
            solver.pivot_of[i] = 0;
        }
    }
    return NULL;
}

bool mo_choose_states(mo_compiler *c, const mo_system *system, const double *registers)
{
    bool *demoted = MO_NEW(c, bool, c->flat.variables.count);
    const mo_constraint *failed = NULL;
    if (system->constraints.count) {
        if (!registers) {
            begin_at_start_values(c);
        }
        failed = find_dummies(c, system, registers, demoted);
    }

    // In a run, a singular point only leaves the states as they are.
    if (failed && !registers) {
        c->where = system->rows.items[failed->row].equation.where;
        mo_fail(c, &mo_rule_singular, "%s is singular: this constraint on %s repeats others",
                c->flat.name, mo_list_variables(c, failed->variables));
    }

    bool changed = false;
    for (int i = 0; !failed && i < c->flat.variables.count; i++) {
        mo_variable *variable = c->flat.variables.items[i];
        bool is_state = variable->derivative && !variable->alias && !demoted[i];
        changed |= is_state != variable->is_state;
        variable->is_state = is_state;
    }
    return changed;
}
