// Chooses the states by dummy derivatives (Mattsson and Söderlind, 1993).
//
// Each differentiated constraint takes one derivative as an ordinary unknown, and what that is the
// derivative of is then no state. Gaussian elimination on the constraints' slopes picks them, so
// the choice follows the motion: a pendulum's x is solved from y only while x is far from zero.
#include "lang/modelica/symbolic/system.h"

typedef struct {
    int column;
    double value;
} entry;

typedef MO_LIST(entry) entries;

typedef struct {
    mo_compiler *c;
    mo_variable **candidate; // For each column: the derivative that it stands for at this order.
    int *pivot_of;           // For each column: its place among `pivots`, from 1.
    MO_LIST(entries) pivots; // Each begins with its pivot.
    double *dense;
    mo_ints filled;
} elimination;

// How gladly a variable gives up being a state.
static double readiness(const mo_variable *it)
{
    static const double by_wish[] = {[MO_NEVER] = 1e6,
                                     [MO_AVOID] = 1e3,
                                     [MO_DEFAULT] = 1,
                                     [MO_PREFER] = 1e-3,
                                     [MO_ALWAYS] = 1e-9};
    double hysteresis = it->is_state ? 1 : 2;
    return hysteresis * (it->differentiated ? 1 : 8) *
           by_wish[it->reinitialised ? MO_ALWAYS : it->state_select];
}

static void accumulate(elimination *it, int column, double value)
{
    double before = it->dense[column];
    if (before == 0) {
        MO_ADD(it->c, &it->filled, column);
    }
    it->dense[column] = fabs(before + value) < 1e-12 * fabs(value) ? 0 : before + value;
}

// Takes the row in `dense`; false where it depends on the earlier ones.
static bool eliminate(elimination *it)
{
    for (;;) {
        int first = 0;
        mo_spend(it->c, 1 + it->filled.count / 8);
        for (int i = 0; i < it->filled.count; i++) {
            int pivot = it->dense[it->filled.items[i]] != 0 ? it->pivot_of[it->filled.items[i]] : 0;
            first = pivot && (!first || pivot < first) ? pivot : first;
        }

        if (!first) {
            break;
        }
        entries row = it->pivots.items[first - 1];
        double factor = -it->dense[row.items[0].column] / row.items[0].value;
        it->dense[row.items[0].column] = 0;
        for (int i = 1; i < row.count; i++) {
            accumulate(it, row.items[i].column, factor * row.items[i].value);
        }
    }

    entries row = {0};
    double best = 0;
    for (int i = 0; i < it->filled.count; i++) {
        entry next = {it->filled.items[i], it->dense[it->filled.items[i]]};
        it->dense[next.column] = 0;
        if (next.value != 0) {
            MO_ADD(it->c, &row, next);
            double merit = fabs(next.value) * readiness(it->candidate[next.column]->integral);
            if (merit > best) {
                best = merit;
                row.items[row.count - 1] = row.items[0];
                row.items[0] = next;
            }
        }
    }

    it->filled.count = 0;
    if (row.count) {
        MO_ADD(it->c, &it->pivots, row);
        it->pivot_of[row.items[0].column] = it->pivots.count;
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

// A start value is only a guess, so a slope that varies is nudged off any singular point.
static double slope_value(mo_compiler *c, mo_node *slope, const double *registers)
{
    if (registers || mo_is_number(slope)) {
        return registers ? registers[slope->id] : slope->number;
    }
    const mo_node *guess = mo_rewrite(c, slope);
    double nudge = 1 + (double)(sst_hash_pair((uint64_t)slope->id, 1) % 1000) / 1000;
    return mo_is_number(guess) && isfinite(guess->number) ? guess->number + 1e-6 * nudge : nudge;
}

// Marks the variables whose derivatives are dummies. Gives the constraint that fails, or NULL.
static const mo_constraint *find_dummies(mo_compiler *c, const mo_system *system,
                                         const double *registers, bool *demoted)
{
    int count = c->flat.variables.count;
    elimination it = {.c = c,
                      .candidate = MO_NEW(c, mo_variable *, count),
                      .pivot_of = MO_NEW(c, int, count),
                      .dense = MO_NEW(c, double, count)};
    memcpy((void *)it.candidate, (const void *)c->flat.variables.items,
           (size_t)count * sizeof *it.candidate);
    for (int order = 1; order == 1 || it.pivots.count; order++) {
        it.pivots.count = 0;
        for (int i = 0; i < system->constraints.count; i++) {
            const mo_constraint *row = &system->constraints.items[i];
            for (int j = 0; row->order >= order && j < row->variables.count; j++) {
                if (it.candidate[row->variables.items[j]]) {
                    accumulate(&it, row->variables.items[j],
                               slope_value(c, row->slopes.items[j], registers));
                }
            }
            if (row->order >= order && !eliminate(&it)) {
                return row;
            }
        }

        for (int i = 0; i < count; i++) {
            mo_variable *below = it.pivot_of[i] ? it.candidate[i]->integral : NULL;
            if (below) {
                demoted[below->index] = true;
            }
            it.candidate[i] = below && below->integral ? below : NULL;
            it.pivot_of[i] = 0;
        }
    }
    return NULL;
}

bool mo_choose_states(mo_compiler *c, const mo_system *system, const double *registers)
{
    bool *demoted = MO_NEW(c, bool, c->flat.variables.count);
    if (system->constraints.count && !registers) {
        begin_at_start_values(c);
    }

    const mo_constraint *failed =
        system->constraints.count ? find_dummies(c, system, registers, demoted) : NULL;
    if (failed && !registers) {
        c->where = system->rows.items[failed->row].equation.where;
        mo_fail(c, &mo_rule_singular, "%s is singular: this constraint on %s repeats others",
                c->flat.name, mo_list_variables(c, failed->variables));
    }

    bool changed = false;
    for (int i = 0; !failed && i < c->flat.variables.count; i++) {
        mo_variable *it = c->flat.variables.items[i];
        bool is_state = it->derivative && !it->alias && !demoted[i];
        changed |= is_state != it->is_state;
        it->is_state = is_state;
    }
    return changed;
}
